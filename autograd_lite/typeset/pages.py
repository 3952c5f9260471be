"""What goes round a document's body to make it a whole LaTeX file or a whole web page."""

from autograd_lite.typeset.text import width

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


def latex_file(body: str) -> str:
    """A file that compiles as it is."""
    return f"{_PREAMBLE}{_font_for(body)}\\begin{{document}}\n{body}\n\\end{{document}}\n"


def html_page(body: str, style: str) -> str:
    """A page that needs no other file."""
    return _PAGE.format(style=style, body=body)


def _font_for(body: str) -> str:
    """Preamble that picks an installed font with the letters that LaTeX's own font lacks."""
    if body.isascii():
        return ""
    choice = ""
    for font in reversed(_WIDE_FONTS if any(width(c) > 1 for c in body) else _OTHER_FONTS):
        choice = f"\\IfFontExistsTF{{{font}}}{{\\setmainfont{{{font}}}}}{{%\n{choice}}}"
    return f"% Compile with xelatex or lualatex.\n\\usepackage{{fontspec}}\n{choice}\n"
