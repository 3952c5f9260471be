"""The text in a picture: names set as mathematics, numbers cut to fit, and how wide both are.

Widths are worked out here, and not asked of a font, so that a layout is the same everywhere.
"""

import re
from functools import lru_cache, partial
from math import isclose
from typing import NamedTuple
from unicodedata import normalize

from autograd_lite.backprop.expressions import Expr, name
from autograd_lite.backprop.numbers import show_number, with_signs
from autograd_lite.typeset.maths import as_text
from autograd_lite.typeset.names import as_unicode, is_portable, split_label
from autograd_lite.typeset.text import fill_lines, visible, width

TEXT_SIZE = 14  # of numbers, words and subscripts: nothing in a picture is smaller
MATHS_SIZE = 18
MOST_LINES = 3  # of a formula
LONGEST_NAME = 400

# These marks lower, raise and level the text after them. `visible` keeps them out of labels.
SUB, SUPER, LEVEL = "\x01", "\x02", "\x03"
_MARKS = SUB + SUPER + LEVEL
_VARIABLE = re.compile(r"(?<![^\W\d_])([A-Za-zÀ-ÖØ-öø-žα-ω])(?![^\W\d_])")

# The widths of Arial and of Times, in ems, for the characters that are far from the usual one.
_SANS = {" .,:;!|'ftI[]/\\ijl": 0.28, "()-r·": 0.34, "−+=×": 0.59, "mwMW…%@→✗": 0.95}
_SERIF = {" .,·|'′": 0.25, "ijlt:;/ftr()[]I": 0.33, "−+=×": 0.57, "mwMW": 0.8, "…→⊙": 1.0}


class Run(NamedTuple):
    """A stretch of text in one style: "upright", "italic", "sub" or "super"."""

    text: str
    style: str = "upright"


def name_text(label: str) -> str:
    """A label as the text of a picture, with its subscript and superscript marked."""
    symbol = split_label(label)
    if symbol is None or len(label) > 40:
        return clip(visible(label), LONGEST_NAME, maths=True)
    stem = symbol.stem.replace("'", "′")
    return f"{stem}{SUPER}{symbol.superscript}{SUB}{symbol.subscript}{LEVEL}{symbol.twin}"


def plain_name(label: str) -> str:
    """A label for use in a sentence."""
    return clip(as_unicode(label), LONGEST_NAME)


def formula_text(formula: Expr) -> str:
    """An expression as the text of a picture, with real minus signs and raised powers."""
    names: list[str] = []

    def set_aside(part: Expr) -> Expr:
        """A token in place of each name, so that what is done to the signs spares the names."""
        if part.kind != "name":
            parts = (set_aside(p) if isinstance(p, Expr) else p for p in part.parts)
            return Expr(part.kind, tuple(parts))
        label = part.parts[0]
        names.append(name_text(label) if is_portable(label) else f"({name_text(label)})")
        return name(f"ǂ{len(names) - 1}ǂ")

    text = as_text(set_aside(formula)).replace("-", "−")
    text = re.sub(r"\^(?:\((−?[\d.]+)\)|([\d.]+)(?![\de]))", rf"{SUPER}\1\2{LEVEL}", text)
    text = re.sub(r"(?<=[ǂ)])_([\d,]*\d)", rf"{SUB}\1{LEVEL}", text)
    text = re.sub("[²³ᵀ]", lambda sign: SUPER + normalize("NFKC", sign[0]) + LEVEL, text)
    text = re.sub(r"ǂ(\d+)ǂ", lambda token: names[int(token[1])], text)
    return re.sub(rf"\^(\w){SUPER}{SUB}", rf"{SUPER}\1", text)  # a plain letter as the power


@lru_cache(maxsize=4096)
def as_runs(text: str, maths: bool = True) -> tuple[Run, ...]:
    """Marked text as runs. In `maths`, a letter that stands alone is a variable, and is italic.

    >>> [tuple(run) for run in as_runs(f"tanh({name_text('w_2,1')})")]
    [('tanh(', 'upright'), ('w', 'italic'), ('2,1', 'sub'), (')', 'upright')]
    """
    runs = []
    for mark, stretch in re.findall(f"([{_MARKS}])([^{_MARKS}]+)", LEVEL + text):
        if mark != LEVEL:
            runs.append(Run(stretch, "sub" if mark == SUB else "super"))
            continue
        for k, piece in enumerate(_VARIABLE.split(stretch) if maths else [stretch]):
            if piece:
                runs.append(Run(piece, "italic" if k % 2 else "upright"))
    return tuple(runs)


@lru_cache(maxsize=4096)
def measure(text: str, maths: bool = False) -> float:
    """About how wide the text is, and a little over."""
    widths, usual, size = (_SERIF, 0.5, MATHS_SIZE) if maths else (_SANS, 0.556, TEXT_SIZE)
    return sum(
        _ems(character, widths, usual) * (TEXT_SIZE if style in ("sub", "super") else size)
        for stretch, style in as_runs(text)
        for character in stretch
    )


def _ems(character: str, widths: dict[str, float], usual: float) -> float:
    for characters, ems in widths.items():
        if character in characters:
            return ems
    return 0.72 if character.isupper() else usual * width(character)


def wrap_formula(formula: str, limit: float) -> list[str]:
    """A formula on a few lines. It breaks before a sign, and inside brackets only if it must.

    >>> wrap_formula("tanh(U x + W h) + (a + b)", 150)
    ['tanh(U x + W h)', '+ (a + b)']
    """
    terms: list[list[str]] = []
    depth = 0
    for piece in re.split(r" (?=[+−] )", formula):
        terms += [[]] if depth <= 0 else []
        terms[-1].append(piece)
        depth += piece.count("(") - piece.count(")")
    fill = partial(fill_lines, limit=limit, measure=partial(measure, maths=True))
    lines = fill([part for term in terms for part in fill(term)])
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = [f"{lines[MOST_LINES - 1]} {lines[MOST_LINES][0]} …"]
    return lines


def clip(text: str, limit: float, maths: bool = False) -> str:
    """The text, without its middle if it is wider than `limit`."""
    clipped, keep = text, min(len(text), int(limit) // 3)
    while measure(clipped, maths) > limit and keep > 1:
        keep -= 1
        clipped = f"{text[: keep - keep // 4]}…{text[len(text) - keep // 4 :]}"
    return clipped


def fit_number(number: float, limit: float, digits: int, pattern: str = "{}") -> str:
    """The number, put into `pattern`, to as many of so many digits as fit the width.

    >>> fit_number(-0.0123456, 70, 4), fit_number(-0.0123456, 52, 4)
    ('−0.01235', '−0.0123')
    """
    spellings = [show_number(number, fewer) for fewer in range(digits, 0, -1)]
    # Beside whole numbers in a grid, 1.002 as "1" would look exact, so it is "1.00".
    if digits < 4 and 0.001 <= abs(number) < 99.9 and not isclose(number, float(spellings[0])):
        spellings[:-1] = [f"{number:#.{fewer}g}".rstrip(".") for fewer in range(digits, 1, -1)]
    elif digits < 4 and abs(number) >= 1000:  # 1235 is both shorter and plainer than 1.23e3
        spellings.insert(0, f"{number:.0f}")
    elif 0 < abs(number) < 0.001:  # and 1.2e−4 says more than 0.0001
        spellings[-1:] = [f"{number:.{places}e}".replace("e-0", "e-") for places in (1, 0)]
    texts = (pattern.format(with_signs(s)) for s in spellings)
    shortest = ""
    for shortest in texts:
        if measure(shortest) <= limit:
            break
    return shortest
