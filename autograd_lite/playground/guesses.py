"""Shapes for a formula's new names, chosen so that the formula fits together."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from autograd_lite.engine.records import Shape
from autograd_lite.engine.rows import shape_of
from autograd_lite.formula import Formula, FormulaError
from autograd_lite.playground.inputs import MOST_ENTRIES, MOST_WORK, starting_value

MOST_TRIES = 60


def known_names(formula: Formula, names: Iterable[str]) -> set[str]:
    """The names into which a new one may split, as Wx does: these, and any leading capital."""
    capitals = {name[0] for name in formula.places if name[0].isupper()}
    own = {*formula.places, *(statement.name for statement in formula.statements)}
    return {*names, *capitals} - own


def complete(
    formula: Formula,
    roles: Mapping[str, str],
    values: Mapping[str, Any],
    earlier: Mapping[str, Any],
) -> dict[str, Any]:
    """A value for every input: its own from `values`, or else one whose shape fits the formula.

    A name's `earlier` value, from another formula, is tried first. If no shapes fit, the result
    is those that got furthest, so that the error which is marked is the student's own.
    """
    given = {name: values[name] for name in roles if name in values}
    if len(given) == len(roles):
        return given
    likely = [given.get(name, earlier.get(name, 0)) for name in roles]
    sizes = sorted({size for value in likely for size in shape_of(value)})
    has_arrays = any(map(shape_of, given.values())) or set(roles.values()) != {"number"}
    choices = {}
    for name, role in roles.items():
        if name in given:
            choices[name] = [given[name]]
        else:
            guesses = _guesses(name, role, sizes or [2], has_arrays)
            choices[name] = [earlier[name], *guesses] if name in earlier else guesses
    values, fits = _search(formula, choices)
    if fits:
        return values
    numbers = {name: [given.get(name, starting_value(name, ()))] for name in roles}
    plain, fits = _search(formula, numbers)
    return plain if fits else values


def _guesses(name: str, role: str, sizes: list[int], has_arrays: bool) -> list[Any]:
    """Values to try, the likeliest first. By custom, a capital letter is a matrix."""
    if role == "class":
        return [0]
    vectors: list[Shape] = [(size,) for size in sizes]
    matrices: list[Shape] = list(product(sizes, sizes))
    if not has_arrays:
        shapes = [(), *vectors]
    elif role == "matrix" or name[0].isupper():
        shapes = [*matrices, *vectors, ()]
    else:
        shapes = [*vectors, (), *matrices]
    return [starting_value(name, shape) for shape in shapes if math.prod(shape) <= MOST_ENTRIES]


def _search(formula: Formula, choices: Mapping[str, list[Any]]) -> tuple[dict[str, Any], bool]:
    """The first choices that fit, or else those that got furthest, and whether they fit.

    It counts like an odometer, but turns no name that comes after the line with the error.
    """
    names = list(choices)
    picks = dict.fromkeys(names, 0)
    furthest, best = -1, {}
    for _ in range(MOST_TRIES):
        values = {name: choices[name][picks[name]] for name in names}
        try:
            formula.build(values, MOST_WORK)
            return values, True
        except FormulaError as error:
            end = next((s.end for s in formula.statements if s.end >= error.end), error.end)
            if error.start > furthest:
                furthest, best = error.start, values
        seen = [name for name in names if formula.places[name].start < end]
        turnable = [name for name in seen if picks[name] + 1 < len(choices[name])]
        if not turnable:
            break
        picks[turnable[-1]] += 1
        picks |= dict.fromkeys(names[names.index(turnable[-1]) + 1 :], 0)
    return best, False
