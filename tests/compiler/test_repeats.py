"""Programs that repeat themselves: they agree with eager mode, and become few loops."""

import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd_lite as ag
from autograd_lite import nn
from benchmarks.compiled import sequences, with_arrays, with_loops
from tests.compiler.test_agreement import assert_same

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TOKENS = 5


def inner(xs, ys):
    return sum(x * y for x, y in zip(xs, ys, strict=False))


class RandomModel(nn.Module):
    """Looks its tokens up, and passes the sequence through a random list of blocks."""

    def __init__(self, seed, dropout=0.3):
        rng = random.Random(seed)
        self.width = width = rng.choice([1, 2, 3, 4, 8, 9])
        self.embedding = nn.Embedding(TOKENS, width, seed=seed)
        self.dropout = nn.Dropout(dropout, seed=seed)
        self.layers = [nn.Layer(width, width, "tanh", seed=seed + k) for k in range(2)]
        self.wide = nn.Layer(2 * width, width, "sigmoid", seed=seed, fused=seed % 2 == 0)
        self.gain = [ag.Value(rng.uniform(-1, 1)) for _ in range(9)]
        self.blocks = rng.choices(self.BLOCKS, k=rng.randint(1, 4))

    def __call__(self, row):
        xs = [list(self.embedding(token)) for token in row]
        for block in self.blocks:
            xs = block(self, xs)
        return [[inner(x, entry) for entry in self.embedding.weight.rows()] for x in xs]

    def through(self, layer, x):
        return list(np.ravel(layer(x)))

    def each_token(self, xs):
        return [self.through(self.layers[0], x) for x in xs]

    def dropped(self, xs):
        return [list(self.dropout(x)) for x in xs]

    def recurrent(self, xs):
        states = [[0.0] * self.width]
        for x in xs:
            states.append(self.through(self.wide, x + states[-1]))
        return states[1:]

    def causal(self, xs):
        keys, mixed = [self.through(self.layers[1], x) for x in xs], []
        for t, x in enumerate(xs, 1):
            attention = ag.softmax([inner(x, key) / 2 for key in keys[:t]])
            mixed.append([inner(attention, column) for column in zip(*xs[:t], strict=True)])
        return mixed

    def all_pairs(self, xs):
        X = ag.array(xs)
        return [list(row) for row in (X + ag.softmax(X @ X.T) @ X).rows()]

    def normalised(self, xs):
        return [[v * (inner(x, x) + 1) ** -0.5 for v in x] for x in xs]

    def convolved(self, xs):
        padded = [[0.0] * self.width, *xs, [0.0] * self.width]
        return [list(row) for row in ag.conv(padded, [[g] for g in self.gain[:3]]).relu().rows()]

    def pooled(self, xs):
        tops = [ag.maximum(0.1, *column) for column in zip(*xs, strict=True)]
        return [[v - ag.minimum(top, v * v) for v, top in zip(x, tops, strict=True)] for x in xs]

    def running_sums(self, xs):
        return [
            [ag.sin(sum(x[: j + 1]) + inner(self.gain, x[j:])) for j in range(len(x))] for x in xs
        ]

    def routed(self, xs):
        """Each token picks a row of a computed table, by an index that it works out."""
        table, fixed = ag.array([xs[0], xs[-1], self.gain[: self.width]]), ag.array(self.gain).exp()
        picks = [ag.where(x[0] > 0.123, 2, ag.where(x[-1] > -0.321, 1, 0)) for x in xs]
        return [list(table[k] * fixed[k] + x) for k, x in zip(picks, xs, strict=True)]

    def scaled_by_weights(self, xs):
        scales = ag.softmax(self.gain)
        return [
            [v * s + ag.logsumexp(self.gain) for v, s in zip(x, scales, strict=False)] for x in xs
        ]

    BLOCKS = (each_token, dropped, recurrent, causal, all_pairs, normalised, convolved, pooled)
    BLOCKS += (running_sums, routed, scaled_by_weights, dropped)


def tokens(seed, rows):
    length = [2, 3, 5, 8, 9][seed % 5]
    return np.random.default_rng(seed).integers(TOKENS, size=(2, rows, length))


