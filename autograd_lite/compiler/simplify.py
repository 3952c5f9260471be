"""Pass 4: leave only `dot`, `row_dot` and operations on single numbers, and few of those.

Every rewrite holds for infinities and nan too, so x × 0 and x − x stay as they are.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from itertools import chain
from math import inf

from autograd_lite.compiler.graph import Builder, Graph, Node, partial_sums, rewrite, row_dot, terms
from autograd_lite.engine import ops
from autograd_lite.engine.ops import Op

# A sum of this many terms becomes a loop. A shorter one keeps its own order and rounding.
LONG = 4


def simplify(graph: Graph) -> Graph:
    """Fold constants, spell out the compound operations, and gather long sums into dots."""
    return _gather_sums(rewrite(graph, _simplify_node))


def _simplify_node(new: Builder, node: Node) -> int:
    op, args, _ = node
    if op is row_dot or not args:
        return new.add(node)
    numbers = [new.nodes[arg].number for arg in args]
    if None not in numbers:
        return new.constant(op.forward(*numbers))
    if op is ops.identity or (op is ops.total and len(args) == 1):
        return args[0]
    if op is ops.mul and 1.0 in numbers:
        return args[1 - numbers.index(1.0)]
    return EXPANSIONS[op](new, *args) if op in EXPANSIONS else new.add(node)


def _power(new: Builder, x: int, exponent: int) -> int:
    """A small power needs no call of the C library."""
    count = new.nodes[exponent].number or 0
    if abs(count) == 0.5:  # unlike sqrt, pow gives +0 for −0 and inf for −inf
        root = new(ops.sqrt, new(ops.add, x, 0.0))
        x, count = new(ops.where, new(ops.equal, x, -inf), inf, root), 2 * count
    if abs(count) not in (1, 2, 3, 4):
        return new(ops.pow, x, exponent)
    factor = x if count > 0 else new(ops.div, 1.0, x)
    return reduce(partial(new, ops.mul), [factor] * int(abs(count)))


def _peak(new: Builder, *xs: int) -> int:
    """A knock-out tournament, whose rounds can each be one loop."""
    while half := len(xs) // 2:
        winners = [new(ops.maximum, a, b) for a, b in zip(xs[:half], xs[half:], strict=False)]
        xs = (*winners, *xs[2 * half :])
    return xs[0]


def _above_peak(new: Builder, xs: tuple[int, ...]) -> int:
    """logsumexp(xs) − max(xs). The peak's own 1 stays out of the sum, to keep a tiny rest."""
    top = _peak(new, *xs)
    weights = [new(ops.exp, new(ops.sub, x, top)) for x in xs]
    ties = [new(ops.equal, x, top) for x in xs]
    rest = [new(ops.where, tie, 0.0, weight) for tie, weight in zip(ties, weights, strict=True)]
    other_ties = new(ops.sub, new(ops.total, *ties), 1.0)
    return new(ops.log1p, new(ops.total, other_ties, *rest))


def _logsumexp(new: Builder, *xs: int) -> int:
    return new(ops.add, _peak(new, *xs), _above_peak(new, xs))


def _cross_entropy(new: Builder, index: int, *logits: int) -> int:
    """The class is picked by comparing, so no index is ever used as an address."""
    picks = [new(ops.where, new(ops.equal, index, float(k)), z, 0.0) for k, z in enumerate(logits)]
    picked = new(ops.total, *picks)
    nan_if_infinite = new(ops.sub, picked, picked)
    margin = new(ops.add, new(ops.sub, _peak(new, *logits), picked), nan_if_infinite)
    return new(ops.add, margin, _above_peak(new, logits))


EXPANSIONS: dict[Op, Callable[..., int]] = {
    ops.power: _power,
    ops.peak: _peak,
    ops.logsumexp: _logsumexp,
    ops.cross_entropy: _cross_entropy,
    ops.softmax: lambda new, a, b: new(ops.div, a, b),
}


def _gather_sums(graph: Graph) -> Graph:
    """Find the dots in chains of + and ×, such as the sums that the chain rule makes."""
    new, inner = Builder(graph.shared, graph.columns), partial_sums(graph)
    moved, depths = list(range(graph.leaves)), [0] * graph.leaves

    def dot(pairs: Iterable[Sequence[int]], start: list[int]) -> int:
        # A loop reads each side in one way, so pairs of different stages go in different dots.
        alike = defaultdict(list)
        for pair in pairs:
            a, b = sorted(pair, key=graph.stages.__getitem__)
            alike[graph.stages[a], graph.stages[b]].append((moved[a], moved[b]))
        for part in alike.values():
            left, right = zip(*part, strict=True)
            start = [new(ops.dot, *left, *right, *start)]
        return start[0]

    def add_up(parts: Sequence[int]) -> int:
        products = {t for t in parts if graph.nodes[t].op is ops.mul and graph.uses[t] == 1}
        if len(products) >= LONG:
            rest = [term for term in parts if term not in products]
            pairs = sorted((graph.nodes[term].args for term in products), key=min)
            return dot(pairs, [add_up(rest)] if rest else [])
        alike = defaultdict(list)
        for term in parts:
            alike[graph.stages[term] if len(parts) >= LONG else None].append(moved[term])
        runs = [
            [new(ops.dot, *[1.0] * len(r), *r)] if len(r) >= LONG else r for r in alike.values()
        ]
        return reduce(partial(new, ops.add), chain(*runs))

    for i, node in enumerate(graph.nodes[graph.leaves :], graph.leaves):
        op, args, _ = node
        depths.append(1 + max(map(depths.__getitem__, args), default=-1))
        if op in (ops.add, ops.total):
            whole = () if i in inner else terms(graph, i, inner)
            # Terms that arise one after another, as in a simulation, are best added as they come.
            side_by_side = 2 * len({depths[term] for term in whole}) <= len(whole)
            moved.append(add_up(whole if len(whole) >= LONG and side_by_side else args))
        elif op is ops.dot and (n := len(args) // 2):
            pairs = zip(args[:n], args[n:], strict=False)
            moved.append(dot(pairs, [moved[bias] for bias in args[2 * n :]]))
        else:
            moved.append(new.add(node.renumbered(moved)))
    return new.finish(moved[i] for i in graph.outputs)
