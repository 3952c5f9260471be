import copy
import gc
import json
import pickle
import random

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn
from tests.references import DATA

CASES = {case["name"]: case for case in json.loads((DATA / "matrices.json").read_text())["cases"]}


def attention(Q, K, V, T):
    return ag.total((ag.softmax(Q @ K.T / ag.sqrt(2)) @ V) * T)


def rnn(U, W, v, x1, x2, x3, y):
    h = ag.tanh(U @ x1)
    for x in (x2, x3):
        h = ag.tanh(U @ x + W @ h)
    return (v.T @ h - y) ** 2 / 2


PROGRAMS = {
    "the three-layer DNN": lambda W, N, p, x, y: (
        (p @ ag.sigmoid(N @ ag.sigmoid(W @ x)) - y) ** 2 / 2
    ),
    "the two-layer network": lambda U, b1, V, b2, x, t: nn.squared_error(
        (V @ (U @ x + b1).tanh() + b2).sigmoid(), t
    ),
    "a classifier": lambda W, b, V, x, y: nn.cross_entropy(V @ ag.relu(W @ x + b), y),
    "a batch, in rows": lambda X, W, b, v, y: ag.mean((ag.tanh(X @ W + b) @ v - y) ** 2),
    "an RNN, three steps": rnn,
    "a convolution": lambda X, K: ag.total(ag.relu(ag.conv(X, K)) ** 2) / 2,
    "attention": attention,
    "an outer product": lambda M, u, v: ag.total((u @ v.T - M) ** 2),
}


@pytest.mark.parametrize("name", CASES)
def test_gradients_match_pytorchs(name):
    inputs = {
        key: ag.array(x, key) if isinstance(x, list) else Value(x, key)
        for key, x in CASES[name]["values"].items()
    }
    loss = PROGRAMS[name](**inputs)
    loss.backward()
    assert loss.data == pytest.approx(CASES[name]["loss"], rel=1e-13)
    for key, expected in CASES[name]["gradients"].items():
        np.testing.assert_allclose(inputs[key].grad, expected, rtol=1e-12, atol=1e-15)


def numpy_softmax(z):
    return np.exp(z) / np.exp(z).sum(-1, keepdims=True)


def numpy_conv(x, kernel):
    windows = np.lib.stride_tricks.sliding_window_view(x, kernel.shape)
    return np.tensordot(windows, kernel, kernel.ndim)


def random_program(seed):
    """Steps on a 3×3 matrix A and a vector v, each for this engine and for NumPy."""
    both = [
        lambda A, v: (A, A @ v),
        lambda A, v: (A.T @ A / 3, v),
        lambda A, v: (A + v, 1 - v),
        lambda A, v: (v * A, v / (1 + v**2)),
        lambda A, v: (np.tanh(A), np.arctan(v)),
        lambda A, v: (A * (v @ v), A[1] - A[:, 2]),
        lambda A, v: (A[[2, 0, 0]], v[::-1] * A[0, 1]),
        lambda A, v: (2 ** np.sin(A), np.eye(3)[::-1] @ v),
    ]
    steps = [(step, step) for step in both] + [
        (lambda A, v: (v @ A[0].T, v), lambda A, v: (np.outer(v, A[0]), v)),
        (lambda A, v: (A, (v.T @ A).T), lambda A, v: (A, v @ A)),
        (lambda A, v: (ag.softmax(A), ag.softmax(v)), lambda *xs: map(numpy_softmax, xs)),
        (
            lambda A, v: (A * ag.mean(ag.conv(A, A[:2, 1:])), v + ag.conv(v, v[1:])[1]),
            lambda A, v: (A * numpy_conv(A, A[:2, 1:]).mean(), v + numpy_conv(v, v[1:])[1]),
        ),
        (
            lambda A, v: (ag.where(A > 0, A, v), v * ag.logsumexp(A)),
            lambda A, v: (np.where(A > 0, A, v), v * np.log(np.exp(A).sum())),
        ),
        (
            lambda A, v: (ag.array([v, A[0], v * v]), ag.array([v[0], 2, A[1, 1]])),
            lambda A, v: (np.array([v, A[0], v * v]), np.array([v[0], 2, A[1, 1]])),
        ),
    ]
    chosen = random.Random(seed).choices(steps, k=4)

    def program(side, A, v):
        for pair in chosen:
            A, v = pair[side](A, v)
        return v @ (A @ np.cos(v))

    return program


