"""Which answers pass for a number. `check` and the quiz's page both go by these windows."""

import math
from collections.abc import Iterable
from typing import NamedTuple

TOLERANCE = 0.01
_HAIR = 1e-12  # so that rounding in the last bit never decides a mark


class Window(NamedTuple):
    """The numbers from `low` to `high`. If `grid` is not 0, only its multiples among them."""

    low: float
    high: float
    grid: float = 0.0


def passes(answer: float, windows: Iterable[Window]) -> bool:
    """Whether the answer lies in one of the windows. Only nan passes for nan."""
    return any(
        (low <= answer <= high and is_multiple(answer, grid))
        or (math.isnan(answer) and math.isnan(low))
        for low, high, grid in windows
    )


def is_multiple(number: float, grid: float) -> bool:
    """Whether the number is on the grid, as 0.25 is on that of 0.01. All are on that of 0."""
    return not grid or (math.isfinite(number) and abs(math.remainder(number, grid)) < 1e-7 * grid)


def within(number: float, share: float) -> Window:
    """The numbers that differ from this one by at most a share of it."""
    return Window(*sorted([number * (1 - share - _HAIR), number * (1 + share + _HAIR)]))


def accepted(number: float, tolerance: float = TOLERANCE) -> list[Window]:
    """The right answers: within the tolerance, or unless it is under 1%, to two significant digits.

    >>> [passes(answer, accepted(0.1966)) for answer in (0.195, 0.2, 0.199, 0.19)]
    [True, True, False, False]
    """
    # A tie such as 0.125 may be rounded either way.
    ties = {float(f"{number * (1 + side):.2g}") for side in (-_HAIR, _HAIR)}
    short = [within(point, 0) for point in sorted(ties) if tolerance >= TOLERANCE]
    return [within(number, tolerance), *short]


def written(number: float, tolerance: float) -> list[Window]:
    """How a student may write a result: within the tolerance, or to two, three or four decimals."""
    rounded = (
        Window(number - u / 2 - _HAIR, number + u / 2 + _HAIR, u) for u in (1e-2, 1e-3, 1e-4)
    )
    return [within(number, tolerance), *rounded]
