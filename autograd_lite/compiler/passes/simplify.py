"""Pass 1: fold constants, merge equal nodes, spell out compound operations, and find the sums.

After it, `sum(w * x for w, x in pairs)` is the very graph that `dot` would have made.
"""

from collections import Counter, defaultdict
from functools import partial, reduce
from itertools import chain

from autograd_lite.compiler.graph import LEAF, Graph, Node, constant, lookup
from autograd_lite.compiler.loops import FEW
from autograd_lite.compiler.passes.rules import COMPOUND, expansion
from autograd_lite.engine import ops
from autograd_lite.engine.ops import Op

ZERO = constant(0.0)

# What a sum adds up: lists of products, each of which becomes a dot, and then its other terms.
Parts = tuple[list[list[int]], list[int]]


def simplify(graph: Graph) -> Graph:
    """An equal graph, in which no `dot` has a bias and no operation is compound."""
    sums, absorbed = _find_sums(graph)
    new, nodes = _Builder(graph.leaves), graph.nodes
    moved = list(range(len(nodes)))
    position = moved.__getitem__
    for i in range(graph.leaves, len(nodes)):
        if i in sums:
            dots, others = sums[i]
            terms = []
            for products in dots:
                left, right = zip(*(nodes[k].args for k in products), strict=True)
                terms.append(new.apply(ops.dot, *map(position, left + right)))
            rest = list(map(position, others))
            terms += [new.apply(ops.total, *rest)] if len(rest) >= FEW or not dots else rest
            moved[i] = reduce(partial(new.apply, ops.add), terms)
        elif i not in absorbed:
            op, args, _ = nodes[i]
            moved[i] = new.apply(op, *map(position, args)) if args else new.add(nodes[i])
    return Graph(graph.shared, graph.columns, tuple(new.nodes), tuple(map(position, graph.outputs)))


def _find_sums(graph: Graph) -> tuple[dict[int, Parts], set[int]]:
    """The parts of each long sum, and the nodes that are then needed no longer."""
    nodes, add, mul = graph.nodes, ops.add, ops.mul
    uses = Counter(chain(graph.outputs, *[node.args for node in nodes]))
    kinds = [ops.parameter] * graph.shared + [node.op for node in nodes[graph.shared :]]
    sums: dict[int, Parts] = {}
    absorbed: set[int] = set()
    for root in reversed(range(len(nodes))):
        if root in absorbed or kinds[root] not in (add, ops.total):
            continue
        terms, inner, waiting = [], [], list(reversed(nodes[root].args))
        while waiting:
            i = waiting.pop()
            if kinds[i] is add and uses[i] == 1 and kinds[root] is add:
                inner.append(i)
                waiting += reversed(nodes[i].args)
            else:
                terms.append(i)
        # Python's sum starts from 0. A short one is treated like its longer siblings.
        if len(terms) < FEW and kinds[root] is add and nodes[terms[0]] != ZERO:
            continue
        # In Σ w × h + s × x, the last product would hide that the others are a matrix product.
        alike, others = defaultdict(list), []
        for i in terms:
            if kinds[i] is mul and uses[i] == 1:
                a, b = nodes[i].args
                alike[kinds[a], kinds[b]].append(i)
            elif nodes[i] != ZERO:
                others.append(i)
        dots = [products for products in alike.values() if len(products) >= FEW or len(alike) == 1]
        absorbed.update(inner, *dots)
        sums[root] = dots, others + [i for i in chain(*alike.values()) if i not in absorbed]
    return sums, absorbed


class _Builder:
    """Makes a graph. Asking twice for the same node gives the same one, so no work is repeated."""

    def __init__(self, leaves: int) -> None:
        self.nodes = [LEAF] * leaves
        self._positions: dict[Node, int] = {}
        self._numbers: dict[int, float] = {}

    def add(self, node: Node) -> int:
        position = self._positions.setdefault(node, len(self.nodes))
        if position == len(self.nodes):
            self.nodes.append(node)
            if node.digits:
                self._numbers[position] = float(node.digits)
        return position

    def number(self, number: float) -> int:
        return self.add(constant(number))

    def apply(self, op: Op, *args: int) -> int:
        numbers = self._numbers
        if not args or args[0] in numbers:
            if all(map(numbers.__contains__, args)):
                return self.number(op.forward(*map(numbers.__getitem__, args)))
            if op is ops.where:
                return args[1 if numbers[args[0]] else 2]
            if op is lookup and numbers[args[0]] in range(len(args) - 1):
                return args[1 + int(numbers[args[0]])]
        if op is ops.identity:
            return args[0]
        if op is ops.dot and len(args) % 2:
            return self.apply(ops.add, self.apply(ops.dot, *args[:-1]), args[-1])
        if op in COMPOUND:
            return expansion(op, len(args)).replay(args, self.apply, self.number)[0]
        return self.add(Node(op, args))
