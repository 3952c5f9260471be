"""A graph as its author wrote it: a term for each operation on a number or on a whole array."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

from autograd_lite.backprop import edges
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.records import Entry, Record, Shape
from autograd_lite.engine.value import Value

VIEWS = ("entry", "transpose", "index", "stack")  # they rearrange nodes, and make none
_SUMS = (ops.add, ops.sub, ops.total, ops.identity)


@dataclass(eq=False, slots=True)
class Term:
    """One operation and its result.

    `operation` is a record's or a node's, or "entry" for one entry of an array. `key` says which
    entry, or is the index. Every sum and difference is an `ops.add`, with a sign for each operand.
    An entry is None if nothing leads to it, and a part that is no node of its own, such as the
    product inside a fused `dot`, has no entries.
    """

    operation: ops.Op | str
    shape: Shape
    entries: Sequence[Value | None]
    values: Sequence[float]
    label: str | None = None
    key: Any = None
    operands: list["Term"] = field(default_factory=list)
    signs: list[float] = field(default_factory=list)

    @property
    def node(self) -> Value:
        """The node of a term that is one number."""
        node = self.entries[0]
        assert node is not None
        return node

    @property
    def is_parameter(self) -> bool:
        """Whether it holds a model's parameters."""
        return any(node is not None and node.op is ops.parameter for node in self.entries)

    @property
    def is_constant(self) -> bool:
        """Whether it is a plain number, or an array of them."""
        nodes = (node for node in self.entries if node is not None)
        return not self.operands and all(node.op is ops.constant for node in nodes)


class Terms:
    """The terms of a graph in `order`, operands first. `found` is what `recognise` found there."""

    def __init__(self, nodes: Sequence[Value], found: Mapping[Value, Entry]) -> None:
        self._found = found
        self._reaching: dict[Record, dict[int, Value]] = {}
        for node in nodes:
            if place := self._place(node):
                self._reaching.setdefault(place[0], {})[place[1]] = node
        self._arrays: dict[Record, Array] = {}
        self._labels: dict[Record, str] = {}
        sources = self._operands_first(nodes[-1])
        self.made: dict[Value | Record, Term] = {}
        for source, operands in sources.items():
            self.made[source] = self._term(source, [self.made[part] for part in operands])
        _join_sums(list(self.made.values()))
        self.order = _as_typed(self.made[nodes[-1]])
        if self._reaching:  # there are arrays
            for term in self.order:
                if term.operation is ops.add:
                    _sum_whole_arrays(term)
            self.order = _as_typed(self.order[-1])

    def _place(self, node: Value) -> Entry | None:
        return self._found.get(node) or node.entry

    def source(self, operand: Value | Array) -> Value | Record:
        """The key of an operand's term in `made`."""
        if isinstance(operand, Value):
            return operand
        record = operand.record
        place = self._place(operand.entries[0])
        if record.operation == "stack" and place and place[0].shape == record.shape:
            whole = place[0]
            if all(self._place(node) == (whole, k) for k, node in enumerate(operand.entries)):
                if record.label:
                    self._labels[whole] = record.label
                record = whole  # a layer's outputs, stacked, are that layer's array
        self._arrays[record] = operand
        return record

    def _operands(self, source: Value | Record) -> list[Value | Record]:
        if isinstance(source, Record):
            parts = source.operands
            is_grid = source.operation == "stack" and len(source.shape) == 2
            if is_grid and all(
                row.record.operation == "stack" and not row.label for row in source.operands
            ):
                parts = self._arrays[source].entries
            return [self.source(part) for part in parts]
        place = self._place(source)
        if place is None:
            return list(edges.parents(source))
        return [place[0]] if place[0].shape else self._operands(place[0])

    def _operands_first(self, root: Value) -> dict[Value | Record, list[Value | Record]]:
        done: dict[Value | Record, list[Value | Record]] = {}
        waiting: list[tuple[Value | Record, list[Value | Record] | None]] = [(root, None)]
        while waiting:
            source, operands = waiting.pop()
            if operands is not None:
                done[source] = operands
            elif source not in done:
                operands = self._operands(source)
                waiting.append((source, operands))
                waiting += [(part, None) for part in reversed(operands)]
        return done

    def _term(self, source: Value | Record, operands: list[Term]) -> Term:
        term = self._array(source) if isinstance(source, Record) else self._number(source)
        if term.operation == "entry" and _has_changed(operands[0]):
            return Term(term.node.op, (), term.entries, term.values, term.node.label)
        term.operands = operands
        if term.operation == "affine":
            product = Term("matmul", term.shape, (), (), operands=operands[:2])
            term.operation, term.operands = ops.add, [product, operands[2]]
        if term.operation == "matmul" and len(operands[0].shape) > len(term.shape) == 1:
            ones = operands[1]
            if ones.is_constant and not ones.label and set(ones.values) == {1.0}:
                term.operation, term.operands = "row_sums", operands[:1]
        if term.operation == "sum" and operands[0].operation == "stack":
            stack = operands[0]
            if not stack.label and not stack.operands[0].shape:
                term.operation, term.operands = ops.add, list(stack.operands)
        if term.operation == "index" and term.key == (slice(None),):
            term.operation, term.key = "stack", "whole"
        if term.operation in _SUMS and operands:
            last = -1.0 if term.operation is ops.sub else 1.0
            term.operation, term.signs = ops.add, [1.0] * (len(term.operands) - 1) + [last]
        return term

    def _number(self, node: Value) -> Term:
        term = Term(node.op, (), (node,), (node.data,), node.label)
        if place := self._place(node):
            record, index = place
            term.operation = "entry" if record.shape else record.operation
            term.key = index
            if not record.shape and (not node.label or record.operation == "input"):
                term.label = record.label  # a network's lone bias is b3, not b3_1
            usual = entry_label(str(record.label), record.shape, index)
            if record.shape and (node in self._found or node.label == usual):
                term.label = None  # that is no name of its own
        return term

    def _array(self, record: Record) -> Term:
        entries: Sequence[Value | None]
        if record in self._arrays:
            entries = self._arrays[record].entries
        else:
            entries = [self._reaching.get(record, {}).get(k) for k in range(prod(record.shape))]
        values = [record.data[k] if node is None else node.data for k, node in enumerate(entries)]
        label = self._labels.get(record, record.label)
        key = record.data if record.operation == "input" else record.key
        return Term(record.operation, record.shape, entries, values, label, key)


