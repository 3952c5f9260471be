"""`fit`: check the arguments, and hand them to the eager or the compiled loop."""

from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import Any

from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value
from autograd_lite.nn.data import Rows, read_data
from autograd_lite.nn.fitted import (
    Fitted,
    column_names,
    fitted,
    in_fitted_order,
    remember,
    with_columns,
)
from autograd_lite.nn.module import in_mode
from autograd_lite.nn.optimizers import leaves
from autograd_lite.nn.options import positive_count, random_source
from autograd_lite.nn.parameters import refuse_hidden_weights
from autograd_lite.train.history import History
from autograd_lite.train.progress import Progress
from autograd_lite.train.task import Task
from autograd_lite.train.threshold import decision_threshold


def fit(
    model: Any,
    X: Any,
    y: Any,
    *,
    loss: Callable[[Any, Any], Value],
    optimizer: Any,
    epochs: int,
    batch_size: int | None = None,
    validation: tuple[Any, Any] | None = None,
    shuffle: bool = True,
    seed: int | None = None,
    jit: bool = False,
    progress: bool = True,
) -> History:
    """Minimise the batch mean of `loss(model(row), target)`, and return the loss of each epoch.

    X and y are lists, arrays or data frames. `batch_size=None` is the whole set. `validation` is
    another X and y, which are measured after each epoch and never trained on. `jit=True` runs the
    same steps as native code. Bad data changes no weight. If the loss stops being finite, or on
    Ctrl-C, the model keeps the weights of the last whole step.

    >>> from autograd_lite import nn
    >>> line = nn.MLP(1, [1], seed=0)
    >>> sgd = nn.SGD(line.parameters(), lr=0.5)
    >>> history = fit(line, [0, 1], [1, 3], loss=nn.squared_error, optimizer=sgd, epochs=300)
    >>> round(line([2]).data, 6)
    5.0
    """
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.squared_error, not {loss!r:.40}")
    X = in_fitted_order(model, X, strict=False)
    inputs, targets = read_data(X, y)
    if validation is not None:
        validation = _read_validation(validation, (X, y), (inputs, targets))
    epochs, rows = positive_count("epochs", epochs), len(inputs)
    size = rows if batch_size is None else min(rows, positive_count("batch_size", batch_size))
    parameters = _trained_parameters(model, optimizer)
    source = random_source(seed)
    shuffler = source if shuffle and size < rows else None
    loop = import_module(f"autograd_lite.train.{'compiled' if jit else 'eager'}")
    bar = Progress(epochs, progress)
    task = Task(
        model, loss, optimizer, parameters, inputs, targets, validation, epochs, size, shuffler, bar
    )
    try:
        with closing(bar), in_mode(model, training=True), quietly():
            loop.train(task)
    finally:
        if task.history.losses:
            columns = column_names(X) or fitted(model).columns
            remember(model, Fitted(columns, decision_threshold(task)))
    return task.history


def _read_validation(
    validation: Any, given: tuple[Any, Any], read: tuple[Rows, Rows]
) -> tuple[Rows, Rows]:
    """The validation set, with the same columns as the training set."""
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise TypeError("validation must be a pair: validation=(X_validation, y_validation)")
    X, y = map(with_columns, map(column_names, given), validation)
    tables = read_data(X, y, "validation ")
    for name, table, trained_on in zip("Xy", tables, read, strict=True):
        if len(table[0]) != len(trained_on[0]):
            raise ValueError(
                f"validation {name} has {len(table[0])} columns, but {name} has "
                f"{len(trained_on[0])}"
            )
    return tables


def _trained_parameters(model: Any, optimizer: Any) -> list[Value]:
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError("optimizer must be one such as nn.SGD(model.parameters(), lr=0.1)")
    own = leaves(model.parameters()) if hasattr(model, "parameters") else []
    trained = leaves(getattr(optimizer, "params", own))
    if own and set(own).isdisjoint(trained):
        raise ValueError(
            "the optimizer holds none of this model's parameters: make it from model.parameters()"
        )
    refuse_hidden_weights(model, trained)
    return trained
