"""Compiled values and slopes against the eager engine's, which is tested against mpmath."""

import itertools
import random
from math import inf, nan

import numpy as np
import pytest
from numpy.testing import assert_allclose

import autograd_lite as ag
from autograd_lite import nn
from autograd_lite.engine import ops
from autograd_lite.engine.functions import apply
from autograd_lite.engine.value import lift
from tests.programs import STATEMENTS, random_program

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 800.0, -800.0, 1e300, inf, -inf, nan]


def assert_same(compiled, eager, leaves, **tolerances):
    numbers = [[root.data, *ag.gradients(root, leaves)] for root in (compiled, lift(eager))]
    assert_allclose(*numbers, **({"rtol": 1e-11, "atol": 1e-13} | tolerances))


def operation(op):
    """The operation as a function of Values, and how many it takes."""
    if op is ops.cross_entropy:
        return (lambda *logits: apply(op, 1, *logits)), 3
    if op is ops.power:
        return (lambda x: x**2.5), 1
    if op is ops.pow_log:
        return (lambda a, b: op(a, b, 2.0)), 2
    if op is ops.peak:  # it is used only as a shift, and nan makes the result nan anyway
        return (lambda *xs: op(*xs) + 0 * sum(xs)), 3
    named = op.partials.__code__.co_argcount - 1
    return op, named if named > 0 else op.forward.__code__.co_argcount or 3


@pytest.mark.parametrize("name", ops.TABLE)
def test_every_operation_on_special_numbers(name):
    f, arity = operation(ops.TABLE[name])
    fast, points = ag.jit(f), list(itertools.product(SPECIAL, repeat=arity))
    if name == "dot":  # a fused multiply-add does not overflow half-way
        points = [point for point in points if 1e300 not in point]
    for point in points:
        leaves = [ag.Value(x) for x in point]
        assert_same(fast(*leaves), f(*leaves), leaves, rtol=1e-13, atol=1e-15, err_msg=str(point))
    expected = [f(*map(ag.Value, point)).data for point in points]
    assert_allclose(fast.map(*zip(*points, strict=True)), expected, rtol=1e-14)


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, 5, -1, -2, -4, 0.5, -0.5, 1.5, inf, nan])
def test_constant_powers(exponent):
    expected = [(ag.Value(x) ** exponent).data for x in SPECIAL]
    assert_allclose(ag.jit(lambda x: x**exponent).map(SPECIAL), expected, rtol=1e-15)


def test_random_programs_in_one_call(machine):
    for seed in range(15 * machine, 15 * machine + 15):
        program, point = random_program(seed, length=25)
        leaves = [ag.Value(x) for x in point]
        fast = ag.jit(program)
        for _ in range(3):  # other branches are taken at other points
            assert_same(fast(leaves), program(leaves), leaves)
            for leaf in leaves:
                leaf.data = 0.3 - leaf.data * 1.1


def test_random_programs_over_rows(machine):
    for seed in range(10 * machine, 10 * machine + 10):
        program, point = random_program(seed, inputs=5, length=20)
        weights = [ag.Value(x) for x in point[:3]]
        rows = np.random.default_rng(seed).normal(size=(1 + 7 * seed % 75, 2)).tolist()

        def f(row, program=program, weights=weights):
            return program([*weights, *row])

        assert_same(ag.jit(f).mean(rows), ag.mean(map(f, rows)), weights)
        assert_allclose(ag.jit(f).map(rows), [f(row).data for row in rows], 1e-11, 1e-13)


def layered_program(seed):
    """Layers of alike statements, wired regularly or at random, so that nodes fall into groups."""
    rng = random.Random(seed)
    weights = [ag.Value(rng.uniform(-1, 1)) for _ in range(150)]

    def program(row):
        rng, layers = random.Random(seed), [row, weights[:9]]

        def run_of(source, n):
            start, step = rng.randrange(len(source)), rng.choice([1, 1, 1, -1, 2, 0])
            regular = [source[(start + i * step) % len(source)] for i in range(n)]
            return regular if rng.random() < 0.7 else rng.choices(source, k=n)

        for _ in range(4):
            width = rng.choice([1, 2, 4, 5, 9, 17])
            if rng.random() < 0.5:
                xs = rng.choice(layers) + rng.choice([[], [], [0.5], rng.choice(layers)])
                matrix = run_of(weights, width * len(xs))
                sums = [ag.dot(matrix[i::width], xs, weights[i]) for i in range(width)]
                layers.append([ag.tanh(z) for z in sums])
            else:
                statement = rng.choice(list(STATEMENTS.values()))
                operands = [run_of(rng.choice(layers), width) for _ in range(3)]
                layers.append(list(map(statement, *operands)))
        return sum(x * x for layer in layers[2:] for x in layer) + weights[0]

    return program, weights


