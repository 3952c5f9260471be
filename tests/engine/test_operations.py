"""Every operation in the table, to order 3, against mpmath."""

from itertools import combinations_with_replacement

import pytest

import autograd_lite as ag
from autograd_lite.engine import ops
from autograd_lite.engine.value import lift, record
from tests.programs import random_program
from tests.references import OPERATIONS, true_derivative


def close(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-14)


def cases(name):
    reference, points, fixed = OPERATIONS[name]
    for point in points:
        operands = tuple(lift(x) if i in fixed else ag.Value(x) for i, x in enumerate(point))
        free = [i for i in range(len(point)) if i not in fixed]
        yield reference, point, record(ops.TABLE[name], operands), free


@pytest.mark.parametrize("name", ops.TABLE)
def test_value_and_slopes(name):
    for reference, point, node, free in cases(name):
        assert node.data == close(true_derivative(reference, point, []))
        assert [type(x) is float or x is ops.OFF for x in node.local_grads] == [True] * len(point)
        node.backward()
        for i in free:
            assert node.parents[i].grad == close(true_derivative(reference, point, [i]))


@pytest.mark.parametrize("name", ops.TABLE)
@pytest.mark.parametrize("order", [1, 2, 3])
def test_gradient_graphs(name, order):
    for reference, point, node, free in cases(name):
        for along in combinations_with_replacement(free, order):
            slope = node
            for i in along:
                [slope] = ag.gradients(slope, [node.parents[i]], create_graph=True)
            assert slope.data == close(true_derivative(reference, point, along)), (point, along)


@pytest.mark.parametrize("seed", range(150))
def test_random_programs_match_finite_differences(seed):
    program, point = random_program(seed)
    xs = [ag.Value(x) for x in point]
    output = program(xs)
    output.backward()
    assert output.data == close(program(point))
    for i, x in enumerate(xs):
        up, down = ([*point[:i], point[i] + h, *point[i + 1 :]] for h in (1e-6, -1e-6))
        assert x.grad == pytest.approx((program(up) - program(down)) / 2e-6, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize(
    "name",
    """exp log log1p log2 log10 sqrt sin cos tan asin acos atan sinh cosh tanh erf sigmoid relu
    leaky_relu softplus detach""".split(),  # noqa: SIM905
)
def test_functions_methods_and_plain_numbers_agree(name):
    function, x = getattr(ag, name), ag.Value(0.7)
    assert type(function(0.7)) is float
    assert function(x).data == getattr(x, name)().data == function(0.7)
    assert function(x).op.name == getattr(x, name)().op.name == name
