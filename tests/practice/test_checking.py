import math

import pytest

import autograd_lite as ag
from autograd_lite.practice.diagnosis import UNKNOWN
from autograd_lite.practice.mistakes import MISTAKES, Mistake, on_edges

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


@pytest.mark.parametrize("name", BY_HAND)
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
    report = ag.check(root, {"w": 6, "b": 3})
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


def test_the_right_number_shows_only_on_request():
    report = ag.check(with_gradient(0.4321), {"x": 1})
    assert "4321" not in repr(report) + report._repr_markdown_() + repr(report["x"])
    assert "It should be 0.4321" in " ".join(str(report.reveal()).split())


@pytest.mark.parametrize("answers", [{}, {"x": None}, {"x": ...}, {"x": " "}, {"x": math.nan}])
def test_no_answer_is_no_pass(answers):
    report = ag.check(with_gradient(2), answers)
    assert report.ok is False
    assert not report
    assert "No answer" in str(report)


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


@pytest.mark.parametrize(
    ("answers", "error", "message"),
    [
        ({"w_11": 1}, ValueError, "did you mean 'w_1,1'"),
        ({"a": 1}, ValueError, "'a#1' or 'a#2'"),
        ({"2": 1}, ValueError, "no node"),
        ({"w_1,1": 1, " w_1,1": 2}, ValueError, "two answers"),
        ([1], TypeError, "map labels"),
    ],
)
def test_a_bad_label_raises(answers, error, message):
    root = 2 * ag.Value(1, "w_1,1") * ag.Value(2, "a") * ag.Value(3, "a")
    with pytest.raises(error, match=message):
        ag.check(root, answers)


@pytest.mark.parametrize(
    "answer", ["twelve", "1,500", object(), {"a": 1}, 1j, b"1", pytest.param(10**400, id="huge")]
)
def test_an_unreadable_answer_spoils_no_other(answer):
    report = ag.check(ag.from_formula("x*y", x=2, y=3), {"x": answer, "y": 2})
    assert (report.ok, report.score, report["y"].correct, report.mistake) == (
        False,
        0.5,
        True,
        None,
    )
    assert report["x"].message


def test_follow_through_earns_half():
    report = ag.check(graph(), {"a": 5 * B - 5, "p": 5, "q": 5, "h": B, "b": H + 5 * B})
    assert list(report)[:3] == ["h", "q", "p"]
    assert report.first_wrong == "q"
    assert {label for label in report if report[label].follows} == {"p", "a"}
    assert (report.score, report.mistake) == (2 / 5, None)  # b has a second slip of its own
    assert "1 of 5 right" in str(report)
    assert str(report).count("first wrong step") == 1


def test_the_score_is_over_the_required_labels():
    root = ag.from_formula("q = x + y; f = q*z", x=-2, y=5, z=-4)
    assert ag.check(root, {"x": -4, "q": 7}, required=["x", "z"]).score == 0.5
    assert ag.check(root, {"x": -4, "y": -4, "q": 7}).score == 2 / 3
    assert ag.check(root, {}).score == 0


@pytest.mark.parametrize("filler", [0, 1])
def test_one_number_in_every_blank_earns_nothing(filler):
    problem = ag.exercise("dnn", 1)
    labels = [node.label for node in ag.topological_order(problem.root)[:-1] if node.label]
    report = problem.check(dict.fromkeys(labels, filler))
    assert (report.score, report.mistake) == (0, None)
    assert not any(report[label].follows or report[label].close for label in report)


def test_what_follows_only_from_a_zero_earns_nothing():
    root = ag.from_formula("q = x + y; f = q*z", x=-2, y=5, z=-4)
    assert ag.check(root, {"q": 0, "x": 0, "y": 0, "z": 3}).score == 1 / 4


def test_rounding_is_close_and_is_no_mistake():
    report = ag.check(ag.from_formula("σ(x)*y", x=4.613, y=1), {"x": "0.010"})  # 0.009727
    verdict = report["x"]
    assert (verdict.correct, verdict.close, verdict.mistakes) == (False, True, [])
    assert (report.ok, report.score, report.mistake, report.first_wrong) == (True, 1, None, None)


def test_going_on_from_an_accepted_answer_is_close():
    root = ag.from_formula("z = w*x; L = z*c", w=1, x=2, c=-0.1349)
    assert ag.check(root, {"w": -0.26})["w"].close
    root = ag.from_formula("z = w*x; L = z*c", w=1, x=2, c=-1.34)
    assert ag.check(root, {"z": -1.3, "w": -2.6}).ok
    assert not ag.check(root, {"w": -2.6}).ok


