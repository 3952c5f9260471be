"""`from_formula`: the graph of a formula. Python's parser finds its shape; nothing is ever run."""

import ast
import math
import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import reduce
from itertools import pairwise
from typing import Any

from autograd_lite.engine import functions, ops
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.functions import apply
from autograd_lite.engine.value import Scalar, Value
from autograd_lite.formula.tokens import Token, plain, statements

MOST_DEPTH = 1_000

_ONE_OPERAND = "abs cos exp log log1p relu sigmoid sin softplus sqrt tan tanh".split()  # noqa: SIM905


def _power(base: Scalar, exponent: Scalar) -> Any:
    return apply(ops.pow if isinstance(exponent, Value) else ops.power, base, exponent)


def _running(op: ops.Op) -> Callable[..., Any]:
    return lambda *operands: apply(op, *operands)


# Each function, with the fewest and the most operands that it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int, float]] = {
    **{name: (_running(ops.TABLE[name]), 1, 1) for name in _ONE_OPERAND},
    "leaky_relu": (functions.leaky_relu, 1, 2),
    "logsumexp": (_running(ops.logsumexp), 1, math.inf),
    "max": (lambda *xs: reduce(functions.maximum, xs), 2, math.inf),
    "min": (lambda *xs: reduce(functions.minimum, xs), 2, math.inf),
    "pow": (_power, 2, 2),
}
ALIASES = {
    "ln": "log",
    "σ": "sigmoid",
    "sigma": "sigmoid",
    "√": "sqrt",
    "maximum": "max",
    "minimum": "min",
}
CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e, "inf": math.inf, "∞": math.inf}
CONSTANTS["nan"] = math.nan

# A product without a sign, as in 2x, is handed to the parser as @, which binds as * does.
_OPERATORS = {ast.Add: ops.add, ast.Sub: ops.sub, ast.Mult: ops.mul, ast.Div: ops.div}
_OPERATORS[ast.MatMult] = ops.mul
_FOR_PYTHON = {"name": "_", "number": "_", "open": "(", "close": ")", "unsigned": "@"}


def from_formula(formula: str, /, **values: Scalar | str) -> Value:
    """The labelled graph of a formula at these values. The last statement is the output.

    >>> f = from_formula("q = x + y; f = q*z", x=-2, y=5, z=-4)
    >>> f.label, f.data
    ('f', -12.0)
    >>> from_formula("2x² − ln(x)", x=1).data
    2.0
    """
    if not isinstance(formula, str):
        raise TypeError(f'a formula is text, such as "x*y + 1", not {type(formula).__name__}')
    found = statements(formula)
    if not found:
        raise ValueError("the formula is empty: write one such as x*y + 1")
    known = {plain(name): _input(plain(name), value) for name, value in values.items()}
    unread = set(known)
    for statement in found:
        name, tokens = _split(statement)
        if name is None and statement is not found[-1]:
            raise tokens[0].error("each statement but the last needs a name, as in q = x + y")
        unread.difference_update(token.text for token in tokens)
        if name in unread:
            raise statement[0].error(f"the formula works out {name}, so give it no value")
        worked_out = _evaluate(tokens, known)
        result = worked_out if isinstance(worked_out, Value) else Value(worked_out)
        if result in set(known.values()):
            if name is None and result.parents:
                return result
            result = +result  # a second name needs a node of its own
        result.label = name or ("f" if "f" not in known else "out")
        known[result.label] = result
    return result


def input_names(formula: str) -> list[str]:
    """The names that need a value, in order of appearance.

    >>> input_names("q = sin(y) + pi*x; f = q*y")
    ['y', 'x']
    """
    needed: dict[str, None] = {}
    defined = set(CONSTANTS)
    for statement in statements(formula):
        name, tokens = _split(statement)
        for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
            if token.kind == "name" and token.text not in defined and following.text != "(":
                needed[token.text] = None
        defined.add(name or "")
    return list(needed)


