"""A formula, cut into tokens."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autograd_lite.formula.errors import Span
from autograd_lite.formula.source import ACCENTS, APPLIED_TO, TIMES
from autograd_lite.formula.spelling import NUMBER, respell

MOST_BRACKETS = 50

_HINTS = {
    "<>": "for a choice, use max, min or relu",
    "∑": "for the sum of a vector's entries, write sum(v)",
    "∂∇": "write only the forward pass, and its derivatives are worked out",
    ":": "an index is one whole number, as in p[0]",
    "%": "write 5/100 for 5%, and start a comment with #",
    "&": "separate statements with ; or a new line",
}
_WORD = rf"[\w{ACCENTS}]"
_LIBRARIES = r"np|numpy|jnp|jax|math|torch|tf|ag|nn|F(?!\.(?:t|transpose|dot|sum|mean)\()"


def _token_pattern(layer: str) -> re.Pattern[str]:
    subscript = rf"(?: \{{[-+,\s\w{ACCENTS}]+\}} | \([-+,\s\w]+\) )"
    return re.compile(
        rf"""
          (?P<skip>      [^\S\n]+ | [{APPLIED_TO}{TIMES}] | \.(?=[ \t]*(?:\n|\Z))
                       | \b(?:{_LIBRARIES})\.(?:(?:nn|functional|linalg|math|numpy)\.)*(?=[a-z]) )
        | (?P<number>    {NUMBER} )
        | (?P<name>      (?P<stem> [^\W\d]{_WORD}* (?:(?<=_){subscript})? '* )
                         (?: [ \t]*\^[ \t]* (?: \[\s*(?P<square>{layer})\s*\]
                             | \{{\s* (?P<braced> \(\s*(?:{layer})\s*\) | \[\s*(?:{layer})\s*\] )
                               \s* (?P<transposed>[T⊤])? \s*\}} ) )?
                         (?: (?<=['\]}}]) (?P<subscript> _ (?:{subscript}|{_WORD}+) ) )?
                       | √ | ∞ )
        | (?P<transpose> ⊤ | \.?' | \.T\b | \.(?:t|transpose)\(\) )
        | (?P<method>    \.(?=[a-z]\w*\() )
        | (?P<operator>  \*\* | \.?[*/^] | [-+@·×⊙] )
        | (?P<fraction>  \\frac(?![a-zA-Z]) )
        | (?P<bar>       [|‖] )
        | (?P<open>      [(\[{{] )
        | (?P<close>     [)\]}}] )
        | (?P<end>       ; | \n )
        | (?P<comma>     , )
        | (?P<equals>    :?= )
        | (?P<other>     \\(?:begin\{{\w*\*?\}}|[a-zA-Z]*) | . )
        """,
        re.VERBOSE,
    )


# W^[1] and W^{(l)} are names. Beside them so is a^{[l-1]}, which on its own is a power.
_TOKEN = _token_pattern(r"[0-9]+|[^\W\d_]")
_TOKEN_AMONG_LAYERS = _token_pattern(r"[0-9]+|[^\W\d_](?:\s*[-+]\s*[0-9]+)?")


class Token(NamedTuple):
    """A number, name or sign, where it was typed, and the spaces and so on that come before it."""

    kind: str
    text: str
    span: Span
    gap: str


def read_name(text: str) -> str:
    r"""The label that a typed name gets. Text that is no name stays as it is.

    >>> read_name(r"\hat{y}_{1}"), read_name("W⁽²⁾"), read_name("w_1,2")
    ('ŷ_1', 'W^(2)', 'w_1,2')
    """
    if (text.isascii() and text.isidentifier()) or "#" in text:  # h#2 is the second h
        return text.strip()
    try:
        spelt = respell(text).text.strip()
    except ValueError:
        return text.strip()
    found = _TOKEN_AMONG_LAYERS.fullmatch(spelt)
    return _label(found) if found and found["stem"] else unicodedata.normalize("NFC", spelt)


def tokens_of(formula: str) -> Iterator[Token]:
    """Its numbers, names and signs, in their plain spelling."""
    source = respell(formula)
    matches = list(_TOKEN.finditer(source.text))
    if any(found["square"] or found["braced"] for found in matches):
        matches = list(_TOKEN_AMONG_LAYERS.finditer(source.text))
    gap = ""
    for found in matches:
        kind, text, span = str(found.lastgroup), found[0], source.span(*found.span())
        if kind == "other":
            raise span.error(_why_not(text))
        if kind == "skip":
            gap += text
            continue
        yield Token(kind, _label(found) if found["stem"] else text, span, gap)
        if found["transposed"]:
            yield Token("transpose", "⊤", span, "")
        gap = gap + text if text == "\n" else ""


def outside_brackets(tokens: Sequence[Token], start: int = 0) -> Iterator[tuple[int, Token]]:
    """The tokens from `start` that no further bracket encloses, until the present one closes."""
    depth = 0
    for index in range(start, len(tokens)):
        depth -= tokens[index].kind == "close"
        if depth < 0:
            return
        if depth == 0:
            yield index, tokens[index]
        depth += tokens[index].kind == "open"


def _label(found: re.Match[str]) -> str:
    stem = found["stem"].rstrip("'")
    name = re.sub(r"[\s{}()]", "", stem + (found["subscript"] or "")) + found["stem"][len(stem) :]
    if layer := found["braced"] or (found["square"] and f"[{found['square']}]"):
        name += "^" + "".join(layer.split())
    return unicodedata.normalize("NFC", name)


def _why_not(text: str) -> str:
    if text.startswith("\\") and len(text) > 1:
        return f"the LaTeX {text} has no meaning here"
    hints = [f" ({hint})" for signs, hint in _HINTS.items() if text in signs]
    return f"a formula is only arithmetic, so it cannot have {text!r}{''.join(hints)}"
