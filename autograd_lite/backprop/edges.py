"""The edges of a graph as they are shown, and the backward sweep along them.

They are the engine's own, but for softmax. The engine makes each probability from a shift, an
exponential, a sum and a division. Here it is one operation, joined straight to its logits.
"""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from autograd_lite.engine import ops
from autograd_lite.engine.floats import divide
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import reachable

Edge = tuple[Value, int]  # a node, and the position of one of its parents


def parents(node: Value) -> Sequence[Value]:
    """The nodes that this one is shown to come from."""
    if node.op is not ops.softmax:
        return node.parents
    shifted = (exponential.parents[0] for exponential in node.parents[1].parents)
    return [difference.parents[0] for difference in shifted]


def local_grads(node: Value) -> Sequence[float]:
    """∂node/∂parent for each of `parents(node)`."""
    if node.op is not ops.softmax:
        return node.local_grads
    whole = node.parents[1]
    chances = [divide(exponential.data, whole.data) for exponential in whole.parents]
    position = softmax_position(node)
    slopes = [-node.data * chance for chance in chances]
    # The other chances add up to 1 − p, and keep their digits when p is nearly 1.
    slopes[position] = node.data * sum(chances[:position] + chances[position + 1 :])
    return slopes


def softmax_position(node: Value) -> int:
    """Which of its softmax's outputs this node is, from 0."""
    own, whole = node.parents
    return next(k for k, exponential in enumerate(whole.parents) if exponential is own)


def made_for(node: Value) -> Sequence[Value]:
    """The engine's nodes that this shown one stands for."""
    return ancestors([node, *node.parents], parents(node)) if node.op is ops.softmax else (node,)


def ancestors(starts: Iterable[Value], stops: Iterable[Value] = ()) -> list[Value]:
    """These nodes and all that they come from, parents first, short of the `stops`."""
    ends = set(stops)
    found = reachable(starts, lambda node: () if node in ends else parents(node))
    return sorted((node for node in found if node not in ends), key=attrgetter("born"))


def sweep(order: Sequence[Value], seeds: dict[Value, float]) -> dict[Value, float]:
    """Carry the gradients in `seeds` back through `order`. A node not reached is left out."""
    reached = dict(seeds)
    for node in reversed(order):
        if node.parents and node in reached:
            upstream = reached[node]
            for parent, local in zip(parents(node), local_grads(node), strict=True):
                if local is not OFF:
                    reached[parent] = reached.get(parent, 0.0) + upstream * local
    return reached
