"""The backward pass played again as a student might do it, to see what numbers come out."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from autograd_lite.backprop.edges import Edge
from autograd_lite.backprop.steps import Step
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import reachable
from autograd_lite.practice.mistakes import Mistake
from autograd_lite.practice.places import THROUGHOUT, Names

Gradients = Mapping[Value, float]

_CANCELLED = 1e-13  # a sum this much smaller than its terms is 0 but for rounding


class Slip(NamedTuple):
    """One mistake made at one place. It is `consistent` if that is wherever it could be made."""

    mistake: Mistake
    place: str
    spoilt: Mapping[Edge, Step]
    consistent: bool


def slips(mistake: Mistake, steps: Sequence[Step], names: Names) -> Iterator[Slip]:
    """The mistake at each of its places among these steps."""
    found = [(place, spoilt) for place, spoilt in mistake.places(steps, names) if spoilt]
    for count, (place, spoilt) in enumerate(found, 1):
        by_edge = {(step.node, step.position): step for step in spoilt}
        yield Slip(mistake, place, by_edge, place == THROUGHOUT or count == len(found))


class Method(NamedTuple):
    """A way through some steps: with a slip or none, going on from any `given` gradients."""

    steps: Sequence[Step]
    given: Gradients
    slip: Slip | None = None

    def term(self, step: Step, upstream: float) -> float:
        """What this method passes back along a step."""
        if self.slip and (spoilt := self.slip.spoilt.get((step.node, step.position))):
            return self.slip.mistake.contribution(spoilt, upstream)
        is_cut = step.local is OFF or (step.skipped and upstream == 0)
        return 0.0 if is_cut else upstream * step.local

    def replay(self, term: Callable[[Step, Any], Any] | None = None) -> dict[Value, Any]:
        """The gradients that come out. Another `term` may work in another kind of number."""
        term, given = term or self.term, self.given
        gradients: dict[Value, Any] = {}
        for step in self.steps:
            passed = term(step, given[step.node] if step.node in given else gradients[step.node])
            total = passed + gradients.get(step.parent, 0.0)
            gradients[step.parent] = 0.0 if abs(total) < _CANCELLED * abs(passed) else total
        return gradients


class StepIndex:
    """A walkthrough's steps, found by the gradient that they add to."""

    def __init__(self, walk: Walkthrough) -> None:
        self.steps = walk.steps
        self.into: dict[Value, list[int]] = {}
        for index, step in enumerate(walk.steps):
            self.into.setdefault(step.parent, []).append(index)

    def finished_at(self, node: Value) -> int:
        """The index of the step that completes this node's gradient; −1 for the root."""
        return self.into.get(node, [-1])[-1]

    def needed(self, nodes: Iterable[Value], known: Collection[Value] = ()) -> list[Step]:
        """The steps that these gradients depend on, if the `known` ones need no working out."""

        def users(node: Value) -> list[Value]:
            found = (self.steps[index].node for index in self.into.get(node, ()))
            return [user for user in found if user not in known]

        indices = (index for node in reachable(nodes, users) for index in self.into.get(node, ()))
        return [self.steps[index] for index in sorted(indices)]
