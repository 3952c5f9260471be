"""What counts as a right answer. `check` and the quiz page both go by these intervals."""

import math

Intervals = list[list[float]]

TOLERANCE = 0.01
_HAIR = 1e-12  # so that rounding in the last bit never decides a mark


def accepted(number: float) -> Intervals:
    """The answers that pass for `number`: within 1%, or it rounded to two significant digits.

    >>> [passes(answer, accepted(0.1966)) for answer in (0.195, 0.2, 0.199, 0.19)]
    [True, True, False, False]
    """
    # A tie such as 0.125 may be rounded either way.
    rounded = sorted({float(f"{number * (1 + side):.2g}") for side in (-_HAIR, _HAIR)})
    near = _around(number, TOLERANCE + _HAIR)
    return [near, *(_around(point, _HAIR) for point in rounded if not passes(point, [near]))]


def passes(answer: float, intervals: Intervals) -> bool:
    """Whether the answer lies in one of the intervals. Only nan passes for nan."""
    return any(
        low <= answer <= high or (math.isnan(answer) and math.isnan(low)) for low, high in intervals
    )


def _around(number: float, share: float) -> list[float]:
    return sorted([number * (1 - share), number * (1 + share)])
