import random
import re
from itertools import combinations

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn, textbook
from autograd_lite.engine import ops
from tests.diagram.graphs import (
    CASES,
    after_backward,
    batch,
    box,
    case,
    circuit,
    dnn,
    groups,
    in_bold,
    numbers,
    place,
    said,
    students_network,
    texts,
    words,
)
from tests.references import OPERATIONS

LABELS = ["w_{1}", "x<0", "<a> <b>", "\\theta", "a\\", "a:b", "&amp;", '"q"', "权重", "</script>"]


def test_the_cs231n_circuit_has_its_published_numbers_with_no_dot_program(monkeypatch):
    monkeypatch.setenv("PATH", "")
    picture = ag.draw(after_backward(circuit()))
    assert sorted(texts(picture)) == [
        ["f = q · z", "value", "−12", "grad", "1"],
        ["q = x + y", "value", "3", "grad", "−4"],
        ["x", "value", "−2", "grad", "−4"],
        ["y", "value", "5", "grad", "−4"],
        ["z", "value", "−4", "grad", "3"],
    ]
    assert sorted(texts(picture, "slope")) == [["1"], ["1"], ["3"], ["−4"]]


@pytest.mark.parametrize("name", CASES)
def test_each_matrix_problem_shows_pytorchs_gradients_as_grids(name):
    picture = ag.draw(after_backward(case(name)))
    assert picture.level == "line"
    for label, gradient in CASES[name]["gradients"].items():
        shown, value = box(picture, label), CASES[name]["values"][label]
        assert numbers(shown, "gradient") == pytest.approx(np.ravel(gradient), rel=0.05)
        assert numbers(shown, "value") == list(np.ravel(value))


def test_gradients_wait_for_backward_on_that_very_root():
    x = Value(2, "x")
    inner = x * 3e-6
    (inner * 2).backward()
    assert "grad" not in words(ag.draw(inner))
    assert numbers(box(ag.draw(inner, show="gradients"), "x"), "gradient") == [3e-6]


def test_drawing_changes_nothing():
    root = dnn() * 2
    state = [(n.data, n.grad, n.label) for n in ag.topological_order(root)]
    ag.draw(root, highlight="w_1,1", show="gradients")
    assert state == [(n.data, n.grad, n.label) for n in ag.topological_order(root)]


def test_a_square_has_two_edges_and_constants_sit_inline():
    a = Value(3, "a")
    picture = ag.draw(a * a - 2)
    assert sorted(lines[0] for lines in texts(picture)) == ["a", "f = v1 − 2", "v1 = a · a"]
    assert sorted(texts(picture, "slope")) == [["1"], ["3"], ["3"]]


def test_names_have_real_subscripts_and_gradients_differ_by_more_than_colour():
    picture = ag.draw(Value(2, "W_hy") * Value(3, "w_1,2"), show="gradients")
    lowered = re.findall(r'<tspan dy="4"[^>]*>(.*?)</tspan>', picture.svg())
    assert set(lowered) == {"hy", "1,2"}
    styles = {
        kind: {g[1].get("font-style") for g in groups(picture, kind)}
        for kind in ("value", "gradient")
    }
    assert styles == {"value": {None}, "gradient": {"italic"}}


def test_labels_stay_that_very_text_and_twins_are_told_apart(tmp_path):
    labels = [*LABELS, "\\N", "<!-- x -->", "two  spaces", "a-b", "ǂ0ǂ", "</g>"]
    leaves = [Value(1, label) for label in [*labels, "t", "t", "a\nb\0\1"]]
    picture = ag.draw(ag.total(leaves), "op")
    assert {lines[0] for lines in texts(picture)} >= {*labels, "t#1", "t#2", "a\\nb\\x00\\x01"}
    assert picture.save(tmp_path / "a.png").stat().st_size


