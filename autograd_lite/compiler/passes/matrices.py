"""Finding the matrix products in a group of dots.

Each dot pairs a left vector with a right one. Where a few lefts meet a few rights in most of the
possible ways, those dots are a matrix product, in which each number loaded serves several sums.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from autograd_lite.compiler.graph import lookup
from autograd_lite.compiler.loops import FEW, Ints, Loops
from autograd_lite.engine import ops

Vector = tuple[int, ...]  # of nodes


class Block(NamedTuple):
    """Pairs that are joined by the vectors that they share."""

    members: list[int]
    lefts: list[Vector]
    rights: list[Vector]
    places: list[int]  # for each member, i × len(rights) + j

    @property
    def size(self) -> int:
        """How many pairs there could be."""
        return len(self.lefts) * len(self.rights)


def add_dots(new: Loops, ids: Ints, args: Sequence[Vector], least_fill: float) -> Ints:
    """Add the loops for dots of these nodes, and return the id of each dot.

    Dots become a product if they are at least `least_fill` of its entries. Below 1, a triangle of
    them is filled up with zeros. The numbers are the same, unless a zero meets an infinity.
    """
    pairs = [ops.split_dot(operands)[:2] for operands in args]
    results, loose = np.empty(len(args), np.int64), []
    blocks = _blocks(_lengthened(pairs) if least_fill < 1 else pairs, ids)
    by_shape = defaultdict(list)
    for block in blocks:
        depth = max(map(len, block.lefts + block.rights))
        is_full = len(block.members) >= least_fill * block.size
        is_lone = len(blocks) < FEW and depth >= 2 * FEW
        if is_full and (is_lone or (block.size > 1 and max(block.size, depth) >= FEW)):
            by_shape[len(block.lefts), len(block.rights), depth].append(block)
        else:
            loose += block.members

    for (height, width, depth), alike in by_shape.items():
        # A few layers keep a loop each, so that each finds all its uses in the backward pass.
        has_weights = min(alike[0].lefts[0] + alike[0].rights[0]) < len(new.shared)
        for batch in [[block] for block in alike] if has_weights and len(alike) < FEW else [alike]:
            left = _table(new, ids, [v for b in batch for v in b.lefts], depth)
            right = _table(new, ids, [v for b in batch for v in b.rights], depth)
            weights = [side for side, x in enumerate((left, right)) if new.sources(x) == {0}]
            left, right = left.reshape(-1, height, depth), right.reshape(-1, width, depth)
            _hand_out(results, batch, new.product(left, right, weights[0] if weights else None))

    for members in [[m] for m in loose] if len(loose) < FEW else [sorted(loose)]:
        counts = np.array([len(pairs[m][0]) for m in members])
        if counts.min() == counts.max() < FEW:
            results[members] = new.each(ops.dot, *ids[np.array([args[m] for m in members]).T])
        else:
            sides = (ids[list(chain(*(pairs[m][side] for m in members)))] for side in (0, 1))
            results[members] = new.reduce(ops.total, new.each(ops.mul, *sides), counts)
    return results


def add_lookups(new: Loops, ids: Ints, args: Sequence[Vector]) -> Ints:
    """Add the loops for lookups. Each pairs an index with a table's column, much as a dot does."""
    pairs = [(operands[:1], operands[1:]) for operands in args]
    results, by_shape = np.empty(len(args), np.int64), defaultdict(list)
    for whole in _blocks(pairs, ids):
        parts = [whole]
        if len(whole.members) < whole.size or len(set(map(len, whole.rights))) > 1:
            parts = [Block([m], [pairs[m][0]], [pairs[m][1]], [0]) for m in whole.members]
        for block in parts:
            by_shape[len(block.lefts), len(block.rights), len(block.rights[0])].append(block)
    for (height, width, _), batch in by_shape.items():
        index = ids[np.array([block.lefts for block in batch])][..., 0]
        table = ids[np.array([block.rights for block in batch])].swapaxes(1, 2)
        _hand_out(results, batch, new.add(lookup, (index, table), (len(batch), height, width)))
    return results


def _hand_out(results: Ints, batch: list[Block], made: Ints) -> None:
    for block, matrix in zip(batch, made, strict=True):
        results[block.members] = matrix.ravel()[block.places]


def _table(new: Loops, ids: Ints, vectors: list[Vector], depth: int) -> Ints:
    lengths = np.array(list(map(len, vectors)))
    return new.padded(ids[list(chain(*vectors))], lengths, depth, 0.0)


def _lengthened(pairs: list[tuple[Vector, Vector]]) -> list[tuple[Vector, Vector]]:
    """On one side of each pair, swap the vector for the longest one that begins with it."""
    longest: dict[tuple[int, int], Vector] = {}
    for pair in sorted(pairs, key=lambda pair: len(pair[0])):
        longest[0, pair[0][0]], longest[1, pair[1][0]] = pair
    lengthened = []
    for left, right in pairs:
        long_left, long_right = longest[0, left[0]], longest[1, right[0]]
        if len(long_right) > len(right) and long_right[: len(right)] == right:
            lengthened.append((left, long_right))
        elif len(long_left) > len(left) and long_left[: len(left)] == left:
            lengthened.append((long_left, right))
        else:
            lengthened.append((left, right))
    return lengthened


def _blocks(pairs: Sequence[tuple[Vector, Vector]], ids: Ints) -> list[Block]:
    """The connected parts of the graph in which each pair joins its two vectors."""
    numbers: dict[tuple[int, Vector], int] = {}
    ends = [[numbers.setdefault(end, len(numbers)) for end in enumerate(pair)] for pair in pairs]
    vectors = [vector for _, vector in numbers]

    def in_order(found: set[int]) -> dict[int, int]:
        ranked = sorted(found, key=lambda v: (ids.item(vectors[v][0]), v))
        return {vector: place for place, vector in enumerate(ranked)}

    blocks = []
    for members in _connected(ends):
        rows, columns = (in_order({ends[m][side] for m in members}) for side in (0, 1))
        places = [rows[ends[m][0]] * len(columns) + columns[ends[m][1]] for m in members]
        lefts, rights = ([vectors[v] for v in side] for side in (rows, columns))
        blocks.append(Block(members, lefts, rights, places))
    return blocks


def _connected(edges: list[list[int]]) -> Iterator[list[int]]:
    """The positions of the edges in each connected part of a graph."""
    touching = defaultdict(list)
    for position, ends in enumerate(edges):
        for end in ends:
            touching[end].append(position)
    for start, _ in edges:
        members, waiting = set(), [start]
        for end in waiting:  # the list grows as we walk along it
            for position in touching.pop(end, ()):
                members.add(position)
                waiting += edges[position]
        if members:
            yield sorted(members)
