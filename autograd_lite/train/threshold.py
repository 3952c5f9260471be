"""Where a trained model's one output changes from the first class to the second."""

from collections.abc import Collection
from math import isclose
from typing import Any

from autograd_lite.calculus.sweeps import gradients
from autograd_lite.engine.rows import is_row
from autograd_lite.engine.value import Value
from autograd_lite.train.task import Task


def decision_threshold(task: Task) -> float | None:
    """Halfway between the two labels, if the loss was a squared error. Otherwise it is unknown."""
    examples = task.examples.items()
    if not examples or not all(_is_squared_error(target, *rest) for target, rest in examples):
        return None
    labels = set()
    for [label] in task.targets:
        labels.add(float(label))
        if len(labels) > 2:
            return None
    return sum(labels) / 2 if len(labels) == 2 else None


def _is_squared_error(target: Any, output: Any, loss: Value) -> bool:
    """However such a loss is written, its slope is the error, or twice the error."""
    if isinstance(output, Collection) and is_row(output) and len(output) == 1:
        [output] = output
    if not isinstance(output, Value):
        return False
    error = (output - target).data
    [slope] = gradients(loss, [output])
    # A compiled loop saw one row only, but its target is a node, whose slope must be the opposite.
    if isinstance(target, Value) and not isclose(gradients(loss, [target])[0], -slope):
        return False
    return isclose(slope, error) or isclose(slope, 2 * error)
