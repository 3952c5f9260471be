"""Printable pages: a sheet for each student, and a key for the teacher."""

import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from autograd_lite.backprop.expressions import matrix
from autograd_lite.files import PathLike, write_whole
from autograd_lite.practice import assignment
from autograd_lite.practice.checking import Target
from autograd_lite.practice.diagnosis import Marker
from autograd_lite.practice.exercises import Exercise
from autograd_lite.practice.mistakes import MISTAKES
from autograd_lite.practice.replay import Method, slips
from autograd_lite.practice.spreadsheets import as_csv
from autograd_lite.practice.tolerance import passes
from autograd_lite.typeset.document import STYLE, Document, Heading, Paragraph, Piece, Table
from autograd_lite.typeset.maths import as_mathml
from autograd_lite.typeset.text import escape_html

TITLE = "Backprop by hand"

# A picture's text is 14 units high, so at the least scale it prints at just over 9 points.
_LEAST_SCALE, _MOST_SCALE = 0.65, 0.85  # points for each unit
_PAGE_WIDTH, _PAGE_HEIGHT = 512, 700  # points that both A4 and Letter have inside the margins
_ROOM = 430  # points of height that the words and the answers leave for a picture, about
_MOST_COLUMNS = 10  # of numbers, across the page
_PRECISION = "An answer is right within 1%. Keep three decimals or more as you work."
_TYPING = " Type an array row by row, as in [1 2; 3 4], and a vector as [1; 2]."


class Sheet(NamedTuple):
    """A problem, the ID that it is for if there is one, and a note on its source for the key."""

    problem: Exercise
    student: str = ""
    note: str = ""


