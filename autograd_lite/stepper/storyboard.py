"""How a picture's text changes from moment to moment, while its boxes and wires stay put."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autograd_lite.backprop.equations import Equations
from autograd_lite.backprop.names import show_number
from autograd_lite.diagram import wording
from autograd_lite.diagram.folding import CANVAS, Box, Wire, fold
from autograd_lite.diagram.wording import Entry, Line, Part, figures
from autograd_lite.engine.value import Value
from autograd_lite.stepper.moments import Moment


class Change(NamedTuple):
    """The line in this `row` of a box or a wire becomes `line`."""

    part: Part
    row: int
    line: Line


class _Slot(NamedTuple):
    box: Box
    row: int
    nodes: tuple[Value, ...]


class Storyboard:
    """The `opening` text of a `diagram`, and for each moment its `changes` and what is `lit`."""

    def __init__(self, equations: Equations, moments: Sequence[Moment], level: str) -> None:
        order = list(equations.names)
        self._trouble = wording.find_trouble(order, slopes=False)
        self.diagram = fold(order, level, list(self._trouble)[: wording.MOST_PINNED], CANVAS)
        self.opening: dict[Part, list[Line]] = {}
        self.rows: dict[Box, list[Entry]] = {}  # the entry that each line of a box belongs to
        self._value_slots: dict[Value, _Slot] = {}
        self._gradient_slots: dict[Value, list[_Slot]] = {}
        for box in self.diagram.boxes:
            for entry in wording.entries(box, equations):
                self._open(box, entry)
        self._labels = {w: label for w in self.diagram.wires if (label := wording.local_label(w))}
        self.opening |= {wire: [Line("?", "unknown")] for wire in self._labels}
        self._gradients: dict[Value, float] = {}
        self._finished: Counter[tuple[Box, int]] = Counter()
        self.lit = [self._lit(moment) for moment in moments]
        self.changes = [list(self._play(*both)) for both in zip(moments, self.lit, strict=True)]

    def all_lines(self) -> Iterator[tuple[Part, Line]]:
        """Every line that a box or a wire ever shows."""
        yield from wording.each_line(self.opening)
        yield from ((part, line) for changes in self.changes for part, _, line in changes)

    def texts(self) -> Iterator[dict[Part, list[Line]]]:
        """The whole text at each moment."""
        text = self.opening
        for changes in self.changes:
            text = {part: list(lines) for part, lines in text.items()}
            for part, row, line in changes:
                text[part][row] = line
            yield text

    def _open(self, box: Box, entry: Entry) -> None:
        lines, rows = self.opening.setdefault(box, []), self.rows.setdefault(box, [])
        lines += entry.heading
        if entry.nodes and not entry.is_leaf:
            slot = _Slot(box, len(lines), tuple(entry.nodes))
            if entry.nodes[-1].parents:
                self._value_slots[entry.nodes[-1]] = slot
            lines.append(Line("value ?", "unknown") if entry.nodes[-1].parents else _values(slot))
        if entry.variables:
            slot = _Slot(box, len(lines), tuple(entry.variables))
            for node in slot.nodes:
                self._gradient_slots.setdefault(node, []).append(slot)
            lines.append(Line("grad ?", "unknown"))
        lines += [self._trouble[node] for node in entry.nodes[:1] if node in self._trouble]
        rows += [entry] * (len(lines) - len(rows))

    def _lit(self, moment: Moment) -> list[Box | Wire]:
        if moment.phase == "seed":
            return list(self.diagram.homes[moment.node])
        return self.diagram.along(moment.edges)

    def _play(self, moment: Moment, lit: list[Box | Wire]) -> Iterator[Change]:
        node, step = moment.node, moment.step
        if moment.phase == "forward" and (slot := self._value_slots.get(node)):
            yield Change(slot.box, slot.row, _values(slot))
        if moment.phase in ("seed", "backward"):
            self._gradients[node] = step.after if step else 1.0
            for slot in self._gradient_slots.get(node, ()):
                self._finished[slot.box, slot.row] += not step or step.final
                yield Change(slot.box, slot.row, self._gradient_line(slot))
        if step:
            wires = (part for part in lit if isinstance(part, Wire) and part in self._labels)
            yield from (Change(wire, 0, self._labels[wire]) for wire in wires)

    def _gradient_line(self, slot: _Slot) -> Line:
        finished = self._finished[slot.box, slot.row]
        if finished == len(slot.nodes):
            return figures("grad", (self._gradients[node] for node in slot.nodes), "final")
        if len(slot.nodes) > 1:
            return Line(f"grad: {finished} of {len(slot.nodes)} final", "partial")
        return Line(f"grad {show_number(self._gradients[slot.nodes[0]])} + …", "partial")


def _values(slot: _Slot) -> Line:
    return figures("value", (node.data for node in slot.nodes), "value")
