"""The one function: what it gives for good formulas, mistakes, and too much."""

import json
import re
import warnings

import pytest

from autograd_lite.playground.answers import answer, answer_json
from autograd_lite.playground.examples import DNN, GALLERY
from autograd_lite.textbook import ThreeLayerDNN


def marked(formula, **request):
    error = answer({"formula": formula, **request})["error"]
    return formula[error["start"] : error["end"]], error["replacements"]


@pytest.mark.parametrize("example", GALLERY, ids=lambda example: example.title)
def test_every_example_has_a_quiz_and_holds_still_at_each_of_its_levels(example):
    request = {"formula": example.formula, "values": example.values}
    first = answer({**request, "quiz": True})
    assert first["scene"]["quiz"]
    assert {entry["name"]: entry["value"] for entry in first["inputs"]} == example.values
    name = first["inputs"][0]["name"]
    descend = {"weights": [name], "rate": 0.01, "steps": 1, "losses": []}
    for level in first["scene"]["levels"]:
        before = answer({**request, "view": {"level": level}})["scene"]
        after = answer({**request, "view": {"level": level}, "descend": descend})["scene"]
        assert before["level"] == level
        assert after != before
        assert after["picture"] == before["picture"]


def test_the_opening_example_is_the_textbooks_network():
    W, x, N, p, y = (DNN.values[name] for name in "WxNpy")
    network = ThreeLayerDNN.from_weights(W, N, p)
    network.step(x, y, alpha=0.5)
    descend = {"weights": ["W", "N", "p"], "rate": 0.5, "steps": 1, "losses": []}
    reply = answer({"formula": DNN.formula, "values": DNN.values, "descend": descend})
    assert reply["descend"]["losses"][1] == pytest.approx(network.loss(x, y).data, rel=1e-12)


@pytest.mark.parametrize(
    ("formula", "request_", "name", "offer"),
    [
        ("L = sum(Wx)", {"values": DNN.values}, "Wx", "W x"),
        ("L = sum(Wx)", {"earlier": DNN.values}, "Wx", "W x"),
        ("L = sum(Ux)", {"earlier": DNN.values}, "Ux", "U x"),
        ("h = relu(x); L = sum(Vh)", {}, "Vh", "V h"),
        ("f = ab", {"known": ["a", "b"]}, "ab", "a b"),
        ("f = x + y + xy", {}, "xy", "x y"),
    ],
)
def test_a_name_that_splits_into_known_ones_is_marked(formula, request_, name, offer):
    assert marked(formula, **request_) == (name, (offer,))


@pytest.mark.parametrize("name", ["Wx", "bias", "Total", "W1", "W_x", "constructor", "__proto__"])
def test_a_name_with_a_value_is_one_name(name):
    reply = answer({"formula": f"f = {name} + x + W", "values": {name: 2}})
    assert reply["inputs"][0]["value"] == 2
    assert "scene" in reply


def test_an_earlier_input_does_not_change_the_meaning_of_a_formula():
    reply = answer({"formula": "L = e^2 sum(W^T x)", "earlier": {"T": 3, "e": 1, "L": 5}})
    assert [entry["name"] for entry in reply["inputs"]] == ["W", "x"]


def test_lines_that_are_only_numbers_can_become_inputs():
    formula = "W = [1 2; 3 4]  # weights\nk = 3\nL = k sum(W x)  # the loss"
    assert answer({"formula": formula})["lifted"] == {
        "formula": "# weights\nL = k sum(W x)  # the loss",
        "values": {"W": [[1, 2], [3, 4]], "k": 3},
    }


@pytest.mark.parametrize("formula", ["3", "k = 1/0; f = k x", "k = 1; a = k x; k = 2; f = k a"])
def test_no_offer_is_made_that_would_change_the_formula(formula):
    reply = json.loads(answer_json(json.dumps({"formula": formula})))
    assert "scene" in reply
    assert reply["lifted"] is None


def test_a_result_outside_a_domain_is_drawn_with_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for _ in range(2):
            reply = json.loads(answer_json('{"formula": "f = log(x)", "values": {"x": -1}}'))
            assert "log" in reply["warning"]
            assert "scene" in reply


def test_a_cell_is_named_as_its_entry_is_in_the_working():
    nudge = {"name": "b1", "index": 1, "was": 0}
    reply = answer({"formula": "L = sum(b1)", "values": {"b1": [1, 2]}, "nudge": nudge})
    label = reply["inputs"][0]["entries"][1]
    assert label != "b₁₂"
    assert reply["nudge"][0][0] == f"{label} was nudged"


def test_a_level_chosen_for_another_formula_is_dropped():
    assert answer({"formula": "f = x y", "view": {"level": "neuron"}})["scene"]["level"] == "op"


@pytest.mark.parametrize(
    "request_",
    [
        {"formula": "f = " + "x + " * 1000 + "x"},
        {"formula": "f = " + " + ".join(f"v_{k}" for k in range(100))},
        {"formula": "f = sum(x)", "values": {"x": [1] * 5000}},
        {"formula": "f = sum(A A A)", "values": {"A": [[1] * 20] * 20}},
        {"formula": "f = sum(u v^T)", "values": {"u": [1] * 250, "v": [1] * 250}},
        {"read": str([1] * 5000)},
    ],
    ids=["text", "names", "numbers", "work", "entries", "pasted"],
)
def test_too_much_is_refused(request_):
    reply = answer(request_)
    assert re.search("too large|the limit is", reply["error"]["cause"])
    assert "scene" not in reply


@pytest.mark.parametrize(
    "value",
    ["1", None, True, {}, [], [[]], [1, [2]], [[1], [2, 3]], [[[1]]], float("nan"), 10**400],
)
def test_a_value_that_is_not_numbers_is_refused(value):
    reply = json.loads(answer_json(json.dumps({"formula": "f = sum(x)", "values": {"x": value}})))
    assert list(reply) == ["error"]
    assert "finite number" in reply["error"]["cause"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("−0.5", -0.5),
        (" 1/4 ", 0.25),
        ("2e-3", 0.002),
        ("-0,125", -0.125),
        ("1,5", 1.5),
        ("[1; 2]", [1, 2]),
    ],
)
def test_what_is_typed_in_a_cell_is_read(text, value):
    assert answer({"read": text}) == {"value": value}


@pytest.mark.parametrize("text", ["", "-", "abc", "1/0", "1e999", "1,000"])
def test_what_cannot_be_read_is_an_error(text):
    assert list(json.loads(answer_json(json.dumps({"read": text})))) == ["error"]
