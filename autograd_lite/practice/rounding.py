"""What a method gives when it rounds as it goes.

Each number is carried as an interval that holds it both rounded and not, so one pass covers a
student who rounds in any of the places. Exact numbers stay exact, and get no leeway.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autograd_lite.backprop.edges import Edge, softmax_position
from autograd_lite.backprop.neurons import ACTIVATIONS
from autograd_lite.backprop.steps import Step
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value
from autograd_lite.practice.replay import Method
from autograd_lite.practice.tolerance import Window, written

# In units of the last decimal. The same products in another order may tip a number that is nearly
# a tie, and by hand σ and softmax are themselves worked out from rounded exponentials.
_NEARLY_A_TIE, _FROM_EXPONENTIALS = 0.1, 0.4
_EXPONENTIAL = {ops.sigmoid, ops.softmax, ops.cross_entropy, ops.logsumexp}
# Beside a kink or a pole an interval holds almost anything, so only this share of an answer, and a
# few units more for a round one, may be put down to rounding in any place.
_MOST_DRIFT, _MOST_DRIFT_IF_ROUND, _FEW_UNITS = 0.03, 0.15, 5
_FEW_OPERANDS = 12


@dataclass(slots=True)
class Interval:
    """A number that is known only to lie from `low` to `high`."""

    low: float
    high: float

    @staticmethod
    def around(numbers: Iterable[float]) -> "Interval":
        """The smallest interval that holds these numbers."""
        ordered = sorted(numbers)
        return Interval(ordered[0], ordered[-1])

    def __add__(self, other: "Interval | float") -> "Interval":
        other = _interval(other)
        return Interval(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "Interval") -> "Interval":
        a, b, c, d = self.low, self.high, other.low, other.high
        return Interval.around((a * c, a * d, b * c, b * d))

    def __abs__(self) -> float:
        return max(-self.low, self.high)


def _interval(number: Interval | float) -> Interval:
    return number if isinstance(number, Interval) else Interval(number, number)


class Habit(NamedTuple):
    """A student rounds these `parts` to a `unit`: `always`, or else in any of the places."""

    unit: float
    parts: tuple[str, ...]
    always: bool = False

    def apply(self, part: str, number: Interval, op: ops.Op | None = None) -> Interval:
        """The number after this habit. `part` says what it is, and `op` what made it."""
        if part not in self.parts or not math.isfinite(number.low + number.high):
            return number
        low, high = number.low / self.unit, number.high / self.unit
        if self.always:
            return _interval(round(low * (1 + 1e-12), 0) * self.unit)
        leeway = _FROM_EXPONENTIALS if op in _EXPONENTIAL else _NEARLY_A_TIE
        low, high = round(low - leeway, 0) * self.unit, round(high + leeway, 0) * self.unit
        return Interval(min(number.low, low), max(number.high, high))


_FORWARD = ("activations", "values", "products", "slopes")
_ALL = (*_FORWARD, "gradients")
HABITS = (
    *(Habit(unit, _ALL) for unit in (1e-3, 1e-2, 1e-4)),
    Habit(1e-3, _FORWARD),
    *(Habit(1e-2, _FORWARD[:k], True) for k in (1, 2, 3, 4)),
    *(Habit(1e-2, (*_FORWARD[:k], "slopes"), True) for k in (0, 2)),
)


class Rounding:
    """A graph's forward pass under each habit, worked out when it is first needed."""

    def __init__(self, walk: Walkthrough) -> None:
        self.walk = walk
        self._slopes: dict[Habit, dict[Edge, Interval]] = {}

    def slopes(self, habit: Habit) -> dict[Edge, Interval]:
        """Each edge's local derivative, as a student with this habit has it."""
        if habit not in self._slopes:
            with quietly():
                self._slopes[habit] = dict(self._forward(habit))
        return self._slopes[habit]

    def _forward(self, habit: Habit) -> Iterator[tuple[Edge, Interval]]:
        values = {node: _interval(node.data) for node in self.walk.order}
        for node in self.walk.inner:
            operands = [values[parent] for parent in self.walk.parents(node)]
            try:
                values[node], slopes = _operate(node, operands, habit)
            except (ValueError, ArithmeticError):  # a course's own operation, outside its domain
                slopes = list(map(_interval, self.walk.local_grads(node)))
            for position, slope in enumerate(slopes):
                yield (node, position), habit.apply("slopes", slope, node.op)


