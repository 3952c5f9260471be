"""What is inside a box: a heading, and below it one number or grids of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import isfinite

from autograd_lite.backprop.expressions import MOST_ROWS
from autograd_lite.backprop.lines import Account
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.backprop.terms import VIEWS
from autograd_lite.diagram.lettering import clip, formula_text, measure, name_text, wrap_formula
from autograd_lite.diagram.parts import Box, Cell, Stack, words
from autograd_lite.diagram.plan import Plan
from autograd_lite.engine.shapes import rows_and_columns
from autograd_lite.engine.value import Value

WIDEST_HEADING = 420
CAPTIONS = {"value": "value", "gradient": "grad"}


def node_box(plan: Plan, node: Value, across: bool) -> Box:
    """One node's box: its formula, its value and its gradient."""
    name = plan.walk.names[node]
    formula = formula_text(plan.walk.equations.formula(node)) if node.parents else ""
    content = card(plan, name_text(name), formula, _number_body(plan, node, across), [node])
    return Box(name, "inner" if node.parents else node.op.name, content, [node])


def line_box(
    plan: Plan,
    account: Account,
    quantity: Quantity,
    across: bool = False,
    weights: Sequence[Quantity] = (),
) -> Box:
    """A quantity's box, which may also hold the `weights` of its layer."""
    is_reached = any(node in plan.walk.reached for node in quantity.entries)
    if not is_reached and not account.steps_into[quantity]:
        plan = replace(plan, graded=())  # such as a class label, which no step goes into
    if weights:
        body = layer_body(plan, [*weights, quantity], across)
    elif quantity.shape:
        kinds = plan.kinds(quantity.entries)
        halves = [Stack([words(CAPTIONS[kind]), _grid(plan, quantity, kind)]) for kind in kinds]
        body = _panel(quantity, halves, across or quantity.shape[1:] in ((), (1,)))
    else:
        body = _number_body(plan, _entry(quantity, 0), across)
    is_line, members = quantity.kind == "line", members_of(account, [*weights, quantity])
    formula = formula_text(account.formula(quantity)) if is_line else ""
    content = card(plan, name_text(quantity.label), formula, body, members)
    return Box(quantity.label, "inner" if is_line else quantity.kind, content, members)


def members_of(account: Account, quantities: Sequence[Quantity]) -> list[Value]:
    """The nodes that these lines compute. A leaf, a transpose or a slice has just its entries."""
    return [node for q in quantities for node in (q.operands and account.members(q)) or q.nodes]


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
    text = f"{name} = {formula}" if formula and formula != name else name
    widest = max(limit + 70, min(measure(text, maths=True) * 0.6, WIDEST_HEADING - 120))
    lines = wrap_formula(text, widest)
    return [words(clip(line, WIDEST_HEADING, maths=True), "maths") for line in lines]


def card(plan: Plan, name: str, formula: str, body: Stack, nodes: Sequence[Value]) -> Stack:
    """A heading, the body, and any remarks about these nodes."""
    said = (remark for node in nodes for remark in plan.remarks.get(node, ()))
    remarks = [words(remark, "remark") for remark in list(dict.fromkeys(said))[:2]]
    return Stack([Stack(heading(name, formula, max(body.width, 130))), body, *remarks], gap=1)


def _number_body(plan: Plan, node: Value, across: bool) -> Stack:
    """One node's value and gradient, side by side or one above the other."""
    slots = [plan.slot(kind, node, 4) for kind in plan.kinds([node])]
    if len(slots) == 1:
        return Stack(slots)
    if across:
        return Stack([slots[0], words("grad"), slots[1]], across=True, gap=3)
    rows = [Stack([Cell("note", CAPTIONS[s.kind], 40, s.height), s], across=True) for s in slots]
    return Stack(rows, gap=2)


def layer_body(
    plan: Plan, quantities: Sequence[Quantity], across: bool, as_rows: bool = False
) -> Stack:
    """Several arrays in one box, under the captions W and ∂L/∂W. Vectors may be laid `as_rows`."""
    root = name_text(plan.walk.names[plan.walk.root])
    tallest = max(_grid(plan, quantity, "value", as_rows).height for quantity in quantities)
    panels = []
    for quantity in quantities:
        name, halves = name_text(quantity.label), []
        for kind in plan.kinds(quantity.entries):
            caption = words(name if kind == "value" else f"∂{root}/∂{name}", "maths")
            numbers = _grid(plan, quantity, kind, as_rows)
            parts: list[Cell | Stack] = [replace(caption, height=22), numbers]
            if not across and numbers.height < tallest:  # so that the gradients are in one row
                parts.append(Cell("note", "", 1, tallest - numbers.height))
            halves.append(Stack(parts))
        panels.append(_panel(quantity, halves, across))
    return Stack(panels, not across, gap=4 if across else 9)


def _panel(quantity: Quantity, halves: Sequence[Stack], across: bool) -> Stack:
    """An array's values and gradients, and under them its size if the grids are cut."""
    body = Stack(halves, across, gap=6 if across else 2)
    if max(quantity.shape, default=0) <= MOST_ROWS:
        return body
    size = " × ".join(f"{n:,}" for n in quantity.shape)
    return Stack([body, words(size if len(quantity.shape) > 1 else f"{size} entries")])


def _grid(plan: Plan, quantity: Quantity, kind: str, as_row: bool = False) -> Stack:
    """An array's values or gradients, each shaded by its size. A vector may be laid `as_row`."""
    rows, columns = rows_and_columns(quantity.shape)
    if as_row and columns == 1:
        rows, columns = 1, rows
    pinned = [k for k, node in enumerate(quantity.entries) if node in plan.pinned]
    kept_rows = shown_indices(rows, [k // columns for k in pinned])
    kept_columns = shown_indices(columns, [k % columns for k in pinned])
    return _cells(plan, quantity, kind, columns, kept_rows, kept_columns)


def unit_grid(plan: Plan, quantity: Quantity, kind: str, rows: int, unit: int) -> Stack:
    """One unit's value or gradient, for each row of a batch or, with no rows, for one input."""
    columns = len(quantity.entries) // (rows or 1)
    cells = _cells(plan, quantity, kind, columns, shown_indices(rows or 1), [unit])
    return Stack([words(CAPTIONS[kind]), cells]) if plan.blanks else cells


def _entry(quantity: Quantity, index: int) -> Value:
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
        slot = plan.slot(kind, _entry(quantity, i * columns + j), largest=largest)
        slot.given |= kind == "value" and quantity.kind != "line"
        if kind == "gradient" and quantity.operation in VIEWS:
            slot.share = numbers[i * columns + j]
        return slot

    rows = [Stack([cell(i, j) for j in kept_columns], across=True, gap=1) for i in kept_rows]
    return Stack(rows, gap=1)
