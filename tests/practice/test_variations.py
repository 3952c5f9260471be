import numpy as np
import pytest

from autograd_lite.practice.exercises import KINDS, of_kind
from autograd_lite.practice.variations import Variations


def vary(formula, count, keep=(), ask=(), **examples):
    texts = {name: str(value) for name, value in examples.items()}
    return Variations(formula, texts, keep, ask).problems([str(k) for k in range(count)])


def column(problems, name):
    return [problem.values[name] for problem in problems]


def test_variations_differ_and_avoid_saturation():
    problems = vary("tanh(a*b - a)*b", 20)
    assert len(set(map(str, problems))) == 20
    for a, b in zip(column(problems, "a"), column(problems, "b"), strict=True):
        assert abs((1 - np.tanh(a * b - a) ** 2) * (b - 1) * b) > 1e-3


def test_variations_stay_near_the_examples_and_in_the_domain():
    problems = vary("ln(x) * e", 10, x=0.2, e=-30)
    assert all(0 < x <= 0.6 for x in column(problems, "x"))
    assert all(-34 <= e <= -26 for e in column(problems, "e"))
    assert len(set(column(vary("sqrt(x)", 50), "x"))) == 50


@pytest.mark.parametrize(
    ("formula", "examples", "message"),
    [
        ("x - x", {}, "mostly not zero"),
        ("2 + 3", {}, "no inputs"),
        ("x+" * 99 + "x", {}, "at most 150"),
        ("sum(W x)", {"x": [1, 2]}, "give an example of the matrix W"),
        ("sum(v ⊙ v)", {"v": list(range(1, 9))}, "at most 6 rows"),
    ],
)
def test_a_formula_that_makes_no_exercise(formula, examples, message):
    with pytest.raises(ValueError, match=message):
        vary(formula, 2, **examples)


def test_a_kept_input_does_not_vary():
    problems = vary("(σ(w*x) - y)^2", 10, keep=["y"], w=0.5, x=2, y=0.25)
    assert set(column(problems, "y")) == {0.25}
    assert len(set(map(str, problems))) == 10
    with pytest.raises(ValueError, match="as in t=1"):
        vary("x*t", 2, keep=["t"], x=2)


def test_variations_avoid_kinks():
    problems = vary("abs(a + b) * a + max(a, b)", 20)
    assert all(abs(problem.values["a"]) != abs(problem.values["b"]) for problem in problems)


@pytest.mark.parametrize(
    ("formula", "examples", "label"),
    [
        ("L = -(y*log(p) + (1-y)*log(1-p))", {"p": 0.7, "y": 1}, "y"),
        ("-(c*log(p) + (1-c)*log(1-p))", {"p": 0.7, "c": 0}, "c"),
        ("max(0, 1 - y*s)", {"s": 0.5, "y": -1}, "y"),
        ("relu(1 - t*w*x)", {"w": 0.2, "x": 2, "t": -1}, "t"),
        (
            "cross_entropy(W x, k)",
            {"W": [[0.1, 0.2], [0.3, 0.1], [0, 0.5]], "x": [1, 2], "k": 2},
            "k",
        ),
        ("L = ‖softmax(z) - y‖^2", {"z": [0.5, 1], "y": [0, 1]}, "y"),
    ],
)
def test_a_label_stays_a_label_and_is_not_asked_for(formula, examples, label):
    problems = vary(formula, 5, **examples)
    assert column(problems, label) == [examples[label]] * 5
    assert sorted(problems[0].asked) == sorted(set(examples) - {label})


def test_a_label_with_no_example_is_one():
    assert column(vary("-(y*log(p) + (1-y)*log(1-p))", 3, p=0.7), "y") == [1] * 3


def test_an_ordinary_y_varies():
    problems = vary("f = x*y + x", 10, x=2, y=1)
    assert problems[0].asked == ["x", "y"]
    assert len(set(column(problems, "y"))) > 1


def test_a_question_has_the_teachers_own_lines_and_asks_what_was_chosen():
    formula = "p = σ(w*x + b); L = -1/2*(y*ln(p) + (1-y)*ln(1-p))"
    [problem] = vary(formula, 1, ask=["w", "b"], w=0.5, x=2, b=0.3, y=1)
    question = " ".join(str(problem).split())
    assert "p = σ(w·x + b) L = −1/2·(y·ln(p) + (1−y)·ln(1−p))" in question
    assert "σ(t) = 1/(1 + exp(−t)); ln is the natural logarithm" in question
    assert question.endswith("with respect to w, b.")


def test_latex_is_typeset():
    [problem] = vary(r"L = \frac{1}{2}\left(\ln(w) - x\right)^2", 1, w=2, x=3)
    assert "(w) - x)²" in str(problem)
    assert "frac" not in str(problem)


@pytest.mark.parametrize("kind", KINDS)
def test_a_roster_shares_one_form_and_a_late_student_changes_no_sheet(kind):
    ids = [f"s{k:03}" for k in range(6)]
    sheets = [problem for _, problem in of_kind(kind, 0, ids)]
    assert len({tuple(problem.asked) for problem in sheets}) == 1
    assert len(set(map(str, sheets))) == 6
    later = [problem for _, problem in of_kind(kind, 0, ["late", *ids[:2]])]
    assert list(map(str, later[1:])) == list(map(str, sheets[:2]))


def test_lines_of_numbers_vary_only_if_nothing_else_can():
    problems = vary("W = [1 2; 3 1]\nx = [2; 1]\nL = ‖W x‖^2", 5)
    assert problems[0].asked == ["W", "x"]
    assert len({str(problem.values["W"]) for problem in problems}) > 1
    assert column(vary("k = 3; f = k*x*y", 5), "k") == [3] * 5


def test_no_slope_rounds_away_and_no_matrix_hides_a_missing_transpose():
    examples = {"W": [[0.5, 0.3], [0.2, 0.4]], "x": [2, 3], "V": [[1, 2], [3, 4]]}
    for problem in vary("h = tanh(W x); L = ‖V h‖^2", 20, **examples):
        W, x, V = (np.array(problem.values[name]) for name in "WxV")
        assert min(1 - np.tanh(W @ x) ** 2) >= 0.05
        assert V[0, 1] != V[1, 0]


def test_students_with_different_numbers_have_different_answers():
    problems = vary("(a + b)^2 * c", 20, ask=["a"], a=5, b=6, c=7)
    assert len({2 * (p.values["a"] + p.values["b"]) * p.values["c"] for p in problems}) == 20
