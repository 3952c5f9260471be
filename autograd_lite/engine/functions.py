"""The operations as functions. A `Value` gives a node, an `Array` an array, a number a float."""

from collections.abc import Iterable
from itertools import product
from typing import Any, TypeVar

from autograd_lite.engine import ops, shapes
from autograd_lite.engine.arrays import Array, as_array, entrywise, matmul, recorded
from autograd_lite.engine.floats import real, warn_if_new
from autograd_lite.engine.value import Scalar, Value, lift, record

Number = TypeVar("Number", Value, Array, float)
Operand = Scalar | Array


def apply(op: ops.Op, *operands: Operand) -> Any:
    """Run `op`: entry by entry on arrays, as a node if any operand is one, and else on floats."""
    kinds = set(map(type, operands))
    if Array in kinds:
        return entrywise(op, *operands)
    if any(issubclass(kind, Value) for kind in kinds):
        return record(op, tuple(map(lift, operands)))  # type: ignore[arg-type]
    numbers = [real(operand) for operand in operands]
    out = op.forward(*numbers)
    warn_if_new(op.name, numbers, out)
    return out


def _of_one(op: ops.Op, x: Number) -> Number:
    result: Number = record(op, (x,)) if isinstance(x, Value) else apply(op, x)
    return result


def exp(x: Number) -> Number:
    """e ** x."""
    return _of_one(ops.exp, x)


def log(x: Number) -> Number:
    """The natural logarithm."""
    return _of_one(ops.log, x)


def log1p(x: Number) -> Number:
    """log(1 + x), accurate for small x."""
    return _of_one(ops.log1p, x)


def log2(x: Number) -> Number:
    """The logarithm to base 2."""
    return _of_one(ops.log2, x)


def log10(x: Number) -> Number:
    """The logarithm to base 10."""
    return _of_one(ops.log10, x)


def sqrt(x: Number) -> Number:
    """The square root."""
    return _of_one(ops.sqrt, x)


def sin(x: Number) -> Number:
    """The sine, of radians."""
    return _of_one(ops.sin, x)


def cos(x: Number) -> Number:
    """The cosine, of radians."""
    return _of_one(ops.cos, x)


def tan(x: Number) -> Number:
    """The tangent, of radians."""
    return _of_one(ops.tan, x)


def asin(x: Number) -> Number:
    """The inverse sine, in radians."""
    return _of_one(ops.asin, x)


def acos(x: Number) -> Number:
    """The inverse cosine, in radians."""
    return _of_one(ops.acos, x)


def atan(x: Number) -> Number:
    """The inverse tangent, in radians."""
    return _of_one(ops.atan, x)


def sinh(x: Number) -> Number:
    """The hyperbolic sine."""
    return _of_one(ops.sinh, x)


def cosh(x: Number) -> Number:
    """The hyperbolic cosine."""
    return _of_one(ops.cosh, x)


def tanh(x: Number) -> Number:
    """The hyperbolic tangent."""
    return _of_one(ops.tanh, x)


def erf(x: Number) -> Number:
    """The error function. GELU is x × (1 + erf(x / √2)) / 2."""
    return _of_one(ops.erf, x)


def sigmoid(x: Number) -> Number:
    """σ(x) = 1 / (1 + e ** −x)."""
    return _of_one(ops.sigmoid, x)


def softplus(x: Number) -> Number:
    """log(1 + e ** x), a smooth ReLU."""
    return _of_one(ops.softplus, x)


def relu(x: Number) -> Number:
    """max(x, 0). Its slope at 0 is 0."""
    return _of_one(ops.relu, x)


def detach(x: Number) -> Number:
    """The same number, through which no gradient passes."""
    return _of_one(ops.detach, x)


def leaky_relu(x: Number, slope: Scalar = 0.01) -> Number:
    """x where it is positive, and slope × x elsewhere."""
    result: Number = apply(ops.leaky_relu, x, slope)
    return result


def maximum(a: Operand, b: Operand, *more: Operand) -> Any:
    """The largest operand, which gets all the gradient. A tie splits it evenly."""
    return apply(ops.largest if more else ops.maximum, a, b, *more)


def minimum(a: Operand, b: Operand, *more: Operand) -> Any:
    """The smallest operand, which gets all the gradient. A tie splits it evenly."""
    return apply(ops.smallest if more else ops.minimum, a, b, *more)


