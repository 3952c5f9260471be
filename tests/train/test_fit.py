"""`fit` in both modes: its results, its refusals, and what it leaves behind when it stops."""

import io
import math
import sys
import threading
import tracemalloc
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import autograd_lite as ag
from autograd_lite import nn
from autograd_lite.train import progress
from tests.train.conftest import X, Y


@pytest.fixture
def line():
    return nn.MLP(2, [1], seed=0)


def weights(model):
    return [p.data for p in model.parameters()]


@pytest.mark.parametrize("batch_size", [None, 1, 2, 99])
def test_against_least_squares_steps_in_numpy(fit, line, batch_size):
    A, theta, losses = np.c_[X, np.ones(5)], np.array(weights(line)), [0, 0, 0]
    for epoch in range(3):
        for start in range(0, 5, batch_size or 5):
            rows = slice(start, start + (batch_size or 5))
            errors = A[rows] @ theta - Y[rows]
            losses[epoch] += errors @ errors / 2 / 5
            gradient = errors @ A[rows] / len(errors)
            theta -= 0.1 * gradient
    history = fit(line, epochs=3, batch_size=batch_size, shuffle=False)
    assert_allclose([*history.losses, *weights(line)], [*losses, *theta], rtol=1e-12)
    assert_allclose([p.grad for p in line.parameters()], gradient, rtol=1e-12)


def test_the_seed_decides_the_shuffle(fit):
    runs = [fit(nn.MLP(2, [1], seed=0), batch_size=2, seed=seed).losses for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_shuffling_visits_each_row_once_an_epoch(fit, line):
    assert_allclose(fit(line, lr=0, batch_size=2).losses, fit(line, lr=0).losses)


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        iter,
        np.array,
        np.float32,
        lambda rows: np.array(rows, dtype=object),
        lambda rows: np.array(rows[::-1])[::-1],
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).convert_dtypes(),
    ],
)
def test_each_kind_of_table(fit, convert):
    losses = [fit(nn.MLP(2, [1], seed=0), form(X), form(Y)).losses for form in (list, convert)]
    assert losses[0] == losses[1]


def with_cell(cell):
    return [[0, 1], [1, 0], [1, 1], [2, cell], [1, 3]]


@pytest.mark.parametrize(
    ("inputs", "targets", "message"),
    [
        (X, Y[:4], "X has 5 rows, but y has 4"),
        ([], [], "X is empty"),
        (np.zeros((0, 2)), Y, "X is empty"),
        ([[0, 1], [1]], [0, 1], "X row 1 has 1 columns, but row 0 has 2"),
        (with_cell(None), Y, "X row 3, column 1 is missing"),
        (with_cell("7"), Y, "X row 3, column 1 is the text '7'"),
        (with_cell(math.inf), Y, "X row 3, column 1 is inf"),
        (np.array(with_cell(math.nan)), Y, "X row 3, column 1 is missing"),
        (np.ma.masked_equal(with_cell(9), 9), Y, "X row 3, column 1 is missing"),
        (list(np.ma.masked_equal(with_cell(9), 9)), Y, "X row 3, column 1 is missing"),
        (X, list(np.ma.masked_equal(Y, 2)), "y row 2, column 0 is missing"),
        (pd.DataFrame(X).sample(frac=1, random_state=0), pd.Series(Y), r"y\.loc\[X\.index\]"),
        (pd.DataFrame(with_cell(None), columns=["a", "b"]), Y, "X row 3, column 'b' is missing"),
        (pd.DataFrame(with_cell("n/a"), columns=["a", "b"]), Y, "column 'b' is the text 'n/a'"),
        (X, pd.Series([1, 0, 2, 1, None], dtype="Int64"), "y row 4, column 0 is missing"),
        (np.zeros((5, 2, 2)), Y, "X row 0, column 0 is a list"),
        (np.zeros((5, 3)), Y, "row 0: the model takes 2 inputs, but got 3"),
        (X, np.zeros((5, 2)), "row 0: the prediction has 1 numbers, but the target has 2"),
    ],
)
def test_bad_data_is_named_and_changes_no_weight(fit, line, inputs, targets, message):
    before = weights(line)
    with pytest.raises(ValueError, match=message):
        fit(line, inputs, targets)
    assert weights(line) == before


