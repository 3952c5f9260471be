"""`exercise`: a seeded problem in backprop by hand, with its solution and its marking."""

import random
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from itertools import count
from math import isfinite, prod
from numbers import Integral

from autograd_lite.backprop.equations import Equations
from autograd_lite.backprop.names import node_names
from autograd_lite.backprop.steps import Step, backprop_steps, final_gradients
from autograd_lite.calculus.graph import is_on_kink
from autograd_lite.diagram.drawing import Picture, draw
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.formula.parser import CONSTANTS, from_formula, input_names
from autograd_lite.practice.checking import Answers, Report, check
from autograd_lite.practice.diagnosis import MOST_STEPS
from autograd_lite.practice.fairness import asked_for, coincidences
from autograd_lite.practice.recipes import KINDS, formula_builder, pick
from autograd_lite.typeset.document import Document, Figure, Paragraph, Piece, Row
from autograd_lite.typeset.explanation import explain

_TRIES_PER_STRUCTURE = 12
_TRIES_PER_VARIATION = 30
_CRUMB = 1e-12


class Exercise:
    """A graph, `root`, and the labels whose gradients are `asked` for. It displays its question."""

    def __init__(self, root: Value) -> None:
        self.root = root
        self.equations = Equations(node_names(topological_order(root)))
        self.asked = [self.equations.names[node] for node in asked_for(root)]

    def question(self) -> Document:
        """The formulas, the numbers and what to find. A notebook also shows the graph."""
        return Document([*self.statement().blocks, Figure(lambda: self.picture().svg())])

    def picture(self, show: str = "blanks") -> Picture:
        """The graph, with blanks to fill in or as `draw` shows it."""
        return draw(self.root, show=show)

    def statement(self) -> Document:
        """The question without its picture."""
        equations, output = self.equations, self.equations.name(self.root)
        nodes = [node for node in equations.names if node.op is not ops.constant]
        asked: list[Piece] = []
        for node in asked_for(self.root):
            asked += [", " if asked else " with respect to ", equations.name(node)]
        return Document(
            [
                Paragraph("Let"),
                Row([equations.definition(node) for node in nodes if node.parents]),
                Paragraph("where"),
                Row([equations.definition(node) for node in nodes if not node.parents]),
                Paragraph("By backprop, find the derivative of ", output, *asked, "."),
            ]
        )

    def solution(self) -> Document:
        """The worked solution."""
        return explain(self.root, limit=None)

    def check(self, answers: Answers) -> Report:
        """Mark the answers. All of `asked` are needed; other nodes' gradients are optional."""
        return check(self.root, answers, required=self.asked)

    def __repr__(self) -> str:
        return repr(self.question())

    def _repr_markdown_(self) -> str:
        return self.question().markdown()


def exercise(kind: str, seed: int | str) -> Exercise:
    """A "chain", "fan-out", "neuron" or "dnn" problem, the same for a seed on every machine.

    The seed is a whole number or text, such as a student's ID. The numbers are such that no known
    mistake gives the right answers.

    >>> problem = exercise("fan-out", seed=7)
    >>> problem.asked
    ['x', 'y', 'z']
    >>> problem.check({"x": 1}).ok
    False
    """
    if kind not in KINDS:
        raise ValueError(f"the kinds of exercise are {', '.join(KINDS)}, but got {kind!r}")
    dice, (structure, is_pleasant) = _dice(kind, seed), KINDS[kind]
    while True:
        build, choices = structure(dice)
        for _ in range(_TRIES_PER_STRUCTURE):
            numbers = [pick(dice, options) for options in choices]
            with quietly():
                root = build(numbers)
            if all(map(is_pleasant, backprop_steps(root))) and not coincidences(build, numbers):
                return Exercise(root)


def exercises(kind: str, seed: int) -> Iterator[tuple[str, Exercise]]:
    """Exercises that all differ, each with its own seed: "7-1", "7-2", ... for the seed 7."""
    seen = set()
    for k in count(1):
        problem = exercise(kind, f"{seed}-{k}")
        if (question := str(problem)) not in seen:
            seen.add(question)
            yield f"{seed}-{k}", problem


