"""How a number or a shape is printed, wherever a graph is shown."""

from collections.abc import Sequence
from functools import lru_cache

from autograd_lite.engine.shapes import rows_and_columns

DIGITS = 4
TYPED_DIGITS = 7


@lru_cache(maxsize=4096)
def show_number(number: float, digits: int = DIGITS) -> str:
    """A number to `digits` significant digits, so that a small one never looks like 0.

    >>> show_number(0.19661193), show_number(3e-6), show_number(-0.0)
    ('0.1966', '3e-6', '0')
    >>> show_number(10001), show_number(1.00001), show_number(1 - 1e-12)
    ('10001', '1.00001', '1')
    """
    shown = f"{number + 0.0:.{digits}g}"
    # Someone typed 10001 or 1.00001 for the sake of the last digit, and 1e4 or 1 would look exact.
    if digits >= DIGITS and float(shown) == float(f"{number:.2g}"):
        whole = f"{number + 0.0:.{TYPED_DIGITS}g}"
        shown = whole if float(whole) == number else shown
    mantissa, _, exponent = shown.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def show_factor(number: float) -> str:
    """A number as a factor is written by hand: in brackets if it is negative."""
    return f"({show_number(number)})" if number < 0 else show_number(number)


def with_signs(shown: str) -> str:
    """A number's text with the signs of print, − and ∞, for a picture or a page."""
    return shown.replace("-", "−").replace("inf", "∞")


def number_text(number: float) -> str:
    """A number to four digits, with those signs."""
    return with_signs(show_number(number))


def show_shape(shape: Sequence[int]) -> str:
    """A shape as rows × columns. A vector is a column.

    >>> show_shape((3, 2)), show_shape((3,))
    ('3×2', '3×1')
    """
    rows, columns = rows_and_columns(shape)
    return f"{rows}×{columns}"
