"""The table of operations: each one's value on floats and its partial derivatives, written once.

A rule takes the operands and the output, and returns one partial per operand. It is written in
declared operations and does not branch on a variable, so the same rule gives numbers when run on
floats and a graph when run on nodes. That graph is what higher derivatives differentiate, what
students see as a formula, and what the compiler turns into native code.
"""

import math
import operator
from collections.abc import Callable
from math import nan
from typing import Any

from autograd_lite.engine import floats

Rule = Callable[..., tuple[Any, ...]]

# The slope of a branch not taken. It is a zero told apart by identity (`local is OFF`), so that
# the backward pass can skip the edge: multiplying would turn an infinite upstream into nan.
OFF = float("0")


class Op:
    """An operation: `name`, the `symbol` that pictures show, `forward` and `partials`."""

    __slots__ = ("forward", "name", "partials", "symbol")

    def __init__(self, name: str, symbol: str, forward: Callable[..., float], partials: Rule):
        self.name = name
        self.symbol = symbol
        self.forward = forward
        self.partials = partials

    def __call__(self, *operands: Any) -> Any:
        """A float if all the operands are floats; otherwise the first node records a new node."""
        for operand in operands:
            if not isinstance(operand, float):
                return operand._record(self, operands)
        return self.forward(*operands)

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> str | tuple[Any, ...]:
        # Operations are compared by identity, so a copied graph must share the declared ones.
        is_declared = globals().get(self.name) is self
        if is_declared:
            return self.name
        return Op, (self.name, self.symbol, self.forward, self.partials)


# The three kinds of leaf. They have no operands, so nothing ever runs their two functions.
constant = Op("constant", "", float, tuple)
input = Op("input", "", float, tuple)
parameter = Op("parameter", "", float, tuple)

TABLE: dict[str, Op] = {}


def declare(name: str, symbol: str, forward: Callable[..., float], partials: Rule) -> Op:
    """Add an operation to the table, which the tests, the docs and the compiler run over."""
    TABLE[name] = Op(name, symbol, forward, partials)
    return TABLE[name]


def _power_rule(x: Any, c: float, out: Any) -> tuple[Any, float]:
    # c is a constant, never a node. The short forms are what a person would write, and they
    # keep 0 × 0 ** −1 out of the slope of x ** 0.
    slope = c * x if c == 2 else c if c == 1 or c == 0 else c * power(x, c - 1)
    return slope, OFF


def _dot(*operands: float) -> float:
    n = len(operands) // 2
    bias = operands[-1] if len(operands) % 2 else 0.0
    products: map[float] = map(operator.mul, operands[:n], operands[n:])
    return sum(products, bias)


def _dot_rule(*operands_and_out: Any) -> tuple[Any, ...]:
    n, biases = divmod(len(operands_and_out) - 1, 2)
    return operands_and_out[n : 2 * n] + operands_and_out[:n] + (1.0,) * biases


def shares(xs: tuple[Any, ...], divide: Op) -> tuple[Any, ...]:
    """Each e ** x as a share of their sum. Subtracting the peak first changes no share."""
    top = peak(*xs)
    weights = [exp(x - top) for x in xs]
    whole = total(*weights)
    return tuple(divide(weight, whole) for weight in weights)


def _cross_entropy(index: float, *logits: float) -> float:
    return floats.logsumexp(*(logit - logits[int(index)] for logit in logits))


def _cross_entropy_rule(index: Any, *logits_and_out: Any) -> tuple[Any, ...]:
    chances = shares(logits_and_out[:-1], div)
    return OFF, *(chance - equal(index, float(k)) for k, chance in enumerate(chances))


def _flat(*operands_and_out: Any) -> tuple[float, ...]:
    return (OFF,) * (len(operands_and_out) - 1)


def _wins(a: float, b: float) -> float:
    return 1.0 if a > b else OFF if a < b else 0.5 if a == b else nan


_log = floats.nan_outside(math.log, pole=0.0)
_log1p = floats.nan_outside(math.log1p, pole=-1.0)

