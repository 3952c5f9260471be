"""Whether a problem's numbers let a mistake go unnoticed, or make two mistakes look alike."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import isclose

from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.practice.diagnosis import BackwardPass, Slip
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
        here, nearby = _Outcomes(build(numbers)), _Outcomes(build(nudged))
    accidents = sum(
        _alike(*pair) and not all(map(isclose, *nudged_pair))
        for pair, nudged_pair in zip(here.pairs(), nearby.pairs(), strict=True)
    )
    return accidents + here.self_cancelling()


def _alike(first: Outcome, second: Outcome) -> bool:
    return all(passes(b, accepted(a)) for a, b in zip(first, second, strict=True))


class _Outcomes:
    """The answers to a problem: the right ones, and those of each mistake at each place."""

    def __init__(self, root: Value) -> None:
        backward, asked = BackwardPass(root), asked_for(root)
        self.right = [backward.gradients[node] for node in asked]
        self.wrong: dict[Slip, Outcome] = {}
        for slip in backward.slips(backward.steps):
            gradients = backward.replay(backward.steps, slip)
            self.wrong[slip] = [gradients[node] for node in asked]

    def pairs(self) -> list[tuple[Outcome, Outcome]]:
        """The sets of answers that a marker must be able to tell apart."""
        widest = {slip.mistake: outcome for slip, outcome in self.wrong.items()}
        slips = [(self.right, outcome) for outcome in self.wrong.values()]
        return [*slips, *combinations(widest.values(), 2)]

    def self_cancelling(self) -> int:
        """How many slips stay hidden though a part of them would show, as two lost signs do."""
        hidden = {slip for slip, outcome in self.wrong.items() if _alike(self.right, outcome)}
        shown = self.wrong.keys() - hidden
        return sum(
            any(part.mistake is slip.mistake and part.spoilt < slip.spoilt for part in shown)
            for slip in hidden
        )
