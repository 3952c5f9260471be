"""The cells of a program, the calls of its kernels, and the copies that line operands up."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from autograd_lite.compiler.backend.kernels import Instruction, Kernel, Map, Port, Starts, Transpose
from autograd_lite.compiler.loops import NONE, Ints, Stage
from autograd_lite.engine import ops


class Call(NamedTuple):
    """One call of a kernel.

    If `per_row`, its depth is so many for each row of the tile, and a tile that is not full may
    have another `extra` table.
    """

    kernel: Kernel
    table: Ints
    extra: Ints = NONE
    depth: int = 0
    per_row: bool = False
    extra_if_not_full: Ints = NONE


class Memory:
    """Hands out cells, and takes them back so that the next numbers land in a warm cache."""

    def __init__(self, lanes: int) -> None:
        self.lanes, self.size = lanes, 0
        self.zeros = -1  # the start of a vector of them
        self.calls: dict[Stage, list[Call]] = {stage: [] for stage in Stage}
        self._sizes: dict[int, int] = {}
        self._free: dict[tuple[Stage | None, int], list[int]] = defaultdict(list)

    def padded(self, count: int) -> int:
        """The cells that a row takes. Several numbers fill whole vectors."""
        return -(-count // self.lanes) * self.lanes if count > 1 else count

    def allocate(self, count: int, stage: Stage | None = None) -> int:
        """The first of `count` cells. With a stage, they may be some that it no longer needs."""
        count = self.padded(count)
        if free := self._free[stage, count]:
            return free.pop()
        start = self.size + (-self.size % self.lanes if count > 1 else 0)
        self.size, self._sizes[start] = start + count, count
        return start

    def release(self, start: int, stage: Stage) -> None:
        """Let later kernels of this stage overwrite an allocation."""
        self._free[stage, self._sizes[start]].append(start)

    def rows(self, height: int, width: int, stage: Stage | None = None) -> Ints:
        """New cells for a matrix, whose rows start on a vector's boundary."""
        stride = self.padded(width)
        start = self.allocate(height * stride, stage)
        return start + np.arange(height)[:, None] * stride + np.arange(width)

    def move(
        self, stage: Stage, sources: Ints, targets: Ints, width: int, spread: bool = False
    ) -> None:
        """Copy `width` cells from each source to its target, or `spread` one cell over them."""
        step = Instruction(ops.identity, (Port(0, not spread),), Port(1, True))
        kernel = Map((step,), 2, width, self.lanes if width > 1 else 1)
        self.calls[stage].append(Call(kernel, np.stack([sources.ravel(), targets.ravel()], 1)))

    def gather(self, stage: Stage, sources: Ints, reuse: bool) -> Ints:
        """Copy any matrix of cells to new rows, in the quickest way that their order allows."""
        (height, width), lanes = sources.shape, self.lanes
        stride = self.padded(width)
        start = self.allocate(height * stride + lanes, stage if reuse else None)
        targets = start + np.arange(height)[:, None] * stride + np.arange(width)

        sources = np.where(sources == self.zeros, self.zeros + np.arange(width) % lanes, sources)

        # A vector is moved whole, and the next one overwrites what it brought too much.
        gaps, first = np.diff(sources), np.ones((height, 1), bool)
        plans = [
            (_piece_starts(np.hstack([first, gaps != gap]).ravel(), lanes), not gap)
            for gap in (1, 0)
        ]
        starts, spread = min(plans, key=lambda plan: len(plan[0]))
        tops = _piece_starts(np.append(True, (np.diff(sources, axis=0) != 1).any(1)), lanes)
        if len(tops) * stride < len(starts) and width > 1:
            self._transpose(stage, sources, targets, tops)
        elif 1.5 * len(starts) < sources.size:
            self.move(stage, sources.ravel()[starts], targets.ravel()[starts], lanes, spread)
        else:
            self.move(stage, sources, targets, 1)
        return targets

    def _transpose(self, stage: Stage, sources: Ints, targets: Ints, tops: Ints) -> None:
        """From each of the rows `tops` down to the next, a column's cells lie side by side."""
        lanes, width = self.lanes, sources.shape[1]
        columns = np.minimum(np.arange(self.padded(width)), width - 1).reshape(-1, lanes)
        heights = np.diff(tops, append=len(sources))
        for kept in np.unique(heights).tolist():
            chosen = tops[heights == kept]
            written = targets[:, ::lanes][chosen[:, None] + np.arange(kept)].swapaxes(1, 2)
            (read, write), table = tabulate(sources[chosen][:, columns], written)
            self.calls[stage].append(Call(Transpose(read, write, table.shape[1]), table))


def is_along(cells: Ints, gap: int) -> bool:
    """Whether each cell is `gap` after the one before it, along the last axis."""
    return bool((cells[..., 1:] - cells[..., :-1] == gap).all())


def _piece_starts(begins_run: Ints, longest: int) -> Ints:
    """Where each piece begins, if the runs are cut into pieces no longer than `longest`."""
    places = np.arange(len(begins_run))
    return np.flatnonzero((places - np.maximum.accumulate(places * begins_run)) % longest == 0)


def tabulate(*parts: Ints) -> tuple[list[Starts], Ints]:
    """A table with a record for each block, and how to get each part's cells from a record.

    A part has its cells along its last axis. If their gaps are the same in every block, the first
    cell is enough.
    """
    grid = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    starts: list[Starts] = []
    columns: list[Ints] = []
    for part in parts:
        cells = np.broadcast_to(part, (*grid, part.shape[-1])).reshape(-1, part.shape[-1])
        gaps = cells - cells[:, :1]
        if (gaps == gaps[0]).all():
            starts.append(tuple((len(columns), gap) for gap in gaps[0].tolist()))
            columns.append(cells[:, 0])
        else:
            starts.append(tuple((len(columns) + i, 0) for i in range(len(cells.T))))
            columns.extend(cells.T)
    return starts, np.stack(columns, 1)