# ruff: noqa: E501
# mypy: disable-error-code="has-type"
# fmt: off
#                       name             symbol           value on floats                            partial derivatives
add           = declare("add",           "+",             operator.add,                              lambda a, b, out: (1.0, 1.0))
sub           = declare("sub",           "−",             operator.sub,                              lambda a, b, out: (1.0, -1.0))
mul           = declare("mul",           "×",             operator.mul,                              lambda a, b, out: (b, a))
div           = declare("div",           "÷",             floats.divide,                             lambda a, b, out: (div(1.0, b), div(-out, b)))
neg           = declare("neg",           "−",             operator.neg,                              lambda x, out: (-1.0,))
power         = declare("power",         "^",             floats.power,                              _power_rule)
pow           = declare("pow",           "^",             floats.power,                              lambda a, b, out: (times(b, pow(a, b - 1.0)), times(out, log(a))))
abs           = declare("abs",           "abs",           math.fabs,                                 lambda x, out: (sign(x),))
exp           = declare("exp",           "exp",           floats.exp,                                lambda x, out: (out,))
log           = declare("log",           "log",           _log,                                      lambda x, out: (div(1.0, x),))
log1p         = declare("log1p",         "log1p",         _log1p,                                    lambda x, out: (div(1.0, 1.0 + x),))
sqrt          = declare("sqrt",          "√",             floats.nan_outside(math.sqrt),             lambda x, out: (div(1.0, 2.0 * out),))
sin           = declare("sin",           "sin",           floats.nan_outside(math.sin),              lambda x, out: (cos(x),))
cos           = declare("cos",           "cos",           floats.nan_outside(math.cos),              lambda x, out: (-sin(x),))
tan           = declare("tan",           "tan",           floats.nan_outside(math.tan),              lambda x, out: (1.0 + out**2,))
tanh          = declare("tanh",          "tanh",          math.tanh,                                 lambda x, out: (1.0 - out**2,))
sigmoid       = declare("sigmoid",       "σ",             floats.sigmoid,                            lambda x, out: (out * (1.0 - out),))
softplus      = declare("softplus",      "softplus",      floats.softplus,                           lambda x, out: (sigmoid(x),))
relu          = declare("relu",          "relu",          lambda x: 0.0 if x <= 0 else x,            lambda x, out: (step(x),))
leaky_relu    = declare("leaky_relu",    "leaky_relu",    lambda x, s: x if x > 0 else s * x,        lambda x, s, out: (where(step(x), 1.0, s), minimum(x, 0.0)))
maximum       = declare("maximum",       "max",           lambda a, b: b if b > a or b != b else a,  lambda a, b, out: (wins(a, b), wins(b, a)))
minimum       = declare("minimum",       "min",           lambda a, b: b if b < a or b != b else a,  lambda a, b, out: (wins(b, a), wins(a, b)))
where         = declare("where",         "where",         lambda c, a, b: a if c else b,             lambda c, a, b, out: (OFF, where(c, 1.0, OFF), where(c, OFF, 1.0)))

# Any number of operands. Those of `dot` are the weights, then the inputs, then the bias if any.
dot           = declare("dot",           "dot",           _dot,                                      _dot_rule)
total         = declare("total",         "Σ",             lambda *xs: sum(xs, 0.0),                  lambda *xs_and_out: (1.0,) * (len(xs_and_out) - 1))
logsumexp     = declare("logsumexp",     "logsumexp",     floats.logsumexp,                          lambda *xs_and_out: shares(xs_and_out[:-1], div))
cross_entropy = declare("cross_entropy", "cross_entropy", _cross_entropy,                            _cross_entropy_rule)

# The last division of a softmax, named so that a loss can tell a probability from a logit.
softmax       = declare("softmax",       "÷",             div.forward,                               div.partials)

# What the rules above are written in. `times` multiplies, but 0 × inf is 0, as in the limit of
# a ** b × log(a). `peak` passes no gradient: it only shifts what is the same under any shift.
identity      = declare("identity",      "=",             operator.pos,                              lambda x, out: (1.0,))
times         = declare("times",         "×",             lambda a, b: a * b if a or b != b else a,  mul.partials)
step          = declare("step",          "step",          lambda x: 1.0 if x > 0 else OFF if x <= 0 else nan, _flat)
sign          = declare("sign",          "sign",          lambda x: 1.0 if x > 0 else -1.0 if x < 0 else x * 0.0, _flat)
wins          = declare("wins",          "wins",          _wins,                                     _flat)
equal         = declare("equal",         "equal",         lambda a, b: float(a == b),                _flat)
peak          = declare("peak",          "max",           lambda *xs: max(xs),                       _flat)
# fmt: on
