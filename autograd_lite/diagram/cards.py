"""What is inside a box: a heading, and below it one number or grids of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite

from autograd_lite.backprop.expressions import MOST_ROWS
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.lettering import clip, measure, name_text, wrap
from autograd_lite.diagram.parts import Cell, Size, Slot, Stack, words
from autograd_lite.engine.value import Value

NOTEBOOK = (800.0, 760.0)
WIDEST_HEADING = 420
CAPTIONS = {"value": "value", "gradient": "grad"}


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
    slopes: bool = True
    blanks: bool = False
    pinned: Collection[Value] = ()
    remarks: Mapping[Value, Sequence[str]] = field(default_factory=dict)

    @property
    def legible(self) -> float:
        """The scale at which the text is large enough: 14 px on a page, and over 12 elsewhere."""
        return 1.0 if self.pannable else 0.9

    def slot(self, kind: str, node: Value, digits: int = 3, largest: float = 0.0) -> Slot:
        """A slot for three digits, as in a grid, or for four."""
        if self.blanks:
            size = (70, 28)
        else:
            size = (57, 19) if digits == 3 else (64 if kind == "slope" else 76, 19)
        given = kind == "value" and not node.parents and node in self.walk.names
        return Slot(
            kind,
            "",
            *size,
            node,
            digits,
            largest,
            given,
            look="pill" if kind == "slope" else "tinted",
        )

    def kinds(self, nodes: Sequence[Value | None]) -> list[str]:
        """The kinds of slot that these nodes get."""
        is_graded = any(node in self.graded for node in nodes)
        return ["value", "gradient"] if is_graded else ["value"]


def shown_indices(count: int, pinned: Collection[int] = ()) -> list[int | None]:
    """Which of so many rows, columns or units are drawn. None stands for dots."""
    if count <= MOST_ROWS:
        return list(range(count))
    kept = sorted({0, 1, count - 1, *([min(pinned)] if pinned else [2])})
    shown: list[int | None] = []
    for k in kept:
        shown += [k] if not shown or shown[-1] == k - 1 else [None, k]
    return shown


def heading(name: str, formula: str, limit: float) -> list[Cell]:
    """A name and its formula, on lines of about this width."""
    lines = [f"{name} = {formula}" if formula and formula != name else name]
    if formula and measure(lines[0], maths=True) > limit + 30:
        lines = [f"{name} =", *wrap(formula, limit + 50, maths=True)]
    return [words(clip(line, WIDEST_HEADING, maths=True), "maths") for line in lines]


def card(plan: Plan, name: str, formula: str, body: Stack, nodes: Sequence[Value]) -> Stack:
    """A heading, the body, and any remarks about these nodes."""
    said = (remark for node in nodes for remark in plan.remarks.get(node, ()))
    remarks = [words(remark, "remark") for remark in list(dict.fromkeys(said))[:2]]
    return Stack([Stack(heading(name, formula, max(body.width, 130))), body, *remarks], gap=1)


def number_body(plan: Plan, node: Value, across: bool) -> Stack:
    """One node's value and gradient, side by side or one above the other."""
    slots = [plan.slot(kind, node, 4) for kind in plan.kinds([node])]
    if len(slots) == 1:
        return Stack(slots)
    if across:
        return Stack([slots[0], words("grad"), slots[1]], across=True, gap=3)
    rows = [Stack([Cell("note", CAPTIONS[s.kind], 38, s.height), s], across=True) for s in slots]
    return Stack(rows, gap=2)


def array_body(
    plan: Plan, quantity: Quantity, across: bool, titled: bool = False, as_row: bool = False
) -> Stack:
    """An array's values and gradients as grids. If `titled`, their captions are W and ∂L/∂W."""
    name, halves = name_text(quantity.label), []
    root = name_text(plan.walk.names[plan.walk.root])
    for kind in plan.kinds(quantity.entries):
        if titled:
            caption = words(name if kind == "value" else f"∂{root}/∂{name}", "maths")
        else:
            caption = words(CAPTIONS[kind])
        halves.append(Stack([caption, grid(plan, quantity, kind, as_row)]))
    body = Stack(halves, across, gap=6 if across else 3)
    if max(quantity.shape, default=0) <= MOST_ROWS:
        return body
    size = " × ".join(f"{n:,}" for n in quantity.shape)
    return Stack([body, words(size if len(quantity.shape) > 1 else f"{size} entries")])


def grid(plan: Plan, quantity: Quantity, kind: str, as_row: bool) -> Stack:
    """An array's values or gradients, each shaded by its size. A vector may be laid `as_row`."""
    rows, columns = (1, len(quantity.entries)) if as_row else (*quantity.shape, 1, 1)[:2]
    pinned = [k for k, node in enumerate(quantity.entries) if node in plan.pinned]
    kept_rows = shown_indices(rows, [k // columns for k in pinned])
    kept_columns = shown_indices(columns, [k % columns for k in pinned])
    return _cells(plan, quantity, kind, columns, kept_rows, kept_columns)


def unit_grid(plan: Plan, quantity: Quantity, kind: str, rows: int, unit: int) -> Stack:
    """One unit's value or gradient, for each row of a batch or, with no rows, for one input."""
    columns = len(quantity.entries) // (rows or 1)
    return _cells(plan, quantity, kind, columns, shown_indices(rows or 1), [unit])


def entry(quantity: Quantity, index: int) -> Value:
    """An entry's node. For one that does not reach the root, a new node stands in."""
    node = quantity.entries[index]
    return Value(quantity.values[index]) if node is None else node


def _cells(
    plan: Plan,
    quantity: Quantity,
    kind: str,
    columns: int,
    kept_rows: Sequence[int | None],
    kept_columns: Sequence[int | None],
) -> Stack:
    numbers = quantity.values if kind == "value" else quantity.gradients
    largest = max(filter(isfinite, map(abs, numbers)), default=0.0)
    sample = plan.slot(kind, plan.walk.root)

    def cell(i: int | None, j: int | None) -> Cell:
        if i is None or j is None:
            dots = "…" if i is not None else "⋮" if j is not None else ""
            return Cell("note", dots, 16 if j is None else sample.width, sample.height)
        slot = plan.slot(kind, entry(quantity, i * columns + j), largest=largest)
        slot.given |= kind == "value" and quantity.kind != "line"
        return slot

    rows = [Stack([cell(i, j) for j in kept_columns], across=True, gap=1) for i in kept_rows]
    return Stack(rows, gap=1)
