"""Users' text made safe for each kind of output, so that a label stays that very text."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
# Marks that reorder the text around them, and the two code points that XML forbids.
_DISRUPTIVE = re.compile("[\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def visible(text: str) -> str:
    r"""`text` on one line, with each control character spelt as Python would spell it.

    >>> print(visible("a\nb\x1b[0m"))
    a\nb\x1b[0m
    """
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _UNPRINTABLE or _DISRUPTIVE.match(c) else c
        for c in text
    )


def escape_html(text: str) -> str:
    """`text` for HTML or SVG, between tags or in an attribute."""
    return html.escape(visible(text))


def escape_markdown(text: str) -> str:
    """`text` for Markdown, in a paragraph or a table cell.

    >>> escape_markdown("w_1 <b>|*")
    'w_1 &#60;b&#62;&#124;&#42;'
    """
    # Entities, because notebooks read some backslash escapes as maths. They also look for maths
    # in the finished page, but never across a tag.
    special = r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|^[-+](?= )"
    escaped = re.sub(special, lambda found: f"&#{ord(found[0])};", visible(text))
    return re.sub("&#(36|92);", r"<span>\g<0></span>", escaped)


def escape_latex(text: str) -> str:
    r"""`text` for LaTeX's text mode. Only the typewriter font has every ASCII sign.

    >>> print(escape_latex("a_1 b"))
    a\texttt{\char95}1 b
    """
    escaped = re.sub(
        r"""[\\{}_^~#$%&<>|"`\[\]*]|(?<=-)-|(?<=')'|(?<=,),""",
        lambda found: rf"\texttt{{\char{ord(found[0])}}}",
        visible(text),
    )
    return re.sub("(?<= ) ", r"\\ ", escaped)


@lru_cache(maxsize=4096)
def width(text: str) -> int:
    """How many columns of a terminal `text` takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # here, because it is slow to import

    return wcswidth(visible(text))


def pad(text: str, columns: int) -> str:
    """`text` with spaces after it, to fill so many columns."""
    return text + " " * (columns - width(text))


def aligned(rows: Sequence[Sequence[str]], left: int | None = None) -> list[str]:
    """Rows of cells as lines of one width. Columns after the first `left` are set to the right."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]

    def fill(k: int, cell: str) -> str:
        space = " " * (widths[k] - width(cell))
        return cell + space if left is None or k < left else space + cell

    return ["  ".join(fill(k, cell) for k, cell in enumerate(row)) for row in rows]


def wrapped(text: str, limit: float, measure: Callable[[str], float] = width) -> list[str]:
    """`text` broken at its spaces into lines no wider than the limit."""
    return fill_lines(text.split(" "), limit, measure)


def fill_lines(pieces: list[str], limit: float, measure: Callable[[str], float]) -> list[str]:
    """The pieces with spaces between them, as many to a line as fit."""
    lines = pieces[:1]
    for piece in pieces[1:]:
        if measure(f"{lines[-1]} {piece}") <= limit:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines
