"""Which numbers a still picture shows, and what its reader must be told about them."""

from collections.abc import Collection, Sequence
from math import isclose, isnan

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.calculus.graph import has_run_backward
from autograd_lite.diagram.figure import Diagram
from autograd_lite.diagram.foreign import agree
from autograd_lite.diagram.lettering import name_text, number_text
from autograd_lite.diagram.parts import Fill
from autograd_lite.engine.value import Value

BY_HAND = 0.01  # a gradient that was typed in may be rounded by this share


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
        self.earlier: list[Value] = []  # leaves whose .grad is not this pass's alone
        if show == "auto":
            self.earlier = [
                n for n in walk.leaves if n.grad and not agree(n.grad, walk.gradients[n])
            ]
        self.wrong: set[Value] = set()
        self.has_begun = show == "stored" and any(node.grad for node in walk.gradients)
        if self.has_begun and not walk.outdated:
            self.wrong = {n for n, right in walk.gradients.items() if _is_wrong(n.grad, right)}

    def remarks(self) -> dict[Value, list[str]]:
        """What is to be said in each node's box."""
        said = {}
        if not self.walk.has_arrays:  # under a grid, it would not say which entry it is about
            said = {node: [f".grad is {number_text(node.grad)}"] for node in self.earlier}
        for node, (what, number) in self.trouble.items():
            slope = "slope " if what == "slope" else ""
            said[node] = [f"! {slope}{number_text(number)} begins here"]
        return said

    def fills(self, diagram: Diagram) -> dict[str, Fill]:
        """What every slot says."""
        walk, nodes = self.walk, dict.fromkeys(slot.node for slot in diagram.slots)
        if self.show == "blanks":
            given = {slot.id for slot in diagram.slots if slot.given}
            fills = {slot.id: Fill("", "blank") for slot in diagram.slots}
            return fills | {
                k: f for k, f in diagram.opening().items() if k in given or k not in fills
            }
        fills = diagram.opening() | diagram.values(nodes)
        fills |= diagram.values(filter(walk.outdated.__contains__, nodes), "stale")
        for key, fill in diagram.slopes().items():
            if not (self.is_copy and fill.state == "warning"):  # an operation that is not known
                fills[key] = fill
        if self.show == "stored":
            fills |= diagram.gradients({node: node.grad for node in nodes})
            return fills | diagram.gradients({n: n.grad for n in self.wrong}, state="wrong")
        return fills | diagram.gradients({node: walk.gradients.get(node, 0.0) for node in nodes})

    def about_paths(self, label: str, nodes: Sequence[Value]) -> str:
        """What the highlight shows."""
        start, end = name_text(label), name_text(self.walk.names[self.walk.root])
        if len(nodes) > 1:
            return f"In bold: the paths from {start} to {end}."
        paths = self.walk.paths(nodes[0])
        title = f"{paths.title().partition(' from ')[0]} from {start} to {end}"
        if self.show not in ("auto", "gradients"):
            return f"In bold: {title}."
        return f"In bold: {title}. Their products sum to {number_text(paths.total)}."

    def cautions(self) -> list[str]:
        """What the reader should not miss."""
        cautions = []
        if self.earlier:
            cautions.append("A leaf's .grad includes earlier passes; grad here is this pass alone.")
        if self.walk.outdated:
            cautions.append("This graph is out of date: a number changed after the forward pass.")
        if self.wrong:
            first = name_text(self.walk.names[max(self.wrong, key=lambda node: node.born)])
            count = f"{len(self.wrong):,} wrong gradient{'s' if len(self.wrong) > 1 else ''}"
            cautions.append(f"✗ marks {count}. Going backwards, the first is that of {first}.")
        return cautions

    def verdict(self) -> str:
        """How the stored gradients fared, if none is marked."""
        if self.show != "stored" or self.walk.outdated:
            return ""
        if not self.has_begun:
            return "Every .grad is still 0."
        if unknown := sum(map(isnan, self.walk.gradients.values())):
            return f"Behind an operation that is not known here, {unknown:,} cannot be checked."
        return "" if self.wrong else "Every .grad is right."


def _is_wrong(stored: float, right: float) -> bool:
    """Whether it is neither the right gradient nor that rounded. A nan cannot be judged."""
    is_rounded = stored != 0 and any(stored == round(right, places) for places in (2, 3, 4))
    return not (
        isnan(right) or is_rounded or isclose(stored, right, rel_tol=BY_HAND, abs_tol=1e-12)
    )
