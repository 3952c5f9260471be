"""The functions that a formula can call, and what each makes of its operands' shapes."""

import math
import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from typing import Any, NamedTuple

from autograd_lite.engine import functions, ops, shapes
from autograd_lite.formula.errors import FormulaError, Span
from autograd_lite.formula.terms import Term, entrywise, misfit, product, raised, transposed
from autograd_lite.formula.tokens import Token
from autograd_lite.nn import losses

CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e, "inf": math.inf, "∞": math.inf}
CONSTANTS["nan"] = math.nan


class Function(NamedTuple):
    """`plan(span, *operands)` gives the `Term` of a call."""

    plan: Callable[..., Term]
    fewest: int = 1
    most: float = 1


def _each(compute: ops.Op | Callable[..., Any]) -> Callable[..., Term]:
    return lambda span, *operands: entrywise(span, compute, *operands)


def _over_all(compute: Callable[[Any], Any], span: Span, *operands: Term) -> Term:
    """One number, from one array or from several numbers."""
    if not any(term.shape for term in operands):
        return Term(span, lambda *numbers: compute(numbers), operands, work=1 + len(operands))
    if len(operands) > 1:
        raise misfit(span, operands[:2], "this takes one array, or else only numbers")
    return Term(span, compute, operands, work=1 + operands[0].size)


def _extreme(pick: Callable[..., Any], span: Span, *operands: Term) -> Term:
    if len(operands) > 1:
        return entrywise(span, pick, *operands)
    if operands[0].size < 2:
        raise misfit(span, operands, "this takes 2 or more operands, or a longer array")
    return Term(span, lambda array: pick(*array.entries), operands, work=1 + operands[0].size)


def _softmax(span: Span, z: Term) -> Term:
    if not z.shape:
        raise misfit(span, (z,), "softmax takes a vector, as in softmax([a, b]), or a matrix")
    return Term(span, functions.softmax, (z,), z.shape, 10 * z.size, z.is_row)


def _cross_entropy(span: Span, z: Term, y: Term) -> Term:
    is_batch = len(z.shape) == 2 and not z.is_row
    fitting = [z.shape, z.shape[:1]] if is_batch else [z.shape, (z.size,), (), (1,)]
    if not z.shape or y.shape not in fitting:
        rule = "cross_entropy takes a vector of logits and its class (a number from 0, or one-hot),"
        raise misfit(span, (z, y), f"{rule} or a matrix and a class for each row")
    return Term(span, losses.cross_entropy, (z, y), work=2 * z.size + 4 * y.size)


def _loss(compute: Callable[..., Any], span: Span, output: Term, target: Term) -> Term:
    if output.shape != target.shape and (output.size, target.size) != (1, 1):
        raise misfit(span, (output, target), "each output needs one target")
    return Term(span, compute, (output, target), work=20 * output.size)


def _conv(span: Span, x: Term, kernel: Term) -> Term:
    shape = shapes.of_conv(x.shape, kernel.shape)
    if shape is None:
        rule = "conv takes two vectors or two matrices, of which the second fits inside the first"
        raise misfit(span, (x, kernel), rule)
    return Term(span, functions.conv, (x, kernel), shape, math.prod(shape) * (1 + 2 * kernel.size))


def _outer(span: Span, a: Term, b: Term) -> Term:
    if len(a.shape) != 1 or len(b.shape) != 1:
        raise misfit(span, (a, b), "outer takes two vectors")
    return Term(span, lambda u, v: u @ v.T, (a, b), a.shape + b.shape, 3 * a.size * b.size)


def _square(x: Any) -> Any:
    return functions.apply(ops.power, x, 2.0)


def squared_norm(span: Span, x: Term) -> Term:
    """‖x‖², with no square root on the way, whose slope at 0 would be infinite."""
    if not x.shape:
        return entrywise(span, _square, x)
    if len(x.shape) == 1:
        return product(span, x, x)
    return Term(span, lambda matrix: functions.total(matrix * matrix), (x,), work=4 * x.size)


