"""The graphs that the stepper's tests share."""

import autograd_lite as ag
from autograd_lite import nn, textbook

ROWS = [[2, 3, -1], [3, -1, 0.5], [0.5, 1, 1], [1, 1, -1]]


def fan_out():
    return ag.from_formula("c = a + b; d = b + 1; e = c*d", a=2, b=1)


def dnn():
    return textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 0)


def classifier():
    return ag.from_formula(
        "z = W x + b; h = relu(z); s = V h; L = cross_entropy(s, y)",
        W=[[1, -1], [0.5, 2], [-1, 0]],
        x=[2, 1],
        b=[0, -1, 1],
        V=[[1, -1, 2], [0, 1, -1]],
        y=0,
    )


def rnn():
    lines = [f"h{t} = tanh(w*h{t - 1} + u*x{t})" for t in (1, 2, 3)]
    formula = "; ".join([*lines, "L = (h3 - y)^2/2"])
    return ag.from_formula(formula, w=0.5, u=1, h0=0.2, x1=1, x2=-1, x3=0.5, y=1)


def attention():
    return ag.from_formula(
        "Q = X A; K = X B; S = Q K^T / sqrt(2); P = softmax(S); O = P X; L = sum(O)",
        X=[[1, 0], [0.5, 1], [-1, 2]],
        A=[[1, 0.5], [0, 1]],
        B=[[0.3, -1], [1, 0]],
    )


def long_names():
    rate = ag.Value(3, "the_learning_rate_of_the_second_hidden_layer_after_the_warmup_" * 2)
    product = (rate * 2).named("a name of some eighty characters, " * 2 + "with spaces")
    return (product + rate).named("L")


def batch():
    """A lecture's usual example: a 3-4-4-1 network and its loss over four rows."""
    model = nn.MLP(3, [4, 4, 1], activation="tanh", seed=0)
    errors = [(model(row) - y) ** 2 for row, y in zip(ROWS, [1, -1, -1, 1], strict=True)]
    return ag.total(errors).named("L")
