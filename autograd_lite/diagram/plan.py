"""What is asked of a diagram: which numbers it has slots for, and the room that it must fit."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.parts import Size, Slot
from autograd_lite.engine.value import Value

NOTEBOOK = (800.0, 760.0)
DIRECTIONS = ("right", "down")


@dataclass(frozen=True)
class Plan:
    """What a diagram is to show, and where.

    Only the nodes in `graded` get a slot for a gradient. No cut hides a `pinned` node, and a
    node's `remarks` go in its box. With `blanks`, the slots are large enough to write in.
    """

    walk: Walkthrough
    graded: Collection[Value]
    frame: Size = NOTEBOOK
    direction: str | None = None
    pannable: bool = False
    scrolls: bool = False  # as a notebook does, where too wide is worse than too tall
    slopes: bool = True
    blanks: bool = False
    pinned: Collection[Value] = ()
    remarks: Mapping[Value, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.direction not in (None, *DIRECTIONS):
            raise ValueError(f'direction is "right" or "down", not {self.direction!r}')

    @property
    def directions(self) -> Sequence[str]:
        """The directions to try."""
        return [self.direction] if self.direction else DIRECTIONS

    @property
    def legible(self) -> float:
        """The scale at which the text is large enough: over 12 px, or 14 to work with."""
        return 1.0 if self.pannable or self.blanks else 0.9

    def slot(self, kind: str, node: Value, digits: int = 3, largest: float = 0.0) -> Slot:
        """A slot for three digits, as in a grid, or for four."""
        size = (57, 19) if digits == 3 else (64 if kind == "slope" else 76, 19)
        if self.blanks:
            size, digits = (67, 28), 4
        given = kind == "value" and not node.parents and node in self.walk.names
        look = "pill" if kind == "slope" else "tinted"
        return Slot(kind, "", *size, node, digits, largest, given, look=look)

    def kinds(self, nodes: Sequence[Value | None]) -> list[str]:
        """The kinds of slot that these nodes get."""
        is_graded = any(node in self.graded for node in nodes)
        return ["value", "gradient"] if is_graded else ["value"]