@pytest.mark.parametrize("direction", ["right", "down"])
@pytest.mark.parametrize("formula", ["c*a + b*d", "(c + a + b)*d", "max(c, a) - b/d"])
def test_inputs_keep_the_order_in_which_they_were_written(formula, direction):
    picture = ag.draw(ag.from_formula(formula, a=1, b=2, c=3, d=4), "op", direction=direction)
    along = 0 if direction == "right" else 1
    places = {name: place(box(picture, name)) for name in "cabdf"}
    assert places["c"][along] < places["f"][along]
    assert places["c"][1 - along] < places["a"][1 - along] < places["b"][1 - along]


@pytest.mark.parametrize("direction", ["right", "down"])
@pytest.mark.parametrize("seed", range(8))
def test_the_inputs_of_any_tree_stand_in_written_order_within_each_rank(seed, direction):
    source, names = random.Random(seed), "hdafcbge"
    terms = list(names)
    while len(terms) > 1:
        k = source.randrange(len(terms) - 1)
        terms[k : k + 2] = [f"({terms[k]} {source.choice('+*-')} {terms[k + 1]})"]
    root = ag.from_formula(terms[0], **dict.fromkeys(names, 2))
    picture, along = ag.draw(root, "op", direction=direction), int(direction == "down")
    for a, b in combinations([place(box(picture, name)) for name in names], 2):
        assert abs(a[along] - b[along]) > 1 or a[1 - along] < b[1 - along]


def test_by_operation_a_networks_weights_stay_in_order():
    picture = ag.draw(dnn(), "op", direction="down")
    places = [place(box(picture, f"n{i},{j}"))[0] for i in "123" for j in "123"]
    assert places == sorted(places)


def test_a_shared_input_causes_no_crossing_that_would_swap_two_slopes():
    picture = ag.draw(ag.from_formula("p = x*y; s = sin(x); f = p + s", x=2, y=3))
    slopes = {said(slope)[0]: place(slope)[1] for slope in groups(picture, "slope")}
    assert place(box(picture, "x"))[1] < place(box(picture, "y"))[1]
    assert slopes["−0.4161"] < slopes["3"] < slopes["2"]


def test_an_unrolled_rnn_runs_along_its_time_steps():
    picture = ag.draw(after_backward(case("an RNN, three steps")))
    states, inputs = ([place(box(picture, f"{v}{t}")) for t in "123"] for v in "hx")
    assert states[0][0] < states[1][0] < states[2][0]
    for state, given in zip(states, inputs, strict=True):
        assert given[0] == pytest.approx(state[0], abs=1) and given[1] > state[1]


@pytest.mark.parametrize("name", CASES)
def test_a_heading_never_breaks_at_its_equals_sign(name):
    lines = words(ag.draw(case(name))).splitlines()
    assert not [line for line in lines if "=" in (line[0], line[-1])]


def test_softmax_is_one_box_with_no_shift():
    a, b = Value(1, "a"), Value(2, "b")
    picture = ag.draw(after_backward(-ag.log(ag.softmax([a, b])[1])))
    assert len(texts(picture)) == 5
    assert not re.search(r"(?<!soft)max|e−16|off", words(picture))


@pytest.mark.parametrize("as_array", [False, True])
def test_blanks_show_the_class_of_a_cross_entropy(as_array):
    def drawn(target):
        logits = ag.array([1, 2, 3], "z") if as_array else [Value(k, f"z{k}") for k in (1, 2, 3)]
        return words(ag.draw(nn.cross_entropy(logits, target), show="blanks"))

    assert len({drawn(target) for target in range(3)}) == 3


def test_earlier_passes_are_pointed_out():
    x = Value(2, "x")
    root = after_backward(x * x * x)
    assert "earlier" not in words(ag.draw(root))
    picture = ag.draw(after_backward(root))
    assert said(box(picture, "x"))[-2:] == ["12", ".grad is 24"]
    assert "includes earlier passes" in words(picture)
    x.grad = 0
    assert "earlier" not in words(ag.draw(root))


def test_a_stale_graph_shows_no_false_arithmetic():
    a, b = Value(2, "a"), Value(3, "b")
    root = (a * b).exp()
    b.data = 10
    picture = ag.draw(root)
    assert "out of date" in words(picture)
    assert ["v1 = a · b", "was 6"] in texts(picture)
    assert not groups(picture, "slope")


