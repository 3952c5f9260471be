"""Seeing that the same was done to every entry of an array, one scalar at a time."""

from collections.abc import Sequence
from itertools import islice
from math import isclose
from typing import Any

from autograd_lite.backprop.edges import parents, softmax_position
from autograd_lite.backprop.neurons import ACTIVATIONS, addends
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array, stacked
from autograd_lite.engine.records import Entry, Record, Shape
from autograd_lite.engine.value import Value

_OF_A_ROW = (ops.dot, ops.total, ops.logsumexp, ops.cross_entropy, ops.softmax)


def ids(nodes: Sequence[Value | None]) -> tuple[int, ...]:
    """These very nodes as a key, since == on nodes is about their numbers."""
    return tuple(map(id, nodes))


class Vectoriser:
    """The arrays found so far among a graph's scalars, and the `places` of their entries."""

    def __init__(self, order: Sequence[Value], taken: set[Value]) -> None:
        self.places: dict[Value, Entry] = {}
        self._new: list[Array] = []
        self._known: dict[tuple[Shape, tuple[int, ...]], Array] = {}
        self._users: dict[Value, list[Value]] = {}
        for node in order:
            if not node.entry and node not in taken:
                for parent in dict.fromkeys(parents(node)):
                    self._users.setdefault(parent, []).append(node)

    def is_free(self, node: Value) -> bool:
        """Whether the node is in no array yet."""
        return not node.entry and node not in self.places

    def take_new(self) -> list[Array]:
        """The arrays that were added since this was last asked."""
        new, self._new = self._new, []
        return new

    def add(
        self, operation: ops.Op | str, operands: Sequence[Any], nodes: Sequence[Value], shape: Shape
    ) -> Array:
        """Make these nodes the entries of a new array."""
        record = Record(operation, tuple(operands), shape, tuple(node.data for node in nodes))
        self.places |= {node: (record, k) for k, node in enumerate(nodes)}
        self._new.append(Array(nodes, record))
        return self._known.setdefault((shape, ids(nodes)), self._new[-1])

    def gather(self, nodes: Sequence[Value], shape: Shape) -> Array:
        """The array that has these entries: a known one, a new input, or else a stack."""
        if (shape, ids(nodes)) in self._known:
            return self._known[shape, ids(nodes)]
        own = nodes[0].entry[0] if nodes[0].entry else None
        if own and own.shape == shape and all(n.entry == (own, k) for k, n in enumerate(nodes)):
            return Array(nodes, own)
        leaves = [node for node in dict.fromkeys(nodes) if not node.parents and self.is_free(node)]
        if len(leaves) == len(nodes):
            return self.add("input", (), nodes, shape)
        if len(shape) == 1 and len(leaves) > 1:  # the x of a recurrent layer, which reads h too
            self.add("input", (), leaves, (len(leaves),))
        return stacked(nodes, shape)

    def follow(self, start: Array) -> None:
        """Find each operation on all of an array, then each on that result, and so on."""
        waiting = [start]
        for array in waiting:  # the list grows as we walk along it
            known = len(self._new)
            for first in self._users.get(array.entries[0], ()):
                if not self.is_free(first):
                    continue
                if not array.shape:
                    if first.op in ACTIVATIONS and first.label:
                        self.add(first.op, first.parents, [first], ())
                elif first.op in _OF_A_ROW:
                    self._add_by_rows(array, first.op)
                else:
                    self._add_entrywise(array, first)
            waiting += [array for array in self._new[known:] if array.shape]

    def _add_entrywise(self, array: Array, first: Value) -> None:
        position = ids(first.parents).index(id(array.entries[0]))

        def is_like(node: Value, entry: Value) -> bool:
            is_same_kind = node.op is first.op and len(node.parents) == len(first.parents)
            return is_same_kind and node.parents[position] is entry and self.is_free(node)

        nodes: list[Value] = []
        for entry in array.entries:
            nodes += [node for node in self._users.get(entry, ()) if is_like(node, entry)][:1]
        columns = list(zip(*(node.parents for node in nodes), strict=True))
        if len(nodes) == len(array.entries) and all(self._fits(c, array.shape) for c in columns):
            operands = [c[0] if _is_one(c) else self.gather(c, array.shape) for c in columns]
            self.add(first.op, operands, nodes, array.shape)

    def _fits(self, column: Sequence[Value], shape: Shape) -> bool:
        """Whether these nodes, one for each entry, can be an operand."""
        new_leaves = {node for node in column if not node.parents and self.is_free(node)}
        is_known = (shape, ids(column)) in self._known
        return is_known or _is_one(column) or len(new_leaves) == len(column)

    def _add_by_rows(self, array: Array, op: ops.Op) -> None:
        """Add the softmax, the cross-entropy or the sum of every row."""
        rows, skip = array.rows(), 1 if op is ops.cross_entropy else 0
        results = [
            [
                node
                for node in self._users.get(row[0], ())
                if node.op is op and ids(parents(node)[skip:]) == ids(row) and self.is_free(node)
            ]
            for row in rows
        ]
        if not all(results):
            return
        if op is ops.softmax:
            if len({node.parents[1] for found in results for node in found}) == len(rows):
                self._add_softmax(array, results)
        elif op is ops.total and array.ndim == 2:
            self.add("row_sums", (array,), [found[0] for found in results], (len(rows),))
        elif op is ops.cross_entropy:
            losses = [found[0] for found in results]
            classes = [loss.parents[0] for loss in losses]
            if array.ndim == 2 and (mean := self._mean_of(losses)) is not None:
                y = self.gather(classes, (len(rows),))
                self.add("cross_entropy", (array, y), [mean], ())
                return
            for logits, k, loss in zip(
                array if array.ndim == 2 else [array], classes, losses, strict=True
            ):
                self.add("cross_entropy", (logits, k), [loss], ())

    def _add_softmax(self, logits: Array, rows: list[list[Value]]) -> None:
        """`rows` has the probabilities that reach the root, often only the right class's."""
        width, numbers = logits.shape[-1], [[z.data for z in row] for row in logits.rows()]
        data = tuple(p for row in numbers for p in ops.shares(tuple(row), ops.div))
        nodes = {i * width + softmax_position(p): p for i, row in enumerate(rows) for p in row}
        if len(nodes) == len(data):
            self.add("softmax", (logits,), list(nodes.values()), logits.shape)
        else:  # no array has all its entries, so nothing more is done to all of them
            record = Record("softmax", (logits,), logits.shape, data, "P" if len(rows) > 1 else "p")
            self.places |= {node: (record, k) for k, node in nodes.items()}

    def _mean_of(self, terms: Sequence[Value]) -> Value | None:
        """The node that is the mean of these, however it was written."""
        for total in self._users.get(terms[-1], ()):
            if ids([*islice(addends(total), len(terms) + 1)]) != ids(terms):
                continue
            for node in self._users.get(total, ()):
                edges = zip(node.parents, node.local_grads, strict=True)
                slopes = [local for parent, local in edges if parent.op is not ops.constant]
                is_scaled = node.op in (ops.mul, ops.div) and len(slopes) == 1
                if is_scaled and isclose(slopes[0] * len(terms), 1):
                    return node
        return None


def _is_one(column: Sequence[Value]) -> bool:
    """Whether it is one node, or one plain number, for every entry."""
    is_number = all(node.op is ops.constant and node.data == column[0].data for node in column)
    return is_number or len(set(column)) == 1
