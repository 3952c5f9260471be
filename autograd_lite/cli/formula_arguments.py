"""The `FORMULA NAME=VALUE...` arguments that several commands share."""

import argparse
import re
import sys
import warnings
from collections.abc import Sequence

from autograd_lite.engine.value import Value
from autograd_lite.formula.parser import from_formula
from autograd_lite.formula.tokens import NAME, plain


def add_formula_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    """Add the positional arguments `formula` and `values`."""
    parser.add_argument(
        "formula",
        metavar="FORMULA",
        nargs=None if required else "?",
        help='in quotes, such as "q = x+y; f = q*z"; the last statement is the output',
    )
    parser.add_argument(
        "values", metavar="NAME=VALUE", nargs="*", default=[], help="such as x=-2 or y=1/2"
    )


def read_values(words: Sequence[str]) -> dict[str, str]:
    """Each name with the text of its value, however the shell split them.

    >>> read_values(["x", "=", "-2,", "y=1/2"])
    {'x': '-2', 'y': '1/2'}
    """
    stray, *pieces = re.split(rf"(?<![\w.])({NAME})\s*=", plain(" ".join(words)))
    if stray.strip():
        raise ValueError(
            f"expected NAME=VALUE, such as x=2, but got {stray.strip()!r}. "
            "If that is part of the formula, put the whole formula in quotes"
        )
    values: dict[str, str] = {}
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        if name in values:
            raise ValueError(f"{name} is given two values")
        values[name] = text.strip().rstrip(",;")
    return values


def read_formula(options: argparse.Namespace) -> Value:
    """The formula's graph. A result outside a domain, as of log(-1), is a line on stderr."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        root = from_formula(options.formula, **read_values(options.values))
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"autograd-lite: warning: {message}", file=sys.stderr)
    return root
