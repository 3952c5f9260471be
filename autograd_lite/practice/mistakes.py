"""The table of known mistakes: where each can be made, and what it does to the chain rule."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from autograd_lite.backprop.steps import Step
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value

Names = Mapping[Value, str]
# Words for a place, and the steps that go wrong when the mistake is made there.
Place = tuple[str, list[Step]]
Places = Callable[[Sequence[Step], Names], Iterator[Place]]

ACTIVATIONS = {ops.sigmoid, ops.tanh, ops.relu, ops.leaky_relu, ops.softplus}


class Mistake(NamedTuple):
    """A way to get backprop wrong.

    `places` lists where it can be made, the widest place last. `contribution(step, upstream)` is
    what the student passes back in place of upstream × local. `cause` finishes the sentence
    "This comes from ...", with a gap for the place.
    """

    name: str
    places: Places
    contribution: Callable[[Step, float], float]
    cause: str


def on_edges(applies: Callable[[Step], bool] = lambda step: True) -> Places:
    """Places for a slip on the edges that `applies` picks: an edge, a node, an operation, all."""

    def places(steps: Sequence[Step], names: Names) -> Iterator[Place]:
        chosen = [step for step in steps if applies(step)]
        for step in chosen:
            yield f"in the step from {names[step.node]} back to {names[step.parent]}", [step]
        for edges in _several(chosen, lambda step: step.node):
            yield f"at {names[edges[0].node]}", edges
        for edges in _several(chosen, lambda step: step.node.op):
            if edges[0].node is not edges[-1].node and len(edges) < len(chosen):
                yield f"at every {edges[0].node.op.symbol} node", edges
        if len(chosen) > 1:
            yield "throughout", chosen

    return places


def _several(steps: Iterable[Step], key: Callable[[Step], object]) -> list[list[Step]]:
    """The groups of two or more steps that have this key in common."""
    groups: dict[object, list[Step]] = {}
    for step in steps:
        groups.setdefault(key(step), []).append(step)
    return [edges for edges in groups.values() if len(edges) > 1]


def _all_but_the_last(steps: Sequence[Step], names: Names) -> Iterator[Place]:
    fan_outs = _several(steps, lambda step: step.parent)
    feeds: dict[Value, set[Value]] = {}  # all that is computed from each node
    for step in steps:
        feeds.setdefault(step.parent, set()).update([step.node], feeds.get(step.node, ()))
    for edges in fan_outs:
        for last in edges:  # students choose their own order, so long as it is a topological one
            if not any(last.node in feeds.get(other.node, ()) for other in edges):
                yield f"at {names[last.parent]}", [other for other in edges if other is not last]
    if len(fan_outs) > 1:
        yield "throughout", [step for edges in fan_outs for step in edges[:-1]]


def _one_or_all_but_one(steps: Sequence[Step], names: Names) -> Iterator[Place]:
    # Not every subset: with a dozen paths, those would match most wrong numbers by chance.
    for edges in _several(steps, lambda step: step.parent):
        for step in edges:
            path = f"the path from {names[step.parent]} through {names[step.node]}"
            yield path, [step]
            if len(edges) > 2:
                yield f"all but {path}", [other for other in edges if other is not step]


def _is_product(step: Step) -> bool:
    op, paired = step.node.op, len(step.node.parents) // 2 * 2  # a dot's bias has no partner
    return op in (ops.mul, ops.times, ops.dot) and step.position < paired


def _has_minus(step: Step) -> bool:
    op = step.node.op
    return op is ops.neg or (op in (ops.sub, ops.div, ops.softmax) and step.position == 1)


def _is_activation(step: Step) -> bool:
    ends_a_neuron = step.node.neuron is not None and len(step.node.parents) == 1
    return step.position == 0 and (step.node.op in ACTIVATIONS or ends_a_neuron)


def _slope_at_output(step: Step) -> float:
    op = step.node.op
    operands = [step.node.data, *(parent.data for parent in step.node.parents[1:])]
    slope: float = op.partials(*operands, op.forward(*operands))[0]
    return slope


MISTAKES = [
    Mistake(
        "overwrite",
        _all_but_the_last,
        lambda step, upstream: 0.0,
        "using = in place of += {}: a node that is used more than once adds up "
        "all that comes back to it.",
    ),
    Mistake(
        "missing-path",
        _one_or_all_but_one,
        lambda step, upstream: 0.0,
        "leaving out {}: add one term for every use of a node.",
    ),
    Mistake(
        "no-upstream",
        on_edges(),
        lambda step, upstream: step.local,
        "passing on the local derivative alone {}: multiply it by the upstream gradient.",
    ),
    Mistake(
        "add-not-multiply",
        on_edges(),
        lambda step, upstream: upstream + step.local,
        "adding the upstream gradient and the local derivative {}: the chain rule multiplies them.",
    ),
    Mistake(
        "unswapped-product",
        on_edges(_is_product),
        lambda step, upstream: upstream * step.parent.data,
        "using a factor's own value {}: the derivative of a product with respect "
        "to one factor is the other factor.",
    ),
    Mistake(
        "lost-sign",
        on_edges(_has_minus),
        lambda step, upstream: upstream * -step.local,
        "dropping a minus sign {}: what is subtracted, negated or divided by has "
        "a minus in its local derivative.",
    ),
    Mistake(
        "skipped-activation",
        on_edges(_is_activation),
        lambda step, upstream: upstream,
        "leaving out the activation's derivative {}: multiply by it, as at any other node.",
    ),
    Mistake(
        "activation-at-output",
        on_edges(_is_activation),
        lambda step, upstream: upstream * _slope_at_output(step),
        "taking the activation's derivative at its output {}: take it at the "
        "input, as σ'(z) and not σ'(σ(z)).",
    ),
]
