"""Pass 7: the five kinds of loop that every program is made of, and their instructions.

All of a program's numbers live in one array of cells. A loop's last axis runs along the lanes of
a vector. It may run past its end to fill the last vector, and the layout leaves room for that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from autograd_lite.compiler.instructions import INSTRUCTIONS
from autograd_lite.compiler.ir import Code, Index, Reg
from autograd_lite.engine.ops import Op


class Machine(NamedTuple):
    """A processor: LLVM's names for it, the floats in a vector, and its vector registers."""

    cpu: str
    features: str
    lanes: int
    registers: int


class View(NamedTuple):
    """Evenly spaced cells: item (i, j, ...) is at base + i × strides[0] + j × strides[1] + ..."""

    base: int
    strides: tuple[int, ...]


class Frame(NamedTuple):
    """What a kernel can use: the cells, how many rows this tile has, and if it is the first."""

    code: Code
    machine: Machine
    cells: Reg
    rows: Index
    is_first_tile: Reg


class _Window:
    """A view from a given corner on. Each of its vectors is loaded only once."""

    def __init__(self, frame: Frame, view: View, corner: Sequence[Index], lanes: int) -> None:
        self.view, self.lanes = view, lanes
        self.pointer = frame.cells
        for index, stride in zip(corner, view.strides, strict=True):
            if stride:
                self.pointer = self.pointer.offset(index * stride)
        self.loaded: dict[int, Reg] = {}

    def _cell(self, place: Sequence[int]) -> int:
        return self.view.base + sum(i * s for i, s in zip(place, self.view.strides, strict=True))

    def __getitem__(self, place: Sequence[int]) -> Reg:
        cell = self._cell(place)
        if cell not in self.loaded:
            pointer = self.pointer.offset(cell)
            if self.view.strides[-1]:
                self.loaded[cell] = pointer.load(lanes=self.lanes)
            else:
                self.loaded[cell] = pointer.load().spread(self.lanes)
        return self.loaded[cell]

    def __setitem__(self, place: Sequence[int], value: Reg) -> None:
        self.pointer.offset(self._cell(place)).store(value)


@dataclass(eq=False)
class Step:
    """One operation in a `Map`. With no target, its result never leaves the registers."""

    op: Op
    operands: Sequence["Step | View | float"]
    target: View | None = None


@dataclass
class Map:
    """The same steps for each (i, j) in `shape`."""

    shape: tuple[int, int]
    steps: list[Step] = field(default_factory=list)

    def write(self, frame: Frame) -> None:
        """Write the loop."""
        code, (height, width) = frame.code, self.shape
        lanes = frame.machine.lanes if width > 1 else 1
        known: dict[Step | View, Reg] = {}
        with code.loop(height) as i, code.loop(width, lanes) as j:

            def fetch(operand: Step | View | float) -> Reg:
                if isinstance(operand, View):
                    if operand not in known:
                        known[operand] = _Window(frame, operand, (i, j), lanes)[0, 0]
                elif not isinstance(operand, Step):
                    return code.constant(operand, "double", lanes)
                return known[operand]

            for step in self.steps:
                known[step] = INSTRUCTIONS[step.op](*map(fetch, step.operands))
                if step.target:
                    _Window(frame, step.target, (i, j), lanes)[0, 0] = known[step]


