"""After any change, a compiled function gives the new result or an error, never the old result."""

import array
import datetime
import decimal
import functools
import itertools
import logging
import math
import pathlib
import random
import re
import sqlite3
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import autograd_lite as ag
from autograd_lite import nn
from autograd_lite.compiler.frontend.tracer import Tracer

SCALE = 2


def scaled(x):
    return SCALE * x


def guarded(x):
    try:
        return x if x > 0 else -x
    except TypeError:
        return x


def backward_inside(x):
    (x * x).backward()
    return x


def assignment(x):
    x.data = 1
    return x


@pytest.mark.parametrize(
    ("f", "advice"),
    [
        (lambda x: x if x > 0 else -x, "ag.where"),
        (lambda x: x if x else 1, "ag.where"),
        (lambda x: max(x, 0), "ag.maximum"),
        (lambda x: np.maximum(np.array([x]), 0)[0], "ag.maximum"),
        (lambda x: x * (2 * x).data, "ag.where"),
        (lambda x: x * x.item(), "ag.where"),
        (lambda x: x * len(f"{x:.1f}"), "ag.where"),
        (lambda x: x * x.grad, "ag.grad"),
        (lambda x: x * math.sin(x), "ag.sin"),
        (lambda x: [x, -x][x], "index"),
        (lambda x: ag.gradients(x * x, [x])[0], "create_graph"),
        (lambda x: x * {1: 2}.get(x + 0, 3), "ag.where"),
        (guarded, "ag.where"),
        (backward_inside, "ag.grad"),
        (assignment, "outside"),
    ],
)
def test_looking_at_an_argument_or_a_parameter_is_refused_at_its_line(f, advice):
    methods, weight = dict(vars(ag.Value)), nn.Neuron(1, seed=0).w[0]
    before = weight.data
    for attempt in (lambda: ag.jit(f)(1), lambda: ag.jit(lambda: f(weight))()):
        with pytest.raises(TypeError, match=rf"test_never_stale\.py, line \d+: .*\n.*{advice}"):
            attempt()
    assert dict(vars(ag.Value)) == methods
    assert (weight.data, weight.grad) == (before, 0)


def test_what_cannot_vary_may_be_looked_at():
    def f(x):
        two = ag.Value(2)
        assert repr(x) == "Value(traced)"
        return x * two.data * ag.grad(lambda t: t * t if t > 0 else t)(3) if two > 1 else x

    assert ag.jit(f)(5).data == 60


def test_values_are_read_at_each_call(compilations):
    model, offset, x = nn.MLP(1, [1], seed=0), ag.Value(1), ag.Value(3)
    square, traces = x * x, []

    def f(row):
        traces.append(1)
        return model(row) + offset + square

    fast = ag.jit(f)
    fast([1])
    model.load_state_dict({"0.weight": [[10]], "0.bias": [20]})
    offset.data = 100
    result = fast([2])
    result.backward()
    assert (result.data, offset.grad, x.grad) == (149, 1, 6)
    assert len(traces) == len(compilations) == 1


def test_a_value_made_on_first_use_is_read_at_each_call():
    kept = {}
    fast = ag.jit(lambda x: x * kept.setdefault("w", ag.Value(2)))
    fast(3).backward()
    kept["w"].data = 5
    assert (kept["w"].grad, fast(3).data) == (3, 15)


def test_a_new_shape_is_traced_again():
    fast = ag.jit(ag.mean)
    assert [fast([1, 3]).data, fast([1, 3, 8]).data, fast([5, 7]).data] == [2, 4, 6]


def test_a_changed_global_or_closure_variable(monkeypatch):
    offset, inner = 1, ag.jit(scaled)
    fast = ag.jit(lambda x: inner(x) + offset)
    assert (fast(1).data, fast.mean([1]).data) == (3, 3)
    offset = 10
    assert (fast(1).data, fast.mean([1]).data) == (12, 12)
    monkeypatch.setitem(globals(), "SCALE", 5)
    assert (fast(1).data, fast.map([1])[0]) == (15, 15)


def test_changes_inside_containers_arrays_and_objects():
    class Settings:
        __slots__ = ("own",)
        common = 1

        def total(self):
            return self.own + self.common

    settings, module = Settings(), types.ModuleType("config")
    settings.own = module.number = 1
    table, ones, values = {"list": [1]}, np.ones(2), [ag.Value(1)]

    def f(extra, x, default=table):
        return x * settings.total() * module.number * sum(default["list"]) * extra[1] * values[0]

    bound = functools.partial(f, ones)
    fast = ag.jit(bound)
    for change in (
        lambda: None,
        lambda: setattr(settings, "own", 2),
        lambda: setattr(Settings, "common", 3),
        lambda: setattr(module, "number", 2),
        lambda: table["list"].append(4),
        lambda: table.update(list=[7]),
        lambda: ones.fill(3),
        lambda: values.insert(0, ag.Value(1)),
    ):
        change()
        result = fast(2)
        assert result.data == bound(2).data
        assert result.parents[0] is values[0]


