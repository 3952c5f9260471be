"""The levels "op", "line" and "layer": a box for each thing computed, and an arrow for each use."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from autograd_lite.backprop.lines import Account
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.diagram import cards
from autograd_lite.diagram.lettering import name_text
from autograd_lite.diagram.parts import Arrow, Box, Draft, Stack, words
from autograd_lite.diagram.plan import Plan
from autograd_lite.diagram.ranks import MOST_BOXES, at_the_sides, in_ranks, is_quick
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value

KEPT_AT_END, KEPT_LEAVES = 6, 3  # when a graph is cut
MOST_PARALLEL = 3  # more edges than this between two boxes are one arrow


@dataclass(eq=False)
class Item:
    """A node or a quantity that may get a box. Its `operands` are under their positions."""

    name: str
    members: Sequence[Value]
    operands: dict[int, "Item"]
    box: Callable[[bool], Box]  # with values and gradients side by side, or not


def operation_drafts(plan: Plan) -> Iterator[Draft]:
    """Each way to draw a box for each node. A constant with no name is written in its formula."""
    walk = plan.walk
    items: dict[Value, Item] = {}
    for node, name in walk.names.items():
        if node.op is not ops.constant or node.label or node is walk.root:
            operands = {k: items[p] for k, p in enumerate(walk.parents(node)) if p in items}
            items[node] = Item(name, [node], operands, partial(cards.node_box, plan, node))
    for direction, boxes, arrows in _ways(plan, [*items.values()], MOST_BOXES, by_edge=True):
        yield Draft("op", boxes, arrows, in_ranks(boxes, arrows, direction, {}))


def line_drafts(plan: Plan, level: str, most: int = MOST_BOXES) -> Iterator[Draft]:
    """Each way to draw a box for each named quantity. By layer, weights share their layer's box."""
    account = plan.walk.account(level)
    inside = _own_weights(account) if level == "layer" else {}
    absorbed = {weights for some in inside.values() for weights in some}
    has_arrays = any(quantity.shape for quantity in account.quantities)

    def box(quantity: Quantity, across: bool) -> Box:
        is_wide = bool(quantity.shape) or quantity in inside or not has_arrays
        return cards.line_box(plan, account, quantity, across and is_wide, inside.get(quantity, ()))

    items: dict[Quantity, Item] = {}
    for quantity in account.quantities:
        if quantity not in absorbed:
            held = [*inside.get(quantity, ()), quantity]
            operands = dict.fromkeys(items[q] for q in quantity.operands if q not in held)
            members, draw = cards.members_of(account, held), partial(box, quantity)
            item = Item(quantity.label, members, dict(enumerate(operands)), draw)
            items |= dict.fromkeys(held, item)

    lines = account.lines
    is_chain = len(lines) > 2 and all(a in b.operands for a, b in pairwise(lines))
    weights = {line.layer.weights.label for line in lines if line.layer}
    listed = list(dict.fromkeys(items.values()))
    for direction, boxes, arrows in _ways(plan, listed, most, has_grids=has_arrays):
        beside = at_the_sides(boxes, arrows, weights) if has_arrays or is_chain else {}
        yield Draft(level, boxes, arrows, in_ranks(boxes, arrows, direction, beside))


def _own_weights(account: Account) -> dict[Quantity, list[Quantity]]:
    """Each layer's weights and bias, if no other layer and no earlier line uses them."""
    layers = {line: line.layer for line in account.lines if line.layer}
    uses = Counter(part for layer in layers.values() for part in (layer.weights, layer.bias))
    first_use = {operand: line for line in reversed(account.lines) for operand in line.operands}
    own: dict[Quantity, list[Quantity]] = {}
    for line, layer in layers.items():
        for part in (layer.weights, layer.bias):
            if part and not part.operands and uses[part] == 1 and first_use[part] is line:
                own.setdefault(line, []).append(part)
    return own


def _ways(
    plan: Plan, items: list[Item], most: int, by_edge: bool = False, has_grids: bool = False
) -> Iterator[tuple[str, list[Box], list[Arrow]]]:
    """The boxes and arrows for each direction, the likeliest to read well first.

    Of a graph that is too large, it keeps the end, the first few leaves and the pinned nodes.
    """
    kept = set(items)
    if len(kept) > most or not is_quick(*_join(plan, items, kept, by_edge, across=True)):
        leaves = [item for item in items if not item.operands]
        pinned = [item for item in items if any(node in plan.pinned for node in item.members)]
        kept = {*items[-KEPT_AT_END:], *leaves[:KEPT_LEAVES], *pinned}
    for direction in plan.directions:
        # Side by side, one number and its gradient would only lengthen a rightward picture.
        for across in (True, False) if has_grids or direction == "down" else (False,):
            yield direction, *_join(plan, items, kept, by_edge, across)


def _join(
    plan: Plan, items: list[Item], kept: Collection[Item], by_edge: bool, across: bool
) -> tuple[list[Box], list[Arrow]]:
    home: dict[Item, Box] = {}
    for group in _groups(items, kept):
        home |= dict.fromkeys(group, group[0].box(across) if group[0] in kept else _hidden(group))
    home[items[-1]].kind = "output"
    joined: dict[tuple[Box, Box], list[int]] = {}
    for item in items:
        for position, operand in item.operands.items():
            if home[operand] is not home[item]:
                joined.setdefault((home[operand], home[item]), []).append(position)
    arrows = []
    for (source, target), positions in joined.items():
        if not by_edge or "hidden" in (source.kind, target.kind) or len(positions) > MOST_PARALLEL:
            arrows.append(Arrow(source, target))
            continue
        [node] = target.members
        for position in positions:
            has_slope = plan.slopes and source.kind != "constant"
            label = plan.slot("slope", node, digits=4) if has_slope else None
            arrows.append(Arrow(source, target, label, (node, position)))
    return list(dict.fromkeys(home.values())), arrows


def _groups(items: list[Item], kept: Collection[Item]) -> Iterator[list[Item]]:
    """Each kept item alone, and the others in stretches, in an order in which no arrow goes back.

    A stretch ends at a kept item that has operands, since arrows may both enter and leave that.
    """
    stretch: list[Item] = []
    for item in items:
        if item not in kept:
            stretch.append(item)
            continue
        if stretch and item.operands:
            yield stretch
            stretch = []
        yield [item]


def _hidden(group: list[Item]) -> Box:
    ends = dict.fromkeys(name_text(item.name) for item in (group[0], group[-1]))
    members = [node for item in group for node in item.members]
    count = f"{len(members):,} node{'s' if len(members) > 1 else ''} not shown"
    return Box(count, "hidden", Stack([words(" … ".join(ends), "maths"), words(count)]), members)
