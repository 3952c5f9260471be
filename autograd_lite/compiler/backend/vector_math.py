"""exp, log, tanh, sin and cos on whole vectors, to within a few units in the last place.

The C library takes one number at a time. Each function here shrinks its argument into a small
range without branching, sums a Taylor series there, and undoes the shrinking.
"""

import math
import struct
from collections.abc import Callable, Sequence
from decimal import Context
from fractions import Fraction
from functools import wraps
from math import factorial, inf, nan

from autograd_lite.compiler.backend.ir import Code, Operand, Reg

LN_2 = Fraction(Context(prec=50).ln(2))
HALF_PI = Fraction("3.14159265358979323846264338327950288419716939937510") / 2

# Adding this rounds to a whole number, which is then found in the sum's lowest bits.
ROUNDER = 1.5 * 2**52
FRACTION_BITS = 52
EXPONENT_BIAS = 1023

# Past this, `_reduce` would lose digits, and the C library takes over.
LARGEST_ANGLE = 1e5
# Below this, the series need no help.
SMALL_ANGLE = math.pi / 3

Function = Callable[[Reg], Reg]


def _subroutine(body: Function) -> Function:
    """Write the function once per module and width, and call it wherever it is used."""

    @wraps(body)
    def call(x: Reg) -> Reg:
        name = f"{body.__name__}.{x.lanes}"
        if name not in x.code.module:
            code = Code(x.code.module, name, (x.kind, x.lanes))
            code.finish(body(code.params[0]))
        return x.call(name)

    return call


@_subroutine
def exp(x: Reg) -> Reg:
    """e ** x = 2 ** n × e ** r."""
    is_zero = x < -746.0  # as under a mask. Getting there by underflow would be slow
    n, rest = _exp_parts(_at_most(is_zero.pick(0.0, x), 710.0))
    half = n >> 1  # 2 ** n itself may be out of range when the result is not
    return is_zero.pick(0.0, (rest + 1.0) * _two_to(half) * _two_to(n - half))


@_subroutine
def tanh(x: Reg) -> Reg:
    """t / (t + 2), where t = e ** 2|x| − 1 is formed without cancellation."""
    n, rest = _exp_parts(_at_most(abs(x), 20.0) * 2.0)
    scale = _two_to(n)
    t = rest.times_plus(scale, scale - 1.0)
    return (t / (t + 2.0)).intrinsic("copysign", x)


@_subroutine
def log(x: Reg) -> Reg:
    """n log 2 + log(1 + f), where x = 2 ** n × (1 + f) and 1 + f is between √½ and √2."""
    subnormal = x < 2.0**-1022
    bits = subnormal.pick(x * 2.0**54, x).cast("bitcast", "i64")
    exponent = (bits - _bits(math.sqrt(0.5))) >> FRACTION_BITS
    f = (bits - (exponent << FRACTION_BITS)).cast("bitcast", "double") - 1.0
    n = (exponent + _bits(ROUNDER)).cast("bitcast", "double") - ROUNDER - subnormal.pick(54.0, 0.0)
    s = f / (f + 2.0)  # log(1 + f) = 2s + 2s³/3 + ..., and 2s = f − sf
    square = s * s
    tail = square * _polynomial(square, [2 / k for k in range(3, 23, 2)])
    result = s.times_plus(tail - f, f)
    for piece in reversed(_pieces(LN_2, 2)):
        result = n.times_plus(piece, result)
    return (x > 0.0).pick((x < inf).pick(result, x), x.equals(0.0).pick(-inf, nan))


def log1p(x: Reg) -> Reg:
    """log(1 + x), corrected for what rounding 1 + x lost."""
    rounded = x + 1.0
    lost = ((rounded > 0.0) & (rounded < inf)).pick((x - (rounded - 1.0)) / rounded, 0.0)
    return rounded.equals(1.0).pick(x, log(rounded) + lost)


@_subroutine
def sin(x: Reg) -> Reg:
    """The sine."""
    return _wave(x, "sin", 0)


@_subroutine
def cos(x: Reg) -> Reg:
    """The sine, a quarter turn on."""
    return _wave(x, "cos", 1)


def _wave(x: Reg, name: str, ahead: int) -> Reg:
    if x.lanes == 1:  # a simulation waits for each sine in turn, and most angles are small
        x.code.return_if(abs(x) < SMALL_ANGLE, lambda: (_cosine if ahead else _sine)(x))
    quarters, r = _reduce(x, HALF_PI, 3)
    quarters += ahead
    size = (quarters & 1).equals(0).pick(_sine(r), _cosine(r))
    result = (quarters & 2).equals(0).pick(size, -size)
    large = abs(x) > LARGEST_ANGLE
    x.code.return_if(large.any(), lambda: large.pick(x.intrinsic(name), result))
    return result


def _sine(x: Reg) -> Reg:
    square = x * x
    series = _polynomial(square, [(-1) ** k / factorial(2 * k + 3) for k in range(8)])
    return series.times_plus(-x.times_plus(square, 0.0), x)  # + 0 keeps the sign of sin(−0)


def _cosine(x: Reg) -> Reg:
    square = x * x
    series = _polynomial(square, [(-1) ** k / factorial(2 * k + 2) for k in range(9)])
    return series.times_plus(-square, 1.0)


def _exp_parts(x: Reg) -> tuple[Reg, Reg]:
    """n and e ** r − 1, where x = n log 2 + r."""
    n, r = _reduce(x, LN_2, 2)
    return n, _polynomial(r, [1 / factorial(k) for k in range(2, 14)]).times_plus(r * r, r)


def _reduce(x: Reg, period: Fraction, pieces: int) -> tuple[Reg, Reg]:
    """The whole number n and the small r for which x = n × period + r (Cody and Waite's method)."""
    shifted = x.times_plus(float(1 / period), ROUNDER)
    n = shifted - ROUNDER
    for piece in _pieces(period, pieces):
        x = (-n).times_plus(piece, x)
    return shifted.cast("bitcast", "i64") - _bits(ROUNDER), x


def _pieces(number: Fraction, count: int) -> list[float]:
    """Positive floats that add up to `number`. All but the last are short: n × piece is exact."""
    if count == 1:
        return [float(number)]
    unit = Fraction(2) ** (math.frexp(number)[1] - 36)
    return [float(number - number % unit), *_pieces(number % unit, count - 1)]


def _polynomial(x: Reg, coefficients: Sequence[Operand]) -> Reg:
    """c0 + c1 x + c2 x² + ..., in pairs that the processor can work on at once (Estrin's way)."""
    pairs = zip(coefficients[::2], coefficients[1::2], strict=False)
    halved = [x.times_plus(high, low) for low, high in pairs]
    if len(coefficients) % 2:
        halved.append(x.like(coefficients[-1]))
    return halved[0] if len(halved) == 1 else _polynomial(x * x, halved)


def _at_most(x: Reg, limit: float) -> Reg:
    return (x > limit).pick(limit, x)


def _two_to(n: Reg) -> Reg:
    return ((n + EXPONENT_BIAS) << FRACTION_BITS).cast("bitcast", "double")


def _bits(number: float) -> int:
    return int.from_bytes(struct.pack(">d", number))
