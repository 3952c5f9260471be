"""Sums as a person writes them. The engine adds two numbers at a time, and a person adds a list."""

from collections import Counter
from collections.abc import Sequence

from autograd_lite.backprop.terms import Term, count_uses
from autograd_lite.engine import ops

_SUMS = {ops.add, ops.sub, ops.total, ops.identity}


def join_sums(terms: Sequence[Term]) -> None:
    """Make each run such as a + b − c one `ops.add`, with a sign for each operand."""
    uses = count_uses(terms)
    sums = [term for term in terms if term.operation in _SUMS and term.operands]
    joined: set[Term] = set()
    for term in reversed(sums):
        if term not in joined:
            signed = _whole_arrays(_signed_parts(term, uses, joined), term)
            term.signs, term.operands = zip(*signed, strict=True)
            term.operation = ops.add


def _signed_parts(whole: Term, uses: Counter[Term], joined: set[Term]) -> list[tuple[float, Term]]:
    """What a sum adds up, from left to right. The partial sums on the way go into `joined`."""
    parts: list[tuple[float, Term]] = []
    waiting = [(1.0, whole)]
    while waiting:
        sign, term = waiting.pop()
        is_nameless = not term.label and uses[term] == 1 and term.shape == whole.shape
        is_first = not parts and sign > 0
        if term is whole or (is_nameless and _needs_no_brackets(term, is_first)):
            joined.add(term)
            *others, last = term.operands
            waiting.append((-sign if term.operation in (ops.sub, ops.neg) else sign, last))
            if others and _is_zero(others[0]):  # Python's `sum` starts from 0
                del others[0]
            waiting += [(sign, operand) for operand in reversed(others)]
        else:
            parts.append((sign, term))
    return parts


def _is_zero(term: Term) -> bool:
    return not term.shape and not term.label and term.is_constant and term.values[0] == 0


def _needs_no_brackets(term: Term, is_first: bool) -> bool:
    """Whether it is a minus sign, the start of the sum, or a sum over the entries of a row."""
    if term.operation not in _SUMS or not term.operands:
        return term.operation is ops.neg
    return is_first or (term.operation is not ops.sub and term.operands[-1].operation == "entry")


def _whole_arrays(parts: list[tuple[float, Term]], whole: Term) -> list[tuple[float, Term]]:
    """The parts, with sum(v) for v_1 + v_2 + v_3 if those are all of v's entries."""
    picks: dict[tuple[float, Term], list[Term]] = {}
    for sign, part in parts:
        if part.operation == "entry" and not part.label and not whole.shape:
            picks.setdefault((sign, part.operands[0]), []).append(part)
    instead: dict[tuple[float, Term], Term | None] = {}
    for (sign, array), entries in picks.items():
        if len(entries) > 1 and sorted(e.key for e in entries) == [*range(len(array.values))]:
            instead |= {(sign, entry): None for entry in entries}
            instead[sign, entries[0]] = Term("sum", (), (), (), operands=[array])
    return [(sign, kept) for sign, part in parts if (kept := instead.get((sign, part), part))]
