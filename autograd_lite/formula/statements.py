"""Cutting a formula into statements, each with the name that it defines and its tree."""

import re
import unicodedata

from autograd_lite.formula.errors import Span
from autograd_lite.formula.functions import is_reserved
from autograd_lite.formula.grammar import tree_of
from autograd_lite.formula.tokens import MOST_BRACKETS, Token, outside_brackets, tokens_of
from autograd_lite.formula.trees import Statement

MOST_CHARACTERS = 20_000

_CLOSING = {"(": ")", "[": "]", "{": "}"}
# Each is found in a LaTeX command, or in a character's Unicode name.
_VARIANT = r"\\var|\\ell| SYMBOL$|^SCRIPT SMALL L$"
_FONT = r"\\(?:math(?:bf|cal|scr|bb)|boldsymbol|bm|vec)|\b(?:BOLD|SCRIPT|DOUBLE-STRUCK) "


def parse(formula: str, has_arrays: bool = False) -> list[Statement]:
    """The statements. `(a + b)[2]` is a product, but in a formula with arrays it is an entry."""
    found = []
    for tokens in _cut(formula):
        name, right = _split(tokens)
        span = tokens[0].span.to(tokens[-1].span)
        tree = tree_of(right, has_arrays)
        found.append(Statement(name, span.text, span.start, span.end, tree))
    return found


def _split(tokens: list[Token]) -> tuple[str | None, list[Token]]:
    """The name that a statement defines, if any, and its expression."""
    equals = [i for i, token in outside_brackets(tokens) if token.kind == "equals"]
    if not equals:
        return None, tokens
    at = equals[0]
    name, *arguments = tokens[: at or 1]
    is_header = [token.kind for token in arguments if token.kind not in ("name", "comma", "end")]
    if name.kind != "name" or (
        arguments and (is_header != ["open", "close"] or is_reserved(name.text))
    ):
        raise name.span.error("the left of = is one name, as in q = x + y")
    if at + 1 == len(tokens):
        raise tokens[at].span.error("nothing follows =")
    return name.text, tokens[at + 1 :]


def _cut(formula: str) -> list[list[Token]]:
    """The tokens of each statement. Their brackets match, and none is empty."""
    if len(formula) > MOST_CHARACTERS:
        raise Span(formula, MOST_CHARACTERS, len(formula)).error(
            f"a formula has at most {MOST_CHARACTERS:,} characters, but this has {len(formula):,}"
        )
    tokens = list(tokens_of(formula))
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
