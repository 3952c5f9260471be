"""The value of each operation on single numbers, as instructions. No derivative is needed here."""

import operator
from collections.abc import Callable
from functools import reduce
from math import inf, nan

from autograd_lite.compiler import graph
from autograd_lite.compiler.backend.ir import Reg
from autograd_lite.compiler.backend.vector_math import cos, exp, log, log1p, sin, tanh
from autograd_lite.engine import ops
from autograd_lite.engine.ops import Op


def _sigmoid(x: Reg) -> Reg:
    small = exp(-abs(x))
    return (x >= 0.0).pick(1.0, small) / (small + 1.0)


def _relu(x: Reg) -> Reg:
    return (x <= 0.0).pick(0.0, x)


def _wins(a: Reg, b: Reg) -> Reg:
    return (a > b).pick(1.0, (a < b).pick(0.0, a.equals(b).pick(0.5, nan)))


def _maximum(a: Reg, b: Reg) -> Reg:
    return ((b > a) | b.differs(b)).pick(b, a)


def _times(a: Reg, b: Reg) -> Reg:
    return (a.differs(0.0) | b.differs(b)).pick(a * b, a)


def _power(x: Reg, exponent: Reg) -> Reg:
    """A small constant power needs no call of the C library."""
    count = exponent.number or 0
    if abs(count) in (0.5, 1.5):  # unlike sqrt, pow gives +0 for −0 and inf for −inf
        x, count = x.equals(-inf).pick(inf, (x + 0.0).intrinsic("sqrt")), 2 * count
    if abs(count) not in (1, 2, 3, 4):
        return x.intrinsic("pow", exponent)
    return reduce(operator.mul, [x if count > 0 else x.like(1.0) / x] * int(abs(count)))


def _dot(*operands: Reg) -> Reg:
    weights, inputs, bias = ops.split_dot(operands)
    result: Reg = bias[0] if bias else operands[0].like(0.0)
    for a, b in zip(weights, inputs, strict=True):
        result = a.times_plus(b, result)
    return result


def _from_c_library(name: str) -> Callable[[Reg], Reg]:
    """A function that is too rare to have a vector form here, called for each lane in turn."""

    def call(x: Reg) -> Reg:
        x.code.module[name] = f"declare double @{name}(double)"
        for lane in range(x.lanes):
            x = x.with_lane(lane, x.lane(lane).call(name))
        return x

    return call


# fmt: off
INSTRUCTIONS: dict[Op, Callable[..., Reg]] = {
    ops.add:        operator.add,
    ops.sub:        operator.sub,
    ops.mul:        operator.mul,
    ops.div:        operator.truediv,
    ops.neg:        operator.neg,
    ops.abs:        abs,
    ops.power:      _power,
    ops.pow:        _power,
    ops.pow_log:    lambda a, b, k: _times(_power(a, b), _power(log(a), k)),
    ops.sqrt:       lambda x: x.intrinsic("sqrt"),
    ops.exp:        exp,
    ops.log:        log,
    ops.log1p:      log1p,
    ops.sin:        sin,
    ops.cos:        cos,
    ops.tan:        lambda x: sin(x) / cos(x),
    ops.tanh:       tanh,
    ops.sigmoid:    _sigmoid,
    ops.softplus:   lambda x: _relu(x) + log1p(exp(-abs(x))),
    ops.relu:       _relu,
    ops.leaky_relu: lambda x, slope: (x > 0.0).pick(x, slope * x),
    ops.maximum:    _maximum,
    ops.minimum:    lambda a, b: ((b < a) | b.differs(b)).pick(b, a),
    ops.where:      lambda condition, a, b: condition.differs(0.0).pick(a, b),
    ops.dot:        _dot,
    ops.total:      lambda *xs: reduce(operator.add, xs),
    ops.peak:       lambda *xs: reduce(lambda a, b: (a > b).pick(a, b), xs),
    ops.softmax:    operator.truediv,
    ops.identity:   lambda x: x,
    ops.detach:     lambda x: x,
    ops.times:      _times,
    ops.step:       lambda x: (x > 0.0).pick(1.0, _relu(x)),
    ops.sign:       lambda x: (x > 0.0).pick(1.0, (x < 0.0).pick(-1.0, x)),
    ops.wins:       _wins,
    ops.equal:      lambda a, b: a.equals(b).pick(1.0, 0.0),
    graph.less:     lambda a, b: (a < b).pick(1.0, 0.0),
    graph.at_most:  lambda a, b: (a <= b).pick(1.0, 0.0),
}
# fmt: on
for _op in (ops.asin, ops.acos, ops.atan, ops.sinh, ops.cosh, ops.log2, ops.log10, ops.erf):
    INSTRUCTIONS[_op] = _from_c_library(_op.name)
