"""The quiz's questions, with the marking worked out beforehand, so the page only looks it up."""

from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from typing import Any
from zlib import crc32

from autograd_lite.backprop.expressions import MOST_ROWS
from autograd_lite.backprop.steps import LineStep, Step
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.value import Value
from autograd_lite.practice import answers, diagnosis
from autograd_lite.practice.diagnosis import MOST_STEPS, Marker, sentences, simplest
from autograd_lite.practice.places import THROUGHOUT, Names
from autograd_lite.practice.replay import Method, Slip
from autograd_lite.practice.targets import Target, find_target
from autograd_lite.practice.tolerance import TOLERANCE, Window
from autograd_lite.typeset.maths import as_mathml, as_text

_LARGEST = 1e300  # any larger, and a window's end could overflow

_RULES = {
    "raised": answers.RAISED,
    "rewrites": answers.REWRITES,
    "noAnswer": answers.NO_ANSWER,
    "doubts": answers.DOUBTS,
    "decimalComma": answers.DECIMAL_COMMA,
    "mostCharacters": answers.MOST_CHARACTERS,
    "hint": answers.HINT,
    "tolerance": TOLERANCE,
    "match": diagnosis.MATCH,
    "close": diagnosis.CLOSE,
    "notZero": diagnosis.NOT_ZERO,
    "unreadable": diagnosis.UNREADABLE,
    "unknown": diagnosis.UNKNOWN,
}


def quiz_data(walk: Walkthrough, steps: Sequence[Step | LineStep]) -> dict[str, Any]:
    """A question for each finite gradient that these steps complete, ready for JSON.

    A question's `step` is an index into `steps`. Each of its entries has the windows that are
    `right` and `rounded`, and its `weights` on the entries of earlier questions, by which the page
    goes on from a student's own rounded answers. Each of its `mistakes` has the numbers it gives.

    >>> x = Value(3, "x")
    >>> walk = Walkthrough(x * x)
    >>> [question] = quiz_data(walk, walk.steps)["questions"]
    >>> question["step"], question["answer"], question["mistakes"][0]["name"]
    (1, [6.0], 'overwrite')
    """
    if len(steps) > MOST_STEPS:
        raise ValueError(
            f"a quiz has at most {MOST_STEPS} backward steps, but this graph has {len(steps):,}: "
            "use a smaller graph, take it by line, or step through it without the quiz"
        )
    marker = Marker(walk)
    # By operation the page shows every node's name; by line, only the lines'.
    names = walk.names if not steps or isinstance(steps[0], Step) else marker.names
    questions: list[dict[str, Any]] = []
    earlier: dict[Value, tuple[int, int]] = {}  # each node's question and entry
    for index, step in enumerate(steps):
        if not step.final:
            continue
        target = find_target(walk, step.parent)
        is_finite = all(abs(number) < _LARGEST for number in target.gradients(walk))
        if is_finite and max(target.shape, default=1) <= MOST_ROWS:
            questions.append({"step": index, **_question(marker, names, target, earlier)})
            earlier |= {entry: (len(questions) - 1, k) for k, entry in enumerate(target.entries)}
    # A saved score belongs to these questions, with these answers.
    identity = crc32(
        repr([(q["step"], q["name"], _short(q["answer"])) for q in questions]).encode()
    )
    return {"id": identity, "questions": questions, "rules": _RULES}


def _question(
    marker: Marker, names: Names, target: Target, earlier: Mapping[Value, tuple[int, int]]
) -> dict[str, Any]:
    # The earlier gradients are on show, so a mistake can only be in the steps from them to here.
    steps = marker.index.needed(target.entries, earlier) if marker.is_small else []
    sources = dict.fromkeys(step.node for step in steps if step.node in earlier)
    known = {node: marker.true(node) for node in (*sources, marker.walk.root)}
    effects = {
        node: Method(steps, dict.fromkeys(known, 0.0) | {node: 1.0}).replay() for node in sources
    }
    symbol = target.symbol(marker.walk)
    return {
        "name": as_text(symbol),
        "maths": as_mathml(symbol),
        "shape": target.shape,
        "answer": target.gradients(marker.walk),
        "entries": [
            {
                "right": marker.right(entry),
                "rounded": _fewest(list(marker.rounded(entry))),
                "weights": [
                    [*earlier[node], weight]
                    for node, effect in effects.items()
                    if (weight := effect.get(entry)) and isfinite(weight)
                ],
            }
            for entry in target.entries
        ],
        "mistakes": _mistakes(marker, names, target, Method(steps, known)),
    }


def _mistakes(marker: Marker, names: Names, target: Target, method: Method) -> list[dict[str, Any]]:
    """Each wrong answer that a mistake gives, with what to say of it. The likeliest are first."""
    alike: dict[tuple[float, ...], list[Slip]] = {}
    for slip, found in marker.suspects(method, names):
        # One that is made throughout would have shown in the earlier answers.
        if len(method.given) > 1 and slip.place == THROUGHOUT:
            continue
        numbers = _short(found.exact.get(entry, 0) for entry in target.entries)
        alike.setdefault(numbers, []).append(slip)
    alike.pop(_short(target.gradients(marker.walk)), None)
    ranked = sorted(alike, key=lambda numbers: not any(slip.consistent for slip in alike[numbers]))
    causes = [(numbers, simplest(alike[numbers])) for numbers in ranked]
    if len(target.shape) == 2 and (n := target.shape[0]) == target.shape[1]:
        turned = tuple(marker.true(target.entries[j * n + i]) for i in range(n) for j in range(n))
        causes.append((turned, [diagnosis.TRANSPOSED]))
    return [
        {"name": found[0].name, "answer": numbers, "message": sentences(found)}
        for numbers, found in causes
        if all(abs(number) < _LARGEST for number in numbers)
    ]


def _short(numbers: Iterable[float]) -> tuple[float, ...]:
    return tuple(float(f"{number:.9g}") for number in numbers)


def _fewest(windows: Sequence[Window]) -> list[Window]:
    """The windows, less those that another holds, to keep the page small."""
    kept: list[Window] = []
    for new in sorted(windows, key=lambda window: window.low - window.high):
        if not any(
            w.low <= new.low and new.high <= w.high and w.grid in (0, new.grid) for w in kept
        ):
            kept.append(new)
    return kept
