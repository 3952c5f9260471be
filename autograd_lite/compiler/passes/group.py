"""Pass 2: find the nodes that do the same thing to different numbers, and make a loop of them.

This is list scheduling, as in DyNet's automatic batching (Neubig, Goldberg and Dyer, 2017). The
node that is furthest from the outputs goes next, and takes along all that look like it and whose
operands are known. So what is repeated at each time step, head or token lands in one loop,
unless the repeats depend on one another.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import chain

import numpy as np

from autograd_lite.compiler.graph import Graph, lookup
from autograd_lite.compiler.loops import FEW, NEUTRAL, Ints, Loops
from autograd_lite.compiler.passes.matrices import add_dots, add_lookups
from autograd_lite.compiler.passes.rules import edge
from autograd_lite.engine import ops
from autograd_lite.engine.ops import Op

MOST_LOOPS = 100_000

# The last operand of these is a constant that their rules look at.
WITH_EXPONENT = ops.power, ops.pow_log


def group(graph: Graph, tiled: bool, least_fill: float) -> tuple[Loops, Ints]:
    """The graph as loops, and the ids of its outputs. See `add_dots` for `least_fill`."""
    new, nodes = Loops(graph.shared, graph.columns, tiled), graph.nodes
    ids = np.arange(len(nodes))  # the leaves keep their positions
    constants = sorted((float(node.digits), i) for i, node in enumerate(nodes) if node.digits)
    ids[[i for _, i in constants]] = new.constants([number for number, _ in constants])
    for members in _schedule(graph):
        op, args = nodes[members[0]].op, [nodes[i].args for i in members]
        if op is ops.dot:
            ids[members] = add_dots(new, ids, args, least_fill)
        elif op is lookup:
            ids[members] = add_lookups(new, ids, args)
        elif op in NEUTRAL:
            order = np.argsort(ids[[terms[0] for terms in args]], kind="stable").tolist()
            terms = ids[list(chain(*(args[m] for m in order)))]
            counts = np.array([len(args[m]) for m in order])
            ids[[members[m] for m in order]] = new.reduce(op, terms, counts)
        elif len(members) < FEW:
            for i in members:
                ids[i] = new.each(op, *[ids[arg : arg + 1].copy() for arg in nodes[i].args])[0]
        else:
            ids[members] = _add_entrywise(new, op, ids[np.array(args).T])
        if len(new.loops) > MOST_LOOPS:
            raise ValueError(
                f"this graph is too large to compile: more than {MOST_LOOPS:,} of its operations "
                "must be done one after another. Compile one step, and call it from Python"
            )
    return new, ids[list(graph.outputs)]


def _add_entrywise(new: Loops, op: Op, operands: Ints) -> Ints:
    """Members go in the order of their most varied operand, which can then be read straight on."""

    def variety(operand: Ints) -> tuple[bool, int, int]:
        return operand.item(0) not in new.numbers, len(np.unique(operand)), operand.item(0)

    keys = operands[:1] if op is edge else sorted(operands, key=variety)
    order = np.lexsort(keys)
    results = np.empty_like(order)
    results[order] = new.each(op, *operands[:, order])
    return results


def _schedule(graph: Graph) -> Iterator[list[int]]:
    """The nodes that the outputs need, in groups, in an order in which they can be computed."""
    nodes = graph.nodes
    computed = {i for i, node in enumerate(nodes) if node.args}
    heights = dict.fromkeys(computed.intersection(graph.outputs), 0)
    readers, missing = defaultdict(list), {}
    for i in sorted(computed, reverse=True):
        if i in heights:
            operands, above = computed.intersection(nodes[i].args), heights[i] + 1
            missing[i] = len(operands)
            for operand in operands:
                readers[operand].append(i)
                if heights.get(operand, 0) < above:
                    heights[operand] = above

    looks, ready = _looks(graph), defaultdict(list)
    for i in sorted(i for i, count in missing.items() if not count):
        ready[looks[i]].append(i)
    done = set()
    for urgent in sorted(sorted(heights), key=heights.__getitem__, reverse=True):
        if urgent not in done:
            members = sorted(ready.pop(looks[urgent]))
            done.update(members)
            yield members
            for reader in chain.from_iterable(map(readers.__getitem__, members)):
                missing[reader] -= 1
                if not missing[reader]:
                    ready[looks[reader]].append(reader)


def _looks(graph: Graph) -> list[int]:
    """A number for each node. It is the same for the same operation on the same kinds of node."""
    # A kind is an operation, and whether its result differs from row to row.
    kinds = [(ops.input, False)] * graph.shared + [(ops.input, True)] * graph.columns
    palette: dict[Hashable, int] = {}
    looks = [-1] * graph.leaves
    for op, args, _ in graph.nodes[graph.leaves :]:
        operands: tuple[Hashable, ...] | frozenset[Hashable]
        if op in NEUTRAL or op in (ops.dot, lookup):  # sums of any length are alike
            found = set(map(kinds.__getitem__, args))
            by_row, operands = any(k[1] for k in found), frozenset(found - {(ops.constant, False)})
        else:
            listed = [kinds[arg] for arg in args]
            by_row = True in [kind[1] for kind in listed]
            operands = (*listed, args[-1] if op in WITH_EXPONENT else None)
        kinds.append((op, by_row))
        looks.append(palette.setdefault((op, operands), len(palette)))
    return looks
