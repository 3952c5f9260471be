import copy
import math
import pickle
import random
from collections import deque

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons

import autograd_lite as ag
from autograd_lite import Value, nn


def weights(model):
    return [p.data for p in model.parameters()]


def test_the_moons_demo_gives_micrograds_published_losses():
    np.random.seed(1337)
    random.seed(1337)
    X, y = make_moons(100, noise=0.1)
    model = nn.MLP(2, [16, 16, 1], init="uniform")
    losses = []
    for k in range(100):
        scores = [model(list(map(Value, row))) for row in X]
        hinges = [(1 + -sign * score).relu() for sign, score in zip(2 * y - 1, scores, strict=True)]
        loss = sum(hinges) * (1.0 / len(hinges)) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= (1.0 - 0.009 * k) * p.grad
        losses.append(loss.data)
    assert losses[0] == pytest.approx(0.8958441028683222, rel=1e-14)
    assert losses[-1] == pytest.approx(0.010978370135492717, rel=1e-11)


def test_forward_pass_matches_matrices():
    model = nn.MLP(3, [4, 2], "tanh", "sigmoid", seed=0)
    for p in model.parameters():
        p.data += 0.1
    s = {key: np.array(part) for key, part in model.state_dict().items()}
    assert list(s) == ["0.weight", "0.bias", "2.weight", "2.bias"]
    z = s["2.weight"] @ np.tanh(s["0.weight"] @ [1, 2, 3] + s["0.bias"]) + s["2.bias"]
    assert [v.data for v in model([1, 2, 3])] == pytest.approx(1 / (1 + np.exp(-z)), rel=1e-14)


def test_fused_and_unfused_neurons_agree():
    fused, plain = (nn.MLP(2, [3, 1], "tanh", seed=4, fused=flag) for flag in (True, False))
    outputs = [model([0.3, -0.8]) for model in (fused, plain)]
    assert {n.op.name for n in ag.topological_order(outputs[1]) if n.parents} == {
        "mul",
        "add",
        "tanh",
    }
    assert ag.gradients(outputs[0], fused.parameters()) == pytest.approx(
        ag.gradients(outputs[1], plain.parameters()), rel=1e-14
    )


@pytest.mark.parametrize("nouts", [[1, 1], (3, 1), np.array([2, 1])])
def test_any_sequence_works_as_widths_and_inputs(nouts):
    model = nn.MLP(2, nouts, "tanh", seed=0)
    rows = [(1, 2), iter([1, 2]), np.array([1, 2], dtype=np.float32), [Value(1), 2]]
    assert {model(row).data for row in rows} == {model([1.0, 2.0]).data}


def test_order_and_labels_of_parameters():
    model = nn.MLP(2, [1, 2])
    labels = ["w1_1,1", "w1_1,2", "b1_1", "w2_1,1", "b2_1", "w2_2,1", "b2_2"]
    assert [p.label for p in model.parameters()] == labels
    assert {p.op.name for p in model.parameters()} == {"parameter"}
    assert model.named_parameters()[2][0] == "layers[0].neurons[0].b"
    assert [v.label for v in model([1, 2])] == ["out_1", "out_2"]


@pytest.mark.parametrize(("activation", "limit"), [("relu", 6 / 40), ("tanh", 6 / 100)])
def test_scaled_init_follows_he_and_glorot(activation, limit):
    largest = max(map(abs, weights(nn.Layer(40, 60, activation, seed=0))))
    assert 0.99 * math.sqrt(limit) < largest <= math.sqrt(limit)


def test_a_seed_repeats_and_leaves_the_random_module_alone():
    before = random.getstate()
    assert weights(nn.MLP(2, [3, 1], seed=5)) == weights(nn.MLP(2, [3, 1], seed=np.int64(5)))
    assert random.getstate() == before
    assert len(set(weights(nn.MLP(2, [2, 2], bias=False, seed=5)))) == 8


