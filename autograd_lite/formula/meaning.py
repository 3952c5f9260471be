"""What each part of an expression means, now that the shapes of its operands are known."""

import math
from collections.abc import Mapping
from typing import Any

from autograd_lite.engine import functions, ops, shapes
from autograd_lite.engine.arrays import Array, as_array
from autograd_lite.engine.rows import is_row
from autograd_lite.formula.errors import TWO_WAYS, Span
from autograd_lite.formula.functions import (
    CONSTANTS,
    FUNCTIONS,
    function_name,
    norm,
    squared_norm,
    unknown_function,
)
from autograd_lite.formula.names import no_value
from autograd_lite.formula.spelling import plain
from autograd_lite.formula.terms import Term, entrywise, misfit, product, raised, transposed
from autograd_lite.formula.trees import Tree

Known = Mapping[str, Term]


def plan(expression: Tree, known: Known) -> Term:
    """The term that works out an expression from the known names."""
    terms: dict[Tree, Term] = {}
    parts = expression.walk()
    # The T of W^T and the e of e^x may be no operands at all, so their power looks them up.
    deferred = {operand for tree in parts for operand in _deferred(tree, known)}
    for tree in parts:
        if tree.kind == "power":
            terms[tree] = _power(tree, terms, known)
        elif tree not in deferred:
            terms[tree] = _term(tree, [terms[operand] for operand in tree.operands], known)
    whole = expression.ungrouped()
    if whole.kind == "transpose" or whole.is_raised_to_t():
        # Notes write x = [1, 2]^T to fit a column on one line, but here [1, 2] is one already.
        turned = whole.operands[0]
        if turned.kind == "array" and len(terms[turned].shape) == 1:
            return terms[turned]
    return terms[expression]


def _deferred(tree: Tree, known: Known) -> list[Tree]:
    found = tree.operands[1].walk() if tree.is_raised_to_t() else []
    return [*found, *tree.operands[0].walk()] if _is_exp(tree, known) else found


def _is_exp(tree: Tree, known: Known) -> bool:
    base = tree.operands[0].ungrouped() if tree.kind == "power" else None
    return bool(base and base.kind == "name" and base.token.text == "e" and "e" not in known)


def _term(tree: Tree, operands: list[Term], known: Known) -> Term:
    span, sign = tree.span, tree.token.text
    match tree.kind, operands:
        case "number", []:
            return Term(span, lambda: float(sign))
        case "name" | "name before brackets", []:
            return _look_up(tree, known)
        case "sign", [a] if sign == "-":
            return entrywise(span, ops.neg, a)
        case "sign" | "group", [a]:
            return _retyped(span, a)
        case "sum", [a, b]:
            return entrywise(span, ops.add if sign == "+" else ops.sub, a, b)
        case "product", [a, b]:
            return _product(tree, a, b)
        case "transpose", [a]:
            if sign == "'" and not a.shape:
                raise misfit(span, (a,), "' transposes an array, and does not differentiate")
            if tree.operands[0].kind == "number":  # a bold 1 is a vector of ones
                raise misfit(span, (a,), "a transpose takes an array. For 1ᵀv, write sum(v)")
            return transposed(span, a)
        case "absolute", [a]:
            if a.shape:
                inside = a.span.text
                raise span.error(f"{a}, so {TWO_WAYS}", f"abs({inside})", f"‖{inside}‖")
            return entrywise(span, ops.abs, a)
        case "norm", [a]:
            return _norm(tree, a)
        case "index", [a, *indices]:
            return _index(tree, a, indices)
        case "call", _:
            return _call(tree, operands, known)
    return _written_out(tree, operands)


def _retyped(span: Span, term: Term) -> Term:
    """The same result, as it is spelt at another place."""
    return Term(span, lambda same: same, (term,), term.shape, is_row=term.is_row)


def _look_up(tree: Tree, known: Known) -> Term:
    name, span = tree.token.text, tree.span
    if tree.kind == "name before brackets":
        if name not in known and name not in CONSTANTS:
            raise unknown_function(tree.token)
        if name not in known or not known[name].shape:
            cause = f"{name} is a number, so to multiply write {name}*(…)"
            raise span.error(cause).offering(f"{span.text}*")
    if name in known:
        return _retyped(span, known[name])
    if name in CONSTANTS:
        return Term(span, lambda: CONSTANTS[name])
    raise no_value(tree.token, known)


