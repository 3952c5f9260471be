import math

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import Value, grad, nn
from autograd_lite.calculus import transforms
from tests.programs import random_program


@pytest.mark.parametrize("seed", range(100))
def test_reverse_forward_and_graph_agree(seed):
    program, point = random_program(seed)
    xs = [Value(x) for x in point]
    output = program(xs)
    graph = ag.gradients(output, xs, create_graph=True)
    assert [x.grad for x in xs] == [0, 0, 0]
    output.backward()
    expected = pytest.approx([x.grad for x in xs], rel=1e-12, abs=1e-14)
    assert [node.data for node in graph] == expected
    assert grad(program)(point) == expected
    assert [ag.jvp(program, point, row)[1] for row in np.eye(3)] == expected
    forward_over_reverse = [ag.jvp(grad(program), point, row)[1] for row in np.eye(3)]
    hessian = np.array(ag.hessian(program)(point))
    assert hessian == pytest.approx(np.array(forward_over_reverse), rel=1e-10, abs=1e-12)


def derivatives(f, x, count):
    found = []
    for _ in range(count):
        f = grad(f)
        found.append(f(x))
    return found


@pytest.mark.parametrize(
    ("f", "x", "expected"),
    [
        (lambda x: ag.exp(-(x**2)), 0, [0, -2, 0, 12]),
        (lambda x: x**3, 0, [0, 0, 6, 0, 0]),
        (lambda x: x**3, -2, [12, -12, 6, 0]),
        (lambda x: ag.sqrt(ag.relu(x)), -1, [0, 0, 0]),
        (lambda x: ag.relu(x) ** 3, 2, [12, 12, 6]),
        (lambda x: ag.where(x > 0, ag.sqrt(x), x * x), 0, [0, 2, 0]),
        (lambda x: x**3 if x > 0 else -(x**2), -3, [6, -2, 0]),
        (ag.sqrt, 0, [math.inf, -math.inf]),
        (lambda x: 5, 1, [0, 0]),
        (lambda x: x, 1, [1, 0]),
    ],
)
def test_higher_orders(f, x, expected):
    found = derivatives(f, x, len(expected))
    assert found == expected
    assert {type(number) for number in found} == {float}


def test_no_perturbation_confusion():
    assert grad(lambda x: x * grad(lambda y: x + y)(1))(1) == 1
    assert grad(lambda x: x * grad(lambda y: x + y)(x))(3) == 1
    assert grad(lambda x: grad(lambda y: x * y)(x))(3) == 1
    assert ag.jvp(lambda x: x * ag.jvp(lambda y: x + y, x, 1)[1], 3, 1) == (3, 1)


def test_floats_only_when_nothing_else_is_depended_on():
    a = Value(3)
    assert type(grad(lambda x: grad(lambda y: x * y * y)(2.0))(1.0)) is float
    for slope in (grad(lambda x: a * x * x)(2), grad(lambda x: 2 * x * x)(a)):
        assert (slope.data, ag.gradients(slope, [a])) == (12, [4])
    assert type(grad(lambda x: Value(2) * x)(1)) is Value


def test_arguments_and_their_shapes():
    def f(a, rows, scale=1):
        return scale * a * rows[0][0] * rows[1][0]

    assert grad(f, 1)(2, [[3], [4]], scale=10) == [[80], [60]]
    assert ag.value_and_grad(f, (0, -1))(2, ((3,), (4,))) == (24, (12, [[8], [6]]))
    assert grad(lambda v: (v * v) @ [1, 2])(np.array([3, 4])).tolist() == [6, 16]
    x = Value(3)
    assert [g.data for g in grad(lambda v: v[0] * v[1] ** 2)([x, x])] == [9, 18]
    assert ag.jacobian(lambda v: [v[0] * v[1], 7, v[1]])([2, 3]) == [[3, 2], [0, 0], [0, 1]]
    assert ag.jvp(lambda v: [v[0] * v[1], 7], [2, 3], [1, 10]) == ([6, 7], [23, 0])


def test_gradients_of_inner_nodes_and_strangers():
    x, stranger = Value(2), Value(1)
    h = x * x
    assert ag.gradients(h * x, [x, h, stranger]) == [12, 2, 0]


