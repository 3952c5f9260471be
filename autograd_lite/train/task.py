"""What the eager and the compiled training loops have in common."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from autograd_lite.engine.floats import starts_trouble
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.train.data import Table, read_row
from autograd_lite.train.history import History
from autograd_lite.train.progress import Report

KEY_BYTES = 4


@dataclass
class Task:
    """One call of `fit`, with its arguments checked."""

    model: Any
    loss: Callable[[Any, Any], Value]
    optimizer: Any
    parameters: list[Value]
    inputs: Table
    targets: Table
    epochs: int
    batch_size: int
    shuffler: Any  # a source of random numbers, or None to keep the rows in order
    report: Report
    history: History = field(default_factory=History)

    def shuffle_keys(self, epochs: int) -> bytes:
        """A 32-bit key for each row in each epoch. Both loops sort the rows by these, stably."""
        keys: bytes = self.shuffler.randbytes(KEY_BYTES * len(self.inputs) * epochs)
        return keys

    def row_loss(self, i: int, cells: list[Any] | None = None) -> Value:
        """The loss of row `i`. `cells` can stand in for its inputs followed by its targets."""
        cells = cells or read_row(self.inputs, i) + read_row(self.targets, i)
        width = len(self.inputs[0])
        target = cells[width] if len(cells) == width + 1 else cells[width:]
        try:
            result = self.loss(self.model(cells[:width]), target)
        except ValueError as error:
            raise ValueError(f"row {i}: {error}") from error
        if not isinstance(result, Value):
            raise TypeError(f"the loss must be a Value, not {type(result).__name__}")
        return result

    def require_finite_loss(self, batch_loss: float, batch: Iterable[int]) -> None:
        """Stop training if the loss of these rows is not finite, and say where that began."""
        if not math.isfinite(batch_loss):
            losses = (loss for loss in map(self.row_loss, batch) if not math.isfinite(loss.data))
            origin = next(map(_origin, losses), "")
            raise self._diverged(f"the loss is {batch_loss}{origin}")

    def require_finite_weights(self, weights: Iterable[float]) -> None:
        """Stop training if one of the parameters' next weights is not finite."""
        for p, weight in zip(self.parameters, weights, strict=True):
            if not math.isfinite(weight):
                name = p.label or "a weight"
                raise self._diverged(f"the gradient {p.grad:.4g} would make {name} {weight}")

    def _diverged(self, cause: str) -> FloatingPointError:
        return FloatingPointError(
            f"training stopped in epoch {len(self.history.losses) + 1}: {cause}. The usual cause "
            "is a learning rate that is too large, or inputs that need scaling. The model keeps "
            "its last finite weights"
        )


def _origin(root: Value) -> str:
    for node in topological_order(root):
        inputs = [parent.data for parent in node.parents]
        if inputs and starts_trouble(inputs, node.data):
            shown = ", ".join(f"{number:.4g}" for number in inputs[:4])
            return f", which began at {node.op.name}({shown}{', ...' * (len(inputs) > 4)})"
    return ""
