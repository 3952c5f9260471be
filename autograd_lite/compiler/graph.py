"""What the front end hands to the passes: a graph with no numbers in it, only who uses whom."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Any, NamedTuple, TypeVar

from autograd_lite.engine import ops
from autograd_lite.engine.ops import OFF, Op
from autograd_lite.engine.value import Value

Made = TypeVar("Made")


def _lookup(index: float, *entries: float) -> float:
    return entries[int(index)] if 0 <= index < len(entries) and index % 1 == 0 else nan


def _lookup_rule(index: Any, *entries_and_out: Any) -> tuple[Any, ...]:
    places = map(float, range(len(entries_and_out) - 1))
    return OFF, *(ops.where(ops.equal(index, place), 1.0, OFF) for place in places)


# Comparing and indexing. In eager mode Python does both, and they leave no node.
less = Op("less", "<", lambda a, b: float(a < b), ops.equal.partials)
at_most = Op("at_most", "≤", lambda a, b: float(a <= b), ops.equal.partials)
lookup = Op("lookup", "[]", _lookup, _lookup_rule)

OPERATIONS = {*ops.TABLE.values(), less, at_most, lookup}


class Node(NamedTuple):
    """An operation on earlier nodes, which `args` gives by position.

    A constant's number is kept as text, in which nan equals nan and −0 is not 0.
    """

    op: Op
    args: tuple[int, ...] = ()
    digits: str = ""


def constant(number: float) -> Node:
    """The node for a constant."""
    return Node(ops.constant, (), repr(float(number)))


LEAF = Node(ops.input)


@dataclass(frozen=True)
class Graph:
    """Nodes in topological order. Equal graphs compile to the same code, so they key the cache.

    The leaves come first: `shared` numbers such as weights, then the `columns` of one row of data.
    """

    shared: int
    columns: int
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self.nodes)

    @property
    def leaves(self) -> int:
        """How many leaves there are, of both kinds."""
        return self.shared + self.columns

    def replay(
        self, leaves: Sequence[Made], apply: Callable[..., Made], number: Callable[[float], Made]
    ) -> list[Made]:
        """The outputs from these leaves, by `apply(op, *operands)`, and `number` for a constant."""
        made = list(leaves)
        for op, args, digits in self.nodes[self.leaves :]:
            made.append(apply(op, *[made[i] for i in args]) if args else number(float(digits)))
        return [made[i] for i in self.outputs]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Graphs have no cycles, and searching them for some would double the time to compile."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def from_values(
    order: Iterable[Value], roots: Iterable[Value], shared: list[Value], columns: list[Value]
) -> Graph:
    """The graph behind `roots`. In `order`, a parentless node that is not a leaf is a constant."""
    positions = {leaf: i for i, leaf in enumerate(shared + columns)}
    nodes, position = [LEAF] * len(positions), positions.__getitem__
    for value in order:
        if value not in positions:
            positions[value] = len(nodes)
            args = tuple(map(position, value.parents))
            nodes.append(Node(value.op, args) if args else constant(value._data))
    return Graph(len(shared), len(columns), tuple(nodes), tuple(map(position, roots)))
