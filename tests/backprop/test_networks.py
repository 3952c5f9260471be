"""Networks are recognised by their shape, and the records that they get are true."""

import random
import re
from itertools import pairwise

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn
from autograd_lite.backprop.networks import recognise
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine import shapes
from autograd_lite.typeset.maths import as_text

XS = [[2.0, 3.0, -1.0], [3.0, -1.0, 0.5], [0.5, 1.0, 1.0], [1.0, 1.0, -1.0]]
YS = [1.0, -1.0, -1.0, 1.0]


def by_numpy(record):
    """What the record says that its array is, from its operands' numbers."""
    parts = [np.array(part.data) for part in record.operands]
    match record.operation:
        case "input":
            return np.reshape(record.data, record.shape)
        case "matmul" | "affine":
            return parts[0] @ parts[1] + sum(parts[2:])
        case "row_sums":
            return parts[0].sum(axis=1)
        case "softmax":
            return np.exp(parts[0]) / np.exp(parts[0]).sum(-1, keepdims=True)
        case "cross_entropy":
            logits, classes = np.atleast_2d(parts[0]), np.atleast_1d(parts[1]).astype(int)
            return np.mean(np.log(np.exp(logits).sum(1)) - logits[range(len(classes)), classes])
    return np.vectorize(record.operation.forward)(*parts)


def records(root, **options):
    found = recognise(Walkthrough(root).order, **options)
    for node, (record, place) in found.items():
        assert np.shape(by_numpy(record)) == record.shape, shapes.spell(record)
        assert np.ravel(by_numpy(record))[place] == pytest.approx(node.data)
    return list(dict.fromkeys(record for record, _ in found.values()))


def named(root, **options):
    return {record.label: record.shape for record in records(root, **options) if record.label}


def students_network(widths, style, seed=0):
    source = random.Random(seed)
    layers = [
        [[Value(source.uniform(-1, 1)) for _ in range(nin + 1)] for _ in range(nout)]
        for nin, nout in pairwise(widths)
    ]

    def unit(w, b, x):
        if style == "bias first":
            return sum((wi * xi for wi, xi in zip(w, x, strict=True)), b).tanh()
        if style == "x first":
            return (sum(xi * wi for wi, xi in zip(w, x, strict=True)) + b).tanh()
        if style == "sigmoid by hand":
            return 1 / (1 + ag.exp(-(ag.dot(w, x) + b)))
        return (ag.total(wi * xi for wi, xi in zip(w, x, strict=True)) + b).tanh()

    def network(x):
        for layer in layers:
            x = [unit(w, b, x) for *w, b in layer]
        return x[0]

    return network


@pytest.mark.parametrize("style", ["bias first", "x first", "total", "sigmoid by hand", "MLP"])
@pytest.mark.parametrize("wrap", [float, Value])
def test_a_batch_is_three_matrix_lines_and_a_loss(style, wrap):
    model = students_network([3, 4, 4, 1], style)
    if style == "MLP":
        model = nn.MLP(3, [4, 4, 1], "tanh", seed=0)
    loss = sum((model([*map(wrap, x)]) - wrap(y)) ** 2 for x, y in zip(XS, YS, strict=True))
    found = named(loss)
    expected = {"X": (4, 3), "W1": (4, 3), "b1": (4,), "Z1": (4, 4), "H1": (4, 4), "W2": (4, 4)}
    assert found.items() >= (expected | {"H2": (4, 4), "w3": (4,), "y": (4,)}).items()
    account = Walkthrough(loss).by_line
    assert re.fullmatch(r"sum\(\(.* - y\)²\)", as_text(account.formula(account.root)))


@pytest.mark.parametrize("seed", range(40))
def test_random_networks_get_true_records_for_every_weight(seed):
    source = random.Random(seed)
    nin, widths = source.randint(2, 3), [source.randint(1, 3) for _ in range(source.randint(1, 2))]
    widths.append(source.randint(2, 3))
    activation = source.choice(["tanh", "relu", None, lambda z: z * z.sigmoid()])
    model = nn.MLP(nin, widths, activation, seed=seed, fused=seed % 3 > 0)
    loss_of = source.choice(
        [
            lambda out: nn.cross_entropy(out, source.randrange(2)),
            lambda out: nn.squared_error(out, [source.random() for _ in out]),
            lambda out: ag.dot(ag.softmax(out), range(len(out))),
        ]
    )
    rows = [[source.random() for _ in range(nin)] for _ in range(source.randint(1, 3))]
    loss = source.choice([sum, ag.mean])([loss_of(model(row)) for row in rows])
    loss += 0.01 * sum(p * p for p in model.parameters())
    assert records(loss)
    assert recognise(Walkthrough(loss).order).keys() >= set(model.parameters())


def test_the_textbook_networks_keep_their_own_letters():
    dnn = ag.textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 1)
    assert list(named(dnn)) == ["x", "W", "a", "h", "N", "z", "g", "p", "Output"]
    net = ag.textbook.TwoLayerNet(3, 4, 2, seed=0).loss([0.5, -1, 2], [1, 0])
    assert list(named(net)) == ["x", "U", "b1", "a", "x'", "V", "b2", "z", "ŷ", "y"]


def test_numpy_arrays_of_values_take_their_variables_names():
    wrap = np.vectorize(Value, otypes=[object])
    source = np.random.default_rng(0)
    A, V, x = wrap(source.normal(size=(4, 2))), wrap(source.normal(size=(2, 4))), wrap([1.0, 2.0])
    hidden = np.tanh(A @ x)
    loss = ((V @ hidden) ** 2).sum()
    ag.name_values(locals())
    assert named(loss, keep_names=True).items() >= {"A": (4, 2), "hidden": (4,)}.items()


def test_a_recurrent_layer_is_a_line_for_each_step_with_one_matrix():
    cell, h = nn.Layer(4, 2, "tanh", seed=0), [0.0, 0.0]
    for x in XS:
        h = cell([*x[:2], *h])
    found = records(h[0] + h[1])
    assert [record.shape for record in found if record.label == "W"] == [(2, 4)]
    assert sum(record.operation == "affine" for record in found) == 4


@pytest.mark.parametrize(
    "formula",
    ["a*b + c*d", "h = tanh(a*b + c*d); g = tanh(a*h + c*e); g^2", "p = a*b + c; q = a*d; p*q"],
)
def test_ordinary_formulas_are_no_networks(formula):
    assert records(ag.from_formula(formula, a=1, b=2, c=3, d=4, e=5)) == []


def test_weights_with_names_of_their_own_can_stay_scalars():
    numbers = {f"w{k}": k / 10 for k in range(1, 7)} | {"x1": 1, "x2": 2}
    lines = "h1 = σ(w1*x1 + w2*x2); h2 = σ(w3*x1 + w4*x2); o = w5*h1 + w6*h2"
    for formula in (lines, "σ(w1*x1 + w2*x2 + w3)"):
        root = ag.from_formula(formula, **numbers)
        assert named(root)["x"] == (2,)
        assert named(root, keep_names=True) == {}


def test_a_bare_weight_is_called_by_its_place_at_every_level():
    network = students_network([3, 2, 1], "bias first")
    loss = sum((network(x) - y) ** 2 for x, y in zip(XS, YS, strict=True))
    routes = ag.paths(loss, "W1_2,3")
    [step] = [step for step in ag.backprop_steps(loss, "line") if step.parent.label == "W1"]
    assert (routes.count, routes.total) == (4, pytest.approx(step.after[1][2]))
    assert "∂f/∂b2 =" in str(ag.explain(loss, level="line"))
