"""Marking a class: a file of responses in, and a score for each student out."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import mean, median

from autograd_lite.formula import read_name
from autograd_lite.practice.diagnosis import MISSHAPEN, UNREADABLE
from autograd_lite.practice.exercises import Exercise
from autograd_lite.practice.mistakes import MISTAKES
from autograd_lite.practice.report import Report
from autograd_lite.practice.spreadsheets import Spreadsheet, as_csv, id_key
from autograd_lite.typeset.blocks import Block, Heading, Paragraph, Table
from autograd_lite.typeset.document import Document

HEADER = ["id", "score", "mistake", "feedback"]

_DERIVATIVE = re.compile(r"[∂d]\s*\S+\s*/\s*[∂d]\s*([^\s?:]+)")
_SURE_DECIMAL_COMMA = re.compile(r"\s*[-−]?(0,\d+|\d+,(\d{1,2}|\d{4,}))\s*")
_LOST_ZEROS = (
    "Some unknown IDs are on the roster with zeros in front, which spreadsheets drop. Give the ID "
    "column a number format with a 0 for each digit, such as 000000, save it, and mark again."
)
# Feedback is pasted into all manner of systems, so it keeps to the keyboard's signs.
_KEYBOARD = str.maketrans(
    {"∂": "d", "−": "-", "×": "x", "÷": "/", "ᵀ": "^T", "²": "^2", "σ": "sigma"}
)


class ClassMarks:
    """The `reports` of the students who could be marked, and why the others could not.

    Of several differing responses from one student, `repeats` may say to mark the "first" or the
    "last". Otherwise none of them is marked.
    """

    def __init__(
        self, problems: Mapping[str, Exercise], responses: Spreadsheet, repeats: str | None = None
    ) -> None:
        self.problems = problems
        self.asked = next(iter(problems.values())).asked
        self.reports: dict[str, Report] = {}
        self.unmarked: dict[str, str] = {}
        self.unknown: list[str] = []
        self.repeated: list[str] = []
        roster = {id_key(student): student for student in problems}
        id_column, columns = _id_column(responses, roster), _answer_columns(responses, self.asked)
        typed = {id_key(row[id_column]) for row in responses.rows.values()}
        shortened = {key.lstrip("0") for key in roster.keys() - typed if key.isdigit()}
        self.has_lost_zeros = not shortened.isdisjoint(typed - roster.keys() - {""})
        lines: dict[str, list[int]] = {}
        for line, row in responses.rows.items():
            if (student := roster.get(id_key(row[id_column]))) is None:
                self.unknown.append(f"{row[id_column].strip()[:40] or '(no ID)'} (line {line})")
            elif any(row[k].strip() for k in columns):
                lines.setdefault(student, []).append(line)
        self.missing = [student for student in problems if student not in lines]
        for student, own in lines.items():
            where = f"lines {', '.join(map(str, own))}"
            if len(own) > 1:
                self.repeated.append(f"{student} ({where})")
            line = own[-1 if repeats == "last" else 0]
            versions = {tuple(responses.rows[n][k].strip() for k in columns) for n in own}
            row = responses.rows[line]
            if len(versions) > 1 and not repeats:
                self.unmarked[student] = f"this ID is repeated, with different answers on {where}"
            elif any(map(str.strip, row[len(responses.header) :])):
                self.unmarked[student] = f"line {line} has more cells than the header"
            else:
                cells = _with_points([row[k] for k in columns], responses.separator)
                self.reports[student] = problems[student].check(
                    dict(zip(self.asked, cells, strict=True))
                )

    def csv(self) -> str:
        """A row for each student on the roster. The score is empty if the teacher must decide."""
        rows = [HEADER]
        for student in self.problems:
            if student in self.reports:
                report = self.reports[student]
                feedback = report.feedback().translate(_KEYBOARD)
                rows.append(
                    [student, f"{round(report.score, 4):g}", report.mistake or "", feedback]
                )
            elif student in self.unmarked:
                rows.append([student, "", "", f"Not marked: {self.unmarked[student]}."])
            else:
                rows.append([student, "0", "", "No response."])
        return as_csv(rows)

    def summary(self) -> Document:
        """The scores, the commonest mistakes, and all that needs the teacher's attention."""
        reports = self.reports.values()
        opening = f"Marked {len(reports)} of {len(self.problems)} students."
        if scores := [report.score for report in reports]:
            opening += (
                f" Their mean score is {mean(scores):.2f}, the median is {median(scores):.2f},"
                f" and {scores.count(1)} got full marks."
            )
        blocks: list[Block] = [Paragraph(opening)]
        if scores:
            shares = (
                [label, f"{mean(r.verdicts[label].credit == 1 for r in reports):.0%}"]
                for label in self.asked
            )
            blocks.append(Table(["Answer", "Right"], list(shares)))
        meanings = {mistake.name: mistake.summary for mistake in MISTAKES}
        counts = Counter(report.mistake for report in reports if report.mistake)
        if rows := [[name, str(n), meanings[name]] for name, n in counts.most_common()]:
            blocks += [Heading("The commonest mistakes"), Table(["Mistake", "Students", ""], rows)]
        notes = {
            "Unknown IDs, which are not on the roster": self.unknown,
            "Repeated IDs": self.repeated,
            "Not marked, and left with no score": list(self.unmarked),
            "Missing, with no response and a score of 0": self.missing,
            "Answers that could not be read": self._told(UNREADABLE),
            "Answers of the wrong shape, which may only be mistyped": self._told(MISSHAPEN),
        }
        listed = [Paragraph(f"{what}: {', '.join(who)}.") for what, who in notes.items() if who]
        if self.has_lost_zeros:
            listed.append(Paragraph(_LOST_ZEROS))
        if listed:
            blocks += [Heading("To look at"), *listed]
        return Document(blocks)

    def _told(self, opening: str) -> list[str]:
        """The answers that show no known mistake, and whose feedback begins with these words."""
        return [
            f"{student} ({label})"
            for student, report in self.reports.items()
            for label, verdict in report.verdicts.items()
            if verdict.message.startswith(opening) and not verdict.mistakes
        ]


