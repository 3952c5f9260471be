"""`Value`, a number that remembers how it was made, and the backward pass.

The forward pass is ordinary arithmetic, in which every result also records its parents and its
derivative with respect to each of them. The backward pass is then the chain rule and nothing else.
"""

from __future__ import annotations

from itertools import count
from math import isfinite
from operator import attrgetter

from autograd_lite.engine import ops
from autograd_lite.engine.floats import real, warn_if_new
from autograd_lite.engine.methods import NumberMethods
from autograd_lite.engine.ops import OFF, Op
from autograd_lite.engine.records import Entry

clock = count()  # 0, 1, 2, ...: every node takes the next number


class Value(NumberMethods):
    """A number that records the operations done on it.

    >>> x, y = Value(3, "x"), Value(4, "y")
    >>> f = x * y + x
    >>> f.backward()
    >>> f.data, x.grad, y.grad
    (15.0, 5.0, 3.0)
    """

    __slots__ = ("_data", "born", "entry", "grad", "label", "local_grads", "op", "parents")

    def __init__(
        self,
        data: float,
        label: str | None = None,
        op: Op = ops.input,
        parents: tuple[Value, ...] = (),
        local_grads: tuple[float, ...] = (),
    ) -> None:
        if label is not None and not isinstance(label, str):
            raise TypeError(f"a label is text, not {type(label).__name__}")
        self._data = data if type(data) is float else real(data)  # you read and set it as .data
        self.grad = 0.0  # ∂output/∂self, which backward fills in
        self.label = label
        self.op = op  # the operation that made this node,
        self.parents = parents  # the nodes that it was made from,
        self.local_grads = local_grads  # and ∂self/∂parent for each of them
        self.born = next(clock)
        self.entry: Entry | None = None  # its place in a vector or a matrix, if it has one

    def backward(self) -> None:
        """Work out ∂self/∂node for every node that `self` was computed from, in `node.grad`."""
        order = [node for node in topological_order(self) if node.parents]
        for node in order:
            node.grad = 0.0  # results start afresh, but inputs add to the gradient that they have
        self.grad += 1.0  # ∂self/∂self
        reached = {self}
        for node in reversed(order):  # children first, so node.grad is complete when it is used
            if node in reached:
                upstream = node.grad
                for parent, local in zip(node.parents, node.local_grads):
                    if local is not OFF:  # a branch that was not taken passes nothing back
                        parent.grad += upstream * local  # the chain rule
                        reached.add(parent)

    # Each operator names its rule in ops.py. The rule for a product, `ops.mul`, has two parts:
    #     forward:  a * b
    #     partials: (b, a), because ∂(a·b)/∂a = b and ∂(a·b)/∂b = a

    def __add__(self, other: Scalar) -> Value:
        return record_two(ops.add, self, other)

    def __sub__(self, other: Scalar) -> Value:
        return record_two(ops.sub, self, other)

    def __mul__(self, other: Scalar) -> Value:
        return record_two(ops.mul, self, other)

    def __truediv__(self, other: Scalar) -> Value:
        return record_two(ops.div, self, other)

    def __pow__(self, other: Scalar) -> Value:
        return record_two(ops.pow if isinstance(other, Value) else ops.power, self, other)

    def __neg__(self) -> Value:
        return record(ops.neg, (self,))

    # Python calls these when the plain number is on the left, as in 1 - x.

    def __radd__(self, other: float) -> Value:
        return record_two(ops.add, other, self)

    def __rsub__(self, other: float) -> Value:
        return record_two(ops.sub, other, self)

    def __rmul__(self, other: float) -> Value:
        return record_two(ops.mul, other, self)

    def __rtruediv__(self, other: float) -> Value:
        return record_two(ops.div, other, self)

    def __rpow__(self, other: float) -> Value:
        return record_two(ops.pow, other, self)

    def _record(self, op: Op, *operands: Scalar) -> Value:
        """`op` on these operands, or on this node alone. `x.exp()` and its like come here."""
        return record(op, tuple(map(lift, operands)) if operands else (self,))


Scalar = Value | float


def record(op: Op, parents: tuple[Value, ...]) -> Value:
    """One step of the forward pass: a node with the result of `op`, and its local derivatives."""
    numbers = [parent._data for parent in parents]
    out = op.forward(*numbers)
    if not isfinite(out):
        warn_if_new(op.name, numbers, out)
    return Value(out, None, op, parents, op.partials(*numbers, out))


def record_two(op: Op, a: Scalar, b: Scalar) -> Value:
    """`record` for two operands, either of which may be a plain number. It is quicker."""
    try:
        a = a if type(a) is Value else lift(a)
        b = b if type(b) is Value else lift(b)
    except TypeError:  # not a number: perhaps an array, which Python will ask next
        return NotImplemented  # type: ignore[no-any-return]
    forward, partials = op.forward, op.partials
    out = forward(a._data, b._data)
    if not isfinite(out):
        warn_if_new(op.name, (a._data, b._data), out)
    return Value(out, None, op, (a, b), partials(a._data, b._data, out))


def lift(operand: Scalar) -> Value:
    """A `Value` as it is, and a plain number as a node that is a constant."""
    if type(operand) is int:
        operand = float(operand)
    return operand if isinstance(operand, Value) else Value(operand, None, ops.constant)


def topological_order(root: Value) -> list[Value]:
    """`root` and all that it was computed from, with parents before their children.

    >>> x = Value(2, "x")
    >>> [node.op.name for node in topological_order(x.exp() * x)]
    ['input', 'exp', 'mul']
    """
    found, seen = [root], {root}
    for node in found:  # the list grows as we walk along it
        for parent in node.parents:
            if parent not in seen:
                seen.add(parent)
                found.append(parent)
    return sorted(found, key=attrgetter("born"))  # a node is always born after its parents
