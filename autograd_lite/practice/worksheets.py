"""Printable pages: a sheet for each student, and a key for the teacher."""

import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from math import ceil
from pathlib import Path
from string import Template
from typing import NamedTuple

from autograd_lite.backprop.expressions import Expr, matrix, name
from autograd_lite.engine.shapes import rows_and_columns
from autograd_lite.files import PathLike, write_whole
from autograd_lite.practice import assignment
from autograd_lite.practice.diagnosis import Marker
from autograd_lite.practice.exercises import Exercise
from autograd_lite.practice.mistakes import MISTAKES
from autograd_lite.practice.replay import Method, slips
from autograd_lite.practice.spreadsheets import as_csv
from autograd_lite.practice.targets import Target, find_target
from autograd_lite.practice.tolerance import passes
from autograd_lite.typeset.document import STYLE, Block, Document, Heading, Paragraph, Piece, Table
from autograd_lite.typeset.maths import as_mathml
from autograd_lite.typeset.text import escape_html

TITLE = "Backprop by hand"

# A picture's text is 14 units high, so at the least scale it prints at just over 9 points.
_LEAST_SCALE, _MOST_SCALE = 0.65, 0.85  # points for each unit
_WIDTH = 512  # points that both A4 and Letter have inside the margins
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
    problem, walk = sheet.problem, sheet.problem.walk
    who = f"<b>ID: {escape_html(sheet.student)}</b>" if sheet.student else ""
    advice = _PRECISION + (_TYPING if who and any(t.shape for t in problem.targets) else "")
    boxes = "".join(_blank(target.symbol(walk), target.shape) for target in problem.targets)
    answers = f'<div class="blanks"><p><b>Your answers.</b> {advice}</p>{boxes}</div>'
    parts = [problem.statement().html(), _figure(problem, "blanks") or _working(problem), answers]
    beside = f'{who}<span class="signature">Name</span>'
    return _section("sheet", heading, beside, _spelt_as_typed(problem, parts))


def _blank(symbol: Expr, shape: tuple[int, ...]) -> str:
    """A name, and an empty box for each of its entries."""
    rows, columns = rows_and_columns(shape)
    grid = f"<tr>{'<td></td>' * columns}</tr>" * rows
    return f"<div><span>{as_mathml(symbol)} =</span><table>{grid}</table></div>"


def _working(problem: Exercise) -> str:
    """Blanks for each line's value and then its gradient, where a picture would not fit."""
    walk = problem.walk
    lines = [
        find_target(walk, key) for key in (walk.by_line.lines if problem.formula else walk.inner)
    ]
    forward = "".join(_blank(name(line.label), line.shape) for line in lines)
    inner = (line for line in reversed(lines[:-1]) if line.label not in problem.asked)
    backward = "".join(_blank(line.symbol(walk), line.shape) for line in inner)
    halves = {"Forward pass.": forward, "Backward pass.": backward}
    return "".join(
        f'<div class="blanks"><p><b>{title}</b></p>{blanks}</div>'
        for title, blanks in halves.items()
        if blanks
    )


def _figure(problem: Exercise, show: str) -> str:
    """The picture, or nothing if it would be too small to read and write in."""
    room = _room(problem)
    frame = int(_WIDTH / _LEAST_SCALE), int(room / _LEAST_SCALE)
    for level in ("line",) if problem.formula else ("auto", "neuron"):
        picture = problem.picture(show, frame, level)
        width, height = picture.size
        if (scale := min(_MOST_SCALE, _WIDTH / width, room / height)) >= _LEAST_SCALE:
            return f'<figure style="width: {width * scale:.0f}pt">{picture.svg()}</figure>'
    return ""


def _room(problem: Exercise) -> int:
    """About how many points of a page's height the question and the answers leave free."""
    lines = sum(map(bool, str(problem.statement()).splitlines()))
    sizes = [rows_and_columns(target.shape) for target in problem.targets]
    boxes_high = max(rows for rows, _ in sizes) * ceil(sum(columns + 1 for _, columns in sizes) / 9)
    return max(100, 610 - 15 * lines - 26 * boxes_high)


def _spelt_as_typed(problem: Exercise, parts: list[str]) -> list[str]:
    """A graph knows the logarithm as log. If the teacher wrote only ln, so does the page."""
    logarithms = re.findall(r"\b(ln|log)\b", problem.formula.text if problem.formula else "")
    return (
        [re.sub(r"\blog\b", "ln", part) for part in parts] if set(logarithms) == {"ln"} else parts
    )


def _key(sheets: Sequence[Sheet], title: str) -> str:
    """Every sheet's answers first, and then each one's working."""
    groups: dict[tuple[str, ...], list[tuple[int, Sheet]]] = {}
    for k, sheet in enumerate(sheets, 1):
        groups.setdefault(tuple(sheet.problem.asked), []).append((k, sheet))
    tables = [table for group in groups.values() for table in _answer_tables(group)]
    wrong = [_wrong_answers(sheet.problem) for sheet in sheets]
    legend = [[m.name, m.summary] for m in MISTAKES if any(m.name in found for found in wrong)]
    rest: list[Block] = [
        Heading("The rest of this key"),
        Paragraph("Each sheet follows by its number, with its working and with these mistakes:"),
        Table(["Name", "The mistake"], legend),
    ]
    sections = [
        _section("summary", f"{title}: all the answers", "", [Document([*tables, *rest]).html()])
    ]
    for k, (problem, student, note) in enumerate(sheets, 1):
        parts = [
            _figure(problem, "gradients"),
            _wrong_tables(problem, wrong[k - 1]).html(),
            problem.solution().html(),
        ]
        beside = escape_html(" · ".join(filter(None, [student, note])))
        sections.append(
            _section("solution", f"Key to sheet {k}", beside, _spelt_as_typed(problem, parts))
        )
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
        _, width = rows_and_columns(target.shape)
        if used + width > _MOST_COLUMNS:
            runs, used = [*runs, []], 0
        runs[-1].append(k)
        used += width
    return runs


def _wrong_answers(problem: Exercise) -> dict[str, list[Piece]]:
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
                cells.append(
                    "" if is_right else matrix([float(f"{x:.3g}") for x in numbers], shape)
                )
            if any(cells):
                found[mistake.name] = cells
                break
    return found


def _wrong_tables(problem: Exercise, found: dict[str, list[Piece]]) -> Document:
    walk, targets = problem.walk, problem.targets
    tables = [
        Table(
            ["The mistake", *(targets[k].symbol(walk) for k in columns)],
            [[label, *(cells[k] for k in columns)] for label, cells in found.items()],
        )
        for columns in _across(targets)
    ]
    note = Paragraph(
        "Each mistake is made as widely as it can be. An empty cell is a right answer."
    )
    return Document([Heading("Wrong answers to expect"), note, *tables])
