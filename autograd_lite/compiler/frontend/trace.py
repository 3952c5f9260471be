"""Run the user's function on `Value`s, keep the graph that it made, and see that it would again."""

import pickle
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd_lite.calculus.graph import nodes_since
from autograd_lite.compiler.frontend.reach import Reach
from autograd_lite.compiler.frontend.swaps import swapped_methods
from autograd_lite.compiler.frontend.tracer import Tracer
from autograd_lite.compiler.frontend.watch import Watch, WriteOnly, holding
from autograd_lite.compiler.graph import OPERATIONS, Graph, collector_paused, from_values
from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.rows import is_row
from autograd_lite.engine.value import Value, lift
from autograd_lite.nn.draws import WORD_BYTES
from autograd_lite.nn.requirements import Requirement

# A function that names one of these may make a generator of its own, which we could not watch.
# Its draws can agree twice by chance, so it is run more often.
GENERATOR_NAMES = {"default_rng", "Generator", "Random", "RandomState", "SystemRandom", "urandom"}
MOST_RUNS = 50
NODES_IN_ALL_RUNS = 100_000

DRAWS = (
    "this function draws random numbers, or gives another result each time for some other reason, "
    "and compiled code would repeat the first for ever. Use nn.Dropout, or draw them outside and "
    "pass them in as an argument or a column"
)
KEEPS_STATE = (
    "this function keeps something from one call to the next, such as a count or a hidden state, "
    "and compiled code would repeat the first call for ever. Pass it in as an argument or a "
    "column. The function may only store what it does not read again, or append that to a list"
)


@dataclass
class Trace:
    """What one run of a function showed.

    The leaves for its `draws` come right after the given columns, or if it has none, right after
    the given shared leaves.
    """

    graph: Graph
    closed_over: list[Value]  # the last of the shared leaves
    draws: dict[random.Random, int]  # how many numbers each call takes from each source
    shape: tuple[int, ...]  # of the result
    checks: list[Requirement]
    targets: Graph  # with an output for each of the checks

    def with_draws(self, table: NDArray[np.float64]) -> NDArray[np.float64]:
        """The table with more columns, for the numbers that eager calls on its rows would draw."""
        rows, drawn = len(table), []
        for source, count in self.draws.items():
            words = np.frombuffer(source.randbytes(WORD_BYTES * count * rows), np.uint32)
            drawn.append(words.reshape(rows, count) * 2.0**-32)
        return np.hstack([table, *drawn]) if drawn else table

    def is_like(self, other: "Trace") -> bool:
        """Whether the two runs did the same to the same leaves."""
        mine, theirs = ([*map(id, run.closed_over), *run.draws] for run in (self, other))
        return mine == theirs and self.graph == other.graph


@collector_paused()
def trace(
    run: Callable[[], Any], uses: Sequence[Any], shared: Sequence[Value], columns: Sequence[Value]
) -> Trace:
    """The graph that `run()` makes from these leaves, and from any others that it reaches.

    `uses` holds the user's functions and objects that it calls.
    """
    once, watch = partial(_trace_once, run, uses, shared, columns), Watch(*uses)
    states = _states(watch.reach.generators)
    traced = once()
    if _states(watch.reach.generators) != states:
        raise TypeError(DRAWS)
    # The first run may fill a cache or make a weight. What later runs change is state, or a log.
    if wrote := watch.changed():
        watch = Watch(*uses)
    runs = min(MOST_RUNS, NODES_IN_ALL_RUNS // len(traced.graph.nodes))
    try:
        for _ in range(1 + runs * bool(watch.reach.names & GENERATOR_NAMES)):
            if not traced.is_like(once()):
                raise TypeError(KEEPS_STATE if wrote else DRAWS)
        if watch.changed() and not _only_writes(watch, uses, lambda: traced.is_like(once())):
            raise TypeError(KEEPS_STATE)
    finally:
        watch.take_back_appends()
    return traced


def _only_writes(watch: Watch, uses: Sequence[Any], runs_alike: Callable[[], bool]) -> bool:
    """Whether the function can do without reading anything that it changes."""
    places, blind = watch.written_places(), WriteOnly()
    with holding(places, blind):
        rest = Watch(*uses)
        try:
            with holding(places, blind):
                is_alike = runs_alike()
        except (TypeError, AttributeError, ValueError):
            return False
        return is_alike and not rest.changed()


def _trace_once(
    run: Callable[[], Any], uses: Sequence[Any], shared: Sequence[Value], columns: Sequence[Value]
) -> Trace:
    tracer = Tracer()
    with swapped_methods(tracer):
        result = tracer.run(run)
    items, shape = _read_result(result)
    checks = [check for check in tracer.checks if tracer.varies(check[0])]
    outputs, targets = list(map(lift, items)), [lift(target) for target, _, _ in checks]
    drawn = [leaf for leaves in tracer.draws.values() for leaf in leaves]
    shared, columns = ([*shared], [*columns, *drawn]) if columns else ([*shared, *drawn], [])

    order = nodes_since(tracer.start, outputs + targets)
    if tracer.made_elsewhere or tracer.seen_elsewhere:
        _refuse_other_threads(tracer, order, {*shared, *columns, *Reach(*uses).values})
    for op in {node.op for node in order if node.born > tracer.start and node.parents} - OPERATIONS:
        raise TypeError(
            f"the primitive {op.name} cannot be compiled, because its value comes from "
            "Python code. Write it in this library's operations, or run without jit"
        )
    given = {*shared, *columns}
    ends = (node for node in order if node.born < tracer.start or not node.parents)
    others = [node for node in ends if node not in given and node.op is not ops.constant]
    made_inside = {node for node in others if not tracer.is_outside(node)}
    constants = made_inside and made_inside.difference(Reach(*uses).values)  # nobody kept these
    closed_over = [node for node in others if node not in constants]
    both = from_values(order, outputs + targets, shared + closed_over, columns)
    graph = replace(both, outputs=both.outputs[: len(outputs)])
    checked = replace(both, outputs=both.outputs[len(outputs) :])
    draws = {source: len(leaves) for source, leaves in tracer.draws.items()}
    return Trace(graph, closed_over, draws, shape, checks, checked)


def _read_result(result: Any) -> tuple[list[Any], tuple[int, ...]]:
    if isinstance(result, Value) or as_float(result) is not None:
        return [result], ()
    parts = [_read_result(part) for part in result] if is_row(result) else []
    if len({shape for _, shape in parts}) != 1:
        raise TypeError(f"a compiled function must return a Value, not {result!r:.60}")
    return [item for items, _ in parts for item in items], (len(parts), *parts[0][1])


def _refuse_other_threads(tracer: Tracer, order: list[Value], leaves: set[Value]) -> None:
    made = any(node.born in tracer.made_elsewhere for node in order)
    if made or not leaves.isdisjoint(nodes_since(0, tracer.seen_elsewhere)):
        raise TypeError(
            "another thread used this function's Values while it was traced, and what it decided "
            "there would be fixed for ever. Do the function's work in the thread that calls it"
        )


def _states(generators: list[Any]) -> bytes:
    if any(isinstance(source, random.SystemRandom) for source in generators):
        raise TypeError(DRAWS)
    return pickle.dumps([random.getstate(), np.random.get_state(), *generators])
