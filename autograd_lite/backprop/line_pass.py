"""The backward pass line by line: a step from each line to each quantity that it uses.

A step's numbers come from sweeping the scalar nodes of its line, so they are the engine's own.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from autograd_lite.backprop import edges
from autograd_lite.backprop.cuts import choose_shown, name_quantities
from autograd_lite.backprop.lookup import look_up, unknown_label
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.backprop.steps import LineStep
from autograd_lite.backprop.sums import join_sums
from autograd_lite.backprop.terms import VIEWS, Term, Terms
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.rows import flatten, nested
from autograd_lite.engine.shapes import entry_label
from autograd_lite.engine.value import Value

if TYPE_CHECKING:
    from autograd_lite.backprop.walkthrough import Walkthrough

Key = Quantity | Array | Value | str
Gradients = dict[Value, float]


class LinePass:
    """A graph's quantities, and the steps between them in numbers."""

    def __init__(self, walk: "Walkthrough", terms: Terms, join_layers: bool) -> None:
        self.walk, self._terms = walk, terms
        made = list(terms.made.values())
        join_sums(made)
        self._softmax_losses = [term for term in made if term.operation == "cross_entropy"]
        chosen = choose_shown(made[-1], join_layers)
        labels = name_quantities(chosen, walk.names, {t.operands[1] for t in self._softmax_losses})
        self._shown: dict[Term, Quantity] = {}
        for term, label in zip(chosen, labels, strict=True):
            self._shown[term] = Quantity(term, label, self._shown, walk.names, self._gradients_of)
        self.quantities = list(self._shown.values())
        self.root = self.quantities[-1]
        self.leaves = [quantity for quantity in self.quantities if quantity.operation is None]
        self.lines = [quantity for quantity in self.quantities if quantity.operation is not None]
        self._labelled = {quantity.label: quantity for quantity in self.quantities}
        self._nodes = cache(_nodes_of)
        self._local_gradients = cache(lambda line: self._sweep(line, [1.0]))

    def get(self, key: Key) -> Quantity | None:
        """The quantity that is this label, array or node, if there is one."""
        if isinstance(key, str):
            return look_up(key, self._labelled)
        if isinstance(key, (Array, Value)):
            term = self._terms.made.get(self._terms.source(key))
            return None if term is None else self._shown.get(term)
        return key if isinstance(key, Quantity) and self._shown.get(key.term) is key else None

    def find(self, key: Key) -> Quantity:
        """The same, or an error that lists the near names."""
        if quantity := self.get(key):
            return quantity
        if isinstance(key, str):
            raise unknown_label(key, self._labelled)
        raise ValueError(f"{key!r} is not one of the named quantities of this graph")

    def locate(self, key: Key) -> tuple[Quantity, int | None]:
        """The quantity that a key means and None, or for one entry its quantity and flat index."""
        if quantity := self.get(key):
            return quantity, None
        node = self.node_called(key) if isinstance(key, str) else key
        if isinstance(node, Value) and (place := self.place(node)):
            return place
        if isinstance(node, Value) and node in self.walk.names:
            raise ValueError(f'{self.walk.names[node]} is inside a line: see it with level="op"')
        return self.find(key), None

    def node_called(self, label: str) -> Value | None:
        """The node with this name, or at this place in an array: W1_2,1 may be named w1_2,1."""
        node = look_up(label, self.walk.labelled)
        array = self.get(label.rpartition("_")[0])
        if node is None and array and array.kind != "constant":
            places = enumerate(array.entries)
            return look_up(label, {entry_label(array.label, array.shape, k): n for k, n in places})
        return node

    def place(self, node: Value) -> tuple[Quantity, int] | None:
        """The quantity that has this node as an entry, and its flat index there."""
        return self._places.get(node)

    def owner(self, node: Value) -> Quantity | None:
        """The quantity that has this node as an entry, or whose line computes it on the way."""
        place = self.place(node)
        return place[0] if place else self._owners.get(node)

    @cached_property
    def _places(self) -> dict[Value, tuple[Quantity, int]]:
        return {
            node: (quantity, index)
            for quantity in reversed(self.quantities)
            for index, node in enumerate(quantity.entries)
            if node is not None
        }

    @cached_property
    def _owners(self) -> dict[Value, Quantity]:
        return {node: line for line in reversed(self.lines) for node in self.members(line)}

    def members(self, quantity: Quantity) -> list[Value]:
        """The shown nodes that a line computes, parents first. Those of a leaf are its entries."""
        return [node for node in self._nodes(quantity) if node in self.walk.names]

    @property
    def steps(self) -> list[LineStep]:
        """The backward pass: each line from the root back, and its operands from left to right."""
        self.walk.require_fresh()
        return self._steps

    def steps_for(self, key: Key) -> list[LineStep]:
        """Only the steps that the gradient of this quantity, or of one of its entries, needs."""
        quantity, _ = self.locate(key)
        if quantity.kind == "constant":
            raise ValueError(f"{quantity.label} is made of plain numbers, which have no gradient")
        between = {quantity}
        for line in self.lines:
            if not between.isdisjoint(line.operands):
                between.add(line)
        return [step for step in self.steps if step.parent in between]

    @cached_property
    def steps_into(self) -> Mapping[Quantity, list[LineStep]]:
        """The steps that add to each quantity's gradient."""
        found: dict[Quantity, list[LineStep]] = {quantity: [] for quantity in self.quantities}
        for step in self._steps:
            found[step.parent].append(step)
        return found

    @cached_property
    def _steps(self) -> list[LineStep]:
        joined = {line: list(self._moving_operands(line)) for line in reversed(self.lines)}
        waiting = Counter(parent for parents in joined.values() for parent in parents)
        totals: dict[Quantity, Sequence[float]] = {self.root: [1.0]}
        reached = {(self.root, 0)}
        steps = []
        for line, parents in joined.items():
            upstream = totals.get(line) or [0.0] * len(line.values)
            seeds = [g if (line, k) in reached else None for k, g in enumerate(upstream)]
            passed = self._sweep(line, seeds)
            for parent in parents:
                arrived = {k: passed[n] for k, n in enumerate(parent.term.entries) if n in passed}
                reached.update((parent, k) for k in arrived)
                added = [arrived.get(k, 0.0) for k in range(len(parent.values))]
                before = totals.get(parent) or [0.0] * len(added)
                waiting[parent] -= 1
                after = totals[parent] = self._add(parent, before, added, not waiting[parent])
                local = None
                if not line.shape and not parent.shape:
                    local = self._local_gradients(line).get(parent.term.node, 0.0)
                step = LineStep(
                    line,
                    parent,
                    nested(upstream, line.shape),
                    local,
                    contribution=nested(added, parent.shape),
                    before=nested(before, parent.shape),
                    after=nested(after, parent.shape),
                    final=not waiting[parent],
                    skipped=not arrived,
                )
                steps.append(step)
        return steps

    def _moving_operands(self, line: Quantity) -> Iterator[Quantity]:
        """Those that get a gradient from the line: not constants, nor cross-entropy's target."""
        used = {line.term}
        for term in reversed(line.inside):
            if term in used:
                used.update(term.differentiated)
        return (q for q in line.operands if q.term in used and q.kind != "constant")

    def _sweep(self, line: Quantity, seeds: Sequence[float | None]) -> Gradients:
        """Carry gradients from a line's entries back to its operands', along the scalar graph."""
        start: Gradients = {}
        for node, seed in zip(line.term.entries, seeds, strict=True):
            if node is not None and seed is not None:
                start[node] = start.get(node, 0.0) + seed
        return edges.sweep(self._nodes(line), start)

    def _add(
        self, parent: Quantity, before: Sequence[float], added: Sequence[float], final: bool
    ) -> Sequence[float]:
        after = [a + b for a, b in zip(before, added, strict=True)]
        if not final or parent.operation in VIEWS:
            return after
        # Added up in another order, the last digit could differ from what `backward` leaves.
        return [
            exact if abs(total - exact) <= 1e-12 * (abs(part) + abs(total)) else total
            for total, part, exact in zip(after, added, parent.gradients, strict=True)
        ]

    def _gradients_of(self, quantity: Quantity) -> Sequence[float]:
        if quantity.operation in VIEWS and (steps := self.steps_into[quantity]):
            return flatten(steps[-1].after)  # its nodes also get what reaches them by other names
        known = self.walk.gradients
        return [0.0 if node is None else known.get(node, 0.0) for node in quantity.entries]


def _nodes_of(quantity: Quantity) -> list[Value]:
    """The nodes between a quantity's operands and its entries, those entries included."""
    given = (node for operand in quantity.operands for node in operand.term.entries)
    entries = (node for node in quantity.term.entries if node is not None)
    return edges.ancestors(entries, (node for node in given if node is not None))
