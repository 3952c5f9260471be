import copy
import gc
import math
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import Value
from tests.references import PUBLISHED


@pytest.mark.parametrize("example", PUBLISHED.values(), ids=PUBLISHED)
def test_published_examples(example):
    nodes = {name: Value(x) for name, x in example["inputs"].items()}
    exec("\n".join(example["program"]), vars(ag).copy(), nodes)
    [*nodes.values()][-1].backward()
    for field, attribute in (("values", "data"), ("gradients", "grad")):
        found = {name: getattr(nodes[name], attribute) for name in example[field]}
        assert found == pytest.approx(example[field], rel=0, abs=example["tolerance"])


def test_a_node_records_its_operands_in_order():
    a, b = Value(2), Value(5)
    difference, square = a - b, a * a
    assert [id(p) for p in difference.parents] == [id(a), id(b)]
    assert (difference.op.name, difference.local_grads) == ("sub", (1, -1))
    assert (len(square.parents), square.local_grads) == (2, (2, 2))
    assert [p.op.name for p in (3 / a).parents] == ["constant", "input"]
    assert [len(ag.topological_order(node)) for node in (-a, +a, abs(a), a / b)] == [2, 2, 2, 3]


def test_leaves_accumulate_and_inner_nodes_do_not():
    x = Value(2)
    square = x * x
    cube = square * x
    seen = []
    for _ in range(3):
        cube.backward()
        seen.append((x.grad, square.grad))
    assert seen == [(12, 2), (24, 2), (36, 2)]


def test_two_roots_share_a_node():
    x = Value(3)
    h = x * x
    (2 * h).backward()
    (5 * h).backward()
    assert x.grad == 42


def test_a_leaf_can_be_the_root():
    x = Value(3)
    x.backward()
    x.backward()
    assert x.grad == 2


def test_backward_uses_the_numbers_of_the_forward_pass():
    a, b = Value(2), Value(3)
    y = a * b
    b.data = 10
    y.backward()
    assert a.grad == 3


@pytest.mark.parametrize("fan_in", [False, True])
def test_a_million_nodes(fan_in):
    x = Value(1)
    top = x
    for _ in range(1_000_000):
        top = top + x if fan_in else -top
    top.backward()
    assert x.grad == (1_000_001 if fan_in else 1)
    assert len(repr(top)) < 80
    del top


def test_graphs_and_models_hold_no_cycles():
    model = ag.nn.MLP(2, [3, 1])
    gc.collect()
    gc.disable()
    try:
        (model([1, 2]) ** 2 / 3).backward()
        del model
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_two_processes_give_the_same_bits_and_order():
    script = (
        "import autograd_lite as ag; m = ag.nn.MLP(3, [5, 5, 1], 'tanh', seed=1);"
        "f = sum(m([i, 1, -i / 3]) ** 2 for i in range(5)); f.backward();"
        "print([(n.op.name, n.label, n.grad.hex()) for n in ag.topological_order(f)])"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == second


def test_importing_loads_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import autograd_lite;"
        "from autograd_lite import nn, textbook, grad, fit;"
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"autograd_lite"]


def test_every_public_name_loads_and_is_documented():
    assert [name for name in ag.__all__ if not getattr(ag, name).__doc__] == []
    with pytest.raises(AttributeError, match="no attribute 'drw'"):
        ag.drw  # noqa: B018


@pytest.mark.parametrize("bad", ["2", None, 1j, [1], Value(1), np.array([1.0]), np.complex64(1)])
def test_only_real_numbers_are_data(bad):
    with pytest.raises(TypeError, match="int, float, bool, Fraction or NumPy scalar"):
        Value(bad)
    with pytest.raises(TypeError, match="one real number"):
        Value(1).data = bad


@pytest.mark.parametrize("bad", ["2", None, 1j, [1]])
def test_only_real_numbers_are_operands(bad):
    for attempt in (lambda: Value(1) + bad, lambda: bad * Value(1), lambda: ag.exp(bad)):
        with pytest.raises(TypeError):
            attempt()


@pytest.mark.parametrize(
    "one", [1, True, Fraction(1), np.float32(1), np.float64(1), np.int8(1), np.True_, np.array(1)]
)
def test_number_types_on_either_side(one):
    x = Value(0.1)
    results = [x + one, one + x, x - one, one - x, x * one, one * x, x / one, one / x]
    results += [x**one, one**x, Value(one)]
    assert all(type(r) is Value and type(r.data) is float for r in results)
    assert [r.data for r in results] == [1.1, 1.1, -0.9, 0.9, 0.1, 0.1, 0.1, 10, 0.1, 1, 1]
    x.data = one
    assert type(x.data) is float


def test_arrays_hold_values():
    x = Value(2)
    for product in (np.array([1.0, 3.0]) * x, x * np.array([1.0, 3.0])):
        assert product.dtype == object
        assert [item.data for item in product] == [2, 6]


