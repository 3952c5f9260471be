"""`primitive`: a user's own operation, declared as the built-in ones are."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autograd_lite.engine.floats import as_float, quietly
from autograd_lite.engine.functions import apply
from autograd_lite.engine.ops import Op, Rule
from autograd_lite.engine.value import Scalar, Value, lift

_KEEP_THE_GRAPH = (
    "its partials must be written in this library's operations, such as ag.cos(x), "
    "with no math.cos(x) or x.data, so that they can be differentiated in turn"
)


def primitive(name: str, forward: Callable[..., float], partials: Rule) -> Callable[..., Any]:
    """A new operation that makes one node, and works wherever the built-in ones do.

    `forward(*floats)` gives its value. `partials(*inputs, output)` returns a tuple with one
    derivative per input, written in this library's operations so that it can be differentiated.

    >>> cube = primitive("cube", lambda x: x**3, lambda x, out: (3 * x**2,))
    >>> x = Value(2)
    >>> cube(x).backward()
    >>> x.grad
    12.0
    """
    if not (isinstance(name, str) and name and callable(forward) and callable(partials)):
        raise TypeError("primitive takes a name and two functions: forward and partials")

    def value(*numbers: float) -> float:
        try:
            result = forward(*numbers)
        except OverflowError:
            return _overflow(forward, numbers)
        except (ValueError, ZeroDivisionError):  # how `math` says "outside the domain"
            return math.nan
        number = math.nan if isinstance(result, complex) else as_float(result)
        if number is None:
            raise TypeError(f"{name}: forward must return a number, not {type(result).__name__}")
        return number

    def run_rule(*operands_and_out: Scalar) -> tuple[Any, ...]:
        slopes: object = partials(*operands_and_out)
        needed = len(operands_and_out) - 1
        if not isinstance(slopes, (tuple, list)) or len(slopes) != needed:
            got = len(slopes) if isinstance(slopes, (tuple, list)) else "a bare value"
            raise ValueError(
                f"{name} has {needed} input(s), so its partials must return a tuple of {needed}, "
                f"but returned {got}" + (". Write one as (slope,)" if needed == 1 else "")
            )
        return tuple(slopes)

    def rule(*operands_and_out: Scalar) -> tuple[Any, ...]:
        on_nodes = any(isinstance(operand, Value) for operand in operands_and_out)
        with quietly():
            try:
                slopes = run_rule(*operands_and_out)
                usable = not any(isinstance(slope, complex) for slope in slopes)
            except (ArithmeticError, AttributeError) as error:
                if getattr(error, "name", None) in ("data", "item"):
                    raise TypeError(f"{name}: {_KEEP_THE_GRAPH}") from error
                usable = False
            except TypeError as error:
                if on_nodes:
                    raise TypeError(f"{name}: {_KEEP_THE_GRAPH}") from error
                raise
            if not usable:  # nodes have IEEE arithmetic and methods such as .cos(); floats do not
                slopes = run_rule(*map(lift, operands_and_out))
        return tuple(s if on_nodes and isinstance(s, Value) else lift(s)._data for s in slopes)

    op = Op(name, name, value, rule)

    def operation(*operands: Scalar) -> Any:
        return apply(op, *operands)

    operation.__name__ = operation.__qualname__ = name
    operation.__doc__ = f"The primitive {name}: a node for Values, and a float for plain numbers."
    return operation


def _overflow(forward: Callable[..., float], numbers: tuple[float, ...]) -> float:
    """±inf. Python's error has no sign, so it comes from the nearest smaller inputs that fit."""
    for halvings in range(1, 1024):
        with suppress(ArithmeticError, ValueError, TypeError):
            return math.inf * forward(*(math.ldexp(x, -halvings) for x in numbers))
    return math.nan
