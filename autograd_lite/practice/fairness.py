"""Whether a problem's numbers let a mistake go unnoticed, or make two mistakes look alike."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import isclose

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value
from autograd_lite.practice import places
from autograd_lite.practice.mistakes import MISTAKES, is_activation, is_product
from autograd_lite.practice.replay import Method, Slip, slips
from autograd_lite.practice.tolerance import accepted, passes

Build = Callable[[Sequence[float]], Value]
Outcome = list[float]

# Which numbers a seed gives depends on these, and a seed must always give the same problem.
# So no mistake joins them, and they keep this order and these places, whatever the table gains.
_KNOWN = {mistake.name: mistake for mistake in MISTAKES}
_SCREENED = (
    _KNOWN["overwrite"]._replace(places=places.all_but_the_last),
    _KNOWN["missing-path"]._replace(places=places.one_or_all_but_one),
    _KNOWN["no-upstream"],
    _KNOWN["add-not-multiply"],
    _KNOWN["unswapped-product"]._replace(places=places.on_edges(is_product)),
    _KNOWN["lost-sign"],
    _KNOWN["skipped-activation"]._replace(places=places.on_edges(is_activation)),
    _KNOWN["activation-at-output"]._replace(places=places.on_edges(is_activation)),
)


def asked_for(walk: Walkthrough) -> list[Value]:
    """The nodes whose gradients answer a problem: its parameters, or else its inputs."""
    return [node for node in walk.leaves if node.op is ops.parameter] or walk.leaves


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
    return all(passes(b, accepted(a, 0.01)) for a, b in zip(first, second, strict=True))


class _Outcomes:
    """The answers to a problem: the right ones, and those of each mistake at each place."""

    def __init__(self, root: Value) -> None:
        walk = Walkthrough(root)
        asked = asked_for(walk)
        self.right = [walk.gradients[node] for node in asked]
        self.slips = [s for mistake in _SCREENED for s in slips(mistake, walk.steps, walk.names)]
        replays = (Method(walk.steps, {root: 1.0}, slip).replay() for slip in self.slips)
        self.wrong = [[gradients[node] for node in asked] for gradients in replays]

    def pairs(self) -> list[tuple[Outcome, Outcome]]:
        """The sets of answers that a marker must be able to tell apart."""
        widest = dict(zip((slip.mistake.name for slip in self.slips), self.wrong, strict=True))
        return [
            *((self.right, outcome) for outcome in self.wrong),
            *combinations(widest.values(), 2),
        ]

    def self_cancelling(self) -> int:
        """How many slips stay hidden though a part of them would show, as two lost signs do."""
        hidden: list[Slip] = []
        shown: list[Slip] = []
        for slip, outcome in zip(self.slips, self.wrong, strict=True):
            (hidden if _alike(self.right, outcome) else shown).append(slip)
        return sum(
            any(
                part.mistake is s.mistake and part.spoilt.keys() < s.spoilt.keys() for part in shown
            )
            for s in hidden
        )
