"""`fit`: check the arguments, and hand them to the eager or the compiled loop."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value
from autograd_lite.nn.options import positive_count, random_source
from autograd_lite.train.data import read_data
from autograd_lite.train.history import History
from autograd_lite.train.progress import progress_bar
from autograd_lite.train.task import Task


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
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.squared_error, not {loss!r:.40}")
    inputs, targets = read_data(X, y)
    epochs, rows = positive_count("epochs", epochs), len(inputs)
    size = rows if batch_size is None else min(rows, positive_count("batch_size", batch_size))
    parameters = _trained_parameters(model, optimizer)
    source = random_source(seed)
    shuffler = source if shuffle and size < rows else None
    loop = import_module(f"autograd_lite.train.{'compiled' if jit else 'eager'}")
    with progress_bar(epochs, progress) as report, quietly():
        task = Task(
            model, loss, optimizer, parameters, inputs, targets, epochs, size, shuffler, report
        )
        loop.train(task)
    return task.history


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
