"""New names get shapes that fit, and shapes can be changed."""

import json
from pathlib import Path

import pytest

from autograd_lite.engine.rows import shape_of
from autograd_lite.playground.answers import answer
from autograd_lite.playground.examples import DNN

CASES = json.loads((Path(__file__).parents[1] / "data/matrices.json").read_text("utf-8"))["cases"]


def shapes(formula, **request):
    reply = answer({"formula": formula, **request})
    assert "error" not in reply
    return {entry["name"]: shape_of(entry["value"]) for entry in reply["inputs"]}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_pasted_matrix_formula_works_with_no_values(case):
    for earlier in ({}, DNN.values):
        found = shapes(case["formula"], earlier=earlier)
        assert found.keys() == case["values"].keys()
        assert any(found.values())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_any_one_missing_input_is_given_a_shape_that_fits(case):
    for missing in case["values"]:
        values = {name: value for name, value in case["values"].items() if name != missing}
        found = shapes(case["formula"], values=values)
        assert all(found[name] == shape_of(value) for name, value in values.items())


@pytest.mark.parametrize(
    "formula",
    [
        "q = x + y; f = q * z",
        "L = (w x + b - y)^2",
        "f = A + B + C + D + E + F + G",
        "f = log(1-p)",
    ],
)
def test_a_scalar_formula_gets_numbers_even_after_one_with_vectors(formula):
    assert set(shapes(formula, earlier=DNN.values).values()) == {()}


def test_a_bias_gets_the_size_of_its_layer():
    formula = DNN.formula.replace("W x", "W x + b")
    assert shapes(formula, values=DNN.values)["b"] == (3,)


def test_new_names_fit_the_earlier_values_that_come_back():
    found = shapes("z = W x + b; L = cross_entropy(V relu(z), y)", earlier=DNN.values)
    assert found == {"W": (3, 2), "x": (2,), "b": (3,), "V": (2, 3), "y": ()}


def test_where_no_arrays_fit_numbers_do():
    assert set(shapes("L = " + " + ".join(f"A{k} b{k}" for k in range(8))).values()) == {()}


def test_an_earlier_value_comes_back_where_it_fits():
    reply = answer({"formula": "L = sum(x) y", "earlier": {"x": [4, 5, 6], "y": 7}})
    assert [entry["value"] for entry in reply["inputs"]] == [[4, 5, 6], 7]


def test_an_input_may_become_a_line():
    assert shapes("y = 2 x; L = y^2", values={"x": 1, "y": 3}) == {"x": ()}


def test_shapes_that_clash_are_marked_and_never_changed():
    values = {"W": [[1, 2, 3]] * 2, "x": [1, 2]}
    reply = answer({"formula": "a = k + 1\nL = a sum(W x)", "values": values})
    assert reply["error"]["start"] > len("a = k + 1\n")
    assert {entry["name"]: entry["value"] for entry in reply["inputs"][1:]} == values


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        *((text, (3, 2)) for text in ("3x2", "3×2", " 3 X 2 ", "(3, 2)", "3 by 2", "3*2")),
        *((text, (3,)) for text in ("3", "3x1", "(3,)")),
        ("1", ()),
        ("1x3", (1, 3)),
    ],
)
def test_a_shape_as_people_type_it(text, shape):
    value = answer({"reshape": {"name": "W", "value": 7, "text": text}})["value"]
    assert shape_of(value) == shape
    assert json.dumps(value).lstrip("[").startswith("7")


@pytest.mark.parametrize("text", ["", "0", "-2", "2.5", "2x2x2", "big", "999x999"])
def test_a_bad_shape_is_refused(text):
    assert "error" in answer({"reshape": {"name": "W", "value": 7, "text": text}})
