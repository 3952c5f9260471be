"""Plain float64 arithmetic that answers nan or ±inf, as IEEE 754 does, where Python would raise."""

import math
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf, nan
from numbers import Real
from typing import Any


def as_float(number: Any) -> float | None:
    """A real number of any type as a float, and None for anything else."""
    if isinstance(number, (float, int, Real)):
        return float(number)
    # NumPy's bool, and arrays with no dimensions. A masked cell would read as 0.
    if getattr(number, "shape", None) == () and not getattr(number, "mask", False):
        item = number.item()
        return float(item) if isinstance(item, Real) else None
    return None


def real(data: object) -> float:
    """A plain real number as a float. Anything else is refused."""
    number = float(data) if type(data) is int else as_float(data)
    if number is None:
        hint = "; use its .data for the number" if hasattr(data, "local_grads") else ""
        raise TypeError(
            "expected one real number (an int, float, bool, Fraction or NumPy scalar), "
            f"not {type(data).__name__}{hint}"
        )
    return number


def divide(a: float, b: float) -> float:
    """a / b."""
    return a / b if b else a * math.copysign(inf, b)


def power(a: float, b: float) -> float:
    """a ** b, never complex."""
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        if a < 0 and b % 1:
            return nan
        return math.copysign(inf, a) if b % 2 == 1 else inf


def times(a: float, b: float) -> float:
    """a × b, except that 0 × inf is 0."""
    return a * b if a or math.isnan(b) else a


def extended(function: Callable[[float], float], pole: float = nan) -> Callable[[float], float]:
    """A function of `math` that gives ±inf on overflow, −inf at `pole`, and nan off its domain."""

    def never_raising(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.copysign(inf, function(math.copysign(1.0, x)))
        except ValueError:
            return -inf if x == pole else nan

    return never_raising


def largest(*xs: float) -> float:
    """The largest number, or nan if there is one."""
    return nan if any(map(math.isnan, xs)) else max(xs)


def sigmoid(x: float) -> float:
    """1 / (1 + e ** −x), with no overflow."""
    small = math.exp(-abs(x))
    return (1.0 if x >= 0 else small) / (1.0 + small)


def softplus(x: float) -> float:
    """log(1 + e ** x), with no overflow."""
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


def logsumexp(*xs: float) -> float:
    """log Σ e ** x, with no overflow."""
    if any(map(math.isnan, xs)):
        return nan
    *rest, top = sorted(xs)
    return top if math.isinf(top) else top + math.log1p(sum(math.exp(x - top) for x in rest))


_quiet = ContextVar("quiet", default=False)


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back `warn_if_new`. Slopes are worked out like this: an infinite one is no error."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def starts_trouble(inputs: Sequence[float], result: float) -> bool:
    """Whether this is where a nan or an infinity began, rather than one passing through."""
    if math.isnan(result):
        return not any(map(math.isnan, inputs))
    return math.isinf(result) and all(map(math.isfinite, inputs))


def warn_if_new(name: str, inputs: Sequence[float], result: float) -> None:
    """Warn, at the user's own line, when a nan or an infinity begins here."""
    if _quiet.get() or not starts_trouble(inputs, result):
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("autograd_lite."):
        level, frame = level + 1, frame.f_back
    shown = ", ".join(map(repr, inputs[:6])) + (", ..." if len(inputs) > 6 else "")
    warnings.warn(f"{name}({shown}) is {result}", RuntimeWarning, stacklevel=level)
