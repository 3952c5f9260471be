"""`Walkthrough`: one graph's order, names, steps and equations. Every view starts from it."""

from collections.abc import Iterable
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple, overload

from autograd_lite.backprop import edges
from autograd_lite.backprop.equations import Equations
from autograd_lite.backprop.lines import Account
from autograd_lite.backprop.lookup import look_up, unknown_label
from autograd_lite.backprop.names import node_names
from autograd_lite.backprop.networks import recognise
from autograd_lite.backprop.paths import Paths
from autograd_lite.backprop.steps import Step, record_steps
from autograd_lite.backprop.terms import Terms
from autograd_lite.calculus.graph import is_stale, require_fresh
from autograd_lite.calculus.sweeps import sweep_forward
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.floats import starts_trouble
from autograd_lite.engine.records import Entry
from autograd_lite.engine.value import Value, topological_order


class Trouble(NamedTuple):
    """A nan or an infinity that began at a node: `what` is "value" or "slope"."""

    what: str
    number: float


class Walkthrough:
    """The graph that ends at `root`. Each part is worked out when first read. No `.grad` changes.

    >>> x = Value(3, "x")
    >>> walk = Walkthrough(x * x + 1)
    >>> list(walk.names.values()), walk.gradients[x]
    (['x', 'v1', '1', 'f'], 6.0)
    """

    parents = staticmethod(edges.parents)
    local_grads = staticmethod(edges.local_grads)

    def __init__(self, root: Value) -> None:
        if isinstance(root, Array):
            raise TypeError(
                "a gradient is that of one number, such as a loss, but this is an array: "
                "give ag.total(it), or one of its entries"
            )
        if not isinstance(root, Value):
            kind = type(root).__name__
            raise TypeError(
                f"expected the Value that ends a computation, such as a loss, not {kind}"
            )
        self.root = root
        self.order = edges.ancestors([root])

    @cached_property
    def names(self) -> dict[Value, str]:
        """A name for each node, in order."""
        return node_names(self.order, self._networks)

    @cached_property
    def leaves(self) -> list[Value]:
        """The inputs and the parameters."""
        return [node for node in self.order if not node.parents and node.op is not ops.constant]

    @cached_property
    def inner(self) -> list[Value]:
        """The nodes that were computed from others."""
        return [node for node in self.order if node.parents]

    @cached_property
    def reached(self) -> dict[Value, float]:
        """The gradient of each node that is not behind a branch that was switched off."""
        return edges.sweep(self.order, {self.root: 1.0})

    @cached_property
    def gradients(self) -> dict[Value, float]:
        """∂root/∂node for every node but the constants."""
        variables = (node for node in self.order if node.op is not ops.constant)
        return {node: self.reached.get(node, 0.0) for node in variables} | {self.root: 1.0}

    @cached_property
    def steps(self) -> list[Step]:
        """The backward pass, a step for each edge."""
        self.require_fresh()
        return record_steps(self.order, self.reached)

    def steps_for(self, key: Array | Value | str) -> list[Step]:
        """Only the steps that the gradient of this node or array needs."""
        quantity = None if isinstance(key, Value) else self.by_line.get(key)
        between = self.downstream(quantity.nodes if quantity else [self.find(key)])
        return [step for step in self.steps if step.parent in between]

    def tangents(self, source: Value) -> dict[Value, float]:
        """Forward mode: d node/d source, for every node that the source reaches."""
        return sweep_forward(topological_order(self.root), {source: 1.0}, on_nodes=False)

    @cached_property
    def equations(self) -> Equations:
        """Each node's definition and each step's working, by operation."""
        return Equations(self.names)

    @cached_property
    def by_line(self) -> Account:
        """The same pass with a step for each named quantity that a line uses."""
        return Account(self, Terms(self.order, self._networks), join_layers=False)

    @cached_property
    def by_layer(self) -> Account:
        """Like `by_line`, but with a layer's weighted sum and its activation as one line."""
        return Account(self, Terms(self.order, recognise(self.order)), join_layers=True)

    def account(self, level: str) -> Account:
        """`by_line` for "line", and `by_layer` for "layer"."""
        if level not in ("line", "layer"):
            raise ValueError(f'level is "op", "line", "layer" or "auto", not {level!r}')
        return self.by_line if level == "line" else self.by_layer

    @cached_property
    def has_arrays(self) -> bool:
        """Whether the author made arrays. A network made of single numbers does not count."""
        return any(node.entry for node in self.order)

    @property
    def has_network(self) -> bool:
        """Whether some line is a layer of neurons."""
        is_possible = self.has_arrays or bool(self._networks)
        return is_possible and any(line.layer for line in self.by_line.lines)

    @property
    def default_level(self) -> str:
        """The level at which the author wrote: "line" with arrays, and otherwise "op"."""
        return "line" if self.has_arrays else "op"

    @cached_property
    def _networks(self) -> dict[Value, Entry]:
        return recognise(self.order, keep_names=True)

    @cached_property
    def labelled(self) -> dict[str, Value]:
        """The nodes that have a gradient, by name."""
        return {name: node for node, name in self.names.items() if node.op is not ops.constant}

    def find(self, key: Array | Value | str) -> Value:
        """The node itself, or the one with this name. An error lists the near names."""
        if isinstance(key, Value):
            if key not in self.names or key.op is ops.constant:
                raise ValueError(f"{key!r} is not in this graph, or is a constant with no gradient")
            return key
        if not isinstance(key, (str, Array)):
            raise TypeError(f"a node is given by its label or as a Value, not as {key!r}")
        if isinstance(key, str):
            if (node := look_up(key, self.labelled)) is None:
                node = self.by_line.node_called(key)
            if node is not None:
                return node
        quantity = self.by_line.get(key) if isinstance(key, str) else self.by_line.find(key)
        if quantity is None or quantity.kind == "constant":
            raise unknown_label(quantity.label if quantity else str(key), self.labelled)
        if not quantity.nodes:
            raise ValueError(f"{self.names[self.root]} does not depend on {quantity.label}")
        if quantity.shape:
            example = f"give one entry, such as {self.names[quantity.nodes[0]]}"
            raise ValueError(f'{quantity.label} is an array: {example}, or use level="line"')
        return quantity.nodes[0]

    def paths(self, key: Value | str) -> Paths:
        """The routes to the root from this node. One that is outside the graph has none."""
        return Paths(self.names, key if isinstance(key, Value) else self.find(key))

    def downstream(self, nodes: Iterable[Value]) -> set[Value]:
        """These nodes, and all that are computed from them."""
        found = set(nodes)
        for node in self.inner if found else ():
            if not found.isdisjoint(edges.parents(node)):
                found.add(node)
        return found

    @cached_property
    def outdated(self) -> set[Value]:
        """The nodes whose numbers no longer follow from the leaves' present values."""
        return self.downstream(self._stale)

    def require_fresh(self) -> None:
        """Raise if a number in the graph was changed after the forward pass."""
        if self._stale:
            require_fresh(edges.made_for(self._stale[0]))

    @cached_property
    def trouble(self) -> dict[Value, Trouble]:
        """Each node where a nan or an infinity began, rather than passed through."""
        found = {}
        for node in self.order:
            if node.op is not ops.constant and not isfinite(sum(node.local_grads, node.data)):
                joined = zip(edges.parents(node), edges.local_grads(node), strict=True)
                moving = [(p.data, local) for p, local in joined if p.op is not ops.constant]
                inputs = [data for data, _ in moving]
                steep = [local for _, local in moving if not isfinite(local)]
                if starts_trouble(inputs, node.data):
                    found[node] = Trouble("value", node.data)
                elif steep and all(map(isfinite, [*inputs, node.data])):
                    found[node] = Trouble("slope", steep[0])
        return found

    @cached_property
    def _stale(self) -> list[Value]:
        return [node for node in self.inner if any(map(is_stale, edges.made_for(node)))]


