"""Where a network's units and grids go. Graphviz would not keep the columns even and in order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from autograd_lite.diagram.cards import Plan
from autograd_lite.diagram.dot import MARGIN
from autograd_lite.diagram.parts import Arrangement, Arrow, Box, Size

UNIT_GAP = 8
ACTIVATION_GAP, PLAIN_GAP = 18, 28  # the lengths of the arrows
FAN_GAP = (70, 170)  # the least and the most room for a layer's connections
GRID_GAP = 14


@dataclass
class Column:
    """The `boxes` of one line, with the leaves at its `sides`, its `title` and its `weights`."""

    boxes: list[Box]
    sides: list[Box] = field(default_factory=list)
    title: Box | None = None
    weights: Box | None = None
    is_activation: bool = False

    def parts(self) -> list[Box]:
        """All its boxes, operands first."""
        return [*self.sides, *filter(None, (self.weights, self.title)), *self.boxes]


def in_columns(
    columns: Sequence[Column], arrows: Sequence[Arrow], direction: str, plan: Plan
) -> Arrangement:
    """Columns of units, centred on one line, and under each layer's connections its weights."""
    along, across = (0, 1) if direction == "right" else (1, 0)
    lengths = [max(box.size[along] for box in (*c.boxes, *c.sides)) for c in columns]
    gaps = [0 if c.weights else ACTIVATION_GAP if c.is_activation else PLAIN_GAP for c in columns]
    grids = [column.weights for column in columns if column.weights]
    spare = plan.frame[along] - 2 * MARGIN - sum(lengths) - sum(gaps[1:])
    # Connections are easy to follow only if none is steep.
    broadest = max(sum(box.size[across] for box in column.boxes) for column in columns)
    least = min(max(FAN_GAP[0], broadest * 0.45), 100) + 50 * any(arrow.label for arrow in arrows)
    fan = min(max(spare / len(grids), least), FAN_GAP[1] if direction == "right" else least)

    places: dict[Box | Arrow, Size] = {}
    end = -float(gaps[0])
    for column, length, gap in zip(columns, lengths, gaps, strict=True):
        end += (gap or fan) + length
        _place_column(column, end - length / 2, across, places)
    _place_grids(columns, along, places)
    for before, column in pairwise(columns):
        if title := column.title:
            first, lead = column.boxes[0], before if column.is_activation else column
            middle = (places[lead.boxes[0]][0] + places[first][0]) / 2
            edge = min(places[b][1] - b.size[across] / 2 for b in (first, *column.sides))
            places[title] = (middle, edge - title.size[across] / 2 - 4)
    for arrow in arrows:
        if arrow.label:
            places[arrow] = _label_place(arrow, arrows, along, places)

    pinned = {part: (point[along], point[across]) for part, point in places.items()}
    boxes = [(pinned[box], box.size) for column in columns for box in column.parts()]
    width, height = (
        max(at[k] + size[k] / 2 for at, size in boxes)
        - min(at[k] - size[k] / 2 for at, size in boxes)
        for k in (0, 1)
    )
    beside = {side: (column.boxes[0], 1) for column in columns for side in column.sides}
    return Arrangement(direction, (width + 2 * MARGIN, height + 2 * MARGIN), beside, pinned)


def _place_column(column: Column, at: float, across: int, places: dict[Box | Arrow, Size]) -> None:
    breadth = sum(box.size[across] + UNIT_GAP for box in column.boxes) - UNIT_GAP
    edge = -breadth / 2
    for box in column.boxes:
        places[box] = (at, edge + box.size[across] / 2)
        edge += box.size[across] + UNIT_GAP
    for box, side in zip(reversed(column.sides), (1, -1), strict=False):
        places[box] = (at, side * (breadth / 2 + PLAIN_GAP + box.size[across] / 2))


def _place_grids(columns: Sequence[Column], along: int, places: dict[Box | Arrow, Size]) -> None:
    """Each layer's weights as near its connections as its neighbours allow."""
    wanted = {
        column.weights: (places[before.boxes[0]][0] + places[column.boxes[0]][0]) / 2
        for before, column in pairwise(columns)
        if column.weights
    }
    last = columns[-1].boxes[0]
    start, stop = 0.0, places[last][0] + last.size[along] / 2
    at = dict(wanted)
    for grid in at:  # first push each off the one before it, and then back from the end
        at[grid] = max(at[grid], start + grid.size[along] / 2)
        start = at[grid] + grid.size[along] / 2 + GRID_GAP
    for grid in reversed(at):
        at[grid] = min(at[grid], stop - grid.size[along] / 2)
        stop = at[grid] - grid.size[along] / 2 - GRID_GAP
    shift = max(0.0, -(stop + GRID_GAP) / 2)  # a row that is longer than the network is centred
    across = 1 - along
    edge = max(
        places[box][1] + box.size[across] / 2
        for column in columns
        for box in (*column.boxes, *column.sides)
        if any(
            abs(places[box][0] - at[g] - shift) < (box.size[along] + g.size[along]) / 2 for g in at
        )
        or box in column.boxes
    )
    for grid in at:
        places[grid] = (at[grid] + shift, edge + GRID_GAP + grid.size[across] / 2)


def _label_place(
    arrow: Arrow, arrows: Sequence[Arrow], along: int, places: dict[Box | Arrow, Size]
) -> Size:
    """A point on a connection where no other crosses it."""
    into = sum(other.target is arrow.target for other in arrows)
    out_of = sum(other.source is arrow.source for other in arrows)
    share = 0.5 if 1 in (into, out_of) else 2 / 3 if into <= out_of else 1 / 3
    (x0, y0), (x1, y1) = places[arrow.source], places[arrow.target]
    return x0 + share * (x1 - x0), y0 + share * (y1 - y0)
