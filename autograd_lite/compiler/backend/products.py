"""Turn a loop of dots into a call of a kernel, in blocks that fill the registers."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from autograd_lite.compiler.backend.kernels import Fold, Product
from autograd_lite.compiler.backend.layout import Layout
from autograd_lite.compiler.backend.memory import Call, is_along
from autograd_lite.compiler.loops import Ints, Loop
from autograd_lite.engine import ops

# How many rows and columns a block can keep pointers to.
POINTERS = 10


def product_call(layout: Layout, loop: Loop, is_wide: bool) -> Call:
    """The call for a loop of dots."""
    (left, right), (batches, height, width) = loop.operands, loop.ids.shape
    tile, lanes = layout.tile, layout.machine.lanes
    if is_wide and not loop.over_rows:
        return _across_rows(layout, loop)
    if width == 1 and not loop.over_rows:
        return fold_call(layout, loop, left.shape[2], [layout.in_rows(left), layout.in_rows(right)])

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
    call = _in_blocks(
        layout, loop, lefts, rights.swapaxes(1, 2)[:, ::lanes], targets, lanes if width > 1 else 1
    )
    if not is_wide:
        return call
    # A tile that is not full takes the terms row by row, and so can stop early.
    by_row = call.extra.reshape(-1, tile, 2).swapaxes(0, 1)
    return call._replace(depth=left.shape[2], per_row=True, extra_if_not_full=by_row)


def fold_call(layout: Layout, loop: Loop, counts: Ints | int, factors: Sequence[Ints]) -> Call:
    """The call for sums or peaks of so many terms, whose factors' cells lie side by side."""
    columns = np.broadcast_arrays(counts, *(factor[..., 0] for factor in factors))
    table = np.stack([x.ravel() for x in (layout.targets(loop, loop.ids.size), *columns)], 1)
    op = ops.total if loop.op is ops.dot else loop.op
    return Call(Fold(op, len(factors), layout.machine.lanes), table)


def _across_rows(layout: Layout, loop: Loop) -> Call:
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
        return _in_blocks(layout, loop, lefts, rights, targets, lanes, left_is_vector=True)
    rights = (rights[:, :, None] + chunks[:, None]).reshape(len(rights), -1, rights.shape[2])
    targets = np.add.outer(targets, chunks).reshape(*lefts.shape[:2], -1)
    return _in_blocks(layout, loop, lefts, rights, targets, lanes)


def _is_separable(cells: Ints) -> bool:
    """Whether cells[b, i, k] is a start for each b and i, plus an offset for each k."""
    return bool((cells - cells[..., :1] == cells[0, 0] - cells[0, 0, 0]).all())


def _separable(layout: Layout, ids: Ints) -> Ints:
    is_wide = layout.is_wide[ids].any()
    cells = layout.widened(ids) if is_wide else layout.cell[ids]
    return (
        cells if _is_separable(cells) else layout.copy(ids, cells, "wide" if is_wide else "narrow")
    )


def _in_blocks(
    layout: Layout,
    loop: Loop,
    lefts: Ints,
    rights: Ints,
    targets: Ints,
    lanes: int,
    left_is_vector: bool = False,
) -> Call:
    """The call that puts Σ over k of lefts[b, i, k] × rights[b, j, k] in targets[b, i, j]."""
    batches, height, width = map(int, targets.shape)

    def cycles(block: tuple[int, int]) -> float:
        down, across = block
        each = max(down * across, down + across + 2, 8) + (down + across) / 4
        return -(-height // down) * -(-width // across) * each

    sizes = product(range(1, min(height, POINTERS) + 1), range(1, min(width, POINTERS) + 1))
    registers = layout.machine.registers
    down, across = min(
        ((i, j) for i, j in sizes if i + j <= POINTERS and i * j + j + 2 <= registers), key=cycles
    )
    # A last block that is not full repeats its last row or column.
    i, j = (
        np.minimum(np.arange(n + -n % size), n - 1).reshape(-1, size)
        for n, size in ((height, down), (width, across))
    )
    parts = [
        lefts[..., 0][:, None, i],
        rights[..., 0][:, j][:, :, None],
        targets[..., 0][:, None, i],
        (targets[:, 0] - targets[:, 0, :1])[:, j][:, :, None],
    ]
    grid = batches, len(j), len(i)
    table = np.concatenate([np.broadcast_to(x, (*grid, x.shape[3])) for x in parts], 3)
    offsets = np.stack([cells[0, 0] - cells[0, 0, 0] for cells in (lefts, rights)], 1)
    kernel = Product(down, across, lanes, left_is_vector, accumulates=loop.over_rows)
    return Call(kernel, table, offsets, len(offsets))
