"""A student's printed sheet, in HTML: the question, a picture or blanks, and boxes for answers."""

import re
from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

from autograd_lite.backprop.expressions import Expr, name
from autograd_lite.engine.shapes import rows_and_columns
from autograd_lite.practice.exercises import Exercise
from autograd_lite.practice.targets import find_target
from autograd_lite.typeset.maths import as_mathml
from autograd_lite.typeset.text import escape_html

# A picture's text is 14 units high, so at the least scale it prints at just over 9 points.
_LEAST_SCALE, _MOST_SCALE = 0.65, 0.85  # points for each unit
_WIDTH = 512  # points that both A4 and Letter have inside the margins

_PRECISION = "An answer is right within 1%. Keep three decimals or more as you work."
_TYPING = " Type an array row by row, as in [1 2; 3 4], and a vector as [1; 2]."


class Sheet(NamedTuple):
    """A problem, the ID that it is for if there is one, and a note on its source for the key."""

    problem: Exercise
    student: str = ""
    note: str = ""


def sheet_html(sheet: Sheet, heading: str) -> str:
    """The sheet as one section of a page."""
    problem, walk = sheet.problem, sheet.problem.walk
    who = f"<b>ID: {escape_html(sheet.student)}</b>" if sheet.student else ""
    advice = _PRECISION + (_TYPING if who and any(t.shape for t in problem.targets) else "")
    boxes = "".join(_blank(target.symbol(walk), target.shape) for target in problem.targets)
    answers = f'<div class="blanks"><p><b>Your answers.</b> {advice}</p>{boxes}</div>'
    parts = [problem.statement().html(), figure(problem, "blanks") or _working(problem), answers]
    beside = f'{who}<span class="signature">Name</span>'
    return section("sheet", heading, beside, spelt_as_typed(problem, parts))


def section(kind: str, heading: str, beside: str, parts: Iterable[str]) -> str:
    """Some HTML under a heading. In print, each section starts a new page."""
    header = f"<header><h1>{escape_html(heading)}</h1><div>{beside}</div></header>"
    return "\n".join([f'<section class="{kind}">', header, *parts, "</section>\n"])


def figure(problem: Exercise, show: str) -> str:
    """The picture, or nothing if it would be too small to read and write in."""
    room = _room(problem)
    frame = int(_WIDTH / _LEAST_SCALE), int(room / _LEAST_SCALE)
    for level in ("line",) if problem.formula else ("auto", "neuron"):
        picture = problem.picture(show, frame, level)
        width, height = picture.size
        if (scale := min(_MOST_SCALE, _WIDTH / width, room / height)) >= _LEAST_SCALE:
            return f'<figure style="width: {width * scale:.0f}pt">{picture.svg()}</figure>'
    return ""


def spelt_as_typed(problem: Exercise, parts: list[str]) -> list[str]:
    """A graph knows the logarithm as log. If the teacher wrote only ln, so does the page."""
    logarithms = re.findall(r"\b(ln|log)\b", problem.formula.text if problem.formula else "")
    return (
        [re.sub(r"\blog\b", "ln", part) for part in parts] if set(logarithms) == {"ln"} else parts
    )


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


def _room(problem: Exercise) -> int:
    """About how many points of a page's height the question and the answers leave free."""
    lines = sum(map(bool, str(problem.statement()).splitlines()))
    sizes = [rows_and_columns(target.shape) for target in problem.targets]
    boxes_high = max(rows for rows, _ in sizes) * ceil(sum(columns + 1 for _, columns in sizes) / 9)
    return max(100, 610 - 15 * lines - 26 * boxes_high)
