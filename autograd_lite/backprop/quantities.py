"""Quantities: the terms that are shown by name. The others are written inside their lines."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from autograd_lite.backprop.names import Namer
from autograd_lite.backprop.terms import VIEWS, Term, count_uses
from autograd_lite.engine import ops
from autograd_lite.engine.records import Shape
from autograd_lite.engine.value import Value

# Sizes count a formula's symbols. An unnamed part gets a line of its own only past these.
LONGEST_LINE = 40
LONGEST_REPEAT = 7  # of a part that is used more than once


class WeightedSum(NamedTuple):
    """The parts of a layer of neurons, activation(weights × inputs + bias)."""

    weights: "Quantity"
    inputs: "Quantity"
    bias: "Quantity | None"
    activation: ops.Op | None


class Quantity:
    """A number, vector or matrix with a name: a leaf, or the result of a line.

    `entries`, `values` and `gradients` are flat, row by row. `data` and `grad` are the same
    numbers as a float or as nested lists. An entry that does not reach the root is None.
    """

    def __init__(
        self,
        term: Term,
        label: str,
        shown: Mapping[Term, "Quantity"],
        nodes: Collection[Value],
        gradients: Callable[["Quantity"], Sequence[float]],
    ) -> None:
        self.term, self.label, self.shape, self.values = term, label, term.shape, term.values
        self.entries = tuple([node if node in nodes else None for node in term.entries])
        self.operation = term.operation if term.operands else None
        self.inside, operands = open_up(term, shown)
        self.operands = tuple([shown[operand] for operand in operands])
        self._shown, self._gradients = shown, gradients

    @cached_property
    def kind(self) -> str:
        """One of "line", "input", "parameter" and "constant"."""
        if self.operation is not None:
            return "line"
        if self.term.is_constant:
            return "constant"
        return "parameter" if self.term.is_parameter else "input"

    @cached_property
    def gradients(self) -> Sequence[float]:
        """The root's derivative with respect to each entry."""
        return self._gradients(self)

    @property
    def data(self) -> Any:
        """The value."""
        return nested(self.values, self.shape)

    @property
    def grad(self) -> Any:
        """The gradient, in the shape of the value."""
        return nested(self.gradients, self.shape)

    @property
    def activation(self) -> ops.Op | None:
        """f, if the line is f(q) for a quantity q."""
        function = activation_of(self.term)
        return function if function and self.term.operands[0] in self._shown else None

    @cached_property
    def layer(self) -> WeightedSum | None:
        """The parts of a line such as W x + b, X Wᵀ or tanh(w·x + b)."""
        function = activation_of(self.term)
        term = self.term.operands[0] if function else self.term
        parts = split_layer(term) if term in self.inside else None
        if parts is None or not all(part is None or part in self._shown for part in parts):
            return None
        weights, inputs, bias = parts
        shown = self._shown
        return WeightedSum(shown[weights], shown[inputs], shown[bias] if bias else None, function)

    def __repr__(self) -> str:
        return f"Quantity({self.label!r}, shape={self.shape})"


def nested(numbers: Sequence[float], shape: Shape) -> Any:
    """Numbers listed row by row, as a float, a list or a list of rows."""
    if len(shape) == 2:
        return [list(numbers[k : k + shape[1]]) for k in range(0, len(numbers), shape[1])]
    return list(numbers) if shape else numbers[0]


def flat(numbers: Any) -> list[float]:
    """A float, a list or a list of rows, as one list."""
    if not isinstance(numbers, list):
        return [numbers]
    return [x for row in numbers for x in row] if isinstance(numbers[0], list) else numbers


def activation_of(term: Term) -> ops.Op | None:
    """The term's operation, if that is a function of one number."""
    op = term.operation
    is_function = len(term.operands) == 1 and op not in (ops.add, ops.neg)
    return op if isinstance(op, ops.Op) and (is_function or op is ops.leaky_relu) else None


