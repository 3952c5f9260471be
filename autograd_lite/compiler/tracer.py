"""How the engine behaves during a trace, whose graph must hold for every later input.

A few of `Value`'s methods are swapped: a comparison makes a node, and whatever would look at a
changing number is refused.
"""

import operator
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from pathlib import Path
from traceback import FrameSummary, walk_stack
from typing import Any, NoReturn

from autograd_lite.calculus.sweeps import open_edges, sweep_rules
from autograd_lite.compiler.gradient import careful_chain, every_edge
from autograd_lite.compiler.graph import at_most, less
from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float, quietly
from autograd_lite.engine.value import Value, clock, lift
from autograd_lite.nn.losses import Requirement, requirements

MOST_OPERATIONS = 100_000
MOST_OPERANDS = 1_000_000

_CHOOSE = "Make choices with ag.where, ag.maximum or ag.minimum"
_OUTSIDE = "Do that outside the compiled function"


class Setting(Value):
    """A leaf that the caller traces again whenever it changes, so it may be looked at."""

    __slots__ = ()

    def __float__(self) -> Any:
        return self._data


class Condition(Value):
    """The result of a traced comparison, 1 or 0. It combines with `&`, `|` and `^` as bools do."""

    __slots__ = ()

    def __and__(self, other: Any) -> "Condition":
        return _condition(ops.minimum, self, other)

    def __or__(self, other: Any) -> "Condition":
        return _condition(ops.maximum, self, other)

    def __xor__(self, other: Any) -> "Condition":
        return _condition(ops.equal, _condition(ops.equal, self, other), 0.0)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__


class Tracer:
    """One run of a function under the swapped methods."""

    def __init__(self) -> None:
        self.start = next(clock)
        self.checks: list[Requirement] = []
        self.varying: set[Value] = set()
        self.operations = self.operands = 0
        self.refusal: Exception | None = None

    def run(self, function: Callable[[], Any]) -> Any:
        """The function's result."""

        def traced() -> Any:
            _current.set(self)
            requirements.set(self.checks)
            sweep_rules.set((self.edges, careful_chain))
            with _swapped_methods(), quietly():
                return function()

        try:
            return copy_context().run(traced)
        finally:
            if self.refusal:  # even if the function, or NumPy on its behalf, caught it
                raise self.refusal

    def count(self, operands: int) -> None:
        """Note one more operation, and stop the function as soon as it passes a limit."""
        self.operations += 1
        self.operands += operands
        if self.operations > MOST_OPERATIONS or self.operands > MOST_OPERANDS:
            self.refusal = ValueError(
                f"this graph is too large to compile: the limits are {MOST_OPERATIONS:,} "
                f"operations and {MOST_OPERANDS:,} operands. Compile one row's function and use "
                ".mean or fit for the rest, or use a smaller model"
            )
            raise self.refusal

    def is_outside(self, node: Value) -> bool:
        """Whether the node is a leaf of the graph: a number that is read anew at each call."""
        return node.op is ops.parameter or (node.born < self.start and node.op is not ops.constant)

    def varies(self, operand: object) -> bool:
        """Whether the number could be another in a later call."""
        found = [operand] if isinstance(operand, Value) else []
        seen = set(found)
        for node in found:
            if node in self.varying or (self.is_outside(node) and type(node) is not Setting):
                self.varying.add(found[0])
                return True
            found += (parents := set(node.parents) - seen)
            seen |= parents
        return False

    def edges(self, node: Value, on_nodes: bool) -> Iterator[tuple[Value, Any]]:
        """The edges for a `grad` inside the function: all of them, if it makes nodes."""
        if not on_nodes and self.varies(node):
            self.refuse("takes gradients as plain numbers", "Pass create_graph=True")
        return (every_edge if on_nodes else open_edges)(node, on_nodes)

    def refuse(self, deed: str, advice: str) -> NoReturn:
        """Stop the function, and point to the user's line."""
        frame, line = next(
            (frame, line)
            for frame, line in walk_stack(sys._getframe())
            if not frame.f_globals.get("__name__", "").startswith(("autograd_lite.", "numpy"))
        )
        place = FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
        self.refusal = TypeError(
            f"{Path(place.filename).name}, line {line}: {place.line or place.name}\n"
            f"This line {deed}, but compiled code is traced only once and must then serve every "
            f"argument and parameter. {advice}."
        )
        raise self.refusal