def test_a_replaced_layer_or_activation():
    model = nn.MLP(2, [3, 1], seed=0)
    fast = ag.jit(model)
    for change in (
        lambda: None,
        lambda: model.layers.__setitem__(1, nn.Layer(3, 1, "tanh", seed=1)),
        lambda: setattr(model.layers[0].neurons[2], "activation", ag.sin),
    ):
        change()
        assert fast([1, 2]).data == pytest.approx(model([1, 2]).data, rel=1e-14)


@pytest.mark.parametrize("source", [random, np.random, random.Random(0), np.random.default_rng(0)])
def test_random_draws_are_refused(source):
    with pytest.raises(TypeError, match="draws random numbers"):
        ag.jit(lambda x: x * source.random())(1)


def test_a_global_that_only_shares_its_name_with_an_attribute_is_not_watched(monkeypatch):
    traces, settings = [], types.SimpleNamespace(SCALE=3)
    fast = ag.jit(lambda x: traces.append(1) or settings.SCALE * x)
    fast(1)
    monkeypatch.setitem(globals(), "SCALE", 5)
    assert (fast(1).data, len(traces)) == (3, 1)


def test_a_module_imported_inside_the_function_and_read_by_name(monkeypatch):
    def f(x):
        import config

        return x * getattr(config, "scale", 1)

    monkeypatch.setitem(sys.modules, "config", module := types.ModuleType("config"))
    module.scale, fast = 2, ag.jit(f)
    assert fast(1).data == 2
    module.scale = 3
    assert fast(1).data == 3


class Remembering(nn.Module):
    def __init__(self, rule):
        self.w, self.rule = ag.Value(2), rule
        self.calls, self.state, self.ticks, self.outputs = 0, 0.0, iter(range(99)), []

    def __call__(self, row):
        self.calls += 1
        self.state = self.rule(self, self.w * row[0])
        self.outputs.append(self.state)
        return self.state


@pytest.mark.parametrize(
    "rule",
    [
        lambda self, z: z / self.calls,
        lambda self, z: z + self.state,
        lambda self, z: z + next(self.ticks),
        lambda self, z: z + sum(self.outputs),
    ],
)
def test_state_carried_from_call_to_call_is_refused(rule):
    with pytest.raises(TypeError, match="keeps something from one call"):
        ag.jit(Remembering(rule))([1])
    model = Remembering(rule)
    options = {"loss": nn.squared_error, "optimizer": nn.SGD(model.parameters(), 0.1)}
    with pytest.raises(TypeError, match="keeps something from one call"):
        ag.fit(model, [1], [0], epochs=1, jit=True, **options)
    assert model.w.data == 2


def fit_line(loss, jit=True):
    w = ag.Value(0)
    options = {"optimizer": nn.SGD([w], 0.1), "epochs": 30, "jit": jit}
    ag.fit(lambda row: w * row[0], [1], [2], loss=lambda z, y: loss(z, y, w), **options)
    return w.data


CALLS = 0


def counting_losses():
    """Each adds a penalty from its fifth call on, and keeps the count in another way."""
    count, holder, table, cell, log = 0, types.SimpleNamespace(n=0), {"n": 0}, [0], []
    numbers, seen, ticks = np.zeros(1), set(), itertools.count()

    def in_closure():
        nonlocal count
        count += 1
        return count

    def in_global():
        global CALLS
        CALLS += 1
        return CALLS % 1000

    def in_attribute():
        holder.n += 1
        return holder.n

    def in_function():
        in_function.n += 1
        return in_function.n

    in_function.n = 0

    def in_item(held, key):
        held[key] += 1
        return held[key]

    return [
        in_closure,
        in_global,
        in_attribute,
        in_function,
        functools.partial(in_item, table, "n"),
        functools.partial(in_item, cell, 0),
        functools.partial(in_item, numbers, 0),
        lambda: log.append(0) or len(log),
        lambda: seen.add(len(seen)) or len(seen),
        lambda: next(ticks),
    ]


@pytest.mark.parametrize("calls", counting_losses())
def test_a_count_that_matters_only_later_is_refused(calls):
    with pytest.raises(TypeError, match=r"keeps something from one call|cannot be watched"):
        fit_line(lambda z, y, w: (z - y) ** 2 + (w * w if calls() >= 5 else 0))


