"""What `check` gives back: a verdict for each answer, and the whole as a document."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from autograd_lite.backprop.expressions import equal, matrix
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.rows import flatten, shape_of
from autograd_lite.practice.targets import Target, find_target
from autograd_lite.typeset.blocks import Block, Paragraph, Piece, Table
from autograd_lite.typeset.document import Document
from autograd_lite.typeset.maths import as_text

_AGAIN = "The same cause gives this."


class Verdict(NamedTuple):
    """The mark for one gradient. It does not hold the right number.

    `claimed` is the number or the nested lists that were read, or None. `close` marks an answer
    that misses only by rounding, and `follows` a wrong one that was worked out correctly from
    earlier answers. `mistakes` names those that best explain all the answers, this wrong one too.
    """

    claimed: Any
    correct: bool
    mistakes: list[str]
    follows: bool
    message: str
    close: bool = False

    @property
    def credit(self) -> float:
        """1 if it is right or close, ½ if it follows, and otherwise 0."""
        return 1.0 if self.correct or self.close else 0.5 if self.follows else 0.0


class Report(Document):
    """The marks, in backward order. It is true when `ok` is, and `report[label]` is a `Verdict`.

    `score` is from 0 to 1. `mistake` is the name of the one mistake that explains all the answers,
    and `first_wrong` the label of the first wrong answer. Either may be None.
    """

    def __init__(
        self, walk: Walkthrough, marks: Sequence[tuple[Target, Verdict]], required: Collection[str]
    ) -> None:
        self._walk, self._marks = walk, marks
        self.verdicts = verdicts = {target.label: verdict for target, verdict in marks}
        self.ok = bool(verdicts) and all(verdict.credit == 1 for verdict in verdicts.values())
        counted = [verdicts[label].credit for label in required or verdicts]
        self.score = sum(counted) / len(counted) if counted else 0.0
        self.mistake = next((v.mistakes[0] for v in verdicts.values() if v.mistakes), None)
        wrong = (n for n, v in verdicts.items() if v.credit < 1 and v.claimed is not None)
        self.first_wrong = next(wrong, None)
        super().__init__(self._blocks(reveal=False))

    def reveal(self) -> Document:
        """The same report, with the right number beside each one that is not."""
        return Document(self._blocks(reveal=True))

    def feedback(self) -> str:
        """The report on one line, for a cell of a spreadsheet. Like comments are joined."""
        groups: dict[str, list[str]] = {}
        for target, verdict, comment in self._comments():
            if not verdict.correct:
                groups.setdefault(comment, []).append(as_text(target.symbol(self._walk)))
        comments = (f"{', '.join(symbols)}: {message}" for message, symbols in groups.items())
        return " ".join([self._tally(), *comments])

    def __getitem__(self, label: Any) -> Verdict:
        return self.verdicts[find_target(self._walk, label).label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.verdicts)

    def __bool__(self) -> bool:
        return self.ok

    def _tally(self) -> str:
        right = sum(verdict.credit == 1 for verdict in self.verdicts.values())
        return f"{right} of {len(self.verdicts)} right." if self.verdicts else "No answers."

    def _comments(self) -> Iterator[tuple[Target, Verdict, str]]:
        """Each verdict's message, but with a mistake spelt out only the first time."""
        is_told = False
        for target, verdict in self._marks:
            comment, count = re.subn("This (may come|comes) from .*", _AGAIN, verdict.message)
            yield target, verdict, comment if is_told else verdict.message
            is_told |= count > 0

    def _blocks(self, reveal: bool) -> Iterator[Block]:
        yield Paragraph(self._tally())
        rows: list[list[Piece]] = []
        for target, verdict, comment in self._comments():
            if target.label == self.first_wrong and len(self._marks) > 1:
                comment = f"The first wrong step. {comment}"
            if reveal and not verdict.correct:
                comment += f" It should be {as_text(target.gradient(self._walk))}."
            symbol = target.symbol(self._walk)
            if verdict.claimed is not None:
                symbol = equal(symbol, matrix(flatten(verdict.claimed), shape_of(verdict.claimed)))
            sign = {1: "≈" if verdict.close else "✓", 0.5: "→", 0: "✗"}[verdict.credit]
            rows.append([sign, symbol, comment])
        if rows:
            yield Table(["", "Your answer", ""], rows)