def _product(tree: Tree, a: Term, b: Term) -> Term:
    span, sign = tree.span, tree.token.text
    if sign in ("/", "./"):
        return entrywise(span, ops.div, a, b)
    left, right = a.span.text, b.span.text
    if not sign and not b.shape and _ends_in_callee(tree.operands[0]):  # MATLAB's v(1)
        index = f"{left}[…], which counts from 0"
        raise span.error(f"{a}: for an entry write {index}, and for a product {left}*{right}")
    if sign in ("⊙", ".*") or not (a.shape and b.shape):
        return entrywise(span, ops.mul, a, b)
    are_vectors = len(a.shape) == len(b.shape) == 1
    if are_vectors and sign in ("", "×"):
        readings = f"{left}·{right}", f"{left} ⊙ {right}"
        raise span.error(f"{a} and {b}, so {TWO_WAYS}, as a number or entry by entry", *readings)
    if sign == "*":
        if are_vectors or shapes.of_product(a.shape, b.shape, a.is_row) is None:
            return entrywise(span, ops.mul, a, b)
        cause = f"{a} and {b}, so {TWO_WAYS}, as a matrix product or entry by entry"
        raise span.error(cause, f"{left} @ {right}", f"{left} ⊙ {right}")
    if tree.operands[0].kind == "product" and tree.operands[0].token.text == "⊙":
        first, second = (operand.span for operand in tree.operands[0].operands)
        rest = span.typed[a.span.end : span.end]
        raise span.error(TWO_WAYS, f"({left}){rest}", f"{first.text} ⊙ ({second.text}{rest})")
    return product(span, a, b)


def _ends_in_callee(tree: Tree) -> bool:
    while tree.kind in ("product", "sign"):
        tree = tree.operands[-1]
    return tree.kind == "name before brackets"


def _power(tree: Tree, terms: Mapping[Tree, Term], known: Known) -> Term:
    span, sign = tree.span, tree.token.text
    lower, upper = tree.operands
    base = terms.get(lower)  # none for e^x
    if base and base.shape and tree.is_raised_to_t():
        return transposed(span, base)
    exponent = terms.get(upper) or plan(upper, known)
    if sign == "^":
        _refuse_matrix_power(tree, base, exponent)
    if base is None:
        return entrywise(span, ops.exp, exponent)
    if _is_two(upper.ungrouped()) and lower.kind == "norm" and lower.token.text != "_1":
        return squared_norm(span, terms[lower.operands[0]])
    return raised(span, base, exponent)


def _is_two(tree: Tree) -> bool:
    return tree.kind == "number" and float(tree.token.text) == 2


def _refuse_matrix_power(tree: Tree, base: Term | None, exponent: Term) -> None:
    """W^2 may be W W, and W^-1 an inverse. NumPy's ** and MATLAB's .^ have one meaning."""
    lower, upper = (operand.span.text for operand in tree.operands)
    upper = plain(upper).lstrip("^")  # as typed, it may be a superscript
    inner = tree.operands[1].ungrouped()
    is_negative = inner.kind == "sign" and inner.token.text == "-"
    if base and len(base.shape) == 2 and is_negative:
        cause = f"{base}, and a formula has no inverse. For the power of each entry"
        raise tree.span.error(cause, f"{lower}.^{upper}")
    for term in (base, exponent):
        if term and len(term.shape) == 2 and term.shape[0] == term.shape[1] > 1:
            readings = [f"{lower}.^{upper}" if base else f"exp({upper})"]
            if base and _is_two(inner):
                readings = [f"({lower} ⊙ {lower})", f"({lower} @ {lower})"]
            cause = f"{term}, so {TWO_WAYS}, entry by entry or as a power of the matrix"
            raise tree.span.error(cause, *readings)