def test_what_is_only_stored_or_logged_is_allowed(caplog):
    class Keeping(nn.Module):
        def __init__(self):
            self.w, self.log, self.history = ag.Value(2), [], {"sizes": []}

        def __call__(self, x):
            self.x, self.steps = x, []
            self.steps.append(self.w * x[0])
            self.log.append(self.steps[-1])
            self.history["sizes"] += [len(x)]
            logger.debug("called")
            print("called", file=stream)
            return self.steps[-1]

    model, logger, stream = Keeping(), logging.getLogger("test"), sys.stderr
    fast = ag.jit(model)
    assert [fast([1]).data, fast([4]).data] == [2, 8]
    assert (len(model.log), model.history) == (1, {"sizes": [1]})


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.default_rng().random(8) < 0.5,
        lambda: [np.random.default_rng().random() < 0.4],
        lambda: [random.Random().random() < 0.5],
        lambda: [random.SystemRandom().random()],
    ],
)
def test_a_generator_made_inside_the_call_is_refused(draw):
    with pytest.raises(TypeError, match="draws random numbers"):
        ag.jit(lambda x: ag.total([x * float(kept) for kept in draw()]))(1)


def test_a_seeded_generator_made_inside_the_call_is_a_constant():
    def f(x):
        return x * np.random.default_rng(0).random()

    assert ag.jit(f)(2).data == f(2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: array.array("d", [1]),
        lambda: bytearray([1]),
        lambda: memoryview(bytearray([1])),
        lambda: np.ma.array([1.0]),
        lambda: pd.Series([1.0]),
    ],
)
def test_a_buffer_that_is_changed_in_place(make):
    held = make()
    fast = ag.jit(lambda x: x * held[0])
    assert fast(3).data == 3
    held[0] = 5
    assert fast(3).data == 15


def test_a_frame_that_is_changed_in_place(compilations):
    frame = pd.DataFrame({"a": [1.0], "b": [2.0]})
    fast = ag.jit(lambda x: x * frame["a"].iloc[0])
    assert [fast(3).data, fast(4).data, len(compilations)] == [3, 4, 1]
    frame.columns = ["b", "a"]
    assert fast(3).data == 6


def test_what_cannot_be_watched_is_refused():
    local, numbers = threading.local(), (k for k in range(9))
    local.scale = 1
    database = sqlite3.connect(":memory:")
    for f in (
        lambda x: x * local.scale,
        lambda x: x * next(numbers),
        lambda x: x * database.execute("select 1").fetchone()[0],
    ):
        with pytest.raises(TypeError, match="whose changes cannot be watched"):
            ag.jit(f)(1)
    database.close()


def test_what_cannot_change_needs_no_watching():
    held = [decimal.Decimal(2), datetime.date(2000, 1, 1), re.compile("a"), pathlib.Path("a")]
    held += [range(3), slice(1), b"a", 1j, np.float32(1), np.dtype(float), np.exp, np.sum, ...]
    doubled = functools.cache(lambda k: 2 * k)
    assert ag.jit(lambda x: x * len(held) * doubled(1))(1).data == 26


def test_work_in_another_thread_is_refused():
    w = nn.Neuron(1, seed=0).w[0]
    for in_thread in (
        lambda x: ag.where(x > 0, x, -x),
        lambda x: float(x > 0),
        lambda x: float(w > 0),
        lambda x: x.data,
        ag.grad(ag.relu),
        ag.jit(ag.relu),
    ):

        def f(x, in_thread=in_thread):
            with ThreadPoolExecutor(1) as pool:
                return x * pool.submit(in_thread, x).result()

        with pytest.raises(TypeError, match="another thread"):
            ag.jit(f)(1)


def test_comparing_a_constant_clock_takes_linear_time(monkeypatch):
    def simulate(x, steps):
        clock = ag.Value(0)
        for _ in range(steps):
            clock = clock + 1
            x = x + 1 if clock < 10 else x
        return x

    visits, is_outside = [], Tracer.is_outside
    monkeypatch.setattr(Tracer, "is_outside", lambda *args: visits.append(1) or is_outside(*args))
    assert ag.jit(lambda x: simulate(x, 3000))(0).data == 9
    assert len(visits) < 20 * 3000


def test_a_negated_comparison_is_refused_as_in_eager_mode():
    def size(x):
        return ag.where(~(x > 0), -x, x)

    for f in (size, ag.jit(size)):
        with pytest.raises(TypeError, match="write the opposite comparison"):
            f(ag.Value(2))


def test_dropout_follows_the_mode():
    dropout = nn.Dropout(0.5, seed=0)
    fast = ag.jit(lambda x: ag.total(dropout([x] * 40)))
    assert len({fast(1).data for _ in range(9)}) > 1
    dropout.eval()
    assert fast(1).data == 40
