import math
import random

import pytest

import autograd_lite as ag
from autograd_lite import nn
from tests.programs import random_program

RULES = {
    "sin": (math.sin, lambda x, out: ag.cos(x), [0, 1e-300, 1e-9, 0.7, -30, 1e6, 1e9]),
    "exp": (math.exp, lambda x, out: out, [-500, -20, 0, 1e-12, 3, 500]),
    "log": (math.log, lambda x, out: 1 / x, [1e-200, 1e-9, 0.3, 1, 1e12, 1e200]),
    "cube": (lambda x: x**3, lambda x, out: 3 * x * x, [1e-50, -1e-6, 2, 1e9, -1e50]),
    "inverse": (lambda x: 1 / x, lambda x, out: -out * out, [1e-100, -1e-5, 1e-3, 7, 1e100]),
    "offset": (lambda x: 1e6 + x * x, lambda x, out: 2 * x, [1, -40]),
    "wiggle": (lambda x: math.sin(1e4 * x), lambda x, out: 1e4 * ag.cos(1e4 * x), [0, 0.3, 2]),
}


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize(("factor", "verdict"), [(1, "ok"), (1.001, "wrong"), (0.999, "wrong")])
def test_a_rule_off_by_a_thousandth_is_caught_at_any_scale(name, factor, verdict):
    forward, slope, points = RULES[name]
    f = ag.primitive(name, forward, lambda x, out: (factor * slope(x, out),))
    for x in points:
        report = ag.gradcheck(lambda v: f(v[0]), [x])
        assert (report[0].verdict, bool(report)) == (verdict, verdict == "ok"), (x, report)


@pytest.mark.parametrize("seed", range(200))
def test_right_gradients_pass(seed):
    report = ag.gradcheck(*random_program(seed))
    assert [row.verdict for row in report] == ["ok"] * 3, report


@pytest.mark.parametrize(
    ("f", "x", "verdict", "passes"),
    [
        (ag.relu, 0, "kink", True),
        (abs, 0, "kink", True),
        (lambda x: ag.maximum(x, 2) + x * x + 100, 2, "kink", True),
        (lambda x: x if x > 1 else x * x, 1, "kink", True),
        (lambda x: ag.relu(x) - ag.relu(-x), 0, "kink", False),
        (ag.relu, 1e-7, "ok", True),
        (ag.relu, -1e-7, "ok", True),
        (lambda x: abs(x - 1), 1.00001, "ok", True),
        (lambda x: x * x, 0, "ok", True),
        (lambda x: x**3, 0, "ok", True),
        (lambda x: x**4, 0, "ok", True),
        (ag.cos, 0, "ok", True),
        (ag.sigmoid, 50, "ok", True),
        (lambda x: (x + 1e9) - 1e9, 0.1, "ok", True),
        (lambda x: x * x.data, 3, "wrong", False),
        (ag.sqrt, 0, "not finite", False),
    ],
)
def test_verdicts(f, x, verdict, passes):
    report = ag.gradcheck(lambda v: f(v[0]), [x])
    assert (report[0].verdict, bool(report)) == (verdict, passes), report
    assert verdict in str(report)


def test_the_report_points_to_the_wrong_input():
    product = ag.primitive("product", lambda a, b: a * b, lambda a, b, out: (b, b))
    assert [row.ok for row in ag.gradcheck(lambda v: product(*v), [2, 3])] == [True, False]


def test_parameters_are_checked_and_put_back():
    model = nn.MLP(2, [6, 3], "tanh", seed=0)
    before = model.state_dict()
    report = ag.gradcheck(lambda _: nn.cross_entropy(model([1, -2]), 1), model.parameters())
    assert report
    assert (report[0].name, len(report)) == ("w1_1,1", 39)
    assert "19 more" in str(report)
    assert model.state_dict() == before
    assert not any(p.grad for p in model.parameters())


def test_whole_periods_do_not_hide_a_slope():
    dice = random.Random(0)
    for _ in range(300):
        x, rate = 10 ** dice.uniform(-2, 6), dice.choice([1, math.tau, 128 * math.tau])
        assert ag.gradcheck(lambda v, rate=rate: ag.sin(rate * v[0]), [x]), (x, rate)


def test_a_jump_fails():
    floor = ag.primitive("floor", math.floor, lambda x, out: (0,))
    report = ag.gradcheck(lambda v: floor(v[0]) + floor(v[1]), [1, 1.5])
    assert [(row.verdict, row.ok) for row in report] == [("jump", False), ("ok", True)]


def test_a_check_that_would_say_nothing_is_refused():
    dice, other = random.Random(0), ag.Value(2)
    with pytest.raises(ValueError, match="random numbers"):
        ag.gradcheck(lambda v: v[0] * dice.choice([0, 2]), [1])
    with pytest.raises(ValueError, match="does not depend"):
        ag.gradcheck(lambda _: other * other, [1])
