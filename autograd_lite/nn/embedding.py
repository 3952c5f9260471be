"""`Embedding`: a table with a trainable vector for each token."""

from collections.abc import Iterable
from typing import Any

from autograd_lite.engine.arrays import Array, array
from autograd_lite.engine.rows import is_row
from autograd_lite.engine.value import Scalar
from autograd_lite.nn.module import Module
from autograd_lite.nn.options import Seed, positive_count, random_source
from autograd_lite.nn.requirements import require_index


class Embedding(Module):
    """`count` vectors of `width` numbers, the rows of `.weight`. They start as normal draws.

    >>> embedding = Embedding(27, 4, seed=0)
    >>> embedding(2).data == embedding.weight.data[2]
    True
    >>> embedding([2, 0, 2]).shape
    (3, 4)
    """

    def __init__(self, count: int, width: int, seed: Seed = None) -> None:
        rows, columns = range(positive_count("count", count)), range(positive_count("width", width))
        source = random_source(seed)
        self.weight = array([[source.gauss(0, 1) for _ in columns] for _ in rows], "E")

    def __call__(self, token: Scalar | Iterable[Scalar]) -> Array:
        """The token's vector. A sequence of tokens gives a matrix, with a row for each."""
        given: Any = token
        if is_row(given):
            return array([self(item) for item in given])
        count = len(self.weight)
        require_index(given, count, f"in an embedding of {count} rows, a token")
        row: Array = self.weight[given]
        return row

    def __repr__(self) -> str:
        return f"Embedding{self.weight.shape}"
