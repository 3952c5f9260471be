"""The levels "op", "line" and "layer": a box for each thing computed, and an arrow for each use."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from autograd_lite.backprop.lines import Account
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.diagram import cards
from autograd_lite.diagram.cards import Plan
from autograd_lite.diagram.lettering import formula_text, name_text
from autograd_lite.diagram.parts import Arrow, Box, Draft, Stack, words
from autograd_lite.diagram.ranks import MOST_BOXES, at_the_sides, in_ranks, is_quick
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value

KEPT_AT_END, KEPT_LEAVES = 6, 3  # when a graph is cut

Item = TypeVar("Item")


class Flow(Generic[Item]):
    """Nodes or quantities, operands first, as the boxes and arrows of one level."""

    def __init__(self, plan: Plan, level: str, items: Sequence[Item]) -> None:
        self.plan, self.level = plan, level
        self.items: Sequence[Item] = items
        self.weights: set[str] = set()  # the names of the layers' weights
        self.has_arrays = any(isinstance(item, Quantity) and item.shape for item in items)

    def operands(self, item: Item) -> Sequence[Item]:
        """What the item is computed from."""
        raise NotImplementedError

    def members(self, item: Item) -> Sequence[Value]:
        """The scalar nodes that it stands for."""
        raise NotImplementedError

    def name(self, item: Item) -> str:
        """Its name."""
        raise NotImplementedError

    def box(self, item: Item, across: bool) -> Box:
        """Its box, with values and gradients side by side if `across`."""
        raise NotImplementedError

    def arrow(self, source: Box, target: Box, item: Item, position: int) -> Arrow:
        """The arrow from one of its operands."""
        return Arrow(source, target)

    def drafts(self, most: int = MOST_BOXES) -> Iterator[Draft]:
        """Each way to arrange it, the likeliest to read well first. If too large, it is cut."""
        kept: Collection[Item] = set(self.items)
        if len(kept) > most or not is_quick(*self._parts(kept, across=True)):
            kept = self._cut()
        for direction in self.plan.directions:
            # Side by side, one number and its gradient would only lengthen a rightward picture.
            for across in (True, False) if self.has_arrays or direction == "down" else (False,):
                boxes, arrows = self._parts(kept, across)
                beside = at_the_sides(boxes, arrows, self.weights) if self.has_arrays else {}
                yield Draft(self.level, boxes, arrows, in_ranks(boxes, arrows, direction, beside))

    def _cut(self) -> set[Item]:
        """The last few items, the first few leaves, and whatever holds a pinned node."""
        leaves = [item for item in self.items if not self.operands(item)]
        pinned = set(self.plan.pinned)
        wanted = [item for item in self.items if pinned and pinned & {*self.members(item)}]
        return {*self.items[-KEPT_AT_END:], *leaves[:KEPT_LEAVES], *wanted[:KEPT_AT_END]}

    def _parts(self, kept: Collection[Item], across: bool) -> tuple[list[Box], list[Arrow]]:
        home: dict[Item, Box] = {}
        boxes = []
        for group in _groups(self.items, kept, self.operands):
            boxes.append(self.box(group[0], across) if group[0] in kept else self._hidden(group))
            home |= dict.fromkeys(group, boxes[-1])
        boxes[-1].kind = "output"
        arrows, joined = [], set()
        for item in self.items:
            for position, operand in enumerate(self.operands(item)):
                source, target = home.get(operand), home[item]
                if source is None or source is target:
                    continue
                if item in kept and operand in kept:
                    arrows.append(self.arrow(source, target, item, position))
                elif (source, target) not in joined:
                    joined.add((source, target))
                    arrows.append(Arrow(source, target))
        return boxes, arrows

    def _hidden(self, group: list[Item]) -> Box:
        ends = dict.fromkeys(name_text(self.name(item)) for item in (group[0], group[-1]))
        members = [node for item in group for node in self.members(item)]
        count = f"{len(members):,} node{'s' if len(members) > 1 else ''} not shown"
        return Box(
            count, "hidden", Stack([words(" … ".join(ends), "maths"), words(count)]), members
        )


def _groups(
    items: Sequence[Item], kept: Collection[Item], operands: Callable[[Item], Sequence[Item]]
) -> list[list[Item]]:
    """Each kept item alone, and the others in stretches, in an order in which no arrow goes back.

    A stretch ends at a kept item that has operands, since arrows may both enter and leave that.
    """
    groups: list[list[Item]] = []
    stretch: list[Item] = []
    for item in items:
        if item not in kept:
            stretch.append(item)
            continue
        if stretch and operands(item):
            groups.append(stretch)
            stretch = []
        groups.append([item])
    return groups


class ByOperation(Flow[Value]):
    """A box for each node. A constant with no name is written inside the formula that uses it."""

    def __init__(self, plan: Plan) -> None:
        walk = plan.walk
        nodes = [n for n in walk.order if n.op is not ops.constant or n.label or n is walk.root]
        super().__init__(plan, "op", nodes)

    def operands(self, item: Value) -> Sequence[Value]:
        """Its parents."""
        return self.plan.walk.parents(item)

    def members(self, item: Value) -> Sequence[Value]:
        """Itself."""
        return [item]

    def name(self, item: Value) -> str:
        """Its label, or the name made up for it."""
        return self.plan.walk.names[item]

    def box(self, item: Value, across: bool) -> Box:
        """Its formula, its value and its gradient."""
        plan, name = self.plan, self.name(item)
        formula = formula_text(plan.walk.equations.formula(item)) if item.parents else ""
        body = cards.number_body(plan, item, across)
        kind = "inner" if item.parents else item.op.name
        return Box(name, kind, cards.card(plan, name_text(name), formula, body, [item]), [item])

    def arrow(self, source: Box, target: Box, item: Value, position: int) -> Arrow:
        """An arrow with the local derivative on it."""
        has_slope = self.plan.slopes and source.members[0].op is not ops.constant
        label = self.plan.slot("slope", item, 4) if has_slope else None
        return Arrow(source, target, label, (item, position))


class ByLine(Flow[Quantity]):
    """A box for each named quantity. By layer, a layer's own weights share its box."""

    def __init__(self, plan: Plan, level: str) -> None:
        self.account = plan.walk.account(level)
        self.inside = _own_weights(self.account.quantities) if level == "layer" else {}
        self.holder = {w: layer for layer, weights in self.inside.items() for w in weights}
        super().__init__(plan, level, [q for q in self.account.quantities if q not in self.holder])
        self.weights = {q.layer.weights.label for q in self.account.lines if q.layer}

    def operands(self, item: Quantity) -> Sequence[Quantity]:
        """The quantities in its formula, or the layers whose boxes they are in."""
        held = dict.fromkeys(self.holder.get(operand, operand) for operand in item.operands)
        return [operand for operand in held if operand is not item]

    def members(self, item: Quantity) -> Sequence[Value]:
        """The nodes that its line computes, and any weights in its box."""
        return _members(self.account, [*self.inside.get(item, ()), item])

    def name(self, item: Quantity) -> str:
        """Its label."""
        return item.label

    def box(self, item: Quantity, across: bool) -> Box:
        """Its formula, and its values and gradients as grids."""
        side_by_side = across and (bool(item.shape) or item in self.inside or not self.has_arrays)
        return line_box(self.plan, self.account, item, side_by_side, self.inside.get(item, ()))


