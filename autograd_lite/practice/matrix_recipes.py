"""Each exercise by line: its formulas, what its numbers may be, and what makes them pleasant.

A seed must always give the same problem, so nothing here may change what is drawn or accepted.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from autograd_lite.engine.rows import flatten, nested
from autograd_lite.formula import Formula
from autograd_lite.practice.recipes import pick

Numbers = Mapping[str, Sequence[float]]  # the entries of each input and each line

_SMALL = (-2, -1, 0, 1, 2)
_NOT_ZERO = (-3, -2, -1, 1, 2, 3)
_HALVES = (-1, -0.5, 0, 0.5, 1)


class MatrixKind(NamedTuple):
    """`inputs` has each one's shape and what its entries may be, or None if it is one-hot."""

    formulas: Sequence[str]
    inputs: Mapping[str, tuple[tuple[int, ...], Sequence[float] | None]]
    asked: Sequence[str]
    is_pleasant: Callable[[Numbers, Numbers], bool]  # given the values and the gradients


def matrix_problem(kind: str, rng: random.Random) -> tuple[Formula, dict[str, Any]]:
    """A formula of this kind, and pleasant values for its inputs."""
    formulas, inputs, _, is_pleasant = MATRIX_KINDS[kind]
    formula = Formula(pick(rng, formulas))
    while True:
        values = {name: _draw(rng, shape, options) for name, (shape, options) in inputs.items()}
        graph = formula.build(values)
        graph.root.backward()
        named = [*graph.inputs.values(), *graph.lines]
        data = {str(item.label): flatten(item.data) for item in named}
        if is_pleasant(data, {str(item.label): flatten(item.grad) for item in named}):
            return formula, values


def _draw(rng: random.Random, shape: tuple[int, ...], options: Sequence[float] | None) -> Any:
    if options is None:
        hot = pick(rng, range(shape[0]))
        return [int(k == hot) for k in range(shape[0])]
    while True:
        entries = [pick(rng, options) for _ in range(prod(shape))]
        # A lost transpose must show, and so must one entry of a vector taken for another.
        if len(shape) == 2 and shape[0] == shape[1]:
            n = shape[0]
            if all(entries[i * n + j] != entries[j * n + i] for i in range(n) for j in range(i)):
                return nested(entries, shape)
        elif len(shape) == 2 or len(set(entries)) == len(entries):
            return nested(entries, shape)


def _has_one_dead_unit(*layers: Sequence[float]) -> bool:
    sums = [z for layer in layers for z in layer]
    return 0 not in sums and sum(z < 0 for z in sums) == 1 and max(sums) <= 9


def _are_from(low: float, high: float, *arrays: Sequence[float]) -> bool:
    return all(low <= abs(number) <= high for entries in arrays for number in entries)


def _matrix_is_pleasant(values: Numbers, gradients: Numbers) -> bool:
    has_small_steps = _are_from(1, 5, values["r"]) and _are_from(2, 24, gradients["h"])
    return _has_one_dead_unit(values["z"]) and has_small_steps


def _softmax_is_pleasant(values: Numbers, gradients: Numbers) -> bool:
    # No probability is near 0 or 1, and nothing cancels, so three decimals are enough.
    is_moderate = _are_from(0.08, 0.9, gradients["z"]) and _are_from(0.1, 2, gradients["x"])
    return len(set(values["z"])) == 3 and _are_from(0, 2, values["z"]) and is_moderate


def _rnn_is_pleasant(values: Numbers, gradients: Numbers) -> bool:
    is_small = _are_from(2, 6, values["r"]) and _are_from(1, 99, gradients["W"])
    reaches_the_start = _are_from(2, 40, gradients["h1"])
    return _has_one_dead_unit(values["z1"], values["z2"]) and is_small and reaches_the_start


MATRIX_KINDS = {
    "matrix": MatrixKind(
        [
            f"z = W x + b; h = relu(z); r = {error}; L = {loss}"
            for error in ("V h - y", "y - V h")
            for loss in ("‖r‖^2", "‖r‖^2 / 2")
        ],
        {
            "W": ((3, 2), _SMALL),
            "x": ((2,), _NOT_ZERO),
            "b": ((3,), _SMALL),
            "V": ((3, 3), _SMALL),
            "y": ((3,), _NOT_ZERO),
        },
        ["W", "b", "V"],
        _matrix_is_pleasant,
    ),
    "softmax": MatrixKind(
        ["z = W x + b; L = cross_entropy(z, y)"],
        {"W": ((3, 2), _HALVES), "x": ((2,), _NOT_ZERO), "b": ((3,), _HALVES), "y": ((3,), None)},
        ["W", "b", "x"],
        _softmax_is_pleasant,
    ),
    "rnn": MatrixKind(
        [
            "z1 = W h0 + U x1; h1 = relu(z1); z2 = W h1 + U x2; h2 = relu(z2); "
            f"r = {error}; L = {loss}"
            for error in ("v·h2 - y", "y - v·h2")
            for loss in ("r^2", "r^2 / 2")
        ],
        {
            "W": ((2, 2), (-1, 1, 1, 2)),
            "h0": ((2,), (1, 2)),
            "U": ((2, 2), (-1, 0, 1)),
            "x1": ((2,), (1, 2, 3)),
            "x2": ((2,), (-1, 1, 2)),
            "v": ((2,), (-1, 1, 2)),
            "y": ((), (1, 2, 3, 4, 5)),
        },
        ["W", "U", "v"],
        _rnn_is_pleasant,
    ),
}
