"""Marking what is passed to a module, so that `self.x = x` makes no parameter of the data."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.value import Value
from autograd_lite.nn.contents import held_in, values_in

# The arguments of the innermost call of a module that is running, if one is.
_running = ContextVar[list[Any] | None]("running", default=None)


class _Mark(tuple[float, ...]):
    """The `local_grads` of a `Value` that was passed to a module.

    The mark is on the `Value`, so that it lasts as long as the `Value` and is copied with it.
    """

    __slots__ = ()


def is_argument(value: Value) -> bool:
    """Whether it was ever passed to a module."""
    return type(value.local_grads) is _Mark


def is_inside_a_call() -> bool:
    """Whether a module is being called."""
    return _running.get() is not None


def marking_arguments(method: Callable[..., Any]) -> Callable[..., Any]:
    """The method, made to mark its arguments first."""

    @wraps(method)
    def call(self: object, /, *args: Any, **kwargs: Any) -> Any:
        arguments = [*args, *kwargs.values()]
        _mark(arguments)
        token = _running.set(arguments)
        try:
            return method(self, *args, **kwargs)
        finally:
            _running.reset(token)

    return call


def mark_if_a_copy(held: Any, replaced: Any) -> None:
    """Mark what a call stores if it has just an argument's numbers, as `ag.array(x)` has."""
    arguments = _running.get()
    if not arguments or not any(value.op is ops.input for value in values_in(held)):
        return
    numbers = _numbers_in(held)
    # A weight that the first call makes may be all zeros or ones, and by chance so may the row.
    may_be_new_weight = len(set(numbers)) == 1 and not list(values_in(replaced))
    if not may_be_new_weight and numbers in map(_numbers_in, arguments):
        _mark(held)


def _mark(thing: Any) -> None:
    for value in values_in(thing):
        if type(value.local_grads) is tuple:
            value.local_grads = _Mark(value.local_grads)


def _numbers_in(thing: Any) -> list[float]:
    items = held_in(thing.tolist() if hasattr(thing, "tolist") else thing)
    numbers = (item._data if isinstance(item, Value) else item for item in items)
    return [number for number in numbers if isinstance(number, (float, int))]
