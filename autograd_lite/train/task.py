"""What the eager and the compiled training loops have in common."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.floats import starts_trouble
from autograd_lite.engine.functions import mean
from autograd_lite.engine.value import Value, clock, topological_order
from autograd_lite.engine.walks import reachable
from autograd_lite.nn.accuracy import with_hits
from autograd_lite.nn.data import Rows, in_row, read_row
from autograd_lite.nn.module import Module
from autograd_lite.nn.optimizers import Optimizer
from autograd_lite.train.history import History
from autograd_lite.train.progress import Progress

KEY_BYTES = 4


@dataclass
class Task:
    """One call of `fit`, with its arguments checked."""

    model: Any
    loss: Callable[[Any, Any], Value]
    optimizer: Any
    parameters: list[Value]
    inputs: Rows
    targets: Rows
    validation: tuple[Rows, Rows] | None
    epochs: int
    batch_size: int
    shuffler: Any  # a source of random numbers, or None to keep the rows in order
    progress: Progress
    history: History = field(default_factory=History)
    began: int = field(default_factory=lambda: next(clock))
    # For each of the first few targets, an output and its loss: they show what kind of loss it is.
    examples: dict[Any, tuple[Any, Value]] = field(default_factory=dict)

    def shuffle_keys(self, epochs: int) -> bytes:
        """A 32-bit key for each row in each epoch. Both loops sort the rows by these, stably."""
        keys: bytes = self.shuffler.randbytes(KEY_BYTES * len(self.inputs) * epochs)
        return keys

    def measure(self, cells: list[Any]) -> list[Any]:
        """The loss of a row, given as its inputs and then its targets.

        With a validation set and a loss that classifies, the share of right answers follows it.
        """
        width = len(self.inputs[0])
        target = cells[width] if len(cells) == width + 1 else cells[width:]
        output = self.model(cells[:width])
        hits: list[Any] = []
        if self.validation is None:
            loss = self.loss(output, target)
        else:
            loss, hits = with_hits(self.loss, output, target)
        if not isinstance(loss, Value):
            raise TypeError(f"the loss must be a Value, not {type(loss).__name__}")
        if len(self.examples) < 2 and not isinstance(target, list):
            self.examples.setdefault(target, (output, loss))
        return [loss, mean(hits)] if hits else [loss]

    def measure_row(self, i: int, validation: tuple[Rows, Rows] | None = None) -> list[Any]:
        """`measure` of training row `i`, or of that row of the validation set."""
        inputs, targets = validation or (self.inputs, self.targets)
        try:
            return self.measure(read_row(inputs, i) + read_row(targets, i))
        except ValueError as error:
            raise in_row(error, i, "validation row" if validation else "row") from error

    def row_loss(self, i: int) -> Value:
        """The loss of training row `i`."""
        loss: Value = self.measure_row(i)[0]
        return loss

    def end_epoch(self, means: Sequence[float], validation: Sequence[float] | None = None) -> None:
        """Add an epoch to the history. Each argument is the mean of `measure` over the rows."""
        history = self.history
        history.losses.append(means[0])
        history.accuracies += means[1:]
        if validation is not None:
            history.validation_losses.append(validation[0])
            history.validation_accuracies += validation[1:]

    def refuse_untrainable(self, roots: Iterable[Value], step_began: int) -> None:
        """Refuse a loss that uses, from before this step, something that training cannot move."""
        found, seen, old = list(roots), set(), []
        for node in found:  # `reachable`, written out to pass over the weights: every step runs it
            if node.born < step_began:
                old.append(node)
            elif node.op is not ops.detach:
                for parent in node.parents:
                    is_notable = parent.parents or self.began < parent.born < step_began
                    if is_notable and parent not in seen:
                        seen.add(parent)
                        found.append(parent)
        if old:
            self._refuse_old_results([node for node in old if node.parents])
            leaves = (node for node in old if node.op in (ops.input, ops.parameter))
            self._refuse_late_weights({leaf for leaf in leaves if leaf.born > self.began})

    def _refuse_old_results(self, results: list[Value]) -> None:
        trained = set(self.parameters if results else ())
        if not trained.isdisjoint(reachable(results, _followed)):
            result = next(r for r in results if not trained.isdisjoint(reachable([r], _followed)))
            raise ValueError(
                "the loss uses a Value that was computed from the parameters in an earlier "
                f"step or before fit began ({result.label or result.op.name + ' node'}), "
                "so it cannot follow them as they change. Compute it inside the model's "
                "call or the loss, or keep its .data if it is meant to stay fixed"
            )

    def _refuse_late_weights(self, late: set[Value]) -> None:
        if late and isinstance(self.model, Module) and isinstance(self.optimizer, Optimizer):
            for name, weight in self.model.named_parameters():
                if weight in late:
                    raise ValueError(
                        f"the model made {name} after the optimiser was made, so it would never "
                        "be trained. Make it in __init__, or call the model on the rows first. "
                        "If it is no weight, store a plain number"
                    )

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


def _followed(node: Value) -> tuple[Value, ...]:
    """The parents that a gradient goes back to."""
    return () if node.op is ops.detach else node.parents


def _origin(root: Value) -> str:
    for node in topological_order(root):
        inputs = [parent.data for parent in node.parents]
        if inputs and starts_trouble(inputs, node.data):
            shown = ", ".join(f"{number:.4g}" for number in inputs[:4])
            return f", which began at {node.op.name}({shown}{', ...' * (len(inputs) > 4)})"
    return ""
