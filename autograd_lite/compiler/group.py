"""Pass 5: find the nodes that do the same thing to different numbers, so one loop can run them.

Two nodes get the same colour if they have the same operation and their operands have the same
colours. Such nodes are equally far from the leaves, so neither can depend on the other.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable

from autograd_lite.compiler.graph import Graph, Node, Stage, row_dot
from autograd_lite.compiler.simplify import LONG
from autograd_lite.engine import ops

# Fewer nodes than this are not worth a loop.
SMALLEST_GROUP = 4

COSTLY = {ops.exp, ops.log, ops.log1p, ops.sin, ops.cos, ops.tanh, ops.sigmoid, ops.softplus}


def is_long_dot(node: Node) -> bool:
    """Whether the node needs a loop over its terms."""
    return node.op is ops.dot and len(node.args) >= 2 * LONG


def find_groups(graph: Graph) -> list[list[int]]:
    """Every node that has operands, in groups, in an order in which they can be computed."""
    readers = Counter(side for node in graph.nodes if is_long_dot(node) for side in _sides(node))
    palette: dict[Hashable, int] = {}
    colours = [-1] * graph.shared + [-2] * graph.columns
    members = defaultdict(list)
    for i, node in enumerate(graph.nodes[graph.leaves :], graph.leaves):
        look: Hashable = tuple(map(colours.__getitem__, node.args))
        if node.op is row_dot:
            look = node.detail or look
        elif is_long_dot(node):
            # Dots that read the same vector are a layer: each number loaded serves them all.
            common = [side for side in _sides(node) if readers[side] > 1]
            vector = max(common, key=lambda s: (graph.stages[s[0]], readers[s]), default=None)
            look = look, vector
        colours.append(palette.setdefault((node.op, graph.stages[i], look), len(palette)))
        if node.args:
            members[colours[i]].append(i)

    groups, odd_sums = [], []
    for group in members.values():
        first = graph.nodes[group[0]]
        if len(group) >= SMALLEST_GROUP or is_long_dot(first) or first.detail:
            groups.append(group)
        elif first.op is row_dot:
            odd_sums += group
        else:
            groups += ([i] for i in group)
    groups += [odd_sums] if odd_sums else []

    def turn(group: list[int]) -> float:
        is_sum = graph.nodes[group[0]].op is row_dot
        return Stage.ROW + 0.5 if is_sum else graph.stages[group[0]]

    return _pool_costly(graph, sorted(groups, key=turn))


def _pool_costly(graph: Graph, groups: list[list[int]]) -> list[list[int]]:
    """Let a lone sine, say, take along all the later ones whose operand is already known.

    A simulation's steps differ in colour, but its backward pass can get all its cosines at once.
    """
    turns = {i: turn for turn, group in enumerate(groups) for i in group}
    queues = defaultdict(list)
    for i, *others in groups:
        if graph.nodes[i].op in COSTLY and not others:
            queues[graph.nodes[i].op, graph.stages[i]].append(i)
    for queue in queues.values():
        pools: list[list[int]] = []
        for i in queue:
            if not pools or turns[pools[-1][0]] <= turns.get(graph.nodes[i].args[0], -1):
                pools.append([])
            pools[-1].append(i)
        for pool in pools:
            if len(pool) >= SMALLEST_GROUP:
                for i in pool:
                    groups[turns[i]] = pool if i == pool[0] else []
    return [group for group in groups if group]


def _sides(dot: Node) -> tuple[tuple[int, ...], tuple[int, ...]]:
    n = len(dot.args) // 2
    return dot.args[:n], dot.args[n : 2 * n]
