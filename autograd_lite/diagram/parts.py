"""What a diagram is made of: boxes and arrows, and inside them cells of fixed sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, isfinite
from typing import NamedTuple

from autograd_lite.diagram.lettering import fit_number, measure
from autograd_lite.engine.value import Value

Size = tuple[float, float]

PADDING = 6  # between a box's outline and what it holds


class Fill(NamedTuple):
    """What a slot says now. The `state` chooses its style, and `shade` is from 0 to 1."""

    text: str
    state: str
    shade: float = 0.0


@dataclass(eq=False)
class Cell:
    """A rectangle for one line of fixed text.

    Its `kind` is "maths", "note" or "remark"; or, as a sample in a key, that of a `Slot`.
    """

    kind: str
    text: str
    width: int
    height: int
    look: str = field(default="bare", kw_only=True)  # or "tinted"; or a "pill", on an arrow
    id: str = field(default="", init=False)

    def cells(self) -> Iterator[Cell]:
        """Itself."""
        yield self


@dataclass(eq=False)
class Slot(Cell):
    """A cell for a number: a node's "value" or "gradient", or the "slope" on an arrow."""

    node: Value
    digits: int
    largest: float = 0.0  # in the same grid, which is shaded by size; 0 for a number on its own
    given: bool = False  # whether it is a value that is known before the forward pass
    # In a named transpose or slice, the part of the node's gradient that came by this name.
    share: float | None = None

    def fill(self, number: float, state: str) -> Fill:
        """This number, in this state."""
        is_wide = self.digits > 3
        patterns = {"partial": "{} + …", "stale": "was {}", "wrong": "{} ✗"}
        pattern = (patterns if is_wide else {"partial": "{}+", "wrong": "{}✗"}).get(state, "{}")
        text = fit_number(number, self.width - 4, self.digits, pattern)
        if not isfinite(number) and state != "wrong":
            return Fill(text, "warning")
        shade = min(abs(number) / self.largest, 1.0) if self.largest else 0.35 * bool(number)
        return Fill(text, state, round(shade, 2))


class Stack:
    """Cells and other stacks, side by side or one above another, with a gap between each two."""

    def __init__(self, parts: Sequence[Cell | Stack], across: bool = False, gap: int = 0) -> None:
        self.parts, self.across, self.gap = parts, across, gap
        widths, heights = [part.width for part in parts], [part.height for part in parts]
        gaps = gap * (len(parts) - 1)
        self.width: int = sum(widths) + gaps if across else max(widths)
        self.height: int = max(heights) if across else sum(heights) + gaps

    def cells(self) -> Iterator[Cell]:
        """Every cell in it, in reading order."""
        for part in self.parts:
            yield from part.cells()


def words(text: str, kind: str = "note", look: str = "bare") -> Cell:
    """A cell just large enough for this text."""
    is_maths = kind == "maths"
    spare = 1.08 if kind == "remark" else 1.0  # for bold type
    return Cell(
        kind, text, ceil(measure(text, is_maths) * spare) + 4, 24 if is_maths else 18, look=look
    )


@dataclass(eq=False)
class Box:
    """A shape that stands for some `members` of the graph, and shows some of them in slots.

    `kind` is "input", "parameter", "constant", "inner" or "output"; "weights" for a layer's
    grids; "hidden" for what is left out; or "label", which has no outline.
    """

    name: str
    kind: str
    content: Stack
    members: Sequence[Value] = ()
    diameter: int = 0  # if it is a circle
    id: str = field(default="", init=False)

    @property
    def size(self) -> Size:
        """Its width and height."""
        if self.diameter:
            return self.diameter, self.diameter
        margin = 0 if self.kind == "label" else 2 * PADDING
        return self.content.width + margin, self.content.height + margin

    @cached_property
    def slots(self) -> list[Slot]:
        """Its cells that hold numbers."""
        return [cell for cell in self.content.cells() if isinstance(cell, Slot)]

    @property
    def nodes(self) -> list[Value]:
        """The nodes whose numbers it shows."""
        return list(dict.fromkeys(slot.node for slot in self.slots))


@dataclass(eq=False)
class Arrow:
    """An arrow between two boxes. It may be one `edge` of the graph, or a network's `weight`."""

    source: Box
    target: Box
    label: Slot | None = None
    edge: tuple[Value, int] | None = None
    weight: Value | None = None
    id: str = field(default="", init=False)

    @property
    def ids(self) -> list[str]:
        """The ids of its pieces. The label of an edge sits in the arrow, and parts it in two."""
        return [self.id, f"{self.id}t"] if self.label and self.edge else [self.id]


Beside = dict[Box, tuple[Box, int]]  # the box that each stands beside, and on which side: -1 or 1


@dataclass
class Arrangement:
    """How the boxes are to be placed, and about how large that makes the picture.

    Either they are all `pinned` to points, with the arrows' labels, or Graphviz places them in
    ranks along the `direction`. A box that is `beside` another shares its rank.
    """

    direction: str
    size: Size
    beside: Beside = field(default_factory=dict)
    pinned: dict[Box | Arrow, Size] = field(default_factory=dict)

    def scale(self, frame: Size) -> float:
        """By how much the picture grows or shrinks when it is fitted into the frame."""
        return min(frame[0] / self.size[0], frame[1] / self.size[1])


class Draft(NamedTuple):
    """One way to draw a graph. Its boxes come operands first."""

    level: str
    boxes: list[Box]
    arrows: list[Arrow]
    arrangement: Arrangement
