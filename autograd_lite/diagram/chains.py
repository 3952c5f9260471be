"""A graph read as a plain network: lines that follow one another, some of them layers."""

from collections.abc import Collection

from autograd_lite.backprop.edges import ancestors, parents
from autograd_lite.backprop.lines import Account
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.diagram.cards import shown_indices
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import reachable


class Chain:
    """The `links` from the input to the root, or none if the graph branches or shares weights.

    The links in `in_units` are columns of neurons. `rows` is the size of the batch, or 0.
    A unit that holds a `pinned` node is drawn even in a wide layer.
    """

    def __init__(self, account: Account, pinned: Collection[Value] = ()) -> None:
        self.account, self._pinned = account, pinned
        self.layers = {line: line.layer for line in account.lines if line.layer}
        shapes = [layer.inputs.shape for layer in self.layers.values()]
        self.rows = shapes[0][0] if shapes and len(shapes[0]) == 2 else 0
        self.in_units = {*self.layers, *(layer.inputs for layer in self.layers.values())}
        self._weights = [q for w in self.layers.values() for q in (w.weights, w.bias) if q]
        self._after_layers = set(self.layers)
        for line in account.lines:
            if line.activation and line.operands[0] in self.in_units:
                self.in_units.add(line)
            if not self._after_layers.isdisjoint(line.operands):
                self._after_layers.add(line)
        self.links = self._links() if self.layers else []

    def width(self, link: Quantity) -> int:
        """How many units it has."""
        return len(link.entries) // (self.rows or 1)

    def shown(self, link: Quantity) -> list[int | None]:
        """The units that are drawn. None stands for the others."""
        width = self.width(link)
        alike = (q for q in self.in_units if self.width(q) == width)  # as z and its activation are
        pinned = [k % width for q in alike for k, n in enumerate(q.entries) if n in self._pinned]
        return shown_indices(width, pinned)

    def entries(self, link: Quantity, unit: int) -> list[Value]:
        """A unit's node in each row of the batch."""
        return [node for node in link.entries[unit :: self.width(link)] if node is not None]

    def members(self, link: Quantity, entries: list[Value]) -> list[Value]:
        """These entries, and the nodes inside the line that they were computed from."""
        return ancestors(entries, (node for operand in link.operands for node in operand.nodes))

    def weights(self, layer: Quantity, entry: Value) -> list[Value]:
        """The weights of one entry of a layer, in the order of its inputs."""
        used = {parent for node in self.members(layer, [entry]) for parent in parents(node)}
        return [weight for weight in self.layers[layer].weights.nodes if weight in used]

    def sides(self, link: Quantity) -> list[list[Quantity]]:
        """What a link takes in from the side, such as a target: each with all that leads to it.

        The layers' weights are not among these, so a penalty on them is one more side.
        """
        ends = (q for q in self._unweighted(link) if q is not self._previous(link))
        return [list(reachable([end], self._unweighted)) for end in ends]

    def _unweighted(self, line: Quantity) -> list[Quantity]:
        return [operand for operand in line.operands if operand not in self._weights]

    def _previous(self, link: Quantity) -> Quantity:
        if link in self.layers:
            return self.layers[link].inputs
        return max(link.operands, key=self._after_layers.__contains__)

    def _links(self) -> list[Quantity]:
        links = [self.account.root]
        while links[-1].operands:
            links.append(self._previous(links[-1]))
        if not all(layer in links and self._is_dense(layer) for layer in self.layers):
            return []
        if not all(map(self._is_plain, self.account.lines)):
            return []
        sides = [self.sides(link) for link in links]
        drawn = [*links, *self._weights, *(q for some in sides for side in some for q in side)]
        # Weights that two layers share, or an input that skips one, would be drawn twice.
        is_once = len(set(drawn)) == len(drawn)
        return links[::-1] if is_once and max(map(len, sides)) <= 2 else []

    def _is_plain(self, line: Quantity) -> bool:
        """Whether it has a place: weights are leaves, and serve only a layer or a penalty."""
        others = self._unweighted(line)
        is_weighted = len(others) < len(line.operands)
        if line in self._weights or (is_weighted and line.shape and line not in self.layers):
            return False
        if line in self._after_layers:
            return len(self._after_layers.intersection(others)) <= 1
        return len(others) <= 1 or line in self.in_units

    def _is_dense(self, layer: Quantity) -> bool:
        """Whether each unit has one weight for each input, the same in every row of a batch."""
        if not self.width(layer):
            return False
        units = (self.entries(layer, j) for j in self.shown(layer) if j is not None)
        for entries in filter(None, units):
            first, last = (self.weights(layer, entries[k]) for k in (0, -1))
            if len(first) != self.width(self.layers[layer].inputs) or set(first) != set(last):
                return False
        return True
