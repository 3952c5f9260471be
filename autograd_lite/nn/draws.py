"""Random numbers that are drawn inside a model, the same in eager and in compiled training."""

import random
from array import array
from collections.abc import Callable, Sequence
from contextvars import ContextVar

from autograd_lite.engine.value import Scalar, Value

WORD_BYTES = 4

# The compiler sets this while it traces, to hand out leaves that it fills anew for every row.
stand_in = ContextVar[Callable[[random.Random, int], list[Value]] | None]("stand_in", default=None)


def uniform(source: random.Random, count: int) -> Sequence[Scalar]:
    """`count` numbers from 0 up to 1."""
    if (traced := stand_in.get()) is not None:
        return traced(source, count)
    return [word / 2**32 for word in array("I", source.randbytes(WORD_BYTES * count))]
