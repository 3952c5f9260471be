"""A graph as its author wrote it: a term for each operation on a number or on a whole array."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import prod
from typing import Any

from autograd_lite.backprop import edges
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.records import Entry, Record, Shape
from autograd_lite.engine.shapes import entry_label
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import operands_first

VIEWS = ("entry", "transpose", "index", "stack")  # they rearrange nodes, and make none

Source = Value | Record


@dataclass(eq=False, slots=True)
class Term:
    """One operation and its result.

    `operation` is a record's or a node's, or "entry" for one entry of an array. `key` says which
    entry, or is the index. An entry is None if nothing leads to it, and a part that is no node of
    its own, such as the product inside a fused `dot`, has no entries. Only a sum has `signs`.
    """

    operation: ops.Op | str
    shape: Shape
    entries: Sequence[Value | None]
    values: Sequence[float]
    label: str | None = None
    key: Any = None
    operands: Sequence["Term"] = ()
    signs: Sequence[float] = ()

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
        return not self.operands and all(n is None or n.op is ops.constant for n in self.entries)

    @property
    def differentiated(self) -> Sequence["Term"]:
        """The operands that a gradient goes back to: all but the target of cross-entropy."""
        return self.operands[:1] if self.operation == "cross_entropy" else self.operands


class Terms:
    """A term for each node or array that the last of `nodes` comes from, operands first.

    `found` is what `recognise` found among the nodes.
    """

    def __init__(self, nodes: Sequence[Value], found: Mapping[Value, Entry]) -> None:
        self._found = found
        places = {node: node.entry for node in nodes if node.entry} | dict(found)
        self._reaching = {place: node for node, place in places.items()}
        self._arrays: dict[Record, Array] = {}
        self._labels: dict[Record, str] = {}
        self.made: dict[Source, Term] = {}
        root: Source = nodes[-1]
        for source, operands in operands_first(root, self._operands).items():
            self.made[source] = self._term(source, [self.made[part] for part in operands])

    def _place(self, node: Value) -> Entry | None:
        return self._found.get(node) or node.entry

    def source(self, operand: Value | Array) -> Source:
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

    def _operands(self, source: Source) -> Sequence[Source]:
        if isinstance(source, Record):
            parts = source.operands
            is_grid = source.operation == "stack" and len(source.shape) == 2
            if is_grid and all(row.record.operation == "stack" and not row.label for row in parts):
                parts = self._arrays[source].entries
            return [self.source(part) for part in parts]
        place = self._place(source)
        if place is None:
            return edges.parents(source)
        return [place[0]] if place[0].shape else self._operands(place[0])

    def _term(self, source: Source, operands: Sequence[Term]) -> Term:
        term = self._array(source) if isinstance(source, Record) else self._number(source)
        if term.operation == "entry" and _has_changed(operands[0]):
            return Term(term.node.op, (), term.entries, term.values, term.node.label)
        if term.operation == "affine":
            product = Term("matmul", term.shape, (), (), operands=operands[:2])
            term.operation, operands = ops.add, [product, operands[2]]
        term.operands = operands or ()
        return term

    def _number(self, node: Value) -> Term:
        place = self._place(node)
        if place is None:
            return Term(node.op, (), (node,), (node.data,), node.label)
        record, index = place
        if not record.shape:
            label = record.label if node in self._found else node.label
            return Term(record.operation, (), (node,), (node.data,), label)
        usual = entry_label(str(record.label), record.shape, index)
        has_own_name = node not in self._found and node.label != usual
        return Term("entry", (), (node,), (node.data,), node.label if has_own_name else None, index)

    def _array(self, record: Record) -> Term:
        entries: Sequence[Value | None]
        if record in self._arrays:
            entries = self._arrays[record].entries
        else:
            entries = [self._reaching.get((record, k)) for k in range(prod(record.shape))]
        values = [record.data[k] if node is None else node.data for k, node in enumerate(entries)]
        label = self._labels.get(record, record.label)
        key = record.data if record.operation == "input" else record.key
        return Term(record.operation, record.shape, entries, values, label, key)


def count_uses(terms: Iterable[Term]) -> Counter[Term]:
    """How many times each term is an operand of these."""
    return Counter(chain.from_iterable(term.operands for term in terms))


def _has_changed(term: Term) -> bool:
    """Whether an input was trained after it was made, so that its other entries are unknown."""
    if term.operation != "input" or all(node is not None for node in term.entries):
        return False
    return tuple(term.values) != tuple(term.key)
