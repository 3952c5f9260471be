import math

import pytest

import autograd_lite as ag
from autograd_lite import Value, nn
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.floats import quietly
from autograd_lite.typeset.maths import as_text


def test_softmax_is_one_operation():
    a, b = Value(1, "a"), Value(2, "b")
    root = -ag.softmax([a, b])[1].named("p").log()
    walk = Walkthrough(root)
    assert list(walk.names.values()) == ["a", "b", "p", "v1", "f"]
    assert [as_text(walk.equations.chain_rule(step).rule) for step in walk.steps[-2:]] == [
        "∂p/∂a = -p · softmax([a, b])_1 = -0.1966",
        "∂p/∂b = p · (1 - p) = 0.1966",
    ]
    assert walk.gradients[a] == pytest.approx(1 / (1 + math.e))
    assert walk.paths(a).count == 1
    for mode in ("reverse", "forward"):
        assert "max(" not in str(ag.explain(root, mode, "a")).replace("softmax(", "")


def test_softmax_of_a_repeated_logit_and_a_plain_number():
    a = Value(1, "a")
    root = ag.softmax([a, 0.5, a])[2]
    root.backward()
    assert ag.backprop_steps(root)[-1].after == pytest.approx(a.grad)


def test_cross_entropy_shows_its_class():
    root = nn.cross_entropy([Value(1, "a"), Value(2, "b")], 1)
    assert as_text(Walkthrough(root).equations.formula(root)) == "cross_entropy([a, b], 1)"


def test_an_outdated_graph_has_gradients_but_no_steps():
    a, b = Value(1, "a"), Value(2, "b")
    p = ag.softmax([a, 3])[0]
    walk = Walkthrough(p + b.exp())
    a.data = 5
    assert walk.outdated == {p, walk.root}
    assert walk.gradients[b] == math.exp(2)
    with pytest.raises(ValueError, match="out of date"):
        walk.steps_for("b")


def test_where_trouble_began():
    with quietly():
        root = Value(-1).log().named("a") * 2 + Value(0).sqrt().named("b")
    walk = Walkthrough(root)
    began = {walk.names[node]: trouble.what for node, trouble in walk.trouble.items()}
    assert began == {"a": "value", "b": "slope"}


def test_an_array_is_neither_a_root_nor_a_node():
    x = ag.array([1, 2], "x")
    with pytest.raises(TypeError, match=r"ag\.total"):
        Walkthrough(x)
    for key in (x, "x"):
        with pytest.raises(ValueError, match="x is an array: give one entry, such as x_1"):
            Walkthrough(x @ x).find(key)


def test_a_made_up_name_does_not_look_like_an_entry():
    walk = Walkthrough(ag.total(ag.tanh(ag.array([1, 2], "v"))))
    assert list(walk.names.values()) == ["v_1", "v_2", "t1", "t2", "f"]
