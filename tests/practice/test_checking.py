import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd_lite as ag
from autograd_lite.practice.diagnosis import UNKNOWN
from autograd_lite.practice.mistakes import MISTAKES
from autograd_lite.practice.quiz import questions

A, B = 0.7, 1.9
Q = A * B - A
H = math.tanh(Q)
SLOPE = 1 - H**2


def graph():
    return ag.from_formula("p = a*b; q = p - a; h = tanh(q); f = h*b", a=A, b=B)


def with_gradient(true):
    return ag.Value(1, "x") * true


# Each number is what a student making that mistake throughout would write down.
BY_HAND = {
    "overwrite": ("a", B * SLOPE * B),
    "missing-path": ("b", H),
    "no-upstream": ("a", B - 1),
    "add-not-multiply": ("q", (1 + B) + SLOPE),
    "unswapped-product": ("a", H * SLOPE * (A - 1)),
    "lost-sign": ("a", B * SLOPE * (B + 1)),
    "skipped-activation": ("a", B * (B - 1)),
    "activation-at-output": ("a", B * (1 - math.tanh(H) ** 2) * (B - 1)),
}


@pytest.mark.parametrize("name", [mistake.name for mistake in MISTAKES])
def test_each_mistake_is_named(name):
    label, number = BY_HAND[name]
    report = ag.check(graph(), {label: number})
    assert not report.ok
    assert name in report[label].mistakes


def test_a_mistake_at_one_place_says_where():
    verdict = ag.check(graph(), {"a": B * SLOPE * (A - 1)})["a"]
    assert verdict.mistakes == ["unswapped-product"]
    assert "from p back to a" in verdict.message


@pytest.mark.parametrize(
    ("formula", "wrong", "name"),
    [
        ("7/x", 7 / 25, "lost-sign"),
        ("7*(-x)", 7, "lost-sign"),
        ("7*relu(1 - x)", -7, "skipped-activation"),
        ("7*σ(x/5)", 7 / 5 * 0.2193619, "activation-at-output"),
    ],
)
def test_mistakes_on_other_operations(formula, wrong, name):
    assert name in ag.check(ag.from_formula(formula, x=5), {"x": wrong})["x"].mistakes


def test_a_mistake_made_at_every_node_of_one_operation():
    root = ag.from_formula("(7 - x) * (19 - x) / x", x=2)
    verdict = ag.check(root, {"x": 17 / 2 + 5 / 2 - 85 / 4})["x"]
    assert "lost-sign" in verdict.mistakes
    assert "at every − node" in verdict.message


def test_a_neurons_product_can_be_unswapped():
    root = 3 * ag.dot([ag.Value(2, "w")], [ag.Value(7, "x")], ag.Value(11, "b"))
    report = ag.check(root, {"w": 6, "b": 33})
    assert (report["w"].mistakes, report["b"].mistakes) == (["unswapped-product"], [])


def test_a_missing_path_is_one_kept_or_one_dropped():
    x = ag.Value(7777, "x")
    root = ag.total([x * 10, x * 100, x * 1000, x * 400])
    named = {n: ag.check(root, {"x": n})["x"].mistakes for n in (100, 1110, 500)}
    assert named == {100: ["overwrite", "missing-path"], 1110: ["missing-path"], 500: []}


def test_the_single_path_formula_misses_paths():
    dnn = ag.textbook.ThreeLayerDNN.from_weights(
        [[0.3], [0.8]], [[0.5, 0.2], [-0.9, 0.4]], [0.7, 0.6], "tanh"
    )
    h = [math.tanh(0.6), math.tanh(1.6)]
    g = [math.tanh(0.5 * h[0] + 0.2 * h[1]), math.tanh(-0.9 * h[0] + 0.4 * h[1])]
    one_path = (0.7 * g[0] + 0.6 * g[1] - 1) * 0.7 * (1 - g[0] ** 2) * 0.5 * (1 - h[0] ** 2) * 2
    assert "missing-path" in ag.check(dnn.loss([2], 1), {"w_1,1": one_path})["w_1,1"].mistakes


def test_it_never_guesses():
    verdict = ag.check(graph(), {"a": 123})["a"]
    assert (verdict.mistakes, verdict.message) == ([], UNKNOWN)


@pytest.mark.parametrize(
    ("true", "right", "wrong"),
    [
        (0.1966, [0.2, "0.20", 0.195, 0.1985], [0.19, 0.199, 0.21, -0.2]),
        (1e-6, ["1e-6", "1×10⁻⁶"], [0, 1e-5]),
        (-4, ["−4", " -8/2 ", -3.96, -4.04], [4, -4.05, math.nan]),
        (0.125, [0.12, 0.13, "1/8"], [0.1]),
        (0, [0, "-0"], [1e-9]),
    ],
)
def test_what_counts_as_right(true, right, wrong):
    marks = [ag.check(with_gradient(true), {"x": answer}).ok for answer in right + wrong]
    assert marks == [True] * len(right) + [False] * len(wrong)


def test_zero_passes_for_what_is_zero_but_for_rounding():
    root = ag.from_formula("0.1x + 0.2x - 0.3x", x=1)
    [x] = [node for node in ag.topological_order(root) if node.label == "x"]
    root.backward()
    assert x.grad != 0
    assert ag.check(root, {"x": 0}).ok
    assert ag.check(root, {x: x.grad}).ok