@dataclass
class Product:
    """target[i, j] = start[i, j] + Σ over k of left[i, k, j] × right[i, k, j].

    In a matrix product, one side ignores i and the other j. A block of the target stays in
    registers for the whole sum, so each number loaded is used several times. With no `depth`,
    k runs over the tile's rows, and the sum goes on from where the last tile left it.
    """

    shape: tuple[int, int]
    depth: int | None
    left: View
    right: View
    start: View | None
    target: View

    def write(self, frame: Frame) -> None:
        """Write the loops."""
        code, (height, width) = frame.code, self.shape
        lanes = frame.machine.lanes if width > 1 else 1
        vectors = -(-width // lanes)
        room = frame.machine.registers * 3 // 4
        across = _even_split(vectors, max(room // 6, min(room // height, room // 2)))
        down = _even_split(height, room // across)
        for column, columns in _blocks(code, vectors, across):
            for i, rows in _blocks(code, height, down):
                places = list(product(range(rows), range(0, columns * lanes, lanes)))
                self._write_block(frame, i, column * lanes, places, lanes)

    def _write_block(
        self, frame: Frame, i: Index, j: Index, places: list[tuple[int, int]], lanes: int
    ) -> None:
        target = _Window(frame, self.target, (i, j), lanes)
        if self.start:
            start = _Window(frame, self.start, (i, j), lanes)
            sums = [start[place] for place in places]
        elif self.depth:
            sums = [frame.code.constant(0.0, "double", lanes)] * len(places)
        else:
            sums = [frame.is_first_tile.pick(0.0, target[place]) for place in places]
        with frame.code.loop(self.depth or frame.rows, carried=sums) as k:
            left, right = (_Window(frame, v, (i, k, j), lanes) for v in (self.left, self.right))
            for n, (row, lane) in enumerate(places):
                sums[n] = left[row, 0, lane].times_plus(right[row, 0, lane], sums[n])
        for place, result in zip(places, sums, strict=True):
            target[place] = result


@dataclass
class Dot:
    """A `Product` with a single result. Here the vectors run along the sum."""

    depth: int
    left: View
    right: View
    start: View | None
    target: View

    def write(self, frame: Frame) -> None:
        """Write the loop."""
        code, lanes = frame.code, frame.machine.lanes
        zeros = code.constant(0.0, "double", lanes)

        def terms(k: Index) -> list[Reg]:
            return [_Window(frame, side, (0, k), lanes)[0, 0] for side in (self.left, self.right)]

        sums = [zeros]
        if rest := self.depth % lanes:
            left, right = terms(self.depth - rest)
            sums = [(left * right).shuffle(zeros, [*range(rest), *[lanes] * (lanes - rest)])]
        if self.depth > rest:
            with code.loop(self.depth - rest, lanes, sums) as k:
                left, right = terms(k)
                sums[0] = left.times_plus(right, sums[0])
        start = frame.cells.offset(self.start.base).load() if self.start else 0.0
        frame.cells.offset(self.target.base).store(sums[0].sum() + start)


@dataclass
class Transpose:
    """target[j, i] = source[i, j] for each (i, j) in `shape`, a square of vectors at a time."""

    shape: tuple[int, int]
    source: View
    target: View

    def write(self, frame: Frame) -> None:
        """Write the loops."""
        lanes = frame.machine.lanes
        zeros = frame.code.constant(0.0, "double", lanes)
        for i, rows in _blocks(frame.code, self.shape[0], lanes):
            for j, columns in _blocks(frame.code, self.shape[1], lanes):
                source = _Window(frame, self.source, (i, j), lanes)
                square = [source[row, 0] if row < rows else zeros for row in range(lanes)]
                target = _Window(frame, self.target, (j, i), lanes)
                for column, vector in enumerate(_flip(square)[:columns]):
                    target[column, 0] = vector


@dataclass
class Copy:
    """Move runs of `width` cells from anywhere to anywhere, by a table."""

    sources: Sequence[int]
    targets: Sequence[int]
    width: int

    def write(self, frame: Frame) -> None:
        """Write the loop."""
        tables = frame.code.table(self.sources), frame.code.table(self.targets)
        with frame.code.loop(len(self.sources)) as i:
            source, target = (frame.cells.offset(table.offset(i).load("i64")) for table in tables)
            target.copy_from(source, self.width)


Kernel = Map | Product | Dot | Transpose | Copy


def _even_split(extent: int, most: int) -> int:
    """The size of the fewest, most equal blocks of at most `most` that cover `extent`."""
    return -(-extent // -(-extent // most))


def _blocks(code: Code, extent: int, size: int) -> Iterator[tuple[Index, int]]:
    """The start and size of each block: a loop over the whole ones, and then what is left."""
    whole = extent - extent % size
    if whole:
        with code.loop(whole, size) as start:
            yield start, size
    if whole < extent:
        yield whole, extent - whole


def _flip(square: list[Reg]) -> list[Reg]:
    """Transpose by swapping the off-diagonal corners of every 2 × 2, then 4 × 4, ... block."""
    n, gap = len(square), 1
    while gap < n:
        low = [n + lane - gap if lane & gap else lane for lane in range(n)]
        high = [n + lane if lane & gap else lane + gap for lane in range(n)]
        square = [
            square[row & ~gap].shuffle(square[row | gap], high if row & gap else low)
            for row in range(n)
        ]
        gap *= 2
    return square
