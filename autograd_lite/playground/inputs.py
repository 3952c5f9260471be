"""A formula's inputs: a shape and numbers for each new name, and changing a shape."""

import math
import random
import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from autograd_lite.engine.records import Shape
from autograd_lite.engine.rows import flatten, nested, shape_of
from autograd_lite.engine.shapes import rows_and_columns
from autograd_lite.formula import Formula, FormulaError, FormulaGraph, read_value

MOST_WORK = 2000  # nodes and edges; a picture of more could not follow a drag
MOST_ENTRIES = 600
MOST_TRIES = 60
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


def known_names(formula: Formula, names: Iterable[str]) -> set[str]:
    """The names into which a new one may split, as Wx does: these, and any leading capital."""
    capitals = {name[0] for name in formula.places if name[0].isupper()}
    own = {*formula.places, *(statement.name for statement in formula.statements)}
    return {*names, *capitals} - own


def complete(
    formula: Formula,
    roles: Mapping[str, str],
    values: Mapping[str, Any],
    earlier: Mapping[str, Any],
) -> dict[str, Any]:
    """A value for every input: its own from `values`, or else one whose shape fits the formula.

    A name's `earlier` value, from another formula, is tried first. If no shapes fit, the result
    is those that got furthest, so that the error which is marked is the student's own.
    """
    given = {name: values[name] for name in roles if name in values}
    if len(given) == len(roles):
        return given
    likely = [given.get(name, earlier.get(name, 0)) for name in roles]
    sizes = sorted({size for value in likely for size in shape_of(value)})
    has_arrays = any(map(shape_of, given.values())) or set(roles.values()) != {"number"}
    choices = {}
    for name, role in roles.items():
        if name in given:
            choices[name] = [given[name]]
        else:
            guesses = _guesses(name, role, sizes or [2], has_arrays)
            choices[name] = [earlier[name], *guesses] if name in earlier else guesses
    values, fits = _search(formula, choices)
    if fits:
        return values
    numbers = {name: [given.get(name, starting_value(name, ()))] for name in roles}
    plain, fits = _search(formula, numbers)
    return plain if fits else values


def _guesses(name: str, role: str, sizes: list[int], has_arrays: bool) -> list[Any]:
    """Values to try, the likeliest first. By custom, a capital letter is a matrix."""
    if role == "class":
        return [0]
    vectors: list[Shape] = [(size,) for size in sizes]
    matrices: list[Shape] = list(product(sizes, sizes))
    if not has_arrays:
        shapes = [(), *vectors]
    elif role == "matrix" or name[0].isupper():
        shapes = [*matrices, *vectors, ()]
    else:
        shapes = [*vectors, (), *matrices]
    return [starting_value(name, shape) for shape in shapes if math.prod(shape) <= MOST_ENTRIES]


def _search(formula: Formula, choices: Mapping[str, list[Any]]) -> tuple[dict[str, Any], bool]:
    """The first choices that fit, or else those that got furthest, and whether they fit.

    It counts like an odometer, but turns no name that comes after the line with the error.
    """
    names = list(choices)
    picks = dict.fromkeys(names, 0)
    furthest, best = -1, {}
    for _ in range(MOST_TRIES):
        values = {name: choices[name][picks[name]] for name in names}
        try:
            formula.build(values, MOST_WORK)
            return values, True
        except FormulaError as error:
            end = next((s.end for s in formula.statements if s.end >= error.end), error.end)
            if error.start > furthest:
                furthest, best = error.start, values
        seen = [name for name in names if formula.places[name].start < end]
        turnable = [name for name in seen if picks[name] + 1 < len(choices[name])]
        if not turnable:
            break
        picks[turnable[-1]] += 1
        picks |= dict.fromkeys(names[names.index(turnable[-1]) + 1 :], 0)
    return best, False
