"""A different problem for each student, from the teacher's own formula."""

import random
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from math import isfinite, prod
from typing import Any

from autograd_lite.backprop.expressions import MOST_ROWS
from autograd_lite.backprop.numbers import show_shape
from autograd_lite.backprop.steps import Step
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.calculus.graph import is_on_kink
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.rows import flatten, nested, shape_of
from autograd_lite.engine.value import Value
from autograd_lite.formula import Formula
from autograd_lite.practice.diagnosis import MOST_EDGES, MOST_STEPS
from autograd_lite.practice.exercises import Exercise
from autograd_lite.practice.fairness import coincidences
from autograd_lite.practice.mistakes import is_product
from autograd_lite.practice.places import links
from autograd_lite.practice.recipes import pick

_MOST_DRAWS = 500  # for one sheet
_MOST_CANDIDATES = 20
_MOST_SCREENED = 4
_NEARLY_ZERO = 1e-12
_FLAT = 0.05  # a smaller slope has only one digit left at two decimals
_LABEL = re.compile(r"(y|t|label|target)(_?\d+|_true)?", re.I)
_LOSS = re.compile(r"[LJEC]|loss|cost", re.I)
_SAMPLES = {"class": "0", "vector": '"[1; 2]"', "matrix": '"[1 2; 3 4]"'}


class Variations:
    """A formula at other inputs: near the examples and of the same sign, or else small.

    The inputs named in `keep` stay at their examples, and so do the `labels`, which are found
    here. Unless `ask` says otherwise, the gradients of all inputs but the labels are asked for.
    """

    def __init__(
        self,
        text: str,
        examples: Mapping[str, str],
        keep: Collection[str] = (),
        ask: Sequence[str] = (),
    ) -> None:
        self.formula, self.examples, constants = _formula_and_examples(text, examples)
        self.roles = self.formula.inputs(self.examples)
        if not self.roles:
            raise ValueError("the formula has no inputs to vary: use names, as in x*y + x")
        for name in keep:
            if name not in self.examples:
                raise ValueError(
                    f"to keep {name} fixed, it must be an input with a value, as in {name}=1"
                )
        with quietly():
            graph = self.formula.build(dict.fromkeys(self.roles, 1.0) | self.examples)
        walk = Walkthrough(graph.root)
        _require_small(walk)
        used = [name for name in self.roles if walk.by_line.get(graph.inputs[name])]
        self.labels = [name for name in self.roles if self._is_label(name, walk)]
        self.varied = [name for name in self.roles if name not in (*keep, *constants, *self.labels)]
        if not self.varied:
            raise ValueError("every input is kept fixed, so the sheets would all be the same")
        self.asked = Exercise(graph.root, ask or [n for n in used if n not in self.labels]).asked

    def problems(self, seeds: Sequence[str]) -> list[Exercise]:
        """A different problem for each seed."""
        for fineness in (1, 2, 10, 100, 1000):
            choices = [
                near for name in self.varied for near in _near(self.examples.get(name), fineness)
            ]
            if prod(map(len, choices)) >= 4 * len(seeds):
                break
        chosen: dict[tuple[float, ...], Exercise] = {}
        taken: set[tuple[str, ...]] = set()
        for seed in seeds:
            rng = random.Random(f"formula {seed}")
            draws = (tuple(pick(rng, options) for options in choices) for _ in range(_MOST_DRAWS))
            with quietly():
                best = self._best((numbers for numbers in draws if numbers not in chosen), taken)
            if best is None:
                raise ValueError(
                    f"only {len(chosen)} of {len(seeds)} sets of inputs were found that give "
                    "finite numbers and gradients that are mostly not zero, away from any kink: "
                    "give example values that do, such as x=0.5"
                )
            chosen[best] = Exercise.of_formula(self.formula, self._values(best), self.asked)
            taken.add(_as_written(chosen[best]))
        return list(chosen.values())

    def _best(
        self, draws: Iterator[tuple[float, ...]], taken: Collection[tuple[str, ...]]
    ) -> tuple[float, ...] | None:
        """Prefer numbers with no drawback, and then those that tell mistakes apart."""
        rated = ((self._drawbacks(numbers, taken), numbers) for numbers in draws)
        valid = islice(((n, numbers) for n, numbers in rated if n is not None), _MOST_CANDIDATES)
        flaws: dict[tuple[float, ...], tuple[int, int]] = {}
        for drawbacks, numbers in valid:
            flaws[numbers] = (drawbacks, 0 if drawbacks else coincidences(self._build, numbers))
            if flaws[numbers] == (0, 0) or sum(not n for n, _ in flaws.values()) == _MOST_SCREENED:
                break
        return min(flaws, key=flaws.__getitem__, default=None)

    def _drawbacks(
        self, numbers: Sequence[float], taken: Collection[tuple[str, ...]]
    ) -> int | None:
        """How many things are amiss with these numbers, or None if they will not do at all."""
        values = self._values(numbers)
        if any(_is_symmetric(values[name]) for name in self.varied):
            return None
        problem = Exercise(self._build(numbers), self.asked)
        steps = problem.walk.steps
        answers = [x for target in problem.targets for x in target.gradients(problem.walk)]
        is_finite = all(isfinite(step.node.data) and isfinite(step.after) for step in steps)
        if (
            not is_finite
            or 2 * answers.count(0) > len(answers)
            or any(map(_rests_on_rounding, steps))
        ):
            return None
        # A dead unit in an array is part of the lesson. Among numbers, a 0 ends the working early.
        finals = (
            step.after for step in steps if step.final and (step.after or not step.parent.entry)
        )
        extremes = sum(not 5e-3 < abs(gradient) < 1e4 for gradient in finals)
        saturated = sum(s.node.op in (ops.sigmoid, ops.tanh) and s.local < _FLAT for s in steps)
        return extremes + saturated + (_as_written(problem) in taken)

    def _values(self, numbers: Sequence[float]) -> dict[str, Any]:
        values, remaining = dict.fromkeys(self.roles, 1.0) | self.examples, iter(numbers)
        for name in self.varied:
            shape = shape_of(values[name])
            values[name] = nested(list(islice(remaining, prod(shape))), shape)
        return values

    def _build(self, numbers: Sequence[float]) -> Value:
        return self.formula.build(self._values(numbers)).root

    def _is_label(self, name: str, walk: Walkthrough) -> bool:
        """Whether the input is a class, or a 0, 1 or −1 that a loss compares its output with."""
        if self.roles[name] == "class":
            return True
        leaf = walk.by_line.get(name)
        if leaf is None or not set(leaf.values) <= {-1, 0, 1}:
            return False
        is_loss = _LOSS.fullmatch(walk.names[walk.root]) or not set(self.roles) <= {"x", "y", "z"}
        has_the_name = bool(is_loss and _LABEL.fullmatch(name))
        # The y of (1 − y) log(1 − p).
        entries = set(leaf.entries)
        complements = {s.node for s in walk.steps if s.parent in entries and s.node.op is ops.sub}
        products = (s.node for s in walk.steps if s.parent in complements and is_product(s))
        has_the_use = any(p.op in (ops.log, ops.softplus) for n in products for p in n.parents)
        signs = (has_the_name, has_the_use)
        return any(signs) if name in self.examples else all(signs)


