"""Equations for a terminal, with each matrix as a grid over several lines."""

import re
from collections.abc import Iterable

from autograd_lite.backprop.expressions import Expr
from autograd_lite.typeset.maths import as_text, sides, text_with_matrices
from autograd_lite.typeset.text import aligned, pad, width

COLUMNS = 80
_INDENT = 4  # of the lines that continue an equation

Box = list[str]  # lines of one width


def as_lines(expression: Expr, columns: int = COLUMNS, lead: str = "") -> str:
    """The equation, after `lead`, in lines that fit. It is broken before an = where it can be.

    >>> from autograd_lite.backprop.expressions import equal, matrix, name
    >>> print(as_lines(equal(name("W"), matrix([1, -2, 30, 4], (2, 2)))))
    W = ⎡ 1  -2⎤
        ⎣30   4⎦
    """
    boxes, indent = [], width(lead) + _INDENT
    for side in sides(expression):
        parts = _boxes(side)
        whole = _beside(parts, " ")
        boxes += [whole] if width(whole[0]) <= columns - indent else parts
    boxes[0] = _beside([[lead], boxes[0]], "")
    return _flow(boxes, " ", columns, indent)


def side_by_side(expressions: Iterable[Expr], columns: int = COLUMNS) -> str:
    """Short equations, as many to a line as fit."""
    boxes = [as_lines(expression, columns).split("\n") for expression in expressions]
    return _flow([_squared(box) for box in boxes], "    ", columns, 0)


def _boxes(expression: Expr) -> list[Box]:
    """A box for each run of text and matrices that has no space in it."""
    text, matrices = text_with_matrices(expression)
    grids = map(_grid, matrices)
    return [
        _beside([next(grids) if part == "\0" else [part] for part in re.split("(\0)", word)], "")
        for word in text.split(" ")
    ]


def _grid(matrix: Expr) -> Box:
    rows = aligned([[as_text(cell) for cell in row.parts] for row in matrix.parts], left=0)
    if len(rows) == 1:
        return [f"[{rows[0]}]"]
    return [f"⎡{rows[0]}⎤", *(f"⎢{row}⎥" for row in rows[1:-1]), f"⎣{rows[-1]}⎦"]


def _squared(lines: list[str]) -> Box:
    most = max(map(width, lines))
    return [pad(line, most) for line in lines]


def _beside(boxes: list[Box], gap: str) -> Box:
    """The boxes in a row, with their middle lines level."""
    height = max(map(len, boxes))
    columns = []
    for box in boxes:
        blank, above = " " * width(box[0]), (height - 1) // 2 - (len(box) - 1) // 2
        columns.append([blank] * above + box + [blank] * (height - above - len(box)))
    return [gap.join(row) for row in zip(*columns, strict=True)]


def _flow(boxes: list[Box], gap: str, columns: int, indent: int) -> str:
    """The boxes from left to right, going on below when a line is full."""
    rows: list[list[Box]] = []
    used = 0
    for box in boxes:
        used += len(gap) + width(box[0])
        if rows and used <= columns:
            rows[-1].append(box)
        else:
            used = width(box[0]) + (indent if rows else 0)
            rows.append([box])
    lines: list[str] = []
    for row in rows:
        margin = " " * indent if lines else ""
        if lines and not indent and max(map(len, row + rows[0])) > 1:
            lines.append("")  # so that one matrix does not run into the next
        lines += [(margin + line).rstrip() for line in _beside(row, gap)]
    return "\n".join(lines)
