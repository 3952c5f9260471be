"""`fit(jit=True)` against eager `fit`."""

import math
import random
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits

import autograd_lite as ag
from autograd_lite import nn, textbook
from autograd_lite.train import compiled, progress

rng = np.random.default_rng(0)
X = rng.normal(size=(45, 5))
NUMBERS, SIGNS, CLASSES = rng.normal(size=45), rng.choice([-1, 1], 45), rng.integers(10, size=45)


def assert_modes_agree(train):
    """`train(jit)` returns the history and the optimiser."""
    results = []
    for jit in (False, True):
        history, optimizer = train(jit)
        numbers = [(p.data, p.grad, *s) for p, s in zip(optimizer.params, optimizer.state)]  # noqa: B905
        results.append([*history.losses, optimizer.steps, *np.ravel(numbers)])
    assert_allclose(*results, rtol=1e-9, atol=1e-12)


def fit(model, optimizer, jit, y=NUMBERS, X=X, **options):
    options = {"loss": nn.squared_error, "epochs": 2, "batch_size": 16, "seed": 0} | options
    return ag.fit(model, X, y, optimizer=optimizer, jit=jit, **options), optimizer


def momentum(params):
    return nn.SGD(params, 0.05, momentum=0.9, weight_decay=0.01)


def adam(params):
    return nn.Adam(params, 0.01, weight_decay=0.01)


CASES = {
    "one row": (lambda: textbook.ThreeLayerDNN(5, 16, seed=0), nn.squared_error, NUMBERS, 1),
    "three rows": (lambda: nn.MLP(5, [9, 11, 10], "tanh", seed=0), nn.cross_entropy, CLASSES, 3),
    "ragged": (lambda: nn.MLP(5, [33, 7, 10], seed=0), nn.cross_entropy, CLASSES, 37),
    "whole set": (lambda: nn.MLP(5, [6, 1], "softplus", seed=0), nn.hinge, SIGNS, None),
    "unfused": (
        lambda: nn.MLP(5, [7, 2], "sin", seed=0, fused=False),
        nn.squared_error,
        X[:, :2],
        8,
    ),
    "logistic": (lambda: nn.MLP(5, [1], seed=0), nn.binary_cross_entropy, SIGNS > 0, 10),
}


@pytest.mark.parametrize("case", CASES)
def test_networks(case, machine):
    make, loss, y, size = CASES[case]

    def train(jit):
        model = make()
        optimizer = [momentum, adam][(machine + len(case)) % 2](model.parameters())
        return fit(model, optimizer, jit, y, loss=loss, batch_size=size)

    assert_modes_agree(train)


def test_state_carries_over_between_fits_and_modes():
    def train(jit):
        model = nn.MLP(5, [4, 1], "tanh", seed=0)
        optimizer = adam(model.parameters())
        random.seed(3)
        for mode in (jit, False, jit):
            optimizer.lr /= 2
            result = fit(model, optimizer, mode, seed=None)
        return result

    assert_modes_agree(train)


def test_short_stretches_change_nothing(monkeypatch):
    monkeypatch.setattr(compiled, "STRETCH", 2000)
    monkeypatch.setattr(compiled, "ROWS_SHUFFLED_AT_ONCE", 100)

    def train(jit):
        model = nn.MLP(5, [1], seed=0)
        return fit(model, momentum(model.parameters()), jit, epochs=7)

    assert_modes_agree(train)


def test_later_fits_do_not_compile_again(compilations):
    for seed in range(3):
        model = nn.MLP(5, [4, 1], seed=seed)
        optimizer = nn.Adam(model.parameters(), lr=0.1 / (1 + seed), eps=10.0**-seed)
        fit(model, optimizer, True, NUMBERS[seed:], X[seed:], loss=lambda z, y: (z - y) ** 2)
        fit(model, optimizer, True, loss=lambda z, y: (z - y) ** 2)
    assert len(compilations) == 1


def test_changes_between_fits_are_noticed():
    def train(jit):
        model, frozen, penalty = nn.MLP(5, [8, 1], seed=0), ag.Value(1), 0.1
        optimizer = nn.SGD(model.parameters()[12:], 0.01)

        def loss(z, y):
            return (frozen * z - y) ** 2 + penalty * sum(p * p for p in model.parameters())

        fit(model, optimizer, jit, loss=loss)
        frozen.data, penalty, optimizer.momentum = 2, 0.3, 0.5
        model.layers[0].neurons[3].activation = ag.tanh
        return fit(model, optimizer, jit, loss=loss)

    assert_modes_agree(train)


