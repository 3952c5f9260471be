"""How the engine behaves during a trace.

A few methods are swapped: comparing and indexing make nodes, and whatever would look at a changing
number is refused. Threads that are not tracing see no difference.
"""

import operator
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from autograd_lite.compiler.frontend.tracer import Tracer, current_tracer
from autograd_lite.compiler.graph import at_most, less, lookup
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array, array
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.rows import is_row
from autograd_lite.engine.value import Value, lift
from autograd_lite.nn.requirements import require_index

_CHOOSE = "Make choices with ag.where, ag.maximum or ag.minimum"
_OUTSIDE = "Do that outside the compiled function"

_running: list[Tracer] = []  # in all threads


class Condition(Value):
    """The result of a traced comparison, 1 or 0. It combines with `&`, `|` and `^` as bools do."""

    __slots__ = ()

    def __and__(self, other: Any) -> "Condition":
        return _condition(ops.minimum, self, other)

    def __or__(self, other: Any) -> "Condition":
        return _condition(ops.maximum, self, other)

    def __xor__(self, other: Any) -> "Condition":
        return _condition(ops.equal, _condition(ops.equal, self, other), 0.0)

    def __invert__(self) -> NoReturn:
        raise TypeError(
            "without jit, ~ turns True into -2 and False into -1, so it is refused here too: "
            "write the opposite comparison, as in x <= 0, or swap the two branches"
        )

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__


def _tracing(node: object) -> Tracer | None:
    """This thread's tracer, if the node can vary there. A look from elsewhere is noted."""
    if tracer := current_tracer():
        return tracer if tracer.varies(node) else None
    if isinstance(node, Value):
        for other in list(_running):
            other.seen_elsewhere.append(node)
    return None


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
    is_number = isinstance(other, Value) or as_float(other) is not None
    if is_number and (_tracing(node) or _tracing(other)):
        return _COMPARISONS[test](node, other)
    return _ORIGINALS["_compare"](node, test, other)


def _repr(node: Value) -> str:
    tracer = current_tracer()
    return "Value(traced)" if tracer and tracer.varies(node) else _ORIGINALS["__repr__"](node)


def _guarded(method: Callable[..., Any], deed: str, advice: str = _CHOOSE) -> Callable[..., Any]:
    """`method`, but refused on a varying node."""

    def guard(node: Value, *args: Any) -> Any:
        if tracer := _tracing(node):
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


def _counted_init(
    node: Value,
    data: float,
    label: str | None = None,
    op: ops.Op = ops.input,
    parents: tuple[Value, ...] = (),
    local_grads: tuple[float, ...] = (),
) -> None:
    if type(data) is not float and (tracer := _tracing(data)):
        tracer.refuse("wraps a traced value in a new Value", "Use it as it is, with no Value(...)")
    _init(node, data, label, op, parents, local_grads)
    if parents:
        if tracer := current_tracer():
            tracer.count(len(parents))
        else:
            for other in list(_running):
                other.made_elsewhere.add(node.born)


def _index(table: Array, key: Any) -> Any:
    """`table[key]`, where a traced index picks its row or entry anew in each call."""
    parts = key if isinstance(key, tuple) else (key,)
    for axis, part in enumerate(parts):
        indices = list(part) if is_row(part) else [part]
        if any(map(_tracing, indices)):
            whole = _index(table, (*parts[:axis], slice(None), *parts[axis + 1 :]))
            lines = (whole.T if whole.ndim > 1 and not axis else whole).rows()
            picked = [_look_up(lift(index), lines, table.label or "an array") for index in indices]
            found = [array(line) if whole.ndim > 1 else line[0] for line in picked]
            if not is_row(part):
                return found[0]
            return array(found).T if whole.ndim > 1 and axis else array(found)
    return _get_item(table, key)


def _look_up(index: Value, lines: list[tuple[Value, ...]], name: str) -> list[Value]:
    count = len(lines[0])
    require_index(index, count, f"this index of {name}")
    k = int(index._data)
    slopes = (OFF,) * (1 + k) + (1.0,) + (OFF,) * (count - 1 - k)
    return [Value(line[k]._data, None, lookup, (index, *line), slopes) for line in lines]


def _no_index(node: Value) -> NoReturn:
    raise TypeError("a Value cannot be used as a whole number")


_init, _get_item = Value.__init__, Array.__getitem__
_ORIGINALS = {**vars(Value.__base__), **vars(Value)}
_SWAPS = {
    "__init__": _counted_init,
    "_compare": _compare,
    "__repr__": _repr,
    "__hash__": _hash,
    "_holds_gradient": lambda node: not _tracing(node) and node.grad != 0,  # for += and its like
    "__bool__": _guarded(Value.__bool__, "branches on a traced value"),
    "__float__": _guarded(
        Value.__float__, "needs a plain float", "Use ag.exp, ag.sin, ... in place of math's"
    ),
    "__index__": _guarded(
        _no_index,
        "uses a traced value as an index or a count",
        "Close over a fixed count. A list cannot take such an index, but an ag.array can",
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


_OWN = set(vars(Value))
_lock = threading.Lock()


@contextmanager
def swapped_methods(tracer: Tracer) -> Iterator[None]:
    """The methods stay swapped for as long as any thread is tracing."""
    with _lock:
        _running.append(tracer)
        Array.__getitem__ = _index  # type: ignore[method-assign]
        for name, method in _SWAPS.items():
            setattr(Value, name, method)
    try:
        yield
    finally:
        with _lock:
            _running.remove(tracer)
            if not _running:
                Array.__getitem__ = _get_item  # type: ignore[method-assign]
                for name in _SWAPS.keys() & _OWN:
                    setattr(Value, name, _ORIGINALS[name])
                for name in _SWAPS.keys() - _OWN:
                    delattr(Value, name)