def split_layer(term: Term) -> tuple[Term, Term, Term | None] | None:
    """The weights, inputs and bias of a matrix product, with or without something added."""
    bias = None
    if term.signs == [1, 1]:
        term, bias = sorted(term.operands, key=lambda part: part.operation != "matmul")
        if term.label:
            return None
    if term.operation != "matmul":
        return None
    left, right = (
        part.operands[0] if part.operation == "transpose" and not part.label else part
        for part in term.operands
    )
    if len(left.shape) == len(right.shape) < len(term.shape):
        return None  # an outer product
    # Weights are parameters, or else leaves with a gradient. Failing that: W x, w·x, and X W.
    claims = [
        (part.is_parameter, not part.operands and not part.is_constant) for part in (left, right)
    ]
    by_habit = len(left.shape) > len(right.shape) or not term.shape
    comes_first = by_habit if claims[0] == claims[1] else claims[0] > claims[1]
    return (left, right, bias) if comes_first else (right, left, bias)


def open_up(line: Term, shown: Collection[Term]) -> tuple[dict[Term, None], list[Term]]:
    """The terms written out in a line, operands first, and the quantities that it is made of."""
    inside: dict[Term, None] = {}
    operands: dict[Term, None] = {}

    def visit(term: Term) -> None:  # a line is never deep
        for operand in term.operands:
            if operand in shown:
                operands[operand] = None
            elif operand not in inside:
                visit(operand)
        inside[term] = None

    visit(line)
    return inside, list(operands)


def choose_shown(terms: Sequence[Term], join_layers: bool) -> dict[Term, None]:
    """The terms that are quantities, in order. `join_layers` leaves out a layer's weighted sum."""
    uses = count_uses(terms)
    hidden = {term for term in terms if not term.entries}
    for term in terms if join_layers else ():
        is_named_activation = activation_of(term) and (term.label or term is terms[-1])
        if is_named_activation and uses[term.operands[0]] == 1 and split_layer(term.operands[0]):
            hidden.add(term.operands[0])
    while True:
        shown = _cut_into_lines(terms, uses, hidden)
        if not (tangled := _tangled_views(shown) - hidden):
            return shown
        hidden |= tangled


def _cut_into_lines(
    terms: Sequence[Term], uses: Counter[Term], hidden: Collection[Term]
) -> dict[Term, None]:
    sizes: dict[Term, int] = {}  # of the terms that are written out
    for term in terms:
        if _size(term, sizes) > LONGEST_LINE:
            for operand in term.operands:
                if sizes.get(operand, 1) > LONGEST_REPEAT and operand not in hidden:
                    del sizes[operand]
        size = _size(term, sizes)
        is_leaf = not term.operands and (term.shape or not term.is_constant)
        is_repeated = uses[term] > 1 and size > LONGEST_REPEAT
        if term in hidden or not (term.label or is_leaf or is_repeated or term is terms[-1]):
            sizes[term] = size
    return dict.fromkeys(term for term in terms if term not in sizes)


def _size(term: Term, sizes: Mapping[Term, int]) -> int:
    parts = [sizes.get(operand, 1) for operand in term.operands]
    if len(parts) <= 2:
        return 1 + sum(parts)
    # A list reads as easily as its longest item, and a long one is cut with dots.
    return 1 + min(sum(parts), LONGEST_REPEAT + max(parts))


def _tangled_views(shown: Collection[Term]) -> set[Term]:
    """Views, such as B = Aᵀ, that a line uses beside the very nodes that they are made of.

    Nothing in the scalar graph says which of the two a gradient went to, so these are written out.
    """
    tangled = set()
    for line in shown if any(term.operation in VIEWS for term in shown) else ():
        inside, operands = open_up(line, shown)
        if views := [term for term in operands if term.operation in VIEWS]:
            owners = [*operands, *(term for term in inside if term.operation not in VIEWS)]
            counts = Counter(node for term in owners for node in term.entries if node is not None)
            tangled |= {v for v in views if any(n is not None and counts[n] > 1 for n in v.entries)}
    return tangled


def name_quantities(shown: Collection[Term], names: Mapping[Value, str]) -> list[str]:
    """A name of its own for each. A number keeps its node's, and unnamed arrays are u1, M1, ..."""
    labels = []
    for term in shown:
        is_node = not term.shape and term.label in (None, term.node.label)
        labels.append(names.get(term.node, term.label) if is_node else term.label)
    namer = Namer(labels, reserved=set(names.values()))
    return [
        namer.keep(label) if label else namer.invent(("vtr", "uqs", "MAB")[len(term.shape)])
        for term, label in zip(shown, labels, strict=True)
    ]
