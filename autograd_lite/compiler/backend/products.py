"""Turn a loop of dots into a call of a kernel, in blocks that fill the registers."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from autograd_lite.compiler.backend.kernels import Fold, Product
from autograd_lite.compiler.backend.layout import Layout
from autograd_lite.compiler.backend.memory import Call, is_along, tabulate
from autograd_lite.compiler.loops import NONE, Ints, Loop
from autograd_lite.engine import ops

# A block may need a pointer for each row and column. A single row can be a little longer.
POINTERS = 11
LONGEST_ROW = 14


def product_calls(layout: Layout, loop: Loop, is_wide: bool) -> list[Call]:
    """The calls for a loop of dots."""
    (left, right), (batches, height, width) = loop.operands, loop.ids.shape
    tile, lanes = layout.tile, layout.machine.lanes
    if is_wide and not loop.over_rows:
        return _across_rows(layout, loop)
    if width == 1 and not loop.over_rows:
        return [fold_call(layout, loop, left.shape[2], list(map(layout.in_rows, loop.operands)))]

    # The cells [b, i, k] and [b, k, j].
    lefts, right = _separable(layout, left), right.swapaxes(1, 2)
    rights = layout.cell.take(right)
    if is_wide:  # the rows of the tile are more terms of the sum
        rows = np.arange(tile)
        lefts = (lefts[..., None] + rows * layout.is_wide[left].any()).reshape(batches, height, -1)
        rights = rights[:, :, None] + rows[:, None] * layout.is_wide[right][:, :, None]
        rights = rights.reshape(batches, -1, width)
    if not (is_along(rights, 1) and _is_separable(rights.swapaxes(1, 2))):
        rights = layout.copy(right, rights, "narrow")
    targets = layout.targets(loop, width).reshape(loop.ids.shape)[..., ::lanes]
    return _in_blocks(layout, loop, lefts, rights.swapaxes(1, 2)[:, ::lanes], targets)


def fold_call(layout: Layout, loop: Loop, counts: Ints | int, factors: Sequence[Ints]) -> Call:
    """The call for sums or peaks of so many terms, whose factors' cells lie side by side."""
    columns = np.broadcast_arrays(counts, *(factor[..., 0] for factor in factors))
    table = np.stack([x.ravel() for x in (layout.targets(loop, loop.ids.size), *columns)], 1)
    op = ops.total if loop.op is ops.dot else loop.op
    return Call(Fold(op, len(factors), layout.machine.lanes), table)


def _across_rows(layout: Layout, loop: Loop) -> list[Call]:
    (left, right), lanes = loop.operands, layout.machine.lanes
    targets: Ints = layout.targets(loop, layout.tile).reshape(loop.ids.shape)
    if not layout.is_wide[right].any():
        left, right, targets = right, left, targets.swapaxes(1, 2)
    lefts, rights = _separable(layout, left), _separable(layout, right)
    chunks = np.arange(0, layout.tile, lanes)
    if layout.is_wide[left].any():  # each vector of rows is then a product of its own
        lefts, rights, targets = (
            np.add.outer(chunks, x).reshape(-1, *x.shape[1:]) for x in (lefts, rights, targets)
        )
    else:
        rights = (rights[:, :, None] + chunks[:, None]).reshape(len(rights), -1, rights.shape[2])
        targets = np.add.outer(targets, chunks).reshape(*lefts.shape[:2], -1)
    return _in_blocks(layout, loop, lefts, rights, targets)


def _is_separable(cells: Ints) -> bool:
    """Whether cells[b, i, k] is a start for each b and i, plus an offset for each k."""
    return bool((cells - cells[..., :1] == cells[0, 0] - cells[0, 0, 0]).all())


def _separable(layout: Layout, ids: Ints) -> Ints:
    is_wide = layout.is_wide[ids].any()
    cells = layout.widened(ids) if is_wide else layout.cell[ids]
    return (
        cells if _is_separable(cells) else layout.copy(ids, cells, "wide" if is_wide else "narrow")
    )


def _in_blocks(layout: Layout, loop: Loop, lefts: Ints, rights: Ints, targets: Ints) -> list[Call]:
    """The calls that put Σ over k of lefts[b, i, k] × rights[b, j, k] in targets[b, i, j]."""
    per_row, (_, height, width) = loop.over_rows and layout.tile > 1, targets.shape
    lanes = 1 if loop.over_rows and loop.ids.shape[2] == 1 else layout.machine.lanes
    left_is_vector = not loop.over_rows and all(layout.is_wide[x].any() for x in loop.operands)

    offsets = np.stack([side[0, 0] - side[0, 0, 0] for side in (lefts, rights)], 1)
    depth = loop.operands[0].shape[2]
    # A tile that is not full takes the terms row by row, and so can stop early.
    by_row = offsets.reshape(depth, -1, 2).swapaxes(0, 1).reshape(-1, 2)
    strides = offsets[min(1, len(offsets) - 1)]
    is_even = (np.array([offsets, by_row]) == np.outer(range(len(offsets)), strides)).all()
    terms = None if per_row else depth, tuple(strides.tolist()) if is_even else ()

    calls, (down, across) = [], _block_size(height, width, layout.machine.registers)
    for j, i in product(_blocks(width, across), _blocks(height, down)):
        starts, table = tabulate(
            lefts[..., 0][:, None, i],
            rights[..., 0][:, j][:, :, None],
            targets[..., 0][:, None, i],
            (targets[:, 0] - targets[:, 0, :1])[:, j][:, :, None],
        )
        kernel = Product(
            tuple(starts), table.shape[1], *terms, lanes, left_is_vector, loop.over_rows
        )
        calls.append(Call(kernel, table, offsets, depth, per_row, by_row if per_row else NONE))
    return calls


def _block_size(height: int, width: int, registers: int) -> tuple[int, int]:
    def cycles(block: tuple[int, int]) -> float:
        """For one term. A block waits for its products, for its loads or for the term before."""
        down, across = block
        each = max(down * across, down + across + 2, 8) + (down + across) / 4
        return -(-height // down) * -(-width // across) * each

    sizes = product(range(1, min(height, POINTERS) + 1), range(1, min(width, LONGEST_ROW) + 1))
    fitting = [(i, j) for i, j in sizes if i == 1 or (i + j <= POINTERS and i * j + j < registers)]
    return min(fitting, key=cycles)


def _blocks(extent: int, size: int) -> list[Ints]:
    """The places in each whole block, a row for each, and then those that are left."""
    whole, rest = np.split(np.arange(extent), [extent - extent % size])
    return [part for part in (whole.reshape(-1, size), rest[None]) if part.size]