def where(condition: Operand, a: Operand, b: Operand) -> Any:
    """`a` if the condition holds, else `b`. No gradient passes through the other one.

    >>> x = Value(-2)
    >>> where(x > 0, x, x * x).data
    4.0
    """
    if type(condition) is int and condition in (-1, -2):
        raise TypeError(
            "Python's ~ turns True into -2 and False into -1, and both count as true: "
            "write the opposite comparison, as in x <= 0, or swap the two branches"
        )
    return apply(ops.where, condition, a, b)


def dot(ws: Iterable[Scalar], xs: Iterable[Scalar], bias: Scalar | None = None) -> Any:
    """Σ w × x + bias, as one node. Of arrays, it is `ws @ xs + bias`.

    >>> dot([1, 2], [Value(3), Value(4)], bias=5).data
    16.0
    """
    if isinstance(ws, Array) or isinstance(xs, Array):
        return matmul(ws, xs) if bias is None else matmul(ws, xs) + bias
    weights, inputs = tuple(ws), tuple(xs)
    if len(weights) != len(inputs):
        raise ValueError(f"dot needs equal lengths, but got {len(weights)} and {len(inputs)}")
    return apply(ops.dot, *weights, *inputs, *(() if bias is None else (bias,)))


def total(xs: Iterable[Operand]) -> Any:
    """The sum, as one node. Python's `sum` works too, and makes a chain of additions."""
    if isinstance(xs, Array):
        return recorded("sum", (xs,), (), [total(xs.entries)])
    return apply(ops.total, *xs)


def mean(xs: Iterable[Operand]) -> Any:
    """The sum divided by the count."""
    if isinstance(xs, Array):
        return recorded("mean", (xs,), (), [mean(xs.entries)])
    terms = _at_least_one("mean", xs)
    return total(terms) / len(terms)


def logsumexp(xs: Iterable[Scalar]) -> Any:
    """log Σ e ** x, as one node and with no overflow."""
    if isinstance(xs, Array):
        return recorded("logsumexp", (xs,), (), [logsumexp(xs.entries)])
    return apply(ops.logsumexp, *_at_least_one("logsumexp", xs))


def softmax(xs: Iterable[Scalar]) -> Any:
    """Probabilities in proportion to e ** x. Of a matrix, each row sums to 1.

    >>> softmax([1000, 1000])
    [0.5, 0.5]
    """
    if isinstance(xs, Array):
        if xs.shape[1:] == (1,) and len(xs) > 1:
            raise ValueError(
                f"softmax works on each row, so {shapes.in_words(xs.shape)} would give only ones: "
                "pass its column as a vector, as in z[:, 0]"
            )
        chances = [chance for row in xs.rows() for chance in softmax(row)]
        return recorded("softmax", (xs,), xs.shape, chances, xs.is_row)
    logits = [x if isinstance(x, Value) else real(x) for x in _at_least_one("softmax", xs)]
    return list(ops.shares(logits, ops.softmax))


def conv(x: Any, kernel: Any) -> Array:
    """Slide the kernel over x, with no padding and no flip. Both are vectors, or both matrices.

    >>> conv([1, 2, 3, 4], [1, 10]).data
    [21.0, 32.0, 43.0]
    """
    x, kernel = as_array(x), as_array(kernel)
    shape = shapes.of_conv(x.shape, kernel.shape)
    if shape is None:
        rule = "both must be vectors or both matrices, and the second must fit inside the first"
        raise shapes.misfit("convolve", x.record, kernel.record, rule)
    shapes.require_small(shape, len(kernel.entries))
    rows, height, width = x.rows(), len(kernel.rows()), kernel.shape[-1]
    entries = []
    for i, j in product(range(len(rows) - height + 1), range(shape[-1])):
        window = [entry for row in rows[i : i + height] for entry in row[j : j + width]]
        entries.append(record(ops.dot, (*kernel.entries, *window)))
    result: Array = recorded("conv", (x, kernel), shape, entries)
    return result


def _at_least_one(name: str, xs: Iterable[Any]) -> tuple[Any, ...]:
    terms = tuple(xs)
    if not terms:
        raise ValueError(f"{name} needs at least one number, but got none")
    return terms
