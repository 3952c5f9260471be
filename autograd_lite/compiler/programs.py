"""The passes strung together, once for each use of a graph, and a cache of the results."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from autograd_lite.calculus.sweeps import chain
from autograd_lite.compiler import native
from autograd_lite.compiler.batch import sum_over_rows
from autograd_lite.compiler.gradient import careful_chain, differentiate, reach_chain
from autograd_lite.compiler.graph import Graph
from autograd_lite.compiler.layout import Layout
from autograd_lite.compiler.native import Floats, Program
from autograd_lite.compiler.simplify import simplify
from autograd_lite.compiler.trace import Trace
from autograd_lite.compiler.update import add_update
from autograd_lite.nn.losses import require

CACHED_PROGRAMS = 64
TILE = 32


class Trainer(NamedTuple):
    """A program that takes a step on each batch, and where it keeps the optimiser's numbers."""

    program: Program
    numbers: list[int]
    states: list[int]


@lru_cache(CACHED_PROGRAMS)
def forward_program(graph: Graph) -> Program:
    """Reports every output for each row of a tile."""
    layout = _lay_out(graph, TILE)
    return Program(layout, native.host(), len(graph.outputs) * layout.output_width)


@lru_cache(CACHED_PROGRAMS)
def gradient_program(graph: Graph, wanted: tuple[int, ...], careful: bool) -> Program:
    """Reports the value and the wanted slopes, summed over the rows if there are any.

    If a branch can cut a leaf off, a number follows for each leaf, which is 0 when it is cut off.
    """
    graph = differentiate(graph, wanted, [careful_chain if careful else chain, reach_chain])
    always, reached = graph.outputs[: 1 + len(wanted)], graph.outputs[1 + len(wanted) :]
    if all(graph.nodes[i].number == 1 for i in reached):
        graph = Graph(graph.shared, graph.columns, graph.nodes, always)
    layout = _lay_out(sum_over_rows(graph) if graph.columns else graph, TILE)
    return Program(layout, native.host(), len(graph.outputs))


@lru_cache(CACHED_PROGRAMS)
def training_program(
    graph: Graph, trained: int, update: Graph, tile: int, careful: bool
) -> Trainer:
    """Moves the first `trained` leaves after each batch, and reports the batch's summed loss."""
    graph = differentiate(graph, range(trained), [careful_chain if careful else chain])
    layout = _lay_out(sum_over_rows(graph), tile, trained)
    numbers, states = add_update(layout, update)
    return Trainer(Program(layout, native.host(), 1), numbers, states)


def tile_for(batch_size: int) -> int:
    """How many rows to take at once: one if too few to fill a vector, else a number that fits."""
    lanes = native.host().lanes
    if batch_size <= lanes // 2:
        return 1
    return min(range(TILE, 0, -lanes), key=lambda tile: -(-batch_size // tile) * (tile + lanes / 4))


def _lay_out(graph: Graph, tile: int, trained: int = 0) -> Layout:
    return Layout(simplify(graph), native.host().lanes, tile if graph.columns else 1, trained)


def evaluate(graph: Graph, shared: Sequence[float], table: Floats | None) -> Floats:
    """The outputs, a column each, for every row of the table."""
    program = forward_program(graph)
    if table is None:
        return np.array([program.mean(shared, None)])
    rows, cells, layout = len(table), program.new_cells(shared), program.layout
    bounds = np.append(np.arange(0, rows, layout.tile), rows)
    tiles = program.run(cells, table, np.arange(rows), bounds)
    tiles = tiles.reshape(len(tiles), len(graph.outputs), layout.output_width).transpose(0, 2, 1)
    every_row = np.broadcast_to(tiles, (len(tiles), layout.tile, len(graph.outputs)))
    return every_row.reshape(-1, len(graph.outputs))[:rows].copy()


def check_targets(traced: Trace, shared: Sequence[float], table: Floats | None) -> None:
    """Make, on every row, the checks that the losses made on the traced one."""
    graph = traced.targets
    if not traced.checks:
        return
    if max(graph.outputs) < graph.leaves:  # they are given, not computed
        given = [*shared, *(() if table is None else table.T)]
        columns: Any = [np.atleast_1d(given[i]) for i in graph.outputs]
    else:
        columns = evaluate(graph, shared, table).T
    for (_, allowed, rule), targets in zip(traced.checks, columns, strict=True):
        with np.errstate(invalid="ignore"):
            row = np.argmin(allowed(targets))
        require(float(targets[row]), allowed, rule if table is None else f"row {row}: {rule}")
