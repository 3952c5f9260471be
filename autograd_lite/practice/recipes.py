"""Each exercise on single numbers: its structure, its numbers, and what makes them pleasant.

A seed must always give the same problem, so nothing here may change what is drawn or accepted.
"""

import random
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from autograd_lite.backprop.steps import Step
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value
from autograd_lite.formula import Formula
from autograd_lite.nn.layers import Neuron
from autograd_lite.nn.module import Module
from autograd_lite.practice.fairness import Build, coincidences
from autograd_lite.textbook import ThreeLayerDNN

Item = TypeVar("Item")
Choices = list[Sequence[float]]  # for each number of a problem, what it may be

WHOLE = (-6, -5, -4, -3, -2, -1, 2, 3, 4, 5, 6)
WEIGHTS = tuple(k / 10 for k in range(-9, 10) if abs(k) > 1)
INPUTS = (-2, -1.5, -0.5, 0.5, 1.5, 2)
ACTIVATIONS = ("sigmoid", "tanh")  # with ReLU, a unit is dead or its slope of 1 hides a mistake

_TRIES_PER_STRUCTURE = 12
_RESULTS = "pqrsf"
_JOINS = ("{a} * {b}", "{a} * {b}", "{a} + {b}", "{a} - {b}", "{b} - {a}", "{a} / {b}")
_FORMS = (*_JOINS, *_JOINS, "{a}^2", "{a}^2", "{c} * {a}", "{c} - {a}", "{a} + {c}")
_LOSSES: tuple[Callable[[Value, Value], Value], ...] = (
    lambda h, y: (h - y).named("e") ** 2,
    lambda h, y: 0.5 * ((y - h).named("e") ** 2).named("s"),
    lambda h, y: 1 - (y * h).named("m"),
)


class Kind(NamedTuple):
    """`structure(rng)` gives a way to build a graph; `is_pleasant` judges each of its steps."""

    structure: Callable[[random.Random], tuple[Build, Choices]]
    is_pleasant: Callable[[Step], bool]


def pick(rng: random.Random, items: Sequence[Item]) -> Item:
    """One of the items. Only `random()` is promised to stay the same in every Python."""
    return items[int(rng.random() * len(items))]


def scalar_problem(kind: str, rng: random.Random) -> Value:
    """A graph of this kind whose numbers are pleasant, and tell the mistakes apart."""
    structure, is_pleasant = SCALAR_KINDS[kind]
    while True:
        build, choices = structure(rng)
        for _ in range(_TRIES_PER_STRUCTURE):
            numbers = [pick(rng, options) for options in choices]
            with quietly():
                root = build(numbers)
            if all(map(is_pleasant, Walkthrough(root).steps)) and not coincidences(build, numbers):
                return root


def _arithmetic(rng: random.Random, shared: bool) -> tuple[Build, Choices]:
    """A formula of five operations. With `shared`, some node is used more than once."""
    while True:
        lines = _operations(rng)
        operands = [name for line in lines for name in re.findall("[p-z]", line[1:])]
        inputs = sorted(set(operands).difference(_RESULTS))
        if (
            set(_RESULTS[:-1]) <= set(operands)
            and (len(set(operands)) < len(operands)) == shared
            and inputs[:2] == ["x", "y"]
            and any(re.search(r"[p-z] \* [p-z]", line) for line in lines)
            and any(re.search(r"[*/^]", line) for line in lines[-2:])  # so upstream is not just ±1
        ):
            break
    formula = Formula("; ".join(lines))

    def build(numbers: Sequence[float]) -> Value:
        return formula.build(dict(zip(inputs, numbers, strict=True))).root

    return build, [WHOLE] * len(inputs)


def _operations(rng: random.Random) -> list[str]:
    """A statement for each result, which most often uses the result before it."""
    lines: list[str] = []
    known = ["x", "y", "z"]
    for result in _RESULTS:
        a = pick(rng, [known[-1]] * 2 * len(known) + known) if lines else "x"
        b = pick(rng, [name for name in known if name != a])
        form, c = pick(rng, _FORMS), pick(rng, range(2, 7))
        lines.append(f"{result} = {form.format(a=a, b=b, c=c)}")
        known.append(result)
    return lines


def _neuron(rng: random.Random) -> tuple[Build, Choices]:
    n, has_bias = pick(rng, ((2, True), (3, False), (3, True)))
    activation, loss = pick(rng, ACTIVATIONS), pick(rng, _LOSSES)

    def build(numbers: Sequence[float]) -> Value:
        neuron = Neuron(n, activation, has_bias, seed=0)
        x, y = _load(neuron, numbers)
        inputs = [Value(number, f"x_{j}") for j, number in enumerate(x, 1)]
        return loss(neuron(inputs), Value(y, "y")).named("L")

    return build, [*[WEIGHTS] * (n + has_bias), *[INPUTS] * n, (-1, 1)]


def _dnn(rng: random.Random) -> tuple[Build, Choices]:
    n, activation = pick(rng, (1, 2, 2, 3)), pick(rng, ACTIVATIONS)

    def build(numbers: Sequence[float]) -> Value:
        dnn = ThreeLayerDNN(n, 2, activation, seed=0)
        return dnn.loss(*_load(dnn, numbers))

    return build, [*[WEIGHTS] * (2 * n + 6), *[INPUTS] * n, (-2, -1, 1, 2)]


def _load(model: Module, numbers: Sequence[float]) -> tuple[Sequence[float], float]:
    """Set the parameters from the first numbers. The rest are the inputs, and last the target."""
    parameters = model.parameters()
    for parameter, number in zip(parameters, numbers, strict=False):
        parameter.data = number
    return numbers[len(parameters) : -1], numbers[-1]


def _for_a_pencil(step: Step) -> bool:
    numbers = (step.node.data, step.local, step.contribution, step.after)
    return all(0 < abs(number) <= 100 and 4 * number % 1 == 0 for number in numbers)


def _for_a_calculator(step: Step) -> bool:
    # Nothing tiny and no cancelling, so that working to four digits stays within the 1%.
    is_saturated = step.node.op in (ops.sigmoid, ops.tanh) and step.local < 0.03
    is_large = abs(step.node.data) > 0.05 and abs(step.after) > max(1e-3, abs(step.before) / 4)
    return is_large and not is_saturated


SCALAR_KINDS = {
    "chain": Kind(partial(_arithmetic, shared=False), _for_a_pencil),
    "fan-out": Kind(partial(_arithmetic, shared=True), _for_a_pencil),
    "neuron": Kind(_neuron, _for_a_calculator),
    "dnn": Kind(_dnn, _for_a_calculator),
}