def test_zero_and_exact_arithmetic_are_never_close():
    verdict = ag.check(with_gradient(0.003), {"x": 0})["x"]
    assert (verdict.close, verdict.mistakes) == (False, [])
    assert "not 0" in verdict.message
    problem = ag.exercise("fan-out", "7-1")
    assert problem.check({"x": 16.2, "y": 14.2, "z": 25.7}).score == 0


def test_the_tolerance_can_be_set():
    root = with_gradient(127)
    assert [ag.check(root, {"x": 130}, tolerance=t).ok for t in (0.001, 0.01)] == [False, True]
    assert [ag.check(root, {"x": 121}, tolerance=t).ok for t in (0.01, 0.05)] == [False, True]
    with pytest.raises(ValueError, match="share"):
        ag.check(root, {"x": 1}, tolerance=5)


def test_a_mistake_must_explain_all_the_answers():
    root = ag.from_formula("p = a*b; f = p*c", a=3, b=5, c=7)
    assert ag.check(root, {"a": 5, "b": 3, "c": 15}).mistake == "no-upstream"
    report = ag.check(root, {"a": 5, "b": 77, "c": 15})
    assert (report.mistake, report["a"].mistakes) == (None, [])


def test_one_number_gives_only_a_likelihood():
    root = ag.from_formula("p = a*b; f = p*c", a=3, b=5, c=7)
    assert "This may come from" in ag.check(root, {"a": 5})["a"].message
    assert "This comes from" in ag.check(root, {"a": 45, "b": 75, "c": 7})["a"].message


@pytest.mark.parametrize(
    ("formula", "answers", "names"),
    [
        ("7*(x - y)^2", {"x": 14, "y": -14}, ["lost-exponent"]),
        ("x*y*7", {"x": -21, "y": -35}, ["wrong-sign"]),
        ("p = x*y; f = 7*p", {"p": -7, "x": 21}, ["wrong-sign"]),
        ("7*(y - 2*x)", {"x": 14}, ["lost-sign"]),
    ],
)
def test_a_dropped_two_and_a_wrong_sign(formula, answers, names):
    report = ag.check(ag.from_formula(formula, x=5, y=3), answers)
    assert report[report.first_wrong].mistakes == names


@pytest.mark.parametrize(
    "loss", [lambda zs: ag.nn.cross_entropy(zs, 1), lambda zs: -ag.log(ag.softmax(zs)[1])]
)
@pytest.mark.parametrize("labels", ["abc", "b"])
def test_probabilities_without_the_target(loss, labels):
    root = loss([ag.Value(math.log(n), label) for n, label in zip((1, 2, 5), "abc", strict=True)])
    chances = {"a": 1 / 8, "b": 2 / 8, "c": 5 / 8}
    report = ag.check(root, {label: chances[label] for label in labels})
    assert report["b"].mistakes == ["softmax-no-target"]


def test_a_course_can_add_a_mistake_and_no_exercise_changes():
    before = [str(ag.exercise("chain", seed)) for seed in range(5)]
    added = [
        Mistake("doubled", on_edges(), lambda step, upstream: 2 * upstream * step.local, "a 2 {}."),
        Mistake(
            "lost-exponent",
            on_edges(lambda step: step.node.op.name == "power"),
            lambda step, upstream: upstream * step.local / step.node.parents[1].data,
            "leaving the exponent out {}.",
        ),
    ]
    MISTAKES.extend(added)
    try:
        cube = ag.from_formula("x^3", x=2)
        assert ag.check(cube, {"x": 4})["x"].mistakes == ["lost-exponent"]
        assert ag.check(cube, {"x": 24}).mistake == "doubled"
        assert [str(ag.exercise("chain", seed)) for seed in range(5)] == before
    finally:
        del MISTAKES[-2:]


def test_beside_a_kink_not_every_number_is_close():
    root = ag.from_formula("50 * relu(x*y - 1)", x=1.003, y=1)
    assert not any(ag.check(root, {"x": guess}).ok for guess in (3, 12.5, 25, 40))


def test_an_activation_can_be_skipped_in_one_layer():
    dnn = ag.textbook.ThreeLayerDNN.from_weights(
        [[0.3], [0.8]], [[0.5, 0.2], [-0.9, 0.4]], [0.7, 0.6], "tanh"
    )
    root = dnn.loss([2], 1)
    root.backward()
    nodes = {node.label: node for node in ag.topological_order(root)}
    answers = {f"w_{i},1": nodes[f"h_{i}"].grad * 2 for i in (1, 2)}
    report = ag.check(root, answers | {"n_1,1": nodes["n_1,1"].grad})
    assert report.mistake == "skipped-activation"
    assert "at every h" in report["w_1,1"].message
