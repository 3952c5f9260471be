"""Whether a problem's numbers let a mistake go unnoticed, or make two mistakes look alike."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import isclose

from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.practice.diagnosis import BackwardPass
from autograd_lite.practice.marking import accepted, passes

Build = Callable[[Sequence[float]], Value]
Outcome = list[float]


def asked_for(root: Value) -> list[Value]:
    """The nodes whose gradients answer a problem: its parameters, or else its inputs."""
    order = topological_order(root)
    parameters = [node for node in order if node.op is ops.parameter]
    return parameters or [node for node in order if node.op is ops.input]


def coincidences(build: Build, numbers: Sequence[float]) -> int:
    """How many times the answers agree by an accident of these numbers.

    Each slip is compared with the right answers, and each mistake with the others. Answers that
    are still equal when the numbers are nudged are no accident: the mistake does not apply.

    >>> def square(xs):
    ...     return Value(xs[0]) ** 2 * 3
    >>> coincidences(square, [5]), coincidences(square, [0.75])  # 3 × 1.5 is 3 + 1.5
    (0, 1)
    """
    nudged = [number + 1e-3 * (k + 2) ** 0.5 for k, number in enumerate(numbers)]
    with quietly():
        pairs = zip(_pairs(build(numbers)), _pairs(build(nudged)), strict=True)
    return sum(
        all(passes(b, accepted(a)) for a, b in zip(*here, strict=True))
        and not all(map(isclose, *nearby))
        for here, nearby in pairs
    )


def _pairs(root: Value) -> list[tuple[Outcome, Outcome]]:
    """The sets of answers that a marker must be able to tell apart."""
    backward, asked = BackwardPass(root), asked_for(root)
    right = [backward.gradients[node] for node in asked]
    pairs, widest = [], {}
    for slip in backward.slips(backward.steps):
        gradients = backward.replay(backward.steps, slip)
        widest[slip.mistake] = [gradients[node] for node in asked]
        pairs.append((right, widest[slip.mistake]))
    return [*pairs, *combinations(widest.values(), 2)]
