"""How often a classifier is right.

Each classifying loss notes here what it was given, so `fit` can work out an accuracy even when
that loss is only one term of the user's own. Nothing branches on a number, so it all compiles.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from autograd_lite.engine.functions import maximum, where
from autograd_lite.engine.value import Scalar

_hits = ContextVar[list[Scalar] | None]("hits", default=None)


def with_hits(loss: Callable[[Any, Any], Any], output: Any, target: Any) -> tuple[Any, list[Any]]:
    """The loss, and a list with 1 for each right answer that it was given and 0 for others."""
    hits: list[Scalar] = []
    token = _hits.set(hits)
    try:
        return loss(output, target), hits
    finally:
        _hits.reset(token)


def note_class(scores: Sequence[Scalar], index: Scalar) -> None:
    """A hit if `index` is the class with the highest score."""
    if (hits := _hits.get()) is not None:
        hits.append(where(abs(_argmax(scores) - index) < 0.5, 1.0, 0.0))


def note_side(score: Scalar, target: Scalar, middle: float) -> None:
    """A hit if the score is positive for a target above `middle`, and not positive otherwise."""
    if (hits := _hits.get()) is not None:
        hits.append(where(score > 0, target > middle, target <= middle))


def _argmax(scores: Sequence[Scalar]) -> Any:
    """The position of the highest score. In a tie it is the first, as in NumPy."""
    position, highest = 0.0, scores[0]
    for k in range(1, len(scores)):
        position = where(scores[k] > highest, k, position)
        highest = maximum(highest, scores[k])
    return position