def test_numpy_functions_keep_gradients():
    a, b = Value(1), Value(3)
    W = np.array([[1.0, 2.0], [3.0, 4.0]])
    assert ag.gradients(np.exp(a), [a]) == [math.e]
    assert ag.gradients(np.mean([a, b]), [a, b]) == [0.5, 0.5]
    assert ag.gradients(np.var([a, b]), [a, b]) == [-1, 1]
    assert ag.gradients((W @ [a, b])[1], [a, b]) == [3, 4]


@pytest.mark.parametrize("convert", [float, math.exp, math.sin])
def test_a_gradient_cannot_be_dropped_by_accident(convert):
    with pytest.raises(TypeError, match=r"ag\.exp.*\.data"):
        convert(Value(1))


def test_values_compare_and_print_as_floats():
    a, b = Value(1.234), Value(-2)
    assert f"{a:.2f}" == "1.23"
    assert max(a, b) is a
    assert [v.item() for v in sorted([a, b])] == [-2, 1.234]
    assert [b == -2, b != -2, b < a, b <= -2, b > 0, b >= a] == [1, 0, 1, 1, 0, 0]
    assert (bool(Value(0)), bool(b), a == "a") == (False, True, False)
    assert len({Value(1), Value(1)}) == 2


def test_naming():
    a, b, xs = Value(1), Value(2, "kept"), [Value(3)]
    c = (a + b).named("q")
    ag.name_values({"_": a, "first": [a], "a": a, "b": b, "c": c, "xs": xs, "other": 3})
    assert [v.label for v in (a, b, c, xs[0])] == ["a", "kept", "q", "xs[0]"]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_graph_is_independent(clone):
    x = Value(2, "x")
    copied = clone(ag.tanh(x) * x)
    copied.backward()
    leaf = ag.topological_order(copied)[0]
    assert (leaf.label, leaf.op, x.grad) == ("x", x.op, 0)
    assert leaf.grad == pytest.approx(math.tanh(2) + 2 / math.cosh(2) ** 2)


def test_many_operands():
    xs = [Value(1), Value(2)]
    assert [len(f(iter(xs)).parents) for f in (ag.total, ag.logsumexp)] == [2, 2]
    assert len(ag.dot([3, 4], xs, bias=1).parents) == 5
    assert (ag.dot([1, 2], [3, 4]), ag.total([]), ag.mean([1, 2])) == (11, 0, 1.5)
    with pytest.raises(ValueError, match="1 and 2"):
        ag.dot([1], xs)
    for f in (ag.mean, ag.logsumexp, ag.softmax):
        with pytest.raises(ValueError, match="at least one"):
            f([])


def test_a_parameter_equals_no_other_node():
    model = ag.nn.MLP(2, [4, 4, 1], seed=0)
    frozen = model.layers[0].parameters()
    assert len([p for p in model.parameters() if p not in frozen]) == 25
    bias = frozen[2]
    assert [bias == 0, bias == bias, bias == Value(0), Value(0) != bias] == [1, 1, 0, 1]


@pytest.mark.parametrize("ask", [lambda a, b: a == b, lambda a, b: a != b, lambda a, b: a in [b]])
def test_equal_numbers_in_two_nodes_could_mean_two_things(ask):
    a = Value(1)
    with pytest.raises(TypeError, match=r"a is b.*\.data"):
        ask(a, Value(1))
    assert ask(a, a) is not ask(a, Value(2))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_branch_stays_switched_off(clone):
    x = Value(-1)
    x, y = clone((x, ag.sqrt(ag.relu(x))))
    y.backward()
    assert x.grad == 0


def test_a_zero_read_from_a_graph_is_an_ordinary_zero():
    unreached = Value(-1) * 2
    root = unreached.relu()
    root.backward()
    for zero in (unreached.grad, root.local_grads[0]):
        assert ag.hessian(lambda v: v[0] * v[1])([zero, zero]) == [[0, 1], [1, 0]]


def test_powers_of_zero_are_smooth_in_the_exponent():
    assert ag.grad(ag.grad(lambda y: 0.0**y))(2.0) == 0
    assert ag.grad(ag.grad(ag.grad(lambda y: 0.0**y)))(2.0) == 0
    assert ag.hessian(lambda v: v[0] ** v[1])([0, 2]) == [[2, 0], [0, 0]]
    assert ag.hessian(lambda v: v[0] ** v[1])([0, 1])[0][1] == -math.inf


@pytest.mark.parametrize("x", [2, -2])
def test_a_condition_negated_with_a_tilde_is_refused(x):
    with pytest.raises(TypeError, match="opposite comparison"):
        ag.where(~int(Value(x) > 0), -Value(x), Value(x))


@pytest.mark.parametrize(("choose", "other"), [(ag.maximum, 0), (ag.minimum, 5)])
def test_a_tie_of_three_splits_the_gradient_in_three(choose, other):
    xs = [Value(x) for x in (2, other, 2, 2)]
    assert ag.gradients(choose(*xs), xs) == [1 / 3, 0, 1 / 3, 1 / 3]


def test_detach_passes_no_gradient():
    x = Value(3)
    assert ag.gradients(x * ag.detach(x), [x]) == [3]
