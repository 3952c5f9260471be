"""The chain rule as a sum over paths: multiply along each route to the root, and add the routes."""

from collections.abc import Iterator, Mapping
from itertools import islice
from math import log10, prod
from typing import NamedTuple

from autograd_lite.backprop.edges import Edge, local_grads, parents, sweep
from autograd_lite.backprop.numbers import show_factor, show_number
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value

MOST_LISTED = 12  # in print; iteration yields them all


class Route(NamedTuple):
    """One route: its `nodes` up to the root, and the local derivative on each of its `edges`.

    The `product` of those `factors` is 0 if the route takes a branch that was switched off.
    """

    nodes: tuple[Value, ...]
    factors: tuple[float, ...]
    product: float
    edges: tuple[Edge, ...]


class Paths:
    """All the routes from `node` to `root`: their `count`, and the `total` of their products."""

    def __init__(self, names: Mapping[Value, str], node: Value) -> None:
        order = list(names)
        self.root, self.node, self._names = order[-1], node, names
        self._onward: dict[Value, list[Edge]] = {node: []}  # each node on a path: its edges out
        for child in order:
            for position, parent in enumerate(parents(child)):
                if parent in self._onward:
                    self._onward[parent].append((child, position))
                    self._onward.setdefault(child, [])
        routes = {self.root: 1}
        for start, edges in reversed(self._onward.items()):
            routes.setdefault(start, sum(routes[child] for child, _ in edges))
        self.count: int = routes[node]
        self.total: float = sweep(list(self._onward), {self.root: 1.0}).get(node, 0.0)

    def __iter__(self) -> Iterator[Route]:
        if self.node is self.root:
            yield self._route([])
        taken: list[Edge] = []
        choices = [iter(self._onward[self.node])]
        while choices:
            del taken[len(choices) - 1 :]
            edge = next(choices[-1], None)
            if edge is None:
                choices.pop()
                continue
            taken.append(edge)
            if edge[0] is self.root:
                yield self._route(taken)
            else:
                choices.append(iter(self._onward[edge[0]]))

    def _route(self, edges: list[Edge]) -> Route:
        factors = tuple(local_grads(child)[position] for child, position in edges)
        switched_off = any(factor is OFF for factor in factors)
        product = 0.0 if switched_off else prod(reversed(factors), start=1.0)
        return Route((self.node, *(child for child, _ in edges)), factors, product, tuple(edges))

    def title(self) -> str:
        """Such as "3 paths from w to f"."""
        many = f"{self.count:,}" if self.count < 10**15 else f"about 10^{log10(self.count):.0f}"
        start = self._names.get(self.node, "a node outside the graph")
        noun = "path" if self.count == 1 else "paths"
        return f"{many} {noun} from {start} to {self._names[self.root]}"

    def __repr__(self) -> str:
        lines = [self.title()]
        for route in islice(self, MOST_LISTED):
            factors = _joined(" × ", [show_factor(factor) for factor in route.factors])
            working = f"{factors} = " if len(route.factors) > 1 else ""
            lines.append("  " + _joined(" → ", [self._names[node] for node in route.nodes]))
            lines.append(f"    {working}{show_number(route.product)}")
        if self.count > MOST_LISTED:
            lines.append("  …")
        lines.append(f"Sum over the paths: {show_number(self.total)}")
        return "\n".join(line if line.isprintable() else repr(line)[1:-1] for line in lines)


def _joined(sign: str, items: list[str]) -> str:
    """The items with the sign between them. A long list loses its middle."""
    return sign.join(items if len(items) <= 12 else [*items[:6], "…", *items[-4:]])
