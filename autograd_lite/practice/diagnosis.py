"""Which one mistake explains all of a student's answers, and whether that could be luck."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.calculus import sweeps
from autograd_lite.calculus.differences import rounding_noise
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value
from autograd_lite.practice.mistakes import MISTAKES
from autograd_lite.practice.places import Names, links
from autograd_lite.practice.replay import Gradients, Method, Slip, StepIndex, slips
from autograd_lite.practice.rounding import Results, Rounding
from autograd_lite.practice.tolerance import (
    TOLERANCE,
    Window,
    accepted,
    is_multiple,
    passes,
    within,
    written,
)
from autograd_lite.typeset.maths import as_text

# Past this, so many slips are possible that one would match a wrong number by chance.
MOST_STEPS = 150
MOST_EDGES = 3000  # of the scalar graph: past this, replaying it many times is slow
# How likely guesses may be to fit some slip as well as the one named: for one, and for several.
_MOST_LUCK = (0.05, 0.25)
MATCH = 0.003  # a mistake must give the student's number more nearly than a mark needs
_SUSPICIOUS = 1e-6  # a larger gradient is not worth testing for rounding noise
# The first of each pair gives the second's numbers whenever that one applies, and says less.
_GIVES_WAY_TO = {"wrong-sign": "lost-sign", "add-not-multiply": "softmax-no-target"}
_OPERATIONS = {"add": "sum", "total": "sum", "sub": "difference", "neg": "minus", "div": "quotient"}
_OPERATIONS |= {"mul": "product", "dot": "product", "power": "power", "pow": "power"}

CLOSE = "Close: your method is right, and the difference comes from rounding."
NOT_ZERO = "This gradient is small, but it is not 0: keep more digits."
UNREADABLE = "This answer could not be read"
MISSHAPEN = "A gradient has the shape of"
UNKNOWN = "No single known mistake explains this: check the arithmetic, a step at a time."


class Cause(NamedTuple):
    """A mistake's name, and the words that follow "This comes from"."""

    name: str
    words: str


# These two are slips in writing an answer down, and need not reach the answers after it.
NEGATED = Cause("wrong-sign", "a wrong sign: the size is right, so check each minus.")
TRANSPOSED = Cause(
    "missing-transpose",
    "giving a gradient transposed: its entry (i, j) is the slope along the matrix's entry (i, j).",
)


