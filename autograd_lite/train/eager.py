"""The training loop on `Value`s: forward pass, backward pass, update."""

from array import array
from collections.abc import Callable, Sequence

from autograd_lite.engine.functions import total
from autograd_lite.engine.rows import as_floats
from autograd_lite.engine.value import clock
from autograd_lite.nn.module import in_mode
from autograd_lite.train.task import Task

# Gradients add up, so a batch goes backward a few rows at a time and its whole graph is never kept.
ROWS_AT_ONCE = 8

Measures = list[list[float]]  # `Task.measure` of each row


def train(task: Task) -> None:
    """Run the task's epochs."""
    rows = len(task.inputs)
    undo_everything = _checkpoint(task)
    try:
        for epoch in range(task.epochs):
            order, measures = _row_order(task), []
            for start in range(0, rows, task.batch_size):
                batch = _step(task, order[start : start + task.batch_size])
                measures += batch
                task.progress.show(epoch + len(measures) / rows, _means(batch)[0])
            task.end_epoch(_means(measures), _validate(task))
    except (ValueError, TypeError):
        if not task.history.losses:  # a bad row, met part of the way through the first epoch
            undo_everything()
        raise


def _row_order(task: Task) -> Sequence[int]:
    rows = range(len(task.inputs))
    if task.shuffler is None:
        return rows
    return sorted(rows, key=array("I", task.shuffle_keys(epochs=1)).__getitem__)


def _step(task: Task, batch: Sequence[int]) -> Measures:
    """One whole update, or none."""
    task.optimizer.zero_grad()
    began, measures = next(clock), []
    for start in range(0, len(batch), ROWS_AT_ONCE):
        measures += _add_gradients(task, batch[start : start + ROWS_AT_ONCE], len(batch), began)
    undo = _checkpoint(task)
    try:
        task.optimizer.step()
        task.require_finite_weights(parameter.data for parameter in task.parameters)
    except BaseException:
        undo()
        raise
    return measures


def _add_gradients(task: Task, rows: Sequence[int], batch_size: int, began: int) -> Measures:
    """Add these rows' share of the batch's gradient to each `.grad`."""
    measured = [task.measure_row(i) for i in rows]
    share = total([numbers[0] for numbers in measured]) / batch_size
    task.refuse_untrainable([share], began)
    task.require_finite_loss(share.data, rows)
    share.backward()
    return list(map(as_floats, measured))


def _validate(task: Task) -> list[float] | None:
    if task.validation is None:
        return None
    rows = range(len(task.validation[0]))
    with in_mode(task.model, training=False):
        return _means([as_floats(task.measure_row(i, task.validation)) for i in rows])


def _means(measures: Measures) -> list[float]:
    return [sum(column) / len(column) for column in zip(*measures, strict=False)]


def _checkpoint(task: Task) -> Callable[[], None]:
    """A function that puts the weights and the optimiser back as they are now."""
    weights = [parameter.data for parameter in task.parameters]
    settings = dict(vars(task.optimizer))

    def restore() -> None:
        for parameter, weight in zip(task.parameters, weights, strict=True):
            parameter.data = weight
        vars(task.optimizer).update(settings)

    return restore
