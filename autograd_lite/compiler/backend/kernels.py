"""The six kinds of loop that every program is made of, and their instructions.

All of a program's numbers live in one array of cells. A kernel is told which cells to use by a
table, with a record for each piece of work. So equal kernels are compiled once, however many time
steps or layers call them. A kernel may run past its end to fill its last vector.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

from autograd_lite.compiler.backend.instructions import INSTRUCTIONS
from autograd_lite.compiler.backend.ir import Code, Index, Reg
from autograd_lite.compiler.loops import NEUTRAL
from autograd_lite.engine.ops import Op

# Where each of a block's rows or columns starts: at an entry of the record, plus an offset.
Starts = tuple[tuple[int, int], ...]


class Frame(NamedTuple):
    """A kernel's code and its arguments. Each kind says what `extra` and `depth` are to it."""

    code: Code
    cells: Reg
    table: Reg
    length: Reg  # of the table
    extra: Reg
    depth: Reg
    is_first_tile: Reg

    @contextmanager
    def records(self, size: Index) -> Iterator[Reg]:
        """A loop over the table, whose records have this many entries."""
        with self.code.loop(self.length, size) as start:
            yield self.table.offset(start, "i32")

    def cell(self, record: Reg, entry: Index) -> Reg:
        """A pointer to the cell that an entry names."""
        return self.cells.offset(record.entry(entry))


def _pointers(base: Reg, record: Reg, starts: Starts) -> list[Reg]:
    firsts = {entry: base.offset(record.entry(entry)) for entry in dict(starts)}
    return [firsts[entry].offset(offset) for entry, offset in starts]


class Port(NamedTuple):
    """Where a `Map` reads or writes: at an entry of its record, or if `is_fixed` at this cell."""

    place: int
    is_vector: bool  # otherwise one number serves the whole width
    is_fixed: bool = False


class Instruction(NamedTuple):
    """An operand is an earlier instruction's position, a constant's digits or a port."""

    op: Op
    operands: tuple[int | str | Port, ...]
    target: Port | None  # with none, the result never leaves the registers


@dataclass(frozen=True)
class Map:
    """The same instructions along `width` cells, for each record."""

    instructions: tuple[Instruction, ...]
    record_size: int
    width: int
    lanes: int

    def write(self, frame: Frame) -> None:
        """Write the loops."""
        code, lanes = frame.code, self.lanes
        results: list[Reg] = []
        loaded: dict[Port, Reg] = {}
        with frame.records(self.record_size) as record:
            ports = [x for step in self.instructions for x in (*step.operands, step.target)]
            listed = [port for port in ports if isinstance(port, Port) and not port.is_fixed]
            starts = {port: frame.cell(record, port.place) for port in dict.fromkeys(listed)}
            with code.loop(self.width, lanes) as j:

                def pointer(port: Port) -> Reg:
                    start = starts.get(port) or frame.cells.offset(port.place)
                    return start.offset(j) if port.is_vector else start

                def fetch(operand: int | str | Port) -> Reg:
                    if isinstance(operand, int):
                        return results[operand]
                    if isinstance(operand, str):
                        return code.constant(float(operand), "double", lanes)
                    if operand not in loaded:
                        loaded[operand] = _load(pointer(operand), operand.is_vector, lanes)
                    return loaded[operand]

                for op, operands, target in self.instructions:
                    results.append(INSTRUCTIONS[op](*map(fetch, operands)))
                    if target:
                        pointer(target).store(results[-1])


@dataclass(frozen=True)
class Product:
    """A block of a matrix product. It stays in registers, so each load serves several sums.

    A target is at the start of its row plus that of its column. With no `strides`, `extra` has
    the offsets of a left and a right for each term.
    """

    starts: tuple[Starts, ...]  # of the lefts, the rights, and the targets' rows and columns
    record_size: int
    depth: int | None  # unless it changes from call to call
    strides: tuple[int, ...]  # from one left and one right to the next, if those are all the same
    lanes: int
    left_is_vector: bool
    accumulates: bool  # whether the sums go on from where the last tile left them

    def write(self, frame: Frame) -> None:
        """Write the loops."""
        code, lanes = frame.code, self.lanes
        with frame.records(self.record_size) as record:
            lefts, rights, rows = (_pointers(frame.cells, record, x) for x in self.starts[:3])
            targets = [at for row in rows for at in _pointers(row, record, self.starts[3])]
            sums = [code.constant(0.0, "double", lanes)] * len(targets)
            if self.accumulates:
                sums = [frame.is_first_tile.pick(0.0, at.load(lanes=lanes)) for at in targets]
            with code.loop(self.depth or frame.depth, carried=sums) as k:
                pair = frame.extra.offset(k * 2, "i32")
                left, right = [k * stride for stride in self.strides] or map(pair.entry, (0, 1))
                vectors = [start.offset(right).load(lanes=lanes) for start in rights]
                for i, start in enumerate(lefts):
                    factor = _load(start.offset(left), self.left_is_vector, lanes)
                    for n, vector in enumerate(vectors, i * len(vectors)):
                        sums[n] = factor.times_plus(vector, sums[n])
            for target, result in zip(targets, sums, strict=True):
                target.store(result)


