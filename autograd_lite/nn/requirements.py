"""Checks on a class, a label or an index, which must hold in compiled code too."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from autograd_lite.engine.value import Scalar, lift

Requirement = tuple[Scalar, Callable[[Any], Any], str]

# The compiler sees a loss run on one row only. It collects the checks here, to make on the others.
requirements = ContextVar[list[Requirement] | None]("requirements", default=None)


def require(target: Scalar, allowed: Callable[[Any], Any], rule: str) -> None:
    """Raise unless the target is allowed. `allowed` works on a float and on a whole array."""
    number = lift(target)._data
    if not allowed(number):
        raise ValueError(f"{rule}, but got {number:.15g}")
    if (collected := requirements.get()) is not None:
        collected.append((target, allowed, rule))


def require_index(index: Scalar, count: int, what: str) -> None:
    """Raise unless it picks one of `count` things. `what` begins the message."""
    rule = f"{what} is a whole number from 0 to {count - 1}"
    require(index, lambda k: (k >= 0) & (k < count) & (k % 1 == 0), rule)
