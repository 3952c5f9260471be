"""The backward pass played again with a mistake in it, to see what numbers come out."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from autograd_lite.backprop.names import node_names
from autograd_lite.backprop.steps import Step, backprop_steps, final_gradients
from autograd_lite.calculus import sweeps
from autograd_lite.calculus.differences import rounding_noise
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.practice.marking import Intervals, accepted
from autograd_lite.practice.mistakes import MISTAKES, Mistake

Gradients = Mapping[Value, float]

# Past this, so many slips are possible that one would match a wrong number by chance.
MOST_STEPS = 150
UNKNOWN = "None of the known mistakes gives this number: check the arithmetic, a step at a time."
_SUSPICIOUS = 1e-6  # a larger gradient is not worth testing for rounding noise
_CANCELLED = 1e-13  # a sum this much smaller than its terms is 0 but for rounding


class Slip(NamedTuple):
    """One mistake made at one place: the steps that it spoils, by `id`."""

    mistake: Mistake
    place: str
    spoilt: frozenset[int]


class Suspect(NamedTuple):
    """A wrong gradient that a known mistake gives, and the words that follow "This comes from"."""

    name: str
    number: float
    cause: str


class BackwardPass:
    """A graph's recorded steps, with its true `gradients` and the ways to get them wrong."""

    def __init__(self, root: Value) -> None:
        self.root = root
        self.steps = backprop_steps(root)
        self.names = node_names(topological_order(root))
        self.gradients = final_gradients(root, self.steps)
        self._exact = self.replay(self.steps)
        self._into: dict[Value, list[int]] = {node: [] for node in self.gradients}
        for index, step in enumerate(self.steps):
            self._into[step.parent].append(index)

    def right_answers(self, node: Value) -> Intervals:
        """The answers that are right for this node's gradient."""
        true = self.gradients[node]
        return accepted(true) + (accepted(0.0) if true and self._is_only_rounding(node) else [])

    def _is_only_rounding(self, node: Value) -> bool:
        """Whether the gradient is 0 on paper, as that of sin(x) is at π/2."""
        size = abs(self.gradients[node])
        if self._exact[node] == 0:
            return True
        if size < _SUSPICIOUS and self.steps_for(node):
            with suppress(TypeError):  # from a rule that runs on floats alone
                [slope] = sweeps.gradients(self.root, [node], create_graph=True)
                return size <= rounding_noise(slope)
        return False

    def finished_at(self, node: Value) -> int:
        """The index of the step that completes this node's gradient; −1 for the root."""
        return max(self._into[node], default=-1)

    def steps_for(self, node: Value) -> list[Step] | None:
        """The steps that this node's gradient depends on, or None if there are too many."""
        found, seen = list(self._into[node]), {node}
        for index in found:  # the list grows as we walk it
            if len(found) > MOST_STEPS:
                return None
            if (user := self.steps[index].node) not in seen:
                seen.add(user)
                found += self._into[user]
        return [self.steps[index] for index in sorted(found)]

    def replay(
        self, steps: Sequence[Step], slip: Slip | None = None, claimed: Gradients | None = None
    ) -> dict[Value, float]:
        """The gradients with this slip, going on from the `claimed` ones where there are any."""
        gradients, claimed = {self.root: 1.0}, claimed or {}
        for step in steps:
            upstream = claimed.get(step.node, gradients[step.node])
            if slip and id(step) in slip.spoilt:
                term = slip.mistake.contribution(step, upstream)
            elif step.local is OFF or (step.skipped and upstream == 0):
                term = 0.0
            else:
                term = upstream * step.local
            total = gradients.get(step.parent, 0.0) + term
            gradients[step.parent] = 0.0 if abs(total) < _CANCELLED * abs(term) else total
        return gradients

    def slips(self, steps: Sequence[Step]) -> Iterator[Slip]:
        """Every known mistake at every place among these steps."""
        for mistake in MISTAKES:
            for place, spoilt in mistake.places(steps, self.names):
                yield Slip(mistake, place, frozenset(map(id, spoilt)))

    def suspects(
        self, node: Value, steps: Sequence[Step], claimed: Gradients | None = None
    ) -> list[Suspect]:
        """Each wrong number that one mistake among `steps` gives for this node's gradient."""
        sound = f"{self.replay(steps, None, claimed)[node]:.9g}"
        alike: dict[tuple[Mistake, str], list[Slip]] = {}
        with quietly():
            for slip in self.slips(steps):
                number = f"{self.replay(steps, slip, claimed)[node]:.9g}"
                if number != sound:
                    alike.setdefault((slip.mistake, number), []).append(slip)
        return [
            Suspect(mistake.name, float(number), mistake.cause.format(_where(slips)))
            for (mistake, number), slips in alike.items()
        ]


def sentences(causes: Iterable[str]) -> str:
    """What to tell a student whose number has these possible causes."""
    return "This comes from " + " It can also come from ".join(causes)


def _where(slips: Collection[Slip]) -> str:
    """The narrowest places that give the number, since a wider one says less."""
    narrowest = (a.place for a in slips if not any(b.spoilt < a.spoilt for b in slips))
    places = list(dict.fromkeys(narrowest))
    return ", or ".join(places[:3] + ["elsewhere"] * (len(places) > 3))
