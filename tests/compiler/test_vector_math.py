import math

import mpmath
import numpy as np
import pytest

import autograd_lite as ag

rng = np.random.default_rng(0)


def between(low, high):
    return rng.uniform(low, high, 300)


def of_any_size(low, high):
    return 10.0 ** between(low, high)


SMALL = np.concatenate([of_any_size(-320, 0), -of_any_size(-20, 0)])
ANGLES = [
    SMALL,
    between(-7, 7),
    between(-1e5, 1e5),
    of_any_size(4, 300),
    np.arange(400) * np.pi / 2,
]
FUNCTIONS = {
    "exp": (mpmath.exp, [SMALL, between(-745, 709.78), between(-745, -700), between(-2, 2)]),
    "log": (mpmath.log, [of_any_size(-323, 308), 1 + SMALL, between(0.5, 2)]),
    "log1p": (mpmath.log1p, [SMALL, of_any_size(-2, 308), of_any_size(-15, 0) - 1]),
    "tanh": (mpmath.tanh, [SMALL, between(-25, 25), between(-1, 1)]),
    "sigmoid": (lambda x: 1 / (1 + mpmath.exp(-x)), [SMALL, between(-740, 40), between(-5, 5)]),
    "softplus": (lambda x: mpmath.log1p(mpmath.exp(x)), [between(-740, 800), between(-5, 5)]),
    "sin": (mpmath.sin, ANGLES),
    "cos": (mpmath.cos, ANGLES),
    "tan": (mpmath.tan, ANGLES),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_within_four_units_in_the_last_place(name, machine):
    exact, ranges = FUNCTIONS[name]
    xs, fast = np.concatenate(ranges), ag.jit(getattr(ag, name))
    with mpmath.workprec(100):
        for x, in_vector in zip(xs.tolist(), fast.map(xs).tolist(), strict=True):
            true = exact(mpmath.mpf(x))
            error = max(abs(result - true) for result in (in_vector, fast(x).data))
            assert error <= 4 * math.ulp(float(true)), x


def test_the_values_that_must_be_exact():
    xs = [0.0, -0.0]
    for f in (ag.sin, ag.tan, ag.tanh, ag.log1p):
        assert list(map(repr, ag.jit(f).map(xs).tolist())) == ["0.0", "-0.0"]
    for f, x in [(ag.exp, 0), (ag.cos, 0), (ag.sin, math.pi / 2), (ag.tanh, 355), (ag.sigmoid, 99)]:
        assert ag.jit(f).map([x])[0] == ag.jit(f)(x).data == 1
    assert ag.jit(ag.log)(1).data == 0


def test_a_row_does_not_depend_on_its_neighbours():
    xs, fast = between(-9, 9), ag.jit(ag.sin)
    mixed = np.where(np.arange(len(xs)) % 2, 1e9, xs)
    assert (fast.map(mixed)[::2] == fast.map(xs)[::2]).all()