def variations(
    formula: str,
    examples: Mapping[str, float | str],
    how_many: int,
    seed: int,
    keep: Collection[str] = (),
) -> list[Exercise]:
    """The formula at different inputs: near the examples and of the same sign, or small.

    It prefers gradients of a moderate size, and then numbers that tell mistakes apart. The inputs
    named in `keep` stay at their examples.
    """
    names = input_names(formula) + [name for name in examples if name in CONSTANTS]
    build = formula_builder(formula, names)
    if not names:
        raise ValueError("the formula has no inputs to vary: use names, as in x*y + x")
    with quietly():
        example = from_formula(formula, **(dict.fromkeys(names, 1.0) | dict(examples)))
    if len(backprop_steps(example)) > MOST_STEPS:
        raise ValueError(f"a worksheet's formula has at most {MOST_STEPS} backward steps")
    given = {node.label: node.data for node in asked_for(example) if node.label in examples}
    for name in keep:
        if name not in given:
            raise ValueError(
                f"to keep {name} fixed, it must be an input with a value, as in {name}=1"
            )
    if set(names).issubset(keep):
        raise ValueError("every input is kept fixed, so the sheets would all be the same")
    for fineness in (1, 2, 10, 100, 1000):
        choices = [[given[n]] if n in keep else _near(given.get(n), fineness) for n in names]
        if prod(map(len, choices)) >= 4 * how_many:
            break
    dice, flaws = _dice("formula", seed), {}
    for _ in range(_TRIES_PER_VARIATION * how_many + 200):
        numbers = tuple(pick(dice, options) for options in choices)
        with quietly():
            if numbers not in flaws and _is_worth_setting(root := build(numbers)):
                extremes = sum(not 1e-3 < abs(step.after) < 1e4 for step in backprop_steps(root))
                flaws[numbers] = (extremes, coincidences(build, numbers))
        if len(flaws) >= 5 * how_many + 50 or list(flaws.values()).count((0, 0)) == how_many:
            break
    if len(flaws) < how_many:
        raise ValueError(
            f"only {len(flaws)} of {how_many} sets of inputs were found that give finite numbers "
            "and gradients that are mostly not zero, away from any kink: "
            "give example values that do, such as x=0.5"
        )
    return [Exercise(build(numbers)) for numbers in sorted(flaws, key=flaws.__getitem__)[:how_many]]


def _dice(kind: str, seed: object) -> random.Random:
    if not isinstance(seed, (Integral, str)):
        raise TypeError(f"a seed is a whole number or text, not {seed!r}")
    return random.Random(f"{kind} {seed}")


def _near(example: float | None, fineness: int) -> list[float]:
    """Numbers within four units of the example's last place, in steps of 1/`fineness` units."""
    if example is not None and not isfinite(example):
        raise ValueError(f"an example value is a finite number, not {example}")
    centre = Decimal(f"{example or 0:.2g}").normalize()
    unit = Decimal(10) ** min(int(centre.as_tuple().exponent), 0)
    grid = (centre + unit * k / fineness for k in range(-4 * fineness, 4 * fineness + 1))
    return [float(number) for number in grid if number and number * centre >= 0]


def _is_worth_setting(root: Value) -> bool:
    steps = backprop_steps(root)
    gradients = final_gradients(root, steps)
    zeros = [abs(gradients[node]) < _CRUMB for node in asked_for(root)]
    is_finite = all(isfinite(step.node.data) and isfinite(step.after) for step in steps)
    return is_finite and 2 * sum(zeros) <= len(zeros) and not any(map(_rests_on_rounding, steps))


def _rests_on_rounding(step: Step) -> bool:
    """Whether paper and floats may differ: at a kink, or on a number that is 0 but for rounding."""
    numbers = (step.node.data, step.local, step.after)
    return is_on_kink(step.node, _CRUMB) or any(0 < abs(number) < _CRUMB for number in numbers)
