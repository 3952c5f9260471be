"""Another engine's graph, such as micrograd's or a student's own, copied into `Value`s."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import isclose, isnan, nan
from typing import Any

from autograd_lite.backprop.networks import recognise
from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float, quietly
from autograd_lite.engine.value import Value, topological_order

# Where each engine keeps a node's operands, and the local derivatives if it has them.
_FIELDS = {"parents": "local_grads", "_children": "_local_grads", "_prev": "_local_grads"}

_BINARY = ("add", "mul", "sub", "div", "pow")
_UNARY = ("neg", "exp", "log", "tanh", "sigmoid", "relu", "sqrt", "sin", "cos", "abs")
_SIGNS: dict[str, tuple[str, ...]] = {
    "+": ("add",),
    "-": ("sub", "neg"),
    "*": ("mul",),
    "/": ("div",),
    "ln": ("log",),
}
_SIGNS |= {"**": ("pow",), "^": ("pow",), "σ": ("sigmoid",), "": _BINARY + _UNARY}
_EXPONENTS = (2.0, -1.0, 3.0, 0.5, -0.5, -2.0, 4.0)


def is_foreign(node: object) -> bool:
    """Whether this looks like a node of another scalar engine."""
    has_numbers = as_float(getattr(node, "data", None)) is not None and hasattr(node, "grad")
    return not isinstance(node, Value) and has_numbers and any(hasattr(node, f) for f in _FIELDS)


def copy_graph(root: Any) -> dict[int, Value]:
    """A `Value` for each node, under the node's `id`, with the same `data`, `grad` and label.

    Where an operation is recognised, its local derivatives are this engine's, so a wrong rule
    shows up as a wrong gradient. Otherwise they are the node's own, or nan if it keeps none.
    """
    depths: dict[int, int] = {}
    for node in _operands_first(root, _stored):
        depths[id(node)] = 1 + max((depths[id(operand)] for operand in _stored(node)), default=0)

    def in_order(node: Any) -> list[Any]:
        """A set has lost its order. As a rule, a running total or a weight came first."""
        if not _is_set(node):
            return list(_stored(node))
        is_sum = getattr(node, "_op", "") == "+"

        def place(operand: Any) -> tuple[Any, ...]:
            depth, number = depths[id(operand)], operand.data
            return -depth * is_sum, _label(operand) or "~", depth, is_typed(number), number

        return sorted(_stored(node), key=place)

    copies: dict[int, Value] = {}
    for node in _operands_first(root, in_order):
        copies[id(node)] = _copy(node, [copies[id(operand)] for operand in in_order(node)])
    _find_constants(topological_order(copies[id(root)]))
    return copies


def _operands_first(root: Any, operands: Callable[[Any], Any]) -> list[Any]:
    found: dict[int, Any] = {}
    waiting, entered = [root], set()
    while waiting:
        node = waiting[-1]
        missing = [operand for operand in operands(node) if id(operand) not in found]
        if missing and id(node) in entered:
            raise ValueError("this graph has a cycle: a node is among its own ancestors")
        entered.add(id(node))
        waiting += reversed(missing)
        if not missing:
            found.setdefault(id(node), waiting.pop())
    return list(found.values())


def _find_constants(order: list[Value]) -> None:
    """Where that reveals a network, take its data for constants, as this engine would have.

    Other engines wrap a plain number in a new node at each use, which looks just like a weight.
    But it has no label, is used once and has few digits. A bias that starts at 0 is like that too.
    """
    uses = Counter(parent for node in order for parent in node.parents)
    once = {n for n in order if n.op is ops.input and not n.label and uses[n] == 1}
    plain = {node for node in once if is_typed(node.data)}
    weighted = {n for n in order if n.op is ops.mul and not once.isdisjoint(set(n.parents) - plain)}
    sums = (n for n in order if n.op is ops.add and not weighted.isdisjoint(n.parents))
    for constants in (plain.difference(*(node.parents for node in sums)), plain):
        for node in constants:
            node.op = ops.constant
        if constants and recognise(order, keep_names=True):
            return
        for node in constants:
            node.op = ops.input


def is_typed(number: float) -> bool:
    """Whether the number has as few digits as one that somebody typed."""
    return round(number, 6) == number


def _stored(node: Any) -> Any:
    if not is_foreign(node):
        raise TypeError(f"this graph holds {node!r}, which has no number in .data or no .grad")
    return next(getattr(node, field) for field in _FIELDS if hasattr(node, field)) or ()


def _is_set(node: Any) -> bool:
    return isinstance(_stored(node), set | frozenset)


def _label(node: Any) -> str | None:
    label = getattr(node, "label", None) or getattr(node, "name", None)
    return label if isinstance(label, str) else None


def _copy(node: Any, operands: list[Value]) -> Value:
    data, label = float(node.data), _label(node)
    copy = _operation(node, data, operands) if operands else Value(data)
    copy.label, copy.grad = label, float(node.grad or 0)
    return copy


def _operation(node: Any, data: float, operands: list[Value]) -> Value:
    """The node as the operation that its sign, its number and its own slopes point to."""
    sign = getattr(node, "_op", None) or getattr(node, "op", None)
    sign = sign if isinstance(sign, str) else ""
    own = next((getattr(node, f) for f in _FIELDS.values() if hasattr(node, f)), None)
    slopes = tuple(map(float, own)) if own and len(own) == len(operands) else ()
    fitting = []
    for op, parents in _readings(sign, operands, has_order=not _is_set(node)):
        numbers = [parent.data for parent in parents]
        with quietly():
            if agree(op.forward(*numbers), data):
                fitting.append(Value(data, None, op, parents, op.partials(*numbers, data)))
    for copy in fitting:
        if slopes and all(map(agree, slopes, copy.local_grads)):
            return copy
    # One number can come about in two ways: as 2 + 2 or 2 × 2, or as a − b or b − a when a = b.
    meanings = {frozenset(zip(c.parents, c.local_grads, strict=True)) for c in fitting}
    is_chance = not sign and len(operands) == 1 and (data.is_integer() or data == operands[0].data)
    if len(meanings) == 1 and not is_chance:
        return fitting[0]
    slopes = slopes or (nan,) * len(operands)
    unknown = ops.Op("unknown", sign or "op", _always(data), _always(slopes))
    return Value(data, None, unknown, tuple(operands), slopes)


def _readings(
    sign: str, operands: Sequence[Value], has_order: bool
) -> list[tuple[ops.Op, tuple[Value, ...]]]:
    """The operations that a node with this sign could be, each with its operands in order."""
    first, last = operands[0], operands[-1]
    names = _SIGNS.get(sign, (sign.lower(),))
    if len(operands) == 2:
        orders = [(first, last)] if has_order else [(first, last), (last, first)]
        return [(ops.TABLE[name], pair) for name in names if name in _BINARY for pair in orders]
    if len(operands) > 2:
        return [(ops.total, tuple(operands))] if "add" in names else []
    readings: list[tuple[ops.Op, tuple[Value, ...]]] = []
    readings += [(ops.TABLE[name], (first,)) for name in names if name in _UNARY]
    if not has_order:  # a set holds the x of x * x only once
        readings += [(ops.TABLE[name], (first, first)) for name in names if name in _BINARY]
    stated = re.fullmatch(r"(?:\*\*|\^|pow) ?(-?\d+\.?\d*(e-?\d+)?)", sign)
    exponents = [float(stated[1])] if stated else _EXPONENTS if "pow" in names else ()
    return readings + [(ops.power, (first, Value(k, None, ops.constant))) for k in exponents]


def _always(answer: Any) -> Callable[..., Any]:
    return lambda *_: answer


def agree(a: float, b: float) -> bool:
    """Whether two numbers are the same but for rounding in the last few digits."""
    return isclose(a, b, rel_tol=1e-9, abs_tol=1e-15) or (isnan(a) and isnan(b))
