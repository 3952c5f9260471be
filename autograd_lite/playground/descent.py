"""What a gradient is good for: predicting a nudge, and stepping downhill."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from autograd_lite.backprop.numbers import number_text, show_factor, with_signs
from autograd_lite.engine.rows import flatten, nested, shape_of
from autograd_lite.engine.value import Value
from autograd_lite.formula import Formula
from autograd_lite.playground.inputs import LARGEST, MOST_WORK
from autograd_lite.typeset.names import as_unicode

MOST_STEPS = 20  # in one request; the page asks again and again, and draws in between
RUNAWAY = 1e6  # a loss that is this many times its starting size will not come back


class Point:
    """The loss and its gradients at one setting of the inputs."""

    def __init__(self, formula: Formula, values: Mapping[str, Any]) -> None:
        graph = formula.build(values, MOST_WORK)
        graph.root.backward()
        self.values = dict(values)
        self.loss = graph.root.data
        self.loss_name = as_unicode(graph.root.label or "The result")
        self._inputs = graph.inputs

    def entries(self, name: str) -> list[Value]:
        """The nodes of one input, row by row."""
        return flatten(self._inputs[name])

    def stepped(self, weights: list[str], rate: float) -> dict[str, Any]:
        """The inputs after θ ← θ − α ∂L/∂θ, for all the weights at once."""
        values = dict(self.values)
        for name in weights:
            moved = [node.data - rate * node.grad for node in self.entries(name)]
            values[name] = nested(moved, shape_of(values[name]))
        return values


def nudge(
    formula: Formula, values: Mapping[str, Any], name: str, index: int, was: float
) -> list[tuple[str, str]]:
    """One entry `was` another number. What its gradient predicted, and what the loss did."""
    old = flatten(values[name])
    amount, old[index] = old[index] - was, was
    before = Point(formula, {**values, name: nested(old, shape_of(values[name]))})
    after = Point(formula, values)
    node = before.entries(name)[index]
    return [
        (
            f"{as_unicode(node.label or name)} was nudged",
            f"{number_text(was)} → {number_text(was + amount)}",
        ),
        ("gradient × nudge", f"{number_text(node.grad)} × {_factor(amount)}"),
        ("predicts", number_text(node.grad * amount)),
        (f"{after.loss_name} moved by", number_text(after.loss - before.loss)),
    ]


def descend(
    formula: Formula,
    values: Mapping[str, Any],
    weights: list[str],
    rate: float,
    steps: int,
    losses: list[float],
) -> dict[str, Any]:
    """Take steps of gradient descent, and stop early if it diverges.

    `losses` are those of the run so far, at this rate. The answer has the new inputs and losses,
    a warning if it is going badly, and the arithmetic of the last step.
    """
    before = point = Point(formula, values)
    losses = list(losses)
    stop = _obstacle(point, weights, rate)
    for _ in range(min(steps, MOST_STEPS)):
        if stop:
            break
        moved = point.stepped(weights, rate)
        is_finite = all(
            abs(number) < LARGEST for name in weights for number in flatten(moved[name])
        )
        after = Point(formula, moved) if is_finite else None
        if after is None or not math.isfinite(after.loss):
            result = (
                "overflow" if after is None else f"make {point.loss_name} {number_text(after.loss)}"
            )
            stop = f"It diverges: the next step would {result}. Try a smaller rate."
            break
        before, point = point, after
        losses = [*(losses or [before.loss]), point.loss]
        stop = _runaway(point.loss_name, losses) or _obstacle(point, weights, rate)
    return {
        "values": point.values,
        "losses": losses,
        "warning": stop or _overshoot(point.loss_name, losses),
        "stopped": bool(stop),
        "working": [] if before is point else list(_arithmetic(before, weights, rate)),
    }


def _obstacle(point: Point, weights: list[str], rate: float) -> str:
    if not weights:
        return "Tick at least one input as a weight, for gradient descent to change."
    if not rate > 0:
        return "The rate must be a number above 0, such as 0.1."
    gradients = [node.grad for name in weights for node in point.entries(name)]
    if not all(map(math.isfinite, [point.loss, *gradients])):
        return f"{point.loss_name} or a gradient is not finite here, so there is no way down."
    return ""


def _arithmetic(point: Point, weights: list[str], rate: float) -> Iterator[tuple[str, str]]:
    for name in weights:
        for node in point.entries(name):
            new = node.data - rate * node.grad
            terms = f"{number_text(node.data)} − {number_text(rate)} × {_factor(node.grad)}"
            yield as_unicode(node.label or name), f"← {terms} = {number_text(new)}"


def _runaway(name: str, losses: list[float]) -> str:
    if abs(losses[-1]) < RUNAWAY * (abs(losses[0]) + 1):
        return ""
    if all(after < before for before, after in pairwise(losses)):
        return f"{name} falls without end: it has no lowest point for descent to find."
    return (
        "The rate is too large: each step overshoots, and it diverges. Undo, and try a smaller one."
    )


def _overshoot(name: str, losses: list[float]) -> str:
    if len(losses) < 2:
        return ""
    noise = 1e-6 * max(map(abs, losses))
    rises = sum(after > before + noise for before, after in pairwise(losses[-20:]))
    if rises >= 4:
        return f"{name} does not settle: the steps overshoot, and may diverge. Try a smaller rate."
    if losses[-1] > min(losses[0], losses[-2]) + noise:
        return f"{name} went up: a step overshot. A rate this large may diverge."
    if losses[-1] == losses[0]:
        return f"{name} did not move: the gradients are 0, or the steps jump across the valley."
    return ""


def _factor(number: float) -> str:
    return with_signs(show_factor(number))
