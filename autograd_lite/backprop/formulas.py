"""A line's formula, in symbols and with its operands' numbers put in."""

from collections.abc import Callable, Mapping
from functools import cached_property
from math import prod, sqrt
from typing import Any

from autograd_lite.backprop.expressions import (
    Expr,
    call,
    entry,
    expr,
    grid,
    matrix,
    name,
    number,
    signed_sum,
    transposed,
    words,
)
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.backprop.spelling import EXTREMES, spell
from autograd_lite.backprop.terms import Term
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.shapes import entry_label, position
from autograd_lite.engine.value import Value, lift, record
from autograd_lite.engine.walks import operands_first

EVERYTHING = (slice(None),)  # the index of `array(A)`, which is A under another name


class Formulas:
    """Writes terms down as far as the quantities in `shown`."""

    def __init__(self, shown: Mapping[Term, Quantity]) -> None:
        self.shown = shown
        self._symbols: dict[Term, Expr] = {}

    @cached_property
    def only_logged(self) -> set[Term]:
        """The softmaxes of which nothing is used but the logarithm, of all or of single entries."""
        terms = operands_first([*self.shown][-1], lambda term: term.operands)
        used: set[Term] = set()  # for something else
        for term in reversed(terms):
            if term.operation is not ops.log and (term.operation != "entry" or term in used):
                used.update(term.operands)
        return {term for term in terms if term.operation == "softmax" and term not in used}

    def symbols(self, term: Term) -> Expr:
        """The term's name if it has one, and otherwise its formula."""
        if term not in self._symbols:
            quantity = self.shown.get(term)
            self._symbols[term] = name(quantity.label) if quantity else self.formula(term)
        return self._symbols[term]

    def formula(self, term: Term) -> Expr:
        """W x + b."""
        array = self.shown.get(term.operands[0]) if term.operation == "entry" else None
        if array and array.label.isalnum():
            return name(entry_label(array.label, array.shape, term.key))
        return _written(term, self.symbols, "mul")

    def substituted(self, term: Term) -> Expr:
        """The formula with numbers for its names."""

        def numbers(operand: Term) -> Expr:
            if operand in self.shown or operand.operation in ("entry", "index"):
                written = matrix(operand.values, operand.shape)
            else:
                written = self.substituted(operand)
            is_beside_rows = len(operand.shape) == 1 and len(term.shape) == 2
            is_entrywise = isinstance(term.operation, ops.Op)
            return transposed(written) if is_beside_rows and is_entrywise else written

        return _written(term, numbers, "times")


def stand_in(term: Term) -> Value:
    """A node that does to single numbers what this term does, from which to read its rule."""
    if not term.shape:
        return term.node
    assert isinstance(term.operation, ops.Op)
    given = [part.values for part in term.operands]
    at = 0
    if term.operation in EXTREMES:  # their rule speaks of a tie if there is one
        ties = [sum(x[k % len(x)] == out for x in given) for k, out in enumerate(term.values)]
        at = ties.index(max(ties))
    operands = tuple(
        (lift if part.is_constant and not part.shape else Value)(values[at % len(values)])
        for part, values in zip(term.operands, given, strict=True)
    )
    with quietly():
        return record(term.operation, operands)


def _index_text(key: tuple[Any, ...]) -> Expr:
    """An index as it is typed in Python, such as [0, 1:3]."""

    def part_text(part: Any) -> str:
        if isinstance(part, slice):
            ends = [part.start, part.stop] + ([] if part.step is None else [part.step])
            return ":".join("" if end is None else str(end) for end in ends)
        return f"[{', '.join(map(part_text, part))}]" if isinstance(part, list) else f"{part:g}"

    return expr("vector", expr("list", *(words(part_text(part)) for part in key)))


def _constant(value: float) -> Expr:
    """A plain number. Attention divides by √d, which is a float by the time that it gets here."""
    is_root = 1 < value < 100 and not value.is_integer() and value == sqrt(round(value**2))
    return expr("sqrt", float(round(value**2))) if is_root else number(value)


def _written(term: Term, write: Callable[[Term], Expr], times: str) -> Expr:
    operation, operands = term.operation, term.operands
    if not operands:
        return _constant(term.values[0])
    if operation is ops.add:
        return signed_sum(len(operands), lambda k: (term.signs[k], write(operands[k])))
    if operation is ops.mul and term.shape:
        first, second = sorted(operands, key=lambda operand: bool(operand.shape))
        return expr("hadamard" if first.shape else "scaled", write(first), write(second))
    if isinstance(operation, ops.Op):
        return spell(stand_in(term), lambda k: write(operands[k]), times)
    if operation == "stack":
        if len(operands) == prod(term.shape) and not operands[0].shape:
            return grid(term.shape, lambda k: write(operands[k]))
        return grid(term.shape[:1], lambda k: transposed(write(operands[k])))
    parts = [write(operand) for operand in operands]
    match operation:
        case "index" if term.key == EVERYTHING:
            return parts[0]
        case "entry":
            return entry(parts[0], position(operands[0].shape, term.key))
        case "index":
            return expr("index of", parts[0], _index_text(term.key))
        case "transpose":
            return transposed(parts[0])
        case "matmul" if term.shape or len(operands[0].shape) == 2:
            return expr(
                "product", *(parts[0].parts if parts[0].kind == "product" else parts[:1]), parts[1]
            )
        case "matmul" if operands[0] is operands[1]:
            return expr("power", expr("norm", parts[0]), 2)
        case "matmul":
            return expr("inner", *parts)
    return call(operation, *parts)
