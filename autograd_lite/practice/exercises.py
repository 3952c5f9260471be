"""`exercise`: a seeded problem in backprop by hand, with its solution and its marking."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from numbers import Integral
from typing import Any

from autograd_lite.backprop.expressions import Expr, equal, grid, name, number, words
from autograd_lite.backprop.numbers import TYPED_DIGITS
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.drawing import Picture, draw
from autograd_lite.engine.rows import flatten, shape_of
from autograd_lite.engine.value import Value
from autograd_lite.formula import Formula
from autograd_lite.practice.checking import Answers, check
from autograd_lite.practice.fairness import asked_for
from autograd_lite.practice.matrix_recipes import MATRIX_KINDS, matrix_problem
from autograd_lite.practice.recipes import SCALAR_KINDS, scalar_problem
from autograd_lite.practice.report import Report
from autograd_lite.practice.targets import Target, find_target
from autograd_lite.practice.tolerance import TOLERANCE
from autograd_lite.typeset.document import Block, Document, Figure, Paragraph, Piece, SideBySide
from autograd_lite.typeset.explanation import explain
from autograd_lite.typeset.maths import as_text
from autograd_lite.typeset.names import as_unicode

KINDS = (*SCALAR_KINDS, *MATRIX_KINDS)

# What a question says if its lines match the pattern.
_DEFINITIONS = {
    r"(σ|sigma|sigmoid)\(": r"\1(t) = 1/(1 + exp(−t))",
    r"\b(log|ln)\(": r"\1 is the natural logarithm",
    r"\b(relu)\(": r"\1(t) = max(0, t)",
    r"\b(softplus)\(": r"\1(t) = ln(1 + exp(t))",
    r"\b(sin|cos|tan)\(": "angles are in radians",
    r"\b(softmax|cross_entropy)\(": "softmax(t) = exp(t)/sum(exp(t)), row by row in a matrix",
    r"\bcross_entropy\(": "cross_entropy(t, y) is −ln of softmax(t) at the class y, "
    "which is one-hot or counts from 0",
    r"\w\[": "an index in square brackets counts from 0",
    r"\b(conv)\(": r"\1 slides the kernel with no flip and no padding",
    r"‖": "‖t‖² is the sum of the squares of the entries",
    r"⊙": "⊙ multiplies entry by entry",
}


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
        lines, givens = self._lines_and_givens()
        asked: list[Piece] = []
        for label in self.asked:
            asked += [", " if asked else " with respect to ", name(label)]
        blocks: list[Block] = [Paragraph("Let"), SideBySide(lines)]
        blocks += [Paragraph("where"), SideBySide(givens)]
        text = " ".join(map(as_text, lines))
        found = ((re.search(pattern, text, re.I), says) for pattern, says in _DEFINITIONS.items())
        if definitions := [match.expand(says) for match, says in found if match]:
            blocks.append(Paragraph(f"Here {'; '.join(definitions)}."))
        output = name(self.walk.names[self.root])
        return Document(
            [*blocks, Paragraph("By backprop, find the derivative of ", output, *asked, ".")]
        )

    def solution(self) -> Document:
        """The worked solution."""
        return explain(self.root, limit=None, level="line" if self.formula else "op")

    def check(self, answers: Answers, tolerance: float = TOLERANCE) -> Report:
        """Mark the answers. All of `asked` are needed; other nodes' gradients are optional."""
        return check(self.root, answers, self.asked, tolerance)

    def _lines_and_givens(self) -> tuple[list[Expr], list[Expr]]:
        walk = self.walk
        if self.formula is None:
            define = walk.equations.definition
            return list(map(define, walk.inner)), list(map(define, walk.leaves))
        givens = [equal(name(label), _in_full(value)) for label, value in self.values.items()]
        typed = [
            line.text if line.name else f"{walk.names[self.root]} = {line.text}"
            for line in self.formula.statements
        ]
        # The graph's own lines are set as mathematics. They serve if they say what was typed, or
        # if that was LaTeX, which nobody wants to read raw.
        account = walk.by_line
        lines = [account.definition(q) for q in account.quantities if q.label not in self.values]
        is_same = list(map(_bare, typed)) == [_bare(as_text(line)) for line in lines]
        if is_same or re.search(r"[\\{]", " ".join(typed)):
            return lines, givens
        return [words(_neatly(text, walk.has_arrays)) for text in typed], givens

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


def _in_full(value: Any) -> Expr:
    numbers = [number(x, TYPED_DIGITS) for x in flatten(value)]
    return grid(shape_of(value), numbers.__getitem__) if shape_of(value) else numbers[0]


def _bare(line: str) -> str:
    return re.sub(r"[\s*·@]", "", line).replace("^2", "²").replace("ln(", "log(")


def _neatly(line: str, has_arrays: bool) -> str:
    """A line as it was typed, but with the signs and subscripts of print."""
    line = re.sub(r"(\^|\*\*)2(?![\w.^])", "²", " ".join(line.split())).replace("**", "^")
    line = re.sub(r"(?<![\w.])[^\W\d](_?\d+)(?![\w,^])", lambda found: as_unicode(found[0]), line)
    line = re.sub(r"(?<!\d[eE])-", "−", line)
    # Between vectors, * and · are different products.
    return re.sub(r"(\^|\.)T\b", "ᵀ", line) if has_arrays else line.replace("*", "·")
