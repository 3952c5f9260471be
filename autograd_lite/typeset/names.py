"""Labels read as mathematical symbols, so that they look alike in every formula and picture."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from autograd_lite.typeset.text import escape_html, escape_latex, visible

_GREEK = {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower()
    for letter in "αβγδεζηθικμνξπρστυχψω"
} | {letter: "\\" + unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}
_GREEK |= {"λ": r"\lambda", "Λ": r"\Lambda", "ϕ": r"\phi", "φ": r"\varphi", "ℓ": r"\ell"}
_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar"}

_LETTER = f"[A-Za-z{''.join(_GREEK)}][{''.join(_ACCENTS)}]?['′]*"
_NUMBERS = r"\d+(?:,\d+)*"
_SUBSCRIPT = r"[A-Za-z0-9]+(?:[,+-][A-Za-z0-9]+)*"
_SYMBOL = re.compile(
    rf"(?:(?P<letter>{_LETTER})(?P<digits>\d*)(?:_(?P<sub>{_SUBSCRIPT}))?"
    r"|(?P<word>[A-Za-z][A-Za-z0-9]*['′]?))"
    r"(?:\^(?P<sup>\[\w+\]|\(\w+\)))?"
    rf"(?:_(?P<index>{_NUMBERS}|[a-z]))?(?P<twin>#\d+)?",
    re.ASCII,
)
_WORDS = re.compile(r"[^\W_]+(_[^\W_]+(,\d+)*)*(\[\d+\])*(#\d+)?")
_LOW = dict(zip("0123456789+-,aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋,ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
_HIGH = dict(zip("0123456789()[]iklnt", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾⁽⁾ⁱᵏˡⁿᵗ", strict=True))


class Symbol(NamedTuple):
    """A label's parts. `twin` is the "#2" that tells apart those of one name. Some may be ""."""

    stem: str
    subscript: str
    superscript: str
    twin: str


@lru_cache(maxsize=4096)
def split_label(label: str) -> Symbol | None:
    """The label as a symbol, or None if it is to stay plain text.

    A letter's digits are its subscript, or with an index after them the number of its layer.

    >>> [split_label(label)[:3] for label in ("h3", "W^[1]", "w1_2,3")]
    [('h', '3', ''), ('W', '', '[1]'), ('w', '2,3', '(1)')]
    """
    found = _SYMBOL.fullmatch(unicodedata.normalize("NFD", label))
    if not found:
        return None
    part = found.groupdict("")
    below, above = [part["digits"], part["sub"], part["index"]], part["sup"]
    if part["digits"] and part["sub"] and not above:
        above = f"({below.pop(0)})"
    stem = unicodedata.normalize("NFC", part["letter"] or part["word"])
    return Symbol(stem, ",".join(filter(None, below)), above, part["twin"])


def is_portable(label: str) -> bool:
    """Whether the label's LaTeX is safe in Markdown, where an unusual one would be mangled."""
    return bool(split_label(label) or _WORDS.fullmatch(label))


def as_unicode(label: str) -> str:
    """The label with Unicode's raised and lowered characters, where it has them all.

    >>> as_unicode("W_2,1"), as_unicode("a^(2)"), as_unicode("W_by")
    ('W₂,₁', 'a⁽²⁾', 'W_by')
    """
    symbol = split_label(label)
    if not symbol or set(symbol.subscript) - set(_LOW) or set(symbol.superscript) - set(_HIGH):
        return visible(label)
    above = "".join(_HIGH[c] for c in symbol.superscript)
    return symbol.stem + above + "".join(_LOW[c] for c in symbol.subscript) + symbol.twin


def name_as_latex(label: str) -> str:
    """The label for LaTeX's maths mode."""
    symbol = split_label(label)
    if symbol is None and is_portable(label):  # MathJax has no escapes inside \text
        return re.sub(r"[^_#]+|(.)", lambda m: rf"\{m[0]}" if m[1] else rf"\text{{{m[0]}}}", label)
    if symbol is None:
        return rf"\text{{{escape_latex(label)}}}"
    stem = unicodedata.normalize("NFD", symbol.stem).replace("′", "'")
    letters = stem.rstrip("'")
    latex = _GREEK.get(letters[0], letters[0])
    if letters[-1] in _ACCENTS:
        latex = f"{_ACCENTS[letters[-1]]}{{{latex}}}"
    elif len(letters) > 1:
        latex = rf"\mathrm{{{letters}}}"
    latex += stem[len(letters) :]
    if symbol.superscript:
        latex += f"^{{{symbol.superscript}}}"
    below = re.sub("[a-z]{3,}", r"\\mathrm{\g<0>}", symbol.subscript)
    below += symbol.twin.replace("#", r"\#")
    return f"{latex}_{{{below}}}" if below else latex


def name_as_mathml(label: str) -> str:
    """The label as one MathML element."""
    symbol = split_label(label)
    if symbol is None:
        return f"<mtext>{escape_html(label)}</mtext>"
    letters = symbol.stem.rstrip("'′")
    stem = f"<mi>{letters}</mi>"
    if primes := len(symbol.stem) - len(letters):
        stem = f"<msup>{stem}<mo>{'′' * primes}</mo></msup>"
    below, above = symbol.subscript + symbol.twin, symbol.superscript
    if not below and not above:
        return stem
    tag = "msubsup" if below and above else "msub" if below else "msup"
    scripts = (f"<mi>{s}</mi>" if s.isalpha() else f"<mn>{s}</mn>" for s in (below, above) if s)
    return f"<{tag}>{stem}{''.join(scripts)}</{tag}>"
