"""A formula, cut into statements of tokens."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from autograd_lite.formula.errors import Span
from autograd_lite.formula.spelling import ACCENTS, APPLIED_TO, NUMBER, TIMES, Source, respell

MOST_CHARACTERS = 20_000
MOST_BRACKETS = 50

_CLOSING = {"(": ")", "[": "]", "{": "}"}
_HINTS = {
    "<>": "for a choice, use max, min or relu",
    "∑": "for the sum of a vector's entries, write sum(v)",
    "∂∇": "write only the forward pass, and its derivatives are worked out",
    ":": "an index is one whole number, as in p[0]",
    "%": "write 5/100 for 5%, and start a comment with #",
    "&": "separate statements with ; or a new line",
}
# Each is found in a LaTeX command, or in a character's Unicode name.
_VARIANT = r"\\var|\\ell| SYMBOL$|^SCRIPT SMALL L$"
_FONT = r"\\(?:math(?:bf|cal|scr|bb)|boldsymbol|bm|vec)|\b(?:BOLD|SCRIPT|DOUBLE-STRUCK) "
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


def statements(formula: str) -> list[list[Token]]:
    """The tokens of each statement. Their brackets match, and none is empty."""
    if len(formula) > MOST_CHARACTERS:
        raise Span(formula, MOST_CHARACTERS, len(formula)).error(
            f"a formula has at most {MOST_CHARACTERS:,} characters, but this has {len(formula):,}"
        )
    tokens = list(_tokens(respell(formula)))
    found: list[list[Token]] = [[]]
    opened: list[Token] = []
    for index, token in enumerate(tokens):
        ahead = [later.kind for later in tokens[index + 1 : index + 3]]
        beside = [earlier.kind for earlier in found[-1][-1:]] + ahead[:1]
        if token.text == "\n" and (opened or "operator" in beside or "equals" in beside):
            continue  # the statement goes on on the next line
        if token.kind == "open":
            opened.append(token)
            if len(opened) > MOST_BRACKETS:
                raise token.span.error(f"brackets nest at most {MOST_BRACKETS} deep")
        elif token.kind == "close" and (not opened or _CLOSING[opened.pop().text] != token.text):
            raise token.span.error("this bracket has no opening one to match")
        is_last = ahead[:1] in ([], ["end"]) or ahead == ["name", "equals"]
        if not opened and (token.kind == "end" or (token.kind == "comma" and is_last)):
            found.append([])
        else:
            found[-1].append(token)
    if opened:
        raise opened[-1].span.error("this bracket is never closed")
    _refuse_twin_letters(found)
    return [statement for statement in found if statement]


def _tokens(source: Source) -> Iterator[Token]:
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


def _refuse_twin_letters(statements: list[list[Token]]) -> None:
    """ϕ and φ get one label, and so do a bold and a plain x, but an author may mean two things.

    A change of font may be only a matter of pasting, unless a line defines the name anew.
    """
    first: dict[str, Token] = {}
    for tokens in statements:
        defined = tokens[:1] if [token.kind for token in tokens[1:2]] == ["equals"] else []
        for token in tokens[len(defined) :] + defined:
            twin = first.setdefault(token.text, token).span.text
            if token.kind != "name" or twin == token.span.text:
                continue
            forms = (_VARIANT, _FONT) if token in defined else (_VARIANT,)
            if any(_has_form(twin, form) != _has_form(token.span.text, form) for form in forms):
                raise token.span.error(
                    f"{twin} and {token.span.text} are two forms of one letter, "
                    "so use one form, or give one of them another name"
                )


def _has_form(typed: str, form: str) -> bool:
    return any(re.search(form, text) for text in (typed, *(unicodedata.name(c, "") for c in typed)))
