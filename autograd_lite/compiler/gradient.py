"""Pass 2: add the gradient to a graph, by running the engine's own backward sweep on it.

The eager sweep skips a branch that was not taken. Compiled code must serve every input, so here
the sweep follows every edge, and whether one is switched off becomes a node like any other.
"""

from collections.abc import Iterator, Sequence
from contextvars import copy_context
from typing import Any

from autograd_lite.calculus.graph import local_rules, nodes_since
from autograd_lite.calculus.sweeps import Chain, chain, sweep_back, sweep_rules
from autograd_lite.compiler.graph import Graph, from_values
from autograd_lite.engine import ops
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value, lift


def differentiate(graph: Graph, wanted: Sequence[int], rules: Sequence[Chain]) -> Graph:
    """The graph's one output, and then for each rule what it sweeps back to the wanted leaves."""
    leaves = [Value(0.0) for _ in range(graph.leaves)]
    [root] = graph.replay(leaves, lambda op, parents: Value(0.0, None, op, parents))
    order, outputs = nodes_since(0, [root]), [root]
    for rule in rules:
        context = copy_context()
        context.run(sweep_rules.set, (every_edge, rule))
        slopes = context.run(sweep_back, root, order, [leaves[i] for i in wanted], on_nodes=True)
        outputs += map(lift, slopes)
    shared, columns = leaves[: graph.shared], leaves[graph.shared :]
    return from_values(nodes_since(0, outputs), outputs, shared, columns)


def every_edge(node: Value, on_nodes: bool) -> Iterator[tuple[Value, Any]]:
    """Each parent with its local derivative, but for those that no input could switch on."""
    edges = zip(node.parents, local_rules(node), strict=True)
    return ((parent, local) for parent, local in edges if local is not OFF)


def careful_chain(so_far: Any, carried: Any, local: Any, start: int) -> Any:
    """`chain`, in which an edge that is switched off passes nothing, not even 0 × inf = nan.

    Plain `chain` gives the same wherever it gives no nan, and compiles to much faster code.
    """
    is_open = _both(_is_on(carried), _is_on(local))
    if not isinstance(is_open, Value):
        return chain(so_far, carried, local, start)
    term = ops.where(is_open, chain(None, carried, local, start), OFF)
    if so_far is None:
        return term
    reached = _either(_is_on(so_far), is_open)
    return ops.where(reached, so_far + term, OFF) if isinstance(reached, Value) else so_far + term


def reach_chain(so_far: Any, carried: Any, local: Any, start: int) -> Any:
    """In place of a slope: 1 where some path to the node is switched on all the way, else 0."""
    is_open = _both(_is_on(local), carried)
    return is_open if so_far is None else _either(so_far, is_open)


def _is_on(slope: Any) -> Any:
    """A node that is 0 just where the slope is OFF, or 1.0 if it never is."""
    if isinstance(slope, Value):
        if slope.op in (ops.step, ops.wins):
            return slope
        if slope.op is ops.where:
            condition, *branches = slope.parents
            first_off, second_off = (b.op is ops.constant and b._data == 0 for b in branches)
            if first_off or second_off:
                return condition if second_off else ops.equal(condition, 0.0)
    return 1.0


def _both(a: Any, b: Any) -> Any:
    return ops.where(a, b, 0.0) if isinstance(a, Value) else b


def _either(a: Any, b: Any) -> Any:
    if isinstance(a, Value) and isinstance(b, Value):
        return a if a is b else ops.where(a, 1.0, b)
    return 1.0
