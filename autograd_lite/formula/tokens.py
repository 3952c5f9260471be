"""A formula as people type or paste it, cut into statements of plain tokens."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

MOST_CHARACTERS = 20_000
MOST_BRACKETS = 50

_SIGNS = {"-": "−–—‐‑‒", "*": "×·⋅∙•∗✕", "/": "÷∕⁄", "'": "′’"}
_PLAIN = {ord(sign): plain for plain, signs in _SIGNS.items() for sign in signs}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_HINTS = {
    "|": "write abs(x) for |x|",
    "\\": "write it without LaTeX, as in sin(x)/2",
    "<": "for a choice, use max, min or relu",
    ">": "for a choice, use max, min or relu",
}
NAME = r"[^\W\d]\w*'*"
_TOKEN = re.compile(
    rf"""
      (?P<skip>      [^\S\n]+ | \#.* | \b(?:np|numpy|math|torch|ag)\.(?=[a-z]) )
    | (?P<number>    (?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)? )
    | (?P<name>      {NAME} | √ | ∞ )
    | (?P<operator>  \*\* | [-+*/^] )
    | (?P<open>      [(\[{{] )
    | (?P<close>     [)\]}}] )
    | (?P<end>       ; | \n )
    | (?P<comma>     , )
    | (?P<equals>    :?= )
    | (?P<other>     . )
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    """A number, name, operator or other sign, and where in the formula it starts."""

    kind: str
    text: str
    start: int
    formula: str

    def error(self, cause: str) -> ValueError:
        """An error that gives the cause and points to this token."""
        before, after = self.formula[: self.start], self.formula[self.start :]
        place = "…" * (len(before) > 30) + before[-30:] + "▶" + after[:30] + "…" * (len(after) > 30)
        shown = "".join(c if c.isprintable() else " " for c in place)
        return ValueError(f"{cause}, here: {shown.strip()}")


def plain(text: str) -> str:
    """`text` with typographic signs, superscripts and styled letters in their keyboard forms.

    >>> plain("2 × 𝑥⁻¹ − ½")
    '2 * x^(-1) -  0.5 '
    """
    if not text.isascii():
        runs = groupby(text, lambda c: unicodedata.decomposition(c).startswith("<super>"))
        text = "".join(f"^({''.join(run)})" if raised else "".join(run) for raised, run in runs)
    text = re.sub("[¼-¾⅐-⅞]", lambda found: f" {unicodedata.numeric(found[0])} ", text)
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")  # zero-width marks
    return "\n".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).splitlines())


def statements(formula: str) -> list[list[Token]]:
    """The tokens of each statement. Their brackets match, and none is empty."""
    if len(formula) > MOST_CHARACTERS:
        raise ValueError(
            f"a formula has at most {MOST_CHARACTERS:,} characters, but this has {len(formula):,}"
        )
    tokens = list(_tokens(plain(formula)))
    found: list[list[Token]] = [[]]
    opened: list[Token] = []
    for index, token in enumerate(tokens):
        ahead = [later.kind for later in tokens[index + 1 : index + 3]]
        beside = [earlier.kind for earlier in found[-1][-1:]] + ahead[:1]
        if token.text == "\n" and (opened or "operator" in beside or "equals" in beside):
            continue  # the statement goes on on the next line
        if token.kind == "open":
            before = tokens[index - 1]
            touches = before.kind == "name" and before.start + len(before.text) == token.start
            is_index = before.text.endswith("_") or (
                token.text == "[" and ahead == ["number", "close"]
            )
            if touches and is_index:
                raise token.error("write an index as part of the name, as in x_1 or x1")
            opened.append(token)
            if len(opened) > MOST_BRACKETS:
                raise token.error(f"brackets nest at most {MOST_BRACKETS} deep")
        elif token.kind == "close" and (not opened or _CLOSING[opened.pop().text] != token.text):
            raise token.error("this bracket has no opening one to match")
        is_last = ahead[:1] in ([], ["end"]) or ahead == ["name", "equals"]
        if not opened and (token.kind == "end" or (token.kind == "comma" and is_last)):
            found.append([])
        else:
            found[-1].append(token)
    if opened:
        raise opened[-1].error("this bracket is never closed")
    return [statement for statement in found if statement]


def _tokens(formula: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(formula):
        token = Token(str(match.lastgroup), match[0], match.start(), formula)
        if token.kind == "other":
            hint = f" ({_HINTS[token.text]})" if token.text in _HINTS else ""
            raise token.error(f"a formula is only arithmetic, so it cannot have {match[0]!r}{hint}")
        if token.kind != "skip":
            yield token
