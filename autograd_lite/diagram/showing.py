"""Which numbers a still picture shows, and what its reader must be told about them."""

from collections.abc import Collection, Sequence
from math import isnan

from autograd_lite.backprop.numbers import number_text
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.calculus.graph import has_run_backward
from autograd_lite.diagram.checking import agree, wrong_gradients
from autograd_lite.diagram.figure import Diagram
from autograd_lite.diagram.lettering import plain_name
from autograd_lite.diagram.parts import Fill
from autograd_lite.engine.value import Value

MOST_PINNED = 3  # of the nodes where a nan or an infinity began, those that no cut hides


class Numbers:
    """The numbers for one of `draw`'s choices of `show`. `is_copy` means another engine's graph."""

    def __init__(self, walk: Walkthrough, show: str, is_copy: bool) -> None:
        if show == "auto" and not has_run_backward(walk.root):
            show = "slopes"
        self.walk, self.show, self.is_copy = walk, show, is_copy
        self.graded: Collection[Value] = () if show in ("values", "slopes") else walk.gradients
        self.trouble = {
            node: trouble
            for node, trouble in walk.trouble.items()
            if show != "blanks" and (trouble.what == "value" or not (show == "values" or is_copy))
        }
        self.first_trouble = list(self.trouble)[:MOST_PINNED]
        self.earlier: list[Value] = []  # leaves whose .grad is not this pass's alone
        if show == "auto":
            self.earlier = [
                n for n in walk.leaves if n.grad and not agree(n.grad, walk.gradients[n])
            ]
        self.wrong = wrong_gradients(walk) if show == "stored" else set()

    def remarks(self) -> dict[Value, list[str]]:
        """What is to be said in each node's box."""
        said = {}
        # Under a grid, this would not say which entry it is about.
        if self.earlier and not (self.walk.has_arrays or self.walk.has_network):
            said = {node: [f".grad is {number_text(node.grad)}"] for node in self.earlier}
        return said | {node: [f"! {self._trouble_at(node)} begins here"] for node in self.trouble}

    def _trouble_at(self, node: Value) -> str:
        what, number = self.trouble[node]
        return f"slope {number_text(number)}" if what == "slope" else number_text(number)

    def fills(self, diagram: Diagram) -> dict[str, Fill]:
        """What every slot says."""
        walk, nodes = self.walk, dict.fromkeys(slot.node for slot in diagram.slots)
        if self.show == "blanks":
            blanks = {slot.id: Fill("", "blank") for slot in diagram.slots if not slot.given}
            return diagram.opening() | blanks
        fills = diagram.opening() | diagram.values(nodes)
        fills |= diagram.values(filter(walk.outdated.__contains__, nodes), "stale")
        for key, fill in diagram.slopes().items():
            if not (self.is_copy and fill.state == "warning"):  # an operation that is not known
                fills[key] = fill
        if self.show == "stored":
            fills |= diagram.gradients({node: node.grad for node in nodes})
            return fills | diagram.gradients({n: n.grad for n in self.wrong}, state="wrong")
        fills |= diagram.gradients({node: walk.gradients.get(node, 0.0) for node in nodes})
        shares = ((slot, slot.share) for slot in diagram.slots if slot.share is not None)
        return fills | {slot.id: slot.fill(share, "final") for slot, share in shares}

    def about_paths(self, label: str, nodes: Sequence[Value]) -> str:
        """What the highlight shows."""
        start, end = plain_name(label), plain_name(self.walk.names[self.walk.root])
        if len(nodes) > 1:
            return f"In bold: the paths from {start} to {end}."
        paths = self.walk.paths(nodes[0])
        title = f"{paths.title().partition(' from ')[0]} from {start} to {end}"
        if self.show not in ("auto", "gradients"):
            return f"In bold: {title}."
        return f"In bold: {title}. Their products sum to {number_text(paths.total)}."

    def cautions(self, level: str) -> list[str]:
        """What the reader of a picture at this level should not miss."""
        cautions = []
        if self.earlier:
            cautions.append("A leaf's .grad includes earlier passes; grad here is this pass alone.")
        if self.walk.outdated:
            cautions.append("This graph is out of date: a number changed after the forward pass.")
        if level == "neuron":  # a circle has no room for a remark
            for node in self.first_trouble:
                name = plain_name(self.walk.names[node])
                cautions.append(f"! {self._trouble_at(node)} begins at {name}.")
        if self.wrong:
            first = max(self.wrong, key=lambda node: node.born)
            line = None if level == "op" else self.walk.by_line.owner(first)
            where = plain_name(line.label if line else self.walk.names[first])
            if len(self.wrong) == 1:
                return [*cautions, f"✗ 1 gradient is wrong, at {where}."]
            unset = sum(not node.grad for node in self.wrong)
            count = f"{len(self.wrong):,} gradients are wrong"
            count += f" ({unset:,} still at 0)" if unset else ""
            cautions.append(f"✗ {count}. Going backwards, the first is at {where}.")
        return cautions

    def verdict(self) -> list[str]:
        """How the stored gradients fared, apart from those that are marked."""
        if self.show != "stored" or self.walk.outdated:
            return []
        if not any(node.grad for node in self.walk.gradients):
            return ["Every .grad is still 0."]
        if unknown := sum(map(isnan, self.walk.gradients.values())):
            cause = "an operation that is unknown or out of date" if self.is_copy else "a nan"
            return [f"Behind {cause}, {unknown:,} cannot be checked."]
        return [] if self.wrong else ["Every .grad is right."]
