"""Turn each run of loops into a call of a kernel, in a shape that suits where its operands lie."""

from collections.abc import Sequence
from math import gcd

import numpy as np

from autograd_lite.compiler.backend.kernels import Indexed, Instruction, Map, Port, Reduce
from autograd_lite.compiler.backend.layout import Layout
from autograd_lite.compiler.backend.memory import Call, is_along
from autograd_lite.compiler.backend.products import fold_call, product_calls
from autograd_lite.compiler.graph import lookup
from autograd_lite.compiler.loops import Ints, Loop, Stage, scatter
from autograd_lite.engine import ops

# A run of this many single numbers is unlike any other, so its cells are written into its code.
LONG_RUN = 24
UNROLLED = 4

# Roughly the cycles that an operation takes, where that is more than one.
COSTS = dict.fromkeys([ops.div, ops.softmax, ops.sqrt, ops.power], 5)
COSTS |= dict.fromkeys([ops.exp, ops.log, ops.log1p, ops.sin, ops.cos, ops.tanh, ops.sigmoid], 20)


def lower(layout: Layout) -> None:
    """Fill the layout's memory with the calls of each stage."""
    for run in layout.runs():
        loop, is_wide = run[0], layout.tile > 1 and layout.stage is Stage.ROW
        if loop.is_entrywise:
            calls = [_map_call(layout, run, is_wide)]
        elif loop.op is ops.dot:
            calls = product_calls(layout, loop, is_wide)
        elif loop.op in (lookup, scatter):
            calls = [_indexed_call(layout, loop, is_wide)]
        else:
            calls = [_reduce_call(layout, loop, is_wide)]
        layout.memory.calls[layout.stage] += calls


def _map_call(layout: Layout, run: list[Loop], is_wide: bool) -> Call:
    program, size, lanes = layout.program, len(run[0].ids), layout.machine.lanes
    made = {loop.ids.item(0): n for n, loop in enumerate(run)}
    outside = {x.tobytes(): x for loop in run for x in loop.operands if x.item(0) not in made}
    inputs = {key: ids for key, ids in outside.items() if program.number(ids) is None}
    width = layout.tile if is_wide else 1
    if size > 1 and not is_wide:
        work = sum(COSTS.get(loop.op, 1) for loop in run) + len(inputs)
        width = _best_width([layout.cell[ids] for ids in inputs.values()], size, work, lanes)
    columns: list[Ints] = []

    def port(starts: Ints, is_vector: bool) -> Port:
        if size == 1 and len(run) >= LONG_RUN:
            return Port(starts.item(0), is_vector, is_fixed=True)
        columns.append(starts)
        return Port(len(columns) - 1, is_vector)

    found: dict[bytes, str | Port] = {
        key: port(*_row_starts(layout, ids, width, is_wide))
        if key in inputs
        else repr(program.number(ids))
        for key, ids in outside.items()
    }
    instructions = []
    for loop in run:
        operands = tuple(
            made[x.item(0)] if x.item(0) in made else found[x.tobytes()] for x in loop.operands
        )
        target = (
            port(layout.targets(loop, width)[:, 0], True) if layout.is_read_later(loop) else None
        )
        instructions.append(Instruction(loop.op, operands, target))
    table = np.stack(columns or [np.zeros(1, np.int64)], 1)
    # LLVM cuts a vector that is too long into several, which unrolls the loop.
    at_once = gcd(layout.memory.padded(width), lanes * (UNROLLED if len(run) < LONG_RUN else 1))
    return Call(Map(tuple(instructions), table.shape[1], width, at_once), table)


def _row_starts(layout: Layout, ids: Ints, width: int, is_wide: bool) -> tuple[Ints, bool]:
    """Where each row of an operand starts, and whether it is a vector or one number throughout."""
    if is_wide and layout.is_wide[ids].any():
        return layout.widened(ids), True
    if is_wide or width == 1:
        return layout.cell[ids], False
    rows = ids.reshape(-1, width)
    if is_along(rows, 0):
        return layout.cell[rows[:, 0]], False
    if (rows == rows[0]).all():
        return layout.in_rows(rows[:1])[:, 0].repeat(len(rows)), True
    return layout.in_rows(rows)[:, 0], True


def _best_width(operands: Sequence[Ints], size: int, work: int, lanes: int) -> int:
    """The length of the rows in which an entrywise run is quickest, counting the copies."""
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
                copies += 20 + min(2 * pieces + size / 4, size if is_turned else 1.5 * size)
        return copies + height * (-(-width // lanes) * work + len(operands) + 2) / 2

    return min(sorted(width for width in lengths if size % width == 0), key=cycles)


def _reduce_call(layout: Layout, loop: Loop, is_wide: bool) -> Call:
    [terms], lanes = loop.operands, layout.machine.lanes
    count, depth = terms.shape
    if is_wide:
        table = np.hstack([layout.targets(loop, layout.tile), layout.widened(terms)])
        return Call(Reduce(loop.op, layout.tile // lanes, lanes), table, depth=depth)

    # Vectors can run across `width` sums. If that is few, they may do better along each sum.
    cells, is_padding = layout.cell[terms], terms == layout.padding[loop.op]
    breaks = np.flatnonzero((np.diff(cells, axis=0) != 1).any(1)) + 1
    width = int(np.gcd.reduce(np.append(breaks, count)))
    counts, places = np.maximum(depth - is_padding.sum(1), 1), np.arange(depth)
    in_line = np.where(places < counts[:, None], cells == cells[:, :1] + places, is_padding)
    if width <= lanes // 2 and in_line.all():
        return fold_call(layout, loop, counts, [cells])
    targets, step = layout.targets(loop, width), lanes if width > 1 else 1
    table = np.dstack([targets[..., None], cells.reshape(-1, width, depth)])[:, ::step]
    return Call(Reduce(loop.op, 1, step), table, depth=depth)


def _indexed_call(layout: Layout, loop: Loop, is_wide: bool) -> Call:
    index, other = loop.operands
    read = layout.widened if is_wide else layout.cell.__getitem__
    table_is_wide = bool(layout.is_wide[other if loop.op is lookup else loop.ids].any())
    row = layout.tile if layout.is_wide[loop.ids.item(0)] else loop.ids.shape[2]
    targets = layout.targets(loop, row)
    if loop.op is lookup:
        tables, others = read(other) if table_is_wide else layout.cell[other], targets
    else:
        tables, others = targets.reshape(loop.ids.shape), read(other)
        starts, memory = targets[:, 0], layout.memory
        stage = Stage.SHARED if loop.over_rows else layout.stage
        memory.move(stage, np.full_like(starts, memory.zeros), starts, row, spread=True)
    batches, height, width = tables.shape
    firsts = np.arange(batches).repeat(index.shape[1]) * height * width
    table = np.column_stack([read(index).ravel(), firsts, others.reshape(-1, width)])
    kernel = Indexed(loop.op is scatter, height, width, table_is_wide)
    return Call(kernel, table, tables, depth=1, per_row=is_wide)
