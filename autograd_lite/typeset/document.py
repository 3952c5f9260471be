"""A short document, and what goes round its blocks to make a whole LaTeX file or web page."""

from collections.abc import Callable, Iterable
from pathlib import Path

from autograd_lite.files import PathLike, write_whole
from autograd_lite.typeset.blocks import STYLE, Block
from autograd_lite.typeset.text import (
    width,
)

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,array,booktabs,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
"""
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Worked solution</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ font: 1.05rem/1.5 system-ui, sans-serif; max-width: 60rem; margin: auto; padding: 1rem; }}
p, dd {{ overflow: auto hidden; }}
th, td {{ padding: 0.3em 0.6em; text-align: left; }}
{style}</style>
<main>
{body}
</main>
</html>
"""
_WIDE_FONTS = ("Noto Serif CJK SC", "Songti SC", "SimSun", "FandolSong")
_OTHER_FONTS = ("DejaVu Serif", "Times New Roman")


class Document:
    """It prints as text and is typeset in a notebook."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = list(blocks)

    def markdown(self) -> str:
        """Markdown, with the mathematics between dollar signs."""
        return _joined(block._markdown() for block in self.blocks)

    def latex(self, standalone: bool = True) -> str:
        """A whole LaTeX file, or its body, which needs amsmath, array, booktabs and longtable.

        If a label is not ASCII or a Greek letter, compile it with XeLaTeX or LuaLaTeX.
        """
        body = _joined(block._latex() for block in self.blocks)
        if not standalone:
            return body
        return f"{_PREAMBLE}{_font_for(body)}\\begin{{document}}\n{body}\n\\end{{document}}\n"

    def html(self, standalone: bool = False) -> str:
        """HTML with the mathematics in MathML: a fragment, which `STYLE` suits, or a whole page."""
        body = _joined(block._html() for block in self.blocks)
        return _PAGE.format(style=STYLE, body=body) if standalone else body

    def save(self, path: PathLike) -> Path:
        """Write a `.txt`, `.md`, `.tex` or `.html` file, and return its path."""
        writers: dict[str, Callable[[], str]] = {
            ".txt": lambda: f"{self}\n",
            ".md": lambda: f"{self.markdown()}\n",
            ".tex": self.latex,
            ".html": lambda: self.html(standalone=True),
        }
        suffix = Path(path).suffix.lower()
        if suffix not in writers:
            raise ValueError(f"this is saved as .txt, .md, .tex or .html, not {suffix!r}")
        return write_whole(path, writers[suffix]())

    def __repr__(self) -> str:
        return _joined(block._text() for block in self.blocks).replace("─\n\n", "─\n")

    def _repr_markdown_(self) -> str:
        # Unlike MathML, this is typeset in untrusted notebooks and on GitHub too.
        return self.markdown()


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _font_for(body: str) -> str:
    """Preamble that picks an installed font with the letters that LaTeX's own font lacks."""
    if body.isascii():
        return ""
    choice = ""
    for font in reversed(_WIDE_FONTS if any(width(c) > 1 for c in body) else _OTHER_FONTS):
        choice = f"\\IfFontExistsTF{{{font}}}{{\\setmainfont{{{font}}}}}{{%\n{choice}}}"
    return f"% Compile with xelatex or lualatex.\n\\usepackage{{fontspec}}\n{choice}\n"
