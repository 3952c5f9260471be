"""The engine's derivative rules as small graphs, which is all the calculus that the passes have."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from autograd_lite.calculus.graph import nodes_since
from autograd_lite.compiler.branches import is_on
from autograd_lite.compiler.graph import Graph, from_values, lookup
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.ops import OFF, Op
from autograd_lite.engine.value import Value, lift

# These two only route the gradient, and make no code.
# `edge(x, slope)` passes it on to x, times the slope. `attach(value, edges)` is the value, but
# passes its gradient to the edges.
edge = Op("edge", "", lambda x, slope: x, lambda x, slope, out: (slope, OFF))
attach = Op("attach", "", lambda value, edges: value, lambda value, edges, out: (OFF, 1.0))


class Slope(NamedTuple):
    """Two graphs whose leaves are an operation's operands and then its result."""

    local: Graph
    is_on: Graph  # gives 0 where the branch is not taken
    may_be_off: bool


@cache
def slopes(op: Op, arity: int, exponent: float | None) -> dict[int, Slope]:
    """The slope along each operand through which a gradient can pass, by its position."""
    leaves = [Value(1.0) for _ in range(arity + 1)]
    operands: list[Any] = list(leaves)
    if exponent is not None:
        operands[arity - 1] = exponent
    with quietly():
        rules = [(local, is_on(local)) for local in op.partials(*operands)]
    return {
        k: Slope(_graph(local, leaves), _graph(switch, leaves), isinstance(switch, Value))
        for k, (local, switch) in enumerate(rules)
        if local is not OFF
    }


@cache
def expansion(op: Op, arity: int) -> Graph:
    """A compound operation in simpler ones. Its slopes still come from its own rule."""
    leaves = [Value(1.0) for _ in range(arity)]
    with quietly():
        value = COMPOUND[op](*leaves)
        edges = [
            edge(ops.where(is_on(local), x, 0.0), local)
            for x, local in zip(leaves, op.partials(*leaves, value), strict=True)
            if local is not OFF
        ]
        return _graph(attach(value, ops.total(*edges)), leaves)


def _graph(result: Any, leaves: list[Value]) -> Graph:
    roots = [lift(result)]
    return from_values(nodes_since(0, roots), roots, leaves, [])


def _above_peak(xs: Sequence[Value]) -> Any:
    """logsumexp(xs) − max(xs). The peak's own 1 stays out of the sum, to keep a tiny rest."""
    top = ops.peak(*xs)
    ties = [ops.equal(x, top) for x in xs]
    rest = [ops.where(tie, 0.0, ops.exp(x - top)) for tie, x in zip(ties, xs, strict=True)]
    return ops.log1p(ops.total(*rest) + (ops.total(*ties) - 1.0))


def _cross_entropy(index: Value, *logits: Value) -> Any:
    picked = lookup(index, *logits)
    nan_if_infinite = picked - picked
    return ops.peak(*logits) - picked + nan_if_infinite + _above_peak(logits)


def _tournament(winner: Op, *xs: Value) -> Value:
    """A knock-out tournament, whose rounds can each be one loop."""
    while half := len(xs) // 2:
        xs = (*map(winner, xs[:half], xs[half:]), *xs[2 * half :])
    return xs[0]


COMPOUND: dict[Op, Callable[..., Any]] = {
    ops.logsumexp: lambda *xs: ops.peak(*xs) + _above_peak(xs),
    ops.cross_entropy: _cross_entropy,
    ops.largest: partial(_tournament, ops.maximum),
    ops.smallest: partial(_tournament, ops.minimum),
}
