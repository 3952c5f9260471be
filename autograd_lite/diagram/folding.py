"""A graph folded into boxes and wires that fit a picture, as plain data."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import le
from typing import NamedTuple, TypeVar

from autograd_lite.backprop.paths import Edge
from autograd_lite.diagram import grouping
from autograd_lite.diagram.grouping import Group, Keys
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value

LEVELS = ("auto", "op", "neuron", "layer")
MOST_PARALLEL = 3  # more edges than this between two boxes are one wire

Key = TypeVar("Key")
Item = TypeVar("Item")


class Room(NamedTuple):
    """How many boxes a picture may have: in all, one after another, and side by side.

    `wiring` limits the wires' total length in columns, on which the layout's time depends.
    """

    boxes: int
    depth: int
    breadth: int
    wiring: int


SLIDE = Room(100, 32, 20, 400)
CANVAS = Room(150, 150, 80, 600)  # where the reader can pan and zoom
LIMIT = Room(400, 200, 400, 1200)  # for a level that was asked for by name
SMALL_NETWORK = Room(12, 8, 8, 30)  # beyond this, a network reads better as neurons


@dataclass(eq=False)
class Box:
    """Nodes drawn as one shape. Each of `shown` gets its own lines; with none, it is a summary.

    `kind` is "node", "neuron", "weight" (on an edge), or the kind of a `Group`.
    """

    kind: str
    members: list[Value]
    shown: list[Value]


@dataclass(eq=False)
class Wire:
    """An arrow that stands for these edges of the graph."""

    source: Box
    target: Box
    edges: list[Edge]


@dataclass
class Diagram:
    """What a picture holds. Boxes come in the order of the forward pass."""

    level: str
    boxes: list[Box]
    wires: list[Wire]

    def columns(self) -> list[list[Box]]:
        """The boxes by their distance from the root. Wires that loop back are not counted."""
        place = {box: k for k, box in enumerate(self.boxes)}
        distance = dict.fromkeys(self.boxes, 0)
        for wire in sorted(self.wires, key=lambda wire: -place[wire.source]):
            if place[wire.source] < place[wire.target]:
                distance[wire.source] = max(distance[wire.source], distance[wire.target] + 1)
        columns: list[list[Box]] = [[] for _ in range(max(distance.values()) + 1)]
        for box in self.boxes:
            columns[distance[box]].append(box)
        return columns

    def spans(self) -> list[int]:
        """How many columns each wire advances: 1 between neighbours."""
        place = {box: k for k, column in enumerate(self.columns()) for box in column}
        return [place[wire.source] - place[wire.target] for wire in self.wires]

    def fits(self, room: Room) -> bool:
        """Whether it needs no more than `room`."""
        columns, wiring = self.columns(), sum(map(abs, self.spans()))
        return all(map(le, (len(self.boxes), len(columns), max(map(len, columns)), wiring), room))

    def along(self, edges: Iterable[Edge]) -> list[Box | Wire]:
        """The wires that stand for these edges, and the boxes at their ends."""
        parts: list[Box | Wire] = []
        for node, position in edges:
            wires = self._wires_of.get((node, position), ())
            parts += [part for wire in wires for part in (wire.source, wire, wire.target)]
            parts += [] if wires else self.homes[node]
        return list(dict.fromkeys(parts))

    @cached_property
    def homes(self) -> dict[Value, list[Box]]:
        """The boxes that hold each node: one, except for a weight that several calls use."""
        return _index((node, box) for box in self.boxes for node in box.members)

    @cached_property
    def _wires_of(self) -> dict[Edge, list[Wire]]:
        return _index((edge, wire) for wire in self.wires for edge in wire.edges)

    def count_hidden(self) -> int:
        """How many nodes have no lines of their own."""
        return len(set(self.homes).difference(*(box.shown for box in self.boxes)))


def fold(
    order: Sequence[Value], level: str = "auto", pinned: Collection[Value] = (), room: Room = SLIDE
) -> Diagram:
    """The graph at this level, or for "auto" at the finest that fits `room`.

    What fits at no level is cut down to its end. The root and `pinned` nodes are always shown.
    """
    firings = grouping.find_firings(order)
    pinned = {order[-1], *pinned}
    if require_level(level) != "auto":
        attempts = {level: LIMIT}
    elif firings:
        across = room._replace(depth=room.depth // 3)  # neurons never run down the page
        attempts = {"op": SMALL_NETWORK, "neuron": across, "layer": room}
    else:
        attempts = {"op": room, "layer": room}
    for level, allowed in attempts.items():
        calls = [] if level == "op" else firings
        nodes = grouping.drawn_nodes(order, calls)
        if level == "op":
            keys: Keys = {node: node for node in nodes}
        else:
            group = grouping.by_neuron if level == "neuron" else grouping.by_layer
            keys = group(nodes, calls, pinned)
        if len(set(keys.values())) <= allowed.boxes:
            diagram = _connect(level, keys, pinned, weights_ride=level == "neuron")
            if diagram.fits(allowed):
                return diagram
    most = allowed.depth // 8
    while True:
        diagram = _connect(level, grouping.cut(keys, most, pinned), pinned, weights_ride=False)
        if diagram.fits(LIMIT):
            return diagram
        most //= 2


def require_level(level: str) -> str:
    """`level`, or an error that lists the levels."""
    if level not in LEVELS:
        raise ValueError(f'level is "auto", "op", "neuron" or "layer", not {level!r}')
    return level


def _connect(level: str, keys: Keys, pinned: Collection[Value], weights_ride: bool) -> Diagram:
    grouped = _index((key, node) for node, key in keys.items())
    boxes = [_box(key, members, pinned) for key, members in grouped.items()]
    home = {node: box for box in boxes for node in box.members}
    joined: dict[tuple[Box, Box], list[Edge]] = {}
    for node, target in home.items():
        riders = _riders(node, target) if weights_ride else {}
        for position, parent in enumerate(node.parents):
            source, rider = home.get(parent), riders.get(position)
            if rider:
                if rider.members[0] is not parent:
                    joined.setdefault((home[parent], rider), []).append((node, position))
                source = rider
            if source and source is not target:
                joined.setdefault((source, target), []).append((node, position))
    wires = []
    for (source, target), edges in joined.items():
        apart = len(edges) <= MOST_PARALLEL and source.shown and target.shown
        bundles = [[edge] for edge in edges] if apart and source.kind != "weight" else [edges]
        wires += [Wire(source, target, bundle) for bundle in bundles]
    # A weight on an edge takes its turn just before its neuron; its own box may now be unused.
    turns = {box: max(node.born for node in box.members) + 0.5 for pair in joined for box in pair}
    turns |= {w.source: w.edges[0][0].born for w in wires if w.source.kind == "weight"}
    return Diagram(level, sorted(turns, key=turns.__getitem__) or boxes, wires)


def _index(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    found: dict[Key, list[Item]] = {}
    for key, item in pairs:
        found.setdefault(key, []).append(item)
    return found


def _box(key: Hashable, members: list[Value], pinned: Collection[Value]) -> Box:
    out = members[-1]
    if isinstance(key, Group) and key.kind == "neuron":
        total = out.neuron[0].sum_label
        shown = [node for node in members if node is out or node.label == total or node in pinned]
        return Box("neuron", members, shown)
    if isinstance(key, Group) and len(members) > 1:
        return Box(key.kind, members, [])
    return Box("node", members, members)


def _riders(node: Value, box: Box) -> dict[int, Box]:
    """A box for each weight that `node` multiplies, under the positions of both factors."""
    if box.kind != "neuron" or node.op not in (ops.dot, ops.mul):
        return {}
    neuron, inputs = box.members[-1].neuron
    weights, half = set(neuron.w), len(node.parents) // 2
    riders = {}
    for position in range(half):
        weight, x = node.parents[position], node.parents[position + half]
        if weight in weights and not weight.parents and any(x is given for given in inputs):
            riders[position] = riders[position + half] = Box("weight", [weight], [weight])
    return riders
