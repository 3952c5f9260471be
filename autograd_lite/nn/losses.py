"""Losses for one sample. Each takes the model's output first and the target second."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.functions import apply, relu, softplus, total
from autograd_lite.engine.rows import as_row
from autograd_lite.engine.value import Scalar, Value, lift

Outputs = Iterable[Scalar] | Scalar
Requirement = tuple[Scalar, Callable[[Any], Any], str]

# The compiler sees a loss run on one row only. It collects the checks here, to make on the others.
requirements = ContextVar[list[Requirement] | None]("requirements", default=None)


def squared_error(prediction: Outputs, target: Outputs) -> Any:
    """½ Σ (prediction − target)², for one output or several.

    >>> squared_error([Value(1), Value(2)], [0, 0]).data
    2.5
    """
    predictions, targets = as_row(prediction), as_row(target)
    if len(predictions) != len(targets):
        raise ValueError(
            f"the prediction has {len(predictions)} numbers, but the target has {len(targets)}"
        )
    squares = [(p - t) ** 2 for p, t in zip(predictions, targets, strict=True)]
    return 0.5 * (squares[0] if len(squares) == 1 else total(squares))


def hinge(score: Scalar, sign: Scalar) -> Any:
    """max(0, 1 − sign × score), where the label `sign` is −1 or +1."""
    score, sign = _single("hinge", score), _single("hinge", sign)
    require(sign, lambda s: (s == 1) | (s == -1), "hinge needs the labels -1 and +1")
    return relu(1 - sign * score)


def binary_cross_entropy(logit: Scalar, target: Scalar) -> Any:
    """−t log σ(logit) − (1 − t) log(1 − σ(logit)), for a target t from 0 to 1."""
    z, t = _single("binary_cross_entropy", logit), _single("binary_cross_entropy", target)
    _refuse_probabilities("binary_cross_entropy", [z])
    require(t, lambda p: (p >= 0) & (p <= 1), "binary_cross_entropy needs a target from 0 to 1")
    return t * softplus(-z) + (1 - t) * softplus(z)


def cross_entropy(logits: Iterable[Scalar], index: Scalar) -> Any:
    """−log softmax(logits)[index], as one node whose slopes are probability − target.

    >>> loss = cross_entropy([Value(1000), Value(0)], 1)
    >>> loss.data, loss.local_grads[1:]
    (1000.0, (1.0, -1.0))
    """
    scores, indices = as_row(logits), as_row(index)
    classes = len(scores)
    if classes < 2:
        raise ValueError(
            f"cross_entropy needs a logit for each class, but got {classes}: "
            "for one output, use binary_cross_entropy"
        )
    if len(indices) != 1:
        raise ValueError(
            f"cross_entropy takes one class index, not {len(indices)} numbers (a one-hot row?)"
        )
    _refuse_probabilities("cross_entropy", scores)
    require(
        indices[0],
        lambda k: (k >= 0) & (k < classes) & (k % 1 == 0),
        f"with {classes} classes, the class index is a whole number from 0 to {classes - 1}",
    )
    return apply(ops.cross_entropy, indices[0], *scores)


def require(target: Scalar, allowed: Callable[[Any], Any], rule: str) -> None:
    """Raise unless the target is allowed. `allowed` works on a float and on a whole array."""
    number = lift(target)._data
    if not allowed(number):
        raise ValueError(f"{rule}, but got {number:.15g}")
    if (collected := requirements.get()) is not None:
        collected.append((target, allowed, rule))


def _single(loss: str, outputs: Outputs) -> Any:
    items = as_row(outputs)
    if len(items) != 1:
        raise ValueError(f"{loss} takes 1 output and 1 target, but got {len(items)} numbers")
    return items[0]


def _refuse_probabilities(loss: str, logits: list[Scalar]) -> None:
    for op in (ops.sigmoid, ops.softmax):
        if all(isinstance(logit, Value) and logit.op is op for logit in logits):
            raise ValueError(
                f"{loss} takes logits and turns them into probabilities itself, but got the "
                f"output of {op.name}, which would be squashed twice. Pass what went into the "
                f"{op.name} (for an MLP, leave output_activation=None)"
            )
