"""The values that a formula's names are given: numbers and arrays, or text that spells one."""

from collections.abc import Mapping
from typing import Any

from autograd_lite.engine.arrays import Array, array
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.records import Shape
from autograd_lite.engine.rows import as_numbers, is_row, read_grid
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import operands_first
from autograd_lite.formula.errors import FormulaError, Span
from autograd_lite.formula.functions import CONSTANTS
from autograd_lite.formula.meaning import plan
from autograd_lite.formula.names import free_names
from autograd_lite.formula.statements import parse
from autograd_lite.formula.terms import MOST_WORK, work_out
from autograd_lite.formula.tokens import read_name


def read_value(text: str, most_work: int = MOST_WORK) -> Any:
    """A number, a list or a list of rows, as people type it.

    >>> read_value("1/2"), read_value("[1; 2]"), read_value("[1 -2; 3 4]")
    (0.5, [1.0, 2.0], [[1.0, -2.0], [3.0, 4.0]])
    """
    statements = parse(text)
    if len(statements) != 1 or statements[0].name:
        cause = "expected one number such as 2, or one array such as [1 2; 3 4]"
        raise Span(text, 0, len(text)).error(cause)
    for name, tree in free_names(statements).items():
        if name not in (*CONSTANTS, "T"):  # as in [1, 2]^T
            raise tree.span.error("expected a number, such as -4, 0.25 or 1/2")
    whole = plan(statements[0].expression, {})
    return as_numbers(work_out(operands_first(whole, lambda term: term.operands), most_work)[whole])


def read_number(text: str) -> float:
    """A number as people type it.

    >>> read_number("−4"), read_number("1/2"), read_number("3×10⁻²")
    (-4.0, 0.5, 0.03)
    """
    number = read_value(text)
    if not isinstance(number, float):
        raise Span(text, 0, len(text)).error("expected one number, not an array")
    return number


def read_values(values: Mapping[str, Any], most_work: int) -> dict[str, tuple[Any, Shape]]:
    """Each name's value and its shape, checked. Text is read, and no node is made yet."""
    found = {}
    spellings: dict[str, str] = {}
    for typed, value in values.items():
        name = read_name(typed)
        if spellings.setdefault(name, typed) != typed:
            raise ValueError(
                f"{spellings[name]} and {typed} are two forms of one name, {name}, "
                "so give one of them another name"
            )
        try:
            found[name] = _checked(
                read_value(value, most_work) if isinstance(value, str) else value
            )
        except FormulaError as error:
            error.name = name
            raise
        except (ValueError, TypeError) as error:
            raise type(error)(f"the value of {name}: {error}") from None
    return found


def _checked(value: Any) -> tuple[Any, Shape]:
    if isinstance(value, Array):
        return value, value.shape
    if is_row(value) and not hasattr(value, "__len__"):
        value = list(value)  # it is read twice
    items, shape = read_grid(value) if is_row(value) else ([value], ())
    for item in items:
        if not isinstance(item, Value) and as_float(item) is None:
            raise TypeError(f"expected a number, a vector or a matrix, not {type(item).__name__}")
    return value, shape


def make_input(value: Any, name: str | None) -> Value | Array:
    """A new leaf or array of leaves with this name. A `Value` or an `Array` is used as it is."""
    if isinstance(value, (Value, Array)):
        return value
    return array(value, name) if is_row(value) else Value(value, name)