def position(shape: Shape, index: int) -> tuple[int, ...]:
    """The row and column of a flat index, or its place in a vector."""
    return divmod(index, shape[1]) if len(shape) == 2 else (index,)


def entry_label(label: str, shape: Shape, index: int) -> str:
    """Such as W_2,1."""
    return f"{label}_{','.join(str(k + 1) for k in position(shape, index))}"


def count_uses(terms: Iterable[Term]) -> Counter[Term]:
    """How many times each term is an operand of these."""
    return Counter(operand for term in terms for operand in term.operands)


def _has_changed(term: Term) -> bool:
    """Whether an input was trained after it was made, so that its other entries are unknown."""
    if term.operation != "input" or all(node is not None for node in term.entries):
        return False
    return tuple(term.values) != tuple(term.key)


def _join_sums(terms: list[Term]) -> None:
    """Make a + b + c one term, without the 0 that Python's `sum` starts from."""
    uses = count_uses(terms)
    for term in terms:
        if term.operation is ops.add:
            first, *others = term.operands
            is_part = first.operation is ops.add and first.shape == term.shape
            is_zero = not first.shape and first.is_constant and first.values[0] == 0
            if is_part and not first.label and uses[first] == 1:
                first.operands += others  # in place, or a long sum would take n² steps
                first.signs += term.signs[1:]
                term.operands, term.signs = first.operands, first.signs
            elif is_zero and not first.label and others:
                term.operands, term.signs = others, term.signs[1:]


def _sum_whole_arrays(term: Term) -> None:
    """Write v_1 + v_2 + v_3 as sum(v), if those are all of v's entries."""
    if term.shape:
        return
    picks: dict[tuple[Term, float], list[Term]] = {}
    for sign, part in zip(term.signs, term.operands, strict=True):
        if part.operation == "entry" and not part.label:
            picks.setdefault((part.operands[0], sign), []).append(part)
    if not picks:
        return
    sums: dict[tuple[Term, float], Term | None] = {}
    for (array, sign), parts in picks.items():
        if len(parts) > 1 and sorted(part.key for part in parts) == [*range(len(array.values))]:
            sums |= {(part, sign): None for part in parts}
            sums[parts[0], sign] = Term("sum", (), (), (), operands=[array])
    kept = [
        (sign, whole)
        for sign, part in zip(term.signs, term.operands, strict=True)
        if (whole := sums.get((part, sign), part))
    ]
    term.signs, term.operands = [sign for sign, _ in kept], [part for _, part in kept]


def _as_typed(root: Term) -> list[Term]:
    """The terms that the root comes from, in the order in which they were made."""
    ranks: dict[Term, tuple[int, int]] = {}
    waiting = [(root, False)]
    while waiting:
        term, is_ready = waiting.pop()
        if is_ready:
            births = [node.born for node in term.entries[-1:] if node is not None]
            births += [ranks[operand][0] for operand in term.operands]
            ranks[term] = max(births, default=0), len(ranks)
        elif term not in ranks:
            waiting += [(term, True), *((operand, False) for operand in reversed(term.operands))]
    return sorted(ranks, key=ranks.__getitem__)