_current = ContextVar[Tracer | None]("tracer", default=None)
current_tracer = _current.get
_one_at_a_time = threading.RLock()


def _condition(op: ops.Op, a: Any, b: Any) -> Condition:
    node = op(lift(a), lift(b))
    node.__class__ = Condition
    return node  # type: ignore[no-any-return]


_COMPARISONS: dict[Any, Callable[[Any, Any], Condition]] = {
    operator.lt: lambda a, b: _condition(less, a, b),
    operator.le: lambda a, b: _condition(at_most, a, b),
    operator.gt: lambda a, b: _condition(less, b, a),
    operator.ge: lambda a, b: _condition(at_most, b, a),
    operator.eq: lambda a, b: _condition(ops.equal, a, b),
    operator.ne: lambda a, b: _condition(ops.equal, _condition(ops.equal, a, b), 0.0),
}


def _compare(node: Value, test: Any, other: Any) -> Any:
    tracer = current_tracer()
    is_number = isinstance(other, Value) or as_float(other) is not None
    if tracer and is_number and (tracer.varies(node) or tracer.varies(other)):
        return _COMPARISONS[test](node, other)
    return _ORIGINALS["_compare"](node, test, other)


def _repr(node: Value) -> str:
    tracer = current_tracer()
    return "Value(traced)" if tracer and tracer.varies(node) else _ORIGINALS["__repr__"](node)


def _guarded(method: Callable[..., Any], deed: str, advice: str = _CHOOSE) -> Callable[..., Any]:
    """`method`, but refused on a varying node. Other threads see no difference."""

    def guard(node: Value, *args: Any) -> Any:
        tracer = current_tracer()
        if tracer and tracer.varies(node):
            tracer.refuse(deed, advice)
        return method(node, *args)

    return guard


def _hash(node: Value) -> int:
    """A traced number is a node, which a dict or a set of numbers would never find."""
    tracer, caller = current_tracer(), sys._getframe(1).f_globals.get("__name__", "")
    is_users_lookup = not caller.startswith("autograd_lite.") and node.op is not ops.parameter
    if tracer and is_users_lookup and tracer.varies(node):
        tracer.refuse("looks a traced value up in a dict or a set", _CHOOSE)
    return object.__hash__(node)


def _counted_init(node: Value, *args: Any, **kwargs: Any) -> None:
    _ORIGINALS["__init__"](node, *args, **kwargs)
    if node.parents and (tracer := current_tracer()):
        tracer.count(len(node.parents))


def _no_index(node: Value) -> NoReturn:
    raise TypeError("a Value cannot be used as a whole number")


_ORIGINALS = {**vars(Value.__base__), **vars(Value)}
_SWAPS = {
    "__init__": _counted_init,
    "_compare": _compare,
    "__repr__": _repr,
    "__hash__": _hash,
    "__bool__": _guarded(Value.__bool__, "branches on a traced value"),
    "__float__": _guarded(
        Value.__float__, "needs a plain float", "Use ag.exp, ag.sin, ... in place of math's"
    ),
    "__index__": _guarded(
        _no_index,
        "uses a traced value as an index or a count",
        "Close over a fixed count; pick a class with nn.cross_entropy, or else with ag.where",
    ),
    "backward": _guarded(Value.backward, "calls backward", _OUTSIDE + ", or use ag.grad"),
    "data": property(
        _guarded(_ORIGINALS["data"].fget, "reads the .data of a traced value"),
        _guarded(_ORIGINALS["data"].fset, "sets the .data of a traced value", _OUTSIDE),
    ),
    "grad": property(
        _guarded(_ORIGINALS["grad"].__get__, "reads a .grad", _OUTSIDE + ", or use ag.grad"),
        _ORIGINALS["grad"].__set__,
    ),
}


@contextmanager
def _swapped_methods() -> Iterator[None]:
    with _one_at_a_time:
        before = dict(vars(Value))
        try:
            for name, method in _SWAPS.items():
                setattr(Value, name, method)
            yield
        finally:
            for name in _SWAPS:
                if name in before:
                    setattr(Value, name, before[name])
                else:
                    delattr(Value, name)
