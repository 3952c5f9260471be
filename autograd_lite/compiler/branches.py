"""The chain rule for graphs that must hold on every branch.

The eager sweep skips a branch that was not taken. Compiled code serves every input, so it follows
every edge, and whether one is switched off becomes a node like any other.
"""

from collections.abc import Iterator
from typing import Any

from autograd_lite.calculus.graph import local_rules
from autograd_lite.calculus.sweeps import chain
from autograd_lite.engine import ops
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value


def every_edge(node: Value, on_nodes: bool) -> Iterator[tuple[Value, Any]]:
    """Each parent with its local derivative, but for those that no input could switch on."""
    edges = zip(node.parents, local_rules(node), strict=True)
    return ((parent, local) for parent, local in edges if local is not OFF)


def careful_chain(so_far: Any, carried: Any, local: Any, start: int) -> Any:
    """`chain`, in which an edge that is switched off passes nothing, not even 0 × inf = nan."""
    is_open = _both(is_on(carried), is_on(local))
    if not isinstance(is_open, Value):
        return chain(so_far, carried, local, start)
    term = ops.where(is_open, chain(None, carried, local, start), OFF)
    if so_far is None:
        return term
    reached = _either(is_on(so_far), is_open)
    return ops.where(reached, so_far + term, OFF) if isinstance(reached, Value) else so_far + term


def is_on(slope: Any) -> Any:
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
