"""The operations as functions. Given a `Value` they record a node; given numbers, give a float."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from autograd_lite.engine import ops
from autograd_lite.engine.floats import warn_if_new
from autograd_lite.engine.value import Scalar, Value, lift, record, record_one

Number = TypeVar("Number", Value, float)


def apply(op: ops.Op, *operands: Scalar) -> Any:
    """Run `op`: a new node if any operand is a `Value`, and otherwise a float."""
    nodes = tuple(map(lift, operands))
    for operand in operands:
        if isinstance(operand, Value):
            return record(op, nodes)
    numbers = [node._data for node in nodes]
    out = op.forward(*numbers)
    warn_if_new(op.name, numbers, out)
    return out


def _elementwise(op: ops.Op, x: Number) -> Number:
    result: Number = record_one(op, x) if isinstance(x, Value) else apply(op, x)
    return result


def exp(x: Number) -> Number:
    """e ** x."""
    return _elementwise(ops.exp, x)


def log(x: Number) -> Number:
    """The natural logarithm."""
    return _elementwise(ops.log, x)


def log1p(x: Number) -> Number:
    """log(1 + x), accurate for small x."""
    return _elementwise(ops.log1p, x)


def sqrt(x: Number) -> Number:
    """The square root."""
    return _elementwise(ops.sqrt, x)


def sin(x: Number) -> Number:
    """The sine, of radians."""
    return _elementwise(ops.sin, x)


def cos(x: Number) -> Number:
    """The cosine, of radians."""
    return _elementwise(ops.cos, x)


def tan(x: Number) -> Number:
    """The tangent, of radians."""
    return _elementwise(ops.tan, x)


def tanh(x: Number) -> Number:
    """The hyperbolic tangent."""
    return _elementwise(ops.tanh, x)


def sigmoid(x: Number) -> Number:
    """σ(x) = 1 / (1 + e ** −x)."""
    return _elementwise(ops.sigmoid, x)


def softplus(x: Number) -> Number:
    """log(1 + e ** x), a smooth ReLU."""
    return _elementwise(ops.softplus, x)


def relu(x: Number) -> Number:
    """max(x, 0). Its slope at 0 is 0."""
    return _elementwise(ops.relu, x)


def leaky_relu(x: Number, slope: Scalar = 0.01) -> Number:
    """x where it is positive, and slope × x elsewhere."""
    result: Number = apply(ops.leaky_relu, x, slope)
    return result


def maximum(a: Scalar, b: Scalar) -> Any:
    """The larger one, which gets all the gradient. A tie splits it evenly."""
    return apply(ops.maximum, a, b)


def minimum(a: Scalar, b: Scalar) -> Any:
    """The smaller one, which gets all the gradient. A tie splits it evenly."""
    return apply(ops.minimum, a, b)


def where(condition: Scalar, a: Scalar, b: Scalar) -> Any:
    """`a` if the condition holds, else `b`. No gradient passes through the other one.

    >>> x = Value(-2)
    >>> where(x > 0, x, x * x).data
    4.0
    """
    return apply(ops.where, condition, a, b)


def dot(ws: Iterable[Scalar], xs: Iterable[Scalar], bias: Scalar | None = None) -> Any:
    """Σ w × x + bias, as one node.

    >>> dot([1, 2], [Value(3), Value(4)], bias=5).data
    16.0
    """
    weights, inputs = tuple(ws), tuple(xs)
    if len(weights) != len(inputs):
        raise ValueError(f"dot needs equal lengths, but got {len(weights)} and {len(inputs)}")
    return apply(ops.dot, *weights, *inputs, *(() if bias is None else (bias,)))


def total(xs: Iterable[Scalar]) -> Any:
    """The sum, as one node. Python's `sum` works too, and makes a chain of additions."""
    return apply(ops.total, *xs)


def mean(xs: Iterable[Scalar]) -> Any:
    """The sum divided by the count."""
    terms = _at_least_one("mean", xs)
    return total(terms) / len(terms)


def logsumexp(xs: Iterable[Scalar]) -> Any:
    """log Σ e ** x, as one node and with no overflow."""
    return apply(ops.logsumexp, *_at_least_one("logsumexp", xs))


def softmax(xs: Iterable[Scalar]) -> list[Any]:
    """Probabilities in proportion to e ** x.

    >>> softmax([1000, 1000])
    [0.5, 0.5]
    """
    logits = tuple(
        x if isinstance(x, Value) else lift(x)._data for x in _at_least_one("softmax", xs)
    )
    return list(ops.shares(logits, ops.softmax))


def name_values(variables: Mapping[str, object]) -> None:
    """Label each unlabelled `Value` after its variable, and those in a list as `xs[0]`, ...

    >>> x = Value(2); y = x * x
    >>> name_values(locals())
    >>> y.label
    'y'
    """
    # Notebooks keep past results under _, _1, _2: those are not names that the user chose.
    chosen = [(name, held) for name, held in variables.items() if not name.startswith("_")]
    listed = [
        (f"{name}[{i}]", item)
        for name, held in chosen
        if isinstance(held, (list, tuple))
        for i, item in enumerate(held)
    ]
    for name, held in chosen + listed:
        if isinstance(held, Value) and held.label is None:
            held.label = name


def _at_least_one(name: str, xs: Iterable[Scalar]) -> tuple[Scalar, ...]:
    terms = tuple(xs)
    if not terms:
        raise ValueError(f"{name} needs at least one number, but got none")
    return terms
