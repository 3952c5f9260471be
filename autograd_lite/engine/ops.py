"""The table of operations: each one's value and its partial derivatives, written once.

A rule takes the operands and then the output, and returns one partial derivative for each operand.
Run on floats, it gives the numbers that `backward` multiplies. Run on nodes, the same rule gives a
graph: the formula that a student sees, that `grad` differentiates again, and that `jit` compiles.
So a rule is written in the operations of this table, and never has an `if` on a variable.
"""

import math
import operator
from collections.abc import Callable, Sequence
from math import nan
from typing import Any

from autograd_lite.engine import floats
from autograd_lite.engine.floats import extended

Rule = Callable[..., tuple[Any, ...]]


class _Off(float):
    def __reduce__(self) -> str:
        return "OFF"  # a copied graph shares the one below


# The slope of a branch that was not taken, such as the flat side of a ReLU. It is 0, but the
# backward pass skips it (`local is OFF`), because an infinite gradient times 0 would be nan.
OFF: float = _Off()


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
                return operand._record(self, *operands)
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


# ruff: noqa: E501
# mypy: disable-error-code="has-type,used-before-def"
# fmt: off

# The everyday rules. `div(a, b)` is a / b, but gives inf where Python would raise an error.
#                  name       symbol  value                            partial derivatives
add     = declare("add",     "+",    operator.add,                    lambda a, b, out: (1.0, 1.0))
sub     = declare("sub",     "−",    operator.sub,                    lambda a, b, out: (1.0, -1.0))
mul     = declare("mul",     "×",    operator.mul,                    lambda a, b, out: (b, a))
div     = declare("div",     "÷",    floats.divide,                   lambda a, b, out: (div(1.0, b), div(-out, b)))
neg     = declare("neg",     "−",    operator.neg,                    lambda x, out: (-1.0,))
exp     = declare("exp",     "exp",  extended(math.exp),              lambda x, out: (out,))
log     = declare("log",     "log",  extended(math.log, pole=0),      lambda x, out: (div(1.0, x),))
tanh    = declare("tanh",    "tanh", math.tanh,                       lambda x, out: (1.0 - out**2,))
sigmoid = declare("sigmoid", "σ",    floats.sigmoid,                  lambda x, out: (out * (1.0 - out),))
relu    = declare("relu",    "relu", lambda x: 0.0 if x <= 0 else x,  lambda x, out: (step(x),))

# More functions of one number.
abs      = declare("abs",      "abs",      math.fabs,                      lambda x, out: (sign(x),))
sqrt     = declare("sqrt",     "√",        extended(math.sqrt),            lambda x, out: (div(1.0, 2.0 * out),))
log1p    = declare("log1p",    "log1p",    extended(math.log1p, pole=-1),  lambda x, out: (div(1.0, 1.0 + x),))
log2     = declare("log2",     "log2",     extended(math.log2, pole=0),    lambda x, out: (div(1.0, log(2.0) * x),))
log10    = declare("log10",    "log10",    extended(math.log10, pole=0),   lambda x, out: (div(1.0, log(10.0) * x),))
sin      = declare("sin",      "sin",      extended(math.sin),             lambda x, out: (cos(x),))
cos      = declare("cos",      "cos",      extended(math.cos),             lambda x, out: (-sin(x),))
tan      = declare("tan",      "tan",      extended(math.tan),             lambda x, out: (1.0 + out**2,))
asin     = declare("asin",     "asin",     extended(math.asin),            lambda x, out: (div(1.0, sqrt(1.0 - power(x, 2.0))),))
acos     = declare("acos",     "acos",     extended(math.acos),            lambda x, out: (div(-1.0, sqrt(1.0 - power(x, 2.0))),))
atan     = declare("atan",     "atan",     math.atan,                      lambda x, out: (div(1.0, 1.0 + power(x, 2.0)),))
sinh     = declare("sinh",     "sinh",     extended(math.sinh),            lambda x, out: (cosh(x),))
cosh     = declare("cosh",     "cosh",     extended(math.cosh),            lambda x, out: (sinh(x),))
erf      = declare("erf",      "erf",      math.erf,                       lambda x, out: (2 / sqrt(math.pi) * exp(-power(x, 2.0)),))
softplus = declare("softplus", "softplus", floats.softplus,                lambda x, out: (sigmoid(x),))
identity = declare("identity", "=",        operator.pos,                   lambda x, out: (1.0,))
detach   = declare("detach",   "detach",   operator.pos,                   lambda x, out: (OFF,))


# Powers. `power` has a constant exponent, and `pow` a variable one.
def _power_rule(x: Any, c: float, out: Any) -> tuple[Any, float]:
    # The short forms are what a person would write, and they keep 0 × inf out of the slope of x⁰.
    slope = c * x if c == 2 else c if c == 1 or c == 0 else c * power(x, c - 1)
    return slope, OFF


