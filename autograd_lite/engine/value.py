"""`Value`, a number that remembers how it was made, and the backward pass.

The forward pass is ordinary arithmetic, in which every result records its parents and its
derivative with respect to each. The backward pass is then the chain rule and nothing else.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from itertools import count
from math import isfinite
from typing import Any, NoReturn

from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float, warn_if_new
from autograd_lite.engine.ops import OFF, Op

# ∂root/∂root. Its identity shows that the last pass through a node started at that node.
SEED = float("1")

clock = count()

Operator = Callable[["Value", "Scalar"], "Value"]


def _operator(op: Op) -> tuple[Operator, Operator]:
    """The methods for `node + other` and `other + node`, or for another operation on two."""
    forward, partials = op.forward, op.partials

    def method(a: Any, b: Any) -> Value:
        try:
            if type(a) is not Value:
                a = lift(a)
            if type(b) is not Value:
                b = lift(b)
        except TypeError:  # not a number: perhaps an array, which Python will ask next
            return NotImplemented  # type: ignore[no-any-return]
        x, y = a._data, b._data
        out = forward(x, y)
        if not isfinite(out):
            warn_if_new(op.name, (x, y), out)
        return make_node(out, op, (a, b), partials(x, y, out))

    return method, lambda node, other: method(other, node)


class Value:
    """A float64 scalar that records the operations done on it.

    >>> x, y = Value(3, "x"), Value(4, "y")
    >>> f = x * y + x
    >>> f.backward()
    >>> f.data, x.grad, y.grad
    (15.0, 5.0, 3.0)
    """

    __slots__ = ("_data", "born", "grad", "label", "local_grads", "neuron", "op", "parents")

    def __init__(self, data: float, label: str | None = None) -> None:
        if label is not None and not isinstance(label, str):
            raise TypeError(f"a label is text, not {type(label).__name__}")
        self._data = data if type(data) is float else real(data)
        self.grad = 0.0
        self.label = label
        self.op = ops.input
        self.parents: tuple[Value, ...] = ()
        self.local_grads: tuple[float, ...] = ()  # ∂self/∂parent, for each parent
        self.born = next(clock)
        self.neuron: Any = None  # on a neuron's output: (the Neuron, its inputs), for drawing

    def backward(self) -> None:
        """Add ∂self/∂leaf to each leaf's `.grad`. Inner nodes hold this pass alone."""
        inner = [node for node in topological_order(self) if node.parents]
        for node in inner:
            node.grad = OFF  # not reached yet
        self.grad = SEED if inner else self.grad + 1.0
        for node in reversed(inner):
            upstream = node.grad
            if upstream is not OFF:
                i = 0  # over one or two parents, counting is quicker than zip
                for local in node.local_grads:
                    if local is not OFF:
                        node.parents[i].grad += upstream * local  # the chain rule
                    i += 1

    @property
    def data(self) -> float:
        """The number. Setting it changes no node that was already computed from it."""
        return self._data

    @data.setter
    def data(self, number: float) -> None:
        self._data = number if type(number) is float else real(number)

    def item(self) -> float:
        """The number, as in PyTorch."""
        return self.data

    def named(self, label: str) -> Value:
        """Set the label and return this node: `q = (x + y).named("q")`."""
        self.label = label
        return self

    __add__, __radd__ = _operator(ops.add)
    __sub__, __rsub__ = _operator(ops.sub)
    __mul__, __rmul__ = _operator(ops.mul)
    __truediv__, __rtruediv__ = _operator(ops.div)
    _pow, __rpow__ = _operator(ops.pow)
    _power = _operator(ops.power)[0]  # a constant exponent has a simpler rule

    def __pow__(self, other: Scalar) -> Value:
        return self._pow(other) if isinstance(other, Value) else self._power(other)

    # fmt: off
    def __neg__(self) -> Value: return record_one(ops.neg, self)
    def __pos__(self) -> Value: return record_one(ops.identity, self)
    def __abs__(self) -> Value: return record_one(ops.abs, self)

    # Comparisons go by the number and the hash by identity, as in PyTorch.
    def __lt__(self, other: Scalar) -> bool: return self._compare(operator.lt, other)
    def __le__(self, other: Scalar) -> bool: return self._compare(operator.le, other)
    def __gt__(self, other: Scalar) -> bool: return self._compare(operator.gt, other)
    def __ge__(self, other: Scalar) -> bool: return self._compare(operator.ge, other)
    def __eq__(self, other: object) -> bool: return self._compare(operator.eq, other)
    def __ne__(self, other: object) -> bool: return self._compare(operator.ne, other)
    def __bool__(self) -> bool:              return bool(self.data)
    __hash__ = object.__hash__
    # fmt: on

    def exp(self) -> Value:
        """e ** self."""
        return record_one(ops.exp, self)

    def log(self) -> Value:
        """The natural logarithm."""
        return record_one(ops.log, self)

    def log1p(self) -> Value:
        """log(1 + self)."""
        return record_one(ops.log1p, self)

    def sqrt(self) -> Value:
        """The square root."""
        return record_one(ops.sqrt, self)

    def sin(self) -> Value:
        """The sine."""
        return record_one(ops.sin, self)

    def cos(self) -> Value:
        """The cosine."""
        return record_one(ops.cos, self)

    def tan(self) -> Value:
        """The tangent."""
        return record_one(ops.tan, self)

    def tanh(self) -> Value:
        """The hyperbolic tangent."""
        return record_one(ops.tanh, self)

    def sigmoid(self) -> Value:
        """1 / (1 + e ** −self)."""
        return record_one(ops.sigmoid, self)

    def softplus(self) -> Value:
        """log(1 + e ** self)."""
        return record_one(ops.softplus, self)

    def relu(self) -> Value:
        """max(self, 0)."""
        return record_one(ops.relu, self)

    def leaky_relu(self, slope: Scalar = 0.01) -> Value:
        """self where it is positive, and slope × self elsewhere."""
        return record(ops.leaky_relu, (self, lift(slope)))

    def conjugate(self) -> Value:
        """Itself, as for any real number. NumPy's `var` and `std` ask for it."""
        return self

    def _compare(self, test: Callable[[float, float], bool], other: object) -> bool:
        number = other.data if isinstance(other, Value) else as_float(other)
        result: bool = NotImplemented if number is None else test(self.data, number)
        return result

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would lose its gradient: use ag.exp(x), ag.log(x), ... "
            "in place of the math module, or x.data for the plain number"
        )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self._data!r}, grad={self.grad!r}{label})"

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy is made anew, after its parents, so that `born` stays a topological order.
        recorded = (self._data, self.op, self.parents, self.local_grads)
        return make_node, recorded, (None, {"grad": self.grad, "label": self.label})

    def _record(self, op: Op, operands: Iterable[Scalar]) -> Value:
        return record(op, tuple(map(lift, operands)))