def _id_column(responses: Spreadsheet, roster: Mapping[str, str]) -> int:
    """Some forms number the responses in an ID column of their own, so there may be a choice."""
    columns, rows = responses.id_columns, responses.rows.values()
    known = [k for k in columns if any(id_key(row[k]) in roster for row in rows)]
    if len(known) > 1:
        headings = " and ".join(repr(responses.header[k]) for k in known)
        raise ValueError(f"{responses.path} has IDs under both {headings}: rename one of them")
    return (known or columns)[0]


def _answer_columns(responses: Spreadsheet, asked: Sequence[str]) -> list[int]:
    """The column of each answer: headed by its label, such as w, or by words that hold ∂L/∂w."""
    headings = [
        read_name(found[1] if (found := _DERIVATIVE.search(cell)) else cell)
        if len(cell) < 200
        else ""
        for cell in responses.header
    ]
    columns = []
    for label in asked:
        matches = [k for k, heading in enumerate(headings) if heading == label] or [
            k
            for k, heading in enumerate(headings)
            if heading.casefold() == label.casefold() and heading not in asked
        ]
        if len(matches) != 1:
            raise ValueError(
                f"{responses.path} has {len(matches) or 'no'} columns for the answer {label!r}: "
                f"head one column with each of {', '.join(map(repr, asked))}, as answers.csv does"
            )
        columns += matches
    return columns


def _with_points(cells: list[str], separator: str) -> list[str]:
    """1,250 is 1.25 in a file with semicolons, or if the student has other decimal commas."""
    if separator != ";" and not any(map(_SURE_DECIMAL_COMMA.fullmatch, cells)):
        return cells
    return [re.sub(r"^(\s*[-+−]?\d+),(\d{3}\s*)$", r"\1.\2", cell) for cell in cells]
