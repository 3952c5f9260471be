"""The lists that an `Array` gives for `.data` and `.grad`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from autograd_lite.engine.rows import is_row


class LiveList(list[Any]):
    """A copy of `.data` or `.grad` that passes changes on, so `W.data[0][1] -= 0.1` is not lost."""

    def __init__(self, array: Any, field: str, as_array: Callable[[Any], Any]) -> None:
        super().__init__(getattr(part, field) for part in array)
        self._array, self._field, self._as_array = array, field, as_array

    def __setitem__(self, index: Any, numbers: Any) -> None:
        setattr(self._array[index], self._field, numbers)
        super().__setitem__(index, getattr(self._array[index], self._field))

    # A plain list would be repeated by *, and lengthened by +=. As constants in an array, these
    # numbers let `W.data -= 0.1 * W.grad` mean what it says.
    # fmt: off
    def __neg__(self) -> Any:                 return -self._as_array(self)
    def __mul__(self, other: Any) -> Any:     return self._with(operator.mul, other)
    def __rmul__(self, other: Any) -> Any:    return self._with(operator.mul, other)
    def __imul__(self, other: Any) -> Any:    return self._with(operator.mul, other)
    def __truediv__(self, other: Any) -> Any: return self._with(operator.truediv, other)
    def __pow__(self, other: Any) -> Any:     return self._with(operator.pow, other)
    def __sub__(self, other: Any) -> Any:     return self._with(operator.sub, other)
    def __iadd__(self, other: Any) -> Any:    return self._with(operator.add, other)  # type: ignore[misc]
    # fmt: on

    def _with(self, operation: Callable[[Any, Any], Any], other: Any) -> Any:
        is_numpy = hasattr(other, "dtype") and is_row(other)
        return operation(list(self) if is_numpy else self._as_array(self), other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
