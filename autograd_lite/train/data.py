"""Reading the rows and targets given to `fit`, and refusing bad ones by row and column."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from autograd_lite.engine.floats import as_float

Rows = list[list[float]]


def read_data(X: Any, y: Any) -> tuple[Rows, list[Any]]:
    """The rows of X, and a target for each: a number, or a list if y has several columns."""
    rows, targets = _read_table("X", X), _read_table("y", y)
    if len(rows) != len(targets):
        raise ValueError(f"X has {len(rows)} rows, but y has {len(targets)}")
    return rows, [target[0] if len(target) == 1 else target for target in targets]


def _read_table(name: str, table: Any) -> Rows:
    columns = list(getattr(table, "columns", ()))
    if hasattr(table, "to_numpy"):
        table = table.to_numpy()
    if hasattr(table, "tolist"):
        table = table.tolist()
    if not _is_row(table):
        raise TypeError(f"{name} must be a list, array or data frame, not {type(table).__name__}")
    rows = [list(row) if _is_row(row) else [row] for row in table]
    if not rows or not rows[0]:
        raise ValueError(f"{name} is empty")
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"{name} row {i} has {len(row)} columns, but row 0 has {len(rows[0])}")
        for j, cell in enumerate(row):
            number = as_float(cell)
            if number is None or not math.isfinite(number):
                column = repr(columns[j]) if columns else j
                raise ValueError(f"{name} row {i}, column {column} {_fault(cell, number)}")
            row[j] = cell if type(cell) is int else number  # a class index stays an int
    return rows


def _is_row(thing: object) -> bool:
    return isinstance(thing, Iterable) and not isinstance(thing, (str, bytes, Mapping))


def _fault(cell: object, number: float | None) -> str:
    if isinstance(cell, (str, bytes)):
        return f"is the text {cell[:40]!r}, not a number"
    if number is not None and math.isinf(number):
        return f"is {number}, not a finite number"
    if cell is None or number is not None or type(cell).__name__ in ("NAType", "NaTType"):
        return f"is missing ({cell})"
    return f"is a {type(cell).__name__}, not a plain number"