@pytest.mark.parametrize("seed", range(100))
def test_random_programs_match_numpy_and_finite_differences(seed):
    program, point = random_program(seed), np.random.default_rng(seed).uniform(-1, 1, (4, 3))
    A, v = ag.array(point[:3]), ag.array(point[3])
    output = program(0, A, v)
    output.backward()
    assert output.data == pytest.approx(program(1, point[:3], point[3]), rel=1e-10)
    slopes = [
        (program(1, up[:3], up[3]) - program(1, down[:3], down[3])) / 2e-6
        for step in 1e-6 * np.eye(12).reshape(12, 4, 3)
        for up, down in [(point + step, point - step)]
    ]
    np.testing.assert_allclose(np.ravel([*A.grad, v.grad]), slopes, rtol=1e-5, atol=1e-7)


def test_a_vector_is_a_column():
    a, b, W = ag.array([1, 2]), ag.array([3, 4]), ag.array([[1, 0]])
    assert [(a @ b).data, (a.T @ b).data, ((a.T @ (a @ b.T)) @ b).data] == [11, 11, 125]
    assert [(a @ b.T).data, (W @ a).data, a.T.T.data] == [[[3, 4], [6, 8]], [1], [1, 2]]


def test_entries_are_labelled_from_one_and_indexed_from_zero():
    W = ag.array([[1, 2], [3, 4]], "W")
    z = (W @ [1, 1]).named("z")
    assert [W[1, 0].label, W[1][0].label, W[-1.0, Value(0)].label] == ["W_2,1"] * 3
    assert [entry.label for entry in z] == ["z_1", "z_2"]
    assert [row.data for row in W] == W.data == [[1, 2], [3, 4]]
    W.T.named("V")
    assert (W[0, 1].label, len(W), W.shape) == ("W_1,2", 2, (2, 2))


def test_data_and_grad_can_be_set_whole_or_in_part():
    W = ag.array([[1, 2], [3, 4]])
    before = W.data
    W.data = np.zeros((2, 2))
    W.data[0][1] -= 5
    W.data[1] = [7, 8]
    W.grad = 1
    assert (before, W.data, W.grad) == ([[1, 2], [3, 4]], [[0, -5], [7, 8]], [[1, 1], [1, 1]])
    for bad in ([1, 2], [[1, 2], [3, "4"]]):
        with pytest.raises((TypeError, ValueError)):
            W.data = bad
    assert json.dumps(copy.deepcopy(W.data)) == "[[0.0, -5.0], [7.0, 8.0]]"


W, X, U = ag.array([[1, 2, 3], [4, 5, 6]], "W"), ag.array([1, 2], "x"), ag.array([1, 2, 3], "u")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: W @ X, "W, a 2×3 matrix, and x, a vector of 2"),
        (lambda: X @ W, r"a column, so write W\.T @ x"),
        (lambda: X @ U, "x, a vector of 2, and u, a vector of 3"),
        (lambda: W @ U + U, r"\(W @ u\), a vector of 2, and u"),
        (lambda: X + W, "x, a vector of 2, and W"),
        (lambda: W * W.T, r"W\.T, a 3×2 matrix"),
        (lambda: ag.conv(X, U), "must fit inside"),
        (lambda: W @ 2, r"use \*"),
        (lambda: W[2], "from 0 to 1, not 2"),
        (lambda: X[0.5], "whole number"),
        (lambda: X[0, 0], "one index for each"),
        (lambda: bool(X), "neither true nor false"),
        (lambda: X.__setitem__(0, 1), r"set its \.data"),
        (lambda: ag.array([[1, 2], [3]]), "rows 0 and 1 differ"),
        (lambda: ag.array([1, [2]]), "rows 0 and 1 differ"),
        (lambda: ag.array([[[1]]]), "a vector or a matrix"),
        (lambda: ag.array([]), "at least one entry"),
        (lambda: ag.array(3), "made from a list"),
        (lambda: ag.array(["1"]), "one real number"),
        (lambda: ag.array(np.ma.array([1, 2], mask=[0, 1])), "one real number"),
        (lambda: ag.array(np.zeros((2000, 2000))), "too large"),
        (lambda: ag.array(range(2000)) @ ag.array(range(2000)).T, "too large"),
    ],
)
def test_what_does_not_fit_is_refused_in_the_users_own_names(attempt, message):
    with pytest.raises((TypeError, ValueError, IndexError), match=message):
        attempt()