@pytest.mark.parametrize(
    ("loss", "outputs", "targets", "message"),
    [
        (nn.cross_entropy, 3, [1, 0, 2, 1, 3], "row 4: with 3 classes.*got 3"),
        (nn.hinge, 1, [1, -1, 1, 0, 1], "row 3: hinge needs.*got 0"),
        (lambda z, y: nn.hinge(z, 2 * y - 1), 1, [1, 0, 2, 1, 0], "row 2: hinge needs.*got 3"),
        (nn.binary_cross_entropy, 1, [1, 0, 0.5, 1, -1], "row 4: binary_cross_entropy needs"),
    ],
)
def test_a_bad_target_late_in_the_data_changes_nothing(fit, loss, outputs, targets, message):
    model = nn.MLP(2, [outputs], seed=0)
    before, adam = weights(model), nn.Adam(model.parameters())
    with pytest.raises(ValueError, match=message):
        fit(model, y=targets, loss=loss, optimizer=adam, batch_size=1, shuffle=False)
    assert (weights(model), adam.steps, set(adam.state)) == (before, 0, {(0, 0)})


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"epochs": 0}, ValueError, "epochs must be"),
        ({"batch_size": 1.5}, ValueError, "batch_size must be"),
        ({"optimizer": nn.SGD}, TypeError, "optimizer must be"),
        ({"optimizer": nn.SGD([ag.Value(1)], 0.1)}, ValueError, "none of this model's"),
        ({"loss": lambda out, y: 1.0}, TypeError, "the loss must be a Value"),
        ({"X": "data.csv"}, TypeError, "X must be a list"),
    ],
)
def test_bad_arguments(fit, line, options, error, message):
    with pytest.raises(error, match=message):
        fit(line, **options)


def test_divergence_keeps_the_last_finite_weights(fit, line):
    sgd = nn.SGD(line.parameters(), 1000)
    with pytest.raises(FloatingPointError, match="loss is inf, which began at power") as raised:
        fit(line, optimizer=sgd, epochs=1000)
    assert f"in epoch {sgd.steps + 1}:" in str(raised.value)
    twin = nn.MLP(2, [1], seed=0)
    fit(twin, lr=1000, epochs=sgd.steps)
    assert weights(line) == weights(twin)


def test_a_gradient_that_is_not_finite_is_named(fit, line):
    before = weights(line)
    with pytest.raises(FloatingPointError, match="epoch 1: the gradient nan would make w1_1,1 nan"):
        fit(line, loss=lambda out, y: ag.sqrt(0 * out))
    assert weights(line) == before


def test_ctrl_c_leaves_the_weights_of_a_whole_step(fit, line, monkeypatch):
    class Interrupting(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "loss" in text:
                raise KeyboardInterrupt

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stdout", Interrupting())
    adam = nn.Adam(line.parameters(), 1e-6)
    with pytest.raises(KeyboardInterrupt):
        fit(line, optimizer=adam, epochs=10**9)
    twin = nn.MLP(2, [1], seed=0)
    fit(twin, optimizer=nn.Adam(twin.parameters(), 1e-6), epochs=adam.steps, progress=False)
    assert weights(line) == weights(twin)


def test_ctrl_c_in_the_middle_of_an_eager_update(line):
    class Interrupted(nn.SGD):
        def step(self):
            self.params[0].data = 99
            raise KeyboardInterrupt

    before, sgd = weights(line), Interrupted(line.parameters(), 0.1)
    with pytest.raises(KeyboardInterrupt):
        ag.fit(line, X, Y, loss=nn.squared_error, optimizer=sgd, epochs=1)
    assert weights(line) == before


@pytest.mark.parametrize(
    ("terminal", "wanted", "quiet_seconds", "shown"),
    [
        (True, True, 0, True),
        (False, True, 0, False),
        (True, False, 0, False),
        (True, True, 99, False),
    ],
)
def test_the_progress_bar(fit, line, monkeypatch, capsys, terminal, wanted, quiet_seconds, shown):
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    fit(line, progress=wanted)
    printed = capsys.readouterr().out
    assert ("epoch 0.0/2" in printed and printed.endswith(" \r")) if shown else not printed


@pytest.mark.parametrize(
    ("X", "loss", "message"),
    [
        (pd.Series(pd.to_datetime(["2020-01-01", "2020-01-02"])), nn.squared_error, "dates"),
        (np.array([1, 2], "timedelta64[ns]"), nn.squared_error, "durations"),
        ({1, 2}, nn.squared_error, "not set"),
        ([1, 2], "mse", "nn.squared_error, not 'mse'"),
    ],
)
def test_lookalikes_are_refused(X, loss, message):
    model = nn.MLP(1, [1], seed=0)
    with pytest.raises((TypeError, ValueError), match=message):
        ag.fit(model, X, [0, 1], loss=loss, optimizer=nn.SGD(model.parameters(), 0.1), epochs=1)


def test_a_long_wait_says_what_it_is_for(monkeypatch):
    said = threading.Event()

    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def write(self, text):
            if "compiling" in text:
                said.set()

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.2)
    monkeypatch.setattr(sys, "stdout", Terminal())
    bar = progress.Progress(epochs=1, wanted=True)
    with bar.waiting("compiling"):
        assert said.wait(timeout=60)
    bar.close()


