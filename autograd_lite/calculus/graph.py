"""Questions about a recorded graph: which part is new, and whether it is still up to date."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import reachable


def nodes_since(start: int, roots: Iterable[Value]) -> list[Value]:
    """Like `topological_order`, but it does not look behind a node born before `start`.

    Nothing older than a variable depends on it, so this is all that a derivative needs.
    """
    found = reachable(roots, lambda node: node.parents if node.born >= start else ())
    return sorted(found, key=attrgetter("born"))


def local_rules(node: Value) -> tuple[Any, ...]:
    """∂node/∂parent for each parent, as a node or a float: the operation's rule, run on nodes."""
    operands = [p._data if p.op is ops.constant else p for p in node.parents]
    with quietly():
        return node.op.partials(*operands, node)


def is_on_kink(node: Value, within: float = 0.0) -> bool:
    """Whether the node's slope changes abruptly at its present operands."""
    if node.op in (ops.maximum, ops.minimum, ops.largest, ops.smallest):
        return sum(abs(parent._data - node._data) <= within for parent in node.parents) > 1
    return node.op in (ops.relu, ops.leaky_relu, ops.abs) and abs(node.parents[0]._data) <= within


def is_stale(node: Value) -> bool:
    """Whether the node's value and slopes no longer follow from its parents' present values."""
    if not node.parents:
        return False
    numbers = [parent._data for parent in node.parents]
    with quietly():
        out = node.op.forward(*numbers)
        now = (out, *node.op.partials(*numbers, out))
    then = (node._data, *node.local_grads)
    return now != then and any(
        a != b and (a == a or b == b) for a, b in zip(now, then, strict=True)
    )


def require_fresh(nodes: Iterable[Value]) -> None:
    """Raise if a number in the graph was changed after the forward pass."""
    for node in nodes:
        if is_stale(node):
            name = node.label or f"a {node.op.name} node"
            raise ValueError(
                f"this graph is out of date: a number that {name} was computed from has changed "
                "since. Run the forward pass again to get a new graph"
            )


def has_run_backward(root: Value) -> bool:
    """Whether `root.backward()` has run, as far as its gradient of 1 can tell."""
    return root.grad == 1 if root.parents else root.grad != 0