def operations(root):
    return [node.op.name for node in ag.topological_order(root) if node.parents]


def test_gradient_graphs_are_what_a_person_would_write():
    x, y = Value(2, "x"), Value(3, "y")
    assert grad(lambda t: t * y + 1)(x).parents == (y,)
    assert operations(grad(lambda t: t**2)(x)) == ["mul"]
    assert operations(grad(ag.sin)(x)) == ["cos"]
    assert operations(grad(lambda t: -ag.cos(t))(x)) == ["sin"]
    assert operations(grad(grad(lambda t: t**4))(x)) == ["power", "mul"]


def test_folding_drops_no_dependency():
    x, y = Value(2), Value(5)
    doubled, negated = 2 * x, -x
    [slope] = ag.gradients(3 * (doubled * y) - negated * y, [y], create_graph=True)
    assert ag.gradients(slope, [doubled, negated]) == [3, -1]


def test_an_inner_call_does_not_walk_the_outer_graph(monkeypatch):
    walked, walk = [], transforms.nodes_since
    monkeypatch.setattr(transforms, "nodes_since", lambda *a: walked.append(walk(*a)) or walked[-1])
    x = start = Value(1)
    for _ in range(300):
        x = x - 0.01 * grad(lambda t: t * t)(x)
    assert max(map(len, walked)) < 10
    assert ag.gradients(x, [start]) == pytest.approx([0.98**300])


def test_a_stale_graph_is_refused():
    a, b = Value(2), Value(3)
    product = a * b
    b.data = 10
    assert ag.gradients(product, [a]) == [3]
    with pytest.raises(ValueError, match="forward pass again"):
        ag.gradients(product, [a], create_graph=True)


def test_newton_minimises_rosenbrock():
    def rosenbrock(v):
        return 100 * (v[1] - v[0] ** 2) ** 2 + (1 - v[0]) ** 2

    assert ag.hessian(rosenbrock)([1, 1]) == [[802, -400], [-400, 200]]
    point = np.array([-1.2, 1])
    for _ in range(8):
        point = point - np.linalg.solve(ag.hessian(rosenbrock)(point), grad(rosenbrock)(point))
    assert point == pytest.approx([1, 1], abs=1e-12)


def test_a_network_learns_from_its_own_derivative():
    u = nn.MLP(1, [6, 1], "tanh", seed=0)
    optimizer = nn.Adam(u.parameters(), lr=0.03)
    for _ in range(800):
        pairs = [ag.value_and_grad(u)(k / 4) for k in range(9)]
        loss = ag.mean((slope + value) ** 2 for value, slope in pairs) + (u(0) - 1) ** 2
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert max(abs(u(k / 10).data - math.exp(-k / 10)) for k in range(21)) < 0.01


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: grad(lambda x: [x, x])(1), "use jacobian"),
        (lambda: grad(lambda x: None)(1), "returned None"),
        (lambda: grad(lambda x: x, 1)(1), "argnums is 1"),
        (lambda: grad(lambda x: x)("1"), "one real number"),
        (lambda: ag.jvp(sum, [1, 2], [1]), "2 inputs but 1 tangents"),
        (lambda: ag.gradients(Value(1), [1.0]), "with respect to Values"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()


def test_a_slope_is_never_one_of_the_callers_nodes():
    x, y = Value(2, "x"), Value(3, "y")
    slopes = [*ag.gradients(x * y, [x, y], create_graph=True), *grad(lambda v: v[0] * v[1])([x, y])]
    slopes[0].named("dx")
    x.data, y.data = 10, 20
    assert ([slope.data for slope in slopes], y.label) == ([3, 2, 3, 2], "y")
    assert len(set(grad(lambda v: (v[0] + v[1]) ** 2)([x, y]))) == 2


def test_an_array_gives_an_array_that_gradient_descent_can_use():
    point = np.array([[1.0, 2.0], [3.0, 4.0]])
    assert (point - 0.25 * grad(lambda m: (m * m).sum())(point)).tolist() == [[0.5, 1], [1.5, 2]]


def test_a_function_that_ignores_the_parameters_passed_to_it_is_refused():
    model = nn.MLP(1, [1], seed=0)
    with pytest.raises(ValueError, match="use gradients"):
        grad(lambda _: model([2]))(model.parameters())