class Scaled(nn.Module):
    def __init__(self, when):
        self.log_k, self.when = ag.Value(0), when
        self.k = ag.exp(self.log_k) if when == "at first" else None

    def __call__(self, x):
        if self.k is None or self.when == "each call":
            self.k = ag.exp(self.log_k)
        return self.k * x[0]


@pytest.mark.parametrize("when", ["at first", "first call"])
def test_a_result_kept_from_earlier_is_refused(fit, when):
    model = Scaled(when)
    with pytest.raises((ValueError, TypeError), match=r"fit began \(exp node\)|keeps|changes"):
        fit(model, batch_size=1)
    assert weights(model) == [0]


def test_a_penalty_built_outside_the_loss_is_refused(fit, line):
    penalty = ag.total(p * p for p in line.parameters()).named("penalty")
    with pytest.raises(ValueError, match=r"\(penalty\).*inside the model's call or the loss"):
        fit(line, loss=lambda out, y: nn.squared_error(out, y) + penalty)


def test_an_old_result_that_cannot_go_stale_is_a_constant(fit):
    losses = []
    for make in (lambda w: w.data, ag.detach, lambda w: ag.Value(w.data) * 1):
        model = nn.MLP(2, [1], seed=0)
        old = make(model.parameters()[0])
        losses.append(fit(model, loss=lambda out, y, old=old: (out - y * old) ** 2).losses)
    assert_allclose(losses[1:], [losses[0]] * 2, rtol=1e-12)


def test_memory_does_not_grow_with_the_rows():
    def peak(rows):
        model, inputs = nn.MLP(50, [8, 1], seed=0), np.ones((rows, 50))
        sgd = nn.SGD(model.parameters(), 0.001)
        tracemalloc.start()
        ag.fit(model, inputs, inputs[:, 0], loss=nn.squared_error, optimizer=sgd, epochs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) < 1.3 * peak(20)


def test_a_model_of_arrays_takes_the_same_steps_as_a_layer(fit):
    class Affine(nn.Module):
        def __init__(self, state):
            self.W, self.b = ag.array(state["weight"]), ag.array(state["bias"])

        def __call__(self, x):
            return self.W @ x + self.b

    layer = nn.Layer(2, 3, activation=None, seed=0)
    model = Affine(layer.state_dict())
    fit(layer, X * 4, Y * 4, loss=nn.cross_entropy)
    fit(model, X * 4, Y * 4, loss=nn.cross_entropy, optimizer=nn.SGD([model.W, model.b], 0.1))
    assert_allclose(model.predict(X), layer.predict(X), rtol=1e-12)


def test_columns_go_by_name_after_a_fit_on_a_frame(fit, line, tmp_path):
    frame, twin = pd.DataFrame(X, columns=["a", "b"]), nn.MLP(2, [1], seed=0)
    swapped = frame[["b", "a"]]
    fit(line, frame)
    fit(line.__call__, swapped, optimizer=nn.SGD(line.parameters(), 0.1))
    fit(line)
    fit(twin, epochs=6)
    nn.save(line, tmp_path / "line.json")
    for model in (line, nn.load(tmp_path / "line.json")):
        assert model.predict(swapped) == model.predict(X) == pytest.approx(twin.predict(X))
        with pytest.raises(ValueError, match=r"\['a', 'b'\], but got \['a', 'c'\]"):
            model.predict(frame.rename(columns={"b": "c"}))


def test_a_frame_and_a_series_that_were_shuffled_together(fit, line):
    frame = pd.DataFrame(X).assign(y=Y).sample(frac=1, random_state=0)
    losses = fit(line, frame[[0, 1]], frame["y"]).losses
    assert_allclose(losses, fit(nn.MLP(2, [1], seed=0)).losses)


class Late(nn.Module):
    """Its weights appear in its first call, in an attribute or in a table."""

    def __init__(self, in_a_table):
        self.b = ag.Value(0)
        self.w = defaultdict(lambda: ag.Value(0.1)) if in_a_table else None

    def __call__(self, x):
        if self.w is None:
            self.w = [ag.Value(0.1) for _ in x]
        return self.w[0] * x[0] + self.w[1] * x[1] + self.b


@pytest.mark.parametrize("batch_size", [None, 1])
@pytest.mark.parametrize("in_a_table", [False, True])
def test_a_weight_that_the_optimiser_has_missed_is_refused(fit, in_a_table, batch_size):
    with pytest.raises(ValueError, match=r"made w\[0\] after the optimiser"):
        fit(Late(in_a_table), batch_size=batch_size)

    model = Late(in_a_table)
    model(X[0])
    fit(model, epochs=1)
    errors = 0.1 * np.sum(X, axis=1) - Y
    assert_allclose([model.w[0].data, model.w[1].data], 0.1 - 0.1 * errors @ np.array(X) / len(X))
