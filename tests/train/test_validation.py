"""Validation, accuracies, dropout and sequences, against NumPy and between the two modes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import autograd_lite as ag
from autograd_lite import nn
from tests.train.conftest import X, Y

RNG = np.random.default_rng(0)
POINTS, CLASSES = RNG.normal(size=(30, 2)), RNG.integers(3, size=30)


def test_validation_is_measured_after_each_epoch_and_changes_no_weight(fit):
    model, twin = (nn.MLP(2, [3, 1], "tanh", seed=0) for _ in range(2))
    history = fit(model, epochs=3, validation=(POINTS, CLASSES))
    losses, expected = [], []
    for _ in range(3):
        losses += fit(twin, epochs=1).losses
        expected.append(np.mean((twin.predict(POINTS) - CLASSES) ** 2) / 2)
    assert_allclose([history.losses, history.validation_losses], [losses, expected], rtol=1e-12)
    assert history.accuracies == history.validation_accuracies == []
    assert f"validation loss {expected[0]:.4g} → {expected[-1]:.4g})" in repr(history)


def largest(outputs):
    return np.argmax(outputs, axis=1)


def positive(outputs):
    return np.array(outputs) > 0


@pytest.mark.parametrize(
    ("loss", "width", "targets", "guess", "truth"),
    [
        (nn.cross_entropy, 3, CLASSES, largest, CLASSES),
        (nn.cross_entropy, 3, np.eye(3)[CLASSES], largest, CLASSES),
        (lambda z, y: nn.cross_entropy(z, y) + 0.1 * z[0] ** 2, 3, CLASSES, largest, CLASSES),
        (nn.binary_cross_entropy, 1, CLASSES % 2, positive, CLASSES % 2),
        (lambda z, y: nn.hinge(z, 2 * y - 1), 1, CLASSES % 2, positive, CLASSES % 2),
    ],
)
def test_accuracies(fit, loss, width, targets, guess, truth):
    model = nn.MLP(2, [width], seed=0)
    before = np.mean(guess(model.predict(POINTS[:20])) == truth[:20])
    held_out = POINTS[20:], targets[20:]
    history = fit(model, POINTS[:20], targets[:20], lr=1, loss=loss, validation=held_out)
    after = np.mean(guess(model.predict(POINTS[20:])) == truth[20:])
    assert_allclose([history.accuracies[0], history.validation_accuracies[1]], [before, after])


def test_a_tie_goes_to_the_first_class(fit):
    model = nn.MLP(2, [3], init="zeros")
    assert fit(model, lr=0, loss=nn.cross_entropy, validation=(X, Y)).accuracies == [0.4, 0.4]


@pytest.mark.parametrize(
    ("validation", "message"),
    [
        (0.2, "validation must be a pair"),
        ((X, Y[:2]), "validation X has 5 rows, but y has 2"),
        ((Y, Y), "validation X has 1 columns, but X has 2"),
        (([[0, None]], [0]), "validation X row 0, column 1 is missing"),
        ((X, [0, 0, 0, 3, 0]), "validation row 3: with 3 classes"),
    ],
)
def test_a_bad_validation_set_is_named_and_changes_no_weight(fit, validation, message):
    model = nn.MLP(2, [3], seed=0)
    before = model.state_dict()
    with pytest.raises((ValueError, TypeError), match=message):
        fit(model, loss=nn.cross_entropy, validation=validation)
    assert model.state_dict() == before


def test_validation_columns_go_by_name(fit):
    frame = pd.DataFrame(X, columns=["a", "b"])
    history = fit(nn.MLP(2, [1], seed=0), frame, lr=0, validation=(frame[["b", "a"]], Y))
    assert_allclose(history.validation_losses, history.losses)


class Recurrent(nn.Module):
    def __init__(self):
        self.embedding, self.dropout = nn.Embedding(4, 3, seed=0), nn.Dropout(0.3, seed=1)
        self.cell, self.logits = nn.Layer(6, 3, "tanh", seed=2), nn.Layer(3, 4, None, seed=3)

    def __call__(self, tokens):
        h, outputs = [0, 0, 0], []
        for token in tokens:
            h = self.cell([*self.embedding(token), *h])
            outputs.append(self.logits(self.dropout(h)))
        return outputs


TOKENS = RNG.integers(4, size=(14, 5))


def fit_sequences(model, jit, tokens=TOKENS):
    inputs, targets = tokens[:, :-1], tokens[:, 1:]
    options = {"epochs": 3, "batch_size": 4, "seed": 0, "validation": (inputs[10:], targets[10:])}
    adam = nn.Adam(model.parameters(), 0.05)
    return ag.fit(
        model, inputs[:10], targets[:10], loss=nn.cross_entropy, optimizer=adam, jit=jit, **options
    )


def test_a_sequence_has_a_target_for_each_token():
    model = Recurrent()
    history = fit_sequences(model, jit=False)
    logits, targets = np.array(model.predict(TOKENS[10:, :-1])), TOKENS[10:, 1:]
    chances = np.exp(logits) / np.exp(logits).sum(axis=2, keepdims=True)
    loss = -np.log(np.take_along_axis(chances, targets[..., None], axis=2)).mean()
    assert history.validation_losses[-1] == pytest.approx(loss, rel=1e-12)
    assert history.validation_accuracies[-1] == pytest.approx(np.mean(logits.argmax(2) == targets))


def test_both_modes_draw_the_same_masks_and_can_follow_each_other():
    runs = []
    for modes in [(False, False), (True, False), (False, True)]:
        model = Recurrent()
        curves = [list(vars(fit_sequences(model, jit)).values()) for jit in modes]
        runs.append([*np.ravel(curves), *(p.data for p in model.parameters())])
    assert_allclose(runs[1:], [runs[0]] * 2, rtol=1e-9)


@pytest.mark.parametrize("jit", [False, True], ids=["eager", "jit"])
def test_a_token_out_of_range_is_refused(jit):
    model, tokens = Recurrent(), TOKENS.copy()
    tokens[7, 0] = 4
    with pytest.raises(ValueError, match=r"row 7: .*from 0 to 3, but got 4"):
        fit_sequences(model, jit, tokens)
    assert model.state_dict() == Recurrent().state_dict()


def test_fit_trains_with_dropout_on_and_leaves_the_mode_as_it_was():
    model = Recurrent().eval()
    assert fit_sequences(model, jit=False) == fit_sequences(Recurrent(), jit=False)
    assert not model.dropout.training


def test_validation_turns_off_a_dropout_that_a_function_closes_over(fit):
    line, dropout = nn.MLP(2, [1], seed=0), nn.Dropout(0.5, seed=0)
    sgd = nn.SGD(line.parameters(), lr=0)
    history = fit(lambda x: line(dropout(x)), optimizer=sgd, validation=(X, Y))
    assert_allclose(history.validation_losses, fit(line, lr=0).losses)
    assert history.losses[0] != pytest.approx(history.losses[1])
