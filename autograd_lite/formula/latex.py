"""Rewriting the LaTeX of lecture notes in a formula's plain spelling."""

import re

from autograd_lite.formula.source import ACCENTS, APPLIED_TO, TIMES, Source

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho"
_GREEK += " varsigma sigma tau upsilon phi chi psi omega"
_LETTERS = {name: chr(ord("α") + i) for i, name in enumerate(_GREEK.split())}
_LETTERS |= {name.title(): letter.upper() for name, letter in _LETTERS.items()}
_LETTERS |= {"varepsilon": "ε", "vartheta": "θ", "varphi": "φ", "varrho": "ρ", "ell": "l"}
_ACCENTS = {
    "hat": "\u0302", "widehat": "\u0302", "tilde": "\u0303", "widetilde": "\u0303",
    "bar": "\u0304", "overline": "\u0304", "dot": "\u0307",
}  # fmt: skip
_FONTS = "math(?:bf|rm|it|sf|tt|cal|scr|bb)|text(?:bf|rm|it|sf|tt)?|boldsymbol|bm|vec|operatorname"
_FUNCTIONS = "exp|ln|log|sqrt|max|min|(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?"
_COMMANDS = {
    "cdot": "·", "times": "×", "ast": "*", "div": "/", "odot": "⊙", "circ": "⊙", "infty": "∞",
    "top": "⊤", "intercal": "⊤", "prime": "'", "coloneqq": "=", "langle": "⟨", "rangle": "⟩",
    "vert": "|", "lvert": "|", "rvert": "|", "Vert": "‖", "lVert": "‖", "rVert": "‖", "|": "‖",
    "{": "{", "}": "}", "lbrace": "{", "rbrace": "}", "lbrack": "[", "rbrack": "]", "_": "_",
    "dfrac": r"\frac", "tfrac": r"\frac", "sum": "∑", "partial": "∂", "nabla": "∇",
    **dict.fromkeys("[]()", "\n"),
    **dict.fromkeys([*",;:! \n", "displaystyle", "textstyle", "nonumber", "notag"], " "),
    **dict.fromkeys(["quad", "qquad"], " "),
    **dict.fromkeys(["bf", "rm", "left", "right"], ""),
    **{size + side: "" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")},
}  # fmt: skip


def respell_latex(source: Source) -> None:
    r"""Rewrite the commands that have a meaning here, but for \frac, which the grammar reads."""
    # Each \\ becomes \cr at first, so that its second backslash cannot start a command.
    source.replace(r"\\\\(?:\[[-0-9.]+[a-z]{2}\])?", "\\\\cr ")
    source.replace(r"\\(?:label|tag|hspace)\*?\{[^{}]*\}", " ")
    matrix = r"\{(?:[pbB]?matrix|smallmatrix|array)\}"
    source.replace(rf"(?s)\\begin{matrix}(?:(?!\\begin).)*?\\end{matrix}", _matrix_rows)
    source.replace(rf"\\begin{matrix}(?:(?<=array\}})\{{[lcr| ]*\}})?", f"{TIMES}[")
    source.replace(rf"\\end{matrix}", ",;]")
    lines = "align|aligned|equation|eqnarray|gather|gathered|split|multline|displaymath"
    source.replace(rf"\\(?:begin|end)\{{(?:{lines})\*?\}}|\\cr\s+", "\n")
    source.replace(r"\\q?quad(?=[^=\n]{0,80}=)", "\n")  # between two equations
    source.replace(r"(?s)\\([a-zA-Z]+|.)", _command)
    source.replace(r"~", " ")
    accents, name = "|".join(_ACCENTS), rf"(?:[\w'^⊤{ACCENTS}]|(?<=[_^])\{{[^{{}}\\]*\}})+"
    for _ in range(3):  # as in \mathbf{\hat{\mathrm{y}}}
        source.replace(rf"\\({accents})(?:\s*\{{\s*(\w(?:(?=_){name})?)\s*\}}|\s+(\w))", _accented)
        source.replace(rf"\\({_FONTS})\*?(?:\s*\{{\s*({name})\s*\}}|\s+(\w))", _in_a_font)
    source.replace(r"\\log(?:_\{?(2|10)\}?(?![0-9]))", rf" log\1{APPLIED_TO}")
    source.replace(rf"\\({_FUNCTIONS})(?![a-zA-Z])", rf" \1{APPLIED_TO}")
    # A fraction's parts need no braces if each is one character, as in \frac12.
    source.replace(r"(?<=\\frac)\s*([0-9]|(?<=\s)\w)", r"{\1}")
    source.replace(r"(\\frac\{[^{}]*\})\s*(\w)", r"\1{\2}")


def _matrix_rows(found: re.Match[str]) -> str:
    # The length stays the same, so that an error can point to one entry.
    return found[0].replace("&", ",").replace("\\cr ", ",;  ").replace("\n", " ")


def _command(found: re.Match[str]) -> str:
    name = found[1]
    return _apart(found, _LETTERS[name]) if name in _LETTERS else _COMMANDS.get(name, found[0])


def _accented(found: re.Match[str]) -> str:
    name = found[2] or found[3]
    return _apart(found, name[0] + _ACCENTS[found[1]] + name[1:])


def _in_a_font(found: re.Match[str]) -> str:
    name = found[2] or found[3]
    return _apart(found, name + APPLIED_TO if found[1] == "operatorname" else name)


def _apart(found: re.Match[str], name: str) -> str:
    """A name that a command gave, kept from running into its neighbours, but not its subscript."""
    before = "" if found.string.endswith("_", 0, found.start()) else " "
    after = " " if found.string[found.end() : found.end() + 1].isalpha() else ""
    return before + name + after