@pytest.mark.parametrize("level", ["neuron", "layer", "line"])
def test_a_network_that_was_trained_since_says_so(level):
    model = nn.MLP(3, [4, 1], "tanh", seed=0)
    root = after_backward(batch(model))
    model.parameters()[0].data += 1
    assert "out of date" in words(ag.draw(root, level))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("formula", "x", "heading", "remark"),
    [
        ("2*log(x) + 1", -1, "v1 = log(x)", "! nan begins here"),
        ("2*exp(x) + 1", 1000, "v1 = exp(x)", "! ∞ begins here"),
        ("2*sqrt(x) + 1", 0, "v1 = √x", "! slope ∞ begins here"),
        ("y = log(x); L = sum(y)", [1, -1], "y = log(x)", "! nan begins here"),
    ],
)
def test_only_the_box_where_trouble_began_is_marked(formula, x, heading, remark):
    boxes = texts(ag.draw(after_backward(ag.from_formula(formula, x=x))))
    assert [(lines[0], lines[-1]) for lines in boxes if "!" in lines[-1]] == [(heading, remark)]


def test_a_branch_not_taken_is_dashed_and_says_so():
    picture = ag.draw(ag.maximum(Value(1), Value(2)))
    assert sorted(texts(picture, "slope")) == [["0 (off)"], ["1"]]
    dashed = [bool(arrow[0].get("stroke-dasharray")) for arrow in groups(picture, "arrow")]
    assert sorted(dashed) == [False, False, True, True]  # a label parts its arrow in two


def test_highlight_thickens_the_paths_of_one_weight():
    picture = ag.draw(after_backward(dnn()), "op", highlight="w_1,1")
    through = {f"{stem}{k}" for stem in "zg" for k in "123"}
    assert in_bold(picture) == {"w1,1", "a1", "h1", *through, "Output", "e", "s", "Loss"}
    picture = ag.draw(after_backward(dnn()), highlight="w_1,1")
    bold = [arrow for arrow in groups(picture, "weight") if arrow[0].get("stroke-width") == "3"]
    assert len(bold) == 1 + 3 + 3
    assert "3 paths from w₁,₁ to Loss" in words(picture)


def test_highlight_takes_a_matrix_or_one_of_its_entries():
    V, W, x = ag.array([[1, 2]], "V"), ag.array([[1, 2], [3, 4]], "W"), ag.array([1, 1], "x")
    root = ag.total(V @ (W @ x).named("z")).named("L")
    for key in ("W", W):
        assert in_bold(ag.draw(root, highlight=key)) == {"W", "z", "L"}
    for key in ("W_2,1", W[1, 0]):
        cells = groups(ag.draw(root, highlight=key), "value")
        assert sorted(said(cell) for cell in cells if cell[0].get("stroke")) == [["3"], ["7"]]


def test_highlight_takes_the_names_that_a_students_network_is_drawn_with():
    root = after_backward(batch(students_network()))
    assert "4 paths from W⁽²⁾₁,₂ to f" in words(ag.draw(root, highlight="W2_1,2"))
    with pytest.raises(ValueError, match="did you mean 'W2'"):
        ag.draw(root, highlight="w2")


def test_a_highlighted_entry_of_a_large_matrix_is_not_cut_out():
    W = ag.array(np.arange(400).reshape(20, 20), "W")
    picture = ag.draw(ag.total(W * W), highlight=W[11, 7])
    assert 227 in numbers(box(picture, "W"), "value")
    assert "20 × 20" in words(picture)


