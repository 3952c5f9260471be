"""Reading what a compiled function is called with: numbers, nested sequences, columns of data."""

from collections.abc import Hashable, Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from autograd_lite.compiler.native import Floats
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.value import Scalar, Value


def flatten(argument: Any, found: list[Scalar]) -> Hashable:
    """Add the argument's numbers to `found`, and return all else about it that a trace sees."""
    if isinstance(argument, Value):
        found.append(argument)
        return Value
    if isinstance(argument, (list, tuple)):
        return type(argument), *[flatten(item, found) for item in argument]
    if (number := as_float(argument)) is not None:
        found.append(number)
        return float
    if hasattr(argument, "__array__") and np.ndim(argument):
        return np.ndarray, *[flatten(item, found) for item in np.asarray(argument).tolist()]
    if isinstance(argument, (range, Iterator)):
        return flatten(list(argument), found)
    raise TypeError(
        "a compiled function takes numbers, Values, and lists or arrays of them, "
        f"not {type(argument).__name__}. Let it close over anything else"
    )


def rebuild(form: Any, leaves: Iterator[Value]) -> Any:
    """The argument that `flatten` gave this form for, with these leaves for its numbers."""
    if not isinstance(form, tuple):
        return next(leaves)
    kind, *parts = form
    items = [rebuild(part, leaves) for part in parts]
    if kind is np.ndarray:
        return np.array(items, dtype=object)
    return kind(*items) if hasattr(kind, "_fields") else kind(items)


def read_columns(columns: Sequence[Any]) -> tuple[Floats, Hashable]:
    """The columns side by side in a table of our own, and the form of one row's arguments."""
    if not columns:
        raise TypeError("pass a column for each of the function's arguments")
    arrays = [_read_column(column, position) for position, column in enumerate(columns, 1)]
    lengths = [len(array) for array in arrays]
    if len(set(lengths)) > 1:
        raise ValueError(f"the columns must have the same number of rows, but have {lengths}")
    if not all(array.size for array in arrays):
        raise ValueError("a column is empty")
    table = np.empty((lengths[0], sum(prod(array.shape[1:]) for array in arrays)))
    np.concatenate([array.reshape(len(array), -1) for array in arrays], axis=1, out=table)
    first_row = [
        array[0].tolist() if isinstance(column, (list, tuple)) else array[0]
        for column, array in zip(columns, arrays, strict=True)
    ]
    return table, flatten(tuple(first_row), [])


def _read_column(column: Any, position: int) -> Any:
    try:
        array = np.asarray(np.ma.filled(column, np.nan) if np.ma.is_masked(column) else column)
    except ValueError as error:
        raise ValueError(f"the rows of column {position} differ in length") from error
    if not array.ndim:
        raise TypeError(
            f"column {position} must have an entry for each row, but is one {type(column).__name__}"
        )
    if array.dtype.kind in "biuf":
        return array
    for place, cell in np.ndenumerate(array):
        if array.dtype != object or as_float(cell) is None:
            raise TypeError(
                f"columns hold plain real numbers, but row {place[0]} of column {position} "
                f"has a {type(cell).__name__}"
            )
    return array.astype(float)
