"""Another engine's graph, such as micrograd's or a student's own, copied into `Value`s."""

from bisect import insort
from collections import Counter
from collections.abc import Callable
from typing import Any

from autograd_lite.backprop.networks import recognise
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.checking import is_typed, wrong_gradients
from autograd_lite.diagram.foreign_operations import as_operation
from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.engine.walks import operands_first

# Where each engine keeps a node's operands, and the local derivatives if it has them.
_FIELDS = {"parents": "local_grads", "_children": "_local_grads", "_prev": "_local_grads"}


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
    if not operands:
        copy = Value(data)
    else:
        own = next((getattr(node, f) for f in _FIELDS.values() if hasattr(node, f)), None)
        slopes = tuple(map(float, own)) if own and len(own) == len(operands) else ()
        copy = as_operation(_sign(node), data, operands, slopes, has_order=not _is_set(node))
    is_constant = getattr(getattr(node, "op", None), "name", "") == "constant"
    if not operands and (is_constant or not getattr(node, "requires_grad", True)):
        copy.op = ops.constant
    if copy.op is ops.pow and not (exponent := copy.parents[1]).parents and not exponent.grad:
        exponent.op = ops.constant  # many engines give an exponent no gradient
    copy.label, copy.grad = _label(node) or None, float(node.grad or 0)
    return copy
