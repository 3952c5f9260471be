"""Which nodes share a box, at each level of folding. A node's key names its box."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from itertools import chain
from typing import NamedTuple

from autograd_lite.engine import ops
from autograd_lite.engine.value import Value
from autograd_lite.nn.layers import Neuron

FEWEST_REPEATS = 3  # fewer alike nodes than this keep their own boxes
LONGEST_STACK = 3
LEAVES_KEPT = 3  # when a graph is cut

Keys = dict[Value, Hashable]


class Firing(NamedTuple):
    """One call of a neuron: the nodes it made from these inputs, with its output first."""

    neuron: Neuron
    inputs: tuple[Value, ...]
    members: list[Value]


class Group(NamedTuple):
    """The key of a box that sums its nodes up. `which` tells groups of one `kind` apart."""

    kind: str
    which: Hashable


def find_firings(order: Sequence[Value]) -> list[Firing]:
    """Each call of a neuron in the graph."""
    firings = []
    for out in order:
        if out.neuron and out.parents:
            neuron, inputs = out.neuron
            members, seen = [out], {*inputs, *neuron.w}
            for node in members:
                made = [p for p in dict.fromkeys(node.parents) if p.parents and p not in seen]
                seen.update(made)
                members += [parent for parent in made if not parent.neuron]
            firings.append(Firing(neuron, inputs, members))
    return firings


def by_neuron(
    nodes: Sequence[Value], firings: Collection[Firing], pinned: Collection[Value]
) -> Keys:
    """A box for each call of a neuron."""
    inside = {node: Group("neuron", call.members[0]) for call in firings for node in call.members}
    return _stack_runs({node: inside.get(node, node) for node in nodes}, pinned)


def _stack_runs(keys: Keys, pinned: Collection[Value]) -> Keys:
    """Put each short run of ungrouped nodes that has no fork, such as a loss, in one box."""
    single = {node: 1 for node, key in keys.items() if key is node and node.parents}
    uses = Counter(chain.from_iterable(node.parents for node in keys))
    for node in reversed(single):
        sources = [parent for parent in node.parents if parent in keys]
        if len(sources) == 1 and single[node] < LONGEST_STACK:
            [source] = sources
            if source in single and uses[source] == 1 and source not in pinned:
                keys[source], single[source] = keys[node], single[node] + 1
    return keys


def by_layer(
    nodes: Sequence[Value], firings: Collection[Firing], pinned: Collection[Value]
) -> Keys:
    """A box for each layer over all its calls, and one for each set of nodes made alike."""
    keys = _layers(firings)
    shapes: dict[Hashable, Group] = {}
    for node in nodes:
        if node.parents and node not in keys:
            # A run of one operation, as Python's `sum` makes, is one group.
            runs = [keys[p] for p in node.parents if p.op is node.op and not p.neuron]
            shape = (node.op, frozenset(keys[p] if p.parents else p.op for p in node.parents))
            keys[node] = runs[0] if runs else shapes.setdefault(shape, Group("alike", len(shapes)))
    for node in nodes:
        for position, parent in enumerate(node.parents):
            if parent not in keys:
                role = position if len(node.parents) == 2 else None
                keys[parent] = Group("alike", (parent.op, keys[node], role))
    sizes = Counter(keys.get(node) for node in nodes)

    def stands_alone(node: Value) -> bool:
        key = keys.get(node)
        is_rare = isinstance(key, Group) and key.kind == "alike" and sizes[key] < FEWEST_REPEATS
        return is_rare or node in pinned

    return _stack_runs({n: n if stands_alone(n) else keys[n] for n in nodes}, pinned)


def _layers(firings: Collection[Firing]) -> Keys:
    keys: Keys = {}
    # Neurons that read the same tuple are one layer, which is known by its first neuron.
    calls: dict[int, Neuron] = {}
    leaders: dict[Neuron, Neuron] = {}
    for neuron, inputs, members in firings:
        if neuron not in leaders:
            leaders[neuron] = calls.get(id(inputs), neuron)
            weights = Group("weights", leaders[neuron])
            keys |= {p: weights for p in (*neuron.w, neuron.b) if p is not None and not p.parents}
        leader = leaders[neuron]
        if id(inputs) not in calls:
            calls[id(inputs)] = leader
            keys |= {x: Group("inputs", leader) for x in inputs if not x.parents and x not in keys}
        keys |= dict.fromkeys(members, Group("layer", leader))
    return keys


def cut(keys: Keys, most: int, pinned: Collection[Value]) -> Keys:
    """Keep the last `most` boxes before the root, the pinned nodes and a few leaves."""
    latest = list(dict.fromkeys(reversed(keys.values())))
    kept = set(latest[:most])
    leaves = dict.fromkeys(key for node, key in keys.items() if not node.parents)
    kept.update(list(leaves)[:LEAVES_KEPT])
    # What comes after a pinned node is hidden apart from what comes before, so no arrow loops.
    stretch = Group("hidden", None)
    remaining: Keys = {}
    for node, key in keys.items():
        if key not in kept and node in pinned:
            key = node
            stretch = Group("hidden", node) if node.parents else stretch
        remaining[node] = key if key in kept or node in pinned else stretch
    return remaining


def drawn_nodes(order: Sequence[Value], firings: Collection[Firing]) -> list[Value]:
    """All but the constants that sit inline. A network's inputs are drawn even if constant."""
    rows = {id(firing.inputs): firing.inputs for firing in firings}
    wanted = {order[-1], *(x for row in rows.values() for x in row)}
    return [node for node in order if node.op is not ops.constant or node.label or node in wanted]
