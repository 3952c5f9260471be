"""An optimiser's rule for one weight, run over them all in a single loop."""

import numpy as np

from autograd_lite.compiler.backend.kernels import Instruction, Map, Port
from autograd_lite.compiler.backend.layout import Layout
from autograd_lite.compiler.backend.memory import Call
from autograd_lite.compiler.graph import Graph
from autograd_lite.compiler.loops import Loops, Stage
from autograd_lite.compiler.passes.fuse import fuse
from autograd_lite.engine import ops


def add_update(layout: Layout, update: Graph) -> tuple[list[int], list[int]]:
    """End each batch with the update. Returns the cells of its numbers, and where states start."""
    memory, count = layout.memory, layout.weights
    numbers = [memory.allocate(1) for _ in range(update.shared - 1)]
    states = [memory.allocate(count) for _ in range(update.columns - 2)]
    homes = [Port(cell, False, is_fixed=True) for cell in (layout.batch_size, *numbers)]
    homes += [Port(start, True, is_fixed=True) for start in (count, 0, *states)]

    # Here a "row" is one weight. What is the same for all weights is worked out once.
    program = Loops(update.shared, update.columns)
    outputs = program.inline(update, *np.arange(update.leaves)[:, None])
    once: list[Instruction] = []
    for_each: list[Instruction] = []
    found: dict[int, int | str | Port] = dict(enumerate(homes))
    found |= {i: repr(number) for i, number in program.numbers.items()}
    for i in range(update.shared, update.leaves):  # read first, as the results overwrite them
        for_each.append(Instruction(ops.identity, (homes[i],), None))
        found[i] = len(for_each) - 1
    for loop in (loop for run in fuse(program, outputs) for loop in run):
        operands = tuple(found[x.item()] for x in loop.operands)
        if loop.stage is Stage.ROW:
            found[loop.ids.item()] = len(for_each)
            for_each.append(Instruction(loop.op, operands, None))
        else:
            found[loop.ids.item()] = target = Port(memory.allocate(1), False, is_fixed=True)
            once.append(Instruction(loop.op, operands, target))

    steps, *results = (found[x.item()] for x in outputs)
    for leaf, result in zip(
        [update.shared, *range(update.shared + 2, update.leaves)], results, strict=True
    ):
        if result != found[leaf]:
            for_each.append(Instruction(ops.identity, (result,), homes[leaf]))
    count_step = [Instruction(ops.identity, (steps,), homes[1])]
    for instructions, width in ((once, 1), (for_each, count), (count_step, 1)):
        kernel = Map(tuple(instructions), 1, width, memory.lanes if width > 1 else 1)
        memory.calls[Stage.TOTAL].append(Call(kernel, np.zeros(1, np.int64)))
    return numbers, states
