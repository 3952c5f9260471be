"""`jit`: a function of scalars as native code, whose result is one node with a slope per leaf."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from functools import update_wrapper
from math import isfinite, isnan
from typing import Any

import numpy as np

from autograd_lite.calculus.sweeps import gradients
from autograd_lite.compiler.arguments import flatten, read_columns, rebuild
from autograd_lite.compiler.native import Floats, Program
from autograd_lite.compiler.programs import check_targets, evaluate, gradient_program
from autograd_lite.compiler.trace import Trace, is_tracing, trace
from autograd_lite.compiler.watch import Opaque, Watch
from autograd_lite.engine import functions
from autograd_lite.engine.floats import warn_if_new
from autograd_lite.engine.ops import OFF, Op
from autograd_lite.engine.value import Scalar, Value, lift, make_node

NO_COLUMNS = np.empty((1, 0))


class Compiled(Opaque):
    """What `jit` returns: call it, or use `mean` or `map` for many rows at once."""

    def __init__(self, f: Callable[..., Any]) -> None:
        update_wrapper(self, f, updated=())
        self._versions: dict[Hashable, _Version] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Value:
        """`f(*args)`, as one node whose parents are the `Value`s that it was given or reads."""
        if is_tracing():  # this becomes part of the caller's graph
            return self.__wrapped__(*args, **kwargs)  # type: ignore[no-any-return]
        if kwargs:
            args = self._by_position(args, kwargs)
        given: list[Scalar] = []
        form = flatten(args, given)
        version = self._version(form, given, by_row=False)
        given += version.closed_over
        numbers = [x if isinstance(x, float) else x._data for x in given]
        return version.node(numbers, tuple([x for x in given if isinstance(x, Value)]), NO_COLUMNS)

    def mean(self, *columns: Any) -> Value:
        """The mean of `f` over the rows, as one node whose parents are the `Value`s it reads."""
        if is_tracing():
            return functions.mean(map(self.__wrapped__, *columns))  # type: ignore[no-any-return]
        version, numbers, table = self._on_rows(columns)
        return version.node(numbers, version.closed_over, table)

    def map(self, *columns: Any) -> Floats:
        """`f` of each row, with no gradients. If `f` returns a list, each row is one too."""
        version, numbers, table = self._on_rows(columns)
        check_targets(version.traced, numbers, table)
        results = evaluate(version.traced.graph, numbers, table)
        return results if version.traced.returns_list else results[:, 0]

    def _on_rows(self, columns: Sequence[Any]) -> tuple["_Version", list[float], Floats]:
        table, form = read_columns(columns)
        version = self._version(form, table[0].tolist(), by_row=True)
        return version, [leaf.data for leaf in version.closed_over], table

    def _version(self, form: Hashable, example: list[Scalar], by_row: bool) -> "_Version":
        version = self._versions.get((form, by_row))
        if version is None or version.watch.changed():
            version = _Version(self.__wrapped__, form, example, by_row)
            self._versions[form, by_row] = version
        return version

    def _by_position(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        bound = inspect.signature(self.__wrapped__).bind(*args, **kwargs)
        bound.apply_defaults()
        if not kwargs.keys().isdisjoint(bound.kwargs):
            raise TypeError("a compiled function takes no keyword-only arguments")
        return bound.args

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, (self.__wrapped__,)

    def __repr__(self) -> str:
        return _name(self.__wrapped__)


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


class _Version:
    """A function's trace for arguments of one form, and the nodes that can be made from it."""

    def __init__(
        self, f: Callable[..., Any], form: Hashable, example: list[Scalar], by_row: bool
    ) -> None:
        leaves = [Value(lift(x)._data) for x in example]
        shared, columns = ([], leaves) if by_row else (leaves, [])
        self.traced: Trace = trace(lambda: f(*rebuild(form, iter(leaves))), shared, columns)
        self.watch, self.name = Watch(f), _name(f)
        self.closed_over = tuple(self.traced.shared[len(shared) :])
        given = [] if by_row else example
        self.wanted = tuple(
            i for i, x in enumerate([*given, *self.closed_over]) if isinstance(x, Value)
        )
        self._programs: dict[bool, Program] = {}

    def node(self, numbers: list[float], parents: tuple[Value, ...], table: Floats) -> Value:
        """The mean over the table's rows, with these numbers for the shared leaves."""
        value, slopes = self._run(numbers, table)
        if not isfinite(value):
            warn_if_new(self.name, numbers, value)

        def with_parents(operands: Sequence[Any]) -> list[Any]:
            filled = list(numbers)
            for position, operand in zip(self.wanted, operands, strict=False):
                filled[position] = operand
            return filled

        def partials(*operands_and_out: Any) -> tuple[Any, ...]:
            if all(isinstance(operand, float) for operand in operands_and_out):
                return self._run(with_parents(operands_and_out), table)[1]
            return self._slopes_as_nodes(with_parents(operands_and_out), table)

        op = Op(self.name, self.name, lambda *xs: self._run(with_parents(xs), table)[0], partials)
        return make_node(value, op, parents, slopes)

    def _run(self, numbers: list[float], table: Floats) -> tuple[float, tuple[float, ...]]:
        if self.traced.returns_list:
            raise TypeError(
                f"{self.name} returns a list, which only .map accepts: return one Value"
            )
        check_targets(self.traced, numbers, table)
        count = len(self.wanted)
        for careful in (False, True):
            if careful not in self._programs:
                self._programs[careful] = gradient_program(self.traced.graph, self.wanted, careful)
            program = self._programs[careful]
            cells = program.new_cells(numbers)
            if table.size:
                rows = len(table)
                sums = program.run(cells, table, np.arange(rows), np.array([0, rows]))[0] / rows
            else:
                program.entry(cells.ctypes.data)
                sums = cells[program.layout.output_cells]
            results = sums.tolist()
            slopes, reached = results[1 : 1 + count], results[1 + count :]
            if not reached:
                break
            slopes = [slope if on else OFF for slope, on in zip(slopes, reached, strict=True)]
            if not isnan(sum(slopes)):
                break
        return results[0], tuple(slopes)

    def _slopes_as_nodes(self, shared: list[Any], table: Floats) -> tuple[Any, ...]:
        """For a higher derivative, the engine runs the traced graph."""
        leaves = [+lift(x) for x in shared]  # new nodes, in case one Value is two arguments
        rows = (self.traced.graph.replay([*leaves, *map(lift, row)]) for row in table.tolist())
        root = functions.mean(outputs[0] for outputs in rows)
        return tuple(gradients(root, [leaves[i] for i in self.wanted], create_graph=True))


def _name(f: Callable[..., Any]) -> str:
    return f"jit({getattr(f, '__name__', type(f).__name__)})"
