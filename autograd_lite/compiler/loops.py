"""What the passes hand to the back end: a program as loops, each of which makes many numbers.

Every number in the program has an id. A loop names its operands by NumPy arrays of ids, so it can
read any numbers in any order, and only the back end asks whether they lie side by side in memory.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from math import inf, prod

import numpy as np
from numpy.typing import NDArray

from autograd_lite.compiler.graph import Graph
from autograd_lite.engine import ops
from autograd_lite.engine.ops import Op

Ints = NDArray[np.int64]
NONE: Ints = np.empty(0, np.int64)

# Fewer numbers than this are not worth a loop, nor fewer terms a sum of their own.
FEW = 4

# The transpose of `lookup`. No node has it, so nothing ever runs its two functions.
scatter = Op("scatter", "", float, tuple)

NEUTRAL = {ops.total: 0.0, ops.peak: -inf}


class Stage(IntEnum):
    """When a number is computed."""

    SHARED = 0  # once, before the rows: it is the same for them all
    ROW = 1  # for each row
    TOTAL = 2  # once, after the rows: it needs a sum over them


@dataclass(eq=False, slots=True)
class Loop:
    """One operation, on arrays of ids. The results get the consecutive `ids`.

    total, peak   terms[m, k]                    give [m], over all k
    dot           left[b, i, k], right[b, j, k]  give [b, i, j], the sum over k of left × right
    lookup        index[b, i], table[b, k, j]    give [b, i, j], the entry where k is the index
    scatter       index[b, i], terms[b, i, j]    give [b, k, j], the sum of the terms with index k
    entrywise     a[m], b[m], ...                give [m]
    """

    op: Op
    operands: tuple[Ints, ...]
    ids: Ints
    sources: set[int]  # the positions of the loops that make its operands
    stage: Stage
    over_rows: bool  # whether a dot or a scatter also sums over the rows of the batch

    @property
    def is_entrywise(self) -> bool:
        """Whether result m needs only entry m of each operand."""
        return bool(self.operands) and self.operands[0].ndim == 1

    @property
    def runs_in(self) -> Stage:
        """A sum over the rows is made along with them, and is complete only afterwards."""
        return Stage.ROW if self.over_rows else self.stage


class Loops:
    """A program being built. The first two loops only hold the leaves."""

    def __init__(self, shared: int, columns: int, tiled: bool = False) -> None:
        self.loops: list[Loop] = []
        self.tiled = tiled  # whether vectors will run across rows
        self.size = 0
        self.owner = np.empty(0, np.int64)  # for each id, the position of its loop
        self.numbers: dict[int, float] = {}  # the constants, by id
        self._constants: dict[str, int] = {}
        self.shared = self.add(ops.input, (), (shared,))
        self.columns = self.add(ops.input, (), (columns,), Stage.ROW)

    def add(
        self,
        op: Op,
        operands: tuple[Ints, ...],
        shape: tuple[int, ...],
        earliest: Stage = Stage.SHARED,
        over_rows: bool = False,
    ) -> Ints:
        """Append a loop as it is, and return the ids of its results."""
        sources = set().union(*map(self.sources, operands))
        earliest = Stage.TOTAL if over_rows else earliest
        stage = max([earliest, *(self.loops[i].stage for i in sources)])
        start, self.size = self.size, self.size + prod(shape)
        if self.size > len(self.owner):
            self.owner = np.resize(self.owner, 2 * self.size)
        self.owner[start : self.size] = len(self.loops)
        ids = np.arange(start, self.size).reshape(shape)
        self.loops.append(Loop(op, operands, ids, sources, stage, over_rows))
        return ids

    def sources(self, ids: Ints) -> set[int]:
        """The positions of the loops that make these numbers."""
        if ids.size == 1:
            return {self.owner.item(ids.item())}
        owners = self.owner[ids]
        if owners.size < 100:
            return set(owners.ravel().tolist())
        return set(np.flatnonzero(np.bincount(owners.ravel())).tolist())

    def stage(self, ids: Ints) -> Stage:
        """When the last of these numbers is known."""
        return max(self.loops[i].stage for i in self.sources(ids))

    def stages(self, ids: Ints) -> Ints:
        """The stage of each of these numbers."""
        return np.array([loop.stage for loop in self.loops]).take(self.owner[ids])

    def position(self, loop: Loop) -> int:
        """Where the loop is in the list."""
        return self.owner.item(loop.ids.item(0))

    def constants(self, numbers: list[float]) -> Ints:
        """An id for each of these distinct numbers."""
        ids = self.add(ops.constant, (), (len(numbers),))
        self.numbers.update(zip(ids.tolist(), numbers, strict=True))
        self._constants.update(zip(map(repr, numbers), ids.tolist(), strict=True))
        return ids

    def full(self, shape: int | tuple[int, ...], number: float) -> Ints:
        """An array that holds one constant throughout."""
        if repr(number) not in self._constants:
            self.constants([number])
        ids = np.empty(shape, np.int64)
        ids.fill(self._constants[repr(number)])
        return ids

    def number(self, ids: Ints) -> float | None:
        """The constant that these all are, if there is one."""
        number = self.numbers.get(first := ids.item(0))
        return number if number is not None and (ids.size == 1 or (ids == first).all()) else None

    def each(self, op: Op, *given: Ints | float) -> Ints:
        """`op` entry by entry. What it leaves out changes no result, be it infinite or nan."""
        size = next(len(x) for x in given if not isinstance(x, float))
        operands = tuple(self.full(size, x) if isinstance(x, float) else x for x in given)
        numbers = list(map(self.number, operands))
        if None not in numbers:
            return self.full(size, float(op.forward(*numbers)))
        if op is ops.identity or (op is ops.total and len(operands) == 1):
            return operands[0]
        if op is ops.mul and 1.0 in numbers:
            return operands[1 - numbers.index(1.0)]
        if op is ops.where and numbers[0] is not None:
            return operands[1 if numbers[0] else 2]
        return self.add(op, operands, (size,))

    def inline(self, graph: Graph, *leaves: Ints) -> list[Ints]:
        """The outputs of a small graph, worked out entry by entry from these arrays."""
        return graph.replay(leaves, self.each, partial(self.full, len(leaves[0])))

    def reduce(self, op: Op, terms: Ints, counts: Ints) -> Ints:
        """The total or the peak of the first `counts[0]` terms, of the next `counts[1]`, ..."""
        longest = counts.max()
        if longest * len(counts) > 3 * len(terms):  # too uneven to pad them all to one length
            results, is_long = np.empty_like(counts), counts > counts.mean()
            for chosen in (is_long, ~is_long):
                results[chosen] = self.reduce(op, terms[chosen.repeat(counts)], counts[chosen])
            return results
        table = self.padded(terms, counts, longest, NEUTRAL[op])
        # A short sum can join the loops around it, unless its terms lie side by side.
        if longest < FEW or (longest <= 2 * FEW and terms[1] != terms[0] + 1):
            return self.each(op, *table.T)
        return self.add(op, (table,), counts.shape)

    def padded(self, ids: Ints, counts: Ints, width: int, filler: float) -> Ints:
        """A row for each count, which takes that many of the ids and is then filled up."""
        table = self.full((len(counts), width), filler)
        table[np.arange(width) < counts[:, None]] = ids
        return table

    def product(self, left: Ints, right: Ints, prefer: int | None, over_rows: bool = False) -> Ints:
        """For each b, i and j, the sum over k of left[b, i, k] × right[b, j, k].

        Vectors run along a dot's j, so the sides swap if i would fill them better. Any side but
        the one that is preferred (0 or 1) is likely to need a copy first.
        """
        sizes = left.shape[1], right.shape[1]
        costs = [-(-sizes[s] // 8) * (sizes[1 - s] + (0 if s == prefer else 6)) for s in (0, 1)]
        if self.tiled and not over_rows:  # vectors run across rows, and only the order matters
            costs = [prefer != 0, 0]
        if costs[0] <= costs[1]:
            shape = len(left), sizes[1], sizes[0]
            return self.add(ops.dot, (right, left), shape, over_rows=over_rows).swapaxes(1, 2)
        return self.add(ops.dot, (left, right), (len(left), *sizes), over_rows=over_rows)

    def sum_over_rows(self, ids: Ints) -> Ints:
        """Each of these numbers, summed over the rows of the batch."""
        operands = self.full((1, 1, 1), 1.0), ids.reshape(1, -1, 1)
        return self.add(ops.dot, operands, (1, 1, len(ids)), over_rows=True).ravel()
