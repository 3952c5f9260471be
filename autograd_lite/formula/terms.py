"""Operations that are planned but not yet done, and the shapes that they will have.

Planning first means that a formula whose shapes do not fit, or which asks for too much work, is
refused before a single node is made.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

from autograd_lite.engine import ops, shapes
from autograd_lite.engine.arrays import Array, matmul
from autograd_lite.engine.functions import apply
from autograd_lite.engine.records import Shape
from autograd_lite.engine.value import Value
from autograd_lite.formula.errors import FormulaError, Span, shorten

MOST_WORK = 2_000_000


@dataclass(eq=False)
class Term:
    """`compute(*operands)`, typed at `span`. Its `work` is the nodes and edges that it makes."""

    span: Span
    compute: Callable[..., Any]
    operands: tuple[Term, ...] = ()
    shape: Shape = ()
    work: int = 0
    is_row: bool = False  # a transposed vector, as in `Array`

    @property
    def size(self) -> int:
        """How many entries it has."""
        return prod(self.shape)

    def __str__(self) -> str:
        kind = f"a row of {self.size}" if self.is_row else shapes.in_words(self.shape)
        return f"{shorten(self.span.text)} is {kind}"


def work_out(terms: Collection[Term], most_work: int) -> dict[Term, Any]:
    """Do the planned operations in order, unless they would make too many nodes and edges."""
    work = sum(term.work for term in terms)
    if work > most_work:
        raise max(terms, key=lambda term: term.work).span.error(
            f"this formula needs about {work:,} nodes and edges, and the limit is {most_work:,}, "
            "so use smaller arrays"
        )
    results: dict[Term, Any] = {}
    for term in terms:
        try:
            results[term] = term.compute(*(results[operand] for operand in term.operands))
        except (ValueError, IndexError, TypeError) as error:
            # The engine's own refusals, such as a class or an index that is out of range.
            raise term.span.error(str(error)) from None
    return results


def misfit(span: Span, terms: tuple[Term, ...], rule: str, *replacements: str) -> FormulaError:
    """The error for shapes that do not fit, in the words that the user typed."""
    return span.error(f"{' and '.join(map(str, terms))}, but {rule}", *replacements)


def entrywise(span: Span, compute: ops.Op | Callable[..., Any], *operands: Term) -> Term:
    """An operation on numbers, or on each entry. A vector goes beside each row of a matrix."""
    widest = max(operands, key=lambda term: len(term.shape))
    for term in operands:
        if term.shape not in ((), widest.shape, widest.shape[1:]):
            pair = tuple(other for other in operands if other in (term, widest))
            rule = "entry by entry the shapes must be the same, or a vector as long as each row"
            raise misfit(span, pair, rule)
    run = partial(apply, compute) if isinstance(compute, ops.Op) else compute
    work = widest.size * (1 + len(operands))
    return Term(span, run, operands, widest.shape, work, any(term.is_row for term in operands))


def raised(span: Span, base: Term, exponent: Term) -> Term:
    """A power of a number, or of each entry."""
    return entrywise(span, _power, base, exponent)


def _power(base: Any, exponent: Any) -> Any:
    # A constant exponent has a simpler rule, which also holds for a negative base.
    return apply(ops.pow if isinstance(exponent, (Value, Array)) else ops.power, base, exponent)


def product(span: Span, a: Term, b: Term) -> Term:
    """The matrix product. Of two vectors it is a number, and with a number it only scales."""
    if not (a.shape and b.shape):
        return entrywise(span, ops.mul, a, b)
    shape = shapes.of_product(a.shape, b.shape, a.is_row)
    if shape is None:
        advice = ", which goes on the right of a matrix" if len(a.shape) < len(b.shape) else ""
        raise misfit(span, (a, b), shapes.why_no_product(a.shape, b.shape) + advice)
    work = prod(shape) * (1 + 2 * b.shape[0])
    return Term(span, matmul, (a, b), shape, work, a.is_row and bool(shape))


def transposed(span: Span, a: Term) -> Term:
    """The transpose. That of a vector is a row, and a number is its own."""
    if not a.shape:
        return a
    shape = shapes.of_transpose(a.shape, a.is_row)
    return Term(span, lambda array: array.T, (a,), shape, a.size, is_row=len(a.shape) == 1)
