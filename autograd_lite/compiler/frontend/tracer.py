"""One run of a function whose graph must hold for every later input: which of its numbers vary."""

import random
import sys
from collections.abc import Callable, Iterator
from contextvars import Context, ContextVar
from pathlib import Path
from traceback import FrameSummary, walk_stack
from typing import Any, NoReturn

from autograd_lite.calculus.sweeps import open_edges, sweep_rules
from autograd_lite.compiler.branches import careful_chain, every_edge
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value, clock
from autograd_lite.nn.draws import stand_in
from autograd_lite.nn.module import evaluating
from autograd_lite.nn.requirements import Requirement, requirements

MOST_OPERATIONS = 1_000_000
MOST_OPERANDS = 5_000_000


class Setting(Value):
    """A leaf that the caller traces again whenever it changes, so it may be looked at."""

    __slots__ = ()

    def __float__(self) -> Any:
        return self._data


class Tracer:
    """One run of a function under the swapped methods."""

    def __init__(self) -> None:
        self.start = next(clock)
        self.checks: list[Requirement] = []
        self.draws: dict[random.Random, list[Value]] = {}
        self._varies: dict[int, bool] = {}  # by each node's `born`
        # What threads that are not tracing do meanwhile.
        self.made_elsewhere: set[int] = set()
        self.seen_elsewhere: list[Value] = []
        self.operations = self.operands = 0
        self.refusal: Exception | None = None

    def run(self, function: Callable[[], Any]) -> Any:
        """The function's result."""

        def traced(is_evaluating: bool) -> Any:
            _current.set(self)
            evaluating.set(is_evaluating)
            requirements.set(self.checks)
            stand_in.set(self._draw)
            sweep_rules.set((self.edges, careful_chain))
            with quietly():
                return function()

        try:
            return Context().run(traced, evaluating.get())
        finally:
            if self.refusal:  # even if the function, or NumPy on its behalf, caught it
                raise self.refusal

    def _draw(self, source: random.Random, count: int) -> list[Value]:
        leaves = [Value(0.5) for _ in range(count)]
        self.draws.setdefault(source, []).extend(leaves)
        self._varies.update((leaf.born, True) for leaf in leaves)
        return leaves

    def count(self, operands: int) -> None:
        """Note one more operation, and stop the function as soon as it passes a limit."""
        self.operations += 1
        self.operands += operands
        if self.operations > MOST_OPERATIONS or self.operands > MOST_OPERANDS:
            self.refusal = ValueError(
                f"this graph is too large to compile: the limits are {MOST_OPERATIONS:,} "
                f"operations and {MOST_OPERANDS:,} operands. Compile one row's function and use "
                ".mean or fit for the rest, or use a smaller model"
            )
            raise self.refusal

    def is_outside(self, node: Value) -> bool:
        """Whether the node is a leaf of the graph: a number that is read anew at each call."""
        return node.op is ops.parameter or (node.born < self.start and node.op is not ops.constant)

    def varies(self, operand: object) -> bool:
        """Whether the number could be another in a later call."""
        if not isinstance(operand, Value):
            return False
        known, waiting = self._varies, [operand]
        while waiting:
            node = waiting.pop()
            if node.born in known:
                continue
            answers = [known.get(parent.born) for parent in node.parents]
            if self.is_outside(node):
                known[node.born] = type(node) is not Setting
            elif True in answers or None not in answers:
                known[node.born] = True in answers
            else:  # come back to it after a parent
                waiting += node, *node.parents
        return known[operand.born]

    def edges(self, node: Value, on_nodes: bool) -> Iterator[tuple[Value, Any]]:
        """The edges for a `grad` inside the function: all of them, if it makes nodes."""
        if not on_nodes and self.varies(node):
            self.refuse("takes gradients as plain numbers", "Pass create_graph=True")
        return (every_edge if on_nodes else open_edges)(node, on_nodes)

    def refuse(self, deed: str, advice: str) -> NoReturn:
        """Stop the function, and point to the user's line."""
        frame, line = next(
            (frame, line)
            for frame, line in walk_stack(sys._getframe())
            if not frame.f_globals.get("__name__", "").startswith(("autograd_lite.", "numpy"))
        )
        place = FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
        self.refusal = TypeError(
            f"{Path(place.filename).name}, line {line}: {place.line or place.name}\n"
            f"This line {deed}, but compiled code is traced only once and must then serve every "
            f"argument and parameter. {advice}."
        )
        raise self.refusal


_current = ContextVar[Tracer | None]("tracer", default=None)
current_tracer = _current.get
