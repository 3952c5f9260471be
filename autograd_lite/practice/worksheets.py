"""Printable pages: a sheet for each student, and a key for the teacher."""

import html
from collections.abc import Sequence
from importlib.resources import files
from math import ceil
from pathlib import Path
from string import Template
from typing import NamedTuple

from autograd_lite.backprop.equations import expr, number, words
from autograd_lite.diagram.drawing import export
from autograd_lite.engine.value import Value
from autograd_lite.files import PathLike, write_whole
from autograd_lite.practice.diagnosis import BackwardPass
from autograd_lite.practice.exercises import Exercise
from autograd_lite.practice.fairness import asked_for
from autograd_lite.practice.marking import passes
from autograd_lite.typeset.document import Document, Figure, Heading, Paragraph, Piece, Table
from autograd_lite.typeset.text import visible

TITLE = "Backprop by hand"
MOST_ROWS = 18  # in the table beside a picture
_SIGNATURE = '<span class="blank">Name</span><span class="blank short">Date</span>'
_MARKING = "An answer is right within 1%, so keep four significant digits as you work."


def write_worksheets(
    problems: Sequence[tuple[str, Exercise]],
    folder: PathLike,
    title: str = TITLE,
    together: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write sheet-01.html, ... (or `together`, sheets.html) and key.html, and return the paths.

    Each problem comes after a note on where it came from, which only the key shows. If any of the
    files exists and `overwrite` is false, nothing is written.
    """
    digits = max(2, len(str(len(problems))))
    sheet_names = [f"sheet-{k:0{digits}}.html" for k in range(1, len(problems) + 1)]
    names = [*(["sheets.html"] if together else sheet_names), "key.html"]
    paths = [Path(folder).expanduser() / name for name in names]
    if not overwrite and (taken := [path for path in paths if path.exists()]):
        raise FileExistsError(
            f"{taken[0]} exists: choose another folder, or replace it with --force"
        )
    blanks = _figures([problem for _, problem in problems], "blanks")
    filled = _figures([problem for _, problem in problems], "gradients")
    sheets, keys = [], []
    for k, (note, problem) in enumerate(problems):
        heading = f"{title}: sheet {k + 1}"
        sheets.append(_section("sheet", heading, _SIGNATURE, _sheet(problem, blanks[k])))
        keys.append(_section("key", f"{heading}, key", _escaped(note), _key(problem, filled[k])))
    bodies = [*(["".join(sheets)] if together else sheets), "".join(keys)]
    page = Template(files(__package__).joinpath("worksheet.html").read_text(encoding="utf-8"))
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    return [
        write_whole(path, page.substitute(title=_escaped(f"{title}: {path.stem}"), body=body))
        for path, body in zip(paths, bodies, strict=True)
    ]


class _Figure(NamedTuple):
    svg: str
    is_small: bool  # then it runs down the page beside the table, with blanks large enough to fill


def _figures(problems: Sequence[Exercise], show: str) -> list[_Figure]:
    """The pictures, all laid out by one process: starting it takes longer than a layout."""
    graphs, small = [], []
    for problem in problems:
        picture = problem.picture(show)
        small.append(picture.level == "op" and len(_listed_nodes(problem)) <= MOST_ROWS)
        if small[-1]:
            picture.dot.attr(rankdir="TB")
        graphs.append(picture.dot)
    return list(map(_Figure, map(bytes.decode, export(graphs, "svg")), small))


def _listed_nodes(problem: Exercise) -> list[Value]:
    return [*asked_for(problem.root), *(node for node in problem.equations.names if node.parents)]


def _escaped(text: str) -> str:
    return html.escape(visible(text))


def _section(kind: str, heading: str, beside: str, body: str) -> str:
    header = f"<header><h1>{_escaped(heading)}</h1><div>{beside}</div></header>"
    return f'<section class="{kind}">\n{header}\n{body}\n</section>\n'


def _sheet(problem: Exercise, figure: _Figure) -> str:
    return f"{problem.statement().html()}\n{_work(problem, figure, None)}\n<p>{_MARKING}</p>"


def _key(problem: Exercise, figure: _Figure) -> str:
    backward = BackwardPass(problem.root)
    note = Paragraph("Each mistake is made throughout, but a missing path at just one place.")
    marking = Document(
        [Heading("Wrong answers to expect"), note, _wrong_answers(problem, backward)]
    )
    return f"{_work(problem, figure, backward)}\n{marking.html()}\n{problem.solution().html()}"


def _work(problem: Exercise, figure: _Figure, answers: BackwardPass | None) -> str:
    """The graph and the table to fill in, with the answers if there are any."""
    equations = problem.equations
    rows: list[list[Piece]] = [
        [
            equations.name(node),
            number(node.data) if answers or not node.parents else "",
            number(answers.gradients[node]) if answers else "",
        ]
        for node in _listed_nodes(problem)
    ]
    gradient = expr("derivative", equations.name(problem.root), words("node"))
    height = len(rows) if figure.is_small else ceil(len(rows) / 3)
    header: list[Piece] = ["Node", "Value", gradient]
    tables = [Table(header, rows[k : k + height]) for k in range(0, len(rows), height)]
    work = Document([Figure(lambda: figure.svg), *tables])
    return f'<div class="work {"down" if figure.is_small else "across"}">{work.html()}</div>'


def _wrong_answers(problem: Exercise, backward: BackwardPass) -> Table:
    """What each mistake gives at the widest place where it shows."""
    asked, columns = asked_for(problem.root), {}
    for slip in backward.slips(backward.steps):
        gradients = backward.replay(backward.steps, slip)
        if not all(passes(gradients[node], backward.right_answers(node)) for node in asked):
            columns[slip.mistake.name] = gradients
    rows = [
        [
            problem.equations.gradient(node),
            *(number(round(wrong[node], 12), 3) for wrong in columns.values()),
        ]
        for node in asked
    ]
    return Table(["", *columns], rows)