def test_layered_programs(machine):
    for seed in range(12 * machine, 12 * machine + 12):
        program, weights = layered_program(seed)
        rows = np.random.default_rng(seed).normal(size=(35, 6)).tolist()
        fast, first = ag.jit(program), [ag.Value(x) for x in rows[0]]
        assert_same(fast(first), program(first), first + weights, err_msg=f"seed {seed}")
        assert_same(fast.mean(rows), ag.mean(map(program, rows)), weights, err_msg=f"seed {seed}")


def test_training_layered_programs(machine):
    for seed in range(100 + 6 * machine, 106 + 6 * machine):
        rows, results = np.random.default_rng(seed).normal(size=(23, 6)), []
        for jit in (False, True):
            program, weights = layered_program(seed)
            history = ag.fit(
                program,
                rows,
                rows[:, 0],
                loss=lambda out, y: ag.log1p((out - y) ** 2),
                optimizer=nn.SGD(weights[5:], 0.01, weight_decay=0.1),
                epochs=1,
                batch_size=[1, 2, 10][seed % 3],
                seed=seed,
                jit=jit,
            )
            results.append([*history.losses, *(w.data for w in weights)])
        assert_allclose(*results, 1e-10, 1e-12, err_msg=f"seed {seed}")


def test_a_long_simulation(machine):
    def swing(angle, speed, gravity):
        for _ in range(120):
            speed = speed - 0.02 * gravity * ag.sin(angle)
            angle = angle + 0.02 * speed
        return angle

    leaves = [ag.Value(x) for x in (2.8, 0.1, 9.81)]
    assert_same(ag.jit(swing)(*leaves), swing(*leaves), leaves)
    starts = np.linspace(-3, 3, 11).tolist()
    of_start = ag.jit(lambda angle: swing(angle, *leaves[1:]))
    assert_same(of_start.mean(starts), ag.mean(swing(a, *leaves[1:]) for a in starts), leaves)


BRANCHES = [
    lambda x: ag.sqrt(ag.relu(x)),
    lambda x: ag.where(x > 0, ag.log(x), x),
    lambda x: ag.where(x <= 0, 2 * x, ag.sqrt(x)),
    lambda x: ag.maximum(-1 / (x * x), 1 + x),
    lambda x: ag.minimum(ag.exp(1000 * x), 5.0),
    lambda x: ag.sqrt(x * x) ** 2,
    lambda x: ag.cos(ag.sqrt(x)),
    lambda x: ag.where((x > 0) & (x < 2) | (x == -1), ag.sqrt(x + 1), x),
    lambda x: ag.where((x >= 1) ^ (x != 0), x * x, -x) + (x > 0) * x,
]


@pytest.mark.parametrize("f", BRANCHES)
def test_a_branch_not_taken_passes_nothing(f):
    fast, shift = ag.jit(f), ag.Value(0)
    for number in (-2, -1, 0, 1, 4):
        x = ag.Value(number)
        assert_same(fast(x), f(x), [x])
    for rows in ([-2, 1, 4], [-2, -1, 0, 1]):
        eager = ag.mean(f(x + shift) for x in rows)
        assert_same(ag.jit(lambda x: f(x + shift)).mean(rows), eager, [shift])


def test_a_branch_not_taken_also_cuts_off_what_is_outside():
    x, w = ag.Value(-1), ag.Value(1)
    assert ag.gradients(ag.sqrt(ag.jit(ag.relu)(x)), [x]) == [0]
    assert ag.gradients(ag.jit(lambda a, b: ag.where(a < 0, a, b))(x, ag.sqrt(x)), [x]) == [1]
    dead = ag.jit(lambda row: ag.relu(w * row))
    assert ag.gradients(ag.sqrt(dead.mean([-1, -2])), [w]) == [0]
    assert ag.gradients(dead.mean([-1, 3]), [w]) == [1.5]


@pytest.mark.parametrize("f", BRANCHES[:5] + BRANCHES[7:])
def test_grad_inside_a_compiled_function_follows_each_input_s_branch(f):
    for derivative in (ag.grad(f), ag.grad(ag.grad(f)), lambda x: ag.jvp(f, x, 1.0)[1]):
        fast = ag.jit(derivative)
        for number in (-2, 4, 0.5, -0.5):
            x = ag.Value(number)
            assert_same(fast(x), derivative(x), [x], err_msg=str(number))


def test_random_programs_with_their_own_derivative_inside():
    for seed in range(15):
        program, point = random_program(seed)

        def f(xs, program=program):
            return ag.dot(ag.grad(program)(xs), xs)

        fast = ag.jit(f)
        for sign in (1, -1):
            leaves = [ag.Value(sign * x) for x in point]
            assert_same(fast(leaves), f(leaves), leaves, rtol=1e-9, atol=1e-11)


def test_cross_entropy_keeps_a_tiny_loss():
    losses = ag.jit(nn.cross_entropy).map([[50, 0, 0], [1000, 0, 0], [3, 3, 3]], [0, 1, 2])
    assert_allclose(losses, [2 * np.exp(-50), 1000, np.log(3)], rtol=1e-15)
