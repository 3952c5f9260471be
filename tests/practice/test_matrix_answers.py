import json
from pathlib import Path

import numpy as np
import pytest

import autograd_lite as ag

DATA = json.loads((Path(__file__).parents[1] / "data/matrices.json").read_text("utf-8"))

# δ = V h − y is [8, −2], and Vᵀ δ is [2, 18]. The second unit is dead.
FORMULA = "z = W x; h = relu(z); r = V h - y; L = ‖r‖^2 / 2"
VALUES = {"W": [[1, 2, 1], [-1, 0, -1]], "x": [3, -1, 2], "V": [[1, 2], [3, -1]], "y": [-5, 11]}
RIGHT = {"W": [[6, -2, 4], [0, 0, 0]], "V": [[24, 0], [-6, 0]], "h": [2, 18]}


def check(answers):
    return ag.check(ag.from_formula(FORMULA, **VALUES), answers)


@pytest.mark.parametrize("case", DATA["cases"], ids=lambda case: case["name"])
def test_pytorchs_gradients_are_right_and_their_negatives_are_named(case):
    root, gradients = ag.from_formula(case["formula"], **case["values"]), case["gradients"]
    assert ag.check(root, gradients).score == 1
    report = ag.check(root, {label: -np.array(x) for label, x in gradients.items()})
    assert (report.ok, report.mistake) == (False, "wrong-sign")


@pytest.mark.parametrize(
    "answer",
    [
        [[24, 0], [-6, 0]],
        (("48/2", 0), ("−6", 0)),
        np.array([[24.0, 0], [-6, 0]]),
        ag.array([[24, 0], [-6, 0]]),
        "[24 0; -6 0]",
        "[24,0;-6,0]",
        "[24 0, -6 0]",
        "[24 0; -6 0].",
        "[24 0; -6 0] (3 d.p.)",
        "24 0; −6 0",
        "24, 0\n-6, 0",
        "[[24, 0], [-6, 0]]",
        "[[24.  0.]\n [-6.  0.]]",
        "np.array([[24., 0.], [-6., 0.]])",
        "((24, 0), (-6, 0))",
        "(24 0; -6 0)",
        "{{24, 0}, {-6, 0}}",
        "[24,0 0,0; -6,0 0]",
        "[48 / 2  0; 2 - 8  0]",
        "[(48/2) 0; -6 (0)]",
        "dL/dV = [24 -6; 0 0]^T",
        r"\begin{bmatrix} 24 & 0 \\ -6 & 0 \end{bmatrix}",
    ],
    ids=str,
)
def test_a_matrix_as_people_write_it(answer):
    assert check({"V": answer})["V"].claimed == RIGHT["V"]
    assert check({"V": answer}).ok


@pytest.mark.parametrize(
    "answer",
    ["[2; 18]", "[2 18]", "2,18", "(2, 18)", "[2, 18]ᵀ", "2,0; 18,0", [[2], [18]]],
    ids=str,
)
def test_a_vector_is_a_row_or_a_column(answer):
    assert check({"h": answer})["h"].correct


def test_feedback_says_which_entries_are_wrong():
    report = check({"W": "[6 -2 5; 0 7 0]", "h": [2, 17]})
    assert report["W"].message.startswith("Entries (1, 3) and (2, 2) are wrong.")
    assert report["h"].message.startswith("Entry 2 is wrong.")
    assert (report.score, report.mistake) == (0, None)
    assert "18" not in str(report)
    assert "[2; 18]" in str(report.reveal())


@pytest.mark.parametrize(
    ("label", "answer", "message"),
    [
        ("W", [1, 2, 3], "a 2×3 matrix, but this is a vector of 3"),
        ("W", 4, "a 2×3 matrix, but this is one number"),
        ("W_1,1", [1, 2], "one number, but this is a vector of 2"),
        ("W", [[[1, 2], [3, 4]]] * 2, "could not be read"),
        ("W", "[1 2 3; 4 5]", "could not be read"),
        ("W", [[1, 2, 3], [4, 5, None]], "an entry is missing"),
        ("W", "N/A", "No answer"),
        ("W", "[]", "No answer"),
        ("W", "nan", "No answer"),
    ],
)
def test_feedback_on_the_shape(label, answer, message):
    report = check({label: answer})
    assert message in " ".join(str(report).split())
    assert report.score == 0


@pytest.mark.parametrize(
    "wrong",
    [
        {"W": [[6, 0], [-2, 0], [4, 0]]},
        {"V": [[24, -6], [0, 0]]},
        {"h": [4, 26], "W": [[12, -4, 8], [0, 0, 0]]},  # V δ in place of Vᵀ δ
    ],
)
def test_a_missing_transpose(wrong):
    assert check(RIGHT | wrong).mistake == "missing-transpose"


def test_an_array_can_follow_from_an_earlier_one():
    report = check({"h": [5, 18], "W": [[15, -5, 10], [0, 0, 0]]})
    assert (report["W"].follows, report.score) == (True, 0.25)
    assert "gradient of h" in report["W"].message


def test_feedback_uses_no_invented_name():
    root = ag.from_formula("L = ‖V relu(W x) - y‖^2", **VALUES)
    report = ag.check(root, {"W": [[6, -2, 4], [0, 0, 0]]})
    assert report.mistake == "lost-exponent"
    assert "back to V relu(W x) - y" in report["W"].message


def test_an_array_is_its_own_key_and_an_unused_entry_has_the_gradient_zero():
    v = ag.array([2, 3, 4], "v")
    assert ag.check(v[0] * v[1], {v: [3, 2, 0]}, required=v)[v].correct
    assert not ag.check(v[0] * v[1], {"v": [3, 2, 1]}).ok


@pytest.mark.parametrize("loss", ["‖r‖^2 / 2", "1/2 * ‖r‖^2", "0.5 * sum(r^2)", "mean(r^2)"])
def test_a_forgotten_fraction_is_not_taken_for_a_missing_upstream_gradient(loss):
    root = ag.from_formula(FORMULA.replace("‖r‖^2 / 2", loss), **VALUES)
    report = ag.check(root, {label: 2 * np.array(x) for label, x in RIGHT.items()})
    assert report.mistake == "lost-fraction"


def test_the_slope_of_tanh_worked_out_from_its_input_is_named():
    z, v = np.array([0.4, -0.7]), np.array([2, 3])
    root = ag.from_formula("h = tanh(z); L = v · h", z=z, v=v)
    assert ag.check(root, {"z": v * (1 - z**2)}).mistake == "input-for-output"
