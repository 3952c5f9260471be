"""Another engine's graph, such as micrograd's or a student's own, copied into `Value`s."""

import re
from bisect import insort
from collections import Counter
from collections.abc import Callable, Sequence
from math import nan
from typing import Any

from autograd_lite.backprop.networks import recognise
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.checking import agree, is_typed, wrong_gradients
from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float, quietly
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.engine.walks import operands_first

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
    nodes = _operands_first(root, _stored)
    depths: dict[int, int] = {}
    for node in nodes:
        step = 1 if _sign(node) == "+" else len(nodes)  # a long sum is less deep than a layer
        depths[id(node)] = step + max((depths[id(each)] for each in _stored(node)), default=0)
    sums = _sums_reached(nodes)

    def in_order(node: Any) -> list[Any]:
        """A set has lost its order. As a rule, a running total or a weight came first.

        A neuron's weights all go into the same sums, and so they all come on the same side.
        """
        if not _is_set(node):
            return list(_stored(node))

        def place(operand: Any) -> tuple[Any, ...]:
            depth, number = depths[id(operand)], operand.data
            first = (_sign(operand) != "+", -depth) if _sign(node) == "+" else ()
            return first, _label(operand) or "~", depth, sums[id(operand)], is_typed(number), number

        return sorted(_stored(node), key=place)

    copies: dict[int, Value] = {}
    for node in _operands_first(root, in_order):
        copies[id(node)] = _copy(node, [copies[id(operand)] for operand in in_order(node)])
    _find_constants(copies[id(root)])
    return copies


def _operands_first(root: Any, operands: Callable[[Any], Any]) -> list[Any]:
    nodes = {id(root): root}  # by id, since a student's class may have no hash

    def operand_ids(key: int) -> list[int]:
        found = {id(operand): operand for operand in operands(nodes[key])}
        nodes.update(found)
        return list(found)

    order = operands_first(id(root), operand_ids)
    place = {key: k for k, key in enumerate(order)}
    if any(place[operand] >= place[key] for key in order for operand in order[key]):
        raise ValueError("this graph has a cycle: a node is among its own ancestors")
    return [nodes[key] for key in order]


def _sums_reached(nodes: list[Any]) -> dict[int, list[float]]:
    """For each node, the totals of the sums that its users are terms of, in order of size."""
    totals: dict[int, float] = {}
    reached: dict[int, list[float]] = {id(node): [] for node in nodes}
    for node in reversed(nodes):
        total = totals.get(id(node), node.data)
        for operand in _stored(node):
            insort(reached[id(operand)], total)
            if _sign(node) == "+":
                totals[id(operand)] = total
    return reached


def _find_constants(root: Value) -> None:
    """Where that reveals a network, take its data for constants, as this engine would have.

    Other engines wrap a plain number in a new node at each use, which looks just like a weight.
    But it has no label and is used once, and it has few digits or else comes up again. A bias
    that starts at 0 is like that too. A constant is not checked, so no guess may hide an error.
    """
    order = topological_order(root)
    uses = Counter(parent for node in order for parent in node.parents)
    once = {n for n in order if n.op is ops.input and not n.label and uses[n] == 1}
    repeats = Counter(node.data for node in once)
    plain = {node for node in once if is_typed(node.data) or repeats[node.data] > 1}
    if (wrong := wrong_gradients(Walkthrough(root))) <= plain:
        plain -= wrong
    weighted = {n for n in order if n.op is ops.mul and not once.isdisjoint(set(n.parents) - plain)}
    sums = (n for n in order if n.op is ops.add and not weighted.isdisjoint(n.parents))
    for constants in (plain.difference(*(node.parents for node in sums)), plain):
        for node in constants:
            node.op = ops.constant
        if constants and recognise(order, keep_names=True):
            return
        for node in constants:
            node.op = ops.input


def _stored(node: Any) -> Any:
    if not is_foreign(node):
        raise TypeError(f"this graph holds {node!r}, which has no number in .data or no .grad")
    return next(getattr(node, field) for field in _FIELDS if hasattr(node, field)) or ()


def _is_set(node: Any) -> bool:
    return isinstance(_stored(node), set | frozenset)


def _text(node: Any, *fields: str) -> str:
    found = (getattr(node, field, "") for field in fields)
    return next((text for text in found if text and isinstance(text, str)), "")


def _label(node: Any) -> str:
    return _text(node, "label", "name")


def _sign(node: Any) -> str:
    return _text(node, "_op", "op")


def _copy(node: Any, operands: list[Value]) -> Value:
    data = float(node.data)
    copy = _operation(node, data, operands) if operands else Value(data)
    is_constant = getattr(getattr(node, "op", None), "name", "") == "constant"
    if not operands and (is_constant or not getattr(node, "requires_grad", True)):
        copy.op = ops.constant
    if copy.op is ops.pow and not (exponent := copy.parents[1]).parents and not exponent.grad:
        exponent.op = ops.constant  # many engines give an exponent no gradient
    copy.label, copy.grad = _label(node) or None, float(node.grad or 0)
    return copy


def _operation(node: Any, data: float, operands: list[Value]) -> Value:
    """The node as the operation that its sign, its number and its own slopes point to."""
    sign = _sign(node)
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
    numbers = [operand.data for operand in operands]
    is_chance = not sign and (data in numbers or (len(numbers) == 1 and data.is_integer()))
    # At a kink, as relu has at 0, courses differ on the slope.
    is_choice = numbers == [0] and sign.lower() in ("relu", "abs") and operands[0].grad != 0
    if len(meanings) == 1 and not is_chance and not is_choice:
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
