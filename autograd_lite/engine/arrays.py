"""`Array`: a vector or a matrix of `Value`s.

There is no calculus here. Each operation makes ordinary scalar nodes, so `backward` needs to know
nothing about arrays, and leaves a `Record` of how they were grouped.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from math import prod
from typing import Any, NoReturn, Self

from autograd_lite.engine import ops, shapes
from autograd_lite.engine.floats import as_float, real
from autograd_lite.engine.live_lists import LiveList
from autograd_lite.engine.methods import FunctionMethods
from autograd_lite.engine.ops import Op
from autograd_lite.engine.records import Record, Shape
from autograd_lite.engine.rows import is_row, read_grid
from autograd_lite.engine.value import Value, lift, record

_VIEWS = ("transpose", "index", "stack")
_MASK = ("mask",)  # the `key` of a comparison's result


class Array(FunctionMethods):
    """A vector or a matrix of `Value`s, which `array` makes. A vector is a column.

    >>> W, x = array([[1, -1], [0, 2]], "W"), array([2, 1], "x")
    >>> z = (W @ x).named("z")
    >>> (z @ z).backward()
    >>> z.data, W.grad
    ([1.0, 2.0], [[4.0, 2.0], [8.0, 4.0]])
    """

    __slots__ = ("entries", "is_row", "record")

    def __init__(self, entries: Sequence[Value], record: Record, is_row: bool = False) -> None:
        self.entries = tuple(entries)  # row by row
        self.record = record
        self.is_row = is_row  # a vector on its side, as x.T is, and not just any 1×n matrix

    @property
    def shape(self) -> Shape:
        """`(n,)` for a vector, and `(rows, columns)` for a matrix."""
        return self.record.shape

    @property
    def ndim(self) -> int:
        """1 for a vector, and 2 for a matrix."""
        return len(self.shape)

    @property
    def data(self) -> list[Any]:
        """The numbers, as a list or a list of rows. You can set them all, or one."""
        return LiveList(self, "data", as_array)

    @data.setter
    def data(self, numbers: Any) -> None:
        self._set("data", numbers)

    @property
    def grad(self) -> list[Any]:
        """The entries' gradients, in the array's own shape. `W.grad = 0` clears them."""
        return LiveList(self, "grad", as_array)

    @grad.setter
    def grad(self, numbers: Any) -> None:
        self._set("grad", numbers)

    def _set(self, field: str, numbers: Any) -> None:
        numbers = numbers.data if isinstance(numbers, Array) else numbers
        items, shape = read_grid(numbers) if is_row(numbers) else ([numbers], ())
        if shape not in (self.shape, ()):
            raise ValueError(
                f"{shapes.spell(self.record)} is {shapes.in_words(self.shape)}, "
                f"so its .{field} cannot be {shapes.in_words(shape)}"
            )
        checked = [real(item) for item in items] * (len(self.entries) // len(items))
        for entry, number in zip(self.entries, checked, strict=True):
            setattr(entry, field, number)

    @property
    def label(self) -> str | None:
        """The array's name. Setting it names the entries too, counting from 1: `W_2,1`."""
        return self.record.label

    @label.setter
    def label(self, label: str | None) -> None:
        if label is not None and not isinstance(label, str):
            raise TypeError(f"a label is text, not {type(label).__name__}")
        self.record.label = label
        for place, entry in enumerate(self.entries):
            # A view borrows its entries, which keep the names that they have.
            if self.record.operation not in _VIEWS or not (entry.label or entry.entry):
                entry.label = label and shapes.entry_label(label, self.shape, place)

    def named(self, label: str) -> Self:
        """Set the label and return this array: `z = (W @ x + b).named("z")`."""
        self.label = label
        return self

    def rows(self) -> list[tuple[Value, ...]]:
        """The entries of each row. A vector gives all its entries as one."""
        width = self.shape[-1]
        return [self.entries[k : k + width] for k in range(0, len(self.entries), width)]

    @property
    def T(self) -> Array:
        """The transpose. That of a vector is a row, so `a @ b.T` is the outer product."""
        shape = shapes.of_transpose(self.shape, self.is_row)
        entries = [entry for column in zip(*self.rows(), strict=True) for entry in column]
        return Array(entries, Record("transpose", (self,), shape), is_row=self.ndim == 1)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.entries) if self.ndim == 1 else (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        key = tuple(_plain_index(part) for part in parts)
        places, shape = shapes.select(self.record, key)
        entries = [self.entries[place] for place in places]
        return Array(entries, Record("index", (self,), shape, key=key)) if shape else entries[0]

    def __setitem__(self, key: Any, item: Any) -> NoReturn:
        raise TypeError(
            "an array keeps its nodes: to change a number, set its .data, as in W[0, 1].data = 2"
        )

    # fmt: off
    def __neg__(self) -> Array:                  return entrywise(ops.neg, self)
    def __add__(self, other: Any) -> Array:      return entrywise(ops.add, self, other)
    def __radd__(self, other: Any) -> Array:     return entrywise(ops.add, other, self)
    def __sub__(self, other: Any) -> Array:      return entrywise(ops.sub, self, other)
    def __rsub__(self, other: Any) -> Array:     return entrywise(ops.sub, other, self)
    def __mul__(self, other: Any) -> Array:      return entrywise(ops.mul, self, other)
    def __rmul__(self, other: Any) -> Array:     return entrywise(ops.mul, other, self)
    def __truediv__(self, other: Any) -> Array:  return entrywise(ops.div, self, other)
    def __rtruediv__(self, other: Any) -> Array: return entrywise(ops.div, other, self)
    def __rpow__(self, other: Any) -> Array:     return entrywise(ops.pow, other, self)
    def __matmul__(self, other: Any) -> Any:     return matmul(self, other)
    def __rmatmul__(self, other: Any) -> Any:    return matmul(other, self)
    def __lt__(self, other: Any) -> Array:       return mask(operator.lt, self, other)
    def __le__(self, other: Any) -> Array:       return mask(operator.le, self, other)
    def __gt__(self, other: Any) -> Array:       return mask(operator.gt, self, other)
    def __ge__(self, other: Any) -> Array:       return mask(operator.ge, self, other)
    def __eq__(self, other: Any) -> Any:         return self._equality(operator.eq, other)
    def __ne__(self, other: Any) -> Any:         return self._equality(operator.ne, other)
    def __iadd__(self, other: Any) -> Any:       return self._unless_weight("+") + other
    def __isub__(self, other: Any) -> Any:       return self._unless_weight("-") - other
    def __imul__(self, other: Any) -> Any:       return self._unless_weight("*") * other
    def __itruediv__(self, other: Any) -> Any:   return self._unless_weight("/") / other
    # fmt: on

    __hash__ = object.__hash__

    def __pow__(self, other: Any) -> Array:
        return entrywise(ops.pow if as_float(other) is None else ops.power, self, other)

    def _record(self, op: Op, *operands: Any) -> Any:
        return entrywise(op, *operands or (self,))

    def _unless_weight(self, sign: str) -> Array:
        """`W -= step` would leave W as it is, and bind the name to a new result."""
        is_input = self.record.operation == "input"
        if is_input and any(entry._holds_gradient() for entry in self.entries):
            name = self.label or "W"
            raise TypeError(
                f"{sign}= cannot change an array in place. To update its numbers, write "
                f"{name}.data {sign}= ..., and for a new result, {name} = {name} {sign} ..."
            )
        return self

    def _equality(self, test: Callable[[Any, Any], bool], other: Any) -> Any:
        """Against plain numbers it is a mask. Arrays go by the rule for two nodes."""
        if isinstance(other, Array) and other.shape == self.shape:
            pairs = zip(self.entries, other.entries, strict=True)
            return test({a == b for a, b in pairs}, {True})
        if isinstance(other, (Array, Value)) or not (is_row(other) or as_float(other) is not None):
            return NotImplemented
        return mask(lambda a, b: test(a, b._data), self, other)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        # NumPy calls this for np.exp(z), and for X @ W where X is a NumPy array.
        from autograd_lite.engine.ufuncs import run_ufunc

        return run_ufunc(self, ufunc, method, inputs, options)

    def __bool__(self) -> NoReturn:
        raise TypeError("an array is neither true nor false: test one entry, or use ag.where")

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        if len(self.entries) > 400:
            return f"Array(shape={self.shape}{label})"
        numbers = [[entry._data for entry in row] for row in self.rows()]
        return f"Array({numbers if self.ndim == 2 else numbers[0]}{label})"

    def _repr_markdown_(self) -> str:
        # Only a notebook asks for this, so only then is the typesetting loaded.
        return str(import_module("autograd_lite.typeset.arrays").array_as_markdown(self))


def array(data: Any, label: str | None = None) -> Array:
    """A vector or a matrix, from a list, a list of rows or a NumPy array, of numbers or `Value`s.

    >>> W = array([[1, 2], [3, 4]], "W")
    >>> W.shape, W[1, 0]
    ((2, 2), Value(data=3.0, grad=0.0, label='W_2,1'))
    """
    made = _from_data(data, Value)
    return made if label is None else made.named(label)


def as_array(data: Any) -> Array:
    """An operand as an array. Plain numbers become constants, which get no gradient."""
    return data if isinstance(data, Array) else _from_data(data, lift)


def _from_data(data: Any, make_leaf: Callable[[float], Value]) -> Array:
    if isinstance(data, Array):
        return Array(data.entries, Record("index", (data,), data.shape, key=(slice(None),)))
    if isinstance(data, Iterator):
        data = list(data)
    items, shape = read_grid(data)
    made = _gather(items, shape, make_leaf)
    if made.record.operation == "stack" and len(shape) == 2 and isinstance(data, (list, tuple)):
        rows = zip(data, made.record.operands, strict=True)  # a row that is an array stays itself
        made.record.operands = tuple(row if isinstance(row, Array) else new for row, new in rows)
    return made


def _gather(items: list[Any], shape: Shape, make_leaf: Callable[[float], Value]) -> Array:
    """A new input, unless some of the items are nodes with a name or a past of their own."""
    nodes = [item for item in items if isinstance(item, Value)]
    is_new = not any(node.parents or node.label or node.entry for node in nodes)
    if not nodes or (is_new and len(set(nodes)) == len(items)):
        made: Array = recorded("input", (), shape, nodes or [make_leaf(item) for item in items])
        return made
    return stacked(tuple(map(lift, items)), shape)


def stacked(nodes: Sequence[Value], shape: Shape) -> Array:
    """Nodes that exist already, as a vector or as a matrix of such rows."""
    made = Array(nodes, Record("stack", tuple(nodes), shape))
    if len(shape) == 2:
        made.record.operands = tuple(stacked(row, shape[1:]) for row in made.rows())
    return made


def recorded(
    operation: Op | str,
    operands: tuple[Any, ...],
    shape: Shape,
    entries: Sequence[Value],
    is_row: bool = False,
) -> Any:
    """New nodes as the result of an operation: an array, or for the shape () the one node."""
    made = Record(operation, operands, shape, tuple([entry._data for entry in entries]))
    for place, entry in enumerate(entries):
        entry.entry = made, place
    return Array(entries, made, is_row) if shape else entries[0]


def entrywise(op: Op, *operands: Any) -> Array:
    """`op` on each entry. A number goes with every entry, and a vector with every row."""
    given, shape, groups = _side_by_side(operands)
    is_row = any(isinstance(part, Array) and part.is_row for part in given)
    result: Array = recorded(op, given, shape, [record(op, group) for group in groups], is_row)
    return result


def mask(test: Callable[[Any, Any], bool], left: Any, right: Any) -> Array:
    """1 where the test holds and 0 elsewhere, for `where`."""
    _, shape, pairs = _side_by_side((left, right))
    made = _gather([test(a, b) for a, b in pairs], shape, lift)
    made.record.key = _MASK
    return made


def _side_by_side(operands: Sequence[Any]) -> tuple[tuple[Any, ...], Shape, Iterator[Any]]:
    """The operands as nodes and arrays, the result's shape, and the nodes for each entry."""
    given = tuple(map(as_operand, operands))
    shape = shapes.common_shape([part.record for part in given if isinstance(part, Array)])
    nodes = [part.entries if isinstance(part, Array) else (part,) for part in given]
    return given, shape, zip(*(part * (prod(shape) // len(part)) for part in nodes), strict=True)


def as_operand(operand: Any) -> Any:
    """An array or a node, with plain numbers as constants."""
    return as_array(operand) if is_row(operand) else lift(operand)


def _plain_index(part: Any) -> Any:
    if isinstance(part, Array) and part.record.key == _MASK:
        return True  # its ones and zeros are no positions, so it is refused as any mask is
    if is_row(part):
        return [_plain_index(item) for item in part]
    return part.data if isinstance(part, Value) else part


def matmul(left: Any, right: Any) -> Any:
    """The matrix product: each entry is one `dot`, of a row of `left` and a column of `right`."""
    if not (is_row(left) and is_row(right)):
        raise TypeError("@ multiplies two arrays: to multiply by a number, use *")
    a, b = as_array(left), as_array(right)
    is_outer = a.ndim == 1 and b.ndim == 2  # a is a column, and not the first vector of a·b
    rows = [(entry,) for entry in a.entries] if is_outer else a.rows()
    columns = [b.entries] if b.ndim == 1 else list(zip(*b.rows(), strict=True))
    shape = shapes.of_product(a.shape, b.shape, a.is_row)
    if shape is None:
        x, W = shapes.spell(a.record), shapes.spell(b.record)
        advice = f", so write {W}.T @ {x}, or {x}.T @ {W} for a row" if is_outer else ""
        raise shapes.misfit(
            "multiply", a.record, b.record, shapes.why_no_product(a.shape, b.shape) + advice
        )
    shapes.require_small(shape, len(rows[0]))
    op = ops.mul if is_outer else ops.dot
    entries = [record(op, row + column) for row in rows for column in columns]
    return recorded("matmul", (a, b), shape, entries, a.is_row)
