"""Finite differences that choose their own step, and say how far they can be trusted."""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

from autograd_lite.calculus.sweeps import sweep_back
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value, topological_order

TOLERANCE = 1e-5  # relative; a hundredth of the 0.1% error that must be caught
# No round numbers, or two steps in a row could both be whole periods of the function.
FIRST_STEP = math.e / 400
SHRINK = math.e**2


class Estimate(NamedTuple):
    """A central difference and a bound on its error.

    `jump` is the change of slope at a kink, and is infinite where the value itself jumps.
    """

    slope: float
    error: float
    jump: float = 0.0

    def allows(self, claimed: float) -> bool:
        """Whether `claimed` fits; at a kink, whether it lies between the slopes on either side."""
        room = TOLERANCE * abs(self.slope) + self.error + abs(self.jump) / 2 * (1 + TOLERANCE)
        return math.isfinite(claimed + self.jump) and abs(claimed - self.slope) <= room


UNKNOWN = Estimate(math.nan, math.inf)


def rounding_noise(output: Value) -> float:
    """How far rounding can move the output: each node's last bit, times its effect there."""
    order = topological_order(output)
    effects = sweep_back(output, order, order, on_nodes=False)
    sizes = (abs(node._data * effect) for node, effect in zip(order, effects, strict=True))
    return 4 * sys.float_info.epsilon * sum(filter(math.isfinite, sizes))


def nudge(evaluate: Callable[[], float], leaf: Value, centre: float, noise: float) -> Estimate:
    """The slope of `evaluate()`, which is now `centre`, as `leaf` is moved a little each way.

    The step shrinks until two in a row agree, or until `noise` swamps the difference. The gap
    between the one-sided slopes shrinks with the step where the function is smooth, and stays at
    a kink.
    """
    x = leaf.data
    step = max(abs(x), 1.0) * FIRST_STEP
    smallest = max(min(abs(x) or 1.0, 1.0) / 2**40, 4 * math.ulp(x))
    smooth = kink = UNKNOWN
    last_slope = last_gap = math.nan
    while step >= smallest and noise / step < smooth.error:
        left, right = (_secant(evaluate, leaf, centre, x + way * step) for way in (-1, 1))
        slope, gap = (left + right) / 2, right - left
        blur = (noise + math.ulp(0.0)) / step + 4 * math.ulp(max(abs(left), abs(right)))
        error = abs(slope - last_slope) + blur
        if abs(gap) <= abs(last_gap) / 4 + 4 * blur:
            if error < smooth.error and (not kink.jump or 16 * blur < abs(kink.jump)):
                smooth, kink = Estimate(slope, error), UNKNOWN
            if smooth.error <= TOLERANCE * abs(smooth.slope) or slope == last_slope:
                break
        elif abs(gap) > 16 * blur and math.isfinite(error):
            breaks = abs(gap) > SHRINK / 2 * abs(last_gap)
            kink = Estimate(slope, error + abs(gap - last_gap), math.inf if breaks else gap)
            smooth = UNKNOWN  # longer steps agreed only by chance
        last_slope, last_gap, step = slope, gap, step / SHRINK
    return kink if kink.jump else smooth


def _secant(evaluate: Callable[[], float], leaf: Value, centre: float, moved: float) -> float:
    x = leaf.data
    try:
        leaf.data = moved
        with quietly():  # a step may leave the domain; a shorter one follows
            return (evaluate() - centre) / (moved - x)
    finally:
        leaf.data = x