def norm(span: Span, x: Term) -> Term:
    """‖x‖: the square root of the sum of the entries' squares."""
    if not x.shape:
        return entrywise(span, ops.abs, x)
    return entrywise(span, ops.sqrt, squared_norm(span, x))


_OF_ONE_NUMBER = """abs acos asin atan cos cosh detach erf exp log log10 log1p log2 relu sigmoid
    sin sinh softplus sqrt tan tanh"""

FUNCTIONS = {
    **{name: Function(_each(ops.TABLE[name])) for name in _OF_ONE_NUMBER.split()},
    "leaky_relu": Function(_each(functions.leaky_relu), 1, 2),
    "pow": Function(raised, 2, 2),
    "square": Function(_each(_square)),
    "max": Function(partial(_extreme, functions.maximum), 1, math.inf),
    "min": Function(partial(_extreme, functions.minimum), 1, math.inf),
    "sum": Function(partial(_over_all, functions.total), 1, math.inf),
    "mean": Function(partial(_over_all, functions.mean), 1, math.inf),
    "logsumexp": Function(partial(_over_all, functions.logsumexp), 1, math.inf),
    "norm": Function(norm),
    "softmax": Function(_softmax),
    "dot": Function(product, 2, 2),
    "outer": Function(_outer, 2, 2),
    "transpose": Function(transposed),
    "conv": Function(_conv, 2, 2),
    "array": Function(lambda span, written_out: written_out),
    "cross_entropy": Function(_cross_entropy, 2, 2),
    "binary_cross_entropy": Function(partial(_loss, losses.binary_cross_entropy), 2, 2),
    "squared_error": Function(partial(_loss, losses.squared_error), 2, 2),
    "hinge": Function(partial(_loss, losses.hinge), 2, 2),
}
ALIASES = {
    "ln": "log", "log_2": "log2", "log_10": "log10", "σ": "sigmoid", "sigma": "sigmoid",
    "√": "sqrt", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "leakyrelu": "leaky_relu",
    "maximum": "max", "minimum": "min", "power": "pow", "total": "sum", "matmul": "dot",
    "tensor": "array", "crossentropy": "cross_entropy",
    "binary_cross_entropy_with_logits": "binary_cross_entropy",
}  # fmt: skip
_EVERYDAY_NAMES = "σ sigma sum total mean norm power square dot outer conv array tensor hinge"


def function_name(name: str) -> str | None:
    """The function that a name stands for when it is called, if any."""
    name = name.lower() if name.isascii() else name  # Σ is not σ
    name = ALIASES.get(name, name)
    return name if name in FUNCTIONS else None


def is_reserved(name: str) -> bool:
    """Whether a name with no value must mean a function: sin must, but mean or σ need not."""
    return bool(function_name(name)) and name.lower() not in _EVERYDAY_NAMES.split()


def unknown_function(token: Token) -> FormulaError:
    """The error for a call. It offers a name only for a slip of typing: cot is not cos."""
    name, cause = token.text.lower(), f"unknown function {token.text}"
    if base := re.fullmatch(r"log_?(\d+)", name):
        return token.span.error(f"{cause} (write log(x)/log({base[1]}))")
    if "ˆ" in name:
        return token.span.error(f"{cause}; for a power", token.span.text.replace("ˆ", "^"))
    near = [known for known in FUNCTIONS if _letters(known) == _letters(name)]
    longer = [known for known in FUNCTIONS if len(known) >= max(len(name), 7)]
    if near := near or get_close_matches(name, longer, 1, cutoff=0.85):
        return token.span.error(f"{cause} (did you mean {near[0]}?)").offering(near[0])
    return token.span.error(f"{cause} (there are {', '.join(sorted(FUNCTIONS))})")


def _letters(name: str) -> list[str]:
    """What stays the same when letters are swapped or doubled."""
    return sorted(re.sub(r"(.)\1+", r"\1", name))
