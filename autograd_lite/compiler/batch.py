"""Pass 3: turn outputs for one row into their sums over a batch of rows.

A weight's gradient is a product, Σ over rows of δ_i × x_j. Where several δ meet the same xs, those
sums are one matrix product, and no row's own δ_i × x_j need ever be stored.
"""

from collections import Counter, defaultdict

from autograd_lite.compiler.graph import (
    Builder,
    Graph,
    Node,
    Stage,
    batch_size,
    partial_sums,
    row_dot,
    terms,
)
from autograd_lite.engine import ops

SMALLEST_MATRIX = 8


def sum_over_rows(graph: Graph) -> Graph:
    """The graph with each output summed over the rows."""
    new = Builder(graph.shared, graph.columns, graph.nodes)
    partial = partial_sums(graph)
    parts = {output: terms(graph, output, partial) for output in graph.outputs}
    matrix_of = _find_matrices(graph, [term for part in parts.values() for term in part])
    summed = {}
    for output, part in parts.items():
        sums = [new.add(matrix_of[term]) for term in part if term in matrix_of]
        varying = [t for t in part if t not in matrix_of and graph.stages[t] is Stage.ROW]
        if varying:
            sums.append(new(row_dot, new(ops.total, *varying), 1.0))
        if fixed := [term for term in part if graph.stages[term] is Stage.SHARED]:
            sums.append(new(ops.mul, new(ops.total, *fixed), new(batch_size)))
        summed[output] = sums[0] if len(sums) == 1 else new(ops.total, *sums)
    return new.finish(summed[output] for output in graph.outputs)


def _find_matrices(graph: Graph, candidates: list[int]) -> dict[int, Node]:
    """A `row_dot` for each product that is an entry of a matrix. Its detail says of which."""
    products: dict[int, dict[int, int]] = defaultdict(dict)  # products[a][b] is a × b
    for term in candidates:
        op, args, _ = graph.nodes[term]
        if op is ops.mul and graph.stages[args[0]] is graph.stages[args[1]] is Stage.ROW:
            products[args[0]][args[1]] = term
    partners = {a: frozenset(row) for a, row in products.items()}
    heights = Counter(partners.values())
    matrices = {
        bs: number
        for number, (bs, height) in enumerate(heights.items(), 1)
        if height > 1 and height * len(bs) >= SMALLEST_MATRIX
    }
    return {
        term: Node(row_dot, (a, b), matrix)
        for a, row in products.items()
        if (matrix := matrices.get(partners[a]))
        for b, term in row.items()
    }
