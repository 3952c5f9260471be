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


def batch():
    """A lecture's usual example: a 3-4-4-1 network and its loss over four rows."""
    model = nn.MLP(3, [4, 4, 1], activation="tanh", seed=0)
    errors = [(model(row) - y) ** 2 for row, y in zip(ROWS, [1, -1, -1, 1], strict=True)]
    return ag.total(errors).named("L")
