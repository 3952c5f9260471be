"""Which of the things that a module holds are its parameters, and their keys in its state."""

import copy
import json
import pickle
import sys
from collections import UserDict, deque
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn
from autograd_lite.nn.parameters import Search
from autograd_lite.nn.state import StateError


def names(model):
    return [name for name, _ in model.named_parameters()]


def holding(**attributes):
    module = nn.Module()
    for name, held in attributes.items():
        setattr(module, name, held)
    return module


class Remembering(nn.Module):
    def __init__(self):
        self.w, self.seen = Value(2), []

    def __call__(self, x):
        self.x, self.first, self.doubled = x, x[0], 2 * x[0]
        self.seen.append({"x": x})
        return self.w * x[0]


class Forwarding(nn.Module):
    __init__, forward = Remembering.__init__, Remembering.__call__.__wrapped__


@pytest.mark.parametrize("row", [list, tuple, np.array, ag.array])
@pytest.mark.parametrize(
    "clone", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_the_arguments_of_a_call_never_become_parameters(row, clone):
    model, x = Remembering(), Value(3)
    model(row([Value(5)]))
    model(x=row([x])).backward()
    assert (x.op.name, x.label, x.grad) == ("input", None, 2)
    assert clone(model).state_dict() == {"w": 2}


def test_nor_do_those_of_forward_or_of_an_inner_module():
    outer = holding(first=Forwarding(), second=Remembering())
    outer.second([outer.first.forward([Value(3)])])
    assert (names(outer), names(outer.second)) == (["first.w", "second.w"], ["w"])


def test_other_values_that_come_later_are_parameters():
    class Lazy(nn.Module):
        def __init__(self):
            self.inner, self.start = Remembering(), []
            self.start.append(Value(1))

        def __call__(self, x):
            self.scale = Value(4)
            return self.inner(self.start) * self.scale * x[0]

    model, x = Lazy(), Value(3)
    model([x])
    model.start.append(Value(7))
    model.once_an_argument = x
    assert [p.data for p in model.parameters()] == [2, 1, 7, 4, 3]


@dataclass(slots=True)
class Slotted:
    w: object


class Plain:
    def __init__(self, w):
        self.w, self.itself = w, self


Executed = type("Executed", (Plain,), {"__module__": "builtins"})  # as `exec` makes them


@pytest.mark.parametrize("helper", [SimpleNamespace, Plain, Slotted, Executed])
def test_a_weight_in_a_helper_object_is_trained(helper):
    model = holding(part=helper(w=[helper(w=Value(1)), nn.Neuron(1, seed=0)]))
    assert list(model.state_dict()) == ["part.w.0.w", "part.w.1.weight", "part.w.1.bias"]
    (3 * model.part.w[0].w).backward()
    nn.SGD(model.parameters(), lr=0.5).step()
    assert model.part.w[0].w.data == -0.5


def test_sets_are_searched_and_a_librarys_objects_are_not():
    a, b = Value(1), Value(2)
    model = holding(both={b, a}, optimizer=nn.SGD([Value(3)], 0.1), rng=np.random.default_rng())
    model.frame = pd.DataFrame({"dtype": [1, 2]})
    assert model.state_dict() == {"both.0": 1, "both.1": 2}


@pytest.mark.parametrize("keys", [(".", "["), (1, "1"), ("a", "a]"), ((1, 2), "(1, 2)")])
def test_keys_that_look_alike_are_all_restored_in_any_order(keys):
    saved = holding(table={key: Value(k) for k, key in enumerate(keys, 1)} | {"z": Value(3)})
    loaded = holding(table={key: Value(0) for key in ["z", *keys[::-1]]})
    loaded.load_state_dict(json.loads(json.dumps(saved.state_dict())))
    assert [loaded.table[key].data for key in [*keys, "z"]] == [1, 2, 3]
    assert "table.z" in saved.state_dict()


def test_no_parameter_is_left_out_of_the_state():
    model = holding(t={"a": holding(b=Value(1)), "a.b": Value(2)}, layer=nn.Layer(1, 1))
    model.layer.neurons[0].slope = Value(3)
    state = model.state_dict()
    assert [state[key] for key in ("t.a.b", "t['a.b']", "layer.neurons[0].slope")] == [1, 2, 3]
    model.layer.neurons[0].slope.data = 0
    model.load_state_dict(state)
    assert model.layer.neurons[0].slope.data == 3


def test_a_wrong_state_says_which_key_apart_from_its_message():
    with pytest.raises(StateError, match=r"^w\[1\] should be a number, not str$") as raised:
        holding(w=ag.array([1, 2])).load_state_dict({"w": [1, "2"]})
    assert (raised.value.key, raised.value.problem) == ("w", "[1] should be a number, not str")


@pytest.mark.parametrize("log", [list, deque, dict])
@pytest.mark.parametrize("entry", [lambda loss: loss, lambda loss: (1, loss.data)])
def test_a_growing_log_does_not_make_each_step_slower(log, entry, monkeypatch):
    visits, visit = [], Search.visit
    monkeypatch.setattr(Search, "visit", lambda *args: visits.append(0) or visit(*args))
    model, costs = holding(inner=holding(w=Value(1), log=log())), []
    for step in range(400):
        visits.clear()
        loss = entry(model.inner.w**2)
        if log is dict:
            model.inner.log[step] = loss
        else:
            model.inner.log += [loss]
        model.zero_grad()
        assert names(model) == ["inner.w"]
        costs.append(len(visits))
    assert costs[-1] == costs[50]


def test_a_long_list_can_still_gain_a_weight():
    model = holding(grows=[0.0] * 40, stays=[0.0] * 40)
    for _ in range(3):
        model.grows.append(0.0)
        assert names(model) == []
    model.grows += [Value(1), 0.0]
    model.stays[20] = Value(2)
    for _ in range(2):
        assert names(model) == ["grows[43]", "stays[20]"]


def test_listing_the_parameters_changes_nothing_that_jit_watches():
    model = holding(w=Value(3), letters=list("a" * 100))
    penalty = ag.jit(lambda x: x * ag.total(p * p for p in model.parameters()))
    assert (penalty(2).data, list(vars(model))) == (18, ["w", "letters"])


def test_arrays_are_parameters_and_nested_lists_in_the_state():
    model = holding(W=ag.array([[1, 2], [3, 4]]), b=ag.array([5, 6], "bias"))
    model.tied = model.W.T
    state = model.state_dict()
    assert state == {"W": [[1, 2], [3, 4]], "b": [5, 6]}
    assert names(model)[2::3] == ["W[1][0]", "b[1]"]
    assert [p.label for p in model.parameters()][2::3] == ["W_2,1", "bias_2"]
    model.load_state_dict({"W": np.eye(2), "b": ag.array([7, 8])})
    assert (model.tied.data, model.b.data, state["b"]) == ([[1, 0], [0, 1]], [7, 8], [5, 6])


def test_an_array_that_is_a_result_is_not_lost_in_silence():
    with pytest.raises(TypeError, match=r"W\[0\] is the result of an operation"):
        holding(W=ag.array([1, 2]) * 0.1).parameters()


@pytest.mark.parametrize("row", [list, np.array, ag.array])
@pytest.mark.parametrize("wrap", [ag.array, lambda x: {"last": [Value(item) for item in x]}])
def test_a_row_that_a_call_wraps_and_stores_is_no_parameter(wrap, row):
    class Keeping(nn.Module):
        def __init__(self):
            self.w = Value(1)

        def __call__(self, x):
            self.x = wrap(x.data if isinstance(x, ag.Array) else x)

    model = Keeping()
    for numbers in ([1, 2], [0, 0]):
        model(row(numbers))
        assert model.state_dict() == {"w": 1}


def test_a_weight_that_the_first_call_makes_may_equal_the_row():
    class Lazy(nn.Module):
        def __call__(self, x):
            self.w = ag.array([0] * len(x))

    model = Lazy()
    model([0, 0])
    assert names(model) == ["w[0]", "w[1]"]


@pytest.mark.parametrize(
    "hide",
    [
        lambda layer: lambda x: layer(x),
        lambda layer: lambda x, inner=layer: inner(x),
        lambda layer: layer.__call__,
        lambda layer: partial(ag.dot, layer.parameters()),
    ],
)
def test_weights_that_only_a_function_holds_are_refused(hide):
    layer = nn.Layer(1, 1)

    def fit(also=(), **attributes):
        model = nn.MLP(1, [1])
        vars(model).update(attributes)
        sgd = nn.SGD([*model.layers[0].parameters(), *also], lr=0.1)
        return ag.fit(model, [1], [1], loss=nn.squared_error, optimizer=sgd, epochs=1).losses

    with pytest.raises(ValueError, match="holds a Value that would never be trained"):
        fit(steps=[hide(layer)])
    assert fit(steps=[hide(layer)], also=layer.parameters())
    assert fit(steps=[hide(layer)], frozen=layer)
    assert fit(_teacher=hide(layer))


@pytest.mark.parametrize("keep", [UserDict, MappingProxyType, dict.values])
def test_weights_in_the_standard_librarys_containers_are_found(keep):
    w = Value(1)
    assert holding(table=keep({"w": w})).parameters() == [w]


@pytest.mark.parametrize("held", [Value(1), [ag.array([1])], nn.Layer(1, 1)])
def test_a_weight_that_is_set_on_the_class_is_refused(held):
    with pytest.raises(TypeError, match=r"Net\.w belongs to the class"):
        type("Net", (nn.Module,), {"w": held})
    assert type("Net", (nn.Module,), {"_w": held})().parameters() == []


def test_a_new_weight_stays_one_if_a_call_also_keeps_it_in_view():
    class Table(nn.Module):
        def __init__(self):
            self.rows = {}

        def __call__(self, token):
            self.last = self.rows.setdefault(token, Value(0.1))

    model = Table()
    for token in "abc":
        model(token)
    assert names(model) == ["rows.a", "rows.b", "rows.c"]


def test_weights_that_a_call_fills_in_or_adds_to_stay_parameters():
    class Growing(nn.Module):
        def __init__(self):
            self.w = [Value(0)]

        def __call__(self, x):
            self.w = [Value(0.1)] if x == 7 else [*self.w, Value(0.2)]

    model = Growing()
    for x in (7, 8, 9):
        model(x)
    assert [p.data for p in model.parameters()] == [0.1, 0.2, 0.2]


@pytest.mark.parametrize("update", ["p -= 0.1 * p.grad", "p += -np.float64(0.1) * p.grad"])
def test_an_update_that_would_leave_the_weight_as_it_is_is_refused(update):
    [p] = holding(w=Value(3)).parameters()
    (p * p).backward()
    with pytest.raises(TypeError, match=r"write p\.data [-+]= "):
        exec(update, {"p": p, "np": np})


def test_a_sum_may_still_start_from_a_bias():
    w, b = holding(w=Value(3), b=Value(1)).parameters()
    for _ in range(2):
        z = b
        z += w * 2
        z -= 4
        z.backward()
    assert (z.data, w.grad, b.grad) == (3, 4, 2)


@pytest.mark.parametrize(
    ("folder", "module", "found"),
    [("my-packages", "helper", 1), ("course", "code", 1), ("site-packages", "helper", 0)],
)
def test_a_helper_is_the_users_own_by_its_folder(tmp_path, monkeypatch, folder, module, found):
    path = str(tmp_path / folder / f"{module}.py")
    monkeypatch.setitem(sys.modules, module, SimpleNamespace(__file__=path))
    helper = type("Helper", (), {"__module__": module})()
    helper.w = Value(1)
    assert len(holding(helper=helper).parameters()) == found
