"""The level "neuron": a network as textbooks draw it, with each layer's weights as grids."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

from autograd_lite.backprop.edges import ancestors
from autograd_lite.backprop.expressions import MOST_ROWS
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.diagram import cards
from autograd_lite.diagram.cards import Plan
from autograd_lite.diagram.columns import Column, in_columns
from autograd_lite.diagram.flow import ByLine
from autograd_lite.diagram.lettering import clip, formula_text, name_text
from autograd_lite.diagram.parts import Arrow, Box, Cell, Draft, Stack, words
from autograd_lite.engine.value import Value

DIAMETER, BARE_DIAMETER = 72, 44  # of a unit with its numbers, and with its name alone
MOST_LABELLED = 6  # in a layer with more weights, numbers on the connections would hide them


class Network:
    """A graph whose lines follow one another, some of them layers. If not, `chain` is empty.

    `rows` is the size of its batch, or 0 for one input.
    """

    def __init__(self, plan: Plan, level: str) -> None:
        self.plan, self.lines = plan, ByLine(plan, level)
        self.account = account = self.lines.account
        self.layers = {line: line.layer for line in account.lines if line.layer}
        shapes = [layer.inputs.shape for layer in self.layers.values()]
        self.rows = shapes[0][0] if shapes and len(shapes[0]) == 2 else 0
        self.in_units = {*self.layers, *(layer.inputs for layer in self.layers.values())}
        for line in account.lines:
            if line.activation and line.operands[0] in self.in_units:
                self.in_units.add(line)
        self.chain = self._chain() if self.layers else []

    @property
    def is_small(self) -> bool:
        """Whether it is a chain whose every unit can be drawn, and more than a single neuron."""
        neurons = sum(map(self._width, self.layers))
        return (
            bool(self.chain) and neurons > 1 and max(map(self._width, self.in_units)) <= MOST_ROWS
        )

    def drafts(self) -> Iterator[Draft]:
        """Each way to draw it, with the most detail first: the weighted sums apart, at best."""
        plan, apart = self.plan, None if self.rows else Network(self.plan, "line")
        details = [(apart, True)] if apart and apart.chain else []
        details += [(self, True), (self, False)]
        if plan.blanks:  # none of which may be left out
            del details[1:]
        directions = [plan.direction] if plan.direction else ["right", "down"]
        for direction, (network, numbered), across in product(directions, details, (False, True)):
            yield network._draft(direction, numbered, across)

    def _chain(self) -> list[Quantity]:
        lines = self.account.lines
        first = self.layers[lines[0]].inputs if lines[0] in self.layers else lines[0].operands[0]
        uses = Counter(operand for line in lines for operand in line.operands)
        for previous, line in pairwise([first, *lines]):
            others = [operand for operand in line.operands if operand is not previous]
            if len(others) != len(line.operands) - 1 or len(others) > 2:
                return []
            if any(other.operands or uses[other] > 1 for other in others):
                return []
            if line in self.layers and not self._is_dense(line, previous):
                return []
        return [first, *lines]

    def _is_dense(self, line: Quantity, previous: Quantity) -> bool:
        """Whether each unit has one weight for each input, the same in every row of a batch."""
        if self.layers[line].inputs is not previous:
            return False
        units = (self._entries(line, j) for j in self._shown(line) if j is not None)
        for entries in filter(None, units):
            first, last = (self._weights(line, entries[k]) for k in (0, -1))
            if len(first) != self._width(previous) or set(first) != set(last):
                return False
        return True

    def _width(self, quantity: Quantity) -> int:
        return len(quantity.entries) // (self.rows or 1)

    def _shown(self, quantity: Quantity) -> list[int | None]:
        return cards.shown_indices(self._width(quantity))

    def _entries(self, quantity: Quantity, unit: int) -> list[Value]:
        return [n for n in quantity.entries[unit :: self._width(quantity)] if n is not None]

    def _members(self, quantity: Quantity, entries: list[Value]) -> list[Value]:
        """These entries, and the nodes inside the line that they were computed from."""
        stops = (node for operand in quantity.operands for node in operand.entries)
        return ancestors(entries, (node for node in stops if node is not None))

    def _weights(self, line: Quantity, entry: Value) -> list[Value]:
        """The weights of one entry of a layer, in the order of its inputs."""
        used = {p for node in self._members(line, [entry]) for p in self.plan.walk.parents(node)}
        return [w for w in self.layers[line].weights.entries if w is not None and w in used]

    def _draft(self, direction: str, numbered: bool, across: bool) -> Draft:
        """The picture. Its units may be `numbered`, and its grids side by side `across`."""
        columns = [self._column(quantity, numbered, across) for quantity in self.chain]
        arrows: list[Arrow] = []
        for (before, previous), (column, line) in pairwise(zip(columns, self.chain, strict=True)):
            if line in self.layers:
                arrows += self._connections(previous, before, line, column)
            elif line.activation and line in self.in_units and previous in self.in_units:
                column.is_activation = True
                pairs = zip(before.boxes, column.boxes, strict=True)
                arrows += [Arrow(a, b) for a, b in pairs if a.kind != "label"]
            else:
                every = product([*before.boxes, *column.sides], column.boxes)
                arrows += [Arrow(a, b) for a, b in every if "label" not in (a.kind, b.kind)]
        if len(columns[-1].boxes) == 1:
            columns[-1].boxes[0].kind = "output"
        boxes = [box for column in columns for box in column.parts()]
        return Draft("neuron", boxes, arrows, in_columns(columns, arrows, direction, self.plan))

    def _connections(
        self, previous: Quantity, before: Column, line: Quantity, column: Column
    ) -> Iterator[Arrow]:
        sizes = (len(layer.weights.entries) for layer in self.layers.values())
        is_labelled = max(sizes) <= MOST_LABELLED and not (self.rows or self.plan.blanks)
        for j, target in zip(self._shown(line), column.boxes, strict=True):
            if j is not None and (entries := self._entries(line, j)):
                weights = self._weights(line, entries[0])
                for i, source in zip(self._shown(previous), before.boxes, strict=True):
                    if i is not None:
                        label = replace(self.plan.slot("value", weights[i]), look="pill", width=50)
                        yield Arrow(
                            source, target, label if is_labelled else None, weight=weights[i]
                        )

    def _column(self, quantity: Quantity, numbered: bool, across: bool) -> Column:
        leaves = [operand for operand in quantity.operands if operand not in self.chain]
        if quantity not in self.in_units:
            sides = [self.lines.box(leaf, across=True) for leaf in leaves]
            return Column([self.lines.box(quantity, across=True)], sides)
        units = [self._unit(quantity, j, numbered) for j in self._shown(quantity)]
        drawn = {node for unit in units for node in unit.members}
        for unit in units:
            if unit.kind == "label":
                unit.members = [n for n in self.account.members(quantity) if n not in drawn]
        if quantity.kind != "line":
            return Column(units)
        name, formula = name_text(quantity.label), formula_text(self.account.formula(quantity))
        if quantity not in self.layers:
            title = Box(quantity.label, "label", Stack(cards.heading(name, formula, 160)))
            return Column(units, [self.lines.box(leaf, across=True) for leaf in leaves], title)
        is_one = self._width(quantity) == 1  # one neuron's weights are a row
        grids = [cards.array_body(self.plan, leaf, across, True, is_one) for leaf in leaves]
        members = [node for leaf in leaves for node in self.account.members(leaf)]
        content = cards.card(self.plan, name, formula, Stack(grids, not across, gap=8), members)
        label = " and ".join(leaf.label for leaf in leaves)
        return Column(units, weights=Box(label, "weights", content, members))

    def _unit(self, quantity: Quantity, j: int | None, numbered: bool) -> Box:
        plan = self.plan
        if j is None:
            return Box("more units", "label", Stack([words(f"⋮ {self._width(quantity):,} in all")]))
        entries = self._entries(quantity, j)
        label = f"{quantity.label}_{j + 1}" if self._width(quantity) > 1 else quantity.label
        if entries and not self.rows and entries[0].label:
            label = plan.walk.names[entries[0]]
        kind = "inner" if quantity.kind == "line" else quantity.kind
        members, name = self._members(quantity, entries), clip(name_text(label), 90, maths=True)
        title = words(name, "maths")
        round_kind = "unit" if quantity.kind == "line" else kind
        if not numbered:
            return Box(
                label, round_kind, Stack([title]), members, max(BARE_DIAMETER, title.width + 6)
            )
        kinds = plan.kinds(entries)
        halves = [cards.unit_grid(plan, quantity, kind, self.rows, j) for kind in kinds]
        if self.rows or plan.blanks or title.width > 64:
            return Box(label, kind, Stack([title, Stack(halves, bool(self.rows), gap=2)]), members)
        foot = Cell("note", "", 1, 7)  # lifts the numbers to where the circle is wide enough
        slots = [replace(slot, look="bare", height=17) for half in halves for slot in half.slots()]
        diameter = DIAMETER + max(0, title.width - 44)
        return Box(label, round_kind, Stack([title, *slots, foot]), members, diameter)
