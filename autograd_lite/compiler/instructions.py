"""The value of each operation on single numbers, as instructions. No derivative is needed here."""

import operator
from collections.abc import Callable
from math import nan

from autograd_lite.compiler import graph
from autograd_lite.compiler.ir import Reg
from autograd_lite.compiler.vector_math import cos, exp, log, log1p, sin, tanh
from autograd_lite.engine import ops
from autograd_lite.engine.ops import Op


def _sigmoid(x: Reg) -> Reg:
    small = exp(-abs(x))
    return (x >= 0.0).pick(1.0, small) / (small + 1.0)


def _relu(x: Reg) -> Reg:
    return (x <= 0.0).pick(0.0, x)


def _wins(a: Reg, b: Reg) -> Reg:
    return (a > b).pick(1.0, (a < b).pick(0.0, a.equals(b).pick(0.5, nan)))


def _dot(*operands: Reg) -> Reg:
    n = len(operands) // 2
    result = operands[-1] if len(operands) % 2 else operands[0].like(0.0)
    for a, b in zip(operands[:n], operands[n:], strict=False):
        result = a.times_plus(b, result)
    return result


# fmt: off
INSTRUCTIONS: dict[Op, Callable[..., Reg]] = {
    ops.add:        operator.add,
    ops.sub:        operator.sub,
    ops.mul:        operator.mul,
    ops.div:        operator.truediv,
    ops.neg:        operator.neg,
    ops.abs:        abs,
    ops.pow:        lambda a, b: a.intrinsic("pow", b),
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
    ops.maximum:    lambda a, b: ((b > a) | b.differs(b)).pick(b, a),
    ops.minimum:    lambda a, b: ((b < a) | b.differs(b)).pick(b, a),
    ops.where:      lambda condition, a, b: condition.differs(0.0).pick(a, b),
    ops.dot:        _dot,
    ops.identity:   lambda x: x,
    ops.times:      lambda a, b: (a.differs(0.0) | b.differs(b)).pick(a * b, a),
    ops.step:       lambda x: (x > 0.0).pick(1.0, _relu(x)),
    ops.sign:       lambda x: (x > 0.0).pick(1.0, (x < 0.0).pick(-1.0, x)),
    ops.wins:       _wins,
    ops.equal:      lambda a, b: a.equals(b).pick(1.0, 0.0),
    graph.less:     lambda a, b: (a < b).pick(1.0, 0.0),
    graph.at_most:  lambda a, b: (a <= b).pick(1.0, 0.0),
}
# fmt: on