def line_box(
    plan: Plan,
    account: Account,
    quantity: Quantity,
    across: bool = False,
    weights: Sequence[Quantity] = (),
) -> Box:
    """A quantity's box, which may also hold the `weights` of its layer."""
    members = _members(account, [*weights, quantity])
    if not any(n in plan.walk.reached for n in members) and not account.steps_into[quantity]:
        plan = replace(plan, graded=())  # such as a class label, which no step goes into
    if weights:
        body = cards.layer_body(plan, [*weights, quantity], across)
    elif quantity.shape:
        body = cards.array_body(plan, quantity, across or quantity.shape[1:] in ((), (1,)))
    else:
        body = cards.number_body(plan, cards.entry(quantity, 0), across)
    is_line = quantity.kind == "line"
    formula = formula_text(account.formula(quantity)) if is_line else ""
    content = cards.card(plan, name_text(quantity.label), formula, body, members)
    return Box(quantity.label, "inner" if is_line else quantity.kind, content, members)


def _members(account: Account, quantities: Sequence[Quantity]) -> list[Value]:
    # A leaf, or a named transpose or slice, computes nothing, but it still shows its entries.
    held = ((q.operands and account.members(q)) or q.entries for q in quantities)
    return [node for nodes in held for node in nodes if node is not None]


def _own_weights(quantities: Sequence[Quantity]) -> dict[Quantity, list[Quantity]]:
    """Each layer's weights and bias, if they are leaves that no other layer uses."""
    wanted = {
        q: [w for w in (q.layer.weights, q.layer.bias) if w is not None and not w.operands]
        for q in quantities
        if q.layer
    }
    first_use: dict[Quantity, Quantity] = {}
    for quantity in quantities:
        for operand in quantity.operands:
            first_use.setdefault(operand, quantity)
    uses = [w for some in wanted.values() for w in some]
    own = {
        q: [w for w in ws if uses.count(w) == 1 and first_use[w] is q] for q, ws in wanted.items()
    }
    return {q: weights for q, weights in own.items() if weights}
