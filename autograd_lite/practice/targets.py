"""What a student can be asked for: the gradient of a number or of a whole array."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from autograd_lite.backprop.expressions import Expr, expr, matrix, name
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.value import Value


class Target(NamedTuple):
    """A number or an array whose gradient can be asked for. `entries` go row by row."""

    label: str
    shape: tuple[int, ...]
    entries: Sequence[Value]

    def symbol(self, walk: Walkthrough) -> Expr:
        """∂root/∂this."""
        return expr("derivative", name(walk.names[walk.root]), name(self.label))

    def gradients(self, walk: Walkthrough) -> list[float]:
        """Each entry's true gradient."""
        return [walk.gradients.get(entry, 0.0) for entry in self.entries]

    def gradient(self, walk: Walkthrough) -> Expr:
        """The same, to show."""
        return matrix(self.gradients(walk), self.shape)


def find_target(walk: Walkthrough, key: Any) -> Target:
    """What a label, a `Value` or an `Array` stands for. An error lists the near names."""
    is_node = isinstance(key, Value) or (isinstance(key, str) and key in walk.labelled)
    quantity = key if isinstance(key, Quantity) else None if is_node else walk.by_line.get(key)
    if quantity is None or quantity.kind == "constant":
        node = walk.find(key)
        return Target(walk.names[node], (), [node])
    # An entry that does not reach the output has the gradient 0, as does a node outside the graph.
    entries = [Value(0) if entry is None else entry for entry in quantity.entries]
    return Target(quantity.label, quantity.shape, entries)
