"""Shapes: which ones fit together, which entries an index picks, and how large an array may be."""

from collections.abc import Sequence
from math import prod
from typing import Any

from autograd_lite.engine.floats import as_float
from autograd_lite.engine.ops import Op
from autograd_lite.engine.records import Record, Shape

MOST_ENTRIES = 1_000_000
MOST_PRODUCTS = 5_000_000


def require_small(shape: Shape, products_each: int = 1) -> None:
    """Refuse an array that would take minutes and gigabytes, before any of it is made."""
    if prod(shape) > MOST_ENTRIES or prod(shape) * products_each > MOST_PRODUCTS:
        raise ValueError(
            f"{in_words(shape)} is too large here: every entry is a node, so an array has at most "
            f"{MOST_ENTRIES:,} entries and takes at most {MOST_PRODUCTS:,} multiplications"
        )


def in_words(shape: Shape) -> str:
    """Such as "a 2×3 matrix"."""
    if len(shape) == 2:
        return f"a {shape[0]}×{shape[1]} matrix"
    return f"a vector of {shape[0]}" if shape else "a number"


def rows_and_columns(shape: Sequence[int]) -> tuple[int, int]:
    """The size on paper, where a vector is a column and a number is 1×1."""
    rows, columns, *_ = (*shape, 1, 1)
    return rows, columns


def position(shape: Shape, index: int) -> tuple[int, ...]:
    """The row and column of a flat index, or its place in a vector."""
    return divmod(index, shape[1]) if len(shape) == 2 else (index,)


def entry_label(label: str, shape: Shape, place: int) -> str:
    """The name of an array's entry, counting from 1 as on paper: `W_2,1`."""
    if len(shape) == 2:
        return f"{label}_{place // shape[1] + 1},{place % shape[1] + 1}"
    return f"{label}_{place + 1}" if shape else label


def spell(record: Record, depth: int = 2) -> str:
    """An array's name for a message: its label, or else how it was made."""
    if record.label:
        return record.label
    operation = record.operation
    if operation in ("input", "stack") or depth < 0:
        return "[…]"
    parts = [
        spell(part.record, depth - 1) if hasattr(part, "record") else part.label or f"{part:g}"
        for part in record.operands
    ]
    if operation in ("transpose", "index"):
        return parts[0] + (".T" if operation == "transpose" else "[…]")
    sign = operation.symbol if isinstance(operation, Op) else operation.replace("matmul", "@")
    if len(parts) == 2 and not sign[0].isalpha():
        return f"({parts[0]} {sign} {parts[1]})"
    return f"{sign}({', '.join(parts)})"


def misfit(deed: str, first: Record, second: Record, rule: str) -> ValueError:
    """The error for two arrays whose shapes do not fit, in the user's own names."""
    a, b = (f"{spell(record)}, {in_words(record.shape)}" for record in (first, second))
    return ValueError(f"cannot {deed} {a}, and {b}: {rule}")


def common_shape(records: Sequence[Record]) -> Shape:
    """The shape of a result worked out entry by entry from these arrays."""
    widest = max(records, key=lambda record: len(record.shape))
    for record in records:
        if record.shape not in (widest.shape, widest.shape[1:]):
            pair = sorted([widest, record], key=records.index)
            rule = "the shapes must be the same, or the vector as long as each row of the matrix"
            raise misfit("combine", pair[0], pair[1], rule)
    return widest.shape


def of_transpose(shape: Shape, is_row: bool) -> Shape:
    """The shape of a transpose. A vector becomes a row, and such a row a vector again."""
    if len(shape) == 1:
        return (1, *shape)
    return shape[1:] if is_row else shape[::-1]


def of_product(a: Shape, b: Shape, a_is_row: bool) -> Shape | None:
    """The shape of a matrix product, if there is one. A vector is a column."""
    if len(a) == len(b) == 1:
        return () if a == b else None
    if (*a, 1)[1] != b[0]:
        return None
    return () if a_is_row and len(b) == 1 else (a[0], *b[1:])


def why_no_product(a: Shape, b: Shape) -> str:
    """The rule of the matrix product that these shapes break."""
    if len(a) == 1:
        return "their lengths must be equal" if len(b) == 1 else "a vector is a column"
    return f"each row of the first has {a[1]} entries, but each column of the second has {b[0]}"


def of_conv(x: Shape, kernel: Shape) -> Shape | None:
    """The shape of a convolution, if the kernel fits inside x."""
    shape = tuple(size - reach + 1 for size, reach in zip(x, kernel, strict=False))
    return shape if len(x) == len(kernel) and min(shape, default=0) >= 1 else None


def select(record: Record, key: tuple[Any, ...]) -> tuple[list[int], Shape]:
    """The places that `array[key]` picks, counting row by row, and the shape that they form."""
    shape = record.shape
    if len(key) > len(shape) or sum(isinstance(part, list) for part in key) > 1:
        raise IndexError(
            f"{spell(record)} is {in_words(shape)}, so it takes one index for each of its "
            f"{len(shape)} axes, of which only one may be a list"
        )
    places, picked_shape = [0], []
    for size, part in zip(shape, [*key, slice(None)], strict=False):
        if isinstance(part, slice):
            chosen: Sequence[int] = range(size)[part]
        else:
            indices = part if isinstance(part, list) else [part]
            chosen = [_checked_index(record, index, size) for index in indices]
        if isinstance(part, (slice, list)):
            picked_shape.append(len(chosen))
        places = [place * size + k for place in places for k in chosen]
    if not places:
        raise IndexError(f"this index picks no entry of {spell(record)}, {in_words(shape)}")
    return places, tuple(picked_shape)


def _checked_index(record: Record, index: object, size: int) -> int:
    if isinstance(index, bool) or getattr(index, "dtype", None) == "bool":
        raise TypeError(
            "an index is a whole number, a slice or a list of positions, not true or false: "
            "to choose by a mask, use ag.where"
        )
    number = as_float(index)  # a token or a class often comes as a float, from a table of data
    if number is None or not number.is_integer():
        raise TypeError(f"an index is a whole number, a slice or a list, not {index!r}")
    if not -size <= number < size:
        raise IndexError(
            f"{spell(record)} is {in_words(record.shape)}, so this index is from 0 to {size - 1}, "
            f"not {number:g}"
        )
    return int(number) % size
