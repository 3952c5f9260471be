"""Finding the weighted sums in a graph by their shape, whoever wrote them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from autograd_lite.engine import ops
from autograd_lite.engine.value import Value

ADDITIONS = (ops.add, ops.total)
ACTIVATIONS = (ops.sigmoid, ops.tanh, ops.relu, ops.leaky_relu, ops.softplus)


class Unit(NamedTuple):
    """`z` is Σ weight × input + bias. `products` are the nodes that multiply."""

    z: Value
    weights: tuple[Value, ...]
    inputs: tuple[Value, ...]
    bias: Value | None
    products: list[Value]


def is_variable(node: Value) -> bool:
    """Whether it is a leaf that gets a gradient."""
    return not node.parents and node.op is not ops.constant


def is_zero(node: Value) -> bool:
    """Whether it is the constant 0, with which Python's `sum` starts."""
    return node.op is ops.constant and node.data == 0


def find_units(order: Sequence[Value]) -> list[Unit]:
    """Every weighted sum that is in no array yet, in the order in which they were made."""
    uses = Counter(chain.from_iterable(node.parents for node in order))
    biases: dict[Value, int] = {}  # each product or sum of products: how many biases it has
    absorbed: set[Value] = set()
    for node in order:
        if node.entry:
            continue
        if node.op in (ops.mul, ops.dot):
            lefts, rights, bias = ops.split_dot(node.parents)
            has_weights = _could_be_weights(lefts) or _could_be_weights(rights)
            if has_weights and lefts[0] is not rights[0] and all(map(is_variable, bias)):
                biases[node] = len(bias)
        elif node.op in ADDITIONS:
            if biases.keys().isdisjoint(node.parents):
                continue
            terms = [term for term in node.parents if not is_zero(term)]
            sums = [t for t in terms if t in biases and uses[t] == 1]
            leaves = sum(map(is_variable, terms))
            count = leaves + sum(biases[term] for term in sums)
            if sums and len(sums) + leaves == len(terms) and count <= 1:
                biases[node] = count
                absorbed.update(sums)
    units = [_spell_out(z) for z in biases if z not in absorbed and z.op is not ops.mul]
    return [unit for unit in _weights_first(units) if _could_be_weights(unit.weights)]


def _could_be_weights(nodes: Sequence[Value]) -> bool:
    return bool(nodes) and all(is_variable(node) and not node.entry for node in nodes)


def addends(top: Value) -> Iterator[Value]:
    """From left to right, the terms that a tree of additions adds up."""
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if node.op in ADDITIONS:
            waiting += reversed(node.parents)
        elif not is_zero(node):
            yield node


def _spell_out(z: Value) -> Unit:
    """The unit, with its left factors taken for the weights."""
    lefts: list[Value] = []
    rights: list[Value] = []
    terms = list(addends(z))
    biases = [term for term in terms if is_variable(term)]
    products = [term for term in terms if term.parents]
    for product in products:
        first, second, last = ops.split_dot(product.parents)
        if not _could_be_weights(first):
            first, second = second, first
        lefts += first
        rights += second
        biases += last
    return Unit(z, tuple(lefts), tuple(rights), biases[0] if biases else None, products)


def _weights_first(units: list[Unit]) -> Iterator[Unit]:
    """Swap weights and inputs where both are leaves, and the signs are that x came first."""
    for k, unit in enumerate(units):
        neighbours = units[max(k - 1, 0) : k] + units[k + 1 : k + 2]
        swapped = unit._replace(weights=unit.inputs, inputs=unit.weights)
        can_swap = _could_be_weights(unit.inputs)
        if can_swap and _signs(swapped, neighbours) > _signs(unit, neighbours):
            yield swapped
        else:
            yield unit


def _signs(unit: Unit, neighbours: list[Unit]) -> tuple[bool, ...]:
    """The signs that `unit` has its weights and inputs the right way round, the surest first."""

    def shares(nodes: tuple[Value, ...], other: Unit) -> bool:
        return nodes[0] is other.weights[0] or nodes[0] is other.inputs[0]

    return (
        unit.weights[0].op is ops.parameter,
        any(
            unit.bias is not None and unit.bias is n.bias and shares(unit.weights, n)
            for n in neighbours
        ),
        str(unit.inputs[0].label).lower().startswith("x"),
        any(shares(unit.inputs, other) for other in neighbours),  # a layer's units come together
    )
