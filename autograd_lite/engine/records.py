"""How scalars were grouped into vectors and matrices, so that a graph can be told line by line."""

from typing import Any

from autograd_lite.engine.ops import Op

Shape = tuple[int, ...]


class Record:
    """How one array was made. It takes no part in working out a gradient.

    `operation` is an `Op`, which acted entry by entry, or one of these names:

    - "input", which has no operands;
    - "matmul", "affine" (A @ B + b), "row_sums", "conv" and "softmax";
    - "sum", "mean", "logsumexp" and "cross_entropy", which give a number, of the shape ();
    - "transpose", "index" (at `key`) and "stack", which only rearrange nodes that exist.

    The `operands` are `Array`s and `Value`s. Entries point to their record, so it keeps their
    numbers, in `data`, and not the entries themselves: a cycle would keep old graphs in memory.
    """

    __slots__ = ("data", "key", "label", "operands", "operation", "shape")

    def __init__(
        self,
        operation: Op | str,
        operands: tuple[Any, ...],
        shape: Shape,
        data: tuple[float, ...] = (),
        label: str | None = None,
        key: tuple[Any, ...] | None = None,
    ) -> None:
        self.operation, self.operands, self.shape = operation, operands, shape
        self.data, self.label, self.key = data, label, key

    def __repr__(self) -> str:
        return f"Record({self.operation!r}, shape={self.shape}, label={self.label!r})"


Entry = tuple[Record, int]  # a node's array, and its place there, counting row by row
