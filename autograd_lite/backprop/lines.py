"""A graph's equations by line: each quantity's definition, and the working of each step."""

import re
from collections import Counter
from functools import cache, cached_property
from math import isfinite
from typing import TYPE_CHECKING

from autograd_lite.backprop.equations import accumulation
from autograd_lite.backprop.expressions import (
    Expr,
    equal,
    expr,
    if_it_fits,
    matrix,
    name,
    remark,
    signed_sum,
    size,
)
from autograd_lite.backprop.formulas import Formulas
from autograd_lite.backprop.line_pass import LinePass
from autograd_lite.backprop.line_rules import LineRules
from autograd_lite.backprop.notes import Notes
from autograd_lite.backprop.products import Factor, Product, add_products
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.backprop.steps import LineStep
from autograd_lite.backprop.terms import Term, Terms
from autograd_lite.engine.rows import flatten

if TYPE_CHECKING:
    from autograd_lite.backprop.walkthrough import Walkthrough


class Account(LinePass):
    """A graph's quantities, the steps between them, and their equations. A `Walkthrough` makes it.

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
        super().__init__(walk, terms, join_layers)
        self._formulas = Formulas(self._shown)
        self._rules = cache(self._derive)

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
            numbers = self._formulas.substituted(quantity.term)
            working = [self.formula(quantity), *if_it_fits(numbers)]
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
            return rules.notes.needed_by(self.rule(step))
        local = add_products(rules.to(step.parent), ()).symbols
        return [equal(self._derivative(step), local, step.local), *rules.notes.needed_by(local)]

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

    def added(self, step: LineStep) -> Expr:
        """δ xᵀ = the same in numbers = what this step alone adds to the gradient."""
        if step.local is not None and self._has_local_derivative(step):
            working = [] if step.skipped else [expr("times", step.upstream, step.local)]
        else:
            working = if_it_fits(self._contribution(step).numbers)
        result = matrix(flatten(step.contribution), step.parent.shape)
        return remark(equal(self.rule(step), *working, result), *_on_branches(step))

    def total(self, quantity: Quantity) -> Expr:
        """∂L/∂W = a term from each line that uses W = their numbers = the sum."""
        steps, shape = self.steps_into[quantity], quantity.shape
        symbols = signed_sum(len(steps), lambda k: (1, self.rule(steps[k])))
        numbers = signed_sum(
            len(steps), lambda k: (1, matrix(flatten(steps[k].contribution), shape))
        )
        result = matrix(flatten(steps[-1].after), shape)
        return equal(self.gradient(quantity), symbols, numbers, result)

    def _in_numbers(self, step: LineStep, added: Expr) -> Expr:
        shape, before, after = step.parent.shape, flatten(step.before), flatten(step.after)
        working = if_it_fits(added)
        if any(before):
            added = working[0] if working else matrix(flatten(step.contribution), shape)
            working = [expr("add", matrix(before, shape), added)]
        remarks = _on_branches(step) + ([] if step.final else ["so far"])
        return remark(equal(self.gradient(step.parent), *working, matrix(after, shape)), *remarks)

    def _has_local_derivative(self, step: LineStep) -> bool:
        """Whether it is written ∂L/∂h · ∂h/∂x, as a step between two numbers is."""
        return step.local is not None and step.node is not self.root

    def _derivative(self, step: LineStep) -> Expr:
        return expr("derivative", name(step.node.label), name(step.parent.label))

    def _contribution(self, step: LineStep) -> Factor:
        line, products = step.node, self._rules(step.node).to(step.parent)
        if not line.shape and line is not self.root:
            products = [self._upstream(line) * product for product in products]
        return add_products(products, step.parent.shape)

    def _upstream(self, line: Quantity) -> Product:
        numbers = matrix(line.gradients, line.shape)
        return Product.of(Factor.of(self.gradient(line), numbers, line.shape))

    def _derive(self, line: Quantity) -> LineRules:
        # The rules of a line that is one number are its own derivatives. The upstream comes later.
        upstream = self._upstream(line) if line.shape else Product()
        swept = cache(lambda: self._sweep(line, line.gradients if line.shape else [1.0]))

        def inner(term: Term) -> list[float]:
            return [0.0 if node is None else swept().get(node, 0.0) for node in term.entries]

        notes = Notes(self._labelled, self._deltas[line], len(self._softmax_losses) == 1)
        return LineRules(line, upstream, self._formulas, notes, inner)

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


def _on_branches(step: LineStep) -> list[str]:
    """A remark if the step's numbers alone do not explain its zeros."""
    if step.skipped:
        return ["branch not taken"]
    is_stopped = all(map(isfinite, flatten(step.after))) and not all(
        map(isfinite, flatten(step.upstream))
    )
    return ["0 where a branch was not taken"] if is_stopped else []
