"""After any change, a compiled function gives the new result or an error, never the old result."""

import functools
import itertools
import math
import random
import sys
import types

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import nn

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
    table, array, values = {"list": [1]}, np.ones(2), [ag.Value(1)]

    def f(extra, x, default=table):
        return x * settings.total() * module.number * sum(default["list"]) * extra[1] * values[0]

    bound = functools.partial(f, array)
    fast = ag.jit(bound)
    for change in (
        lambda: None,
        lambda: setattr(settings, "own", 2),
        lambda: setattr(Settings, "common", 3),
        lambda: setattr(module, "number", 2),
        lambda: table["list"].append(4),
        lambda: table.update(list=[7]),
        lambda: array.fill(3),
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
        self.calls, self.state, self.ticks, self.outputs = 0, 0.0, itertools.count(), []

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
