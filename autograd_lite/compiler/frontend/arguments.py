"""A compiled function's arguments, taken apart into their numbers and their form."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from autograd_lite.engine.arrays import Array, array
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.value import Scalar, Value


def form_of(argument: Any, found: list[Scalar]) -> Hashable:
    """Add the argument's numbers to `found`, and return all else about it that a trace sees."""
    if isinstance(argument, Value):
        found.append(argument)
        return Value
    if isinstance(argument, Array):
        if argument.is_row:
            return "row", form_of(argument.T, found)
        rows = argument.rows() if argument.ndim > 1 else argument.entries
        return Array, *[form_of(row, found) for row in rows]
    if isinstance(argument, (list, tuple)):
        return type(argument), *[form_of(item, found) for item in argument]
    if (number := as_float(argument)) is not None:
        found.append(number)
        return float
    if hasattr(argument, "__array__") and np.ndim(argument):
        return np.ndarray, *[form_of(item, found) for item in np.asarray(argument).tolist()]
    if isinstance(argument, (range, Iterator)):
        return form_of(list(argument), found)
    raise TypeError(
        "a compiled function takes numbers, Values, and lists or arrays of them, "
        f"not {type(argument).__name__}. Let it close over anything else"
    )


def rebuild(form: Any, leaves: Iterator[Value]) -> Any:
    """The argument that `form_of` gave this form for, with these leaves for its numbers."""
    if not isinstance(form, tuple):
        return next(leaves)
    kind, *parts = form
    items = [rebuild(part, leaves) for part in parts]
    if kind is Array:
        return array(items)
    if kind == "row":
        return items[0].T
    if kind is np.ndarray:
        return np.array(items, dtype=object)
    return kind(*items) if hasattr(kind, "_fields") else kind(items)
