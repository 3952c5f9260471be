"""What the passes work on: a graph with no numbers in it, only who is computed from whom."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from autograd_lite.engine import ops
from autograd_lite.engine.ops import OFF, Op
from autograd_lite.engine.value import Value, record

# Comparisons, which give 1 or 0. In eager mode they are Python's own and leave no node.
less = Op("less", "<", lambda a, b: float(a < b), ops.equal.partials)
at_most = Op("at_most", "≤", lambda a, b: float(a <= b), ops.equal.partials)

# These two have a meaning only for a batch, so nothing ever runs their functions.
batch_size = Op("batch_size", "n", float, tuple)
row_dot = Op("row_dot", "Σ", float, tuple)  # a × b, summed over the rows


class Stage(IntEnum):
    """When a node is computed."""

    SHARED = 0  # once, before the rows: it is the same for them all
    ROW = 1  # for each row
    TOTAL = 2  # once, after the rows: it needs a sum over them


class Node(NamedTuple):
    """An operation on earlier nodes, which `args` gives by position.

    `detail` tells apart nodes that are otherwise alike: a constant's digits, a sum's matrix.
    """

    op: Op
    args: tuple[int, ...] = ()
    detail: int | str = 0

    @property
    def number(self) -> float | None:
        """A constant's value, and None for any other node."""
        if not isinstance(self.detail, str):
            return None
        return OFF if self.detail == "off" else float(self.detail)

    def renumbered(self, moved: Sequence[int]) -> "Node":
        """This node in a graph where node i is now `moved[i]`."""
        return Node(self.op, tuple(map(moved.__getitem__, self.args)), self.detail)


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

    @property
    def leaves(self) -> int:
        """How many leaves there are, of both kinds."""
        return self.shared + self.columns

    @cached_property
    def stages(self) -> list[Stage]:
        """Each node's stage."""
        stages = [Stage.SHARED] * self.shared + [Stage.ROW] * self.columns
        for op, args, _ in self.nodes[self.leaves :]:
            latest = max(map(stages.__getitem__, args), default=Stage.SHARED)
            stages.append(Stage.TOTAL if op is row_dot else latest)
        return stages

    @cached_property
    def uses(self) -> Counter[int]:
        """How often each node is an operand or an output."""
        return Counter(chain(self.outputs, *(node.args for node in self.nodes[self.leaves :])))

    def replay(
        self, leaves: Sequence[Value], make: Callable[[Op, tuple[Value, ...]], Value] = record
    ) -> list[Value]:
        """The outputs, worked out by the engine from these leaves."""
        values = list(leaves)
        for node in self.nodes[self.leaves :]:
            if node.number is None:
                values.append(make(node.op, tuple(map(values.__getitem__, node.args))))
            else:
                values.append(Value(node.number, None, ops.constant))
        return [values[i] for i in self.outputs]


class Builder:
    """Makes a graph. Asking twice for the same node gives the same one, so no work is repeated."""

    def __init__(self, shared: int, columns: int, nodes: Sequence[Node] = ()) -> None:
        self.shared, self.columns = shared, columns
        self.nodes = list(nodes) or [LEAF] * (shared + columns)
        self._positions: dict[Node, int] = {}

    def add(self, node: Node) -> int:
        """The node's position."""
        position = self._positions.setdefault(node, len(self.nodes))
        if position == len(self.nodes):
            self.nodes.append(node)
        return position

    def constant(self, number: float) -> int:
        """A constant's position. It is kept as text, in which nan equals nan and −0 is not 0."""
        return self.add(Node(ops.constant, (), "off" if number is OFF else repr(number)))

    def __call__(self, op: Op, *args: int | float) -> int:
        """The position of `op` on these operands: an int is a position and a float a constant."""
        return self.add(Node(op, tuple(a if type(a) is int else self.constant(a) for a in args)))

    def finish(self, outputs: Iterable[int]) -> Graph:
        """The graph, without the nodes that no output needs."""
        wanted, leaves = tuple(outputs), self.shared + self.columns
        nodes, live = self.nodes, set(wanted)
        for i in reversed(range(leaves, len(nodes))):
            if i in live:
                live.update(nodes[i].args)
        kept, moved = nodes[:leaves], list(range(len(nodes)))
        for i in filter(live.__contains__, range(leaves, len(nodes))):
            moved[i] = len(kept)
            kept.append(nodes[i] if moved[i] == i else nodes[i].renumbered(moved))
        return Graph(self.shared, self.columns, tuple(kept), tuple(moved[i] for i in wanted))


def from_values(
    order: Iterable[Value], roots: Iterable[Value], shared: list[Value], columns: list[Value]
) -> Graph:
    """The graph behind `roots`. In `order`, a parentless node that is not a leaf is a constant."""
    new = Builder(len(shared), len(columns))
    positions = {leaf: i for i, leaf in enumerate(shared + columns)}
    for value in order:
        if value not in positions:
            args = tuple(map(positions.__getitem__, value.parents))
            positions[value] = new.add(Node(value.op, args)) if args else new.constant(value._data)
    return new.finish(positions[root] for root in roots)


def rewrite(graph: Graph, rule: Callable[[Builder, Node], int]) -> Graph:
    """A new graph, in which `rule` has replaced each node. It sees operands already replaced."""
    new = Builder(graph.shared, graph.columns)
    moved = list(range(graph.leaves))
    for node in graph.nodes[graph.leaves :]:
        moved.append(rule(new, node.renumbered(moved)))
    return new.finish(moved[i] for i in graph.outputs)


def partial_sums(graph: Graph) -> set[int]:
    """The sums that are used only as a term of another sum, of their own stage."""
    sums = {i for i, node in enumerate(graph.nodes) if node.op in (ops.add, ops.total)}
    return {
        term
        for i in sums
        for term in graph.nodes[i].args
        if term in sums and graph.uses[term] == 1 and graph.stages[term] is graph.stages[i]
    }


def terms(graph: Graph, root: int, partial: set[int]) -> list[int]:
    """What `root` adds up, looking inside the partial sums. Any other node is its own one term."""
    if graph.nodes[root].op not in (ops.add, ops.total):
        return [root]
    found, stack = [], list(reversed(graph.nodes[root].args))
    while stack:
        if (i := stack.pop()) in partial:
            stack += reversed(graph.nodes[i].args)
        else:
            found.append(i)
    return found
