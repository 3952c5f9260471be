"""IEEE results, branches not taken and kinks, by `backward`, `grad` and `jvp` alike."""

import itertools
import math
import warnings
from math import inf, nan

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn
from autograd_lite.engine import ops
from autograd_lite.engine.value import record
from tests.references import OPERATIONS

SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -8.0, 3.0, 1e-320, 1e308, -1e308, 1000.0, inf, -inf, nan]


def same(expected):
    return pytest.approx(expected, rel=1e-15, abs=0, nan_ok=True)


@pytest.mark.parametrize(
    ("f", "point", "value", "slopes"),
    [
        (lambda x, y: x**y, (2, 3), 8, (12, 5.545177444479562)),
        (lambda x, y: x**y, (0, 2), 0, (0, 0)),
        (lambda x: 2**x, (3,), 8, (5.545177444479562,)),
        (lambda x: x**3, (-2,), -8, (12,)),
        (lambda x: 1 * x**0 + 2 * x**1 + 3 * x**2, (0,), 1, (2,)),
        (lambda x, y: x / y, (49, 49), 1, (1 / 49, -1 / 49)),
        (lambda x, y: x / y, (1e-200, 1e-200), 1, (1e200, -1e200)),
        (ag.sqrt, (0,), 0, (inf,)),
        (lambda x: x**0.5, (0,), 0, (inf,)),
        (lambda x: ag.sqrt(ag.relu(x)), (-1,), 0, (0,)),
        (lambda x: ag.sqrt(ag.maximum(x, 0)), (-1,), 0, (0,)),
        (lambda x: ag.minimum(ag.sqrt(x), -1), (0,), -1, (0,)),
        (lambda x: ag.where(x > 0, 2 * ag.sqrt(x), 3 * x), (0,), 0, (3,)),
        (lambda x: ag.relu(ag.sqrt(x) - 1), (0,), 0, (0,)),
        (lambda x: ag.sqrt(x) ** 2, (0,), 0, (nan,)),
        (lambda x: ag.cos(ag.sqrt(x)), (0,), 1, (nan,)),
        (lambda x: 0 * ag.sqrt(x), (0,), 0, (nan,)),
        (ag.tanh, (355,), 1, (0,)),
        (ag.sigmoid, (-1000,), 0, (0,)),
        (ag.sigmoid, (1000,), 1, (0,)),
        (ag.softplus, (0,), math.log(2), (0.5,)),
        (ag.softplus, (1000,), 1000, (1,)),
        (ag.relu, (0,), 0, (0,)),
        (abs, (0,), 0, (0,)),
        (ag.leaky_relu, (0,), 0, (0.01,)),
        (ag.maximum, (2, 2), 2, (0.5, 0.5)),
        (ag.minimum, (2, 2), 2, (0.5, 0.5)),
        (lambda a, b: nn.cross_entropy([a, b], 1), (1000, 0), 1000, (1, -1)),
        (lambda a, b: nn.cross_entropy([a, b], 1), (1e300, 1e300), math.log(2), (0.5, -0.5)),
        (lambda a, b: ag.logsumexp([a, b]), (1e300, 1e300), 1e300, (0.5, 0.5)),
        (lambda a, b: ag.logsumexp([a, b]), (2, -inf), 2, (1, 0)),
        (lambda a, b: ag.softmax([a, b])[0], (1e17, 1e17), 0.5, (0.25, -0.25)),
    ],
)
def test_right_results_with_no_warning(f, point, value, slopes):
    xs = [Value(x) for x in point]
    output = f(*xs)
    output.backward()
    assert output.data == same(value)
    assert [x.grad for x in xs] == same(list(slopes))
    assert ag.grad(lambda v: f(*v))(point) == same(list(slopes))
    assert [g.data for g in ag.grad(lambda v: f(*v))(xs)] == same(list(slopes))
    assert ag.jvp(lambda v: f(*v), point, [1] + [0] * (len(point) - 1))[1] == same(slopes[0])


@pytest.mark.parametrize(
    ("f", "x", "result", "message"),
    [
        (lambda x: x ** (1 / 3), -8, nan, r"power\(-8.0, 0.33"),
        (ag.exp, 1000, inf, r"exp\(1000.0\)"),
        (ag.log, 0, -inf, r"log\(0.0\)"),
        (ag.log, -1, nan, r"log\(-1.0\)"),
        (ag.sqrt, -1, nan, r"sqrt\(-1.0\)"),
        (lambda x: -1 / x, 0, -inf, r"div\(-1.0, 0.0\)"),
        (lambda x: x * x, 1e200, inf, "mul"),
        (lambda x: x - x, inf, nan, "sub"),
    ],
)
def test_outside_the_domain_warns_once_at_the_users_line(f, x, result, message):
    with pytest.warns(RuntimeWarning, match=message) as caught:
        output = f(Value(x)) + 1
    assert output.data == same(result)
    assert [warning.filename for warning in caught] == [__file__]


def test_plain_numbers_warn_too():
    with pytest.warns(RuntimeWarning, match="log"):
        assert ag.log(0) == -inf


NUMPY = {
    **dict(add=np.add, sub=np.subtract, mul=np.multiply, div=np.divide, pow=np.float_power),  # noqa: C408
    **{name: getattr(np, name) for name in ("exp", "log", "log1p", "sqrt", "sin", "cos", "tan")},
    **{name: getattr(np, name) for name in ("tanh", "abs", "maximum", "minimum", "sign")},
    "relu": lambda x: np.maximum(x, 0),
    "softplus": lambda x: np.logaddexp(x, 0),
    "logsumexp": lambda *xs: np.logaddexp.reduce(xs),
}


@pytest.mark.parametrize("name", ops.TABLE)
def test_no_input_raises_and_values_are_ieee(name):
    arity = min(len(OPERATIONS[name][1][0]), 3)
    with warnings.catch_warnings(action="ignore"):
        for point in itertools.product(SPECIAL, repeat=arity):
            if name == "cross_entropy":
                point = (1.0, *point[1:])
            node = record(ops.TABLE[name], tuple(map(Value, point)))
            assert all(type(x) is float or x is ops.OFF for x in node.local_grads)
            assert type(node.data) is float
            if name in NUMPY:
                expected = float(NUMPY[name](*point))
                assert node.data == pytest.approx(expected, 1e-12, 1e-300, nan_ok=True), point


def test_a_nan_that_was_not_chosen_stays_out():
    x = Value(-1)
    with pytest.warns(RuntimeWarning):
        output = ag.where(x > 0, ag.exp(ag.sqrt(x)), x)
    output.backward()
    assert (output.data, x.grad) == (-1, 1)