Scalar = Value | float
_birth = operator.attrgetter("born")
_blank = object.__new__


def topological_order(root: Value) -> list[Value]:
    """`root` and all that it was computed from, parents before children.

    A node is always made after its parents, so the order of making is such an order.

    >>> x = Value(2, "x")
    >>> [node.op.name for node in topological_order(x.exp() * x)]
    ['input', 'exp', 'mul']
    """
    found, seen = [root], {root}
    for node in found:  # the list grows as we walk it
        for parent in node.parents:
            if parent not in seen:
                seen.add(parent)
                found.append(parent)
    found.sort(key=_birth)
    return found


def make_node(
    data: float, op: Op, parents: tuple[Value, ...] = (), local_grads: tuple[float, ...] = ()
) -> Value:
    """A node from numbers that are already worked out."""
    node = _blank(Value)
    node._data = data
    node.grad = 0.0
    node.label = node.neuron = None
    node.op = op
    node.parents = parents
    node.local_grads = local_grads
    node.born = next(clock)
    return node


def record(op: Op, parents: tuple[Value, ...]) -> Value:
    """One step of the forward pass: the result of `op`, and its slope along each parent."""
    numbers = [parent._data for parent in parents]
    out = op.forward(*numbers)
    if not isfinite(out):
        warn_if_new(op.name, numbers, out)
    return make_node(out, op, parents, op.partials(*numbers, out))


def record_one(op: Op, x: Value) -> Value:
    """`record` for one operand, spelt out because that is much quicker than a loop."""
    out = op.forward(x._data)
    if not isfinite(out):
        warn_if_new(op.name, (x._data,), out)
    return make_node(out, op, (x,), op.partials(x._data, out))


def lift(operand: Scalar) -> Value:
    """A `Value` as it is, and a plain number as a constant."""
    if type(operand) is float or type(operand) is int:
        return make_node(float(operand), ops.constant)
    return operand if isinstance(operand, Value) else make_node(real(operand), ops.constant)


def real(data: object) -> float:
    """A plain real number as a float. Anything else is refused."""
    number = as_float(data)
    if number is None:
        hint = "; use its .data for the number" if isinstance(data, Value) else ""
        raise TypeError(
            "expected one real number (an int, float, bool, Fraction or NumPy scalar), "
            f"not {type(data).__name__}{hint}"
        )
    return number
