"""A graph's equations as small trees: each node's definition, and the chain rule on each edge.

No derivative is written here. A local rule is the operation's own rule, run on nodes and read
back. `typeset.maths` prints the trees.

>>> from autograd_lite import backprop_steps, topological_order
>>> from autograd_lite.typeset.maths import as_text
>>> from autograd_lite.backprop.names import node_names
>>> h = Value(1, "z").tanh().named("h")
>>> f = 3 * h
>>> equations = Equations(node_names(topological_order(f)))
>>> as_text(equations.definition(h)), as_text(equations.evaluation(h))
('h = tanh(z)', 'h = tanh(z) = tanh(1) = 0.7616')
>>> for line in equations.chain_rule(backprop_steps(f)[-1]):
...     print(as_text(line))
∂f/∂z += ∂f/∂h · ∂h/∂z
∂h/∂z = 1 - h² = 0.42
∂f/∂z = 3 × 0.42 = 1.26
"""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

from autograd_lite.backprop.names import DIGITS
from autograd_lite.backprop.steps import Step
from autograd_lite.calculus.graph import local_rules
from autograd_lite.engine import ops
from autograd_lite.engine.value import Scalar, Value

MOST_OPERANDS = 4  # a longer list is shown as its first two, dots and its last
MOST_RULE_NODES = 60  # a longer rule is shown as its number alone


class Expr(NamedTuple):
    """A piece of mathematics. The kinds are listed in `typeset.maths`.

    The one part of a "name", "function" or "words" is text. A "number" has a float and the digits
    to show. All other parts are expressions.
    """

    kind: str
    parts: tuple[Any, ...] = ()


class ChainRule(NamedTuple):
    """One step three times: in symbols, its local rule, and in numbers."""

    symbols: Expr
    rule: Expr
    numbers: Expr


def expr(kind: str, *parts: Expr | float) -> Expr:
    """An expression of these parts, of which plain numbers become "number" expressions."""
    return Expr(kind, tuple(p if isinstance(p, Expr) else number(p) for p in parts))


def number(value: float, digits: int = DIGITS) -> Expr:
    """A number, to so many significant digits."""
    return Expr("number", (value, digits))


def words(text: str) -> Expr:
    """Ordinary words, within mathematics."""
    return Expr("words", (text,))


def equal(*sides: Expr | float) -> Expr:
    """a = b = c, without any side that only repeats another."""
    return expr("equal", *dict.fromkeys(expr("equal", *sides).parts))


class Equations:
    """The equations of one graph. `names` comes from `node_names`, so it ends with the root."""

    def __init__(self, names: Mapping[Value, str]) -> None:
        self.names = names
        self.root = list(names)[-1]
        # Once per node, so that a node with n parents costs n and not n².
        self._rules = cache(_rules_if_any)
        self._positions = cache(_positions)

    def name(self, node: Value) -> Expr:
        """The node's name, or the number if it is an unlabelled constant."""
        is_number = node.op is ops.constant and not node.label
        return number(node.data) if is_number else Expr("name", (self.names[node],))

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
        return _spell(node, self.name, "mul")

    def substituted(self, node: Value) -> Expr:
        """-2 + 5: the formula with the parents' numbers put in."""
        is_sum = node.op is ops.add or node.op is ops.sub
        digits = _digits_for(node.parents[0].data, node.data) if is_sum else DIGITS
        return _spell(node, lambda parent: number(parent.data, digits), "times")

    def definition(self, node: Value) -> Expr:
        """q = x + y, or for a leaf x = -2."""
        return equal(self.name(node), self.formula(node) if node.parents else node.data)

    def evaluation(self, node: Value) -> Expr:
        """q = x + y = -2 + 5 = 3, or for a leaf x = -2."""
        working = (self.formula(node), self.substituted(node)) if node.parents else ()
        return equal(self.name(node), *working, node.data)

    def local_rule(self, node: Value, position: int) -> Expr:
        """∂q/∂x = y = 5, for the parent at this position."""
        parent = node.parents[position]
        line = equal(
            self.derivative(node, parent), self._rule(node, position), node.local_grads[position]
        )
        uses = self._positions(node)[parent]
        if len(uses) == 1:
            return line
        return expr("remark", line, words(f"use {bisect(uses, position)} of {len(uses)}"))

    def chain_rule(self, step: Step) -> ChainRule:
        """The step's three lines."""
        gradient = self.gradient(step.parent)
        product = expr("mul", self.gradient(step.node), self.derivative(step.node, step.parent))
        return ChainRule(
            expr("increase", gradient, product),
            self.local_rule(step.node, step.position),
            _accumulation(gradient, step),
        )

    def tangent_rule(
        self, node: Value, source: Value, tangents: Mapping[Value, float]
    ) -> ChainRule:
        """Forward mode's three lines for a node's tangent, a term for each parent that moves."""
        parents, slopes = node.parents, node.local_grads
        edges = [k for k, p in enumerate(parents) if p in tangents]

        def each(part: Callable[[int], Expr]) -> list[Expr]:
            return _shortened(len(edges), lambda k: part(edges[k]))

        def in_symbols(k: int) -> Expr:
            return expr("mul", self.derivative(node, parents[k]), self.tangent(parents[k], source))

        def in_numbers(k: int) -> Expr:
            is_off = slopes[k] is ops.OFF
            return number(0.0) if is_off else expr("times", slopes[k], tangents[parents[k]])

        tangent = self.tangent(node, source)
        return ChainRule(
            expr("equal", tangent, _sum(each(in_symbols))),
            expr("list", *each(lambda k: self.local_rule(node, k))),
            equal(tangent, _sum(each(in_numbers)), tangents.get(node, 0.0)),
        )

    def _rule(self, node: Value, position: int) -> Expr:
        budget = iter(range(MOST_RULE_NODES))

        def read(term: Scalar) -> Expr:
            if not isinstance(term, Value):
                return number(term)
            if term in self.names:
                return self.name(term)
            if not term.parents:
                return number(term.data)
            next(budget)
            first, last = term.parents[0], term.parents[-1]
            # The shift by the peak only prevents overflow, and nobody writes "− 0".
            if term.op is ops.sub and (last.op is ops.peak or _is_zero(last)):
                return read(first)
            return _spell(term, read, "mul")

        try:
            return read(self._rules(node)[position])
        except StopIteration:
            return number(node.local_grads[position])


