"""Reading the rows and targets given to `fit`, and refusing bad ones by row and column."""

import math
import sys
from numbers import Integral
from typing import Any

from autograd_lite.engine.floats import as_float
from autograd_lite.engine.rows import is_row

# A list of rows, or a two-dimensional NumPy array. Every cell is a finite number.
Table = Any


def read_data(X: Any, y: Any) -> tuple[Table, Table]:
    """X and y, with a row of numbers in each for every sample."""
    inputs, targets = _read_table("X", X), _read_table("y", y)
    if len(inputs) != len(targets):
        raise ValueError(f"X has {len(inputs)} rows, but y has {len(targets)}")
    return inputs, targets


def read_row(table: Table, i: int) -> list[Any]:
    """One row, as a new list of Python numbers."""
    return list(table[i]) if isinstance(table, list) else table[i].tolist()


def _read_table(name: str, table: Any) -> Table:
    columns = list(getattr(table, "columns", ()))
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


def _checked_row(name: str, i: int, row: list[Any], columns: list[Any]) -> list[Any]:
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
    if cell is None or number is not None or type(cell).__name__ in ("NAType", "NaTType"):
        return f"is missing ({cell})"
    return f"is a {type(cell).__name__}, not a plain number"
