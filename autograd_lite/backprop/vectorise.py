"""Seeing that the same was done to every entry of an array, one scalar at a time."""

import re
from collections.abc import Iterator, Sequence
from math import isclose
from typing import Any

from autograd_lite.backprop.edges import parents
from autograd_lite.backprop.neurons import ACTIVATIONS, ADDITIONS, is_zero
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array, as_array
from autograd_lite.engine.records import Entry, Record, Shape
from autograd_lite.engine.value import Value

LONG_SUM = 8  # terms
_OF_A_ROW = (ops.dot, ops.total, ops.logsumexp, ops.cross_entropy, ops.softmax)


def ids(nodes: Sequence[Value | None]) -> tuple[int, ...]:
    """These very nodes as a key, since == on nodes is about their numbers."""
    return tuple(map(id, nodes))


class Vectoriser:
    """The arrays found so far among a graph's scalars, and the `places` of their entries."""

    def __init__(self, order: Sequence[Value], taken: set[Value]) -> None:
        self.places: dict[Value, Entry] = {}
        self._arrays: dict[tuple[Shape, tuple[int, ...]], Array] = {}
        self._taken = taken
        self._users: dict[Value, list[Value]] = {}
        for node in order:
            if not node.entry and node not in taken:
                for parent in dict.fromkeys(parents(node)):
                    self._users.setdefault(parent, []).append(node)

    def is_free(self, node: Value) -> bool:
        """Whether the node is in no array yet."""
        return not node.entry and node not in self.places

    def add(
        self,
        operation: ops.Op | str,
        operands: Sequence[Any],
        nodes: Sequence[Value],
        shape: Shape,
        name: str | None = None,
    ) -> Array:
        """Make these nodes the entries of a new array, called `name` unless they have a name."""
        data = tuple(node.data for node in nodes)
        record = Record(operation, tuple(operands), shape, data, _name(nodes, shape, name))
        self.places |= {node: (record, k) for k, node in enumerate(nodes)}
        return self._arrays.setdefault((shape, ids(nodes)), Array(nodes, record))

    def gather(self, nodes: Sequence[Value], shape: Shape, name: str | None) -> Array:
        """The array that has these entries: a known one, a new input, or else a stack."""
        if (shape, ids(nodes)) in self._arrays:
            return self._arrays[shape, ids(nodes)]
        own = nodes[0].entry[0] if nodes[0].entry else None
        if own and own.shape == shape and all(n.entry == (own, k) for k, n in enumerate(nodes)):
            return Array(nodes, own)
        leaves = [node for node in dict.fromkeys(nodes) if not node.parents and self.is_free(node)]
        if len(leaves) == len(nodes):
            return self.add("input", (), nodes, shape, name)
        if len(shape) == 1 and len(leaves) > 1:  # the x of a recurrent layer, which reads h too
            self.add("input", (), leaves, (len(leaves),), name)
        return _stack(nodes, shape)

    def follow(self, start: Array, target: str | None) -> None:
        """Find each operation on all of an array, then each on that result, and so on.

        The first new input that one of them brings in is called `target`.
        """
        waiting = [start]
        for array in waiting:  # the list grows as we walk along it
            known = len(self._arrays)
            for first in self._users.get(array.entries[0], ()):
                if self.is_free(first) and first.op in _OF_A_ROW:
                    self._add_by_rows(array, first.op, target)
                elif self.is_free(first):
                    self._add_entrywise(array, first, target)
            if (total := self._sum_of(array.entries)) is not None:
                self.add("sum", (array,), [total], ())
            new = [array for array in list(self._arrays.values())[known:] if array.shape]
            if any(array.record.operation == "input" for array in new):
                target = None
            waiting += new

    def name_activation(self, sums: Array, name: str) -> None:
        """Give the activation of these weighted sums a name, if it has none."""
        for node in self._users.get(sums.entries[0], ()):
            if node.op in ACTIVATIONS and node in self.places:
                record = self.places[node][0]
                record.label = record.label or name

    def _add_entrywise(self, array: Array, first: Value, target: str | None) -> None:
        position = ids(first.parents).index(id(array.entries[0]))

        def is_like(node: Value, entry: Value) -> bool:
            is_same_kind = node.op is first.op and len(node.parents) == len(first.parents)
            return is_same_kind and node.parents[position] is entry and self.is_free(node)

        nodes: list[Value] = []
        for entry in array.entries:
            nodes += [node for node in self._users.get(entry, ()) if is_like(node, entry)][:1]
        columns = list(zip(*(node.parents for node in nodes), strict=True))
        if len(nodes) == len(array.entries) and all(self._fits(c, array.shape) for c in columns):
            operands = [
                c[0] if _is_one(c) else self.gather(c, array.shape, target) for c in columns
            ]
            self.add(first.op, operands, nodes, array.shape)

    def _fits(self, column: Sequence[Value], shape: Shape) -> bool:
        """Whether these nodes, one for each entry, can be an operand."""
        new_leaves = {node for node in column if not node.parents and self.is_free(node)}
        is_known = (shape, ids(column)) in self._arrays
        return is_known or _is_one(column) or len(new_leaves) == len(column)

    def _add_by_rows(self, array: Array, op: ops.Op, target: str | None) -> None:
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
        if op is ops.softmax and all(len(chances) == len(rows[0]) for chances in results):
            if len({node.parents[1] for found in results for node in found}) == len(rows):
                nodes = [node for chances in results for node in chances]
                self.add("softmax", (array,), nodes, array.shape, "p")
        elif op is ops.total and array.ndim == 2 and all(results):
            ones = as_array([1] * len(rows[0]))
            self.add("matmul", (array, ones), [found[0] for found in results], (len(rows),))
        elif op is ops.cross_entropy and all(results):
            losses = [found[0] for found in results]
            classes = [loss.parents[0] for loss in losses]
            if array.ndim == 2 and (mean := self._mean_of(losses)) is not None:
                y = self.gather(classes, (len(rows),), target)
                self.add("cross_entropy", (array, y), [mean], ())
                return
            for logits, k, loss in zip(
                array if array.ndim == 2 else [array], classes, losses, strict=True
            ):
                self.add("cross_entropy", (logits, k), [loss], ())

    def _sum_of(self, terms: Sequence[Value]) -> Value | None:
        for top in self._users.get(terms[-1], ()):
            is_sum = top.op in ADDITIONS and self.is_free(top)
            if is_sum and ids(self._terms(top)) == ids(terms):
                return top
        return None

    def _mean_of(self, terms: Sequence[Value]) -> Value | None:
        total = self._sum_of(terms)
        for node in [] if total is None else self._users.get(total, ()):
            edges = zip(node.parents, node.local_grads, strict=True)
            slopes = [local for parent, local in edges if parent.op is not ops.constant]
            is_scaled = node.op in (ops.mul, ops.div) and len(slopes) == 1
            if is_scaled and isclose(slopes[0] * len(terms), 1):
                return node
        return None

    def _terms(self, top: Value) -> list[Value]:
        return [n for n in self._chain(top) if not (self._is_link(n, top) or is_zero(n))]

    def _chain(self, top: Value) -> Iterator[Value]:
        """A chain of additions, and from left to right the terms that it adds up."""
        waiting = [top]
        while waiting:
            yield (node := waiting.pop())
            if self._is_link(node, top):
                waiting += reversed(node.parents)

    def _is_link(self, node: Value, top: Value) -> bool:
        is_inside = len(self._users.get(node, ())) == 1 and not node.label and self.is_free(node)
        return node is top or (node.op in ADDITIONS and is_inside)

    def add_long_sums(self, order: Sequence[Value]) -> None:
        """Add each sum that runs over several arrays, as a penalty on all the weights does."""
        seen = set(self._taken)
        for top in reversed(order):
            if top.op in ADDITIONS and top not in seen:
                seen.update(node for node in self._chain(top) if self._is_link(node, top))
                terms = self._terms(top)
                if self.is_free(top) and sum(term in self.places for term in terms) > LONG_SUM:
                    self.add("sum", (_stack(terms, (len(terms),)),), [top], ())


def _stack(nodes: Sequence[Value], shape: Shape) -> Array:
    stacked = Array(nodes, Record("stack", tuple(nodes), shape))
    if len(shape) == 2:
        stacked.record.operands = tuple(_stack(row, shape[1:]) for row in stacked.rows())
    return stacked


def _is_one(column: Sequence[Value]) -> bool:
    """Whether it is one node, or one plain number, for every entry."""
    is_number = all(node.op is ops.constant and node.data == column[0].data for node in column)
    return is_number or len(set(column)) == 1


def _name(nodes: Sequence[Value], shape: Shape, otherwise: str | None) -> str | None:
    """What the labels have in common: `w1_2,1` and its fellows are the matrix `W1`."""
    name = otherwise
    for index in (r"_[\d,]+$|(\[\d+\])+$", r"\d+$"):
        stems = {re.sub(index, "", node.label or "") for node in nodes}
        if len(stems) == 1 and re.fullmatch(r"[^.[]+", min(stems)):
            [name] = stems
            break
    is_letter = name is not None and re.fullmatch(r"[a-z]\d*'?", name)
    return name.upper() if name and is_letter and len(shape) == 2 else name
