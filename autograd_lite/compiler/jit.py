"""`jit`: a function of scalars as native code, whose result is one node with a slope per leaf."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from functools import update_wrapper
from typing import Any

import numpy as np

from autograd_lite.compiler.backend.native import Floats
from autograd_lite.compiler.call import Version
from autograd_lite.compiler.frontend.arguments import form_of
from autograd_lite.compiler.frontend.columns import read_columns
from autograd_lite.compiler.frontend.reach import Opaque
from autograd_lite.compiler.frontend.tracer import current_tracer
from autograd_lite.compiler.running import check_targets, evaluate
from autograd_lite.engine import functions
from autograd_lite.engine.floats import warn_if_new
from autograd_lite.engine.value import Scalar, Value


class Compiled(Opaque):
    """What `jit` returns: call it, or use `mean` or `map` for many rows at once."""

    def __init__(self, f: Callable[..., Any]) -> None:
        update_wrapper(self, f, updated=())
        self._versions: dict[Hashable, Version] = {}
        self._by_types: dict[tuple[type, ...], Version] = {}  # a short cut, for single numbers

    def __call__(self, *args: Any, **kwargs: Any) -> Value:
        """`f(*args)`, as one node whose parents are the `Value`s that it is given or reads."""
        if current_tracer():  # this call becomes part of the caller's graph
            return self.__wrapped__(*args, **kwargs)  # type: ignore[no-any-return]
        if kwargs:
            args = self._by_position(args, kwargs)
        types = tuple(map(type, args))
        version = self._by_types.get(types)
        if version and not version.watch.changed():
            return version.node(args)
        given: list[Scalar] = []
        version = self._version(form_of(args, given), given, by_row=False)
        if all(issubclass(kind, (Value, float, int)) for kind in types):
            self._by_types[types] = version
        return version.node(tuple(given))

    def mean(self, *columns: Any) -> Value:
        """The mean of `f` over the rows, as one node whose parents are the `Value`s it reads."""
        if current_tracer():
            return functions.mean(map(self.__wrapped__, *columns))  # type: ignore[no-any-return]
        version, table = self._on_rows(columns)
        return version.node((), table)

    def map(self, *columns: Any) -> Floats:
        """`f` of each row, with no gradients. A list or an array from `f` adds axes."""
        version, table = self._on_rows(columns)
        numbers = [leaf._data for leaf in version.closed_over]
        table = version.traced.with_draws(table)
        check_targets(version.traced, numbers, table)
        results = evaluate(version.traced.graph, numbers, table)
        for row, column in np.argwhere(~np.isfinite(results))[:1]:
            warn_if_new(repr(self), table[row].tolist() + numbers, results[row, column])
        return results.reshape(len(table), *version.traced.shape)

    def _on_rows(self, columns: Sequence[Any]) -> tuple[Version, Floats]:
        table, form = read_columns(self.__wrapped__, columns)
        return self._version(form, table[0].tolist(), by_row=True), table

    def _version(self, form: Hashable, example: list[Scalar], by_row: bool) -> Version:
        version = self._versions.get((form, by_row))
        if version is None or version.watch.changed():
            version = Version(self.__wrapped__, repr(self), form, example, by_row)
            self._versions[form, by_row] = version
        return version

    def _by_position(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        bound = inspect.signature(self.__wrapped__).bind(*args, **kwargs)
        bound.apply_defaults()
        if not kwargs.keys().isdisjoint(bound.kwargs):
            raise TypeError("a compiled function takes no keyword-only arguments")
        return bound.args

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        raise TypeError(
            f"{self!r} decorates a method, but is compiled for one model: "
            f"remove the decorator, and write jit(model.{self.__wrapped__.__name__})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, (self.__wrapped__,)

    def __repr__(self) -> str:
        return f"jit({getattr(self, '__name__', type(self.__wrapped__).__name__)})"


def jit(f: Callable[..., Any]) -> Compiled:
    """Compile `f`, a function of numbers or sequences that returns one `Value`.

    `f` is traced when it is first called, and again for arguments of a new shape or when
    something that it reads has changed. Parameters are read anew at every call.

    >>> fast = jit(lambda x, y: x * x * y)
    >>> x = Value(3)
    >>> result = fast(x, 2)
    >>> result.backward()
    >>> result.data, x.grad
    (18.0, 12.0)
    >>> fast.map([1, 2, 3], [2, 2, 2]).tolist()
    [2.0, 8.0, 18.0]
    """
    if not callable(f):
        raise TypeError(f"jit takes a function, not {type(f).__name__}")
    return Compiled(f)
