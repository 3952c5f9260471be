"""`check`: mark a student's gradients, and say what went wrong."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from autograd_lite.backprop.numbers import show_shape
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.rows import flatten, nested, shape_of
from autograd_lite.engine.value import Value
from autograd_lite.practice.answers import UnreadableError, fits, read_answer
from autograd_lite.practice.diagnosis import (
    CLOSE,
    MISSHAPEN,
    NEGATED,
    NOT_ZERO,
    TRANSPOSED,
    UNKNOWN,
    UNREADABLE,
    Cause,
    Marker,
    sentences,
)
from autograd_lite.practice.report import Report, Verdict
from autograd_lite.practice.rounding import Results
from autograd_lite.practice.targets import Target, find_target
from autograd_lite.practice.tolerance import TOLERANCE, accepted, passes, written

Answers = Mapping[Any, object]

_TOO_LONG = "It takes too many steps to tell what went wrong."


def check(
    root: Value, answers: Answers, required: Iterable[Any] = (), tolerance: float = TOLERANCE
) -> Report:
    """Mark claimed gradients, given by label as numbers, arrays, or text such as "[1/2 0; 3 4]".

    An answer is right within the tolerance, and close if it misses only by rounding as it goes.
    A label in `required` that has no answer counts as wrong, as do None, ..., "" and "N/A".

    >>> x = Value(3, "x")
    >>> report = check(x * x, {"x": 3})
    >>> report.ok, report.mistake, report["x"].mistakes
    (False, 'overwrite', ['overwrite', 'missing-path'])
    """
    if not isinstance(answers, Mapping):
        raise TypeError('answers map labels to gradients, as in {"x": -4, "y": "1/2"}')
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance is a share of the answer, as 0.01 is 1%, but got {tolerance}")
    walk = Walkthrough(root)
    is_one = isinstance(required, (str, Value, Array))
    needed = [find_target(walk, key) for key in ([required] if is_one else required)]
    given: dict[str, tuple[Target, object]] = {}
    for key, answer in answers.items():
        target = find_target(walk, key)
        if target.label in given:
            raise ValueError(f"there are two answers for {target.label!r}")
        given[target.label] = target, answer
    marker = Marker(walk, tolerance)
    blanks = {target.label: (target, None) for target in needed}
    read = sorted(
        (_read(marker, target, answer) for target, answer in (blanks | given).values()),
        key=lambda answer: max(marker.index.finished_at(entry) for entry in answer.target.entries),
    )
    paper = _Paper(marker, [answer for answer in read if answer.numbers is not None])
    return Report(walk, [(answer.target, paper.judge(answer)) for answer in read], blanks)


class _Answer(NamedTuple):
    """`numbers` is a float or nested lists, or None, and then the `remark` says why."""

    target: Target
    numbers: Any
    remark: str = "No answer."

    @property
    def has_its_shape(self) -> bool:
        return shape_of(self.numbers) == self.target.shape

    @property
    def claims(self) -> dict[Value, float]:
        numbers = flatten(self.numbers) if self.has_its_shape else ()
        return dict(zip(self.target.entries, numbers, strict=False))


def _read(marker: Marker, target: Target, given: object) -> _Answer:
    try:
        numbers = read_answer(given, target.shape)
    except UnreadableError as error:
        return _Answer(target, None, f"{UNREADABLE}: {error}.")
    # pandas gives nan for an empty cell.
    is_undefined = any(map(math.isnan, target.gradients(marker.walk)))
    if numbers is None or (all(map(math.isnan, flatten(numbers))) and not is_undefined):
        return _Answer(target, None)
    is_fit = fits(shape_of(numbers), target.shape)
    return _Answer(target, nested(flatten(numbers), target.shape) if is_fit else numbers)


class _Paper:
    """One student's answers, while they are marked. Each is judged in the light of the others."""

    def __init__(self, marker: Marker, answers: Sequence[_Answer]) -> None:
        self.marker, self.answers = marker, answers
        self.claims = _claims(answers)
        self.wrong = {n: x for n, x in self.claims.items() if not marker.is_sound(n, x)}

    def judge(self, answer: _Answer) -> Verdict:
        target, numbers, remark = answer
        if numbers is None:
            return Verdict(None, False, [], False, remark)
        if not answer.has_its_shape:
            wanted, got = _describe(target.shape), _describe(shape_of(numbers))
            message = f"{MISSHAPEN} {target.label}, {wanted}, but this is {got}."
            cause = f" {sentences(self.causes)}" if self.causes else ""
            return Verdict(numbers, False, [c.name for c in self.causes], False, message + cause)
        grades = list(map(self._grade, target.entries, flatten(numbers)))
        if set(grades) <= {"right", "close"}:
            is_close = "close" in grades
            return Verdict(numbers, not is_close, [], False, CLOSE if is_close else "", is_close)
        missed = [k for k, grade in enumerate(grades) if grade not in ("right", "close")]
        where = _wrong_entries(missed, target.shape)
        if all(grades[k] == "zero" for k in missed):
            return Verdict(numbers, False, [], False, where + NOT_ZERO)
        names = [cause.name for cause in self.causes]
        if all(grades[k] == "follows" for k in missed):
            source = self._wrong_before(target.entries)[-1]
            message = f"This follows correctly from your wrong gradient of {source}."
            return Verdict(numbers, False, names, True, message)
        # Answers that are all out by one factor rest on one number.
        ratios = {f"{self.marker.true(n) / x:.2g}" for n, x in self.wrong.items() if x}
        unexplained = UNKNOWN if self.marker.method_for(self.claims) else _TOO_LONG
        message = sentences(self.causes, len(ratios) > 1) if names else unexplained
        return Verdict(numbers, False, names, False, where + message)

    def _grade(self, node: Value, answer: float) -> str:
        marker = self.marker
        if passes(answer, marker.right(node)):
            return "right"
        if passes(answer, marker.rounded(node)):
            return "close" if answer else "zero"
        if self.carried is None or node not in self.carried.exact:
            return "wrong"
        number, tolerance = self.carried.exact[node], marker.tolerance
        if not self._wrong_before([node]):  # each earlier answer passed, so this is rounding too
            return "close" if answer and passes(answer, written(number, tolerance)) else "wrong"
        steps = marker.index.needed([node], self.claims)
        sources = (self.carried.method.given.get(step.node, 0) for step in steps)
        is_filler = len(self.claims) > 2 and len(set(self.claims.values())) == 1
        if is_filler or not any(sources):
            return "wrong"
        windows = accepted(number, tolerance)
        is_carried = passes(answer, windows) or passes(answer, self.carried.windows(node))
        return "follows" if is_carried else "wrong"

    def _wrong_before(self, nodes: Sequence[Value]) -> list[str]:
        """The labels of the answers with no credit of their own that these nodes depend on."""
        earlier = {step.node for step in self.marker.index.needed(nodes)}
        faulty = {
            node
            for node in earlier & self.claims.keys()
            if node in self.wrong or not (self.claims[node] or passes(0, self.marker.right(node)))
        }
        return [
            target.label for target, *_ in self.answers if not faulty.isdisjoint(target.entries)
        ]

    @cached_property
    def carried(self) -> Results | None:
        """What a right method gives when it goes on from the student's own answers."""
        if not self.marker.is_small:
            return None
        method = self.marker.sound.method
        return Results(method._replace(given={**method.given, **self.claims}), self.marker.rounding)

    @cached_property
    def causes(self) -> list[Cause]:
        """The mistakes that best explain all the answers."""
        marker = self.marker
        if all(answer.has_its_shape for answer in self.answers):
            if not self.wrong:
                return []
            if causes := marker.diagnose(self.claims):
                return causes
            if all(passes(-number, marker.right(node)) for node, number in self.wrong.items()):
                return [NEGATED]
        turned = list(map(self._turned, self.answers))
        if (claims := _claims(turned)) != self.claims and all(a.has_its_shape for a in turned):
            names = [cause.name for cause in marker.diagnose(claims)]
            if marker.are_sound(claims) or TRANSPOSED.name in names:
                return [TRANSPOSED]
        return []

    def _turned(self, answer: _Answer) -> _Answer:
        """A matrix that is not right as it stands, transposed."""
        is_right = answer.has_its_shape and self.wrong.keys().isdisjoint(answer.target.entries)
        if is_right or len(shape_of(answer.numbers)) != 2:
            return answer
        return answer._replace(numbers=list(map(list, zip(*answer.numbers, strict=True))))


def _claims(answers: Iterable[_Answer]) -> dict[Value, float]:
    return {node: number for answer in answers for node, number in answer.claims.items()}


def _describe(shape: tuple[int, ...]) -> str:
    sizes = [n for n in shape if n > 1]
    if len(sizes) > 1:
        return f"a {show_shape(shape)} matrix"
    return f"a vector of {sizes[0]}" if sizes else "one number"


def _wrong_entries(indices: Sequence[int], shape: tuple[int, ...]) -> str:
    """A sentence on which entries of an array are wrong, counting from 1."""
    if not shape:
        return ""
    if len(indices) == math.prod(shape):
        return "Every entry is wrong. "
    places = [
        f"({k // shape[1] + 1}, {k % shape[1] + 1})" if shape[1:] else str(k + 1) for k in indices
    ]
    if len(places) == 1:
        return f"Entry {places[0]} is wrong. "
    last = places[-1] if len(places) <= 8 else f"{len(places) - 7} more"
    return f"Entries {', '.join(places[:-1][:7])} and {last} are wrong. "
