"""The training loop on `Value`s: forward pass, backward pass, update."""

from array import array
from collections.abc import Callable, Sequence

from autograd_lite.engine.functions import mean
from autograd_lite.train.task import Task


def train(task: Task) -> None:
    """Run the task's epochs."""
    rows, losses = len(task.inputs), task.history.losses
    undo_everything = _checkpoint(task)
    try:
        for epoch in range(task.epochs):
            order, summed = _row_order(task), 0.0
            for start in range(0, rows, task.batch_size):
                batch = order[start : start + task.batch_size]
                batch_loss = _step(task, batch)
                summed += batch_loss * len(batch)
                task.report(epoch + (start + len(batch)) / rows, batch_loss)
            losses.append(summed / rows)
    except (ValueError, TypeError):
        if not losses:  # a bad row, met part of the way through the first epoch
            undo_everything()
        raise


def _row_order(task: Task) -> Sequence[int]:
    rows = range(len(task.inputs))
    if task.shuffler is None:
        return rows
    return sorted(rows, key=array("I", task.shuffle_keys(epochs=1)).__getitem__)


def _step(task: Task, batch: Sequence[int]) -> float:
    """One whole update, or none. Returns the batch's loss."""
    batch_loss = mean(map(task.row_loss, batch))
    task.require_finite_loss(batch_loss.data, batch)
    task.optimizer.zero_grad()
    batch_loss.backward()
    undo = _checkpoint(task)
    try:
        task.optimizer.step()
        task.require_finite_weights(parameter.data for parameter in task.parameters)
    except BaseException:
        undo()
        raise
    return float(batch_loss.data)


def _checkpoint(task: Task) -> Callable[[], None]:
    """A function that puts the weights and the optimiser back as they are now."""
    weights = [parameter.data for parameter in task.parameters]
    settings = dict(vars(task.optimizer))

    def restore() -> None:
        for parameter, weight in zip(task.parameters, weights, strict=True):
            parameter.data = weight
        vars(task.optimizer).update(settings)

    return restore
