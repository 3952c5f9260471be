"""What people who know NumPy or PyTorch type either does what they mean, or is refused."""

import pickle

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import nn

START, SLOPES = np.array([[1.0, 2], [3, 4]]), np.array([[2.0, 4], [6, 8]])


@pytest.fixture
def W():
    made = ag.array(START, "W")
    ag.total(made**2).backward()
    return made


@pytest.mark.parametrize(
    "update",
    [
        "W.data -= 0.5 * W.grad",
        "W.data -= W.grad * 0.5",
        "W.data -= W.grad / 2",
        "W.data -= np.float64(0.5) * W.grad",
        "W.data += -0.5 * W.grad",
        "W.data += -W.grad / 2",
        "W.data = W.data - 0.5 * W.grad",
        "W.data = W.data + -0.5 * W.grad",
        "W.data -= 0.5 * np.array(W.grad)",
        "W.data += -0.5 * np.array(W.grad)",
        "W.grad *= 0.5; W.data -= W.grad",
        "W.grad /= -2; W.data += W.grad",
        "W.grad *= 0.5; W.data += -1 * W.grad",
        "W.data -= (W.grad**2) ** 0.5 / 2",
        "for i in (0, 1): W.data[i] -= 0.5 * W.grad[i]",
    ],
)
def test_an_update_by_hand_moves_the_numbers(W, update):
    exec(update, {"W": W, "np": np})
    assert W.data == (START - 0.5 * SLOPES).tolist()


def test_the_numbers_are_still_lists(W):
    assert W.grad[0] + W.grad[1] == [2, 4, 6, 8]
    assert (W.grad - SLOPES).dtype == float


@pytest.mark.parametrize(
    "update", ["W -= 0.5 * np.array(W.grad)", "W += -0.5 * W.grad", "W *= 0.9", "W /= 2"]
)
def test_an_update_that_would_only_rebind_the_name_is_refused(W, update):
    with pytest.raises(TypeError, match=r"write W\.data [-+*/]="):
        exec(update, {"W": W, "np": np})


def test_a_sum_can_still_be_built_up(W):
    h = ag.array([0, 0])
    h += W[0]
    h -= W[1]
    assert h.data == [-2, -2]


def test_a_mask_is_never_read_as_positions():
    x = ag.array([5, -6])
    mask = x > 0
    for key in (mask, pickle.loads(pickle.dumps(mask)), np.array([True, False]), np.True_):
        with pytest.raises(TypeError, match="to choose by a mask"):
            x[key]
    assert x[ag.array([1, 0])].data == [-6, 5]


def test_equality_with_numbers_goes_entry_by_entry():
    x = ag.array([0, 3])
    assert ag.where(x == 0, 1, x).data == [1, 3]
    assert (x != [0, 4]).data == [0, 1]
    assert (np.array([1, 3]) > x).data == [1, 0]


def test_two_arrays_compare_as_two_nodes_do():
    x, y = ag.array([0, 3]), ag.array([1, 3])
    with pytest.raises(TypeError, match="two different nodes"):
        ag.where(x == y, 1, 0)
    assert x in [ag.array([7, 8]), ag.array([0]), x]
    model = nn.Module()
    model.x, model.y = x, y
    assert x not in [y]


def test_numpy_can_reduce_an_array(W):
    assert (np.sum(W).data, np.max(W).data, np.min(W[1]).data) == (10, 4, 3)
    assert [entry.data for entry in np.sum(W, axis=0)] == [4, 6]
    assert ag.gradients(np.sum(np.square(W)), [W]) == [SLOPES.tolist()]


def test_softmax_of_a_column_is_refused():
    with pytest.raises(ValueError, match="only ones"):
        ag.softmax(ag.array([[1], [2]]))
