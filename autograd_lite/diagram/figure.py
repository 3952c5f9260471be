"""A diagram: boxes and arrows that stay put, and slots whose numbers can change."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from math import isfinite
from typing import TypeVar

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.dot import as_digraph
from autograd_lite.diagram.ink import inks
from autograd_lite.diagram.lettering import clip
from autograd_lite.diagram.parts import Arrow, Box, Cell, Draft, Fill, Slot, Stack
from autograd_lite.diagram.picture import Picture
from autograd_lite.diagram.svg import render_svg
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value
from autograd_lite.typeset.text import visible

__all__ = ["Diagram", "Fill"]

NARROWEST_CAPTION = 480

Key = TypeVar("Key")
Item = TypeVar("Item")


class Diagram:
    """A graph at one level. Every part has an id, and is found from the scalar nodes it shows.

    Nothing about its geometry depends on a number, so a page or a run of frames lays it out once.
    """

    def __init__(self, walk: Walkthrough, draft: Draft) -> None:
        self.walk = walk
        self.level, self.boxes, self.arrows, self.arrangement = draft
        boxes, arrows = self.boxes, self.arrows
        self.cells = [cell for box in boxes for cell in box.content.cells()]
        self.cells += [arrow.label for arrow in arrows if arrow.label]
        self.slots = [cell for cell in self.cells if isinstance(cell, Slot)]
        _give_ids("b", boxes)
        _give_ids("a", arrows)
        _give_ids("s", self.cells)
        self._slots = _index(((slot.kind, slot.node), slot) for slot in self.slots)
        self._homes = _index((node, box) for box in boxes for node in box.members)
        self._joining = _index(((arrow.source, arrow.target), arrow) for arrow in arrows)
        self._carrying = {arrow.weight: arrow for arrow in arrows if arrow.weight is not None}
        self._labels = {arrow.edge: arrow.label for arrow in arrows if arrow.label}
        sizes = [abs(weight.data) for weight in self._carrying]
        self._heaviest = max(filter(isfinite, sizes), default=0.0) or 1.0

    def opening(self) -> dict[str, Fill]:
        """Every slot before the forward pass, when only the leaves have values."""
        fills = {slot.id: Fill("?", "unknown") for slot in self.slots}
        # An entry that does not reach the root has no step that would ever fill it.
        unused = [slot.node for slot in self.slots if slot.node not in self.walk.names]
        fills |= self.values([*unused, *self._carrying])
        fills |= self.gradients(dict.fromkeys(unused, 0.0))
        return fills | self.values(slot.node for slot in self.slots if slot.given)

    def values(self, nodes: Iterable[Value], state: str = "known") -> dict[str, Fill]:
        """The fills that show these nodes' values. A weight also sets the look of its arrow."""
        fills = {}
        for node in nodes:
            for slot in self._slots.get(("value", node), ()):
                fills[slot.id] = slot.fill(node.data, state)
            if arrow := self._carrying.get(node):
                shade = round(min(1.0, abs(node.data) / self._heaviest), 2)
                fills[arrow.id] = Fill("", "negative" if node.data < 0 else "known", shade)
        return fills

    def gradients(
        self, numbers: Mapping[Value, float], final: bool = True, state: str | None = None
    ) -> dict[str, Fill]:
        """The fills that show these gradients, as "final", as "partial" or in another `state`."""
        return {
            slot.id: slot.fill(number, state or ("final" if final else "partial"))
            for node, number in numbers.items()
            for slot in self._slots.get(("gradient", node), ())
        }

    def slopes(self, edges: Iterable[tuple[Value, int]] | None = None) -> dict[str, Fill]:
        """The fills that show the local derivatives on these edges, or on all that have a label."""
        fills = {}
        for edge in self._labels if edges is None else edges:
            if edge and (slot := self._labels.get(edge)):
                slope = self.walk.local_grads(edge[0])[edge[1]]
                fill = slot.fill(slope, "known")._replace(shade=0.0)
                fills[slot.id] = Fill("0 (off)", "off") if slope is OFF else fill
        for arrow in self.arrows:
            if arrow.edge and arrow.label and arrow.label.id in fills:
                fills |= dict.fromkeys(arrow.ids, Fill("", fills[arrow.label.id].state))
        return fills

    def showing(self, nodes: Iterable[Value]) -> list[str]:
        """The ids of the boxes that hold these nodes, and of their cells if a box has others."""
        wanted = dict.fromkeys(nodes)
        ids = []
        for box in dict.fromkeys(box for node in wanted for box in self._homes.get(node, ())):
            cells = [slot.id for slot in box.slots if slot.node in wanted]
            ids += [box.id, *cells] if len(cells) < len(box.slots) else [box.id]
        return ids

    def between(
        self,
        nodes: Collection[Value],
        parents: Collection[Value],
        position: int | None = None,
    ) -> list[str]:
        """The ids to light for a step from these nodes to these parents, the arrows first.

        A `position` among the operands tells the two arrows of `x * x` apart.
        """
        arrows = [
            arrow
            for arrow in self._arrows(nodes, parents)
            if position is None or arrow.edge is None or arrow.edge[1] == position
        ]
        return _ids(arrows) + self.showing([*nodes, *parents])

    def along(self, pairs: Iterable[tuple[Value, Value]]) -> list[str]:
        """The ids to light for these (node, parent) pairs, such as those of a path."""
        parents = _index(pairs)
        arrows = (arrow for node in parents for arrow in self._arrows([node], parents[node]))
        ends = [*parents, *(parent for some in parents.values() for parent in some)]
        return _ids(dict.fromkeys(arrows)) + self.showing(ends)

    def _arrows(self, nodes: Collection[Value], parents: Collection[Value]) -> list[Arrow]:
        targets, sources = (
            dict.fromkeys(box for n in some for box in self._homes.get(n, ()))
            for some in (nodes, parents)
        )
        joining = [a for s in sources for t in targets for a in self._joining.get((s, t), ())]
        return joining + [self._carrying[p] for p in parents if p in self._carrying]

    def targets(self) -> dict[str, Value]:
        """The node that a click means, for each part that stands for one node with a gradient."""
        found = {slot.id: slot.node for slot in self.slots if slot.kind != "slope"}
        found |= {box.id: nodes[0] for box in self.boxes if len(nodes := box.nodes) == 1}
        found |= {arrow.id: weight for weight, arrow in self._carrying.items()}
        graded = self.walk.gradients
        return {
            key: n for key, n in found.items() if ("gradient", n) in self._slots and n in graded
        }

    def svg(self, fills: Mapping[str, Fill]) -> str:
        """An `<svg>` for a page, with these fills in its slots. New fills cost no layout."""
        empty = as_digraph(self.boxes, self.arrows, self.arrangement, inks(self.cells, {}))
        return render_svg(empty.source, inks(self.cells, fills))

    @property
    def caption_width(self) -> int:
        """How wide a line of a caption may be."""
        return max(NARROWEST_CAPTION, int(self.arrangement.size[0] * 0.9))

    def picture(
        self,
        fills: Mapping[str, Fill],
        lit: Collection[str] = (),
        caption: Sequence[str | Cell | Stack] = (),
        dimmed: bool = False,
    ) -> Picture:
        """A still picture. The `lit` parts stand out, and if `dimmed` the others fade."""
        width = self.caption_width
        lines = [
            Cell("note", clip(visible(line), width), width, 20) if isinstance(line, str) else line
            for line in caption
        ]
        footer = Stack([Cell("note", "", width, 6), *lines]) if lines else None
        extra = list(footer.cells()) if footer else []
        _give_ids("c", extra)
        lit = set(lit)
        ink = inks([*self.cells, *extra], fills, lit)
        dot = as_digraph(self.boxes, self.arrows, self.arrangement, ink, fills, lit, dimmed, footer)
        dot.attr(bgcolor="white")
        about = f"the graph of {clip(visible(self.walk.names[self.walk.root]), 400)}"
        return Picture(dot, self.level, f"{about} at the {self.level} level", ink)


def _give_ids(letter: str, parts: Iterable[Box | Arrow | Cell]) -> None:
    for k, part in enumerate(parts):
        part.id = f"{letter}{k}"


def _ids(arrows: Iterable[Arrow]) -> list[str]:
    return [key for a in arrows for key in (*a.ids, *([a.label.id] if a.label else []))]


def _index(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    found: dict[Key, list[Item]] = {}
    for key, item in pairs:
        found.setdefault(key, []).append(item)
    return found