@pytest.mark.parametrize("level", ["op", "line", "neuron", "layer"])
def test_blanks_are_the_same_whatever_the_answers(level):
    """Only the leaves' own cells may differ: no text, tint or dash of any other gives a hint."""

    def drawn(seed):
        root = nn.squared_error(nn.MLP(2, [3, 2], "relu", seed=seed)([0.5, -1]), [1, 0])
        picture = ag.draw(after_backward(root), level, show="blanks")
        given = [node.data for node in ag.topological_order(root) if not node.parents]
        filled = [g for g in groups(picture, "slot") if g.get("data-state") != "blank"]
        for slot in filled:
            [number] = numbers(slot, "value")
            assert any(number == pytest.approx(leaf, rel=0.05) for leaf in given)
        ids = "|".join(slot.get("id") for slot in filled)
        assert not re.search("<title|<!--|xlink:title", picture.svg())
        source = re.sub(f'<td id="({ids})".*?</td>', "", picture.dot.source)
        return [line for line in source.splitlines() if "arrow weight" not in line]

    assert drawn(0) == drawn(1) == drawn(2)


def test_blanks_have_room_for_four_digits_and_can_be_chosen():
    picture = ag.draw(circuit(), show="blanks", ask=["x", "z"])
    assert len(groups(picture, "gradient")) == 2
    for slot in groups(picture, "gradient"):
        assert float(slot[0].get("width")) >= 66 and float(slot[0].get("height")) >= 2 * 14


def test_values_alone_show_no_derivative():
    picture = ag.draw(after_backward(circuit()), show="values")
    assert "grad" not in words(picture)
    assert not groups(picture, "slope")


def test_gradients_set_by_hand_are_shown_and_the_wrong_ones_marked():
    x = Value(0.5, "x")
    h = x.tanh().named("h")
    f = (3 * h).named("f")
    assert "still 0" in words(ag.draw(f, show="stored"))
    f.grad, h.grad, x.grad = 1, 3, 2.36
    assert "Every .grad is right" in words(ag.draw(f, show="stored"))
    h.grad, x.grad = 4, 0
    picture = ag.draw(f, show="stored")
    assert sorted(texts(picture, "gradient")) == [["0 ✗"], ["1"], ["4 ✗"]]
    assert "(1 still at 0)" in words(picture) and "the first is at h" in words(picture)


def test_every_operation_a_primitive_and_their_gradient_graphs_draw():
    cube = ag.primitive("<cube>", lambda x: x**3, lambda x, out: (3 * x**2,))
    x, y = Value(0.3, "x"), Value(0.7, "y")
    results = [cube(x), ag.softmax([x, y])[0]]
    for name, op in ops.TABLE.items():
        _, [point, *_], fixed = OPERATIONS[name]
        operands = (float(p) if k in fixed else x if k else y for k, p in enumerate(point))
        results += [] if op is ops.softmax else [op(*operands)]
    results = [result for result in results if isinstance(result, Value)]
    root = ag.total(results)
    assert len(texts(ag.draw(root, "op"))) == len(results) + 3
    assert "v1 = <cube>(x)" in words(ag.draw(root, "op"))
    [slope] = ag.gradients(root, [x], create_graph=True)
    for level in ("op", "line"):
        [output] = groups(ag.draw(slope, level), "output")
        assert numbers(output, "value") == pytest.approx([slope.data], rel=1e-3, nan_ok=True)


def test_the_two_layer_network_is_drawn_with_its_matrices():
    net = textbook.TwoLayerNet(3, 4, 2, seed=0)
    picture = ag.draw(after_backward(net.loss([0.5, -1, 2], [1, 0])))
    assert picture.level == "neuron"
    assert len(groups(picture, "weight")) == 3 * 4 + 4 * 2


def test_mistakes_get_clear_errors():
    with pytest.raises(TypeError, match="such as a loss, not list"):
        ag.draw([Value(1)])
    for options, message in [
        ({"level": "ops"}, 'level is "auto"'),
        ({"show": "all"}, 'show is "auto"'),
        ({"direction": "left"}, 'direction is "right" or "down"'),
        ({"frame": (0, 0)}, "frame is a width and a height"),
        ({"highlight": Value(1)}, "not in this graph"),
        ({"highlight": ag.array([1, 2])}, "this graph"),
    ]:
        with pytest.raises(ValueError, match=message):
            ag.draw(circuit(), **options)
