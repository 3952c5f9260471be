"""Where each of a program's numbers lives.

Rows are taken a tile at a time. A number that differs from row to row is then wide: it has a cell
for each row of the tile, and vectors run across those rows. For all other numbers, and when a tile
is a single row, vectors run along the loop. An operand that does not suit is copied first.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from autograd_lite.compiler.backend.memory import Memory, is_along
from autograd_lite.compiler.loops import NEUTRAL, Ints, Loop, Loops, Stage
from autograd_lite.compiler.passes.fuse import fuse
from autograd_lite.engine import ops


class Machine(NamedTuple):
    """A processor: LLVM's names for it, the floats in a vector, and its vector registers."""

    cpu: str
    features: str
    lanes: int
    registers: int


class Layout:
    """The `cell` of each id, which is given out as the program's runs are gone through.

    The `outputs` land side by side from the cell `first_output` on. If the first leaves have
    `gradients`, these lie in the first `weights` cells as their loops write them, and the leaves
    in the same way in the next `weights`.
    """

    def __init__(
        self, program: Loops, outputs: Ints, gradients: Ints, machine: Machine, tile: int
    ) -> None:
        self.program, self.machine, self.tile = program, machine, tile
        self.memory, self.stage = Memory(machine.lanes), Stage.SHARED
        self.padding = {op: program.full(1, number).item() for op, number in NEUTRAL.items()}
        earliest = Stage.ROW if len(program.columns) else Stage.SHARED
        outputs = program.add(ops.identity, (outputs,), outputs.shape, earliest)
        gradients = _of_their_own(program, gradients)
        self._runs = fuse(program, [outputs, gradients])

        self.cell = np.full(program.size, -1)
        self.is_wide = (program.stages(np.arange(program.size)) == Stage.ROW) & (tile > 1)
        self._place_leaves(gradients)
        self.output_width = tile if self.is_wide[outputs[0]] else 1
        self.first_output = self._place(outputs, self.output_width)

        # By the position of a loop: the turn of its last reader, or that it is never let go.
        self._last_read: dict[int, int] = {}
        self._kept = program.sources(outputs) | program.sources(gradients)
        for turn, run in enumerate(self._runs):
            for i in set().union(*(loop.sources for loop in run)):
                self._last_read[i] = turn
                if program.loops[i].runs_in is not run[0].runs_in or program.loops[i].over_rows:
                    self._kept.add(i)
        self._copies: dict[Hashable, Ints] = {}
        self._brief: dict[Hashable, int] = {}  # the copies that are let go, and their last turns
        self._releases: dict[int, list[int]] = defaultdict(list)
        self._turn = 0

    def runs(self) -> Iterator[list[Loop]]:
        """Each run in turn. After it, the cells that no later one reads can be given out again."""
        for turn, run in enumerate(self._runs):
            self._turn, self.stage = turn, run[0].runs_in
            yield run
            for key in [key for key, last in self._brief.items() if last < turn]:
                del self._brief[key]
                self._releases[turn].append(self._copies.pop(key).item(0))
            for start in self._releases.pop(turn, ()):
                self.memory.release(start, self.stage)

    def is_read_later(self, loop: Loop) -> bool:
        """Whether the loop's results are needed outside the present run."""
        position = self.program.position(loop)
        return position in self._kept or self._last_read[position] > self._turn

    def targets(self, loop: Loop, width: int) -> Ints:
        """The cells for a loop's results, in rows of this width. Wide ones are a row each."""
        ids, position = loop.ids.ravel(), self.program.position(loop)
        is_wide = self.is_wide.item(ids.item(0))
        if self.cell.item(ids.item(0)) < 0:
            stage = None if position in self._kept else self.stage
            cells = self.memory.rows(len(ids) if is_wide else len(ids) // width, width, stage)
            self.cell[ids] = cells[:, 0] if is_wide else cells.ravel()
            if stage is not None:
                self._releases[self._last_read[position]].append(cells.item(0))
        return self.cell[ids].reshape(-1, 1 if is_wide else width)

    def widened(self, ids: Ints) -> Ints:
        """For each number, the first of `tile` cells that hold it."""
        cells, is_narrow = self.cell[ids], ~self.is_wide[ids]
        if is_narrow.any():
            narrow, places = np.unique(ids[is_narrow], return_inverse=True)
            cells[is_narrow] = self.copy(narrow, self.cell[narrow], "spread")[places]
        return cells

    def in_rows(self, ids: Ints) -> Ints:
        """Cells that hold these numbers, side by side along the last axis."""
        cells = self.cell[ids]
        return cells if is_along(cells, 1) else self.copy(ids, cells, "narrow")

    def copy(self, ids: Ints, cells: Ints, kind: Literal["narrow", "wide", "spread"]) -> Ints:
        """The cells of a copy, in order, of the `cells` that hold these numbers.

        A "wide" copy takes a tile's cells from each, and "spread" makes narrow numbers wide.
        """
        key = kind, self.stage, ids.shape, cells.shape, ids.tobytes()
        if key not in self._copies:
            stage = self.program.stage(ids)
            # Weights, and what an earlier stage makes, are copied once for all their readers.
            is_brief = stage is self.stage and self.program.sources(ids) != {0}
            if kind == "narrow":
                made = self.memory.gather(stage, cells.reshape(-1, cells.shape[-1]), is_brief)
            else:
                made = self.memory.rows(cells.size, self.tile, stage if is_brief else None)[:, 0]
                self.memory.move(stage, cells, made, self.tile, spread=kind == "spread")
            self._copies[key] = made.reshape(cells.shape)
        else:
            is_brief = key in self._brief
        if is_brief:
            self._brief[key] = self._turn
        return self._copies[key]

    def _place(self, ids: Ints, width: int = 1) -> int:
        start = self.memory.allocate(ids.size * width + self.machine.lanes)
        self.cell[ids] = start + np.arange(ids.size) * width
        return start

    def _place_leaves(self, gradients: Ints) -> None:
        program, memory, trained = self.program, self.memory, len(gradients)
        for position in sorted(program.sources(gradients)):
            ids = program.loops[position].ids
            if ids.ndim == 1:
                self._place(ids)
            else:
                self.cell[ids] = memory.rows(ids[..., 0].size, ids.shape[2]).reshape(ids.shape)
        self.weights = memory.size + -memory.size % memory.lanes
        memory.size = 2 * self.weights
        self.cell[:trained] = self.cell[gradients] + self.weights
        self._place(program.shared[trained:])
        self._place(np.array(list(program.numbers)))
        self.cell[self.padding[ops.total]] = memory.zeros = memory.allocate(memory.lanes)
        self.batch_size = memory.allocate(1)

        # The driver copies a tile's rows to `inbox`, one after another.
        columns = program.columns
        self.inbox = memory.allocate(len(columns) * self.tile + memory.lanes)
        cells = self.inbox + np.arange(len(columns) * self.tile).reshape(self.tile, -1).T
        if self.tile > 1:
            cells = memory.gather(Stage.ROW, cells, reuse=False)
        self.cell[columns] = cells[:, 0]


def _of_their_own(program: Loops, gradients: Ints) -> Ints:
    """The same numbers, each with an id that is no other's and is made after the rows."""
    is_fit = np.zeros(len(gradients), bool)
    is_fit[np.unique(gradients, return_index=True)[1]] = True
    unfit = np.flatnonzero(~is_fit | (program.stages(gradients) != Stage.TOTAL))
    gradients = gradients.copy()
    if len(unfit):
        gradients[unfit] = program.add(ops.identity, (gradients[unfit],), unfit.shape, Stage.TOTAL)
    return gradients
