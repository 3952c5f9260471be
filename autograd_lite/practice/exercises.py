"""`exercise`: a seeded problem in backprop by hand, with its solution and its marking."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from numbers import Integral
from typing import Any

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.drawing import Picture, draw
from autograd_lite.engine.value import Value
from autograd_lite.formula import Formula
from autograd_lite.practice.checking import Answers, check
from autograd_lite.practice.fairness import asked_for
from autograd_lite.practice.matrix_recipes import MATRIX_KINDS, matrix_problem
from autograd_lite.practice.questions import statement
from autograd_lite.practice.recipes import SCALAR_KINDS, scalar_problem
from autograd_lite.practice.report import Report
from autograd_lite.practice.targets import Target, find_target
from autograd_lite.practice.tolerance import TOLERANCE
from autograd_lite.typeset.blocks import Figure
from autograd_lite.typeset.document import Document
from autograd_lite.typeset.explanation import explain

KINDS = (*SCALAR_KINDS, *MATRIX_KINDS)

# How many answers most exercises have, for the kinds in which that varies.
_USUAL_SIZES = {"chain": 3, "fan-out": 3, "neuron": 4, "dnn": 10}


class Exercise:
    """A graph, `root`, and the labels whose gradients are `asked` for. It displays its question.

    If it was made from a `formula` and its `values`, the question shows the lines as typed.
    """

    def __init__(
        self,
        root: Value,
        asked: Sequence[str] = (),
        formula: Formula | None = None,
        values: Mapping[str, Any] | None = None,
    ) -> None:
        self.root, self.walk = root, Walkthrough(root)
        self.formula, self.values = formula, values or {}
        labels = (find_target(self.walk, key).label for key in asked or asked_for(self.walk))
        self.asked = list(dict.fromkeys(labels))

    @classmethod
    def of_formula(
        cls, formula: Formula, values: Mapping[str, Any], asked: Sequence[str]
    ) -> "Exercise":
        """The problem of finding these gradients of a formula."""
        return cls(formula.build(values).root, asked, formula, values)

    def asking(self, labels: Sequence[str]) -> "Exercise":
        """The same problem, with other gradients to find."""
        return Exercise(self.root, labels, self.formula, self.values)

    @cached_property
    def targets(self) -> list[Target]:
        """The numbers and arrays that are asked for."""
        return [find_target(self.walk, label) for label in self.asked]

    def question(self) -> Document:
        """The formulas, the numbers and what to find. A notebook also shows the graph."""
        return Document([*self.statement().blocks, Figure(lambda: self.picture().svg())])

    def picture(
        self, show: str = "blanks", frame: tuple[int, int] = (800, 760), level: str = "auto"
    ) -> Picture:
        """The graph, with blanks to fill in or as `draw` shows it, arranged to suit the frame."""
        level = "line" if self.formula else level
        wanted: list[Value | str] = [*self.walk.inner, *self.asked]
        return draw(
            self.root, level, show=show, frame=frame, ask=wanted if show == "blanks" else None
        )

    def statement(self) -> Document:
        """The question without its picture."""
        return statement(self.walk, self.asked, self.formula, self.values)

    def solution(self) -> Document:
        """The worked solution."""
        return explain(self.root, limit=None, level="line" if self.formula else "op")

    def check(self, answers: Answers, tolerance: float = TOLERANCE) -> Report:
        """Mark the answers. All of `asked` are needed; other nodes' gradients are optional."""
        return check(self.root, answers, self.asked, tolerance)

    def __repr__(self) -> str:
        return repr(self.question())

    def _repr_markdown_(self) -> str:
        return self.question().markdown()


def exercise(kind: str, seed: int | str) -> Exercise:
    """A problem that is the same for a seed on every machine, and in every release.

    The kinds are "chain", "fan-out", "neuron" and "dnn", and by line "matrix", "softmax" and
    "rnn". The seed is a whole number or text, such as a student's ID.

    >>> problem = exercise("fan-out", seed=7)
    >>> problem.asked
    ['x', 'y', 'z']
    >>> problem.check({"x": 1}).ok
    False
    """
    if kind not in KINDS:
        raise ValueError(f"the kinds of exercise are {', '.join(KINDS)}, but got {kind!r}")
    if not isinstance(seed, (Integral, str)):
        raise TypeError(f"a seed is a whole number or text, not {seed!r}")
    rng = random.Random(f"{kind} {seed}")
    if kind in SCALAR_KINDS:
        return Exercise(scalar_problem(kind, rng))
    return Exercise.of_formula(*matrix_problem(kind, rng), MATRIX_KINDS[kind].asked)


def exercises(kind: str, seed: int | str) -> Iterator[tuple[str, Exercise]]:
    """Exercises without end, each with its own seed: "7-1", "7-2", ... for the seed 7."""
    return ((f"{seed}-{k}", exercise(kind, f"{seed}-{k}")) for k in count(1))


def of_kind(
    kind: str, seed: int, students: Sequence[str] | int, ask: Sequence[str] = ()
) -> list[tuple[str, Exercise]]:
    """Exercises that all differ, each with its seed: so many, or one for each ID.

    Those for IDs, or with the labels to `ask` for, are all of one size, so one form fits them all.
    """
    if isinstance(students, int):
        streams = [exercises(kind, seed)] * students
    else:
        streams = [exercises(kind, f"{seed}-{student}") for student in students]
    size = _USUAL_SIZES.get(kind) if ask or not isinstance(students, int) else None
    chosen: dict[str, tuple[str, Exercise]] = {}
    for stream in streams:
        for own_seed, problem in stream:
            if size in (None, len(problem.asked)) and (question := str(problem)) not in chosen:
                chosen[question] = own_seed, problem.asking(ask) if ask else problem
                break
    return list(chosen.values())
