"""The parts of a document, each of which prints itself as text, Markdown, LaTeX and HTML."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from autograd_lite.backprop.expressions import Expr, expr
from autograd_lite.typeset.maths import as_latex, as_mathml, as_text, is_portable, sides
from autograd_lite.typeset.terminal import COLUMNS, as_lines, side_by_side
from autograd_lite.typeset.text import (
    aligned,
    escape_html,
    escape_latex,
    escape_markdown,
    pad,
    visible,
    width,
    wrapped,
)

Piece = str | Expr
_MARGIN = 7  # before a displayed equation in text, with room for its lead
_LATEX_COLUMNS = 96  # about as many characters of mathematics as fit across the page

STYLE = """\
.row { display: flex; flex-wrap: wrap; align-items: center; gap: 0.8em 2em; }
.display { display: grid; grid-template-columns: 3.8em 1fr; align-items: baseline; gap: 0.6em 0; }
.display { break-inside: avoid; }
.display dd { margin: 0; min-width: 0; }
.display math { margin: 0.15em 0; }
mtd { padding: 0.15em 0.35em; }
"""


def _text(piece: Piece) -> str:
    return visible(piece) if isinstance(piece, str) else as_text(piece)


def _markdown(piece: Piece) -> str:
    if isinstance(piece, Expr) and is_portable(piece):
        return rf"$\displaystyle {as_latex(piece)}$"
    return escape_markdown(_text(piece))


def _latex(piece: Piece) -> str:
    return escape_latex(piece) if isinstance(piece, str) else rf"$\displaystyle {as_latex(piece)}$"


def _html(piece: Piece) -> str:
    return escape_html(piece) if isinstance(piece, str) else as_mathml(piece)


class Block(Protocol):
    """A part of a document, which prints itself in each format."""

    def _text(self) -> str: ...
    def _markdown(self) -> str: ...
    def _latex(self) -> str: ...
    def _html(self) -> str: ...


@dataclass
class Heading:
    """The title of a section."""

    title: str

    def _text(self) -> str:
        return f"{self.title}\n{'─' * width(self.title)}"

    def _markdown(self) -> str:
        return f"#### {_markdown(self.title)}"

    def _latex(self) -> str:
        return rf"\subsection*{{{_latex(self.title)}}}"

    def _html(self) -> str:
        return f"<h2>{_html(self.title)}</h2>"


class Paragraph:
    """Words with mathematics among them. One that `leads_in` stays on the page of what follows."""

    def __init__(self, *pieces: Piece, leads_in: bool = False) -> None:
        self.pieces, self.leads_in = pieces, leads_in

    def _text(self) -> str:
        return "\n".join(wrapped("".join(map(_text, self.pieces)), COLUMNS))

    def _markdown(self) -> str:
        return "".join(map(_markdown, self.pieces))

    def _latex(self) -> str:
        body = rf"{{\raggedright {''.join(map(_latex, self.pieces))}\par}}"
        return rf"\medskip{body}\nopagebreak" if self.leads_in else body

    def _html(self) -> str:
        return f"<p>{''.join(map(_html, self.pieces))}</p>"


@dataclass
class SideBySide:
    """Short equations side by side, over as many lines as they need."""

    items: Sequence[Expr]

    def _text(self) -> str:
        return side_by_side(self.items)

    def _markdown(self) -> str:
        return " &emsp; ".join(_markdown(expr("together", item)) for item in self.items)

    def _latex(self) -> str:
        boxes = " \\qquad\n".join(rf"\mbox{{{_latex(item)}}}" for item in self.items)
        return rf"{{\raggedright\lineskiplimit=1ex \lineskip=1ex {boxes}\par}}"

    def _html(self) -> str:
        return f'<p class="row">{" ".join(map(_html, self.items))}</p>'


@dataclass
class Display:
    """Equations one below another, each after a lead such as "1." or "where".

    A long one goes on in the next line, from an =.
    """

    equations: Sequence[tuple[str, Expr]]

    @property
    def _has_leads(self) -> bool:
        return any(lead for lead, _ in self.equations)

    def _text(self) -> str:
        margin = _MARGIN if self._has_leads else 0
        return "\n".join(as_lines(line, lead=pad(lead, margin)) for lead, line in self.equations)

    def _markdown(self) -> str:
        rows = []
        for lead, line in self.equations:
            # With a space in front, "1." does not start one of Markdown's own lists.
            margin = f"&ensp;{_markdown(lead)}&ensp; " if lead else "&emsp;&emsp; "
            body = " ".join(map(_markdown, sides(line)))
            rows.append(margin + body if self._has_leads else body)
        return "\n\n".join(rows)

    def _latex(self) -> str:
        margin = 3.5 if self._has_leads else 0
        rows = []
        for lead, line in self.equations:
            body = "\n".join(map(_latex, sides(line)))
            body = body.replace(r"\end{bmatrix}\thinspace", r"\end{bmatrix}\allowbreak\thinspace")
            box = rf"\makebox[{margin}em][l]{{{_latex(lead)}}}"
            rows.append(rf"\hangindent={margin + 2}em {box}{body}\par")
        together = "\n\\nopagebreak".join(rows)
        return f"{{\\raggedright\\lineskiplimit=1ex \\lineskip=1ex\n{together}}}"

    def _html(self) -> str:
        if not self._has_leads:
            return "".join(
                f"<p>{'<wbr/>'.join(map(_html, sides(e)))}</p>" for _, e in self.equations
            )
        rows = (
            f"<dt>{_html(lead)}</dt><dd>{'<wbr/>'.join(map(_html, sides(line)))}</dd>"
            for lead, line in self.equations
        )
        return f'<dl class="display">{"".join(rows)}</dl>'


@dataclass
class Table:
    """Rows under a header. As text, one that is too wide has its later cells on lines below."""

    header: Sequence[Piece]
    rows: Sequence[Sequence[Piece]]

    def _cells(self, show: Callable[[Piece], str]) -> list[list[str]]:
        return [[show(cell) for cell in row] for row in (self.header, *self.rows)]

    def _text(self) -> str:
        cells = self._cells(_text)
        lines = aligned(cells)
        if width(lines[0]) <= COLUMNS:
            return "\n".join(line.rstrip() for line in lines)
        indent = max(width(row[0]) for row in cells) + 2
        lines = []
        for first, *others in cells[1:]:
            below = [line for cell in others if cell for line in wrapped(cell, COLUMNS - indent)]
            lines += [
                pad(first if k == 0 else "", indent) + line for k, line in enumerate(below or [""])
            ]
        return "\n".join(lines)

    def _markdown(self) -> str:
        header, *rows = self._cells(_markdown)
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, [":--"] * len(header), *rows))

    def _latex(self) -> str:
        # Typeset, a derivative is as wide as one of its halves.
        cells = self._cells(lambda cell: re.sub(r"[∂d]\S+/(?=[∂d])|[_,]", "", _text(cell)))
        widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
        most = _LATEX_COLUMNS  # the widest columns wrap, at the most that lets the table fit
        while most > 1 and sum(min(need, most) + 2 for need in widths) > _LATEX_COLUMNS:
            most -= 1
        share = f"{most / _LATEX_COLUMNS:.2f}"
        wrapping = rf">{{\raggedright\arraybackslash\lineskip=3pt}}p{{{share}\linewidth}}"
        columns = "".join(wrapping if need > most else "l" for need in widths)
        header, *rows = (" & ".join(row) + r" \\" for row in self._cells(_latex))
        body = "\n".join(rf"\addlinespace {row}" for row in rows)
        return (
            f"\\begin{{longtable}}[l]{{@{{}}{columns}@{{}}}}\n\\toprule {header}\n"
            f"\\midrule\\endhead\n{body}\n\\bottomrule\n\\end{{longtable}}"
        )

    def _html(self) -> str:
        header, *rows = self._cells(_html)
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>\n" for row in rows)
        return f"<table><thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>\n{body}</table>"


@dataclass
class Figure:
    """An SVG picture, made only if the format can show it."""

    svg: Callable[[], str]

    def _text(self) -> str:
        return ""

    def _markdown(self) -> str:
        data = base64.b64encode(self.svg().encode()).decode()
        return f'<img alt="The computation graph" src="data:image/svg+xml;base64,{data}">'

    def _html(self) -> str:
        svg = self.svg()
        return f"<figure>{svg[svg.index('<svg') :]}</figure>"

    _latex = _text
