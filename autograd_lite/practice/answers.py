"""Reading an answer as students really type it. The quiz's page follows the same rules."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from autograd_lite.engine.floats import as_float, quietly
from autograd_lite.engine.rows import shape_of
from autograd_lite.engine.value import Value
from autograd_lite.formula import read_number

MOST_CHARACTERS = 200  # in one number

# A full stop, or a remark such as (3 d.p.).
_ENDING = r"((,? | ?\()(to )?[0-9] ?(d\.? ?p|s\.? ?f|decimal places|sig\.? figs?)\.?\)?)?[ .,;]*$"
# These patterns are sent to the quiz's page, so they must mean the same in JavaScript.
# The first rewrites come before Unicode's own, which would turn 10⁻³ into 10−3 and 1½ into 11⁄2.
RAISED = [(r"[⁰¹²³⁴-⁹⁺⁻]+", r"^(\g<0>)"), (r"[¼-¾⅐-⅞]", r" \g<0>")]
REWRITES = [
    (r"[\u00ad\u200b-\u200f\u2060\ufeff$\"“”]|\\left|\\right", ""),
    (r"\s+", " "),
    (r"[−–—‐‑‒]", "-"),
    (r"[×·⋅∙•∗✕\u2062]|\\times|\\cdot", "*"),
    (r"[÷∕⁄]", "/"),
    (r"’", "'"),
    (r"^.*[=≈~]", ""),  # x = 16, or working that ends in its result
    (r"^[ ']*(about|approximately|approx\.?)? ?", ""),
    (_ENDING, ""),
    (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"((\g<1>)/(\g<2>))"),
    (r"[\[{]", "("),
    (r"[\]}]", ")"),
    (r"\*\*", "^"),
    (r"\\|(np|numpy|math)\.", ""),
    (r"√ ?([0-9.]+)", r"sqrt(\g<1>)"),
    (r"([0-9.]) ?e ?([-+]?[0-9])", r"\g<1>e\g<2>"),  # 2.5 e-3
    (r"([0-9]\.?|\)) ?x ?(?=[-0-9.(])", r"\g<1>*"),  # 2.5 x 10^-3
    (r"^([-+]?) ?([0-9]+) ([0-9]+/[0-9]+)$", r"\g<1>(\g<2>+\g<3>)"),  # 1 1/2
    (r"^([-+]?[0-9]{1,3}),([0-9]{3}\.[0-9]+)$", r"\g<1>\g<2>"),  # 1,234.5
    (r"^([-+]?[0-9]{1,3})\.([0-9]{3},[0-9]+)$", r"\g<1>\g<2>"),  # 1.234,5
    (r"(\^ ?-?[0-9.]+) (?=[a-zπσ√(])", r"\g<1>*"),  # 2^2 pi
    (r" ?%$", "/100"),
]
NO_ANSWER = (
    r"^([-?_.() ]*|#?n[/.]?a|none|null|idk|(i )?(don'?t|do not) know|no (idea|answer)|not sure"
    r"|unsure|unknown|skip(ped)?|blank)$"
)
THOUSANDS = r"^[-+]? ?[1-9][0-9]{0,2},[0-9]{3}$"
DOUBTS = [
    (THOUSANDS, "a comma before three digits could mark decimals or thousands, so use a point"),
    (r"[0-9] ?e ?[-+] [0-9]", "e could be a power of ten or Euler's number, so write 2.5e-3"),
    (r"\* ?10-[0-9]", "a power of ten needs ^, as in 2.5*10^-3"),
    (r"[0-9]/[0-9]+/[0-9]{2}|[0-9]{4}-[0-9]+-[0-9]", "it looks like a date"),
]
DECIMAL_COMMA = (r",(?=[0-9])", ".")
WORDS = "abs cos exp ln log sigmoid sin sqrt tan tanh σ √ pi π e inf ∞ nan".split()  # noqa: SIM905
HINT = "write one number, such as −4, 0.25, 1/2 or 2.5e-3"


class UnreadableError(ValueError):
    """An answer that is no number, or could be two. The message says what to do about it."""


def read_answer(answer: object, shape: tuple[int, ...] = ()) -> Any:
    """A float, a list of floats or a list of rows; or None if there is no answer.

    The `shape` that was asked for only settles what a comma means; the result may have another.

    >>> [read_answer(text) for text in ("x = 1½", "2.5 x 10^-3", "16,0", "N/A")]
    [1.5, 0.0025, 16.0, None]
    >>> read_answer("[1,5; 2,5]", (2,)), read_answer("[1,5; 2,5]", (2, 2))
    ([[1.5], [2.5]], [[1.0, 5.0], [2.0, 5.0]])
    """
    if answer is None or answer is ...:
        return None
    if isinstance(answer, str):
        return _read_array(answer, shape) if shape else _read_number(answer)
    try:
        number = answer.data if isinstance(answer, Value) else as_float(answer)
    except OverflowError:
        raise UnreadableError("it is too large") from None
    if number is not None:
        return number
    if isinstance(answer, Iterable) and not isinstance(answer, (bytes, dict, set)):
        rows = answer.tolist() if hasattr(answer, "tolist") else answer
        return _rectangular([read_answer(item) for item in rows])
    raise UnreadableError(f"it is a {type(answer).__name__}, and not a number")


def fits(shape: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    """Whether an answer has the wanted shape. A vector may be written as a row or as a column."""
    return [n for n in shape if n > 1] == [n for n in wanted if n > 1]


def _tidy(text: str) -> str:
    for pattern, replacement in RAISED:
        text = re.sub(pattern, replacement, text)
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def _read_number(typed: str, decimal_comma: bool = False) -> float | None:
    if len(typed) > MOST_CHARACTERS:
        raise UnreadableError(HINT)
    text = _tidy(typed)
    if re.search(NO_ANSWER, text):
        return None
    for pattern, doubt in DOUBTS:
        if re.search(pattern, text) and not (decimal_comma and pattern is THOUSANDS):
            raise UnreadableError(doubt)
    text = re.sub(*DECIMAL_COMMA, text)
    if not set(re.findall(r"[a-z]+|[^-+*/^(). 0-9]", text)).issubset(WORDS):
        raise UnreadableError(HINT)
    try:
        with quietly():
            return read_number(text)
    except ValueError:
        raise UnreadableError(HINT) from None


def _read_array(typed: str, shape: tuple[int, ...]) -> Any:
    text = typed.rpartition("=")[2].strip().lstrip("'")
    text = re.sub(r"^(\w+\.)?(array|tensor)|\\(begin|end)\{\w+\}|\$", "", text).strip()
    if len(text) <= MOST_CHARACTERS and re.search(NO_ANSWER, _tidy(text)):
        return None
    text = re.sub(rf"(?<=[\])]){_ENDING}", "", text)
    text, turned = re.subn(r"(?<=[\])])\s*(\^\s*\{?(T|\\top)\}?|\.T|[Tᵀ⊤'’])$", "", text)
    # Brackets that part rows or hold the whole. Those of (1/2) or sqrt(2) stay.
    text = re.sub(r"[\[{]|^\((?=.*[\s,;])", " ", re.sub(r"(?<=[\]})])\s*,?\s*\(", ";(", text))
    lines = [line.strip(" ,\t\r") for line in re.split(r"[\]};\n|]|\\\\", text.replace("&", " "))]
    lines = [_unwrapped(line) for line in lines if line.strip(" ()")]
    readings: list[Any] = []
    trouble = UnreadableError("write the rows in brackets, parted by ;, as in [1 2; 3 4]")
    # Commas may part the entries, mark decimals, or part the rows as in [1 2, 3 4].
    layouts = [[_cells(line, commas_part) for line in lines] for commas_part in (True, False)]
    if len(lines) == 1:
        layouts.append([_cells(row, False) for row in lines[0].split(",")])
    for layout in layouts:
        try:
            rows = [[_read_number(cell, True) for cell in row] for row in layout]
            rows = _rectangular([_rectangular(row) for row in rows])
        except UnreadableError:
            continue
        if rows:
            readings.append([list(row) for row in zip(*rows, strict=True)] if turned else rows)
    if not readings:
        raise trouble
    return next((rows for rows in readings if fits(shape_of(rows), shape)), readings[0])


def _unwrapped(row: str) -> str:
    """A row without round brackets that are around it, or that are left over from the whole."""
    while row.count("(") != row.count(")") and (row[:1] == "(" or row[-1:] == ")"):
        extra_opens = row.count("(") > row.count(")")
        shorter = row.removeprefix("(") if extra_opens else row.removesuffix(")")
        if shorter == row:
            break
        row = shorter.strip()
    return row[1:-1] if re.fullmatch(r"\([^()]*[\s,][^()]*\)", row) else row


def _cells(row: str, commas_part: bool) -> list[str]:
    if commas_part and "," in row:
        return row.split(",")
    # A sign with space on both sides joins its neighbours; one that touches a number begins it.
    return re.sub(r"\s*([*/^×·])\s*|\s([-+−x])\s+", r"\1\2", row.replace(", ", " ")).split()


def _rectangular(items: list[Any]) -> Any:
    if all(item is None for item in items):
        return None
    if None in items:
        raise UnreadableError("an entry is missing")
    if len(set(map(shape_of, items))) > 1:
        raise UnreadableError("its rows differ in length")
    if len(shape_of(items)) > 2:
        raise UnreadableError("its lists nest deeper than a matrix's")
    return items
