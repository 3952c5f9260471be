"""Where a network's units and grids go. Graphviz would not keep the columns even and in order.

A place here is (along the flow, across it), and becomes (x, y) only at the end.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from autograd_lite.diagram.dot import MARGIN
from autograd_lite.diagram.parts import Arrangement, Arrow, Box, Size

UNIT_GAP, GRID_GAP = 6, 10
SHORT_ARROW, LONG_ARROW = 19, 30
FAN = (70, 100, 190)  # the room for a layer's connections: at least, if they are steep, at most
LABEL_ROOM, MOST_AIR = 50, 16

Places = dict[Box | Arrow, Size]


@dataclass
class Column:
    """The `boxes` of one line, any that hang `above` and `below`, its `title` and its `weights`."""

    boxes: list[Box]
    above: list[Box] = field(default_factory=list)
    below: list[Box] = field(default_factory=list)
    title: Box | None = None
    weights: Box | None = None
    is_activation: bool = False

    def parts(self) -> list[Box]:
        """All its boxes, operands first."""
        extras = filter(None, (self.weights, self.title))
        return [*self.above[::-1], *self.below[::-1], *extras, *self.boxes]


def fold_tail(tail: list[Column]) -> list[Column]:
    """The lines of a loss in one column, which leaves the length to the network, if they can be."""
    if len(tail) < 2 or any(c.above for c in tail) or any(c.below for c in tail[1:-1]):
        return tail
    later = [box for column in tail[1:] for box in (*column.boxes, *column.below)]
    return [Column(tail[0].boxes, above=tail[0].below, below=later)]


def in_columns(
    columns: Sequence[Column], arrows: Sequence[Arrow], direction: str, frame: Size, air: int = 0
) -> Arrangement:
    """Columns of units, centred on one line, and under each layer's connections its weights.

    The gaps across the flow are wider by `air`, which is added where the frame has room for it.
    """
    along, across = (0, 1) if direction == "right" else (1, 0)
    size = {box: (box.size[along], box.size[across]) for c in columns for box in c.parts()}
    lengths = [max(size[box][0] for box in (*c.boxes, *c.above, *c.below)) for c in columns]
    breadths = [sum(size[box][1] for box in column.boxes) for column in columns]
    # Arrows are easy to follow only if none is steep. A 0 stands for a layer's connections.
    gaps = [
        0 if column.weights else SHORT_ARROW if column.is_activation else max(LONG_ARROW, b / 6)
        for column, b in zip(columns[1:], breadths, strict=False)
    ]
    spare = frame[along] - 2 * MARGIN - sum(lengths) - sum(gaps)
    least = min(max(FAN[0], max(breadths) * 0.45), FAN[1]) + LABEL_ROOM * any(
        a.label for a in arrows
    )
    fan = max(least, min(spare / gaps.count(0), FAN[2] if direction == "right" else FAN[1]))

    places: Places = {}
    start = 0.0
    for column, length, gap in zip(columns, lengths, [*gaps, 0], strict=True):
        places |= _column_places(column, start + length / 2, size, UNIT_GAP + air)
        start += length + (gap or fan)
    places |= _grid_places(columns, places, size, GRID_GAP + air)
    for before, column in pairwise(columns):
        if column.title:  # an activation's stands over both circles of a neuron
            first, lead = column.boxes[0], before if column.is_activation else column
            edge = min(places[box][1] - size[box][1] / 2 for box in (first, *column.above))
            middle = (places[lead.boxes[0]][0] + places[first][0]) / 2
            places[column.title] = (middle, edge - size[column.title][1] / 2)
    places |= {arrow: _label_place(arrow, arrows, places) for arrow in arrows if arrow.label}

    ends = [[places[b][k] + s * size[b][k] / 2 for b in size for s in (-1, 1)] for k in (0, 1)]
    whole = [max(some) - min(some) + 2 * MARGIN for some in ends]
    units = max(len(column.boxes) for column in columns)
    if not air and (room := int((frame[across] - whole[1]) / units)) > 0:
        return in_columns(columns, arrows, direction, frame, min(room, MOST_AIR))
    pinned = {part: (place[along], place[across]) for part, place in places.items()}
    return Arrangement(direction, (whole[along], whole[across]), pinned=pinned)


def _column_places(column: Column, at: float, size: dict[Box, Size], between: int) -> Places:
    places: Places = {}
    half = (sum(size[box][1] + between for box in column.boxes) - between) / 2
    for boxes, edge, gap, sign in (
        (column.boxes, -half - between, between, 1),
        (column.above, half, SHORT_ARROW, -1),
        (column.below, half, SHORT_ARROW, 1),
    ):
        for box in boxes:
            edge += gap + size[box][1]
            places[box] = (at, sign * (edge - size[box][1] / 2))
    return places


def _grid_places(
    columns: Sequence[Column], places: Places, size: dict[Box, Size], drop: int
) -> Places:
    """A row of each layer's weights, each as near its connections as its neighbours allow."""
    at = {
        column.weights: (places[before.boxes[0]][0] + places[column.boxes[0]][0]) / 2
        for before, column in pairwise(columns)
        if column.weights
    }
    start, row = 0.0, sum(size[grid][0] + GRID_GAP for grid in at) - GRID_GAP
    # If it can, the row stops short of what hangs below the last column, and so can sit higher.
    last = [*columns[-1].boxes, *columns[-1].below]
    middle, half = places[last[0]][0], max(size[box][0] for box in last) / 2
    is_short = len(last) > len(columns[-1].boxes) and row <= middle - half - GRID_GAP
    stop = middle - half - GRID_GAP if is_short else max(middle + half, (middle + half + row) / 2)
    for grid in at:  # push each off the one before it, and then back from the end
        at[grid] = max(at[grid], start + size[grid][0] / 2)
        start = at[grid] + size[grid][0] / 2 + GRID_GAP
    for grid in reversed(at):
        at[grid] = min(at[grid], stop - size[grid][0] / 2)
        stop = at[grid] - size[grid][0] / 2 - GRID_GAP
    over = [box for c in columns[: -1 if is_short else None] for box in (*c.boxes, *c.below)]
    edge = max(places[box][1] + size[box][1] / 2 for box in over) + drop
    return {grid: (at[grid], edge + size[grid][1] / 2) for grid in at}


def _label_place(arrow: Arrow, arrows: Sequence[Arrow], places: Places) -> Size:
    """A point on a connection where no other crosses it."""
    into = sum(other.target is arrow.target for other in arrows)
    out_of = sum(other.source is arrow.source for other in arrows)
    share = 0.5 if 1 in (into, out_of) else 2 / 3 if into <= out_of else 1 / 3
    (x0, y0), (x1, y1) = places[arrow.source], places[arrow.target]
    return x0 + share * (x1 - x0), y0 + share * (y1 - y0)