def check_training(seed):
    (X, y), results = tokens(seed, 13), []
    for jit in (False, True):
        model = RandomModel(seed)
        history = ag.fit(
            model,
            X[:11],
            y[:11],
            loss=nn.cross_entropy,
            optimizer=nn.SGD(model.parameters(), 0.05, momentum=0.5),
            epochs=1 + seed % 2,
            batch_size=[1, 3, 9, 11][seed % 4],
            validation=(X[11:], y[11:]),
            seed=seed,
            jit=jit,
        )
        weights = [p.data for p in model.parameters()]
        results.append([*history.losses, *history.validation_losses, *weights])
    assert_allclose(*results, 1e-9, 1e-11, err_msg=f"seed {seed}")


def check_calls(seed):
    (X, y), results = tokens(seed, 3).tolist(), []
    for jit in (False, True):
        model = RandomModel(seed)

        def loss(row, targets, model=model):
            return nn.cross_entropy(model(row), targets)

        if jit:
            fast = ag.jit(loss)
            roots, outputs = [fast(X[0], y[0]), fast.mean(X, y)], ag.jit(model).map(X)
        else:
            roots = [loss(X[0], y[0]), ag.mean(map(loss, X, y))]
            outputs = [ag.array(model(row)).data for row in X]
        numbers = [[root.data, *ag.gradients(root, model.parameters())] for root in roots]
        results.append([*np.ravel(numbers), *np.ravel(outputs)])
    assert_allclose(*results, 1e-9, 1e-11, err_msg=f"seed {seed}")


def test_random_models_with_lookups_and_dropout_train_alike(machine):
    for seed in range(7 * machine, 7 * machine + 7):
        check_training(seed)


def test_random_models_with_lookups_and_dropout_give_the_same_calls(machine):
    for seed in range(100 + 4 * machine, 104 + 4 * machine):
        check_calls(seed)


def model_of(size, style):
    rng = np.random.default_rng(0)
    weights = {key: ag.array(rng.normal(size=shape) / 3) for key, shape in size.shapes().items()}
    forward = getattr(style, type(size).__name__.lower())
    leaves = [entry for matrix in weights.values() for entry in matrix.entries]
    X, y = (part.tolist() for part in size.data(rng, 2))
    return lambda row, target: nn.cross_entropy(forward(size, weights, row), target), leaves, X, y


@pytest.mark.parametrize("style", [with_arrays, with_loops])
def test_a_longer_sequence_or_a_larger_image_needs_no_more_code(style, compilations):
    for small, large in [
        (sequences.Recurrent(4, 4, 8, 4), sequences.Recurrent(20, 4, 8, 4)),
        (sequences.Convolutional(6, 4, 4), sequences.Convolutional(10, 4, 4)),
        (sequences.Transformer(9, 9, 8, 2), sequences.Transformer(14, 9, 8, 2)),
    ]:
        kernels = []
        for size in (small, large):
            loss, leaves, X, y = model_of(size, style)
            assert_same(ag.jit(loss).mean(X, y), ag.mean(map(loss, X, y)), leaves)
            kernels.append(compilations[-1].llvm_ir.count("define "))
        assert kernels[1] <= kernels[0] + 8 < 90


def test_a_later_infinity_does_not_reach_earlier_tokens_through_padding():
    def prefixes(weights, values):
        return [[inner(w[: t + 1], v) for v in values] for t, w in enumerate(weights)]

    weights = [[ag.Value(t + s + 1) for s in range(6)] for t in range(6)]
    values = [[ag.Value(s - j) for s in range(6)] for j in range(5)]
    values[0][5].data = np.inf
    leaves = [leaf for row in weights + values for leaf in row]

    def f():
        sums = prefixes(weights, values)
        return ag.total([ag.minimum(x, 50) for row in sums for x in row])

    assert np.isfinite(f().data)
    assert_same(ag.jit(f)(), f(), leaves)
    table = [[[leaf.data for leaf in row] for row in values]]
    mapped = ag.jit(lambda values: prefixes(weights, values)).map(table)
    assert_allclose(mapped[0], ag.array(prefixes(weights, values)).data)


@pytest.mark.parametrize("rows", [1, 9])
def test_a_nan_in_a_matrix_product_that_is_not_taken_passes_nothing(rows):
    W, X = ag.array(np.arange(20.0).reshape(4, 5) / 9), np.full((rows, 5), 2.0)
    X[0] = -1

    def f(x):
        return ag.where(x[0] > 0, ag.total(W @ ag.sqrt(ag.array(x))), W[0, 0])

    assert_same(ag.jit(f).mean(X), ag.mean(map(f, X.tolist())), W.entries)
