"""A graph's equations by operation: each node's definition, and the chain rule on each edge.

>>> from autograd_lite.backprop.walkthrough import Walkthrough
>>> from autograd_lite.typeset.maths import as_text
>>> h = Value(1, "z").tanh().named("h")
>>> walk = Walkthrough(3 * h)
>>> as_text(walk.equations.definition(h)), as_text(walk.equations.evaluation(h))
('h = tanh(z)', 'h = tanh(z) = tanh(1) = 0.7616')
>>> for line in walk.equations.chain_rule(walk.steps[-1]):
...     print(as_text(line))
∂f/∂z += ∂f/∂h · ∂h/∂z
∂h/∂z = 1 - h² = 0.42
∂f/∂z = 3 × 0.42 = 1.26
"""

from bisect import bisect
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from autograd_lite.backprop import edges
from autograd_lite.backprop.expressions import (
    Expr,
    add_up,
    equal,
    expr,
    name,
    number,
    remark,
    shortened,
)
from autograd_lite.backprop.numbers import DIGITS
from autograd_lite.backprop.spelling import LocalRules, spell
from autograd_lite.backprop.steps import LineStep, Step
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value


class ChainRule(NamedTuple):
    """One step three times: in symbols, its local rule, and in numbers."""

    symbols: Expr
    rule: Expr
    numbers: Expr


class Equations:
    """The equations of one graph. `names` is a walkthrough's, so it ends with the root."""

    def __init__(self, names: Mapping[Value, str]) -> None:
        self.names = names
        self.root = list(names)[-1]
        # Once per node, so that a node with n parents costs n and not n².
        self._rules = cache(lambda node: LocalRules(node, self._operand(node), self.name(node)))
        self._positions = cache(_positions)

    def name(self, node: Value) -> Expr:
        """The node's name, or the number if it is an unlabelled constant."""
        is_number = node.op is ops.constant and not node.label
        return number(node.data) if is_number else name(self.names[node])

    def derivative(self, top: Value, bottom: Value) -> Expr:
        """∂top/∂bottom."""
        return expr("derivative", self.name(top), self.name(bottom))

    def gradient(self, node: Value) -> Expr:
        """∂root/∂node."""
        return self.derivative(self.root, node)

    def tangent(self, node: Value, source: Value) -> Expr:
        """d node/d source, which forward mode carries along."""
        return expr("tangent", self.name(node), self.name(source))

    def formula(self, node: Value) -> Expr:
        """x + y: how an inner node comes from its parents."""
        return spell(node, self._operand(node))

    def substituted(self, node: Value) -> Expr:
        """-2 + 5: the formula with the parents' numbers put in."""
        parents = edges.parents(node)
        is_sum = node.op is ops.add or node.op is ops.sub
        digits = digits_for(parents[0].data, node.data) if is_sum else DIGITS
        return spell(node, lambda k: number(parents[k].data, digits), "times")

    def definition(self, node: Value) -> Expr:
        """q = x + y, or for a leaf x = -2."""
        return equal(self.name(node), self.formula(node) if node.parents else node.data)

    def evaluation(self, node: Value) -> Expr:
        """q = x + y = -2 + 5 = 3, or for a leaf x = -2."""
        working = (self.formula(node), self.substituted(node)) if node.parents else ()
        return equal(self.name(node), *working, node.data)

    def local_rule(self, node: Value, position: int) -> Expr:
        """∂q/∂x = y = 5, for the parent at this position."""
        parent, local = edges.parents(node)[position], edges.local_grads(node)[position]
        line = equal(self.derivative(node, parent), self._rules(node).rule(position), local)
        uses = self._positions(node)[parent]
        if len(uses) == 1:
            return line
        return remark(line, f"use {bisect(uses, position)} of {len(uses)}")

    def chain_rule(self, step: Step) -> ChainRule:
        """The step's three lines."""
        gradient = self.gradient(step.parent)
        product = expr("mul", self.gradient(step.node), self.derivative(step.node, step.parent))
        return ChainRule(
            expr("increase", gradient, product),
            self.local_rule(step.node, step.position),
            accumulation(gradient, step),
        )

    def working(self, step: Step) -> dict[str, Expr]:
        """The step's three lines, under their headings."""
        return dict(
            zip(("Chain rule", "Local rule", "In numbers"), self.chain_rule(step), strict=True)
        )

    def tangent_rule(
        self, node: Value, source: Value, tangents: Mapping[Value, float]
    ) -> ChainRule:
        """Forward mode's three lines for a node's tangent, a term for each parent that moves."""
        parents, slopes = edges.parents(node), edges.local_grads(node)
        moving = [k for k, p in enumerate(parents) if p in tangents]

        def each(part: Callable[[int], Expr]) -> list[Expr]:
            return shortened(len(moving), lambda k: part(moving[k]))

        def in_symbols(k: int) -> Expr:
            return expr("mul", self.derivative(node, parents[k]), self.tangent(parents[k], source))

        def in_numbers(k: int) -> Expr:
            is_off = slopes[k] is ops.OFF
            return number(0.0) if is_off else expr("times", slopes[k], tangents[parents[k]])

        tangent = self.tangent(node, source)
        return ChainRule(
            expr("equal", tangent, add_up(each(in_symbols))),
            expr("list", *each(lambda k: self.local_rule(node, k))),
            equal(tangent, add_up(each(in_numbers)), tangents.get(node, 0.0)),
        )

    def _operand(self, node: Value) -> Callable[[int], Expr]:
        parents = edges.parents(node)
        return lambda position: self.name(parents[position])


def accumulation(total: Expr, step: Step | LineStep) -> Expr:
    """total = before + upstream × local = after, with a remark unless that is the whole story."""
    assert step.local is not None
    adds_up = not step.skipped or step.upstream * step.local == 0
    digits = digits_for(step.before, step.after)
    before, upstream, local = (number(x, digits) for x in (step.before, step.upstream, step.local))
    term = expr("times", upstream, local) if adds_up else number(0.0)
    line = equal(total, expr("add", before, term) if step.before else term, step.after)
    remarks = ["branch not taken"] if step.skipped else []
    if not step.final:
        remarks.append("so far")
    return remark(line, *remarks)


def digits_for(term: float, total: float) -> int:
    """Enough digits in the terms of a sum that 1.00187 − 1 is not shown as 1.002 − 1."""
    return DIGITS + sum(0 < abs(total) * 10**k < abs(term) for k in range(1, 7))


def _positions(node: Value) -> dict[Value, list[int]]:
    found: dict[Value, list[int]] = {}
    for position, parent in enumerate(edges.parents(node)):
        found.setdefault(parent, []).append(position)
    return found
