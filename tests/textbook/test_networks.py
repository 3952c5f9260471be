import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd_lite as ag
from autograd_lite import Value, nn
from autograd_lite.engine import ops
from autograd_lite.textbook import ThreeLayerDNN, TwoLayerNet
from tests.references import NETWORKS, PUBLISHED


def close(expected):
    return pytest.approx(np.array(expected), rel=1e-12, abs=1e-16)


def field(name, nested):
    return (
        [field(name, item) for item in nested]
        if isinstance(nested, list)
        else getattr(nested, name)
    )


@pytest.mark.parametrize("case", NETWORKS["three_layer"], ids=lambda case: case["activation"])
def test_three_layer_dnn_matches_pytorch(case, monkeypatch):
    model = ThreeLayerDNN.from_weights(case["w"], case["n"], case["p"], case["activation"])
    x, y = case["x"], case["y"]
    loss = model.loss(x, y)
    loss.backward()
    assert [model(x).data, loss.data] == close([case["output"], case["loss"]])
    assert model.compare(x, y).ok
    with monkeypatch.context() as patch:
        patch.delattr(Value, "backward")
        by_formula = model.formula_gradients(x, y)
    for name, expected in case["gradients"].items():
        assert field("grad", getattr(model, name)) == close(expected)
        assert by_formula[name] == close(expected)
    assert model.step(x, y, 0.3) == loss.data
    for name, expected in case["gradients"].items():
        assert field("data", getattr(model, name)) == close(case[name] - 0.3 * np.array(expected))


@pytest.mark.parametrize("case", NETWORKS["two_layer"])
def test_two_layer_net_matches_pytorch(case):
    net = TwoLayerNet.from_weights(*(case[k] for k in ("U", "b1", "V", "b2", "g1", "g2")))
    loss = net.loss(case["x"], case["target"])
    loss.backward()
    assert field("data", net(case["x"])) == close(case["output"])
    assert loss.data == close(case["loss"])
    by_formula = net.formula_gradients(case["x"], case["delta"])
    assert by_formula.keys() == case["gradients"].keys()
    for name, expected in case["gradients"].items():
        assert by_formula[name] == close(expected)
    for name in ("U", "b1", "V", "b2"):
        assert field("grad", getattr(net, name)) == close(case["gradients"][name])


def test_mazurs_example():
    mazur = PUBLISHED["mazur"]
    given_, tolerance = mazur["inputs"], mazur["tolerance"]
    U, V = np.reshape([given_[f"w{k}"] for k in range(1, 9)], (2, 2, 2))
    b1, b2 = [given_["b1"]] * 2, [given_["b2"]] * 2
    x, target = [given_["i1"], given_["i2"]], [given_["t1"], given_["t2"]]
    net = TwoLayerNet.from_weights(U, b1, V, b2)
    assert net.step(x, target, mazur["learning_rate"]) == pytest.approx(0.298371109, abs=tolerance)
    after = field("data", [net.U, net.V])
    expected = list(mazur["weights_after_one_step"].values())
    assert np.ravel(after) == pytest.approx(expected, abs=tolerance)
    same_biases = TwoLayerNet.from_weights(after[0], b1, after[1], b2)
    assert same_biases.loss(x, target).data == pytest.approx(0.291027774, abs=tolerance)


@settings(max_examples=60)
@given(
    st.lists(st.floats(-3, 3).map(lambda x: round(x, 2)), min_size=1, max_size=4),
    st.integers(1, 5),
    st.sampled_from(["sigmoid", "tanh", "relu"]),
    st.integers(0, 1000),
)
def test_the_three_ways_agree_on_any_shape(x, m, activation, seed):
    assert ThreeLayerDNN(len(x), m, activation, seed).compare(x, 0.7).ok
    assert TwoLayerNet(len(x), m, 2, activation, None, seed % 2 == 0, seed).compare(x, [1, 0]).ok


def test_other_losses_and_activations():
    net = TwoLayerNet(2, 4, 3, g1=lambda z: z * ag.sigmoid(z), g2=None, seed=0)
    assert net.compare([1, -2], 2, loss=nn.cross_entropy).ok
    assert TwoLayerNet(2, 3, 1, g2=None, seed=0).compare([1, 2], 1, nn.binary_cross_entropy).ok


def test_compare_leaves_the_model_as_it_was():
    model = ThreeLayerDNN(2, 3, seed=0)
    model.loss([1, 2], 3).backward()
    before = [(p.data, p.grad) for p in model.parameters()]
    table = model.compare([0.5, -1], 1)
    assert [(p.data, p.grad) for p in model.parameters()] == before
    assert [row.label for row in table][::6] == ["p_1", "n_2,1", "w_1,1"]
    assert max(map(len, str(table).splitlines())) <= 80
    assert table._repr_html_().count("<tr>") == 3 + 18


def test_compare_notices_a_wrong_rule(monkeypatch):
    monkeypatch.setattr(ops.sigmoid, "partials", lambda x, out: (1.001 * out * (1 - out),))
    table = ThreeLayerDNN(2, 3, seed=1).compare([0.5, -1], 1)
    assert [row.agrees for row in table] == [True] * 3 + [False] * 15
    assert "DISAGREE for 15" in str(table)


def test_a_relu_kink_is_no_disagreement():
    model = ThreeLayerDNN.from_weights([[1, 1]], [[2]], [3], "relu")
    table = model.compare([1, -1], 1)
    assert table.ok
    assert [row.at_kink for row in table] == [False, False, True, True]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: ThreeLayerDNN(2, 3).formula_gradients([1], 0), "2 inputs, but got 1"),
        (lambda: ThreeLayerDNN(2, 3).loss([1, 2], [0, 1]), "1 output, but the target has 2"),
        (lambda: ThreeLayerDNN.from_weights([[1, 2]], [[1, 2]], [1]), r"^n\[0\] has the wrong"),
        (lambda: ThreeLayerDNN.from_weights([1, 2], [[1]], [1]), "w must be a matrix"),
        (lambda: TwoLayerNet(1, 2, 3).formula_gradients([1], [1]), "3 outputs, but delta has 1"),
        (lambda: TwoLayerNet.from_weights([[1]], [1, 2], [[1]], None), "^b1 has the wrong"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_replacing_a_row_of_weights_is_refused_because_it_would_be_lost():
    with pytest.raises(TypeError, match="from_weights"):
        ThreeLayerDNN(2, 2).w[0] = [Value(1), Value(2)]
    with pytest.raises(TypeError, match="from_weights"):
        TwoLayerNet(2, 2, 1).b1[0] = Value(1)


def test_a_step_that_is_not_finite_changes_no_weight():
    model = ThreeLayerDNN(2, 2, seed=0)
    before = model.state_dict()
    with pytest.raises(FloatingPointError, match="no weight was changed"):
        model.step([1, float("nan")], 1, 0.1)
    assert model.state_dict() == before