@dataclass(frozen=True)
class Reduce:
    """Sums or peaks, side by side in `vectors` vectors. A record has a target and `depth` terms."""

    op: Op
    vectors: int
    lanes: int

    def write(self, frame: Frame) -> None:
        """Write the loops."""
        lanes = self.lanes
        with frame.records(frame.depth + 1) as record:
            results = [frame.code.constant(NEUTRAL[self.op], "double", lanes)] * self.vectors
            with frame.code.loop(frame.depth, carried=results) as k:
                term = frame.cell(record, k + 1)
                for v, so_far in enumerate(results):
                    results[v] = INSTRUCTIONS[self.op](
                        so_far, term.offset(v * lanes).load(lanes=lanes)
                    )
            target = frame.cell(record, 0)
            for v, result in enumerate(results):
                target.offset(v * lanes).store(result)


@dataclass(frozen=True)
class Fold:
    """Sums or peaks whose terms lie side by side. Each term is a product of `factors`.

    A record has the target, the number of terms and where each factor starts.
    """

    op: Op
    factors: int
    lanes: int

    def write(self, frame: Frame) -> None:
        """Write the loops."""
        code, lanes, combine = frame.code, self.lanes, INSTRUCTIONS[self.op]
        neutral = code.constant(NEUTRAL[self.op], "double", lanes)
        with frame.records(2 + self.factors) as record:
            count, results = record.entry(1), [neutral]
            starts = [frame.cell(record, 2 + i) for i in range(self.factors)]
            with code.loop(count, lanes, results) as k:
                first, *second = (start.offset(k).load(lanes=lanes) for start in starts)
                is_inside = code.lane_numbers(lanes) < (count - k).spread(lanes)
                terms = is_inside.pick(first * second[0] if second else first, neutral)
                results[0] = combine(results[0], terms)
            [result] = results
            while half := result.lanes // 2:
                halves = (result.shuffle(result, range(i, i + half)) for i in (0, half))
                result = combine(*(halves if half > 1 else map(result.lane, (0, 1))))
            frame.cell(record, 0).store(result)


@dataclass(frozen=True)
class Transpose:
    """Turns a square of vectors over, and keeps as many of them as it has targets."""

    sources: Starts
    targets: Starts
    record_size: int

    def write(self, frame: Frame) -> None:
        """Swap the off-diagonal corners of every 2 × 2 block, then of every 4 × 4, ..."""
        n, gap = len(self.sources), 1
        with frame.records(self.record_size) as record:
            square = [at.load(lanes=n) for at in _pointers(frame.cells, record, self.sources)]
            while gap < n:
                low = [n + lane - gap if lane & gap else lane for lane in range(n)]
                high = [n + lane if lane & gap else lane + gap for lane in range(n)]
                square = [
                    square[row & ~gap].shuffle(square[row | gap], high if row & gap else low)
                    for row in range(n)
                ]
                gap *= 2
            for i, target in enumerate(_pointers(frame.cells, record, self.targets)):
                target.store(square[i])


@dataclass(frozen=True)
class Indexed:
    """For each of `depth` rows of data, read the row of a table that an index picks, or add to it.

    `extra` has the cells of the tables, of `height` rows and `width` columns. A record has the
    index, where its table starts in `extra`, and `width` results or terms. A bad index, which the
    front end refuses wherever it can see one, gives nan and touches nothing outside the table.
    """

    adds: bool
    height: int
    width: int
    table_by_row: bool

    def write(self, frame: Frame) -> None:
        """Write the loops."""
        code = frame.code
        with frame.records(2 + self.width) as record, code.loop(frame.depth) as row:
            index = frame.cell(record, 0).offset(row).load()
            k = ((index >= 0.0) & (index < self.height)).pick(index, 0.0).cast("fptosi", "i64")
            is_good = k.cast("sitofp", "double").equals(index)
            picked = frame.extra.offset(record.entry(1) + k * self.width, "i32")
            with code.loop(self.width) as j:
                entry = frame.cell(picked, j).offset(row if self.table_by_row else 0)
                other = frame.cell(record, j + 2).offset(row)
                if self.adds:
                    entry.store(entry.load() + other.load())
                else:
                    other.store(is_good.pick(entry.load(), nan))


Kernel = Map | Product | Reduce | Fold | Transpose | Indexed


def _load(pointer: Reg, is_vector: bool, lanes: int) -> Reg:
    return pointer.load(lanes=lanes) if is_vector else pointer.load().spread(lanes)
