"""Reading the columns of data that `.mean` and `.map` are given."""

from collections.abc import Hashable, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd_lite.compiler.frontend.arguments import form_of
from autograd_lite.compiler.frontend.reach import Reach
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.floats import as_float
from autograd_lite.nn.data import require_same_index
from autograd_lite.nn.fitted import column_names, fitted, in_fitted_order


def read_columns(f: object, columns: Sequence[Any]) -> tuple[NDArray[np.float64], Hashable]:
    """The columns side by side in a table of our own, and the form of one row's arguments."""
    if not columns:
        raise TypeError("pass a column for each of the function's arguments")
    require_same_index({f"column {k}": column for k, column in enumerate(columns, 1)})
    columns = [_as_fitted(f, column, strict=k == 0) for k, column in enumerate(columns)]
    arrays = [_read_column(column, position) for position, column in enumerate(columns, 1)]
    lengths = [len(array) for array in arrays]
    if len(set(lengths)) > 1:
        raise ValueError(f"the columns must have the same number of rows, but have {lengths}")
    if not all(array.size for array in arrays):
        raise ValueError("a column is empty")
    table = np.empty((lengths[0], sum(prod(array.shape[1:]) for array in arrays)))
    np.concatenate([array.reshape(len(array), -1) for array in arrays], axis=1, out=table)
    return table, form_of(tuple(map(_first_row, columns, arrays)), [])


def _first_row(column: Any, numbers: Any) -> Any:
    """It is of the column's own kind: an `Array`, a list or a NumPy array."""
    if isinstance(column, Array):
        return column[0]
    return numbers[0].tolist() if isinstance(column, (list, tuple)) else numbers[0]


def _as_fitted(f: object, column: Any, strict: bool) -> Any:
    """A frame with its columns as `fit` saw them. Around a model, `f` could mean either order."""
    if names := column_names(column):
        if fitted(f).columns:
            return in_fitted_order(f, column, strict)
        for thing in filter(callable, Reach(f).things.values()):
            wanted = fitted(thing).columns
            if wanted != names and set(wanted) == set(names):
                raise ValueError(
                    f"this function uses a model that was fitted on the columns {list(wanted)}, "
                    f"but got {list(names)}. Put them in that order, or pass .to_numpy() to take "
                    "them by position"
                )
    return column


def _read_column(column: Any, position: int) -> Any:
    if isinstance(column, Array):
        column = column.data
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
