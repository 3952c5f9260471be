"""Running a graph with no gradient: for its outputs, or to check its targets."""

from collections.abc import Sequence

import numpy as np

from autograd_lite.compiler.backend.native import Floats
from autograd_lite.compiler.frontend.trace import Trace
from autograd_lite.compiler.graph import Graph
from autograd_lite.compiler.programs import forward_program
from autograd_lite.nn.requirements import require


def evaluate(graph: Graph, shared: Sequence[float] | Floats, table: Floats) -> Floats:
    """The outputs, a column each, for every row of the table."""
    program = forward_program(graph)
    rows, cells, tile = len(table), program.new_cells(shared), program.layout.tile
    tiles = program.run(cells, table, np.arange(rows), np.append(np.arange(0, rows, tile), rows))
    by_row = tiles.reshape(len(tiles), -1, tile).swapaxes(1, 2)
    return by_row.reshape(-1, len(graph.outputs))[:rows].copy()


def check_targets(
    traced: Trace, shared: Sequence[float], table: Floats | None, kind: str = "row"
) -> None:
    """Make, on every row, the checks that the losses and lookups made on the traced one."""
    graph = traced.targets
    if not traced.checks:
        return
    are_given = max(graph.outputs) < graph.leaves  # and not computed
    if table is None:
        numbers = (
            [shared[i] for i in graph.outputs]
            if are_given
            else forward_program(graph).mean(shared, None)
        )
        for (_, allowed, rule), target in zip(traced.checks, numbers, strict=True):
            require(target, allowed, rule)
        return
    if are_given and min(graph.outputs) >= graph.shared:
        columns = table.T[[i - graph.shared for i in graph.outputs]]
    else:
        columns = evaluate(graph, shared, table).T
    with np.errstate(invalid="ignore"):
        good = np.array([check[1](x) for check, x in zip(traced.checks, columns, strict=True)])
    row, first = divmod(int(good.T.argmin()), len(good))
    _, allowed, rule = traced.checks[first]
    require(float(columns[first, row]), allowed, f"{kind} {row}: {rule}")
