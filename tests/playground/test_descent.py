"""Nudges and gradient descent, against closed formulas and NumPy."""

import numpy as np
import pytest

from autograd_lite.playground.answers import answer
from autograd_lite.playground.examples import GALLERY


def descend(formula, values, rate, steps=1, weights=None, losses=()):
    descent = {
        "weights": list(values) if weights is None else weights,
        "rate": rate,
        "steps": steps,
        "losses": losses,
    }
    reply = answer({"formula": formula, "values": values, "descend": descent})
    assert "scene" in reply
    return {entry["name"]: entry["value"] for entry in reply["inputs"]}, reply["descend"]


def test_a_nudge_shows_the_prediction_and_what_happened():
    nudge = {"name": "W", "index": 2, "was": 3}
    request = {"formula": "L = sum(W ⊙ W)", "values": {"W": [[1, 2], [2.5, 4]]}, "nudge": nudge}
    assert answer(request)["nudge"] == [
        ("W₂,₁ was nudged", "3 → 2.5"),
        ("gradient × nudge", "6 × (−0.5)"),
        ("predicts", "−3"),
        ("L moved by", "−2.75"),
    ]


def test_one_step_shows_its_arithmetic_and_moves_all_the_weights_at_once():
    values, report = descend("f = x y + k", {"x": 2, "y": -3, "k": 1}, 0.5, weights=["x", "y"])
    assert values == {"x": 3.5, "y": -4, "k": 1}
    assert report["working"] == [("x", "← 2 − 0.5 × (−3) = 3.5"), ("y", "← −3 − 0.5 × 2 = −4")]
    assert report["losses"] == [-5, -13]


def test_training_agrees_with_numpy():
    rng = np.random.default_rng(0)
    W, x, t = rng.normal(size=(3, 2)), rng.normal(size=2), rng.normal(size=3)
    start = {"W": W.tolist(), "x": x.tolist(), "t": t.tolist()}
    values, report = descend("L = ‖tanh(W x) - t‖²", start, 0.1, 20, ["W"])
    for _ in range(20):
        h = np.tanh(W @ x)
        W = W - 0.1 * np.outer(2 * (h - t) * (1 - h**2), x)
    np.testing.assert_allclose(values["W"], W, rtol=1e-12)
    assert report["losses"][-1] == pytest.approx(np.sum((np.tanh(W @ x) - t) ** 2))
    assert (values["x"], report["warning"]) == (start["x"], "")


@pytest.mark.parametrize("example", GALLERY, ids=lambda example: example.title)
def test_every_example_trains_smoothly_at_its_own_rate(example):
    weights = [name for name in example.values if example.weights.get(name, name[0] not in "xytXT")]
    _, report = descend(example.formula, example.values, example.rate, 20, weights)
    assert report["losses"] == sorted(report["losses"], reverse=True)
    assert report["warning"] == ""


@pytest.mark.parametrize(
    ("formula", "rate", "steps", "words", "stopped"),
    [
        ("L = w^2", 1.1, 1, "went up", False),
        ("L = w^2", 1.1, 20, "does not settle", False),
        ("L = w^2", 1, 20, "did not move", False),
        ("L = w^2", 5, 20, "diverges", True),
        ("L = cosh(w)", 1000, 20, "diverges", True),
        ("L = w^2", 1e308, 20, "diverges", True),
        ("L = w - log(w)", 10, 20, "nan", True),
        ("L = -w^2", 1, 20, "no lowest point", True),
        ("L = sqrt(w - 2)", 0.1, 1, "not finite", True),
    ],
)
def test_trouble_is_named_and_no_number_is_lost_to_it(formula, rate, steps, words, stopped):
    values, report = descend(formula, {"w": 2}, rate, steps)
    assert words in report["warning"]
    assert report["stopped"] == stopped
    assert np.isfinite([values["w"], *report["losses"]]).all()


@pytest.mark.parametrize(
    ("weights", "rate", "words"), [([], 0.1, "Tick"), (["w"], 0, "above 0"), (["w"], -1, "above 0")]
)
def test_descent_needs_a_weight_and_a_rate(weights, rate, words):
    values, report = descend("L = w^2", {"w": 2}, rate, weights=weights)
    assert values == {"w": 2}
    assert words in report["warning"]
