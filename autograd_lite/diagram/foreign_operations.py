"""Which operation another engine's node is, going by its sign and its numbers."""

import re
from collections.abc import Callable, Sequence
from math import nan
from typing import Any

from autograd_lite.diagram.checking import agree
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.value import Value

_BINARY = ("add", "mul", "sub", "div", "pow")
_UNARY = ("neg", "exp", "log", "tanh", "sigmoid", "relu", "sqrt", "sin", "cos", "abs")
_SIGNS: dict[str, tuple[str, ...]] = {
    "+": ("add",),
    "-": ("sub", "neg"),
    "*": ("mul",),
    "/": ("div",),
    "ln": ("log",),
}
_SIGNS |= {"**": ("pow",), "^": ("pow",), "σ": ("sigmoid",), "": _BINARY + _UNARY}
_EXPONENTS = (2.0, -1.0, 3.0, 0.5, -0.5, -2.0, 4.0)


def as_operation(
    sign: str, data: float, operands: list[Value], slopes: tuple[float, ...], has_order: bool
) -> Value:
    """A node with this result, by the operation that fits it and any `slopes` that it kept."""
    fitting = []
    for op, parents in _readings(sign, operands, has_order):
        numbers = [parent.data for parent in parents]
        with quietly():
            if agree(op.forward(*numbers), data):
                fitting.append(Value(data, None, op, parents, op.partials(*numbers, data)))
    for copy in fitting:
        if slopes and all(map(agree, slopes, copy.local_grads)):
            return copy
    # One number can come about in two ways: as 2 + 2 or 2 × 2, or as a − b or b − a when a = b.
    meanings = {frozenset(zip(c.parents, c.local_grads, strict=True)) for c in fitting}
    numbers = [operand.data for operand in operands]
    is_chance = not sign and (data in numbers or (len(numbers) == 1 and data.is_integer()))
    # At a kink, as relu has at 0, courses differ on the slope.
    is_choice = numbers == [0] and sign.lower() in ("relu", "abs") and operands[0].grad != 0
    if len(meanings) == 1 and not is_chance and not is_choice:
        return fitting[0]
    slopes = slopes or (nan,) * len(operands)
    unknown = ops.Op("unknown", sign or "op", _always(data), _always(slopes))
    return Value(data, None, unknown, tuple(operands), slopes)


def _readings(
    sign: str, operands: Sequence[Value], has_order: bool
) -> list[tuple[ops.Op, tuple[Value, ...]]]:
    """The operations that a node with this sign could be, each with its operands in order."""
    first, last = operands[0], operands[-1]
    names = _SIGNS.get(sign, (sign.lower(),))
    if len(operands) == 2:
        orders = [(first, last)] if has_order else [(first, last), (last, first)]
        return [(ops.TABLE[name], pair) for name in names if name in _BINARY for pair in orders]
    if len(operands) > 2:
        return [(ops.total, tuple(operands))] if "add" in names else []
    readings: list[tuple[ops.Op, tuple[Value, ...]]] = []
    readings += [(ops.TABLE[name], (first,)) for name in names if name in _UNARY]
    if not has_order:  # a set holds the x of x * x only once
        readings += [(ops.TABLE[name], (first, first)) for name in names if name in _BINARY]
    stated = re.fullmatch(r"(?:\*\*|\^|pow) ?(-?\d+\.?\d*(e-?\d+)?)", sign)
    exponents = [float(stated[1])] if stated else _EXPONENTS if "pow" in names else ()
    return readings + [(ops.power, (first, Value(k, None, ops.constant))) for k in exponents]


def _always(answer: Any) -> Callable[..., Any]:
    return lambda *_: answer
