"""`check`: mark a student's gradients, and say what went wrong."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from autograd_lite.backprop.equations import Equations, equal
from autograd_lite.backprop.lookup import Directory
from autograd_lite.backprop.names import show_number
from autograd_lite.engine.floats import as_float, quietly
from autograd_lite.engine.value import Value
from autograd_lite.formula.parser import read_number
from autograd_lite.practice.diagnosis import UNKNOWN, BackwardPass, Gradients, sentences
from autograd_lite.practice.marking import accepted, passes
from autograd_lite.typeset.document import Block, Document, Paragraph, Piece, Table

Answers = Mapping[str, object] | Mapping[Value, object]


class Verdict(NamedTuple):
    """The mark for one gradient. It does not hold the right number.

    `claimed` is None if there was no answer. `mistakes` names every known mistake that gives the
    number. `follows` marks a wrong number that was worked out correctly from earlier answers.
    """

    claimed: float | None
    correct: bool
    mistakes: list[str]
    follows: bool
    message: str


class Report(Document):
    """The marks, in backward order. It is true when `ok` is, and `report[label]` is a `Verdict`.

    `first_wrong` is the label of the first wrong answer, or None.
    """

    def __init__(self, backward: BackwardPass, verdicts: Mapping[Value, Verdict]) -> None:
        self._backward, self._nodes = backward, list(verdicts)
        self.verdicts = {backward.names[node]: verdict for node, verdict in verdicts.items()}
        self.ok = bool(verdicts) and all(verdict.correct for verdict in verdicts.values())
        wrong = (n for n, v in self.verdicts.items() if not v.correct and v.claimed is not None)
        self.first_wrong = next(wrong, None)
        super().__init__(self._lines(reveal=False))

    def reveal(self) -> Document:
        """The same report, with the right number beside each wrong one."""
        return Document(self._lines(reveal=True))

    def __getitem__(self, label: str | Value) -> Verdict:
        names = self._backward.names
        return self.verdicts[names[Directory(names).find(label)]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.verdicts)

    def __bool__(self) -> bool:
        return self.ok

    def _lines(self, reveal: bool) -> Iterable[Block]:
        equations = Equations(self._backward.names)
        right = sum(verdict.correct for verdict in self.verdicts.values())
        yield Paragraph(f"{right} of {len(self._nodes)} right." if self._nodes else "No answers.")
        rows: list[list[Piece]] = []
        for node, (name, verdict) in zip(self._nodes, self.verdicts.items(), strict=True):
            gradient, comment = equations.gradient(node), verdict.message
            if name == self.first_wrong and len(self._nodes) > 1:
                comment = f"The first wrong step. {comment}"
            if reveal and not verdict.correct:
                comment += f" It should be {show_number(self._backward.gradients[node])}."
            sign = "✓" if verdict.correct else "→" if verdict.follows else "✗"
            claim = gradient if verdict.claimed is None else equal(gradient, verdict.claimed)
            rows.append([sign, claim, comment])
        if rows:
            yield Table(["", "Your answer", ""], rows)


def check(root: Value, answers: Answers, required: Iterable[str | Value] = ()) -> Report:
    """Mark claimed gradients, given by label as numbers or as text such as "1/2".

    An answer is right within 1%, or if it is the true value rounded to two significant digits.
    A label in `required` that has no answer counts as wrong, as do None, ... and "".

    >>> x = Value(3, "x")
    >>> report = check(x * x, {"x": 3})
    >>> report.ok, report["x"].mistakes
    (False, ['overwrite', 'missing-path'])
    """
    if not isinstance(answers, Mapping):
        raise TypeError('answers map labels to gradients, as in {"x": -4, "y": "1/2"}')
    backward = BackwardPass(root)
    directory = Directory(backward.names)
    claims: dict[Value, float | None] = {}
    for key, answer in answers.items():
        node = directory.find(key)
        if node in claims:
            raise ValueError(f"there are two answers for {backward.names[node]!r}")
        claims[node] = _read(backward.names[node], answer)
    required = [required] if isinstance(required, (str, Value)) else required
    claims = dict.fromkeys(map(directory.find, required)) | claims
    claimed = {node: number for node, number in claims.items() if number is not None}
    in_order = sorted(claims, key=backward.finished_at)
    return Report(backward, {node: _judge(backward, node, claimed) for node in in_order})


def _read(name: str, answer: object) -> float | None:
    if answer is None or answer is ... or (isinstance(answer, str) and not answer.strip()):
        return None
    if isinstance(answer, str):
        try:
            with quietly():
                return read_number(answer)
        except ValueError as error:
            raise ValueError(f"the answer for {name!r}: {error}") from None
    number = answer.data if isinstance(answer, Value) else as_float(answer)
    if number is None:
        raise TypeError(f"the answer for {name!r} must be a number, not {type(answer).__name__}")
    return number


def _judge(backward: BackwardPass, node: Value, claimed: Gradients) -> Verdict:
    if node not in claimed:
        return Verdict(None, False, [], False, "No answer yet.")
    number = claimed[node]
    if passes(number, backward.right_answers(node)):
        return Verdict(number, True, [], False, "")
    steps = backward.steps_for(node)
    if steps is None:
        return Verdict(number, False, [], False, "It takes too many steps to tell what went wrong.")

    def explanations(start: Gradients | None) -> dict[str, str]:
        causes: dict[str, str] = {}
        for name, wrong, cause in backward.suspects(node, steps, start):
            if passes(number, accepted(wrong)):
                causes.setdefault(name, cause)
        return causes

    found = explanations(None)
    earlier = [step.node for step in steps if step.node in claimed]
    faulty = [n for n in earlier if not passes(claimed[n], backward.right_answers(n))]
    if earlier and passes(number, accepted(backward.replay(steps, None, claimed)[node])):
        message = (
            f"This follows correctly from your wrong gradient of {backward.names[faulty[-1]]}."
            if faulty
            else "This follows from your earlier answers, but they need more digits."
        )
        return Verdict(number, False, list(found), True, message)
    opening = ""
    if faulty and not found and (found := explanations(claimed)):
        opening = f"Your wrong gradient of {backward.names[faulty[-1]]} is not the only cause. "
    message = opening + sentences(found.values()) if found else UNKNOWN
    return Verdict(number, False, list(found), False, message)