def test_a_nan_in_a_branch_not_taken():
    def loss(z, y):
        return ag.where(z > -1, (ag.sqrt(z + 1) - y) ** 2, -z)

    def train(jit):
        model = nn.MLP(5, [6, 1], seed=0)
        return fit(model, adam(model.parameters()), jit, loss=loss, batch_size=5)

    assert_modes_agree(train)


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_loss_with_its_own_derivative(activation):
    def train(jit):
        u = nn.MLP(1, [6, 5, 1], activation, seed=0)

        def residual(row):
            return (ag.grad(u)(row[0]) + u(row)) ** 2 + (u(0) - 1) ** 2

        return fit(residual, adam(u.parameters()), jit, X=X[:, 0], loss=lambda error, _: error)

    assert_modes_agree(train)


def test_weights_shared_between_time_steps():
    def train(jit):
        cell, head = nn.Layer(7, 6, "tanh", seed=0), nn.Layer(6, 1, None, seed=0)

        def recurrent(row):
            hidden = [0.0] * 6
            for x in row:
                hidden = cell([x, *hidden])
            return head(hidden)

        return fit(recurrent, adam(cell.parameters() + head.parameters()), jit)

    assert_modes_agree(train)


class Clipped(nn.Optimizer):
    state_size = 2

    def update(self, weight, gradient, state, step):
        rate = math.sqrt(self.lr) / (step + self.steps)
        return weight - rate * (ag.where(gradient > 0.1, 0.1, gradient) + state[1]), (
            0.01,
            state[0],
        )


class Stateless(nn.Optimizer):
    def update(self, weight, gradient, state, step):
        return weight - self.lr * ag.tanh(gradient), state


@pytest.mark.parametrize("kind", [Clipped, Stateless])
def test_a_custom_optimiser(kind):
    def train(jit):
        model = nn.MLP(5, [3, 1], seed=0)
        return fit(model, kind(model.parameters(), 0.01), jit)

    assert_modes_agree(train)


class OwnStep(nn.SGD):
    def step(self):
        self.lr *= 0.99
        super().step()


class Branching(nn.SGD):
    def update(self, weight, gradient, state, step):
        return weight - (self.lr if step < 3 else 0) * gradient, state


class Remembering(nn.SGD):
    def update(self, weight, gradient, state, step):
        self.lr *= 0.99
        return weight - self.lr * gradient, state


class Peeking(nn.SGD):
    def update(self, weight, gradient, state, step):
        return weight - self.params[0] * gradient, state


@pytest.mark.parametrize("kind", [OwnStep, Branching, Remembering, Peeking])
def test_an_optimiser_that_cannot_be_compiled_is_named(kind):
    model = nn.MLP(5, [1], seed=0)
    before, optimizer = model.state_dict(), kind(model.parameters(), 0.1)
    with pytest.raises(TypeError, match=f"the optimiser {kind.__name__} cannot be compiled"):
        fit(model, optimizer, True)
    assert (model.state_dict(), optimizer.lr) == (before, 0.1)


def test_a_penalty_computed_before_training_is_refused():
    model = nn.MLP(5, [1], seed=0)
    penalty = ag.dot(model.parameters(), model.parameters()).named("penalty")
    with pytest.raises(ValueError, match=r"before fit began \(penalty\)"):
        fit(model, adam(model.parameters()), True, loss=lambda z, y: z * y + penalty)


def test_handwritten_digits():
    images, digits = load_digits(return_X_y=True)
    train, test = np.split(np.random.default_rng(0).permutation(len(digits)), [1400])
    model = nn.MLP(64, [32, 32, 10], seed=0)
    optimizer = nn.Adam(model.parameters(), 0.003)
    options = {"loss": nn.cross_entropy, "epochs": 40, "batch_size": 32}
    fit(model, optimizer, True, digits[train], images[train] / 16, **options)
    assert np.mean(ag.jit(model).map(images[test] / 16).argmax(1) == digits[test]) > 0.95


def test_going_back_to_a_failed_step_draws_the_same_masks_again():
    def loss(z, y):
        return ag.where(z > -1, (ag.sqrt(z + 1) - y) ** 2, -z)

    def train(jit):
        model, dropout = nn.MLP(5, [6, 1], seed=0), nn.Dropout(0.3, seed=0)
        return fit(
            lambda x: model(dropout(x)), adam(model.parameters()), jit, loss=loss, batch_size=2
        )

    assert_modes_agree(train)


def test_the_progress_bar_is_told_for_as_long_as_it_compiles(monkeypatch, compilations):
    @contextmanager
    def waiting(bar, doing):
        yield
        told.append((doing, len(compilations)))

    told, model = [], nn.MLP(5, [1], seed=0)
    monkeypatch.setattr(progress.Progress, "waiting", waiting)
    fit(model, adam(model.parameters()), True, validation=(X, NUMBERS))
    assert told == [("compiling", 2)] == [("compiling", len(compilations))]
