"""One operation, and its local derivative, as a person writes them.

No derivative is written here. A local rule is the operation's own rule, run on nodes and read back.
"""

from collections.abc import Callable, Sequence

from autograd_lite.backprop.edges import parents, softmax_position
from autograd_lite.backprop.expressions import (
    Expr,
    add_up,
    call,
    entry,
    expr,
    number,
    shortened,
    words,
)
from autograd_lite.calculus.graph import local_rules
from autograd_lite.engine import ops
from autograd_lite.engine.value import Scalar, Value

MOST_RULE_NODES = 60  # a longer rule is shown as its number alone

_OF_MANY = (ops.largest, ops.smallest)
EXTREMES = (ops.maximum, ops.minimum, *_OF_MANY)
TIES = words("number of ties")  # which may differ from one entry of an array to the next
_KINDS = {op: op.name for op in (ops.add, ops.sub, ops.div, ops.neg, ops.power, ops.abs, ops.sqrt)}
_KINDS[ops.pow] = "power"


def spell(node: Value, operand: Callable[[int], Expr], product: str = "mul") -> Expr:
    """The node's operation, given the expression for its parent at each position."""
    op, count = node.op, len(parents(node))
    if op is ops.dot:
        weights, inputs, bias = ops.split_dot(range(count))
        terms = shortened(
            len(weights), lambda k: expr(product, operand(weights[k]), operand(inputs[k]))
        )
        return add_up([*terms, *map(operand, bias)] or [number(0.0)])
    if op is ops.softmax:
        return entry(call("softmax", _logits(node, operand)), [softmax_position(node)])
    if op is ops.cross_entropy:
        return call(op.name, _logits(node, operand), operand(0))
    operands = shortened(count, operand)
    if op is ops.total or op is ops.identity:
        return add_up(operands) if operands else number(0.0)
    if op is ops.mul or op is ops.times:
        return expr(product, *operands)
    if op is ops.neg and operands[0].kind == "number" and node.data <= 0:
        return number(node.data)
    if op in _KINDS:
        return expr(_KINDS[op], *operands)
    if op is ops.pow_log:
        base, exponent, times = operands
        log = call("log", base)
        logs = log if times == number(1) else expr("power", log, times)
        return expr(product, expr("power", base, exponent), logs)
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
    return call(op.symbol or op.name, *operands)


class LocalRules:
    """∂node/∂parent for each parent. The operation's rule runs once, however many they are."""

    def __init__(self, node: Value, operand: Callable[[int], Expr], result: Expr) -> None:
        self.node, self.operand, self.result = node, operand, result
        self.positions = {parent: k for k, parent in enumerate(parents(node))}
        self.rules: Sequence[Scalar] = ()
        if node.op not in (ops.softmax, ops.logsumexp, ops.cross_entropy, *_OF_MANY):
            try:
                self.rules = local_rules(node)
            except (TypeError, ValueError, RuntimeError):  # compiled, or written for floats alone
                self.rules = node.local_grads

    def rule(self, position: int) -> Expr:
        """The rule for the parent at this position."""
        if self.node.op in _OF_MANY:
            is_it = expr("same", self.operand(position), self.result)
            ties = sum(parent.data == self.node.data for parent in self.node.parents)
            return _choice(is_it, expr("div", 1, TIES) if ties > 1 else 1, 0)
        if not self.rules:
            return self._softmax_rule(position)
        budget = iter(range(MOST_RULE_NODES))

        def read(term: Scalar) -> Expr:
            if not isinstance(term, Value):
                return number(term)
            if term is self.node:
                return self.result
            if term in self.positions:
                return self.operand(self.positions[term])
            if not term.parents:
                return number(term.data)
            next(budget)
            operands = parents(term)
            return spell(term, lambda k: read(operands[k]))

        try:
            return read(self.rules[position])
        except StopIteration:
            return number(self.node.local_grads[position])

    def _softmax_rule(self, position: int) -> Expr:
        """The three operations whose rules hold a softmax, which is shown as one thing."""
        node, result = self.node, self.result
        chances = call("softmax", _logits(node, self.operand))
        if node.op is ops.logsumexp:
            return entry(chances, [position])
        if node.op is ops.cross_entropy:
            if position == 0:
                return number(0.0)
            is_target = node.parents[0].data == position - 1
            return expr("sub", entry(chances, [position - 1]), float(is_target))
        if position == softmax_position(node):
            return expr("mul", result, expr("sub", 1, result))
        return expr("mul", expr("neg", result), entry(chances, [position]))


def _logits(node: Value, operand: Callable[[int], Expr]) -> Expr:
    first = 1 if node.op is ops.cross_entropy else 0  # its class comes before its logits
    items = shortened(len(parents(node)) - first, lambda k: operand(first + k))
    return expr("vector", expr("list", *items))


def _choice(condition: Expr, then: Expr | float, otherwise: Expr | float) -> Expr:
    if condition.kind == "if" and condition.parts[::2] == (number(1), number(0)):
        condition = condition.parts[1]
    elif condition.kind not in ("greater", "same"):
        condition = expr("differs", condition, 0)
    return expr("if", then, condition, otherwise)
