import random
import re
from functools import cache

import pytest

import autograd_lite as ag
from autograd_lite import Value, nn
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.levels import LEVELS, build_diagram, levels_for
from autograd_lite.diagram.ranks import is_quick
from tests.diagram.graphs import (
    after_backward,
    batch,
    box,
    case,
    circuit,
    dnn,
    groups,
    numbers,
    place,
    said,
    students_network,
    words,
)


def chain(length):
    nodes = [Value(0.5, "x")]
    for k in range(length):
        nodes.append(nodes[-1].sin() if k % 2 else nodes[-1] * 1.01)
    return nodes


def penalised(rows=30, **options):
    model = nn.MLP(2, [8, 8, 1], seed=0, **options)
    losses = [nn.hinge(model([k / rows, 1]), 1) for k in range(rows)]
    return ag.mean(losses) + 1e-4 * sum(p * p for p in model.parameters())


def recurrent(steps=30):
    layer, state = nn.Layer(3, 2, "tanh", seed=0), [0, 0]
    for t in range(steps):
        state = layer([*state, t])
    return state[0] * state[1]


def residual():
    h = [Value(k / 4) for k in range(4)]
    for _ in range(2):
        h = [a + ag.tanh(a * 0.5) for a in h]
    return sum(h)


def regression():
    w, b = Value(1, "w"), Value(0, "b")
    return sum((w * k + b) ** 2 for k in range(100))


GRAPHS = {
    "leaf": lambda: Value(1),
    "dnn": dnn,
    "unfused": lambda: nn.MLP(2, [2, 1], fused=False, seed=0)([1, 2]),
    "own activation": lambda: nn.MLP(2, [3, 1], lambda z: z * z.sigmoid(), seed=0)([1, 2]),
    "constant activation": lambda: nn.MLP(2, [3, 1], lambda z: z if z > 0 else 0, seed=0)([1, 2]),
    "one input twice": lambda: nn.Neuron(2, seed=0)([Value(1)] * 2),
    "one output of two": lambda: nn.MLP(2, [3, 2], seed=0)([1, 2])[0],
    "wide layers": lambda: nn.MLP(9, [9, 1], seed=0)(range(9)),
    "wide": lambda: ag.total(Value(k) for k in range(1000)),
    "batch": batch,
    "student": lambda: batch(students_network()),
    "penalised": lambda: penalised(8),
    "named penalty": lambda: ag.from_formula(
        "h = tanh(W x); o = v·h; e = (o - y)^2; R = λ*(‖W‖² + ‖v‖²); L = e + R",
        **{"W": [[1, 2], [3, -1]], "x": [0.1, 0.2], "v": [1, -1], "y": 1, "λ": 0.1},
    ),
    "recurrent": recurrent,
    "residual": residual,
    "regression": regression,
    "attention": lambda: case("attention"),
    "named transpose": lambda: ag.from_formula("B = Aᵀ; L = sum(B A)", A=[[1, 2], [3, 4]]),
    "one entry": lambda: ag.from_formula("p = softmax(z); L = -log(p[1])", z=[1, 2, 3]),
    "chain": lambda: chain(1000)[-1],
}


@cache
def walk_of(name):
    return Walkthrough(GRAPHS[name]())


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("name", GRAPHS)
def test_every_step_has_a_place_and_no_arrow_goes_back(name, level):
    walk = walk_of(name)
    diagram = build_diagram(walk, level)
    assert is_quick(diagram.boxes, diagram.arrows)
    assert walk.root in diagram.boxes[-1].nodes
    order = {box: k for k, box in enumerate(diagram.boxes)}
    assert all(order[arrow.source] < order[arrow.target] for arrow in diagram.arrows)
    for step in walk.steps[::7]:
        assert diagram.showing([step.node]) and diagram.showing([step.parent])
    svg = diagram.svg({})
    assert all(f'id="{part.id}"' in svg for part in (*diagram.slots, *diagram.arrows))


def test_auto_takes_the_level_that_reads_best():
    roots = [circuit(), nn.Neuron(2)([1, 2]), dnn(), batch(), batch(students_network())]
    assert [ag.draw(root).level for root in roots] == ["op", "op", "neuron", "neuron", "neuron"]
    roots = [case("the three-layer DNN"), nn.MLP(2, [16, 16, 1])([1, 2]), chain(200)[-1]]
    assert [ag.draw(root).level for root in roots] == ["line"] * 3