def _pow_log_rule(a: Any, b: Any, k: float, out: Any) -> tuple[Any, ...]:
    one_log_less = pow(a, b - 1.0) if k == 1 else k * pow_log(a, b - 1.0, k - 1)
    return times(b, pow_log(a, b - 1.0, k)) + one_log_less, pow_log(a, b, k + 1), OFF


power   = declare("power",   "^",       floats.power, _power_rule)
pow     = declare("pow",     "^",       floats.power, lambda a, b, out: (times(b, pow(a, b - 1.0)), pow_log(a, b, 1.0)))
# aᵇ · log(a)ᵏ is one operation so that it is 0 at a = 0, where its two factors are 0 and inf.
pow_log = declare("pow_log", "pow_log", lambda a, b, k: floats.times(pow(a, b), pow(log(a), k)), _pow_log_rule)


# Choices. The gradient goes to the operand that was chosen, and a tie splits it evenly.
def _split_evenly(marks: list[Any]) -> tuple[Any, ...]:
    whole = total(*marks)
    return tuple(where(mark, div(mark, whole), OFF) for mark in marks)


leaky_relu = declare("leaky_relu", "leaky_relu", lambda x, s: x if x > 0 else s * x,             lambda x, s, out: (where(step(x), 1.0, s), minimum(x, 0.0)))
where      = declare("where",      "where",      lambda c, a, b: a if c else b,                  lambda c, a, b, out: (OFF, where(c, 1.0, OFF), where(c, OFF, 1.0)))
maximum    = declare("maximum",    "max",        lambda a, b: b if b > a or b != b else a,       lambda a, b, out: (wins(a, b), wins(b, a)))
minimum    = declare("minimum",    "min",        lambda a, b: b if b < a or b != b else a,       lambda a, b, out: (wins(b, a), wins(a, b)))
largest    = declare("largest",    "max",        floats.largest,                                 lambda *xs: _split_evenly([wins(x, xs[-1]) for x in xs[:-1]]))
smallest   = declare("smallest",   "min",        lambda *xs: -floats.largest(*[-x for x in xs]), lambda *xs: _split_evenly([wins(xs[-1], x) for x in xs[:-1]]))


# Sums, of any number of operands.
def split_dot(operands: Sequence[Any]) -> tuple[Any, Any, Any]:
    """The three parts of a `dot`'s operands: the weights, the inputs, and one bias or none."""
    n = len(operands) // 2
    return operands[:n], operands[n : 2 * n], operands[2 * n :]


def _dot(*operands: float) -> float:
    n = len(operands) // 2
    bias = operands[-1] if len(operands) % 2 else 0.0
    return sum(map(operator.mul, operands[:n], operands[n:]), bias)  # map stops with the weights


def _dot_rule(*operands_and_out: Any) -> Any:
    n, has_bias = divmod(len(operands_and_out) - 1, 2)
    weights, inputs = operands_and_out[:n], operands_and_out[n : 2 * n]
    return inputs + weights + (1.0,) if has_bias else inputs + weights


dot   = declare("dot",   "dot", _dot,                     _dot_rule)
total = declare("total", "Σ",   lambda *xs: sum(xs, 0.0), lambda *xs_and_out: (1.0,) * (len(xs_and_out) - 1))


# Softmax and its relatives.
def shares(xs: Sequence[Any], divide: Op) -> tuple[Any, ...]:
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


logsumexp     = declare("logsumexp",     "logsumexp",     floats.logsumexp, lambda *xs_and_out: shares(xs_and_out[:-1], div))
cross_entropy = declare("cross_entropy", "cross_entropy", _cross_entropy,   _cross_entropy_rule)
# The last division of a softmax, named so that a loss can tell a probability from a logit.
softmax       = declare("softmax",       "÷",             div.forward,      div.partials)


# The small pieces that the rules above are written in. Most are flat, and pass no gradient.
def _flat(*operands_and_out: Any) -> tuple[float, ...]:
    return (OFF,) * (len(operands_and_out) - 1)


times = declare("times", "×",     floats.times,                                                        mul.partials)
step  = declare("step",  "step",  lambda x: 1.0 if x > 0 else OFF if x <= 0 else nan,                  _flat)
sign  = declare("sign",  "sign",  lambda x: 1.0 if x > 0 else -1.0 if x < 0 else x * 0.0,              _flat)
wins  = declare("wins",  "wins",  lambda a, b: 1.0 if a > b else OFF if a < b else 0.5 if a == b else nan, _flat)
equal = declare("equal", "equal", lambda a, b: float(a == b),                                          _flat)
peak  = declare("peak",  "max",   lambda *xs: max(xs),                                                 _flat)
# fmt: on
