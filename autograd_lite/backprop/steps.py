"""The backward pass, recorded edge by edge. Every view of backprop is a view of this list."""

from typing import NamedTuple

from autograd_lite.calculus.graph import require_fresh
from autograd_lite.engine import ops
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value, topological_order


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


def backprop_steps(root: Value) -> list[Step]:
    """What `root.backward()` does to zeroed gradients, a step per edge. It changes no `.grad`.

    Constants get no gradient, so edges into them are left out.

    >>> x = Value(3, "x")
    >>> [(step.contribution, step.after, step.final) for step in backprop_steps(x * x)]
    [(3.0, 3.0, False), (3.0, 6.0, True)]
    """
    order = topological_order(require_value(root))
    require_fresh(order)
    edges = [
        (node, position, parent)
        for node in reversed(order)
        for position, parent in enumerate(node.parents)
        if parent.op is not ops.constant
    ]
    last_into = {parent: index for index, (_, _, parent) in enumerate(edges)}
    reached = {root: 1.0}
    steps = []
    for index, (node, position, parent) in enumerate(edges):
        upstream, local = reached.get(node, 0.0), node.local_grads[position]
        skipped = local is OFF or node not in reached
        contribution = 0.0 if skipped else upstream * local
        before = reached.get(parent, 0.0)
        after = before + contribution
        if not skipped:
            reached[parent] = after
        final = last_into[parent] == index
        steps.append(
            Step(
                node, parent, upstream, local, contribution, before, after, final, position, skipped
            )
        )
    return steps


def final_gradients(root: Value, steps: list[Step]) -> dict[Value, float]:
    """∂root/∂node for every node but the constants, as the steps leave it."""
    return {root: 1.0} | {step.parent: step.after for step in steps}


def require_value(root: object) -> Value:
    """`root`, or an error that says what a graph's root is."""
    if not isinstance(root, Value):
        raise TypeError(
            f"expected the Value that ends a computation, such as a loss, not {type(root).__name__}"
        )
    return root
