"""Cutting a graph into lines: which terms are shown by name, and which are written inside."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from autograd_lite.backprop.names import Namer
from autograd_lite.backprop.terms import VIEWS, Term, count_uses
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import operands_first

# Sizes count a formula's symbols. An unnamed part gets a line of its own only past these.
LONGEST_LINE = 40
LONGEST_REPEAT = 7  # of a part that is used more than once


def choose_shown(root: Term, join_layers: bool) -> list[Term]:
    """The terms that get a name, as they were typed. `join_layers` leaves out a layer's sum."""
    terms = list(operands_first(root, lambda term: term.operands))
    uses = count_uses(terms)
    hidden = {term for term in terms if not term.entries}
    for term in terms if join_layers else ():
        is_named_activation = activation_of(term) and (term.label or term is root)
        if is_named_activation and uses[term.operands[0]] == 1 and split_layer(term.operands[0]):
            hidden.add(term.operands[0])
    while True:
        shown = _cut_into_lines(terms, uses, hidden)
        if not (tangled := _tangled_views(shown) - hidden):
            return _as_typed(terms, shown)
        hidden |= tangled


def _cut_into_lines(terms: Sequence[Term], uses: Counter[Term], hidden: set[Term]) -> set[Term]:
    sizes: dict[Term, int] = {}  # of the terms that are written out
    for term in terms:
        size = _size(term, sizes)
        if size > LONGEST_LINE:
            for operand in term.operands:
                if sizes.get(operand, 1) > LONGEST_REPEAT and operand not in hidden:
                    del sizes[operand]
            size = _size(term, sizes)
        is_leaf = not term.operands and (term.shape or not term.is_constant)
        is_repeated = size > LONGEST_REPEAT and uses[term] > 1
        if term in hidden or not (term.label or is_leaf or is_repeated or term is terms[-1]):
            sizes[term] = size
    return {term for term in terms if term not in sizes}


def _size(term: Term, sizes: Mapping[Term, int]) -> int:
    if not term.operands:
        return 1
    parts = [sizes.get(operand, 1) for operand in term.operands]
    # A list reads as easily as its longest item, and a long one is cut with dots.
    return 1 + (sum(parts) if len(parts) <= 2 else min(sum(parts), LONGEST_REPEAT + max(parts)))


def _as_typed(terms: Sequence[Term], shown: set[Term]) -> list[Term]:
    """The shown terms in the order in which they were made."""
    births: dict[Term, int] = {}
    for term in terms:
        last = term.entries[-1] if term.entries else None
        births[term] = max(
            [0 if last is None else last.born, *map(births.__getitem__, term.operands)]
        )
    return sorted((term for term in terms if term in shown), key=births.__getitem__)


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


def name_quantities(
    shown: Sequence[Term], names: Mapping[Value, str], targets: Collection[Term]
) -> list[str]:
    """A name of its own for each. A number keeps its node's, and unnamed arrays are u1, M1, ...

    If one of them is among the `targets` of cross-entropy, it is y.
    """
    labels = []
    for term in shown:
        is_node = not term.shape and term.label in (None, term.node.label)
        labels.append(names.get(term.node, term.label) if is_node else term.label)
    unnamed = [k for k, term in enumerate(shown) if term in targets and not labels[k]]
    if len(unnamed) == 1 and not {"y", "Y"} & {*labels, *names.values()}:
        labels[unnamed[0]] = "Y" if len(shown[unnamed[0]].shape) == 2 else "y"
    namer = Namer(labels, reserved=set(names.values()))
    return [
        namer.keep(label) if label else namer.invent(("vtr", "uqs", "MAB")[len(term.shape)])
        for term, label in zip(shown, labels, strict=True)
    ]


def open_up(line: Term, shown: Collection[Term]) -> tuple[list[Term], list[Term]]:
    """The terms written out in a line, operands first, and the quantities that it is made of."""
    parts = operands_first(line, lambda t: t.operands if t is line or t not in shown else ())
    inside = [term for term in parts if term is line or term not in shown]
    return inside, [term for term in parts if term is not line and term in shown]


def activation_of(term: Term) -> ops.Op | None:
    """The term's operation, if that is a function of one number."""
    op = term.operation
    is_function = len(term.operands) == 1 and op not in (ops.add, ops.neg)
    return op if isinstance(op, ops.Op) and (is_function or op is ops.leaky_relu) else None


def split_layer(term: Term) -> tuple[Term, Term, Term | None] | None:
    """The weights, inputs and bias of a matrix product, with or without something added."""
    bias = None
    if term.signs == (1, 1):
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
