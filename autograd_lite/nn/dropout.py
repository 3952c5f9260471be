"""`Dropout`: switching units off at random while a model trains, so that it overfits less."""

import random
from typing import Any

from autograd_lite.engine.arrays import Array, as_array
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.functions import where
from autograd_lite.engine.rows import is_row
from autograd_lite.nn.draws import uniform
from autograd_lite.nn.module import Module, evaluating
from autograd_lite.nn.options import Seed, random_source


class Dropout(Module):
    """In training, sets each number to 0 with probability `p` and divides the others by 1 − p.

    So each keeps its expected value, and after `eval()` the input can pass through as it is.

    >>> dropout = Dropout(0.5, seed=0)
    >>> dropout([1, 1, 1, 1])
    [0.0, 0.0, 2.0, 2.0]
    >>> dropout.eval()([1, 1, 1, 1])
    [1, 1, 1, 1]
    """

    def __init__(self, p: float, seed: Seed = None) -> None:
        chance = as_float(p)
        if chance is None or not 0 <= chance < 1:
            raise ValueError(f"p is the chance of a drop, 0 or more and below 1, but got {p!r}")
        self.p = chance
        # With a generator of its own, its masks do not depend on what else is drawn in between.
        self.source = random.Random(random_source(seed).getrandbits(64))

    def __call__(self, x: Any) -> Any:
        """A number, a list or an array with a new mask on it."""
        if not self.training or evaluating.get() or not self.p:
            return x
        if isinstance(x, Array):
            masks = [self._mask(x.shape[-1]) for _ in x.rows()]
            return x * as_array(masks if x.ndim == 2 else masks[0]).named("mask")
        if hasattr(x, "reshape") and is_row(x):  # a NumPy array stays one
            return (x.ravel() * self._mask(x.size)).reshape(x.shape)
        return [self(item) for item in x] if is_row(x) else x * self._mask(1)[0]

    def _mask(self, count: int) -> list[Any]:
        scale = 1 / (1 - self.p)
        return [where(draw < self.p, 0.0, scale) for draw in uniform(self.source, count)]

    def __repr__(self) -> str:
        return f"Dropout({self.p:g})"
