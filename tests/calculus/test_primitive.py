import math

import mpmath as mp
import pytest

import autograd_lite as ag
from autograd_lite import Value
from tests.references import true_derivative

sinh = ag.primitive("sinh", math.sinh, lambda x, out: (cosh(x),))
cosh = ag.primitive("cosh", math.cosh, lambda x, out: (sinh(x),))
hypot = ag.primitive("hypot", math.hypot, lambda a, b, out: (a / out, b / out))


def test_backward_and_plain_numbers():
    a, b = Value(3), Value(4)
    node = hypot(a, b)
    node.backward()
    assert (node.op.name, node.data, a.grad, b.grad, hypot(3, 4)) == ("hypot", 5, 0.6, 0.8, 5)


def test_higher_derivatives():
    def f(x):
        return hypot(sinh(x), 2)

    for order in (1, 2, 3):
        f = ag.grad(f)
        expected = true_derivative(lambda x: mp.hypot(mp.sinh(x), 2), [0.7], [0] * order)
        assert f(0.7) == pytest.approx(expected, rel=1e-12)


def test_it_follows_the_ieee_conventions():
    root = ag.primitive("root", math.sqrt, lambda x, out: (0.5 / out,))
    assert root(Value(0)).local_grads == (math.inf,)
    with pytest.warns(RuntimeWarning, match=r"root\(-1.0\) is nan"):
        assert math.isnan(root(Value(-1)).data)
    with pytest.warns(RuntimeWarning, match=r"cosh\(1000.0\) is inf"):
        assert cosh(1000) == math.inf


def test_a_rule_may_use_methods():
    sine = ag.primitive("sine", math.sin, lambda x, out: (x.cos(),))
    assert ag.grad(ag.grad(sine))(1) == -math.sin(1)


@pytest.mark.parametrize(
    ("partials", "message"),
    [(lambda x, out: 2 * x, r"\(slope,\)"), (lambda x, out: (1, 2), "tuple of 1, but returned 2")],
)
def test_a_wrong_number_of_partials(partials, message):
    with pytest.raises(ValueError, match=f"square.*{message}"):
        ag.primitive("square", lambda x: x * x, partials)(Value(2))


@pytest.mark.parametrize("x", [1000, -1000])
def test_an_overflow_keeps_its_sign(x):
    sinh = ag.primitive("sinh", math.sinh, lambda x, out: ((ag.exp(x) + ag.exp(-x)) / 2,))
    with pytest.warns(RuntimeWarning):
        assert sinh(Value(x)).data == math.copysign(math.inf, x)


@pytest.mark.parametrize("slope", [math.cos, lambda x: math.cos(x.data)])
def test_a_rule_that_leaves_the_graph_is_named(slope):
    sine = ag.primitive("sine", math.sin, lambda x, out: (slope(x),))
    with pytest.raises(TypeError, match="sine: its partials must be written"):
        ag.grad(ag.grad(sine))(1)
