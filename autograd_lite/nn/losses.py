"""Losses. Each takes the model's output first and the target second."""

from collections.abc import Iterable
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array, as_array, recorded
from autograd_lite.engine.functions import apply, dot, mean, relu, softplus, total
from autograd_lite.engine.rows import as_row, is_row
from autograd_lite.engine.shapes import misfit
from autograd_lite.engine.value import Scalar, Value, lift
from autograd_lite.nn.accuracy import note_class, note_side
from autograd_lite.nn.requirements import require, require_index

Outputs = Iterable[Scalar] | Scalar


def squared_error(prediction: Outputs, target: Outputs) -> Any:
    """½ Σ (prediction − target)², for one output or several.

    >>> squared_error([Value(1), Value(2)], [0, 0]).data
    2.5
    """
    if isinstance(prediction, Array) or isinstance(target, Array):
        outputs, wanted = _alike(prediction, target)
        return 0.5 * total((outputs - wanted) ** 2)
    predictions, targets = as_row(prediction), as_row(target)
    if len(predictions) != len(targets):
        raise ValueError(
            f"the prediction has {len(predictions)} numbers, but the target has {len(targets)}"
        )
    squares = [(p - t) ** 2 for p, t in zip(predictions, targets, strict=True)]
    return 0.5 * (squares[0] if len(squares) == 1 else total(squares))


def hinge(score: Outputs, sign: Outputs) -> Any:
    """max(0, 1 − sign × score), where the label `sign` is −1 or +1. Of arrays, it is the mean."""
    z, s, pairs = _one_each("hinge", score, sign)
    for z_i, s_i in pairs:
        require(s_i, lambda s: (s == 1) | (s == -1), "hinge needs the labels -1 and +1")
        note_side(z_i, s_i, 0.0)
    losses = relu(1 - s * z)
    return mean(losses) if isinstance(losses, Array) else losses


def binary_cross_entropy(logit: Outputs, target: Outputs) -> Any:
    """−t log σ(logit) − (1 − t) log(1 − σ(logit)), for t from 0 to 1. Of arrays, it is the mean."""
    z, t, pairs = _one_each("binary_cross_entropy", logit, target)
    for z_i, t_i in pairs:
        _refuse_probabilities("binary_cross_entropy", [z_i])
        rule = "binary_cross_entropy needs a target from 0 to 1"
        require(t_i, lambda p: (p >= 0) & (p <= 1), rule)
        note_side(z_i, t_i, 0.5)
    losses = t * softplus(-z) + (1 - t) * softplus(z)
    return mean(losses) if isinstance(losses, Array) else losses


def cross_entropy(logits: Iterable[Any], index: Any) -> Any:
    """−log softmax(logits)[index], as one node whose slopes are probability − target.

    The class is an index from 0, or a one-hot row. A matrix of logits has a sample in each row and
    a class for each, and gives the mean over the rows.

    >>> loss = cross_entropy([Value(1000), Value(0)], 1)
    >>> loss.data, loss.local_grads[1:]
    (1000.0, (1.0, -1.0))
    """
    if not isinstance(logits, Array):
        rows: list[Any] = list(logits) if is_row(logits) else [logits]
        if rows and is_row(rows[0]):
            return mean(map(_of_one_row, rows, _one_for_each(len(rows), index)))
        return _of_one_row(rows, index)
    target = as_array(index) if is_row(index) else lift(index)
    if logits.ndim == 1 or logits.is_row:
        loss = _of_one_row(logits.entries, target.entries if isinstance(target, Array) else target)
    else:
        loss = mean(map(_of_one_row, logits.rows(), _one_for_each(len(logits), target)))
    return recorded("cross_entropy", (logits, target), (), [loss])


def _one_for_each(rows: int, index: Any) -> list[Any]:
    targets = list(index) if is_row(index) else [index]
    if len(targets) != rows:
        raise ValueError(f"the logits have {rows} rows, but there are {len(targets)} targets")
    return targets


def _of_one_row(logits: Iterable[Scalar], index: Outputs) -> Any:
    scores, target = as_row(logits), as_row(index)
    classes = len(scores)
    if classes < 2:
        raise ValueError(
            f"cross_entropy needs a logit for each class, but got {classes}: "
            "for one output, use binary_cross_entropy"
        )
    _refuse_probabilities("cross_entropy", scores)
    if len(target) == 1:
        [k] = target
        require_index(k, classes, f"with {classes} classes, the class index")
    elif len(target) == classes:
        for mark in target:
            require(mark, lambda m: (m == 0) | (m == 1), "a one-hot target holds only 0 and 1")
        require(total(target), lambda ones: ones == 1, "a one-hot target adds up to 1")
        k = dot(range(classes), target)
    else:
        raise ValueError(
            f"cross_entropy takes one class index or a one-hot row of {classes}, "
            f"but got {len(target)} numbers"
        )
    note_class(scores, k)
    return apply(ops.cross_entropy, k, *scores)


def _alike(outputs: Outputs, targets: Outputs) -> tuple[Array, Array]:
    """Both as arrays of one shape. A target that was repeated to fit would train on nonsense."""
    first, second = (as_array(x if is_row(x) else [x]) for x in (outputs, targets))
    if first.shape != second.shape:
        raise misfit("compare", first.record, second.record, "each output needs one target")
    return first, second


def _one_each(loss: str, output: Outputs, target: Outputs) -> tuple[Any, Any, Iterable[Any]]:
    """The output and the target, as two numbers or two arrays, and then their entries in pairs."""
    if isinstance(output, Array) or isinstance(target, Array):
        outputs, targets = _alike(output, target)
        return outputs, targets, zip(outputs.entries, targets.entries, strict=True)
    zs, ts = as_row(output), as_row(target)
    for items in (zs, ts):
        if len(items) != 1:
            raise ValueError(f"{loss} takes 1 output and 1 target, but got {len(items)} numbers")
    return zs[0], ts[0], [(zs[0], ts[0])]


def _refuse_probabilities(loss: str, logits: list[Scalar]) -> None:
    for op in (ops.sigmoid, ops.softmax):
        if all(isinstance(logit, Value) and logit.op is op for logit in logits):
            raise ValueError(
                f"{loss} takes logits and turns them into probabilities itself, but got the "
                f"output of {op.name}, which would be squashed twice. Pass what went into the "
                f"{op.name} (for an MLP, leave output_activation=None)"
            )