class Marker:
    """What marking needs to know of one graph: the right answers, and the ways to miss them."""

    def __init__(self, walk: Walkthrough, tolerance: float = TOLERANCE) -> None:
        self.walk, self.tolerance = walk, tolerance
        self.index, self.rounding = StepIndex(walk), Rounding(walk)
        self.is_small = len(walk.steps) <= MOST_EDGES
        self.sound = Results(Method(walk.steps, {walk.root: 1.0}), self.rounding)

    def true(self, node: Value) -> float:
        """The node's gradient, which is 0 for an entry that the output does not depend on."""
        return self.walk.gradients.get(node, 0.0)

    def right(self, node: Value) -> list[Window]:
        """The answers that are right."""
        windows = accepted(self.true(node), self.tolerance)
        return [*windows, within(0, 0)] if self._is_zero_on_paper(node) else windows

    def rounded(self, node: Value) -> Iterator[Window]:
        """The answers that a right method gives when it rounds."""
        return self.sound.windows(node) if self.is_small else iter(written(self.true(node), 0))

    def is_sound(self, node: Value, answer: float) -> bool:
        """Whether the answer is right, or is wrong only by rounding."""
        return passes(answer, self.right(node)) or passes(answer, self.rounded(node))

    def are_sound(self, answers: Gradients) -> bool:
        """Whether all of them are."""
        return all(self.is_sound(node, answer) for node, answer in answers.items())

    @cached_property
    def names(self) -> Names:
        """What to call each node in feedback: an entry by its array, an unnamed one by its line."""
        names, account = dict(self.walk.names), self.walk.by_line
        for line in reversed(account.quantities):
            entries = set(line.entries)
            for node in account.members(line):
                if node not in entries:
                    operation = _OPERATIONS.get(node.op.name, node.op.name)
                    names[node] = f"the {operation} in {line.label}"
                elif node.entry and line.shape:
                    is_named = node.entry[0].label or not node.parents
                    names[node] = line.label if is_named else as_text(account.formula(line))
        return names

    def method_for(self, nodes: Collection[Value]) -> Method | None:
        """The right way to these gradients, or None if it is too long to look for a slip in."""
        steps = self.index.needed(nodes) if self.is_small else []
        fits = self.is_small and len(links(steps)) <= MOST_STEPS
        return Method(steps, {self.walk.root: 1.0}) if fits else None

    def suspects(self, method: Method, names: Names) -> list[tuple[Slip, Results]]:
        """What the method gives with each known mistake at each of its places."""
        with quietly():
            return [
                (slip, Results(method._replace(slip=slip), self.rounding))
                for mistake in MISTAKES
                for slip in slips(mistake, method.steps, names)
            ]

    def diagnose(self, answers: Gradients) -> list[Cause]:
        """The mistakes that explain all the answers, the best first. Rounding is no mistake."""
        answers = {node: x for node, x in answers.items() if node in self.index.into}
        method = self.method_for(answers)
        # Blanks filled with 0 say nothing of a method.
        if not method or not any(answers.values()) or self.are_sound(answers):
            return []
        suspects = self.suspects(method, self.names)
        rivals = len({tuple(found.exact[node] for node in answers) for _, found in suspects})
        fitting, is_credible = [], False
        for slip, found in suspects:
            pairs = [(node, answer, found.exact[node]) for node, answer in answers.items()]
            # The first test is loose and quick. The second allows for no more than rounding.
            if all(abs(a - b) <= 0.1 + 0.1 * abs(b) for _, a, b in pairs) and all(
                self._gives(found, node, answer) for node, answer, _ in pairs
            ):
                fitting.append(slip)
                chances = {a: _chance(a, b, self.true(node)) for node, a, b in pairs}
                is_exact = all(passes(a, written(b, 0)) for _, a, b in pairs)
                is_credible |= is_exact and slip.consistent
                is_credible |= rivals * math.prod(chances.values()) <= _MOST_LUCK[len(pairs) > 1]
        return simplest(fitting) if is_credible else []

    def _gives(self, found: Results, node: Value, answer: float) -> bool:
        exact = found.exact[node]
        if math.isclose(exact, self.true(node)):  # the slip does not touch this one
            return self.is_sound(node, answer)
        _, *two_digits = accepted(exact)
        near = [within(exact, MATCH), *two_digits]
        return passes(answer, near) or passes(answer, found.windows(node))

    def _is_zero_on_paper(self, node: Value) -> bool:
        """Whether only floats keep the gradient from 0, as they do that of sin(x) at π/2."""
        size = abs(self.true(node))
        if not 0 < size < _SUSPICIOUS or not self.is_small:
            return False
        if self.sound.exact[node] == 0:
            return True
        try:
            [slope] = sweeps.gradients(self.walk.root, [node], create_graph=True)
        except TypeError:  # from a rule that runs on floats alone
            return False
        return size <= rounding_noise(slope)


def simplest(fitting: Sequence[Slip]) -> list[Cause]:
    """The best explanations: a mistake made consistently is simpler than one made in one place."""
    names = {slip.mistake.name for slip in fitting}
    fitting = [slip for slip in fitting if _GIVES_WAY_TO.get(slip.mistake.name) not in names]
    best = [slip for slip in fitting if slip.consistent] or fitting
    causes = []
    for mistake in {slip.mistake.name: slip.mistake for slip in best}.values():
        own = [slip for slip in fitting if slip.mistake is mistake]
        causes.append(Cause(mistake.name, mistake.cause.format(_where(own))))
    return causes


def sentences(causes: Sequence[Cause], is_sure: bool = False) -> str:
    """What to tell a student whose answers have these possible causes."""
    opening = "This comes from " if is_sure else "This may come from "
    return opening + " It may also come from ".join(cause.words for cause in causes[:2])


def _where(fitting: Sequence[Slip]) -> str:
    """The narrowest places that give the answers, since a wider one says less."""
    by_steps: dict[frozenset[object], str] = {}
    for slip in fitting:
        if by_steps.get(key := frozenset(slip.spoilt), "throughout") == "throughout":
            by_steps[key] = slip.place
    narrowest = (place for a, place in by_steps.items() if not any(b < a for b in by_steps))
    places = list(dict.fromkeys(narrowest))
    return ", or ".join([*places[:3], "elsewhere"] if len(places) > 3 else places)


def _last_place(answer: float) -> float:
    """The unit of an answer's last digit: 0.01 for 0.25, and 1 for 20."""
    return next((10.0**-k for k in range(7) if is_multiple(answer, 10.0**-k)), 0.0)


def _chance(answer: float, predicted: float, true: float) -> float:
    """The chance that a guess of about the right size comes this near to a prediction."""
    width = max(2 * abs(answer - predicted), _last_place(answer), 1e-6 * abs(answer))
    return min(1.0, width / (4 * max(abs(answer), abs(true)))) if answer else 0.25
