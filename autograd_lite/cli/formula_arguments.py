"""The `FORMULA NAME=VALUE...` and `-f FILE` arguments that several commands share."""

import argparse
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from autograd_lite.engine.value import Value
from autograd_lite.formula import Formula, FormulaError, read_name
from autograd_lite.formula.spelling import plain
from autograd_lite.formula.statements import MOST_CHARACTERS

# All that stands before an =, back to a space or a comma, but for those inside w_{1,2}.
_NAME_AND_EQUALS = r"(?<![^\s,;])((?:\{[^{}=]*\}|[^\s,;=])++)\s*="


def add_formula_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    """Add the formula, its values and `-f`. Read them with `formula_and_values`."""
    parser.add_argument(
        "formula",
        metavar="FORMULA",
        nargs="?",
        help='in quotes, such as "q = x+y; f = q*z"; the last statement is the output',
    )
    parser.add_argument(
        "values",
        metavar="NAME=VALUE",
        nargs="*",
        default=[],
        help='such as x=-2, y=1/2 or "W=[1 2; 3 4]"',
    )
    parser.add_argument("-f", "--file", metavar="FILE", help="read the formula from this file")
    parser.set_defaults(needs_formula=required, refuse_options=parser.error)


def formula_and_values(options: argparse.Namespace) -> tuple[str | None, dict[str, str]]:
    """The formula's text, if there is one, and the text of each value."""
    if options.file is not None:
        first = [] if options.formula is None else [options.formula]
        values = read_values(first + options.values, "-f FILE stands in place of the formula")
        return _read_file(options.file), values
    if options.formula is None and options.needs_formula:
        options.refuse_options("give a FORMULA in quotes, or a file that holds one as -f FILE")
    return options.formula, read_values(options.values)


def read_values(
    words: Sequence[str],
    advice: str = "If that is part of the formula, put the whole formula in quotes",
) -> dict[str, str]:
    """Each name with the text of its value, however the shell split them.

    >>> read_values(["x", "=", "-2,", "W^[1]=[1", "2;", "3", "4]"])
    {'x': '-2', 'W^[1]': '[1 2; 3 4]'}
    """
    stray, *pieces = re.split(_NAME_AND_EQUALS, plain(" ".join(words)))
    if stray.strip():
        raise ValueError(f"expected NAME=VALUE, such as x=2, but got {stray.strip()!r}. {advice}")
    values: dict[str, str] = {}
    for name, text in zip(map(read_name, pieces[::2]), pieces[1::2], strict=True):
        if name in values:
            raise ValueError(f"{name} is given two values")
        values[name] = text.strip().rstrip(",;")
    return values


def _read_file(path: str) -> str:
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text, so save it again as UTF-8") from None
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"a formula has at most {MOST_CHARACTERS:,} characters; {path} has more")
    return text


def read_formula(options: argparse.Namespace) -> Value:
    """The formula's graph. A result outside a domain, as of log(-1), is a line on stderr."""
    text, values = formula_and_values(options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            root = Formula(text or "").build(values).root
        except FormulaError as error:
            if options.file is None or error.name:
                raise
            line = error.text.count("\n", 0, error.start) + 1
            raise ValueError(f"{options.file}, line {line}: {error}") from None
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"autograd-lite: warning: {message}", file=sys.stderr)
    return root