def read_number(text: str) -> float:
    """A number as people type it.

    >>> read_number("−4"), read_number("1/2"), read_number("3×10⁻²")
    (-4.0, 0.5, 0.03)
    """
    found = statements(text)
    if len(found) != 1:
        raise ValueError(f"expected one number, but got {text!r}")
    for token in found[0]:
        if token.kind == "name" and token.text not in CONSTANTS and not _function_name(token):
            raise token.error("expected a number, such as -4, 0.25 or 1/2")
    result: float = _evaluate(found[0], {})
    return result


def _input(name: str, value: object) -> Value:
    if isinstance(value, Value):
        return value
    try:
        number = read_number(value) if isinstance(value, str) else as_float(value)
    except ValueError as error:
        raise ValueError(f"the value of {name}: {error}") from None
    if number is None:
        raise TypeError(f"the value of {name} must be a number, not {type(value).__name__}")
    return Value(number, name)


def _split(statement: list[Token]) -> tuple[str | None, list[Token]]:
    """The name that a statement defines, if any, and its expression."""
    kinds = [token.kind for token in statement]
    if "equals" not in kinds:
        return None, statement
    at = kinds.index("equals")
    has_arguments = kinds[1] == "open" if at > 1 else False
    if has_arguments and kinds[at - 1] == "close" and not _function_name(statement[0]):
        kinds[1:at] = [kind for kind in kinds[2 : at - 1] if kind not in ("name", "comma")]
    if kinds[:2] != ["name", "equals"]:
        raise statement[0].error("the left of = is one name, as in q = x + y")
    if len(kinds) == 2:
        raise statement[at].error("nothing follows =")
    return statement[0].text, statement[at + 1 :]


def _parse(tokens: list[Token]) -> tuple[ast.expr, dict[int, Token]]:
    """The syntax tree, and the token on each line of what was parsed."""
    spelt = tokens[:1]
    for before, token in pairwise(tokens):
        if token.kind == "comma" and before.kind == "number" and not _has_call(tokens):
            raise token.error("write numbers with a point and no commas, as in 1.5 or 1500")
        if before.kind in ("number", "name", "close") and token.kind in ("number", "name", "open"):
            if before.kind == "name" and token.text == "(":
                pass
            elif before.kind == "name" and _function_name(before) and token.kind != "open":
                raise before.error(f"a function needs brackets, as in {before.text}(x)")
            elif token.kind == "number" or (before.kind, token.kind) == ("name", "open"):
                raise token.error("an operator such as * is missing")
            else:
                spelt.append(token._replace(kind="unsigned"))
        spelt.append(token)
    for token in spelt:
        if token.kind in ("equals", "end"):
            raise token.error("a statement has one =; separate statements with ;")
    # With a token to a line, a line number says which token a node or an error is at.
    lines = [_FOR_PYTHON.get(token.kind, token.text.replace("^", "**")) for token in spelt]
    on_line = dict(enumerate([spelt[0], *spelt, spelt[-1]], 1))
    try:
        return ast.parse("\n".join(["(", *lines, ")"]), mode="eval").body, on_line
    except SyntaxError as error:
        raise on_line[error.lineno or 1].error("a number or a name is missing") from None
    except (RecursionError, MemoryError):
        raise _too_deep(tokens[0]) from None


def _has_call(tokens: list[Token]) -> bool:
    return any(a.kind == "name" and b.text == "(" for a, b in pairwise(tokens))


def _too_deep(token: Token) -> ValueError:
    return token.error(f"one statement chains at most {MOST_DEPTH:,} operations, so split it")


