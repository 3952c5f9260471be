"""Rewriting what people paste from Word, PDFs, LaTeX, Python and MATLAB in one plain spelling."""

import re
import unicodedata

from autograd_lite.formula.errors import TWO_WAYS
from autograd_lite.formula.latex import respell_latex
from autograd_lite.formula.source import ACCENTS, APPLIED_TO, TIMES, Source

_SIGNS = {
    "-": "−–—‐‑‒", "*": "∗", "×": "✕", "·": "⋅∙•", "/": "÷∕⁄", "'": "′’", "⊙": "∘○◦",
    "‖": "∥", "|": "∣", "{": "〖", "}": "〗", "=": "≔", "\n": "\x85\u2028\u2029",
}  # fmt: skip
_PLAIN = {ord(sign): plain for plain, signs in _SIGNS.items() for sign in signs}
_FRACTION = "[¼-¾⅐-⅞]"
NUMBER = r"(?:[0-9]+(?:\.(?![/^]|\*(?!\*))[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"


def plain(text: str) -> str:
    """`text` with typographic signs, superscripts and styled letters in their keyboard forms.

    >>> plain("𝑥⁻¹ − 2")
    'x^{-1} - 2'
    """
    source = Source(text)
    _plain_characters(source)
    return unicodedata.normalize("NFC", source.text)


def respell(typed: str) -> Source:
    """A formula in the spelling that is cut into tokens."""
    source = Source(typed)
    _plain_characters(source)
    # A % starts a comment only where it cannot be a percentage or a remainder.
    source.replace(r"(?m)#.*|(?:^|(?<=;)|(?<=\\\\))[ \t]*%.*", "")
    source.replace(r"\.\.\.[ \t]*\n", " ")  # MATLAB's way to go on on the next line
    _equation_numbers(source)
    _number_arrays(source)
    source.replace(_FRACTION, lambda found: f" {unicodedata.numeric(found[0])} ")
    source.replace(r"■\(([^()]*)\)", _word_matrix)
    if "\\" in source.text:
        respell_latex(source)
    source.replace(r"\$+", "\n")
    source.replace(r"(?m)&(?=[ \t]*:?[-+=])|(?<==)[ \t]*&|^[ \t]*&", " ")  # these only align
    source.replace("⟨", " dot(")
    source.replace("⟩", ")")
    source.replace(r"\^\s*(?:([⊤'])|\{\s*([⊤'])\s*\})", r"\1\2")
    # A subscript belongs to the name or the norm, so x^2_i is x_i^2.
    source.replace(r"(?<=[\w‖|])(⊤|\^[0-9]|\^\{(?:[0-9]+|T)\})(_\{[^{}]*\}|_\w+)", r"\2\1")
    source.replace(r"(?<=[‖|])_(?:([12F])|\{([12F])\})", r"_\1\2 ")
    return source


def _plain_characters(source: Source) -> None:
    source.replace(r"\r\n?|[\v\f\x1c-\x1e]", "\n")
    if source.text.isascii():
        return
    source.replace("(?:(?<=[‖∥|])|(?<=[‖∥|]²))[₁₂]", r"_\g<0>")  # which norm
    raised = [c for c in set(source.text) if unicodedata.decomposition(c).startswith("<super>")]
    if raised:
        source.replace(f"[{''.join(raised)}]+", r"^{\g<0>}")
    source.replace(rf"(?!{_FRACTION})[^\0-\x7f]", _plain_character)
    source.replace(f" (?=[{ACCENTS}])", "")  # Word copies ŷ as a y, a space and a hat
    # A PDF gives ˆ for a power, but also for the hat of ŷ. These two cannot be hats.
    source.replace(r"ˆ(?=[0-9])|(?<=\be)ˆ", "^")


def _plain_character(found: re.Match[str]) -> str:
    character = found[0]
    if character in (APPLIED_TO, TIMES, "\u2063", "\u2064"):
        return character  # the last two are an invisible comma and plus, which are refused
    if unicodedata.category(character) == "Cf":
        return ""  # zero-width marks
    return unicodedata.normalize("NFKC", character).translate(_PLAIN)


def _equation_numbers(source: Source) -> None:
    """A (3) that stands far off at the end of a line is unlikely to be a factor."""
    source.replace(r"\\(?:q?quad|hfill|eqno)\s*\([0-9.]+\)", "")
    far_off = r"(?m)(?<=[\w)\]}|‖]) {0,3}+[ \t\n]\s*+(\([0-9.]+\))[ \t]*$"
    if found := re.search(far_off, source.text):
        span = source.span(*found.span(1))
        cause = f"{TWO_WAYS}: delete an equation's number, or put * before a factor"
        raise span.error(cause).offering("", f"*{span.text}")


def _number_arrays(source: Source) -> None:
    """Put the commas and semicolons into [1 2; 3 4], and into a matrix as NumPy prints it."""
    entry = rf"[-+]?(?:{NUMBER}(?:/{NUMBER})?|{_FRACTION})"
    numbers = rf"\[\s*+{entry}(?:[\s,;]++{entry})++[\s,;]*+\]"

    def punctuate(found: re.Match[str]) -> str:
        inside = found[0][1:-1].strip()
        if re.fullmatch(rf"{entry}(?:\s+(?=[-+]){entry})+", inside):
            raise source.span(*found.span()).error(
                f"{TWO_WAYS}, as a vector or as a sum",
                f"[{', '.join(inside.split())}]",
                "[" + re.sub(r"\s+([-+])", r" \1 ", inside) + "]",
            )
        rows = re.split(r"[;\n]", ",".join(map(str.strip, inside.split(","))))
        inside = ";".join(row if "," in row else ",".join(row.split()) for row in rows)
        return f"[{inside}]" if "," in found[0] else f"{TIMES}[{inside}]"  # W [1 2] is no index

    def punctuate_printed(found: re.Match[str]) -> str:
        rows = re.findall(r"\[([^][]*)\]", found[0])
        return f"[{','.join('[' + ','.join(row.split()) + ']' for row in rows)}]"

    row = rf"\[\s*+{entry}(?:\s++{entry})++\s*+\]"
    source.replace(rf"\[(?:\s*+{row})++\s*\]", punctuate_printed)
    source.replace(numbers, punctuate)


def _word_matrix(found: re.Match[str]) -> str:
    return f"[{found[1].replace('&', ',').replace('@', ';')};]"
