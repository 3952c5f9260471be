"""Pass 6: give every node its cells, and turn each group of nodes into a kernel.

Rows are taken a tile at a time. A node that differs from row to row gets a cell for each row of
the tile, and vectors run across those rows. For all other nodes, and when a tile is a single row,
vectors run across the members of a group. An operand that is not evenly spaced is copied first.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd_lite.compiler.graph import Graph, Stage, batch_size, row_dot
from autograd_lite.compiler.group import find_groups, is_long_dot
from autograd_lite.compiler.kernels import Copy, Dot, Kernel, Map, Product, Step, Transpose, View
from autograd_lite.engine import ops

Cells = NDArray[np.int64]

# LLVM's time grows faster than the length of a function, so a longer `Map` is cut in two.
LONGEST_MAP = 250


class Layout:
    """A program's cells, and the kernels of each stage.

    The outputs land in `output_cells`, side by side unless `trained` is given. Then the first
    `trained` leaves are arranged as their loops read them, in the first `weights` cells, and
    their gradients, which are the outputs after the first, in the same way from `gradients` on.
    """

    def __init__(self, graph: Graph, lanes: int, tile: int, trained: int = 0) -> None:
        self.graph, self.lanes, self.tile = graph, lanes, tile
        self.size = 0
        self.cell = [-1] * len(graph.nodes)
        self.constants: dict[int, float] = {}
        self.kernels: dict[Stage, list[Kernel]] = {stage: [] for stage in Stage}
        self._copies: dict[tuple[Any, ...], View] = {}
        self._steps: dict[tuple[int, ...], Step] = {}  # by the nodes that each computes
        self._home: dict[int, Map] = {}
        self._read: set[int] = set()

        groups = find_groups(graph)
        self._place_leaves(groups, trained)
        self._place_outputs(trained)
        for group in groups:
            # In the order of their operands' cells, members are most likely to read them evenly.
            group.sort(key=lambda i: [self.cell[arg] for arg in graph.nodes[i].args])
            first = graph.nodes[group[0]]
            if first.op is row_dot:
                self._add_row_sums(group)
            elif is_long_dot(first):
                self._add_dots(group)
            else:
                self._add_step(group)
        self._deliver_outputs()

    def allocate(self, count: int) -> int:
        """The first of `count` new cells. Several start on a vector's boundary and end on one."""
        start = self._padded(self.size) if count > 1 else self.size
        self.size = start + (self._padded(count) if count > 1 else count)
        return start

    def _padded(self, count: int) -> int:
        return -(-count // self.lanes) * self.lanes

    def _place(self, nodes: Sequence[int], width: int = 1) -> int:
        start = self.allocate(len(nodes) * width)
        for n, i in enumerate(nodes):
            self.cell[i] = start + n * width
        return start

    def _place_leaves(self, groups: list[list[int]], trained: int) -> None:
        graph, waiting = self.graph, set(range(trained))
        dots = [group for group in groups if graph.nodes[group[0]].op is ops.dot]
        for group in sorted(dots, key=lambda group: len(group) == 1) if trained else ():
            operands = [graph.nodes[i].args for i in group]
            n = len(operands[0]) // 2
            runs = zip(*operands, strict=True) if len(group) > 1 else [operands[0][:n]]
            for run in runs:
                if waiting.issuperset(run) and len(set(run)) == len(run):
                    waiting.difference_update(run)
                    self._place(run)
        self._place(sorted(waiting))
        self.weights = self.size = self._padded(self.size)
        self._place(range(trained, graph.shared))

        # The driver copies a tile's rows to `inbox`, one after another.
        self.inbox = columns = self._place(range(graph.shared, graph.leaves), self.tile)
        if self.tile > 1:
            self.inbox = self.allocate(self.tile * graph.columns)
            source, target = View(self.inbox, (graph.columns, 1)), View(columns, (self.tile, 1))
            self.kernels[Stage.ROW].append(Transpose((self.tile, graph.columns), source, target))

        self.batch_size = self.allocate(1)
        for i, node in enumerate(graph.nodes[graph.leaves :], graph.leaves):
            if node.op is batch_size:
                self.cell[i] = self.batch_size
            elif node.number is not None:
                self.constants[self._place([i])] = node.number

    def _place_outputs(self, trained: int) -> None:
        """Outputs that differ from row to row get a cell for each row of the tile."""
        outputs = self.graph.outputs
        self.output_width = max(map(self._width, outputs))
        if trained:
            self.gradients = self.allocate(self.weights)
            slopes = [self.gradients + cell for cell in self.cell[:trained]]
            self.output_cells = [self.allocate(1), *slopes]
        else:
            start = self.allocate(len(outputs) * self.output_width)
            self.output_cells = [start + n * self.output_width for n in range(len(outputs))]
        self.size += self.lanes  # for the last vector that is written straight to an output
        self._destination = dict(zip(outputs, self.output_cells, strict=True))

    def _width(self, node: int) -> int:
        return self.tile if self.graph.stages[node] is Stage.ROW else 1

    def _add_step(self, group: list[int]) -> None:
        """Join the group to the last `Map` if it can read that one's results from registers."""
        stage, width = self.graph.stages[group[0]], self._width(group[0])
        kernels, shape = self.kernels[stage], (len(group), width) if width > 1 else (1, len(group))
        slots = list(zip(*(self.graph.nodes[i].args for i in group), strict=True))
        last = kernels[-1] if kernels else None

        def from_last(slot: tuple[int, ...]) -> bool:
            return any(self._home.get(i) is last for i in slot)

        views = {
            s: self._operand(s, width) for s in slots if not (s in self._steps and from_last(s))
        }
        if not (
            isinstance(last, Map)
            and last is kernels[-1]  # no operand had to be copied
            and last.shape == shape
            and len(last.steps) < LONGEST_MAP
            and not any(map(from_last, views))
        ):
            views = {slot: self._operand(slot, width) for slot in slots}
            kernels.append(last := Map(shape))
        operands = [views[slot] if slot in views else self._steps[slot] for slot in slots]
        target = View(self._place(group, width), (width, 1))
        self._steps[tuple(group)] = step = Step(self.graph.nodes[group[0]].op, operands, target)
        self._home.update(dict.fromkeys(group, last))
        last.steps.append(step)

    def _operand(self, nodes: tuple[int, ...], width: int) -> View | float:
        if len(set(nodes)) > 1:
            return self._view(np.array(nodes), width)
        self._read.add(nodes[0])
        number = self.graph.nodes[nodes[0]].number
        across_rows = int(self._width(nodes[0]) > 1)
        return View(self.cell[nodes[0]], (0, across_rows)) if number is None else number

    def _add_dots(self, group: list[int]) -> None:
        stage, width = self.graph.stages[group[0]], self._width(group[0])
        operands = np.array([self.graph.nodes[i].args for i in group])
        n, has_bias = divmod(operands.shape[1], 2)
        is_lone = len(group) * width == 1
        sides = operands[0] if is_lone else operands
        left, right = self._view(sides[..., :n], width), self._view(sides[..., n : 2 * n], width)
        start = self._view(operands[:, -1], width) if has_bias else None
        shape = (len(group), width) if width > 1 else (1, len(group))
        target = View(self._place(group, width), (width, 1))
        views = left, right, start, target
        self.kernels[stage].append(Dot(n, *views) if is_lone else Product(shape, n, *views))

    def _add_row_sums(self, group: list[int]) -> None:
        """Σ over rows of a × b, for every a and b of the group, with the vectors across the a."""
        pairs = [self.graph.nodes[i].args for i in group]
        firsts, seconds = (
            sorted(set(side), key=self.cell.__getitem__) for side in zip(*pairs, strict=True)
        )
        a, b = self._view(np.array(firsts), self.tile), self._view(np.array(seconds), self.tile)
        if self.tile > 1:  # turn the a, so that the rows are the middle axis
            cells = a.base + np.arange(self.tile)[:, None] + a.strides[0] * np.arange(len(firsts))
            a, b = self._even(cells[None], Stage.ROW), View(b.base, (*b.strides, 0))
        else:
            a, b = View(a.base, (0, *a.strides)), View(b.base, (b.strides[1], 0, 0))

        sums = dict(zip(pairs, group, strict=True))
        grid = [[sums[first, second] for first in firsts] for second in seconds]
        target = self._in_place(grid) or self._new_matrix(len(seconds), len(firsts))
        for row, nodes in enumerate(grid):
            for column, i in enumerate(nodes):
                self.cell[i] = target.base + row * target.strides[0] + column
        shape = len(seconds), len(firsts)
        self.kernels[Stage.ROW].append(Product(shape, None, b, a, None, target))

    def _new_matrix(self, height: int, width: int) -> View:
        stride = self._padded(width) if width > 1 else 1
        return View(self.allocate(height * stride), (stride, 1))

    def _in_place(self, grid: list[list[int]]) -> View | None:
        """Where these outputs are to end up, if a kernel can write them straight there."""
        cells = np.array([[self._destination.get(i, -1) for i in row] for row in grid])
        view, width = _spacing(cells), cells.shape[1]
        if view is None or cells.min() < 0 or view.strides[1] != 1:
            return None
        spill = cells[:, :1] + np.arange(width, self._padded(width))
        return None if np.isin(spill, self.output_cells).any() else view

    def _deliver_outputs(self) -> None:
        self._read.update(self.graph.outputs)
        moves: dict[int, list[tuple[int, int]]] = {1: [], self.tile: []}
        for i, target in zip(self.graph.outputs, self.output_cells, strict=True):
            width = self._width(i)
            if self.cell[i] != target:
                copies = range(self.output_width // width)
                moves[width] += [(self.cell[i], target + copy) for copy in copies]
        for width, pairs in moves.items():
            if pairs:
                sources, targets = zip(*pairs, strict=True)
                self.kernels[Stage.TOTAL].append(Copy(sources, targets, width))
        for nodes, step in self._steps.items():
            if self._read.isdisjoint(nodes):
                step.target = None

    def _view(self, nodes: Cells, width: int) -> View:
        """How a kernel of this width reads `nodes[member]`, or `nodes[member, k]`."""
        flat: list[int] = nodes.ravel().tolist()
        self._read.update(flat)
        cells = np.reshape(list(map(self.cell.__getitem__, flat)), nodes.shape)
        if width > 1:
            cells = _collapse(cells)[..., None] + np.arange(self._width(flat[0]))
        else:
            cells = cells.T[None]
        return self._even(cells, self.graph.stages[flat[0]])

    def _even(self, cells: Cells, stage: Stage) -> View:
        """A view of these cells if vectors can be loaded from them, and otherwise of a copy."""
        cells = _collapse(cells)
        view = _spacing(cells)
        if view and view.strides[-1] in (0, 1):
            return view
        key = cells.shape, cells.tobytes()
        if key not in self._copies:
            rows = cells.reshape(-1, cells.shape[-1])
            (height, width), target = rows.shape, self._new_matrix(*rows.shape)
            copy = target.base + np.arange(height)[:, None] * target.strides[0] + np.arange(width)
            flipped = _spacing(rows.T)
            kernel: Kernel
            if flipped and flipped.strides[1] == 1:
                kernel = Transpose((width, height), flipped, target)
            elif (np.diff(rows) == 1).all():
                kernel = Copy(rows[:, 0].tolist(), copy[:, 0].tolist(), width)
            else:
                kernel = Copy(rows.ravel().tolist(), copy.ravel().tolist(), 1)
            self.kernels[stage].append(kernel)
            self._copies[key] = self._even(copy.reshape(cells.shape), stage)
        return self._copies[key]


def _collapse(cells: Cells) -> Cells:
    """Cut to length 1 every axis along which nothing changes."""
    for axis in range(cells.ndim):
        first = cells.take([0], axis)
        if (cells == first).all():
            cells = first
    return cells


def _spacing(cells: Cells) -> View | None:
    """The cells as a view, if they are evenly spaced along every axis."""
    strides = []
    for axis in range(cells.ndim):
        gaps = np.diff(cells, axis=axis)
        strides.append(int(gaps.flat[0]) if gaps.size else 0)
        if (gaps != strides[-1]).any():
            return None
    return View(int(cells.flat[0]), tuple(strides))
