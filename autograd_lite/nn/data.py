"""Reading rows and targets from lists, arrays and data frames, and refusing bad ones."""

import math
import sys
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from autograd_lite.engine.arrays import Array
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.rows import is_row
from autograd_lite.nn.fitted import column_names

# A list of rows, or a two-dimensional NumPy array. Every cell is a finite number.
Rows = Any


def require_same_index(tables: Mapping[str, Any]) -> None:
    """Refuse pandas tables whose rows pair up in one way by position, and another by index."""
    indexed = [name for name, table in tables.items() if hasattr(table, "iloc")]
    for name in indexed[1:]:
        if not tables[name].index.equals(tables[indexed[0]].index):
            raise ValueError(
                f"{indexed[0]} and {name} have different indexes, as when only one is shuffled. "
                "Pair the rows by index with y.loc[X.index], or by position with y.to_numpy()"
            )


def read_data(X: Any, y: Any, prefix: str = "") -> tuple[Rows, Rows]:
    """X and y, with a row of numbers in each for every sample. Messages begin with `prefix`."""
    inputs, targets = read_table(f"{prefix}X", X), read_table(f"{prefix}y", y)
    if len(inputs) != len(targets):
        raise ValueError(f"{prefix}X has {len(inputs)} rows, but y has {len(targets)}")
    require_same_index({f"{prefix}X": X, "y": y})
    return inputs, targets


def in_row(error: ValueError, i: int, kind: str = "row") -> ValueError:
    """The same error, with the number of the row that caused it."""
    return ValueError(f"{kind} {i}: {error}")


def read_row(table: Rows, i: int) -> list[Any]:
    """One row, as a new list of Python numbers."""
    return list(table[i]) if isinstance(table, list) else table[i].tolist()


def read_table(name: str, table: Any) -> Rows:
    """The table's rows, or an error that gives the row and column of a cell that is no number."""
    columns = column_names(table)
    if isinstance(table, Array):
        table = table.data
    if hasattr(table, "to_numpy"):
        table = table.to_numpy()
    numpy = sys.modules.get("numpy")  # whoever has an array has imported it
    if numpy and type(table) is numpy.ndarray and table.ndim in (1, 2) and table.size:
        if table.dtype.kind in "mM":  # tolist could turn these into counts of nanoseconds
            raise ValueError(f"{name} holds dates or durations, not plain numbers")
        grid = table.astype(int) if table.dtype == bool else table
        if grid.dtype.kind in "iuf":
            grid = grid.reshape(len(grid), -1)
            for i in numpy.flatnonzero(~numpy.isfinite(grid))[:1] // grid.shape[1]:
                _checked_row(name, i, grid[i].tolist(), columns)
            return grid
    if hasattr(table, "tolist"):
        table = table.tolist()
    if not is_row(table):
        raise TypeError(f"{name} must be a list, array or data frame, not {type(table).__name__}")
    rows = [list(row) if is_row(row) else [row] for row in table]
    if not rows or not rows[0]:
        raise ValueError(f"{name} is empty")
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"{name} row {i} has {len(row)} columns, but row 0 has {len(rows[0])}")
        rows[i] = _checked_row(name, i, row, columns)
    return rows


def _checked_row(name: str, i: int, row: list[Any], columns: tuple[Any, ...]) -> list[Any]:
    if {float, int}.issuperset(map(type, row)) and math.isfinite(sum(row)):
        return row
    for j, cell in enumerate(row):
        number = as_float(cell)
        if number is None or not math.isfinite(number):
            column = repr(columns[j]) if columns else j
            raise ValueError(f"{name} row {i}, column {column} {_fault(cell, number)}")
        row[j] = int(cell) if isinstance(cell, Integral) else number  # a class index stays an int
    return row


def _fault(cell: object, number: float | None) -> str:
    if isinstance(cell, (str, bytes)):
        return f"is the text {cell[:40]!r}, not a number"
    if number is not None and math.isinf(number):
        return f"is {number}, not a finite number"
    marks_of_absence = ("NoneType", "NAType", "NaTType", "MaskedConstant")
    if number is not None or type(cell).__name__ in marks_of_absence:
        return f"is missing ({cell})"
    return f"is a {type(cell).__name__}, not a plain number"