def _evaluate(tokens: list[Token], known: Mapping[str, Value]) -> Any:
    """The expression's node, or its float if it has only numbers. No recursion: sums run long."""
    tree, on_line = _parse(tokens)
    order, waiting = [], [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        if depth > MOST_DEPTH:
            raise _too_deep(tokens[0])
        action, operands = _meaning(node, on_line, known)
        order.append((node, action, operands))
        waiting += [(operand, depth + 1) for operand in operands]
    results: dict[ast.expr, Any] = {}
    for node, action, operands in reversed(order):  # left to right, operands first
        results[node] = action(*(results[operand] for operand in operands))
    return results[tree]


def _meaning(
    node: ast.expr, on_line: Mapping[int, Token], known: Mapping[str, Value]
) -> tuple[Callable[..., Any], list[ast.expr]]:
    """What to do at a node of the tree, and to which operands. Only arithmetic has a meaning."""
    token = on_line[node.lineno]
    match node:
        case ast.Name():
            return lambda: _look_up(token, known), []
        case ast.UnaryOp(ast.USub(), operand):
            return _running(ops.neg), [operand]
        case ast.UnaryOp(ast.UAdd(), operand):
            return lambda x: x, [operand]
        case ast.BinOp(ast.Name() as base, ast.Pow(), exponent) if (
            on_line[base.lineno].text == "e" and "e" not in known
        ):
            return functions.exp, [exponent]
        case ast.BinOp(base, ast.Pow(), exponent):
            return _power, [base, exponent]
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            if isinstance(operator, ast.MatMult) and left.lineno == node.lineno:
                _require_one_reading(left, on_line)
            return _running(_OPERATORS[type(operator)]), [left, right]
        case ast.Call(ast.Name(), operands, []):
            return _function(token, len(operands), known), operands
        case ast.Tuple([first, *_]):
            comma = on_line[(first.end_lineno or 1) + 1]
            raise comma.error("a comma separates a function's operands; write 1.5 with a point")
    raise token.error("a number or a name is missing")


def _require_one_reading(left: ast.expr, on_line: Mapping[int, Token]) -> None:
    """Refuse 1/2x and e^2x, which people read in two ways. `left` is what comes before the x."""
    last, factor = on_line[left.end_lineno or 1], on_line[(left.end_lineno or 1) + 1]
    if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Div):
        raise factor.error("this can be read two ways: write (a/b)*c or a/(b*c)")
    signs = [on_line.get((left.end_lineno or 1) - k, last).text for k in (1, 2)]
    is_exponent = signs[0] in ("^", "**") or (signs[0] == "-" and signs[1] in ("^", "**"))
    if is_exponent and last.start + len(last.text) == factor.start:
        raise factor.error("this can be read two ways: write a^b * c or a^(b*c)")


def _function_name(token: Token) -> str | None:
    name = token.text.lower() if token.text.isascii() else token.text  # Σ is not σ
    name = ALIASES.get(name, name)
    return name if name in FUNCTIONS else None


def _function(token: Token, count: int, known: Mapping[str, Value]) -> Callable[..., Any]:
    name = _function_name(token)
    if token.text in known or token.text in CONSTANTS:
        raise token.error(f"{token.text} is a number, so to multiply write {token.text}*(…)")
    if name is None:
        hint = f"there are {', '.join(sorted(FUNCTIONS))}"
        if base := re.fullmatch(r"log_?(\d+)", token.text.lower()):
            hint = f"write log(x)/log({base[1]})"
        elif near := get_close_matches(token.text.lower(), FUNCTIONS, 1):
            hint = f"did you mean {near[0]}?"
        raise token.error(f"unknown function {token.text} ({hint})")
    function, fewest, most = FUNCTIONS[name]
    if not fewest <= count <= most:
        takes = fewest if fewest == most else f"{fewest} or {'more' if most == math.inf else most}"
        raise token.error(f"{token.text} takes {takes} operand(s), but has {count}")
    return function


def _look_up(token: Token, known: Mapping[str, Value]) -> Scalar:
    name = token.text
    if token.kind == "number":
        return float(name)
    if name in known or name in CONSTANTS:
        return known[name] if name in known else CONSTANTS[name]
    if _function_name(token) and name not in ("σ", "sigma"):
        raise token.error(f"a function needs brackets, as in {name}(x)")
    if all(letter in known or letter in CONSTANTS for letter in name):
        hint = f"for a product, write {'*'.join(name)}"
    elif near := [other for other in known if other.lower() == name.lower()]:
        hint = f"did you mean {near[0]}?"
    else:
        hint = f"give it one, as in {name}=2"
    raise token.error(f"{name} has no value ({hint})")
