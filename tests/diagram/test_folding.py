from collections import Counter

import pytest

import autograd_lite as ag
from autograd_lite import Value, nn, textbook
from autograd_lite.diagram.folding import LEVELS, LIMIT, fold
from autograd_lite.engine import ops


def folded(root, level="auto", pinned=()):
    return fold(ag.topological_order(root), level, pinned)


def kinds(diagram):
    return Counter(box.kind for box in diagram.boxes)


def chain(length):
    nodes = [Value(0.5)]
    for k in range(length):
        nodes.append(nodes[-1].sin() if k % 2 else nodes[-1] * 1.01)
    return nodes


def batch_loss(rows=30, **options):
    model = nn.MLP(2, [8, 8, 1], seed=0, **options)
    losses = [nn.hinge(model([k / rows, 1]), 1) for k in range(rows)]
    return ag.mean(losses) + 1e-4 * sum(p * p for p in model.parameters())


def recurrent():
    layer, state = nn.Layer(3, 2, "tanh", seed=0), [0, 0]
    for t in range(30):
        state = layer([*state, t])
    return state[0] * state[1]


def regression():
    w, b = Value(1), Value(0)
    return sum((w * k + b) ** 2 for k in range(100))


GRAPHS = {
    "leaf": lambda: Value(1),
    "dnn": lambda: textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 0),
    "unfused": lambda: nn.MLP(2, [2, 1], fused=False, seed=0)([1, 2]),
    "own activation": lambda: nn.MLP(2, [3, 1], lambda z: z * z.sigmoid(), seed=0)([1, 2]),
    "constant activation": lambda: nn.MLP(2, [3, 1], lambda z: z if z > 0 else 0, seed=0)([1, 2]),
    "one input twice": lambda: nn.Neuron(2, seed=0)([Value(1)] * 2),
    "wide": lambda: ag.total(Value(k) for k in range(3000)),
    "batch": batch_loss,
    "recurrent": recurrent,
    "regression": regression,
    "chain": lambda: chain(3000)[-1],
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("name", GRAPHS)
def test_every_node_has_a_box_and_every_edge_a_place(name, level):
    root = GRAPHS[name]()
    diagram = folded(root, level)
    assert diagram.fits(LIMIT)
    assert diagram.boxes[-1].shown[-1] is root
    for step in ag.backprop_steps(root)[::7]:
        lit = diagram.along([(step.node, step.position)])
        assert any(box in lit for box in diagram.homes[step.node])
        assert any(box in lit for box in diagram.homes[step.parent])


def test_auto_takes_the_finest_level_that_fits():
    roots = [nn.Neuron(2)([1, 2]), GRAPHS["dnn"](), nn.MLP(2, [16, 16, 1])([1, 2])]
    assert [folded(root).level for root in roots] == ["op", "neuron", "layer"]


@pytest.mark.parametrize("fused", [True, False])
def test_each_weight_sits_between_its_input_and_its_neuron(fused):
    model = nn.MLP(2, [3, 1], fused=fused, seed=0)
    diagram = folded(model([10, 20]), "neuron")
    before = {w.target: w.source for w in diagram.wires if w.target.kind == "weight"}
    routes = {
        w.source.shown[0].label: (before[w.source].shown[-1].data, w.target.shown[-1].label)
        for w in diagram.wires
        if w.source.kind == "weight"
    }
    assert len(routes) == 9
    assert routes["w1_3,1"] == (10, "h1_3")
    assert routes["w1_1,2"] == (20, "h1_1")


@pytest.mark.parametrize("fused", [True, False])
def test_a_batch_folds_to_the_same_boxes_whatever_its_size(fused):
    small, large = (folded(batch_loss(rows, fused=fused)) for rows in (5, 40))
    assert kinds(small) == kinds(large)
    assert kinds(large)["layer"] == 3
    weights = [len(box.members) for box in large.boxes if box.kind == "weights"]
    assert weights == [8 * 3, 8 * 9, 9]


def test_shared_variables_keep_their_boxes_when_repeats_are_merged():
    diagram = folded(regression())
    assert sum(node.op is ops.input for box in diagram.boxes for node in box.shown) == 2
    assert len(diagram.boxes) < 10


def test_a_pinned_node_survives_a_cut_and_no_wire_loops_back():
    nodes = chain(1000)
    diagram = folded(nodes[-1], pinned=[nodes[400]])
    shown = {node for box in diagram.boxes for node in box.shown}
    assert {nodes[0], nodes[400], nodes[-1]} <= shown
    assert diagram.count_hidden() == len(nodes) - len(shown)
    assert min(diagram.spans()) == 1