@overload
def backprop_steps(root: Value) -> list[Step]: ...
@overload
def backprop_steps(root: Value, level: str) -> list[Any]: ...
def backprop_steps(root: Value, level: str = "op") -> list[Any]:
    """What `root.backward()` does to zeroed gradients, a step per edge. It changes no `.grad`.

    Constants get no gradient, so edges into them are left out. With `level="line"` there is a
    step from each named quantity to each one that its line uses, with nested lists for arrays.

    >>> x = Value(3, "x")
    >>> [(step.contribution, step.after, step.final) for step in backprop_steps(x * x)]
    [(3.0, 3.0, False), (3.0, 6.0, True)]
    """
    walk = Walkthrough(root)
    level = walk.default_level if level == "auto" else level
    return walk.steps if level == "op" else walk.account(level).steps


def paths(root: Value, node: Value | str) -> Paths:
    """The routes from a node, or the node of that name, to `root`. They sum to ∂root/∂node.

    `.count` and `.total` need no listing, and iteration yields one `Route` at a time.

    >>> x = Value(3, "x")
    >>> paths((x + 1).named("q") * x, x)
    2 paths from x to f
      x → q → f
        1 × 3 = 3
      x → f
        4
    Sum over the paths: 7
    """
    return Walkthrough(root).paths(node)
