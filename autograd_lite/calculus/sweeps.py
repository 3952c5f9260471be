"""The chain rule swept backward or forward over a graph, on floats or on nodes.

On nodes, the result is a graph like any other, so it can be differentiated again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from math import isfinite
from typing import Any

from autograd_lite.calculus.graph import local_rules, nodes_since, require_fresh
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array, array
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Scalar, Value, clock, lift


def gradients(
    output: Scalar, inputs: Iterable[Value | Array], create_graph: bool = False
) -> list[Any]:
    """∂output/∂input for each input, with no change to any `.grad`.

    The results are floats, or with `create_graph` nodes that can be differentiated in turn. An
    input that is an array gives them in its shape.

    >>> x = Value(2)
    >>> [slope] = gradients(x**3, [x], create_graph=True)
    >>> slope.data, gradients(slope, [x])
    (12.0, [12.0])
    """
    given = [inputs] if isinstance(inputs, Value) else list(inputs)
    wanted = [node for x in given for node in (x.entries if isinstance(x, Array) else [x])]
    if not all(isinstance(node, Value) for node in wanted):
        raise TypeError("gradients are taken with respect to Values, not plain numbers")
    root = lift(output)
    order = nodes_since(min((node.born for node in wanted), default=root.born), [root])
    if create_graph:
        require_fresh(order)
    start = next(clock)
    found = sweep_back(root, order, wanted, on_nodes=create_graph)
    slopes = iter(nodes_of_their_own(found, start) if create_graph else found)

    def shaped(x: Value | Array) -> Any:
        if isinstance(x, Value):
            return next(slopes)
        parts = [shaped(part) for part in x]
        return array(parts) if create_graph else parts

    return [shaped(x) for x in given]


def nodes_of_their_own(results: Iterable[Scalar], start: int) -> list[Value]:
    """A node for each result, none twice and none from before `start`.

    The slope of x × y along x is y. Given y itself, a caller who labelled the slope would rename
    y, and one who updated y would change the slope.
    """
    nodes: dict[Value, None] = {}
    for node in map(lift, results):
        nodes[+node if node.born < start or node in nodes else node] = None
    return list(nodes)


def sweep_back(
    root: Value, order: Sequence[Value], inputs: Sequence[Value], on_nodes: bool
) -> list[Any]:
    """Reverse mode: ∂root/∂input for each input. `order` is topological and ends at the root."""
    moving = set(inputs)  # nodes that change when an input does
    active = []
    for node in order:
        if not moving.isdisjoint(node.parents):
            moving.add(node)
            active.append(node)
    slopes: dict[Value, Any] = {root: 1.0}
    edges, add_edge = sweep_rules.get()
    start = next(clock)
    with quietly():
        for node in reversed(active):
            if node in slopes:
                upstream = slopes[node]
                for parent, local in edges(node, on_nodes):
                    if parent in moving:
                        slopes[parent] = add_edge(slopes.get(parent), upstream, local, start)
    return [slopes.get(node, 0.0) for node in inputs]


def sweep_forward(
    order: Sequence[Value], seeds: Mapping[Value, Scalar], on_nodes: bool
) -> dict[Value, Any]:
    """Forward mode: the tangent of every node that the seeds reach."""
    tangents: dict[Value, Any] = dict(seeds)
    edges, add_edge = sweep_rules.get()
    start = next(clock)
    with quietly():
        for node in order:
            if node not in seeds and not tangents.keys().isdisjoint(node.parents):
                for parent, local in edges(node, on_nodes):
                    if parent in tangents:
                        so_far = tangents.get(node)
                        tangents[node] = add_edge(so_far, tangents[parent], local, start)
    return tangents


def open_edges(node: Value, on_nodes: bool) -> Iterator[tuple[Value, Any]]:
    """Each parent with its local derivative, but for the branches that were not taken."""
    rules = local_rules(node) if on_nodes else node.local_grads
    for parent, recorded, local in zip(node.parents, node.local_grads, rules, strict=True):
        if recorded is not OFF:
            yield parent, local


def chain(so_far: Any, carried: Any, local: Any, start: int) -> Any:
    """so_far + carried × local, without the × 1 and + 0 that a person would leave out."""
    if isinstance(carried, Value) == isinstance(local, Value):
        factor, term = 1.0, carried * local
    else:
        factor, term = (local, carried) if isinstance(carried, Value) else (carried, local)
        # 4 × (3 × x) is 12 × x. An older node stays whole: a user may differentiate by it.
        if term.born > start and term.op is ops.neg:
            factor, term = -factor, term.parents[0]
        elif term.born > start and term.op is ops.mul and term.parents[0].op is ops.constant:
            merged = factor * term.parents[0]._data
            if isfinite(merged) and merged != 0:
                factor, term = merged, term.parents[1]
    first = so_far is None or _is_zero(so_far)
    if factor == -1:
        return -term if first else so_far - term
    if factor != 1:
        term = factor * term
    return term if first else so_far if _is_zero(term) else so_far + term


def _is_zero(term: Scalar) -> bool:
    return not isinstance(term, Value) and term == 0


Edges = Callable[[Value, bool], Iterator[tuple[Value, Any]]]
Chain = Callable[[Any, Any, Any, int], Any]

# The compiler sets its own two, because its graphs must hold for every branch.
sweep_rules = ContextVar[tuple[Edges, Chain]]("sweep_rules", default=(open_edges, chain))
