"""The forward pass and then the backward pass, as the moments that every stepper shows."""

from collections.abc import Sequence
from typing import NamedTuple

from autograd_lite.backprop.equations import Equations, Expr, equal, words
from autograd_lite.backprop.paths import Edge
from autograd_lite.backprop.steps import Step
from autograd_lite.engine.value import Value
from autograd_lite.typeset.maths import as_text
from autograd_lite.typeset.text import visible


class Moment(NamedTuple):
    """What happens next: to which `node`, along which `edges`, and its working, under headings.

    `phase` is "start", "forward" (the node gets its value), "seed" (the root gets the gradient 1)
    or "backward" (the `step` adds to the node's gradient).
    """

    phase: str
    title: str
    working: dict[str, Expr]
    node: Value
    edges: Sequence[Edge] = ()
    step: Step | None = None

    def lines(self) -> list[str]:
        """The title and the working, as plain text."""
        return [self.title, *(f"{what}: {as_text(line)}" for what, line in self.working.items())]


def forward_moments(equations: Equations) -> list[Moment]:
    """The start, a moment for each operation, and the seed of the backward pass."""
    root = equations.root
    inner = [node for node in equations.names if node.parents]
    start = {"Start": words("Only the leaves have values so far.")}
    moments = [Moment("start", "Before the forward pass", start, root)]
    for k, node in enumerate(inner, 1):
        title = visible(f"Forward {k} of {len(inner)}: {equations.names[node]}")
        edges = [(node, position) for position in range(len(node.parents))]
        moments.append(Moment("forward", title, {"Value": equations.evaluation(node)}, node, edges))
    seed = {"Seed": equal(equations.gradient(root), 1.0)}
    return [*moments, Moment("seed", "The backward pass starts at the output", seed, root)]


def backward_moment(equations: Equations, steps: Sequence[Step], index: int) -> Moment:
    """One step of the backward pass, with the chain rule written three times."""
    step, names = steps[index], equations.names
    title = f"Backward {index + 1} of {len(steps)}: from {names[step.node]} to {names[step.parent]}"
    headings = ("Chain rule", "Local rule", "In numbers")
    working = dict(zip(headings, equations.chain_rule(step), strict=True))
    edges = [(step.node, step.position)]
    return Moment("backward", visible(title), working, step.parent, edges, step)