def test_infinite_and_undefined_gradients():
    assert ag.check(ag.from_formula("sqrt(x)", x=0), {"x": "∞"}).ok
    undefined = ag.from_formula("sqrt(x)^2", x=0)
    assert [ag.check(undefined, {"x": answer}).ok for answer in ("nan", 0)] == [True, False]
    assert "NaN" not in json.dumps(questions(undefined))


def test_follow_through():
    report = ag.check(graph(), {"a": 5 * B - 5, "p": 5, "q": 5, "h": B, "b": H + 5 * B})
    assert list(report)[:3] == ["h", "q", "p"]
    assert report.first_wrong == "q"
    assert {label for label in report if report[label].follows} == {"p", "a"}
    assert report["b"].mistakes == ["unswapped-product"]
    assert "1 of 5 right" in str(report)
    assert str(report).count("first wrong step") == 1


def test_the_right_number_shows_only_on_request():
    report = ag.check(with_gradient(0.4321), {"x": 1})
    assert "4321" not in repr(report) + report._repr_markdown_() + repr(report["x"])
    assert "It should be 0.4321" in " ".join(str(report.reveal()).split())


@pytest.mark.parametrize("answers", [{}, {"x": None}, {"x": ...}, {"x": " "}])
def test_no_answer_is_no_pass(answers):
    report = ag.check(with_gradient(2), answers)
    assert report.ok is False
    assert not report
    assert "No answer" in str(report)


@pytest.mark.parametrize(
    ("answers", "error", "message"),
    [
        ({"w_11": 1}, ValueError, "did you mean 'w_1,1'"),
        ({"a": 1}, ValueError, "'a#1' or 'a#2'"),
        ({"2": 1}, ValueError, "no node"),
        ({"w_1,1": "1,5"}, ValueError, "answer for 'w_1,1'.*point"),
        ({"w_1,1": [1]}, TypeError, "must be a number"),
        ({"w_1,1": 1, " w_1,1": 2}, ValueError, "two answers"),
        ([1], TypeError, "map labels"),
    ],
)
def test_bad_answers(answers, error, message):
    root = 2 * ag.Value(1, "w_1,1") * ag.Value(2, "a") * ag.Value(3, "a")
    with pytest.raises(error, match=message):
        ag.check(root, answers)


def test_a_primitive_is_checked_and_nothing_changes():
    cube = ag.primitive("cube", lambda x: x**3, lambda x, out: (3 * x**2,))
    root = 5 * cube(ag.Value(2, "x"))
    assert ag.check(root, {"x": 60}).ok
    assert ag.check(root, {"x": 12})["x"].mistakes == ["no-upstream"]
    assert {node.grad for node in ag.topological_order(root)} == {0}


def test_a_large_graph_is_marked_but_not_diagnosed():
    root = sum([ag.Value(1, "x")] * 1000)
    assert ag.check(root, {"x": 1000}).ok
    assert "too many steps" in ag.check(root, {"x": 1})["x"].message
    with pytest.raises(ValueError, match="at most 150 backward steps"):
        questions(root)


def test_the_quiz_asks_for_each_gradient_as_it_is_completed():
    root = graph()
    steps, asked = ag.backprop_steps(root), json.loads(json.dumps(questions(root), allow_nan=False))
    assert [question["name"] for question in asked] == ["h", "q", "p", "a", "b"]
    assert [steps[question["step"]].parent.label for question in asked] == ["h", "q", "p", "a", "b"]
    assert asked[3]["answer"] == pytest.approx(B * SLOPE * (B - 1))


@given(st.data())
def test_the_quiz_and_check_agree(data):
    root = graph()
    question = data.draw(st.sampled_from(questions(root)))
    lists = [question["accept"], *(mistake["accept"] for mistake in question["mistakes"])]
    edge = data.draw(st.sampled_from([end for spans in lists for span in spans for end in span]))
    answer = edge * data.draw(st.sampled_from([1, 0.999, 1.001]))

    def holds(entry):
        return any(low <= answer <= high for low, high in entry["accept"])

    verdict = ag.check(root, {question["name"]: answer})[question["name"]]
    assert verdict.correct == holds(question)
    if not verdict.correct:
        assert set(verdict.mistakes) == {m["name"] for m in question["mistakes"] if holds(m)}


def test_overwriting_is_recognised_in_any_order_that_is_topological():
    either = ag.from_formula("c = a + b; d = b + 1; e = c*d", a=2, b=1)
    assert all("overwrite" in ag.check(either, {"b": kept})["b"].mistakes for kept in (2, 3))
    # The 18 from k must arrive after the 9 from f, so only it can be what is left.
    forced = ag.from_formula("k = h^2; f = h*k", h=3)
    found = ["overwrite" in ag.check(forced, {"h": kept})["h"].mistakes for kept in (18, 9)]
    assert found == [True, False]


def test_zero_is_right_for_what_is_zero_on_paper_and_for_nothing_else():
    assert ag.check(ag.from_formula("sin(x)", x="pi/2"), {"x": 0}).ok
    assert not ag.check(ag.from_formula("1e-17 * x", x=3), {"x": 0}).ok


def test_one_required_label_is_not_read_letter_by_letter():
    root = ag.from_formula("w1 * x", w1=2, x=3)
    assert ag.check(root, {"w1": 3}, required="w1").ok
    assert not ag.check(root, {"x": 2}, required="w1").ok
