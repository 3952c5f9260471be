"""Mathematics as small trees, which `typeset` prints as text, LaTeX or MathML."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from autograd_lite.backprop.numbers import DIGITS
from autograd_lite.engine.records import Shape
from autograd_lite.engine.shapes import rows_and_columns

MOST_OPERANDS = 4  # a longer list is shown as its first two, dots and its last
MOST_TERMS = 8  # a longer sum is shown as its first two terms, dots and its last
MOST_ROWS = 6  # and columns: a larger matrix is cut with dots
WIDEST_WORKING = 12  # columns of matrices


class Expr(NamedTuple):
    """A piece of mathematics. The kinds are listed in `typeset.maths`.

    The one part of a "name", "function", "index" or "words" is text. A "number" has a float and
    the digits to show, a "size" its rows and columns, and "ones" its shape. A "matrix" has a "row"
    for each row. All other parts are expressions.
    """

    kind: str
    parts: tuple[Any, ...] = ()


DOTS = Expr("dots")


def expr(kind: str, *parts: Expr | float) -> Expr:
    """An expression of these parts, of which plain numbers become "number" expressions."""
    return Expr(kind, tuple([p if isinstance(p, Expr) else number(p) for p in parts]))


def number(value: float, digits: int = DIGITS) -> Expr:
    """A number, to so many significant digits."""
    return Expr("number", (value, digits))


def name(label: str) -> Expr:
    """The name of a number or an array."""
    return Expr("name", (label,))


def words(text: str) -> Expr:
    """Ordinary words, within mathematics."""
    return Expr("words", (text,))


def call(function: str, *operands: Expr | float) -> Expr:
    """f(a, b)."""
    return expr("call", Expr("function", (function,)), expr("list", *operands))


def entry(array: Expr, position: Iterable[int]) -> Expr:
    """The entry of an array at these indices. They count from 0, and are shown from 1."""
    return expr("entry", array, Expr("index", (",".join(str(k + 1) for k in position),)))


def equal(*sides: Expr | float) -> Expr:
    """a = b = c, without any side that only repeats another."""
    return expr("equal", *dict.fromkeys(expr("equal", *sides).parts))


def remark(line: Expr, *remarks: str) -> Expr:
    """The line with any remarks after it, in brackets."""
    return expr("remark", line, words(", ".join(remarks))) if remarks else line


def add_up(terms: Iterable[Expr]) -> Expr:
    """a + b + c."""
    return reduce(lambda a, b: expr("add", a, b), terms)


def signed_sum(count: int, item: Callable[[int], tuple[float, Expr]]) -> Expr:
    """a − b + c, given each term's sign and the term."""
    sign, total = item(0)
    if sign < 0:
        is_plain = total.kind == "number"
        total = number(-total.parts[0]) if is_plain else expr("neg", total)
    for k in range(1, count) if count <= MOST_TERMS else (1, None, count - 1):
        sign, term = (1.0, DOTS) if k is None else item(k)
        total = expr("sub" if sign < 0 else "add", total, term)
    return total


def shortened(count: int, item: Callable[[int], Expr]) -> list[Expr]:
    """`count` items, or if they are many the first two, dots and the last."""
    if count <= MOST_OPERANDS:
        return [item(k) for k in range(count)]
    return [item(0), item(1), DOTS, item(count - 1)]


def shown_indices(count: int) -> Sequence[int | None]:
    """Which of so many rows or columns are shown. None stands for the dots."""
    return range(count) if count <= MOST_ROWS else [*range(MOST_ROWS - 2), None, count - 1]


def grid(shape: Shape, cell: Callable[[int], Expr]) -> Expr:
    """A matrix, or a vector as a column, given the expression at each flat index."""
    rows, columns = rows_and_columns(shape)

    def at(i: int | None, j: int | None) -> Expr:
        if i is None:
            return Expr("diagonal dots" if j is None else "vertical dots")
        return DOTS if j is None else cell(i * columns + j)

    kept = shown_indices(columns)
    cells = (tuple([at(i, j) for j in kept]) for i in shown_indices(rows))
    return Expr("matrix", tuple(Expr("row", row) for row in cells))


def matrix(values: Sequence[float], shape: Shape) -> Expr:
    """These numbers, listed row by row, as a matrix, a column or one number."""
    return grid(shape, lambda k: number(values[k])) if shape else number(values[0])


def size(shape: Shape) -> Expr:
    """A shape as a factor, such as (3×2)."""
    return Expr("size", rows_and_columns(shape))


def transposed(array: Expr) -> Expr:
    """Aᵀ, without a sign that a person would leave out: (Aᵀ B)ᵀ is Bᵀ A."""
    kind, parts = array
    if kind == "transpose":
        first: Expr = parts[0]
        return first
    if kind == "size":
        return Expr(kind, parts[::-1])
    if kind == "product":
        return expr(kind, *map(transposed, reversed(parts)))
    if kind == "matrix":
        columns = list(zip(*(row.parts for row in parts), strict=True))
        if all(cell.kind == "number" or not cell.parts for column in columns for cell in column):
            turned = {DOTS: Expr("vertical dots"), Expr("vertical dots"): DOTS}
            rows = (tuple([turned.get(cell, cell) for cell in column]) for column in columns)
            return Expr(kind, tuple(Expr("row", row) for row in rows))
    return expr("transpose", array)


def if_it_fits(working: Expr) -> list[Expr]:
    """The working, or nothing if it would run off the page: nobody checks that much by hand."""
    return [working] if _columns(working) <= WIDEST_WORKING else []


def _columns(expression: Expr) -> int:
    """A measure of its width: the columns of its matrices, and one more for dots or a function."""
    if expression.kind == "matrix":
        cells: tuple[Expr, ...] = expression.parts[0].parts
        return len(cells) + cells.count(DOTS)
    inner = sum(_columns(part) for part in expression.parts if isinstance(part, Expr))
    return inner + 1 if expression.kind == "call" else inner