def _norm(tree: Tree, a: Term) -> Term:
    span, which = tree.span, tree.token.text
    if len(a.shape) == 2 and min(a.shape) > 1 and which in ("_1", "_2"):
        reading = f"sum(abs({a.span.text}))" if which == "_1" else f"‖{a.span.text}‖_F"
        raise span.error(f"{a}, so {TWO_WAYS}. For the norm of its entries", reading)
    if which == "_1" and a.shape:
        return Term(span, functions.total, (entrywise(span, ops.abs, a),), work=a.size)
    return norm(span, a)


def _index(tree: Tree, a: Term, indices: list[Term]) -> Term:
    span, base = tree.span, a.span.text
    brackets = span.typed[a.span.end : span.end].strip()
    if not a.shape:
        cause = f"{a}, so an index must be part of the name, as in x_1. For a product"
        raise span.error(cause, f"{base}*{brackets}")
    if any(index.shape for index in indices):
        cause = "an index is one whole number. For a product"
        raise span.error(cause, f"{base} @ {brackets}")
    if not 1 <= len(indices) <= len(a.shape):
        raise misfit(span, (a,), f"here it has {len(indices)} indices")
    shape = a.shape[len(indices) :]
    return Term(span, lambda array, *key: array[key], (a, *indices), shape, a.shape[-1])


def _call(tree: Tree, operands: list[Term], known: Known) -> Term:
    typed, span = tree.token.text, tree.token.span
    name = function_name(typed) or ""
    reduces = name in ("sum", "mean", "norm") and any(operand.shape for operand in operands)
    if typed in known and not reduces:
        raise span.error(f"{typed} has a value, so to multiply write {typed}*(…)")
    plan_call, fewest, most = FUNCTIONS[name]
    if not fewest <= len(operands) <= most:
        takes = fewest if fewest == most else f"{fewest} or {most if most < math.inf else 'more'}"
        raise span.error(f"{typed} takes {takes} operand(s), but has {len(operands)}")
    are_arrays = [bool(operand.shape) for operand in operands]
    if span.follows(".") and typed in ("max", "min") and are_arrays == [True, False]:
        cause = "in Python this number is an axis. To compare each entry with it"
        raise span.error(cause, f"{typed}imum")
    if typed == "binary_cross_entropy" and (span.follows("F.") or span.follows("functional.")):
        cause = "PyTorch's takes a probability p, and this one takes a logit"
        raise span.error(
            f"{cause}: write -(y log(p) + (1 - y) log(1 - p)), or pass the logit to {name}"
        )
    return _retyped(tree.span, plan_call(tree.span, *operands))


def _written_out(tree: Tree, parts: list[Term]) -> Term:
    """[a, b], [[a, b], [c, d]], [a, b; c, d], or two vectors end to end as [h; x]."""
    span, size = tree.span, sum(part.size for part in parts)
    if tree.kind == "row" and len(parts) == 1:
        return parts[0]
    is_nested = tree.kind == "array" and all(map(_is_row, tree.operands))
    if is_nested or (tree.kind == "rows" and any(map(_is_row, tree.operands))):
        for row in parts:
            if len(row.shape) > 1:
                raise row.span.error("an array is a vector or a matrix, and has no third axis")
            if row.size != parts[0].size:
                cause = f"the first row has {parts[0].size} entries, but this one has {row.size}"
                raise row.span.error(cause)
        if len(parts) == 1 and not is_nested:
            return transposed(span, parts[0])
        return Term(span, _matrix, tuple(parts), (len(parts), parts[0].size), size)
    for part in parts:
        if len(part.shape) > (1 if tree.kind == "rows" else 0):
            raise misfit(part.span, (part,), "an entry is a number. [a; b] joins two vectors")
    return Term(span, _vector, tuple(parts), (size,), size)


def _is_row(tree: Tree) -> bool:
    if tree.kind == "row":
        return len(tree.operands) > 1 or tree.operands[0].kind == "array"
    return tree.kind in ("array", "group") and tree.token.text == "["


def _vector(*parts: Any) -> Array:
    return as_array([entry for part in parts for entry in (part if is_row(part) else [part])])


def _matrix(*rows: Any) -> Array:
    return as_array([list(row) if is_row(row) else [row] for row in rows])
