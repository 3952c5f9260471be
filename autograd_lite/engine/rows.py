"""Rows and nested lists of numbers: telling them from single numbers, and changing their form."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from autograd_lite.engine.floats import real
from autograd_lite.engine.records import Shape
from autograd_lite.engine.shapes import require_small
from autograd_lite.engine.value import Value


def is_row(thing: Any) -> bool:
    """Whether it holds items in order. Text, dicts, sets and arrays of no dimensions do not."""
    if isinstance(thing, (list, tuple)):
        return True
    if isinstance(thing, (Value, float, int, str, bytes, Mapping, Set)):
        return False
    return isinstance(thing, Iterable) and getattr(thing, "ndim", 1) > 0


def as_row(thing: Any) -> list[Any]:
    """A row, or one number, as a list of `Value`s and floats."""
    if type(thing) is Value or type(thing) is float:
        return [thing]
    if not is_row(thing):
        return [_item(thing)]
    # A data frame would yield the labels of its columns.
    items = [thing] if getattr(thing, "ndim", 1) > 1 else thing
    return [x if type(x) is Value or type(x) is float else _item(x) for x in items]


def as_floats(thing: Any) -> list[float]:
    """A row, or one number, as a list of floats."""
    return [x.data if isinstance(x, Value) else x for x in as_row(thing)]


def flatten(thing: Any) -> list[Any]:
    """The numbers or nodes in nested lists and arrays, in order."""
    if not is_row(thing):
        return [thing]
    found = []
    for item in thing:
        if type(item) is float or type(item) is Value:
            found.append(item)
        else:
            found += flatten(item)
    return found


def read_grid(data: Any) -> tuple[list[Any], Shape]:
    """The items of a vector or a matrix, row by row, and its shape."""
    if not is_row(data):
        raise TypeError(
            f"an array is made from a list or a list of rows, not from {type(data).__name__}"
        )
    require_small(getattr(data, "shape", ())[:2])
    rows = list(data.to_numpy() if hasattr(data, "to_numpy") else data)
    if not any(map(is_row, rows)):
        shape: Shape = (len(rows),)
        items = rows
    else:
        first = list(rows[0]) if is_row(rows[0]) else []
        shape = (len(rows), len(first))
        require_small(shape)
        items = list(first)
        for i, row in enumerate(rows[1:], 1):
            items.extend(row if is_row(row) else ())
            if not first or len(items) != (i + 1) * len(first):
                raise ValueError(f"a matrix has rows of one length, but rows 0 and {i} differ")
        if any(map(is_row, items)):
            raise ValueError("an array is a vector or a matrix: keep more axes in a list of them")
    if not items:
        raise ValueError("an array needs at least one entry")
    require_small(shape)
    return items, shape


def nested(numbers: Sequence[float], shape: Shape) -> Any:
    """Numbers listed row by row, as a float, a list or a list of rows."""
    if len(shape) == 2:
        return [list(numbers[k : k + shape[1]]) for k in range(0, len(numbers), shape[1])]
    return list(numbers) if shape else numbers[0]


def as_numbers(held: Any) -> Any:
    """A `Value` as a float, and a row of them, or of rows, as nested lists of floats."""
    if isinstance(held, Value):
        return held.data
    return [as_numbers(item) for item in held] if is_row(held) else real(held)


def shape_of(numbers: Any) -> Shape:
    """The shape of a number, a list or a list of rows."""
    return (len(numbers), *shape_of(numbers[0])) if isinstance(numbers, list) else ()


def _item(thing: Any) -> Value | float:
    if is_row(thing):
        raise TypeError("expected one row at a time, not a table: use [model(row) for row in X]")
    return thing if isinstance(thing, Value) else real(thing)
