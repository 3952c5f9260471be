"""Give every number its cells, and turn each run of loops into a call of a kernel.

Rows are taken a tile at a time. A number that differs from row to row is then wide: it has a cell
for each row of the tile, and vectors run across those rows. For all other numbers, and when a tile
is a single row, vectors run along the loop. An operand that does not suit is copied first.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from autograd_lite.compiler.backend.kernels import Fold, Indexed, Instruction, Map, Port, Reduce
from autograd_lite.compiler.backend.memory import Call, Memory
from autograd_lite.compiler.backend.shapes import (
    best_width,
    is_along,
    is_separable,
    product_call,
    wide_product_call,
)
from autograd_lite.compiler.graph import lookup
from autograd_lite.compiler.loops import Ints, Loop, Loops, Stage, scatter
from autograd_lite.compiler.passes.fuse import fuse
from autograd_lite.engine import ops

# A run of this many single numbers is unlike any other, so its cells are written into its code.
LONG_RUN = 24


class Machine(NamedTuple):
    """A processor: LLVM's names for it, the floats in a vector, and its vector registers."""

    cpu: str
    features: str
    lanes: int
    registers: int


class Layout:
    """A program's cells, and the calls of each stage.

    The `outputs` land side by side from the cell `first_output` on. If the first leaves have
    `gradients`, these lie in the first `weights` cells as their loops write them, and the leaves
    in the same way in the next `weights`.
    """

    def __init__(
        self, program: Loops, outputs: Ints, gradients: Ints, machine: Machine, tile: int
    ) -> None:
        self.program, self.machine, self.tile = program, machine, tile
        self.memory = Memory(machine.lanes)
        is_by_row = len(program.columns) and program.stage(outputs) is not Stage.TOTAL
        outputs = program.add(ops.identity, (outputs,), outputs.shape, Stage(bool(is_by_row)))
        gradients = self._of_their_own(gradients)
        runs = fuse(program, [outputs, gradients])

        self.cell = np.full(program.size, -1)
        stages = np.array([loop.stage for loop in program.loops])[program.owner[: program.size]]
        self._is_wide = (stages == Stage.ROW) & (tile > 1)
        self._place_leaves(gradients)
        self.output_width = tile if self._is_wide[outputs[0]] else 1
        self.first_output = self._place(outputs, self.output_width)

        self._last_read = {i: n for n, run in enumerate(runs) for x in run for i in x.sources}
        self._kept = program.sources(outputs) | program.sources(gradients)
        self._kept |= {
            i
            for run in runs
            for loop in run
            for i in loop.sources
            if program.loops[i].runs_in is not loop.runs_in or program.loops[i].over_rows
        }
        self._copies: dict[Hashable, tuple[Ints, bool]] = {}
        self._releases: dict[int, list[int]] = defaultdict(list)
        for self._turn, run in enumerate(runs):
            self._add_run(run)

    def _of_their_own(self, gradients: Ints) -> Ints:
        """The same numbers, each with an id that is no other's and is made after the rows."""
        program, gradients = self.program, gradients.copy()
        stages = np.array([loop.stage for loop in program.loops])[program.owner[gradients]]
        lacking = np.ones(len(gradients), bool)
        lacking[np.unique(gradients, return_index=True)[1]] = False
        if count := int((lacking := lacking | (stages != Stage.TOTAL)).sum()):
            gradients[lacking] = program.add(
                ops.identity, (gradients[lacking],), (count,), Stage.TOTAL
            )
        return gradients

    def _place(self, ids: Ints, width: int = 1, stage: Stage | None = None) -> int:
        start = self.memory.allocate(ids.size * width + self.machine.lanes * (stage is None), stage)
        self.cell[ids.ravel()] = start + np.arange(ids.size) * width
        return start

    def _place_leaves(self, gradients: Ints) -> None:
        program, memory, trained = self.program, self.memory, len(gradients)
        for position in sorted(program.sources(gradients)):
            ids = program.loops[position].ids
            if ids.ndim == 1:
                self._place(ids)
            else:
                self.cell[ids.ravel()] = memory.rows(
                    ids.size // ids.shape[-1], ids.shape[-1]
                ).ravel()
        self.weights = memory.size + -memory.size % memory.lanes
        memory.size = 2 * self.weights
        self.cell[:trained] = self.cell[gradients] + self.weights
        self._place(program.shared[trained:])
        self._place(np.array(list(program.numbers), np.int64))
        self.batch_size = memory.allocate(1)

        # The driver copies a tile's rows to `inbox`, one after another.
        columns = program.columns
        self.inbox = self._place(columns)
        if self.tile > 1:
            rows = np.add.outer(self.cell[columns], np.arange(self.tile) * len(columns))
            self.inbox = memory.allocate(rows.size + memory.lanes)
            rows += self.inbox - rows[0, 0]
            self.cell[columns] = memory.gather(Stage.ROW, rows, reuse=False)[:, 0]

    def _add_run(self, run: list[Loop]) -> None:
        loop, earlier = run[0], dict(self._copies)
        self._stage, self._used = loop.runs_in, set[Hashable]()
        is_wide = self.tile > 1 and loop.runs_in is Stage.ROW
        if loop.is_entrywise:
            call = self._map(run, is_wide)
        elif loop.op is ops.dot:
            call = self._product(loop, is_wide)
        elif loop.op in (lookup, scatter):
            call = self._indexed(loop, is_wide)
        else:
            call = self._reduce(loop, is_wide)
        self.memory.calls[self._stage].append(call)
        # A copy lasts until a run has no use for it, unless it was made in an earlier stage.
        for key, (_, is_brief) in earlier.items():
            if is_brief and key not in self._used:
                self._releases[self._turn].append(self._copies.pop(key)[0].item(0))
        for start in self._releases.pop(self._turn, ()):
            self.memory.release(start, self._stage)

    def _targets(self, loop: Loop, width: int) -> Ints:
        """The cells of a loop's results, in rows of this width. A wide number is a row."""
        ids = loop.ids.ravel()
        is_wide, position = self._is_wide.item(ids.item(0)), self.program.owner.item(ids.item(0))
        if self.cell.item(ids.item(0)) < 0:
            stage = None if position in self._kept or loop.over_rows else self._stage
            cells = self.memory.rows(len(ids) if is_wide else len(ids) // width, width, stage)
            self.cell[ids] = cells[:, 0] if is_wide else cells.ravel()
            if stage is not None:
                self._releases[self._last_read[position]].append(cells.item(0))
        return self.cell[ids].reshape(-1, 1 if is_wide else width)

    def _copy(self, ids: Ints, cells: Ints, how: str) -> Ints:
        """A copy of the matrix of `cells`, which hold these numbers. See `_widened` for `how`."""
        key = how, self._stage, ids.shape, cells.shape, ids.tobytes()
        self._used.add(key)
        if key not in self._copies:
            stage = self.program.stage(ids)
            is_brief = stage is self._stage
            if how == "gather":
                copy = self.memory.gather(stage, cells, reuse=is_brief)
            else:
                copy = self.memory.rows(cells.size, self.tile, stage if is_brief else None)
                self.memory.move(stage, cells, copy[:, 0], self.tile, spread=how == "spread")
            self._copies[key] = copy, is_brief
        return self._copies[key][0]

    def _widened(self, ids: Ints) -> Ints:
        """For each number, the first of `tile` cells that hold it."""
        cells, is_narrow = self.cell[ids], ~self._is_wide[ids]
        if is_narrow.any():
            narrow, places = np.unique(ids[is_narrow], return_inverse=True)
            cells[is_narrow] = self._copy(narrow, self.cell[narrow], "spread")[places, 0]
        return cells

    def _in_rows(self, ids: Ints) -> Ints:
        """Cells that hold these numbers, side by side along the last axis."""
        cells = self.cell[ids]
        if is_along(cells, 1):
            return cells
        return self._copy(ids, cells.reshape(-1, ids.shape[-1]), "gather").reshape(ids.shape)

    def _map(self, run: list[Loop], is_wide: bool) -> Call:
        program, size = self.program, len(run[0].ids)
        made = {loop.ids.item(0): n for n, loop in enumerate(run)}
        inputs = {
            x.tobytes(): x
            for loop in run
            for x in loop.operands
            if x.item(0) not in made and program.number(x) is None
        }
        width = self.tile if is_wide else 1
        if size > 1 and not is_wide:
            cells = [self.cell[x] for x in inputs.values()]
            width = best_width(cells, size, [loop.op for loop in run], self.machine.lanes)
        is_fixed, columns = size == 1 and len(run) >= LONG_RUN, list[Ints]()

        def port(starts: Ints, is_vector: bool) -> Port:
            if is_fixed:
                return Port(starts.item(0), is_vector, is_fixed=True)
            columns.append(starts.ravel())
            return Port(len(columns) - 1, is_vector)

        def read(ids: Ints) -> Port:
            if is_wide and self._is_wide[ids].any():
                return port(self._widened(ids), True)
            if is_wide or width == 1:
                return port(self.cell[ids], False)
            rows = ids.reshape(-1, width)
            if is_along(rows, 0):
                return port(self.cell[rows[:, 0]], False)
            if (rows == rows[0]).all():
                return port(self._in_rows(rows[:1])[:, 0].repeat(len(rows)), True)
            return port(self._in_rows(rows)[:, 0], True)

        ports = {key: read(ids) for key, ids in inputs.items()}
        instructions = []
        for loop in run:
            operands = tuple(
                made[x.item(0)]
                if x.item(0) in made
                else ports.get(x.tobytes()) or repr(program.number(x))
                for x in loop.operands
            )
            position = program.owner.item(loop.ids.item(0))
            is_stored = position in self._kept or self._last_read[position] > self._turn
            target = port(self._targets(loop, width)[:, 0], True) if is_stored else None
            instructions.append(Instruction(loop.op, operands, target))
        table = np.stack(columns or [np.zeros(1, np.int64)], 1)
        lanes = self.machine.lanes if width > 1 else 1
        return Call(Map(tuple(instructions), table.shape[1], width, lanes), table)

    def _reduce(self, loop: Loop, is_wide: bool) -> Call:
        [terms], lanes = loop.operands, self.machine.lanes
        count, depth = terms.shape
        if is_wide:
            table = np.hstack([self._targets(loop, self.tile), self._widened(terms)])
            return Call(Reduce(loop.op, self.tile // lanes, lanes), table, depth=depth)
        cells = self.cell[terms]
        breaks = np.flatnonzero((np.diff(cells, axis=0) != 1).any(1)) + 1
        width = int(np.gcd.reduce(np.append(breaks, count)))
        if width < lanes // 2 + 1 and is_along(cells, 1):
            return self._fold(loop, [cells])
        targets, step = self._targets(loop, width), lanes if width > 1 else 1
        table = np.dstack([targets[..., None], cells.reshape(-1, width, depth)])[:, ::step]
        return Call(Reduce(loop.op, 1, step), table, depth=depth)

    def _fold(self, loop: Loop, factors: Sequence[Ints]) -> Call:
        """`factors` are cells, side by side along their last axis."""
        starts = np.broadcast_arrays(*(factor[..., 0] for factor in factors))
        table = np.stack([x.ravel() for x in (self._targets(loop, loop.ids.size), *starts)], 1)
        op = ops.total if loop.op is ops.dot else loop.op
        return Call(Fold(op, len(factors), factors[0].shape[-1], self.machine.lanes), table)

    def _separable(self, ids: Ints, is_wide: bool) -> Ints:
        """Cells for ids[b, i, k] in which each k has one offset, whatever b and i are."""
        cells = self._widened(ids) if is_wide else self.cell[ids]
        if is_separable(cells):
            return cells
        if is_wide:
            return self._copy(ids, cells, "wide")[:, 0].reshape(ids.shape)
        return self._copy(ids, cells.reshape(-1, ids.shape[2]), "gather").reshape(ids.shape)

    def _vectors(self, ids: Ints, cells: Ints) -> Ints:
        """From the cells [b, k, j] of these numbers, the cells [b, vector, k] of their vectors."""
        if not (is_along(cells, 1) and is_separable(cells.swapaxes(1, 2))):
            cells = self._copy(ids, cells.reshape(-1, cells.shape[2]), "gather").reshape(
                cells.shape
            )
        return cells.swapaxes(1, 2)[:, :: self.machine.lanes]

    def _product(self, loop: Loop, is_wide: bool) -> Call:
        (left, right), machine, tile = loop.operands, self.machine, self.tile
        (batches, height, width), lanes = loop.ids.shape, machine.lanes
        wide_left = is_wide and bool(self._is_wide[left].any())
        if is_wide and not loop.over_rows:
            targets = self._targets(loop, tile).reshape(loop.ids.shape)
            if not self._is_wide[right].any():
                left, right, targets, wide_left = right, left, targets.swapaxes(1, 2), False
            lefts, rights = self._separable(left, wide_left), self._separable(right, True)
            return wide_product_call(
                lefts, rights, targets, wide_left, tile, machine.registers, lanes
            )

        if width == 1 and not loop.over_rows:
            return self._fold(loop, [self._in_rows(left), self._in_rows(right)])
        lefts, right = self._separable(left, wide_left), right.swapaxes(1, 2)
        rights = self.cell.take(right)
        if is_wide:  # the rows of the tile are more terms of the sum
            rows = np.arange(tile)
            lefts = (lefts[:, :, None] + rows[:, None] * wide_left).reshape(batches, height, -1)
            rights = rights[:, :, None] + rows[:, None] * self._is_wide[right][:, :, None]
            rights = rights.reshape(batches, -1, width)
        rights = self._vectors(right, rights)
        if is_wide:  # row by row, so that a tile that is not full can stop early
            rights = rights.reshape(batches, -1, left.shape[2], tile).swapaxes(2, 3)
            rights = rights.reshape(batches, -1, lefts.shape[2])
        targets = self._targets(loop, width).reshape(loop.ids.shape)[..., ::lanes]
        lanes = lanes if width > 1 else 1
        call = product_call(
            lefts, rights, targets, machine.registers, lanes, accumulates=loop.over_rows
        )
        return call._replace(depth=left.shape[2], per_row=is_wide)

    def _indexed(self, loop: Loop, is_wide: bool) -> Call:
        index, other = loop.operands
        read = self._widened if is_wide else self.cell.__getitem__
        by_row = is_wide and bool(self._is_wide[other if loop.op is lookup else loop.ids].any())
        row = self.tile if self._is_wide[loop.ids.item(0)] else loop.ids.shape[2]
        targets = self._targets(loop, row)
        if loop.op is lookup:
            tables, others = read(other) if by_row else self.cell[other], targets
        else:
            tables, others = targets.reshape(loop.ids.shape), read(other)
            zero = Instruction(ops.identity, ("0.0",), Port(0, True))
            clear = Map((zero,), 1, row, self.machine.lanes if row > 1 else 1)
            self.memory.calls[Stage.SHARED if loop.over_rows else self._stage].append(
                Call(clear, targets[:, 0])
            )
        batches, height, width = tables.shape
        starts = np.arange(batches).repeat(index.shape[1]) * height * width
        table = np.column_stack([read(index).ravel(), starts, others.reshape(-1, width)])
        return Call(Indexed(loop.op is scatter, height, width, by_row), table, tables, 1, is_wide)
