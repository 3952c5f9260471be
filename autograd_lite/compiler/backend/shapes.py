"""Looking at where operands lie, to choose the shape in which a kernel goes over them."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from autograd_lite.compiler.backend.kernels import Product
from autograd_lite.compiler.backend.memory import Call
from autograd_lite.compiler.loops import Ints
from autograd_lite.engine import ops
from autograd_lite.engine.ops import Op

# Roughly the cycles that an operation takes, where that is more than one.
COSTS = dict.fromkeys([ops.div, ops.softmax, ops.sqrt, ops.power], 5)
COSTS |= dict.fromkeys([ops.exp, ops.log, ops.log1p, ops.sin, ops.cos, ops.tanh, ops.sigmoid], 20)

# How many rows and columns a block of a product can keep pointers to.
POINTERS = 10


def is_along(cells: Ints, gap: int) -> bool:
    """Whether each cell is `gap` after the one before it, along the last axis."""
    return bool((cells[..., 1:] - cells[..., :-1] == gap).all())


def is_separable(cells: Ints) -> bool:
    """Whether cells[b, i, k] is a start for each b and i, plus an offset for each k."""
    return bool((cells - cells[..., :1] == cells[0, 0] - cells[0, 0, 0]).all())


def best_width(operands: Sequence[Ints], size: int, run: Sequence[Op], lanes: int) -> int:
    """The length of the rows in which an entrywise run is quickest, counting the copies."""
    work = sum(COSTS.get(op, 1) for op in run) + len(operands)
    bends = [np.flatnonzero(np.diff(cells, 2)) for cells in operands]
    lengths = {size, 1, *(int(bend[0]) + 2 for bend in bends if len(bend))}

    def cycles(width: int) -> float:
        height, copies = size // width, 0.0
        for cells in operands:
            rows = cells.reshape(height, width)
            if not (is_along(rows, 1) or is_along(rows, 0)):
                gaps = np.diff(rows)
                pieces = height + min(np.count_nonzero(gaps != 1), np.count_nonzero(gaps))
                is_turned = (np.diff(rows, axis=0) == 1).all(1).sum() > height / 2
                copies += 20 + min(
                    1.5 * size, 2 * pieces + size / 4, size if is_turned else 2 * size
                )
        return copies + height * (-(-width // lanes) * work + len(operands) + 2) / 2

    return min(sorted(width for width in lengths if size % width == 0), key=cycles)


def product_call(
    lefts: Ints,
    rights: Ints,
    targets: Ints,
    registers: int,
    lanes: int,
    left_is_vector: bool = False,
    accumulates: bool = False,
) -> Call:
    """The call that puts Σ over k of lefts[b, i, k] × rights[b, j, k] in targets[b, i, j]."""
    batches, height, width = map(int, targets.shape)

    def cycles(block: tuple[int, int]) -> float:
        down, across = block
        each = max(down * across, down + across + 2, 8) + (down + across) / 4
        return -(-height // down) * -(-width // across) * each

    sizes = product(range(1, min(height, POINTERS) + 1), range(1, min(width, POINTERS) + 1))
    fitting = [(i, j) for i, j in sizes if i + j <= POINTERS and i * j + j + 2 <= registers]
    down, across = min(fitting, key=cycles)

    # A last block that is not full repeats its last row or column.
    i, j = (
        np.minimum(np.arange(n + -n % size), n - 1).reshape(-1, size)
        for n, size in ((height, down), (width, across))
    )
    columns = targets[:, 0] - targets[:, 0, :1]
    parts = [
        lefts[..., 0][:, None, i],
        rights[..., 0][:, j][:, :, None],
        targets[..., 0][:, None, i],
        columns[:, j][:, :, None],
    ]
    grid = batches, len(j), len(i)
    table = np.concatenate([np.broadcast_to(x, (*grid, x.shape[3])) for x in parts], 3)
    offsets = np.stack([cells[0, 0] - cells[0, 0, 0] for cells in (lefts, rights)], 1)
    kernel = Product(down, across, lanes, left_is_vector, accumulates)
    return Call(kernel, table, offsets, len(offsets))


def wide_product_call(
    lefts: Ints, rights: Ints, targets: Ints, wide_left: bool, tile: int, registers: int, lanes: int
) -> Call:
    """`product_call`, where each right and each target is the first of `tile` cells."""
    chunks, (batches, height, _) = np.arange(0, tile, lanes), targets.shape
    if wide_left:  # each vector of rows is then a product of its own
        lefts, rights, targets = (
            np.add.outer(chunks, x).reshape(-1, *x.shape[1:]) for x in (lefts, rights, targets)
        )
    else:
        rights = (rights[:, :, None] + chunks[:, None]).reshape(batches, -1, rights.shape[2])
        targets = np.add.outer(targets, chunks).reshape(batches, height, -1)
    return product_call(lefts, rights, targets, registers, lanes, left_is_vector=wide_left)
