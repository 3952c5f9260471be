"""Rewriting what people paste from Word, PDFs, LaTeX, Python and MATLAB in one plain spelling."""

import re
import unicodedata
from collections.abc import Callable

from autograd_lite.formula.errors import TWO_WAYS, Span

# Word puts these invisible signs between a function and its operand, and between two factors.
APPLIED_TO = "\u2061"
TIMES = "\u2062"
ACCENTS = "\u0300-\u036f\u20d7\u3099\u309a"

_SIGNS = {
    "-": "−–—‐‑‒", "*": "∗", "×": "✕", "·": "⋅∙•", "/": "÷∕⁄", "'": "′’", "⊙": "∘○◦",
    "‖": "∥", "|": "∣", "{": "〖", "}": "〗", "=": "≔", "\n": "\x85\u2028\u2029",
}  # fmt: skip
_PLAIN = {ord(sign): plain for plain, signs in _SIGNS.items() for sign in signs}
_FRACTION = "[¼-¾⅐-⅞]"
NUMBER = r"(?:[0-9]+(?:\.(?![/^]|\*(?!\*))[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"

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


class Source:
    """A text that is being rewritten, and the part of the typed text behind each character."""

    def __init__(self, typed: str) -> None:
        self.typed = self.text = typed
        self._origins = [(i, i + 1) for i in range(len(typed))]

    def span(self, start: int, end: int) -> Span:
        """Where `text[start:end]` was typed."""
        return Span(self.typed, self._origins[start][0], self._origins[end - 1][1])

    def replace(self, pattern: str, new: str | Callable[[re.Match[str]], str]) -> None:
        """As `re.sub`. A replacement of the same length keeps each character's own origin."""
        pieces, origins, done = [], [], 0
        for found in re.finditer(pattern, self.text):
            start, end = found.span()
            piece = found.expand(new) if isinstance(new, str) else new(found)
            pieces += [self.text[done:start], piece]
            if len(piece) == end - start:
                origins += self._origins[done:end]
            else:
                origins += self._origins[done:start] + [self.span(start, end)[1:]] * len(piece)
            done = end
        if pieces:
            self.text = "".join(pieces) + self.text[done:]
            self._origins = origins + self._origins[done:]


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
        _latex(source)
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


def _latex(source: Source) -> None:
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
