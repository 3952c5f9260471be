"""A formula's inputs: their first numbers, and what a student types to change them."""

import math
import random
import re
from itertools import product
from typing import Any

from autograd_lite.engine.records import Shape
from autograd_lite.engine.rows import flatten, nested
from autograd_lite.engine.shapes import rows_and_columns
from autograd_lite.formula import Formula, FormulaGraph, read_value

MOST_WORK = 2000  # nodes and edges; a picture of more could not follow a drag
MOST_ENTRIES = 600
LARGEST = 1e308
# Between 0 and 1, where log, sqrt, asin and log(1 - p) all have a value.
NUMBERS = (0.5, 0.8, 0.3, 0.6, 0.9, 0.4, 0.7)


def checked_shape(value: Any) -> Shape:
    """() for a number, (n,) for a vector and (rows, columns) for a matrix.

    Anything else is refused, as a link may hold anything.
    """
    if type(value) in (int, float) and abs(value) < LARGEST:
        return ()
    if isinstance(value, list):
        shapes = {checked_shape(item) for item in value}
        if len(shapes) == 1 and len(inner := shapes.pop()) < 2:
            return (len(value), *inner)
    raise ValueError("an input must be a finite number, or a vector or a matrix of them")


def starting_value(name: str, shape: Shape) -> Any:
    """Short numbers that depend only on the name, so that they hold still during typing."""
    if not shape:
        return NUMBERS[sum(map(ord, name)) % len(NUMBERS)]
    draws = random.Random(name)
    entries = [draws.choice(NUMBERS) * draws.choice((1, -1)) for _ in range(math.prod(shape))]
    return nested(entries, shape)


def typed_value(text: str) -> Any:
    """What was typed in a cell. There, 0,5 can only be a half, though 1,000 could be two things."""
    if re.fullmatch(r"\W*(0,\d+|\d+,(\d\d?|\d{4,}))\s*", text):
        text = text.replace(",", ".")
    return read_value(text)


def reshaped(name: str, value: Any, text: str) -> Any:
    """The value in the shape that `text` says. Entries that it already has keep their places.

    >>> reshaped("W", [[1, 2], [3, 4]], "1 x 2"), reshaped("W", [[1, 2], [3, 4]], "2")
    ([[1, 2]], [1, 3])
    """
    match = re.fullmatch(r"\W*?(\d{1,4})(?:(?:\W|x|by)+(\d{1,4}))?\W*", text.lower())
    if not match or "-" in text or "." in text:
        raise ValueError("a shape is 1 for a number, 3 for a vector, or 3×2 for a matrix")
    rows, columns = int(match[1]), int(match[2] or 1)
    if not 1 <= rows * columns <= MOST_ENTRIES:
        raise ValueError(f"an input holds from 1 to {MOST_ENTRIES} numbers")
    old_rows, old_columns = rows_and_columns(checked_shape(value))
    old, entries = flatten(value), flatten(starting_value(name, (rows, columns)))
    for i, j in product(range(min(rows, old_rows)), range(min(columns, old_columns))):
        entries[i * columns + j] = old[i * old_columns + j]
    if columns > 1:
        return nested(entries, (rows, columns))
    return entries if rows > 1 else entries[0]


def lifted(formula: Formula, graph: FormulaGraph) -> dict[str, Any] | None:
    """The formula without lines such as `x = 2`, and their values, which can then be dragged."""
    names = [statement.name for statement in formula.statements]
    text = formula.text
    values: dict[str, Any] = {}
    for statement in reversed(formula.statements[:-1]):
        name = statement.name
        if name in graph.inputs and name not in formula.places and names.count(name) == 1:
            value = graph.inputs[name].data
            if all(map(math.isfinite, flatten(value))):
                values = {name: value} | values
                text = text[: statement.start] + text[statement.end :].lstrip("; \n")
    return {"formula": text, "values": values} if values else None
