"""The backward pass, recorded edge by edge. Every view of backprop is a view of such a list."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from autograd_lite.backprop import edges
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.engine import ops
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value


class Step(NamedTuple):
    """One use of the chain rule: `parent`'s gradient goes from `before` to `after`.

    `contribution` is `upstream` × `local`, or 0 if the step is `skipped`: on a branch that was
    not taken, or behind one. `final` marks the last step into `parent`. `position` says which
    operand of `node` the parent is, which tells the two edges of `x * x` apart.
    """

    node: Value
    parent: Value
    upstream: float
    local: float
    contribution: float
    before: float
    after: float
    final: bool
    position: int
    skipped: bool


class LineStep(NamedTuple):
    """The chain rule through a whole line, from its quantity `node` to the quantity `parent`.

    The numbers mean what a `Step`'s do, and are nested lists for an array. `local` is
    ∂node/∂parent if both are single numbers, and otherwise None.
    """

    node: Quantity
    parent: Quantity
    upstream: Any
    local: float | None
    contribution: Any
    before: Any
    after: Any
    final: bool
    skipped: bool


def record_steps(order: Sequence[Value], reached: Mapping[Value, float]) -> list[Step]:
    """A step for each edge that does not lead to a constant. `reached` comes from the sweep."""
    joins = [
        (node, position, parent, local)
        for node in reversed(order)
        for position, (parent, local) in enumerate(
            zip(edges.parents(node), edges.local_grads(node), strict=True)
        )
        if parent.op is not ops.constant
    ]
    last_into = {parent: index for index, (_, _, parent, _) in enumerate(joins)}
    totals: dict[Value, float] = {}
    steps = []
    for index, (node, position, parent, local) in enumerate(joins):
        upstream = reached.get(node, 0.0)
        skipped = local is OFF or node not in reached
        contribution = 0.0 if skipped else upstream * local
        before = totals.get(parent, 0.0)
        after = totals[parent] = before + contribution
        final = last_into[parent] == index
        steps.append(
            Step(
                node, parent, upstream, local, contribution, before, after, final, position, skipped
            )
        )
    return steps