def _as_written(problem: Exercise) -> tuple[str, ...]:
    """The answers to three digits, as one student would copy them from another."""
    return tuple(f"{x:.3g}" for target in problem.targets for x in target.gradients(problem.walk))


def _is_symmetric(value: Any) -> bool:
    """Whether it is a matrix that equals its transpose, and so would hide a missing one."""
    is_matrix = len(shape_of(value)) == 2 and len(value) > 1
    return is_matrix and value == list(map(list, zip(*value, strict=True)))


def _formula_and_examples(
    text: str, typed: Mapping[str, str]
) -> tuple[Formula, dict[str, Any], list[str]]:
    """The formula without lines such as k = 3, which become examples, and which of those stay.

    They vary only if the formula has no other inputs, as in a file that holds a whole problem.
    """
    formula = Formula(text)
    roles = formula.inputs(typed)
    for name, role in roles.items():
        if role != "number" and name not in typed:
            raise ValueError(f"give an example of the {role} {name}, as in {name}={_SAMPLES[role]}")
    with quietly():
        inputs = formula.build(dict.fromkeys(roles, 1.0) | dict(typed)).inputs
    defined = [line.name for line in formula.statements]
    literals = [name for name in inputs if name not in roles and defined[:-1].count(name) == 1]
    examples = {name: leaf.data for name, leaf in inputs.items() if name in (*typed, *literals)}
    lines = [line.text for line in formula.statements if line.name not in literals]
    return Formula("; ".join(lines)) if literals else formula, examples, literals if roles else []


def _require_small(walk: Walkthrough) -> None:
    if len(walk.steps) > MOST_EDGES or len(links(walk.steps)) > MOST_STEPS:
        raise ValueError(f"a worksheet's formula has at most {MOST_STEPS} backward steps")
    for quantity in walk.by_line.quantities:
        if max(quantity.shape, default=1) > MOST_ROWS:
            raise ValueError(
                f"an array on a worksheet has at most {MOST_ROWS} rows and columns, "
                f"but {quantity.label} is {show_shape(quantity.shape)}"
            )


def _near(example: Any, fineness: int) -> list[list[float]]:
    """For each entry, the numbers within a few units of its last place, in 1/`fineness` units."""
    entries = flatten(example or 0.0)
    if not all(map(isfinite, entries)):
        raise ValueError(f"an example value is a finite number, not {example}")
    centres = [Decimal(f"{entry:.2g}").normalize() for entry in entries]
    units = {c: Decimal(10) ** min(int(c.as_tuple().exponent), 0) for c in centres if c}
    reach = (4 if len(entries) == 1 else 2) * fineness  # an array has combinations to spare
    choices = []
    for centre in centres:
        unit = units.get(centre, max(units.values(), default=Decimal(1)))
        grid = (centre + unit * k / fineness for k in range(-reach, reach + 1))
        # A lone factor of 1 would hide whether it was multiplied by.
        dull = (0, 1, -1) if len(entries) == 1 else (0,)
        choices.append([float(x) for x in grid if x not in dull and x * centre >= 0])
    return choices


def _rests_on_rounding(step: Step) -> bool:
    """Whether paper and floats may differ: at a kink, or on a number that is 0 but for rounding."""
    numbers = (step.node.data, step.local, step.after)
    return is_on_kink(step.node, _NEARLY_ZERO) or any(0 < abs(x) < _NEARLY_ZERO for x in numbers)
