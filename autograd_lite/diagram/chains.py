"""A graph read as a plain network: lines that follow one another, some of them layers."""

from collections import Counter
from itertools import pairwise

from autograd_lite.backprop.edges import ancestors, parents
from autograd_lite.backprop.lines import Account
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.diagram.cards import shown_indices
from autograd_lite.engine.value import Value


class Chain:
    """The `links` from the input to the root, or none if the graph branches or shares weights.

    The links in `in_units` are columns of neurons. `rows` is the size of the batch, or 0.
    """

    def __init__(self, account: Account) -> None:
        self.account = account
        self.layers = {line: line.layer for line in account.lines if line.layer}
        shapes = [layer.inputs.shape for layer in self.layers.values()]
        self.rows = shapes[0][0] if shapes and len(shapes[0]) == 2 else 0
        self.in_units = {*self.layers, *(layer.inputs for layer in self.layers.values())}
        for line in account.lines:
            if line.activation and line.operands[0] in self.in_units:
                self.in_units.add(line)
        self.links = self._links() if self.layers else []

    def width(self, link: Quantity) -> int:
        """How many units it has."""
        return len(link.entries) // (self.rows or 1)

    def shown(self, link: Quantity) -> list[int | None]:
        """The units that are drawn. None stands for the others."""
        return shown_indices(self.width(link))

    def entries(self, link: Quantity, unit: int) -> list[Value]:
        """A unit's node in each row of the batch."""
        return [node for node in link.entries[unit :: self.width(link)] if node is not None]

    def members(self, link: Quantity, entries: list[Value]) -> list[Value]:
        """These entries, and the nodes inside the line that they were computed from."""
        stops = (node for operand in link.operands for node in operand.entries)
        return ancestors(entries, (node for node in stops if node is not None))

    def weights(self, layer: Quantity, entry: Value) -> list[Value]:
        """The weights of one entry of a layer, in the order of its inputs."""
        used = {parent for node in self.members(layer, [entry]) for parent in parents(node)}
        return [w for w in self.layers[layer].weights.entries if w is not None and w in used]

    def _links(self) -> list[Quantity]:
        lines = self.account.lines
        first = self.layers[lines[0]].inputs if lines[0] in self.layers else lines[0].operands[0]
        uses = Counter(operand for line in lines for operand in line.operands)
        for previous, line in pairwise([first, *lines]):
            others = [operand for operand in line.operands if operand is not previous]
            if len(others) != len(line.operands) - 1 or len(others) > 2:
                return []
            if any(other.operands or uses[other] > 1 for other in others):
                return []
            if line in self.layers and not self._is_dense(line, previous):
                return []
        return [first, *lines]

    def _is_dense(self, layer: Quantity, previous: Quantity) -> bool:
        """Whether each unit has one weight for each input, the same in every row of a batch."""
        if self.layers[layer].inputs is not previous or not self.width(layer):
            return False
        units = (self.entries(layer, j) for j in self.shown(layer) if j is not None)
        for entries in filter(None, units):
            first, last = (self.weights(layer, entries[k]) for k in (0, -1))
            if len(first) != self.width(previous) or set(first) != set(last):
                return False
        return True
