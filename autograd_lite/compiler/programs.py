"""The passes strung together, once for each use of a graph, and a cache of the results."""

from functools import lru_cache
from math import inf
from typing import NamedTuple

import numpy as np

from autograd_lite.compiler.backend import native
from autograd_lite.compiler.backend.layout import Layout
from autograd_lite.compiler.backend.lower import lower
from autograd_lite.compiler.backend.native import Program
from autograd_lite.compiler.backend.update import add_update
from autograd_lite.compiler.graph import Graph, collector_paused
from autograd_lite.compiler.loops import NONE, Ints, Loops, Stage
from autograd_lite.compiler.passes.gradient import Gradient
from autograd_lite.compiler.passes.group import group
from autograd_lite.compiler.passes.simplify import simplify
from autograd_lite.engine import ops

CACHED_PROGRAMS = 64
TILE = 32
# A tile is kept so small that its numbers, of which about half are ever stored, stay in the cache.
NUMBERS_IN_A_TILE = 250_000


class Trainer(NamedTuple):
    """A program that takes a step on each batch, and where it keeps the optimiser's numbers."""

    program: Program
    numbers: list[int]
    states: list[int]


@lru_cache(CACHED_PROGRAMS)
@collector_paused()
def forward_program(graph: Graph) -> Program:
    """Reports every output for each row of a tile."""
    loops, outputs = group(simplify(graph), tiled=True, least_fill=1)
    layout = _lay_out(loops, outputs, NONE, TILE)
    return Program(layout, len(outputs) * layout.output_width)


@lru_cache(CACHED_PROGRAMS)
@collector_paused()
def gradient_program(graph: Graph, wanted: tuple[int, ...], careful: bool) -> tuple[Program, bool]:
    """Reports the value and the wanted slopes, summed over the rows if there are any.

    If a branch can cut a leaf off, a number follows for each leaf, which is 0 when it is cut off.
    With the program comes whether a nan from it calls for a careful one.
    """
    loops, value = _for_gradient(graph, TILE, careful)
    gradient = Gradient(loops, value, np.array(wanted, np.int64))
    paths = gradient.sweep(counting=True) if careful else NONE
    slopes = gradient.sweep()
    if gradient.may_cut_off and not careful:
        paths = gradient.sweep(counting=True)
    outputs = np.concatenate(
        [loops.sum_over_rows(value) if graph.columns else value, slopes, paths]
    )
    program = Program(_lay_out(loops, outputs, NONE, TILE), len(outputs))
    return program, gradient.may_cut_off or any(loop.op is ops.dot for loop in gradient.forward)


@lru_cache(CACHED_PROGRAMS)
@collector_paused()
def training_program(
    graph: Graph, trained: int, update: Graph, tile: int, careful: bool
) -> Trainer:
    """Moves the first `trained` leaves after each batch, and reports each output's sum over it.

    The first output is the loss.
    """
    loops, outputs = _for_gradient(graph, tile, careful)
    gradient = Gradient(loops, outputs[:1], np.arange(trained))
    if careful:
        gradient.sweep(counting=True)
    layout = _lay_out(loops, loops.sum_over_rows(outputs), gradient.sweep(), tile)
    numbers, states = add_update(layout, simplify(update))
    return Trainer(Program(layout, len(outputs)), numbers, states)


def tile_for(rows: int, most: int = TILE) -> int:
    """How many rows to take at once: one if too few to fill a vector, else a number that fits."""
    lanes = native.host().lanes
    if rows <= lanes // 2:
        return 1
    tiles = range(max(most - most % lanes, lanes), 0, -lanes)
    return min(tiles, key=lambda tile: -(-rows // tile) * (tile + lanes / 4))


def _for_gradient(graph: Graph, tile: int, careful: bool) -> tuple[Loops, Ints]:
    """Care guards each edge by itself, so it leaves no matrix products."""
    return group(simplify(graph), tile > 1, least_fill=inf if careful else 0.25)


def _lay_out(loops: Loops, outputs: Ints, gradients: Ints, tile: int) -> Layout:
    by_row = sum(loop.ids.size for loop in loops.loops if loop.stage is Stage.ROW)
    tile = tile_for(tile, min(tile, NUMBERS_IN_A_TILE // by_row)) if by_row else 1
    layout = Layout(loops, outputs, gradients, native.host(), tile)
    lower(layout)
    return layout
