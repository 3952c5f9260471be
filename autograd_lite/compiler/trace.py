"""Pass 1: run the user's function once on `Value`s, and keep the graph that it made.

The graph must hold for every later input. So while the function runs, a few of `Value`'s methods
are swapped: a comparison makes a node, and whatever would look at a changing number is refused.
"""

import operator
import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from pathlib import Path
from traceback import FrameSummary, walk_stack
from typing import Any, NoReturn

import numpy as np

from autograd_lite.calculus.graph import nodes_since
from autograd_lite.calculus.sweeps import open_edges, sweep_rules
from autograd_lite.compiler.gradient import careful_chain, every_edge
from autograd_lite.compiler.graph import Graph, at_most, from_values, less
from autograd_lite.compiler.instructions import INSTRUCTIONS
from autograd_lite.compiler.simplify import EXPANSIONS
from autograd_lite.compiler.watch import Reach
from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float, quietly
from autograd_lite.engine.value import Value, clock, lift
from autograd_lite.nn.losses import Requirement, requirements

MOST_OPERATIONS = 100_000
MOST_OPERANDS = 1_000_000


@dataclass
class Trace:
    """What one run of a function showed."""

    graph: Graph
    shared: list[Value]  # the given shared leaves, then the Values that the function closes over
    returns_list: bool
    checks: list[Requirement]
    targets: Graph  # with an output for each of the checks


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


def trace(
    run: Callable[[], Any], uses: Sequence[Any], shared: Sequence[Value], columns: Sequence[Value]
) -> Trace:
    """The graph that `run()` makes from these leaves, and from any others that it reaches.

    `uses` holds the user's functions and objects that it calls.
    """
    tracer, generators = _Tracer(), Reach(*uses).generators
    draws = _states(generators)
    result = tracer.run(run)
    if _states(generators) != draws:
        raise TypeError(
            "this function draws random numbers, and compiled code would repeat its first draws "
            "for ever. Draw them outside, and pass them in as an argument or a column"
        )
    returns_list = np.ndim(result) > 0 if hasattr(result, "ndim") else isinstance(result, Sequence)
    items = list(result) if returns_list and not isinstance(result, str) else [result]
    if not items or not all(isinstance(x, Value) or as_float(x) is not None for x in items):
        raise TypeError(f"a compiled function must return a Value, not {result!r:.60}")
    outputs = list(map(lift, items))
    checks = [check for check in tracer.checks if tracer.varies(check[0])]
    targets = [lift(target) for target, _, _ in checks]

    order = nodes_since(tracer.start, outputs + targets)
    _require_compilable([node for node in order if node.born > tracer.start and node.parents])
    made_inside = {node for node in order if node.op is ops.input and node.born > tracer.start}
    kept = made_inside and made_inside.intersection(Reach(*uses).values)  # the rest are constants
    given = {*shared, *columns}
    others = (node for node in order if node not in given)
    leaves = [*shared, *(node for node in others if tracer.is_outside(node) or node in kept)]
    graph, checked = (from_values(order, roots, leaves, [*columns]) for roots in (outputs, targets))
    return Trace(graph, leaves, returns_list, checks, checked)


def _require_compilable(nodes: list[Value]) -> None:
    operands = sum(len(node.parents) for node in nodes)
    if len(nodes) > MOST_OPERATIONS or operands > MOST_OPERANDS:
        raise ValueError(
            f"this graph is too large to compile: it has {len(nodes):,} operations with "
            f"{operands:,} operands, and the limits are {MOST_OPERATIONS:,} and {MOST_OPERANDS:,}. "
            "Compile one row's function and use .mean or fit for the rest, or use a smaller model"
        )
    for node in nodes:
        if node.op not in INSTRUCTIONS and node.op not in EXPANSIONS and node.op is not ops.total:
            raise TypeError(
                f"the primitive {node.op.name} cannot be compiled, because its value comes from "
                "Python code. Write it in this library's operations, or run without jit"
            )


class _Tracer:
    def __init__(self) -> None:
        self.start = next(clock)
        self.checks: list[Requirement] = []
        self.varying: set[Value] = set()
        self.refusal: TypeError | None = None

    def run(self, function: Callable[[], Any]) -> Any:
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
        if not on_nodes and self.varies(node):
            self.refuse("takes gradients as plain numbers", "Pass create_graph=True")
        return (every_edge if on_nodes else open_edges)(node, on_nodes)

    def refuse(self, deed: str, advice: str) -> NoReturn:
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


_current = ContextVar[_Tracer | None]("tracer", default=None)
current_tracer = _current.get
_one_at_a_time = threading.RLock()


def _states(generators: list[Any]) -> bytes:
    return pickle.dumps([random.getstate(), np.random.get_state(), *generators])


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


def _guarded(method: Callable[..., Any], deed: str, advice: str = "") -> Callable[..., Any]:
    """`method`, but refused on a varying node. Other threads see no difference."""

    def guard(node: Value, *args: Any) -> Any:
        tracer = current_tracer()
        if tracer and tracer.varies(node):
            tracer.refuse(deed, advice or "Make choices with ag.where, ag.maximum or ag.minimum")
        return method(node, *args)

    return guard


def _no_index(node: Value) -> NoReturn:
    raise TypeError("a Value cannot be used as a whole number")


_ORIGINALS = dict(vars(Value))
_OUTSIDE = "Do that outside the compiled function"
_SWAPS = {
    "_compare": _compare,
    "__repr__": _repr,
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
