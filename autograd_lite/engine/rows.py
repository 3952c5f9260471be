"""Telling a row of numbers from a single number, and from what only looks like a row."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from autograd_lite.engine.value import Value, real


def is_row(thing: Any) -> bool:
    """Whether it holds items in order. Text, dicts, sets and arrays of no dimensions do not."""
    if isinstance(thing, (list, tuple)):
        return True
    if isinstance(thing, (Value, float, int, str, bytes, Mapping, Set)):
        return False
    return isinstance(thing, Iterable) and getattr(thing, "ndim", 1) > 0


def as_row(thing: Any) -> list[Any]:
    """A row, or one number, as a list of `Value`s and floats."""
    if not is_row(thing):
        return [_item(thing)]
    # A data frame would yield the labels of its columns.
    items = [thing] if getattr(thing, "ndim", 1) > 1 else thing
    return [x if type(x) is Value or type(x) is float else _item(x) for x in items]


def as_floats(thing: Any) -> list[float]:
    """A row, or one number, as a list of floats."""
    return [x.data if isinstance(x, Value) else x for x in as_row(thing)]


def _item(thing: Any) -> Value | float:
    if is_row(thing):
        raise TypeError("expected one row at a time, not a table: use [model(row) for row in X]")
    return thing if isinstance(thing, Value) else real(thing)
