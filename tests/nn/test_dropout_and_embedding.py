import random

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn


def test_dropout_drops_a_share_p_and_keeps_the_mean():
    dropped = np.array(nn.Dropout(0.2, seed=0)([1.0] * 20_000))
    assert set(dropped) == {0, 1.25}
    assert (dropped == 0).mean() == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("form", [np.array, ag.array, lambda rows: list(map(ag.array, rows))])
def test_every_form_of_input_gets_the_same_mask(form):
    rows = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
    result = nn.Dropout(0.5, seed=1)(form(rows))
    assert type(result) is type(form(rows))
    assert ag.array(result).data == nn.Dropout(0.5, seed=1)(rows)


def test_the_gradient_passes_through_the_same_mask():
    x = ag.array([1] * 12)
    y = nn.Dropout(0.5, seed=0)(x)
    ag.total(y).backward()
    assert x.grad == y.data
    assert set(x.grad) == {0, 2}


def test_masks_change_from_call_to_call_and_repeat_under_a_seed():
    def masks(dropout):
        return [dropout([1] * 30) for _ in range(2)]

    first, second = masks(nn.Dropout(0.5, seed=3))
    assert first != second
    assert [first, second] == masks(nn.Dropout(0.5, seed=3)) != masks(nn.Dropout(0.5, seed=4))
    runs = [random.seed(0) or masks(nn.Dropout(0.5)) for _ in range(2)]
    assert runs[0] == runs[1]


class Dropping(nn.Module):
    def __init__(self):
        self.w, self.parts = Value(3), {"dropout": nn.Dropout(0.5, seed=0)}

    def __call__(self, x):
        return self.parts["dropout"]([self.w * item for item in x])


def test_train_and_eval_reach_inner_modules():
    model = Dropping()
    assert [y.data for y in model.eval()([1] * 9)] == [3] * 9
    assert not model.training
    assert {y.data for y in model.train()([1] * 9)} == {0, 6}


@pytest.mark.parametrize("mode", [True, False])
def test_predict_turns_dropout_off_and_leaves_the_mode_as_it_was(mode):
    model = Dropping().train(mode)
    assert model.predict(np.ones((2, 9))) == [[3.0] * 9] * 2
    with pytest.raises(ValueError, match="row 1, column 0 is missing"):
        model.predict([1, None])
    assert model.training is model.parts["dropout"].training is mode


def test_an_embedding_gives_rows_and_adds_up_their_gradients():
    embedding = nn.Embedding(3, 2, seed=0)
    embedding.load_state_dict({"weight": [[1, 2], [3, 4], [5, 6]]})
    assert [embedding(token).data for token in (1, 1.0, np.int64(1), Value(1))] == [[3, 4]] * 4
    ag.total(embedding([2, 0, 2]) ** 2).backward()
    assert embedding.weight.grad == [[2, 4], [0, 0], [20, 24]]


def test_an_embedding_starts_as_standard_normal_draws():
    weights = np.array(nn.Embedding(100, 50, seed=0).weight.data)
    assert (weights.mean(), weights.std()) == pytest.approx((0, 1), abs=0.04)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nn.Embedding(3, 2)(3), "from 0 to 2, but got 3"),
        (lambda: nn.Embedding(3, 2)(-1), "but got -1"),
        (lambda: nn.Embedding(3, 2)([0, 0.5]), "but got 0.5"),
        (lambda: nn.Embedding(3, 2)("a"), "not str"),
        (lambda: nn.Embedding(0, 2), "count must be"),
        (lambda: nn.Dropout(1), "below 1"),
        (lambda: nn.Dropout("0.5"), "chance of a drop"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()
