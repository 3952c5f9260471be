"""Arrays as arguments and results, and indexing them by a number that changes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd_lite as ag
from autograd_lite import nn
from tests.compiler.test_agreement import assert_same

NUMBERS = np.arange(12.0).reshape(3, 4) / 7 - 0.5


def test_arrays_are_arguments_and_can_be_closed_over():
    W, x, b = ag.array(NUMBERS), ag.array([1, -2, 0.5, 3]), ag.array([0.1, 0.2, 0.3])

    def f(W, x):
        z = W @ x + b
        return nn.cross_entropy(ag.where(z > 0, z, 0.1 * z), 1)

    fast, leaves = ag.jit(f), [*W.entries, *x.entries, *b.entries]
    for _ in range(2):
        assert_same(fast(W, x), f(W, x), leaves)
        W.data, b.data = -NUMBERS, [3, 2, 1]


def test_a_row_stays_a_row():
    x = ag.array([1, 2])
    assert ag.jit(lambda row, column: row @ column)(x.T, x).data == 5


def test_map_takes_and_gives_arrays():
    W = ag.array(NUMBERS)
    assert_allclose(ag.jit(lambda x: W @ x).map(W), NUMBERS @ NUMBERS.T)
    assert_allclose(ag.jit(lambda k: W * k).map([1, 2]), [NUMBERS, 2 * NUMBERS])


@pytest.mark.parametrize(
    "pick",
    [
        lambda W, i, j: W[i],
        lambda W, i, j: W[i, j],
        lambda W, i, j: W[i][j],
        lambda W, i, j: W[:, j],
        lambda W, i, j: W[1, j],
        lambda W, i, j: W[i, 1:3],
        lambda W, i, j: W[[i, 0, i]],
        lambda W, i, j: W[:, [j, i]],
        lambda W, i, j: W[[i, 2], j],
        lambda W, i, j: W[2 - i],
        lambda W, i, j: ag.softmax(W * (i + 1))[i, j],
    ],
)
def test_each_way_to_index(pick):
    W, pairs = ag.array(NUMBERS), [(i, j) for i in range(3) for j in range(4)]

    def f(i, j):
        picked = pick(W, i, j)
        entries = picked.entries if isinstance(picked, ag.Array) else [picked]
        return ag.dot(range(1, len(entries) + 1), [x**2 for x in entries])

    fast = ag.jit(f)
    for pair in pairs:
        assert_same(fast(*pair), f(*pair), W.entries)
    assert_same(fast.mean(*np.transpose(pairs)), ag.mean(f(*pair) for pair in pairs), W.entries)


def test_an_entry_that_is_not_picked_passes_nothing():
    v = ag.array([0, 4])
    assert ag.gradients(ag.jit(lambda k: ag.sqrt(v)[k])(1), [v]) == [[0, 0.25]]
    assert ag.gradients(ag.jit(lambda u, k: u[k])(ag.sqrt(v), 1), [v]) == [[0, 0.25]]


def test_higher_derivatives_of_a_lookup():
    def slope(x, k):
        return ag.grad(lambda x: ag.array([x**2, x**3])[k])(x)

    assert [ag.jit(slope)(2, k).data for k in (0, 1)] == [4, 12]
    cube = ag.jit(lambda x, k: ag.array([x**2, x**3])[k])
    assert ag.grad(ag.grad(lambda x: cube(x, 1)))(2) == 12


@pytest.mark.parametrize("token", [3, -1, 0.5, 1e18])
def test_a_token_out_of_range_is_refused_before_native_code_runs(token, compilations):
    W, embedding = ag.array(NUMBERS, "W"), nn.Embedding(3, 4, seed=0)
    for table, weights in ((lambda k: W[k], W), (embedding, embedding.weight)):

        def model(row, table=table):
            return ag.total(table(row[0]) * table(row[1]))

        X, before = [[0, 1], [2, 1], [1, token]], weights.data
        options = {"loss": nn.squared_error, "optimizer": nn.SGD(weights.entries, 0.1), "epochs": 1}
        with pytest.raises(ValueError, match=r"^row 2: .* from 0 to 2, but got"):
            ag.fit(model, X, [0, 0, 0], jit=True, **options)
        with pytest.raises(ValueError, match=r"^validation row 2: .* from 0 to 2"):
            ag.fit(model, X[:2], [0, 0], validation=(X, [0, 0, 0]), jit=True, **options)
        with pytest.raises(ValueError, match=r"^row 2: .* from 0 to 2"):
            ag.jit(model).map(X)
        assert weights.data == before
    assert not compilations


def test_an_index_that_training_moves_out_of_range_stops_it():
    v, shift = ag.array([1, 2]), ag.Value(0)

    def model(row):
        return v[ag.where(shift > 0.5, 1e9, 0)] + shift

    options = {"loss": nn.squared_error, "optimizer": nn.SGD([shift, *v], 0.1), "epochs": 99}
    with pytest.raises((IndexError, FloatingPointError)):
        ag.fit(model, [0], [9], jit=True, **options)
    assert v.data == [pytest.approx(1.8), 2]


def test_a_name_may_be_rebound_by_an_operator_in_place():
    model = nn.Module()
    model.b = ag.Value(1)

    def f(x):
        x -= 1
        x *= 2
        z = model.b
        z += 3
        return z * (x @ x)

    x = ag.array([2, 3])
    ag.jit(f)(x).backward()
    assert (x.grad, model.b.grad) == ([32, 64], 20)
