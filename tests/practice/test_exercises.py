import random
from collections import Counter

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite.practice.matrix_recipes import MATRIX_KINDS
from autograd_lite.practice.recipes import SCALAR_KINDS
from tests.practice.students import Student


def backward(root, local=lambda node, k: node.local_grads[k], combine=lambda old, new: old + new):
    """Backprop written apart from the library's, with room for a mistake."""
    order = ag.topological_order(root)
    gradients = dict.fromkeys(order, 0.0) | {root: 1.0}
    for node in reversed(order):
        for k, parent in enumerate(node.parents):
            gradients[parent] = combine(gradients[parent], gradients[node] * local(node, k))
    return {node.label: gradients[node] for node in order if node.label}


def wrong_answers(problem):
    """The answers under each of four mistakes, where it applies."""
    order = ag.topological_order(problem.root)
    uses = Counter(parent for node in order for parent in node.parents)
    if max(uses.values()) > 1 and "b" not in problem.asked:
        yield backward(problem.root, combine=lambda old, new: new)
    for names, slope in [
        (("sub",) if "x" in problem.asked else (), lambda node, k: 1),
        (("mul",), lambda node, k: node.parents[k].data),
        (("tanh", "sigmoid"), lambda node, k: 1),
    ]:
        if any(node.op.name in names for node in order):
            yield backward(
                problem.root,
                lambda node, k: slope(node, k) if node.op.name in names else node.local_grads[k],  # noqa: B023
            )


@pytest.mark.parametrize("kind", SCALAR_KINDS)
def test_two_hundred_seeds_are_valid_and_distinct(kind):
    problems = [ag.exercise(kind, seed) for seed in range(200)]
    assert len({str(problem) for problem in problems}) == 200
    assert len({str(problem).split("where")[0] for problem in problems}) >= 6
    for problem in problems:
        right = backward(problem.root)
        assert problem.check(right).ok
        assert all(abs(right[label]) > 1e-3 for label in problem.asked)
        for wrong in wrong_answers(problem):
            assert not all(abs(wrong[x] / right[x] - 1) <= 0.01 for x in problem.asked)
        if kind in ("chain", "fan-out"):
            assert all(4 * number % 1 == 0 and abs(number) <= 100 for number in right.values())
            edges = [step.parent for step in ag.backprop_steps(problem.root)]
            assert (len(set(edges)) < len(edges)) == (kind == "fan-out")


def test_a_seed_always_gives_the_same_exercise():
    assert " ".join(str(ag.exercise("fan-out", "7-1").question()).split()) == (
        "Let p = x - y q = p / x r = q · y s = x - r f = s · z where x = 2 y = -6 z = -2 "
        "By backprop, find the derivative of f with respect to x, y, z."
    )


def test_question_solution_and_marks():
    problem = ag.exercise("fan-out", "7-1")
    assert "<img" in problem.question()._repr_markdown_()
    assert str(problem.solution()).endswith("∂f/∂x = 16    ∂f/∂y = 14    ∂f/∂z = 26")
    assert problem.check({"x": 16, "y": 14, "z": 26}).ok
    partial = problem.check({"x": 16})
    assert (partial.ok, partial["x"].correct, partial["y"].claimed) == (False, True, None)


def test_bad_kind_and_seed():
    with pytest.raises(ValueError, match="chain, fan-out, neuron, dnn"):
        ag.exercise("fanout", 1)
    with pytest.raises(TypeError, match="seed"):
        ag.exercise("chain", None)


@pytest.mark.parametrize("kind", ["neuron", "dnn"])
def test_no_unit_is_too_saturated_for_four_digits(kind):
    nodes = [
        node for seed in range(20) for node in ag.topological_order(ag.exercise(kind, seed).root)
    ]
    assert min(n.local_grads[0] for n in nodes if n.op.name in ("sigmoid", "tanh")) >= 0.03


@pytest.mark.parametrize("kind", MATRIX_KINDS)
def test_problems_by_line_differ_and_suit_a_pencil(kind):
    problems = [ag.exercise(kind, seed) for seed in range(30)]
    assert len(set(map(str, problems))) == 30
    for problem in problems:
        right = Student(random.Random(0)).sit(problem)
        assert all(verdict.correct for verdict in problem.check(right).verdicts.values())
        numbers = np.concatenate([np.ravel(answer) for answer in right.values()])
        assert np.abs(numbers).max() < 150
        assert kind == "softmax" or not (numbers % 1).any()
        assert len(ag.backprop_steps(problem.root, level="line")) <= 16


def test_a_question_defines_its_functions():
    assert "σ(t) = 1/(1 + exp(−t))" in str(ag.exercise("neuron", 3))
    assert "relu(t) = max(0, t)" in str(ag.exercise("matrix", 3))