def test_losses_take_arrays():
    logits = np.array([[1.0, -2.0, 0.5], [0.0, 3.0, 1.0]])
    expected = -np.log(numpy_softmax(logits)[[0, 1], [2, 0]])
    one_hot = [[0, 0, 1], [1, 0, 0]]
    for given in (ag.array(logits), list(ag.array(logits))):
        for target in ([2, 0], one_hot, ag.array(one_hot)):
            assert nn.cross_entropy(given, target).data == pytest.approx(expected.mean())
    assert nn.cross_entropy(ag.array(logits[0]), one_hot[0]).data == pytest.approx(expected[0])
    z = ag.array([0.5, -2])
    assert nn.hinge(z, [1, -1]).data == 0.25
    assert nn.squared_error(z, [0, 0]).data == 2.125
    by_hand = np.mean(np.log1p(np.exp([-0.5, -2])))
    assert nn.binary_cross_entropy(z, [1, 0]).data == pytest.approx(by_hand)


def test_calculus_takes_arrays_to_any_order():
    A, x = ag.array([[2, 1], [0, 3]]), ag.array([1, -1])

    def f(v):
        return v.T @ A @ v

    assert ag.grad(f)(x).data == [3, -5]
    assert ag.array(ag.hessian(f)(x)).data == [[4, 1], [1, 6]]
    assert ag.gradients(f(x), [A, x]) == [[[1, -1], [-1, 1]], [3, -5]]
    [slope] = ag.gradients(f(x), [x], create_graph=True)
    assert ag.gradients(slope[0], x) == [4, 1]
    assert ag.array(ag.jvp(lambda v: A @ v, x, [1, 0])[1]).data == [2, 0]
    assert ag.gradcheck(f, x)
    assert len(ag.gradcheck(lambda M: ag.total(ag.tanh(M @ x)), A)) == 4
    assert ag.gradcheck(lambda both: ag.total(both[0] @ both[1]), [A, x])


def test_a_network_takes_a_vector_or_a_batch():
    model, rows = nn.MLP(2, [3, 1, 2], "tanh", seed=0), [[1, 2], [0, -1]]
    expected = [[output.data for output in model(row)] for row in rows]
    assert model(ag.array(rows)).data == expected
    assert nn.Layer(2, 3, seed=0)(ag.array(rows[0])).shape == (3,)


def test_name_values_names_arrays_and_nested_values():
    V = ag.array([1, 2])
    first, grid = V[0], np.array([[Value(1)], [Value(2)]])
    nested = [[Value(3)]]
    nested.append(nested)
    ag.name_values({"first": first, "V": V, "grid": grid, "nested": nested})
    labels = [V.label, first.label, grid[1, 0].label, nested[0][0].label]
    assert labels == ["V", "V_1", "grid[1][0]", "nested[0][0]"]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_its_records(clone):
    A = ag.array([[1, 2], [3, 4]], "A")
    B, loss = clone((A, ag.total(ag.relu(A @ [1, 1]))))
    loss.backward()
    assert (B.grad, A.grad) == ([[1, 1], [1, 1]], [[0, 0], [0, 0]])
    assert B[0, 0].entry[0] is B.record is not A.record


def test_arrays_hold_no_cycles():
    gc.collect()
    gc.disable()
    try:
        A = ag.array([[1, 2], [3, 4]], "A")
        nn.cross_entropy(ag.softmax(A).T @ A[0] + A.data[1], 0).backward()
        del A
        assert gc.collect() == 0
    finally:
        gc.enable()