def write_worksheets(
    sheets: Sequence[Sheet],
    folder: PathLike,
    title: str = TITLE,
    together: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write sheet-01.html, ... (or `together`, sheets.html) and key.html, and return the paths.

    Sheets with IDs also get answers.csv and assignment.json. If any of the files exists and
    `overwrite` is false, nothing is written.
    """
    digits = max(2, len(str(len(sheets))))
    stems = [
        "-".join(["sheet", f"{k:0{digits}}", *re.findall(r"\w+", sheet.student[:40], re.ASCII)])
        for k, sheet in enumerate(sheets, 1)
    ]
    pages = [*(["sheets"] if together else stems), "key"]
    problems = {sheet.student: sheet.problem for sheet in sheets if sheet.student}
    names = [f"{stem}.html" for stem in pages]
    names += ["answers.csv", assignment.FILE_NAME] if problems else []
    paths = [Path(folder).expanduser() / name for name in names]
    if not overwrite and (taken := [path for path in paths if path.exists()]):
        raise FileExistsError(
            f"{taken[0]} exists: choose another folder, or replace it with --force"
        )
    bodies = [_sheet(sheet, f"{title}: sheet {k}") for k, sheet in enumerate(sheets, 1)]
    bodies = [*(["".join(bodies)] if together else bodies), _key(sheets, title)]
    page = Template(files(__package__).joinpath("worksheet.html").read_text(encoding="utf-8"))
    contents = [
        page.substitute(title=escape_html(f"{title}: {stem}"), style=STYLE, body=body)
        for stem, body in zip(pages, bodies, strict=True)
    ]
    if problems:
        asked = sheets[0].problem.asked
        form = [["id", *asked], *([student, *[""] * len(asked)] for student in problems)]
        contents += [as_csv(form), assignment.as_json(problems, title)]
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    return [write_whole(path, content) for path, content in zip(paths, contents, strict=True)]


def _section(kind: str, heading: str, beside: str, parts: Iterable[str]) -> str:
    header = f"<header><h1>{escape_html(heading)}</h1><div>{beside}</div></header>"
    return "\n".join([f'<section class="{kind}">', header, *parts, "</section>\n"])


def _sheet(sheet: Sheet, heading: str) -> str:
    problem = sheet.problem
    who = f"<b>ID: {escape_html(sheet.student)}</b>" if sheet.student else ""
    advice = _PRECISION + (_TYPING if who and any(t.shape for t in problem.targets) else "")
    boxes = "".join(_boxes(problem, target) for target in problem.targets)
    answers = f'<div class="answers"><p><b>Your answers.</b> {advice}</p>{boxes}</div>'
    parts = [problem.statement().html(), _figure(problem, "blanks"), answers]
    return _section("sheet", heading, f'{who}<span class="signature">Name</span>', parts)


def _boxes(problem: Exercise, target: Target) -> str:
    """The gradient's name, and an empty box for each of its entries."""
    rows, columns = (*target.shape, 1, 1)[:2]
    grid = f"<tr>{'<td></td>' * columns}</tr>" * rows
    return f"<div>{as_mathml(target.symbol(problem.walk))} = <table>{grid}</table></div>"


def _figure(problem: Exercise, show: str) -> str:
    """The picture, at a size to read and write in. One that is too large for that is left out."""
    picture = problem.picture(show, (int(_PAGE_WIDTH / _LEAST_SCALE), int(_ROOM / _LEAST_SCALE)))
    width, height = picture.size
    if min(_PAGE_WIDTH / width, _PAGE_HEIGHT / height) < _LEAST_SCALE:
        return ""
    scale = max(_LEAST_SCALE, min(_MOST_SCALE, _PAGE_WIDTH / width, _ROOM / height))
    return f'<figure style="width: {width * scale:.0f}pt">{picture.svg()}</figure>'


def _key(sheets: Sequence[Sheet], title: str) -> str:
    """Every sheet's answers first, and then each one's working."""
    groups: dict[tuple[str, ...], list[tuple[int, Sheet]]] = {}
    for k, sheet in enumerate(sheets, 1):
        groups.setdefault(tuple(sheet.problem.asked), []).append((k, sheet))
    tables = [table for group in groups.values() for table in _answer_tables(group)]
    rest = Paragraph("The working for each sheet follows, by its number.")
    sections = [
        _section("summary", f"{title}: all the answers", "", [Document([*tables, rest]).html()])
    ]
    for k, (problem, student, note) in enumerate(sheets, 1):
        parts = [
            _figure(problem, "gradients"),
            _wrong_answers(problem).html(),
            problem.solution().html(),
        ]
        beside = escape_html(" · ".join(filter(None, [student, note])))
        sections.append(_section("key", f"Key to sheet {k}", beside, parts))
    return "".join(sections)


def _answer_tables(numbered: Sequence[tuple[int, Sheet]]) -> Iterable[Table]:
    """A row for each of these sheets, which ask the same. Too wide a table is split."""
    first = numbered[0][1]
    for columns in _across(first.problem.targets):
        who = ["Sheet", "ID"] if first.student else ["Sheet"]
        header: list[Piece] = [
            *who,
            *(first.problem.targets[k].symbol(first.problem.walk) for k in columns),
        ]
        rows: list[list[Piece]] = []
        for number, (problem, student, _) in numbered:
            targets = problem.targets
            gradients = (targets[k].gradient(problem.walk) for k in columns)
            rows.append([*[str(number), student][: len(who)], *gradients])
        yield Table(header, rows)


def _across(targets: Sequence[Target]) -> list[list[int]]:
    """The targets' positions, in runs that each fit across the page."""
    runs: list[list[int]] = [[]]
    used = 0
    for k, target in enumerate(targets):
        width = (*target.shape, 1, 1)[1]
        if used + width > _MOST_COLUMNS:
            runs, used = [*runs, []], 0
        runs[-1].append(k)
        used += width
    return runs


def _wrong_answers(problem: Exercise) -> Document:
    """What each mistake gives at the widest place where it shows. Right answers are left out."""
    walk, targets = problem.walk, problem.targets
    marker = Marker(walk)
    steps = marker.index.needed(entry for target in targets for entry in target.entries)
    found: dict[str, list[Piece]] = {}
    for mistake in MISTAKES:
        for slip in reversed(list(slips(mistake, steps, marker.names))):
            gradients = Method(steps, {walk.root: 1.0}, slip).replay()
            cells: list[Piece] = []
            for _, shape, entries in targets:
                numbers = [round(gradients.get(entry, 0.0), 12) for entry in entries]
                is_right = all(map(passes, numbers, map(marker.right, entries)))
                cells.append("" if is_right else matrix(numbers, shape))
            if any(cells):
                found[f"{mistake.name}: {mistake.cause.partition(':')[0].format(slip.place)}"] = (
                    cells
                )
                break
    tables = [
        Table(
            ["The mistake", *(targets[k].symbol(walk) for k in columns)],
            [[words, *(cells[k] for k in columns)] for words, cells in found.items()],
        )
        for columns in _across(targets)
    ]
    note = Paragraph("A cell is empty where the mistake leaves that answer right.")
    return Document([Heading("Wrong answers to expect"), note, *tables])
