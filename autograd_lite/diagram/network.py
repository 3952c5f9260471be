"""The level "neuron": a network as textbooks draw it, with each layer's weights as grids."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

from autograd_lite.backprop.quantities import Quantity
from autograd_lite.diagram import cards
from autograd_lite.diagram.chains import Chain
from autograd_lite.diagram.columns import Column, fold_tail, in_columns
from autograd_lite.diagram.lettering import as_runs, clip, formula_text, name_text
from autograd_lite.diagram.parts import Arrow, Box, Cell, Draft, Stack, words
from autograd_lite.diagram.plan import Plan

DIAMETER, BARE_DIAMETER = 72, 44  # of a unit with its numbers, and with its name alone
MOST_LABELLED = 6  # in a layer with more weights, numbers on the connections would hide them


def network_drafts(plan: Plan, chain: Chain) -> Iterator[Draft]:
    """Each way to draw a chain of layers, with the most detail first.

    At best a neuron's weighted sum has a circle of its own. At worst, units have only names.
    """
    apart = None if chain.rows else Chain(plan.walk.by_line, plan.pinned)
    details = [(apart, True)] if apart and apart.links else []
    details.append((chain, True))
    # On a page a step needs a slot for its result, but a batch's would push the weights off it.
    if chain.rows or not plan.pannable:
        details.append((chain, False))
    if plan.blanks:  # none of which may be left out
        del details[1:]
    for direction, (told, numbered), across in product(plan.directions, details, (False, True)):
        yield _Network(plan, told, direction, numbered, across).draft()


@dataclass
class _Network:
    """One such way. Its units may be `numbered`, and its gradients `across` from the weights."""

    plan: Plan
    chain: Chain
    direction: str
    numbered: bool
    across: bool

    def draft(self) -> Draft:
        links, in_units = self.chain.links, self.chain.in_units
        columns = [self._column(link) for link in links]
        arrows: list[Arrow] = []
        for (before, previous), (column, link) in pairwise(zip(columns, links, strict=True)):
            if link in self.chain.layers:
                arrows += self._connections(previous, before, link, column)
                continue
            column.is_activation = bool(link.activation) and previous in in_units
            pairs = list(
                product([*before.boxes, *column.above[:1], *column.below[:1]], column.boxes)
            )
            if column.is_activation:
                before.title = None  # one title stands over both circles of a neuron
                pairs = list(zip(before.boxes, column.boxes, strict=True))
            pairs += [*pairwise(column.above[::-1]), *pairwise(column.below[::-1])]
            arrows += [Arrow(a, b) for a, b in pairs if "label" not in (a.kind, b.kind)]
        if len(columns[-1].boxes) == 1:
            columns[-1].boxes[0].kind = "output"
        boxes = [box for column in columns for box in column.parts()]
        tail = max(k for k, link in enumerate(links) if link in in_units) + 1
        columns[tail:] = fold_tail(columns[tail:])
        return Draft(
            "neuron", boxes, arrows, in_columns(columns, arrows, self.direction, self.plan.frame)
        )

    def _connections(
        self, previous: Quantity, before: Column, layer: Quantity, column: Column
    ) -> Iterator[Arrow]:
        chain, plan = self.chain, self.plan
        most = max(len(each.weights.entries) for each in chain.layers.values())
        is_labelled = most <= MOST_LABELLED and self.numbered and not (chain.rows or plan.blanks)
        for j, target in zip(chain.shown(layer), column.boxes, strict=True):
            if j is None or not (entries := chain.entries(layer, j)):
                continue
            weights = chain.weights(layer, entries[0])
            for i, source in zip(chain.shown(previous), before.boxes, strict=True):
                if i is not None:
                    label = replace(plan.slot("value", weights[i]), look="pill", width=50)
                    yield Arrow(source, target, label if is_labelled else None, weight=weights[i])

    def _column(self, link: Quantity) -> Column:
        plan, chain, account = self.plan, self.chain, self.chain.account
        is_units = link in chain.in_units
        column = Column(self._units(link) if is_units else [cards.line_box(plan, account, link)])
        if link.kind != "line":
            return column
        name, formula = name_text(link.label), formula_text(account.formula(link))
        if link in chain.layers:
            leaves = [operand for operand in link.operands if operand not in chain.links]
            if chain.width(link) > 1 and link.label[-1].isdigit():  # says that h⁽¹⁾₂ is part of h₁
                column.title = Box(link.label, "label", Stack([words(name, "maths")]))
            # One neuron's weights are a row, as in a larger layer, unless that takes too much room.
            is_short = self.direction == "down" or sum(len(w.entries) for w in leaves) <= 3
            grids = cards.layer_body(plan, leaves, self.across, chain.width(link) == 1 and is_short)
            members = [node for leaf in leaves for node in account.members(leaf)]
            body = cards.card(plan, name, formula, grids, members)
            column.weights = Box(" and ".join(w.label for w in leaves), "weights", body, members)
            return column
        sides = [[cards.line_box(plan, account, q) for q in side] for side in chain.sides(link)]
        column.above, column.below = [[], [], *sides][-2:]
        if is_units:
            column.title = Box(link.label, "label", Stack(cards.heading(name, formula, 160)))
        return column

    def _units(self, link: Quantity) -> list[Box]:
        units = {j: self._unit(link, j) for j in self.chain.shown(link) if j is not None}
        drawn = {node for unit in units.values() for node in unit.members}
        others = [node for node in self.chain.account.members(link) if node not in drawn]
        dots = Stack([words("⋮"), words(f"{self.chain.width(link):,} in all")])
        return [
            Box("the other units", "label", dots, others) if j is None else units[j]
            for j in self.chain.shown(link)
        ]

    def _unit(self, link: Quantity, j: int) -> Box:
        plan, chain, entries = self.plan, self.chain, self.chain.entries(link, j)
        label = f"{link.label}_{j + 1}" if chain.width(link) > 1 else link.label
        if entries and not chain.rows and entries[0].label:
            label = plan.walk.names[entries[0]]
        kind = "unit" if link.kind == "line" else link.kind
        members = chain.members(link, entries)
        # A capital is for the whole batch. A unit is one number in each row.
        is_column = chain.rows and len(link.shape) == 2 and not link.label[1:2].isalpha()
        name = name_text(label[0].lower() + label[1:] if is_column else label)
        title = words(clip(name, 90, maths=True), "maths")
        if not self.numbered and link is not chain.account.root:
            return Box(label, kind, Stack([title]), members, max(BARE_DIAMETER, title.width + 6))
        halves = [cards.unit_grid(plan, link, half, chain.rows, j) for half in plan.kinds(entries)]
        if chain.rows or plan.blanks or title.width > 64:
            body = Stack(halves, across=bool(chain.rows) or self.direction == "down", gap=2)
            return Box(label, kind.replace("unit", "inner"), Stack([title, body]), members)
        foot = Cell("note", "", 1, 7)  # lifts the numbers to where the circle is wide enough
        slots = [replace(slot, look="bare", height=17) for half in halves for slot in half.cells()]
        is_tall = any(run.style == "super" for run in as_runs(title.text))
        diameter = DIAMETER + max(6 * is_tall, title.width - 44)
        return Box(label, kind, Stack([title, *slots, foot]), members, diameter)