def test_only_levels_that_differ_are_offered():
    assert levels_for(Walkthrough(circuit())) == ["op"]
    assert levels_for(Walkthrough(dnn())) == ["neuron", "layer", "line", "op"]


@pytest.mark.parametrize("fused", [True, False])
def test_each_weight_joins_its_input_to_its_neuron(fused):
    model = nn.MLP(2, [3, 1], "tanh", fused=fused, seed=0)
    diagram = build_diagram(Walkthrough(model([10, 20])), "neuron")
    routes = {
        arrow.weight.label: (arrow.source.nodes[0].data, arrow.target.name[-1])
        for arrow in diagram.arrows
        if arrow.weight is not None
    }
    assert len(routes) == 9
    assert routes["w1_3,1"] == (10, "3")
    assert routes["w1_1,2"] == (20, "1")


def test_weights_join_the_right_units_when_the_batch_is_on_the_left():
    diagram = build_diagram(Walkthrough(case("a batch, in rows")), "neuron")
    routes = {a.weight.label: (a.source.name, a.target.name) for a in diagram.arrows if a.weight}
    assert routes == {f"W_{i},{j}": (f"X_{i}", f"H_{j}") for i in "12" for j in "1234"}


def test_units_stand_in_ordered_columns():
    picture = ag.draw(after_backward(dnn()))
    for stem, count in [("x", 2), ("h", 3), ("g", 3)]:
        xs, ys = zip(*(place(box(picture, f"{stem}{k + 1}")) for k in range(count)), strict=True)
        assert max(xs) - min(xs) < 1 and list(ys) == sorted(ys)
    assert place(box(picture, "x1"))[0] < place(box(picture, "h1"))[0]
    down = ag.draw(after_backward(dnn()), direction="down")
    assert place(box(down, "x1"))[1] < place(box(down, "h1"))[1]


@pytest.mark.parametrize("level", ["neuron", "layer", "line"])
def test_a_batch_shows_every_weight_and_its_gradient(level):
    model = nn.MLP(3, [4, 4, 1], "tanh", seed=0)
    [whole] = groups(ag.draw(after_backward(batch(model)), level), "graph")
    for kind, field in [("value", "data"), ("gradient", "grad")]:
        shown = numbers(whole, kind)
        for weight in model.parameters():
            assert pytest.approx(getattr(weight, field), rel=0.05) in shown


def test_by_layer_each_layer_is_one_box_whatever_the_size_of_the_batch():
    small, large = (ag.draw(after_backward(penalised(rows)), "layer") for rows in (7, 40))
    assert len(groups(small, "box")) == len(groups(large, "box"))
    assert "not shown" not in words(large)
    assert {"W2", "∂f/∂W2", "8 × 8", "b2", "40 × 8"} <= set(said(box(large, "H2")))


def test_a_weight_penalty_leaves_a_network_a_network():
    model = nn.MLP(3, [4, 4, 1], "tanh", seed=0)
    root = after_backward(batch(model) + 0.1 * sum(p * p for p in model.parameters()))
    picture = ag.draw(root)
    assert picture.level == "neuron" and len(groups(picture, "weight")) == 3 * 4 + 4 * 4 + 4
    first = [weight.grad for weight in model.parameters() if weight.label.startswith("w1_")]
    assert numbers(groups(picture, "weights")[0], "gradient")[:12] == pytest.approx(first, rel=0.05)


def test_a_named_penalty_feeds_the_loss_from_the_side():
    diagram = build_diagram(walk_of("named penalty"), "neuron")
    routes = {(a.source.name, a.target.name) for a in diagram.arrows if a.weight is None}
    assert diagram.level == "neuron"
    assert routes == {("o", "e"), ("y", "e"), ("e", "L"), ("λ", "R"), ("R", "L")}


def test_a_batchs_units_stand_under_the_name_of_their_matrix():
    picture = ag.draw(batch())
    titles = {said(g)[0]: place(g)[0] for g in groups(picture, "node") if said(g)}
    assert titles["H2"] == pytest.approx(place(box(picture, "h(2)3"))[0], abs=1)


def test_a_wide_network_says_how_to_see_its_neurons():
    assert 'level="neuron"' in words(ag.draw(GRAPHS["wide layers"]()))
    assert 'level="neuron"' not in words(ag.draw(recurrent()))


