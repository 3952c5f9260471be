"""One trace of a compiled function, and the `Value` that each call of it gives."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from math import isfinite, isnan
from typing import Any

import numpy as np

from autograd_lite.calculus.sweeps import gradients
from autograd_lite.compiler.backend.native import Floats
from autograd_lite.compiler.frontend.arguments import rebuild
from autograd_lite.compiler.frontend.trace import trace
from autograd_lite.compiler.frontend.watch import Watch
from autograd_lite.compiler.programs import gradient_program
from autograd_lite.compiler.running import check_targets
from autograd_lite.engine.floats import warn_if_new
from autograd_lite.engine.functions import apply, mean
from autograd_lite.engine.ops import OFF, Op
from autograd_lite.engine.value import Scalar, Value, lift

Run = Callable[[Sequence[float], Floats | None], tuple[float, ...]]


class Version:
    """A function traced for arguments of one form, which are either shared or one row's."""

    def __init__(
        self, f: Callable[..., Any], name: str, form: Hashable, example: list[Scalar], by_row: bool
    ) -> None:
        leaves = [Value(lift(x)._data) for x in example]
        shared, columns = ([], leaves) if by_row else (leaves, [])
        self.traced = trace(lambda: f(*rebuild(form, iter(leaves))), [f], shared, columns)
        self.watch, self.name = Watch(f), name
        self.closed_over = tuple(self.traced.closed_over)
        drawn = [0.0] * (self.traced.graph.shared - len(shared) - len(self.closed_over))
        given = [*example[: len(shared)], *drawn, *self.closed_over]
        self.wanted = tuple(i for i, x in enumerate(given) if isinstance(x, Value))
        self.wants_all = len(self.wanted) == len(given)
        self._op = self._operation([0.0] * len(given), None)

    def node(self, arguments: tuple[Any, ...], table: Floats | None = None) -> Value:
        """The result for these numbers and `Value`s, or the mean over the table's rows."""
        parents = arguments + self.closed_over
        if self.wants_all and table is None:
            numbers, op = [parent._data for parent in parents], self._op
        else:
            if table is not None:
                table = self.traced.with_draws(table)
            elif self.traced.draws:
                [drawn] = self.traced.with_draws(np.empty((1, 0)))
                parents = (*arguments, *drawn, *self.closed_over)
            numbers = [x._data if isinstance(x, Value) else float(x) for x in parents]
            parents, op = tuple([parents[i] for i in self.wanted]), self._operation(numbers, table)
        results = self._run(numbers, table)
        if not isfinite(results[0]) and (table is None or np.isfinite(table).all()):
            warn_if_new(self.name, numbers, results[0])
        return Value(results[0], None, op, parents, results[1:])

    @cached_property
    def _run(self) -> Run:
        """Gives the value, and then the slope along each parent."""
        if self.traced.shape:
            raise TypeError(f"{self.name} returns a list, which only .map accepts")
        compile_ = partial(gradient_program, self.traced.graph, self.wanted)
        program, may_need_care = compile_(careful=False)
        end = 1 + len(self.wanted)

        def run(numbers: Sequence[float], table: Floats | None) -> tuple[float, ...]:
            check_targets(self.traced, numbers, table)
            results = program.mean(numbers, table)
            if may_need_care and isnan(sum(results[:end])):
                results = compile_(careful=True)[0].mean(numbers, table)
            if all(results[end:]):
                return results[:end]
            slopes = zip(results[1:end], results[end:], strict=True)
            return results[0], *[slope if reached else OFF for slope, reached in slopes]

        return run if may_need_care or self.traced.checks else program.mean

    def _operation(self, numbers: list[float], table: Floats | None) -> Op:
        """The call as an operation on its parents, with its plain numbers held fixed."""

        def filled_in(operands: Sequence[Any]) -> list[Any]:
            leaves = list(numbers)
            for i, operand in zip(self.wanted, operands, strict=False):
                leaves[i] = operand
            return leaves

        def forward(*operands: float) -> float:
            return self._run(filled_in(operands), table)[0]

        def partials(*operands_and_out: Any) -> tuple[Any, ...]:
            if isinstance(operands_and_out[-1], Value):
                return self._slopes_as_nodes(filled_in(operands_and_out), table)
            return self._run(filled_in(operands_and_out), table)[1:]

        return Op(self.name, self.name, forward, partials)

    def _slopes_as_nodes(self, shared: list[Any], table: Floats | None) -> tuple[Any, ...]:
        """For a higher derivative, the engine runs the traced graph."""
        leaves = [+lift(x) for x in shared]  # new nodes, in case one Value is two arguments
        rows = [[]] if table is None else table.tolist()
        replay = self.traced.graph.replay
        root = mean(replay([*leaves, *map(lift, row)], apply, lift)[0] for row in rows)
        return tuple(gradients(root, [leaves[i] for i in self.wanted], create_graph=True))
