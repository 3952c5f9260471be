"""The backward pass told line by line: a step from each line to each quantity that it uses."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from math import isfinite
from typing import TYPE_CHECKING, Any

from autograd_lite.backprop import edges
from autograd_lite.backprop.equations import accumulation
from autograd_lite.backprop.expressions import Expr, columns_in, equal, expr, matrix, name, remark, size
from autograd_lite.backprop.formulas import Formulas, signed_sum
from autograd_lite.backprop.line_rules import LineRules, Notation
from autograd_lite.backprop.lookup import look_up, unknown_label
from autograd_lite.backprop.products import Factor, Product, add_products
from autograd_lite.backprop.quantities import Quantity, choose_shown, flat, name_quantities, nested
from autograd_lite.backprop.steps import LineStep
from autograd_lite.backprop.terms import VIEWS, Term, Terms
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.value import Value

if TYPE_CHECKING:
    from autograd_lite.backprop.walkthrough import Walkthrough

Key = Quantity | Array | Value | str
Gradients = dict[Value, float]
WIDEST_WORKING = 12  # columns of matrices


class Account:
    """A graph's quantities, and the steps between them. A `Walkthrough` makes it.

    >>> from autograd_lite import array
    >>> from autograd_lite.backprop.walkthrough import Walkthrough
    >>> z = (array([[1, 2]], "W") @ array([3, 4], "x")).named("z")
    >>> for step in Walkthrough((z @ z).named("L")).by_line.steps:
    ...     print(step.node.label, step.parent.label, step.after)
    L z [22.0]
    z W [[66.0, 88.0]]
    z x [22.0, 44.0]
    """

    def __init__(self, walk: "Walkthrough", terms: Terms, join_layers: bool) -> None:
        self.walk, self._terms = walk, terms
        chosen = choose_shown(terms.order, join_layers)
        self._shown: dict[Term, Quantity] = {}
        for term, label in zip(chosen, name_quantities(chosen, walk.names), strict=True):
            self._shown[term] = Quantity(term, label, self._shown, walk.names, self._gradients_of)
        self.quantities = list(self._shown.values())
        self.root = self.quantities[-1]
        self.leaves = [quantity for quantity in self.quantities if quantity.operation is None]
        self.lines = [quantity for quantity in self.quantities if quantity.operation is not None]
        self._labelled = {quantity.label: quantity for quantity in self.quantities}
        self._formulas = Formulas(self._shown)
        self._nodes = cache(_nodes_of)
        self._rules = cache(self._derive)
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
        node = look_up(key, self.walk.labelled) if isinstance(key, str) else key
        if isinstance(node, Value) and (place := self.place(node)):
            return place
        if isinstance(node, Value) and node in self.walk.names:
            raise ValueError(f'{self.walk.names[node]} is inside a line: see it with level="op"')
        return self.find(key), None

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
                numbers = (nested(part, parent.shape) for part in (added, before, after))
                given = nested(upstream, line.shape)
                final, skipped = not waiting[parent], not arrived
                steps.append(LineStep(line, parent, given, local, *numbers, final, skipped))  # type: ignore[call-arg]
        return steps

    def _moving_operands(self, line: Quantity) -> Iterator[Quantity]:
        """Those that get a gradient from the line: not constants, nor cross-entropy's target."""
        used = {line.term}
        for term in reversed(line.inside):
            if term in used:
                used.update(
                    term.operands[:1] if term.operation == "cross_entropy" else term.operands
                )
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
            return flat(steps[-1].after)  # its nodes also get what reaches them by other names
        known = self.walk.gradients
        return [0.0 if node is None else known.get(node, 0.0) for node in quantity.entries]

    def gradient(self, quantity: Quantity) -> Expr:
        """∂L/∂W."""
        return expr("derivative", name(self.root.label), name(quantity.label))

    def result(self, quantity: Quantity, index: int | None = None) -> Expr:
        """∂L/∂W = its numbers, or the same for the entry at a flat index."""
        if index is not None and (node := quantity.entries[index]) is not None:
            return equal(self.walk.equations.gradient(node), quantity.gradients[index])
        return equal(self.gradient(quantity), matrix(quantity.gradients, quantity.shape))

    def formula(self, line: Quantity) -> Expr:
        """W x + b."""
        return self._formulas.formula(line.term)

    def definition(self, quantity: Quantity) -> Expr:
        """z = W x + b, or for a leaf W = its numbers."""
        if quantity.operation is None:
            return self.evaluation(quantity)
        return equal(name(quantity.label), self.formula(quantity))

    def evaluation(self, quantity: Quantity) -> Expr:
        """z = W x + b = the same in numbers = the result."""
        working = []
        if quantity.operation is not None:
            working = [self.formula(quantity), *_if_it_fits(self._formulas.substituted(quantity.term))]
        return equal(name(quantity.label), *working, matrix(quantity.values, quantity.shape))

    def rule(self, step: LineStep) -> Expr:
        """∂L/∂z xᵀ: what the step adds, in symbols."""
        if self._has_local_derivative(step):
            return expr("mul", self.gradient(step.node), self._derivative(step))
        return self._contribution(step).symbols

    def notes(self, step: LineStep) -> list[Expr]:
        """What the step's rule leaves to be said: a local derivative, a δ, a σ′."""
        rules = self._rules(step.node)
        if step.local is None or not self._has_local_derivative(step):
            return rules.notes_for(self.rule(step))
        local = add_products(rules.to(step.parent), ()).symbols
        return [equal(self._derivative(step), local, step.local), *rules.notes_for(local)]

    def working(self, step: LineStep) -> dict[str, Expr]:
        """The step's equations, under their headings."""
        gradient, shape = self.gradient(step.parent), step.parent.shape
        others = self.steps_into[step.parent]
        kind = "equal" if len(others) == 1 else "increase"
        working = {"Chain rule": expr(kind, gradient, self.rule(step))}
        if notes := self.notes(step):
            working["Local rule"] = notes[0] if len(notes) == 1 else expr("list", *notes)
        if self._has_local_derivative(step):
            working["In numbers"] = accumulation(gradient, step)
        else:
            added = self._contribution(step)
            if shape:
                working["Shapes"] = equal(size(shape), added.sizes)
            working["In numbers"] = self._in_numbers(step, added.numbers)
        if step.final and len(others) > 1:
            working["Sum over the lines"] = self.total(step.parent)
        return working

    def total(self, quantity: Quantity) -> Expr:
        """∂L/∂W = a term from each line that uses W = their numbers = the sum."""
        steps, shape = self.steps_into[quantity], quantity.shape
        symbols = signed_sum(len(steps), lambda k: (1, self.rule(steps[k])))
        numbers = signed_sum(len(steps), lambda k: (1, matrix(flat(steps[k].contribution), shape)))
        return equal(
            self.gradient(quantity), symbols, numbers, matrix(flat(steps[-1].after), shape)
        )

    def _in_numbers(self, step: LineStep, added: Expr) -> Expr:
        shape, before, after = step.parent.shape, flat(step.before), flat(step.after)
        working = _if_it_fits(added)
        if any(before):
            added = working[0] if working else matrix(flat(step.contribution), shape)
            working = [expr("add", matrix(before, shape), added)]
        remarks = []
        if step.skipped:
            remarks.append("branch not taken")
        elif all(map(isfinite, after)) and not all(map(isfinite, flat(step.upstream))):
            remarks.append("0 where a branch was not taken")
        if not step.final:
            remarks.append("so far")
        return remark(equal(self.gradient(step.parent), *working, matrix(after, shape)), *remarks)

    def _has_local_derivative(self, step: LineStep) -> bool:
        """Whether it is written ∂L/∂h · ∂h/∂x, as a step between two numbers is."""
        return step.local is not None and step.node is not self.root

    def _derivative(self, step: LineStep) -> Expr:
        return expr("derivative", name(step.node.label), name(step.parent.label))

    def _contribution(self, step: LineStep) -> Factor:
        line, products = step.node, self._rules(step.node).to(step.parent)
        if not line.shape and line is not self.root:
            products = [self._upstream(line, step.upstream) * product for product in products]
        return add_products(products, step.parent.shape)

    def _upstream(self, line: Quantity, numbers: Any) -> Product:
        shape = line.shape
        return Product.of(Factor.of(self.gradient(line), matrix(flat(numbers), shape), shape))

    def _derive(self, line: Quantity) -> LineRules:
        notation = Notation(self._labelled, self._deltas[line], self._softmax_losses == 1)
        if not line.shape:  # its rules are its own derivatives, which the upstream multiplies later
            inner = lambda: self._local_gradients(line)  # noqa: E731
            return LineRules(line, Product(), self._formulas, notation, inner)
        steps = self.steps_into[line]
        numbers = steps[-1].after if steps else nested([0.0] * len(line.values), line.shape)
        inner = cache(lambda: self._sweep(line, flat(numbers)))
        return LineRules(line, self._upstream(line, numbers), self._formulas, notation, inner)

    @cached_property
    def _deltas(self) -> dict[Quantity, str]:
        """What each line may call its δ: δ_3 for h3 or h^[3], δ_h for h, or else δ^(its place)."""
        found = {line: re.search(r"(\d+)\W?$", line.label, re.ASCII) for line in self.lines}
        uses = Counter(number[1] for number in found.values() if number)
        names = {}
        for k, (line, number) in enumerate(found.items(), 1):
            index = number[1] if number and uses[number[1]] == 1 else line.label
            names[line] = f"δ_{index}" if index.isascii() and index.isalnum() else f"δ^({k})"
        return names

    @cached_property
    def _softmax_losses(self) -> int:
        return sum(term.operation == "cross_entropy" for term in self._terms.order)


def _if_it_fits(numbers: Expr) -> list[Expr]:
    """Working that would run off the page is left out: nobody checks that much by hand."""
    return [numbers] if columns_in(numbers) <= WIDEST_WORKING else []


def _nodes_of(quantity: Quantity) -> list[Value]:
    """The nodes between a quantity's operands and its entries, those entries included."""
    given = (node for operand in quantity.operands for node in operand.term.entries)
    entries = (node for node in quantity.term.entries if node is not None)
    return edges.ancestors(entries, (node for node in given if node is not None))
