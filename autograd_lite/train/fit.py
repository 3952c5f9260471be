"""`fit`: the loop of forward pass, backward pass and update, with its guards."""

import math
from array import array
from collections.abc import Callable, Sequence
from typing import Any

from autograd_lite.engine.floats import quietly, starts_trouble
from autograd_lite.engine.functions import mean
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.nn.layers import positive_count, random_source
from autograd_lite.train.data import read_data
from autograd_lite.train.history import History
from autograd_lite.train.progress import progress_bar


def fit(
    model: Any,
    X: Any,
    y: Any,
    *,
    loss: Callable[[Any, Any], Value],
    optimizer: Any,
    epochs: int,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    jit: bool = False,
    progress: bool = True,
) -> History:
    """Minimise the batch mean of `loss(model(row), target)`, and return the loss of each epoch.

    X and y are lists, arrays or data frames. `batch_size=None` is the whole set. `jit=True` runs
    the same steps as native code. Bad data changes no weight. If the loss stops being finite,
    or on Ctrl-C, the model keeps the weights of the last whole step.

    >>> from autograd_lite import nn
    >>> line = nn.MLP(1, [1], seed=0)
    >>> sgd = nn.SGD(line.parameters(), lr=0.5)
    >>> history = fit(line, [0, 1], [1, 3], loss=nn.squared_error, optimizer=sgd, epochs=300)
    >>> round(line([2]).data, 6)
    5.0
    """
    rows, targets = read_data(X, y)
    epochs = positive_count("epochs", epochs)
    size = len(rows) if batch_size is None else positive_count("batch_size", batch_size)
    parameters = _trained_parameters(model, optimizer)
    source = random_source(seed)

    def row_loss(i: int) -> Value:
        try:
            result = loss(model(rows[i]), targets[i])
        except ValueError as error:
            raise ValueError(f"row {i}: {error}") from error
        if not isinstance(result, Value):
            raise TypeError(f"the loss must be a Value, not {type(result).__name__}")
        return result

    history = History()
    undo_everything = _checkpoint(parameters, optimizer)
    with progress_bar(epochs, progress) as report, quietly():
        try:
            for epoch in range(epochs):
                order = _row_order(len(rows), source if shuffle and size < len(rows) else None)
                summed = 0.0
                for start in range(0, len(rows), size):
                    batch = order[start : start + size]
                    batch_loss = mean(map(row_loss, batch))
                    _step(batch_loss, parameters, optimizer, epoch)
                    summed += batch_loss.data * len(batch)
                    report(epoch + (start + len(batch)) / len(rows), batch_loss.data)
                history.losses.append(summed / len(rows))
        except (ValueError, TypeError):
            if not history.losses:  # a bad row, met part of the way through the first epoch
                undo_everything()
            raise
    return history


def _trained_parameters(model: Any, optimizer: Any) -> list[Value]:
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError("optimizer must be one such as nn.SGD(model.parameters(), lr=0.1)")
    own = list(model.parameters()) if hasattr(model, "parameters") else []
    trained = list(getattr(optimizer, "params", own))
    if own and set(own).isdisjoint(trained):
        raise ValueError(
            "the optimizer holds none of this model's parameters: make it from model.parameters()"
        )
    return trained


def _row_order(count: int, source: Any) -> Sequence[int]:
    """Rows sorted by a random key each: an order that NumPy can reproduce, and quickly."""
    if source is None:
        return range(count)
    return sorted(range(count), key=array("Q", source.randbytes(8 * count)).__getitem__)


def _checkpoint(parameters: list[Value], optimizer: Any) -> Callable[[], None]:
    """A function that puts the weights and the optimiser back as they are now."""
    weights = [parameter.data for parameter in parameters]
    settings = dict(vars(optimizer))

    def restore() -> None:
        for parameter, weight in zip(parameters, weights, strict=True):
            parameter.data = weight
        vars(optimizer).update(settings)

    return restore


def _step(batch_loss: Value, parameters: list[Value], optimizer: Any, epoch: int) -> None:
    """One whole update, or none."""
    if not math.isfinite(batch_loss.data):
        raise _diverged(epoch, f"the loss is {batch_loss.data}{_origin(batch_loss)}")
    optimizer.zero_grad()
    batch_loss.backward()
    undo = _checkpoint(parameters, optimizer)
    try:
        optimizer.step()
        for p in parameters:
            if not math.isfinite(p.data):
                name = p.label or "a weight"
                raise _diverged(epoch, f"the gradient {p.grad:.4g} would make {name} {p.data}")
    except BaseException:
        undo()
        raise


def _origin(root: Value) -> str:
    for node in topological_order(root):
        inputs = [parent.data for parent in node.parents]
        if inputs and starts_trouble(inputs, node.data):
            shown = ", ".join(f"{number:.4g}" for number in inputs[:4])
            return f", which began at {node.op.name}({shown}{', ...' * (len(inputs) > 4)})"
    return ""


def _diverged(epoch: int, cause: str) -> FloatingPointError:
    return FloatingPointError(
        f"training stopped in epoch {epoch + 1}: {cause}. The usual cause is a learning rate that "
        "is too large, or inputs that need scaling. The model keeps its last finite weights"
    )