class Results:
    """What one method gives for each gradient, `exact` and under each habit of rounding."""

    def __init__(self, method: Method, rounding: Rounding) -> None:
        self.method, self._rounding = method, rounding
        self.exact: dict[Value, float] = method.replay()
        self._rounded: dict[Habit, dict[Value, Interval | float]] = {}

    def windows(self, node: Value) -> Iterator[Window]:
        """The numbers that rounding can make of this gradient."""
        exact = self.exact.get(node, math.nan)
        if not math.isfinite(exact):
            return
        yield from written(exact, 0)
        into = [(step.node, step.position) for step in self.method.steps if step.parent is node]
        for habit in HABITS:
            if habit not in self._rounded:
                self._rounded[habit] = self._replay(habit)
            found = _interval(self._rounded[habit][node])
            low, high, unit = found.low - 1e-12, found.high + 1e-12, habit.unit
            is_unmoved = math.isclose(found.low, exact) and math.isclose(found.high, exact)
            if is_unmoved or not math.isfinite(low + high):
                continue
            if habit.always:
                yield from written(found.low, 0.002)
            elif self.method.slip and unit < 1e-2:  # no credit hangs on this, so be lenient
                yield Window(low, high)
            elif "gradients" not in habit.parts:
                drift = _MOST_DRIFT * abs(exact)
                yield Window(max(low, exact - drift), min(high, exact + drift))
            else:
                drift = _MOST_DRIFT_IF_ROUND * abs(exact) + _FEW_UNITS * unit
                low, high = max(low, exact - drift), min(high, exact + drift)
                yield from (Window(low, high, grid) for grid in self._grids(into, habit))

    def _grids(self, into: Sequence[Edge], habit: Habit) -> set[float]:
        """A student who rounds gradients gives a round answer, or one times a round slope."""
        slopes = [self._rounding.slopes(habit)[edge] for edge in into]
        grids = {habit.unit}
        for ends in ([x.low for x in slopes], [x.high for x in slopes]):
            units = [round(end / habit.unit) for end in ends if abs(end) < 1e9]
            if (factor := math.gcd(*units) * habit.unit) >= 0.1:  # any finer, and all would pass
                grids.add(habit.unit * factor)
        return grids

    def _replay(self, habit: Habit) -> dict[Value, Interval | float]:
        slopes, slip = self._rounding.slopes(habit), self.method.slip

        def term(step: Step, so_far: Interval | float) -> Interval:
            edge, upstream = (step.node, step.position), _interval(so_far)
            local = slopes[edge]
            if not slip or edge not in slip.spoilt:
                return habit.apply("gradients", upstream * local)
            # A slip may use any of the step's numbers, so allow for the rounding of each.
            ends = (self.method.term(step, end) for end in (upstream.low, upstream.high))
            numbers = (step.local, step.parent.data, step.node.data)
            error = max(
                abs(math.remainder(x, habit.unit)) for x in (0, *numbers) if math.isfinite(x)
            )
            error = 0 if habit.always else 2 * error + abs(local + -step.local)
            error *= max(abs(upstream), 1 if "gradients" in habit.parts else 0)
            return habit.apply("gradients", Interval.around(ends) + Interval(-error, error))

        with quietly():
            return self.method.replay(term)


def _operate(
    node: Value, operands: Sequence[Interval], habit: Habit
) -> tuple[Interval, list[Interval]]:
    """A node's value, rounded, and its slopes, from operands that are intervals."""
    op = node.op
    if op is ops.dot:  # by hand, each product is written down
        weights, inputs, bias = ops.split_dot(operands)
        products = map(Interval.__mul__, weights, inputs)
        terms = [*(habit.apply("products", x) for x in products), *bias]
        out = habit.apply("values", sum(terms[1:], terms[0]))
        return out, [_interval(slope) for slope in op.partials(*operands, out)]
    if op is ops.softmax:
        op = _softmax(softmax_position(node))
    corners = _corners(operands)
    part = "activations" if node.op in (*ACTIVATIONS, *_EXPONENTIAL) else "values"
    out = habit.apply(part, Interval.around(op.forward(*xs) for xs in corners), node.op)
    slopes = [op.partials(*xs, end) for xs in corners for end in {out.low, out.high}]
    return out, [Interval.around(column) for column in zip(*slopes, strict=True)]


def _corners(operands: Sequence[Interval]) -> set[tuple[float, ...]]:
    """Where a result is least and greatest: with all operands at one end, or all but one."""
    lows, highs = tuple(x.low for x in operands), tuple(x.high for x in operands)
    corners = {lows, highs}
    for k in range(len(operands) if len(operands) <= _FEW_OPERANDS else 0):
        corners |= {(*lows[:k], highs[k], *lows[k + 1 :]), (*highs[:k], lows[k], *highs[k + 1 :])}
    return corners


def _softmax(index: int) -> ops.Op:
    """One output of a softmax, as the one operation on its logits that students know."""

    def partials(*logits_and_out: float) -> tuple[float, ...]:
        *logits, out = logits_and_out
        return tuple(
            -out * slope for slope in ops.cross_entropy.partials(float(index), *logits, out)[1:]
        )

    return ops.Op("softmax", "", lambda *logits: ops.shares(logits, ops.div)[index], partials)