def _accumulation(total: Expr, step: Step) -> Expr:
    """total = before + upstream × local = after, with a remark unless that is the whole story."""
    adds_up = not step.skipped or step.upstream * step.local == 0
    digits = _digits_for(step.before, step.after)
    before, upstream, local = (number(x, digits) for x in (step.before, step.upstream, step.local))
    term = expr("times", upstream, local) if adds_up else number(0.0)
    line = equal(total, expr("add", before, term) if step.before else term, step.after)
    remarks = ["branch not taken"] * step.skipped + ["so far"] * (not step.final)
    return expr("remark", line, words(", ".join(remarks))) if remarks else line


def _digits_for(term: float, total: float) -> int:
    """Enough digits in the terms of a sum that 1.00187 − 1 is not shown as 1.002 − 1."""
    return DIGITS + sum(0 < abs(total) * 10**k < abs(term) for k in range(1, 7))


def _is_zero(node: Value) -> bool:
    return node.op is ops.constant and node.data == 0


def _rules_if_any(node: Value) -> Sequence[Scalar]:
    try:
        return local_rules(node)
    except (TypeError, ValueError, RuntimeError):  # compiled, or a rule written for floats alone
        return node.local_grads


def _positions(node: Value) -> dict[Value, list[int]]:
    found: dict[Value, list[int]] = {}
    for position, parent in enumerate(node.parents):
        found.setdefault(parent, []).append(position)
    return found


def _shortened(count: int, item: Callable[[int], Expr]) -> list[Expr]:
    if count <= MOST_OPERANDS:
        return [item(k) for k in range(count)]
    return [item(0), item(1), Expr("dots"), item(count - 1)]


def _sum(terms: list[Expr]) -> Expr:
    return reduce(lambda a, b: expr("add", a, b), terms)


def _choice(condition: Expr, then: Expr | float, otherwise: Expr | float) -> Expr:
    if condition.kind == "if" and condition.parts[::2] == (number(1), number(0)):
        condition = condition.parts[1]
    elif condition.kind not in ("greater", "same"):
        condition = expr("differs", condition, 0)
    return expr("if", then, condition, otherwise)


_KINDS = {op: op.name for op in (ops.add, ops.sub, ops.div, ops.neg, ops.power, ops.abs, ops.sqrt)}
_KINDS |= {ops.pow: "power", ops.softmax: "div"}


def _spell(node: Value, read: Callable[[Value], Expr], product: str) -> Expr:
    """One operation as a person writes it, with `read` giving each operand."""
    op, count = node.op, len(node.parents)

    def operand(k: int) -> Expr:
        return read(node.parents[k])

    if op is ops.dot:
        n = count // 2
        terms = _shortened(n, lambda k: expr(product, operand(k), operand(n + k)))
        terms += [operand(-1)] if count % 2 else []
        return _sum(terms)
    operands = _shortened(count, operand)
    if op is ops.total or op is ops.identity:
        return _sum(operands)
    if op is ops.mul or op is ops.times:
        return expr(product, *operands)
    if op is ops.neg and operands[0].kind == "number" and node.data <= 0:
        return number(node.data)
    if op in _KINDS:
        return expr(_KINDS[op], *operands)
    if op is ops.where:
        return _choice(*operands)
    if op is ops.step:
        return _choice(expr("greater", *operands, 0), 1, 0)
    if op is ops.equal:
        return _choice(expr("same", *operands), 1, 0)
    if op is ops.wins:
        tied = node.parents[0].data == node.parents[1].data
        rest = _choice(expr("same", *operands), 0.5, 0) if tied else 0
        return _choice(expr("greater", *operands), 1, rest)
    return expr("call", Expr("function", (op.symbol or op.name,)), expr("list", *operands))
