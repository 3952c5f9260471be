"""`check`: mark a student's gradients, and say what went wrong."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from autograd_lite.backprop.expressions import Expr, expr, matrix, name
from autograd_lite.backprop.names import show_shape
from autograd_lite.backprop.quantities import Quantity, flat, nested
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.value import Value
from autograd_lite.practice.answers import UnreadableError, fits, read_answer, shape_of
from autograd_lite.practice.diagnosis import (
    CLOSE,
    NEGATED,
    NOT_ZERO,
    TRANSPOSED,
    UNKNOWN,
    UNREADABLE,
    Cause,
    Marker,
    sentences,
)
from autograd_lite.practice.report import Marked, Report, Verdict
from autograd_lite.practice.rounding import Results
from autograd_lite.practice.tolerance import TOLERANCE, accepted, passes, written

Answers = Mapping[Any, object]

_TOO_LONG = "It takes too many steps to tell what went wrong."


class Target(NamedTuple):
    """A number or an array whose gradient can be asked for. `entries` go row by row."""

    label: str
    shape: tuple[int, ...]
    entries: Sequence[Value]

    def symbol(self, walk: Walkthrough) -> Expr:
        """∂root/∂this."""
        return expr("derivative", name(walk.names[walk.root]), name(self.label))

    def gradient(self, walk: Walkthrough) -> Expr:
        """The same in numbers."""
        return matrix([walk.gradients.get(entry, 0.0) for entry in self.entries], self.shape)


def find_target(walk: Walkthrough, key: Any) -> Target:
    """What a label, a `Value` or an `Array` stands for. An error lists the near names."""
    is_node = isinstance(key, Value) or (isinstance(key, str) and key in walk.labelled)
    quantity = key if isinstance(key, Quantity) else None if is_node else walk.by_line.get(key)
    if quantity is None or quantity.kind == "constant":
        node = walk.find(key)
        return Target(walk.names[node], (), [node])
    # An entry that does not reach the output has the gradient 0, as does a node outside the graph.
    entries = [Value(0) if entry is None else entry for entry in quantity.entries]
    return Target(quantity.label, quantity.shape, entries)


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
    blanks = {target.label: (target, None) for target in needed}
    marks = _Paper(Marker(walk, tolerance), (blanks | given).values()).marks()
    return Report(marks, blanks, lambda key: find_target(walk, key).label)


class _Paper:
    """One student's answers, while they are marked."""

    def __init__(self, marker: Marker, answers: Iterable[tuple[Target, object]]) -> None:
        self.marker = marker
        self.read: list[tuple[Target, Any, str]] = []  # with why it was not read, if it was not
        for target, answer in answers:
            try:
                numbers = read_answer(answer, target.shape)
            except UnreadableError as error:
                self.read.append((target, None, f"{UNREADABLE}: {error}."))
                continue
            # An empty cell reaches us as nan, from pandas.
            is_undefined = any(math.isnan(marker.true(entry)) for entry in target.entries)
            if numbers is not None and all(map(math.isnan, flat(numbers))) and not is_undefined:
                numbers = None
            elif numbers is not None and fits(shape_of(numbers), target.shape):
                numbers = nested(flat(numbers), target.shape)
            self.read.append((target, numbers, "No answer."))
        self.read.sort(key=lambda item: self._finished_at(item[0]))
        self.answered = [
            (target, numbers) for target, numbers, _ in self.read if numbers is not None
        ]
        self.claims = _claims(self.answered)
        self.wrong = {n: x for n, x in self.claims.items() if not marker.is_sound(n, x)}
        self.method = marker.method_for(self.claims)

    def marks(self) -> dict[str, Marked]:
        walk = self.marker.walk
        return {
            target.label: Marked(
                Verdict(None, False, [], False, why)
                if numbers is None
                else self._judge(target, numbers),
                target.symbol(walk),
                target.gradient(walk),
            )
            for target, numbers, why in self.read
        }

    def _finished_at(self, target: Target) -> int:
        return max(self.marker.index.into.get(entry, [-1])[-1] for entry in target.entries)

    def _judge(self, target: Target, numbers: Any) -> Verdict:
        if shape_of(numbers) != target.shape:
            wanted, got = _describe(target.shape), _describe(shape_of(numbers))
            message = f"A gradient has the shape of {target.label}, {wanted}, but this is {got}."
            cause = f" {sentences(self.causes)}" if self.causes else ""
            return Verdict(numbers, False, [c.name for c in self.causes], False, message + cause)
        pairs = list(zip(target.entries, flat(numbers), strict=True))
        grades = [self._grade(*pair) for pair in pairs]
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
        message = sentences(self.causes, len(ratios) > 1) if names else UNKNOWN
        return Verdict(
            numbers, False, names, False, where + (message if self.method else _TOO_LONG)
        )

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
        return [
            target.label
            for target, _ in self.answered
            if any(
                entry in earlier and entry in self.claims and self._is_faulty(entry)
                for entry in target.entries
            )
        ]

    def _is_faulty(self, node: Value) -> bool:
        answer = self.claims[node]
        return node in self.wrong or not (answer or passes(answer, self.marker.right(node)))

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
        misshapen = [
            target for target, numbers in self.answered if shape_of(numbers) != target.shape
        ]
        causes = [] if misshapen else self.marker.diagnose(self.claims)
        if causes:
            return causes
        turned = [(target, self._turned(target, numbers)) for target, numbers in self.answered]
        claims = _claims(turned)
        if claims != self.claims and all(shape_of(x) == target.shape for target, x in turned):
            others = self.marker.diagnose(claims)
            if self.marker.are_sound(claims) or (others and others[0].name == TRANSPOSED.name):
                return [TRANSPOSED]
        negated = {node: -answer for node, answer in self.wrong.items()}
        if (
            negated
            and not misshapen
            and all(passes(x, self.marker.right(n)) for n, x in negated.items())
        ):
            return [NEGATED]
        return []

    def _turned(self, target: Target, numbers: Any) -> Any:
        """A matrix that is not right as it stands, transposed."""
        shape = shape_of(numbers)
        if len(shape) != 2 or (
            shape == target.shape and self.wrong.keys().isdisjoint(target.entries)
        ):
            return numbers
        return [list(column) for column in zip(*numbers, strict=True)]


def _claims(answers: Iterable[tuple[Target, Any]]) -> dict[Value, float]:
    """The number claimed for each node, from the answers that have the right shape."""
    return {
        entry: number
        for target, numbers in answers
        if shape_of(numbers) == target.shape
        for entry, number in zip(target.entries, flat(numbers), strict=True)
    }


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
