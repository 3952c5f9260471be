"""Pass 4: drop the loops that nothing needs, put the rest in order, and join those that can be one.

Entrywise loops of one length run as one, and hand their numbers on in registers.
"""

from collections.abc import Iterable

from autograd_lite.compiler.loops import Ints, Loop, Loops
from autograd_lite.compiler.passes.rules import attach
from autograd_lite.engine import ops

# LLVM's time grows faster than the length of a function, so a longer run is cut in two.
LONGEST_RUN = 250


def fuse(program: Loops, results: Iterable[Ints]) -> list[list[Loop]]:
    """The loops that these results need, in runs. Each run becomes one kernel."""
    loops, live = program.loops, set().union(*map(program.sources, results))
    for position in reversed(range(len(loops))):
        if position in live:
            loop = loops[position]
            if loop.op is attach:  # its second operand was there only for the gradient
                loop.op, loop.operands = ops.identity, loop.operands[:1]
                loop.sources = program.sources(loop.operands[0])
            live |= loop.sources
    needed = [position for position in sorted(live) if loops[position].operands]

    runs: list[list[Loop]] = []
    turns: dict[int, float] = {}  # for each loop, the position of its run
    inside: set[int] = set()
    for position in sorted(needed, key=lambda position: loops[position].stage):
        loop = loops[position]
        if not (runs and _can_join(program, loop, runs[-1], inside)):
            runs.append([])
            inside = set()
        runs[-1].append(loop)
        inside.add(position)
        turns[position] = len(runs) - 1

    def turn(numbered: tuple[int, list[Loop]]) -> tuple[int, float]:
        # A sum over the rows comes as early as it can, while its terms are still in the cache.
        own, (first, *_) = numbered
        if first.over_rows:
            return first.runs_in, max(turns.get(i, -1) for i in first.sources) + 0.5
        return first.runs_in, own

    return [run for _, run in sorted(enumerate(runs), key=turn)]


def _can_join(program: Loops, loop: Loop, run: list[Loop], inside: set[int]) -> bool:
    first = run[0]
    if not (loop.is_entrywise and first.is_entrywise and len(run) < LONGEST_RUN):
        return False
    if (loop.stage, len(loop.ids)) != (first.stage, len(first.ids)):
        return False
    return len(loop.ids) == 1 or all(
        program.sources(operand).isdisjoint(inside) or _is_whole(program, operand)
        for operand in loop.operands
    )


def _is_whole(program: Loops, ids: Ints) -> bool:
    """Whether these are all the results of one loop, in their order."""
    made = program.loops[program.owner.item(ids.item(0))].ids
    return made is ids or (made.shape == ids.shape and bool((made == ids).all()))