def test_a_subclass_finds_its_own_parameters():
    class Custom(nn.Module):
        def __init__(self):
            self.scale = Value(2)
            self.body = nn.MLP(1, [1], seed=0)
            self.again = self.scale
            self.table = {"a": [Value(3)]}
            self.table["a"].append(Value(4))
            self.matrix = np.array([[Value(5)]])
            self.cached = self.scale * 2

    model = Custom()
    assert weights(model) == [2, *weights(model.body), 3, 4, 5]
    assert {"scale", "body.0.weight", "table.a.1"} <= model.state_dict().keys()
    model.cached.backward()
    model.zero_grad()
    assert (model.scale.grad, model.scale.label) == (0, "scale")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_model_is_independent(clone):
    model = nn.MLP(2, [3, 1], "tanh", seed=0)
    twin = clone(model)
    assert twin([1, 2]).data == model([1, 2]).data
    twin([1, 2]).backward()
    nn.SGD(twin.parameters(), 0.1).step()
    assert weights(model) == weights(nn.MLP(2, [3, 1], "tanh", seed=0)) != weights(twin)
    assert not any(p.grad for p in model.parameters())


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nn.MLP(2, [1])([1, 2, 3]), "takes 2 inputs, but got 3"),
        (lambda: nn.Neuron(2)([1]), "takes 2 inputs, but got 1"),
        (lambda: nn.MLP(2, [1])(np.ones((2, 2))), "one row at a time"),
        (lambda: nn.MLP(2, []), "widths"),
        (lambda: nn.MLP(2, 3), "widths"),
        (lambda: nn.MLP(0, [1]), "nin must be a whole number"),
        (lambda: nn.MLP(2, [2.5]), "width must be a whole number"),
        (lambda: nn.MLP(2, [1], "rellu"), "unknown activation 'rellu'"),
        (lambda: nn.MLP(2, [2], output_activation="softmax"), "belongs in the loss"),
        (lambda: nn.MLP(2, [1], init="xavier"), "xavier"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()


def test_a_wrong_state_sets_no_weight():
    model = nn.MLP(2, [2, 1], seed=0)
    before, state = weights(model), nn.MLP(2, [2, 1], seed=1).state_dict()
    for wrong in ({"2.bias": [1, 2]}, {"2.bias": ["1"]}, {"2.bias": 1}, {"extra": 1}):
        with pytest.raises(ValueError, match=r"2\.bias"):
            model.load_state_dict(state | wrong)
    assert weights(model) == before
    model.load_state_dict({key: np.array(part) for key, part in state.items()})
    assert model.state_dict() == state


def test_a_weight_that_is_a_result_is_not_lost_in_silence():
    module = nn.Module()
    module.w, module.queue = Value(2), deque([Value(3)])
    module.output, module._cache = module.w * 2, Value(1) * 2
    assert weights(module) == [2, 3]
    module.scale = [Value(1) * 0.1]
    for call in (module.parameters, module.state_dict):
        with pytest.raises(TypeError, match=r"scale\[0\] is the result of an operation"):
            call()


def test_a_model_that_was_put_together_wrongly_says_how():
    with pytest.raises(ValueError, match="3 outputs, but the next takes 4"):
        nn.MLP.from_layers([nn.Layer(2, 3), nn.Layer(4, 1)])
    layer = nn.Layer(2, 2)
    layer.neurons[0].b = None
    with pytest.raises(ValueError, match="bias for every neuron"):
        layer.state_dict()
    layer.neurons[0].w[0] = 0.5
    with pytest.raises(TypeError, match=r"set its \.data"):
        layer([1, 2])


@pytest.mark.parametrize("row", [{0: 5, 1: 6}, {5, 6}, "56", b"56", pd.DataFrame([[5, 6]])])
def test_what_only_looks_like_a_row_is_refused(row):
    with pytest.raises(TypeError):
        nn.MLP(2, [1])(row)
    with pytest.raises(TypeError):
        nn.squared_error([Value(1), Value(2)], row)