@pytest.mark.parametrize("last", ["g·x", "g·h", "sum(g) + sum(h)"])
def test_a_skip_is_never_left_out_of_a_network(last):
    W = [[1, 2], [3, 4]]
    root = ag.from_formula(f"h = tanh(W x); g = tanh(V h); L = {last}", W=W, V=W, x=[1, 2])
    assert ag.draw(root, "neuron").level == "layer"


def test_a_short_recurrent_network_is_not_taken_for_one_layer_with_a_penalty():
    assert ag.draw(recurrent(3), "neuron").level == "layer"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_dots_in_a_wide_layer_hide_neither_a_highlight_nor_where_an_infinity_began():
    model = nn.MLP(2, [12, 1], "tanh", seed=0)
    assert box(ag.draw(model([1, 2]), "neuron", highlight="h1_7"), "h(1)7") is not None
    [weight] = [weight for weight in model.parameters() if weight.label == "w1_9,2"]
    weight.data = 1e308
    assert "! ∞ begins at z⁽¹⁾₉" in words(ag.draw(model([1, 2]), "neuron"))


def test_a_network_that_is_no_chain_says_how_it_is_drawn():
    root = ag.from_formula("h = tanh(W x); g = tanh(W h); L = g·x", W=[[1, 2], [3, 4]], x=[1, 2])
    picture = ag.draw(root, "neuron")
    assert picture.level == "layer"
    assert "not a plain chain" in words(picture)


def test_a_long_chain_says_how_much_is_not_shown():
    shown = words(ag.draw(after_backward(chain(20_000)[-1]), "op"))
    hidden = int(re.search(r"([\d,]+) nodes not shown", shown)[1].replace(",", ""))
    assert hidden + shown.count(" = ") + 1 == 20_001
    assert "x" in shown.splitlines()


@pytest.mark.parametrize("level", ["auto", "op"])
def test_a_highlighted_node_survives_a_cut(level):
    nodes = chain(5000)
    picture = ag.draw(nodes[-1], level, highlight=nodes[2000].named("here"))
    assert numbers(box(picture, "here"), "value") == pytest.approx([nodes[2000].data], rel=1e-3)
    assert len(groups(picture, "hidden")) == 2


def test_shared_variables_keep_their_boxes_in_a_cut():
    picture = ag.draw(after_backward(regression()))
    assert numbers(box(picture, "b"), "gradient") == [9900]


def test_a_compiled_call_is_drawn():
    model = nn.MLP(2, [16, 16, 1], seed=0)
    root = after_backward(ag.jit(lambda x: model(x) ** 2)([1.0, 2.0]))
    [output] = groups(ag.draw(root), "output")
    assert numbers(output, "value") == pytest.approx([root.data], rel=1e-3)


def test_a_transpose_never_shows_the_gradient_that_came_by_another_name():
    A = [[1, 2], [3, 4]]
    alone = ag.draw(ag.from_formula("B = Aᵀ; L = sum(B ⊙ B)", A=A), show="gradients")
    assert numbers(box(alone, "B"), "gradient") == [2, 6, 4, 8]
    shared = ag.draw(ag.from_formula("B = Aᵀ; C = 2 B; L = sum(C ⊙ A)", A=A), show="gradients")
    assert numbers(box(shared, "A"), "gradient") == [4, 12, 8, 16]
    assert numbers(box(shared, "B"), "gradient") == [2, 4, 6, 8]


def test_very_many_edges_between_two_nodes_are_one_arrow():
    assert len(groups(ag.draw(ag.total([Value(1)] * 5000), "op"), "arrow")) == 1


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs_show_the_gradients_that_backward_leaves(seed):
    source = random.Random(seed)
    nodes = [Value(source.uniform(-1, 1), name) for name in "abc"]
    for k in range(source.randrange(2, 25)):
        a, b = source.choices(nodes, k=2)
        nodes.append(source.choice([a + b, a * b, a - b, a.tanh(), ag.maximum(a, b)]))
        nodes[-1].label = f"n{k}" if source.random() < 0.5 else None
    root = after_backward(nodes[-1])
    for level in ("op", "line"):
        picture = ag.draw(root, level)
        for node in ag.topological_order(root):
            if node.label:
                shown = numbers(box(picture, node.label), "gradient")
                assert shown == pytest.approx([node.grad], rel=5e-3)
