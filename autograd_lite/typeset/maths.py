"""Expressions printed as plain text, LaTeX and MathML, with only the brackets they need.

A name such as `x`, `θ` or `w_2,1` is typeset as mathematics. Any other stays that very text.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from autograd_lite.backprop.equations import Expr, expr
from autograd_lite.backprop.names import show_number
from autograd_lite.typeset.text import escape_latex, visible

# How tightly each form holds together. An operand that is looser than required gets brackets.
LINE, CHOICE, SUM, SIGNED, PRODUCT, POWER, ATOM = range(7)


class _Form(NamedTuple):
    binds: int
    needs: tuple[int, ...]  # one for each operand; empty where any number are joined by a sign
    text: str
    latex: str
    mathml: str


def _infix(binds: int, needs: tuple[int, ...], text: str, latex: str, sign: str) -> _Form:
    return _Form(binds, needs, f"@ {text} @", f"@ {latex} @", f"@<mo>{sign}</mo>@")


def _ratio(sign: str, latex: str) -> _Form:
    half = f'<mrow><mi mathvariant="normal">{sign}</mi>@</mrow>'
    stacked = rf"\frac{{{latex} @}}{{{latex} @}}"
    return _Form(POWER, (ATOM, ATOM), f"{sign}@/{sign}@", stacked, f"<mfrac>{half}{half}</mfrac>")


_SPACE = '<mspace width="0.4em"></mspace>'

# Each @ stands for an operand.
_FORMS = {
    "add": _infix(SUM, (SUM, PRODUCT), "+", "+", "+"),
    "sub": _infix(SUM, (SUM, PRODUCT), "-", "-", "−"),
    "mul": _infix(PRODUCT, (SIGNED, PRODUCT), "·", r"\cdot", "·"),
    "times": _infix(PRODUCT, (PRODUCT, PRODUCT), "×", r"\times", "×"),
    "greater": _infix(CHOICE, (SUM, SUM), ">", r"\mathrel{>}", "&gt;"),
    "same": _infix(CHOICE, (SUM, SUM), "=", "=", "="),
    "differs": _infix(CHOICE, (SUM, SUM), "≠", r"\neq", "≠"),
    "increase": _infix(LINE, (SUM, SUM), "+=", r"\mathrel{{+}{=}}", "+="),
    "equal": _Form(LINE, (), " = ", " = ", "<mo>=</mo>"),
    "continued": _Form(LINE, (SUM,), "= @", r"=\nobreak @", "<mo>=</mo>@"),
    "list": _Form(LINE, (), ", ", r",\ ", "<mo>,</mo>"),
    "neg": _Form(SIGNED, (PRODUCT,), "-@", "-@", '<mo form="prefix">−</mo>@'),
    "div": _Form(PRODUCT, (SIGNED, POWER), "@ / @", r"\frac{@}{@}", "<mfrac>@@</mfrac>"),
    "power": _Form(POWER, (ATOM, ATOM), "@^@", "{@}^{@}", "<msup>@@</msup>"),
    "sqrt": _Form(POWER, (ATOM,), "√@", r"\sqrt{@}", "<msqrt>@</msqrt>"),
    "abs": _Form(ATOM, (LINE,), "|@|", r"\left\lvert @\right\rvert", "<mo>|</mo>@<mo>|</mo>"),
    "brackets": _Form(ATOM, (LINE,), "(@)", r"\left(@\right)", "<mo>(</mo>@<mo>)</mo>"),
    "call": _Form(ATOM, (LINE, ATOM), "@@", "@@", "@@"),
    "derivative": _ratio("∂", r"\partial"),
    "tangent": _ratio("d", r"\mathrm{d}"),
    "if": _Form(
        CHOICE,
        (SUM, CHOICE, CHOICE),
        "@ if @, else @",
        r"@ \text{ if } @ \text{, else } @",
        f"@{_SPACE}<mtext>if</mtext>{_SPACE}@<mtext>, else</mtext>{_SPACE}@",
    ),
    "remark": _Form(
        LINE,
        (LINE, LINE),
        "@  (@)",
        r"@ \quad (@)",
        f"@{_SPACE * 2}<mtext>(</mtext>@<mtext>)</mtext>",
    ),
}
# Typeset, these operands are set apart by their place on the page, and need no brackets.
_SET_APART = {"div": (LINE, LINE), "power": (ATOM, LINE), "sqrt": (LINE,)}

_GREEK = {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
} | {letter: "\\" + unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}
_LETTERS = _GREEK | {"ŷ": r"\hat{y}"}
_STEM = f"[A-Za-z]'|[A-Za-z][A-Za-z0-9]*|[{''.join(_LETTERS)}]"
_SYMBOL = re.compile(rf"({_STEM})(?:_(\d+(?:,\d+)*|[a-z]))?", re.A)
_WORDS = r"[^\W_]+(_[^\W_]+(,\d+)*)*(#\d+)?"


def as_text(expression: Expr) -> str:
    """One line of plain text, such as `∂q/∂x = y = 5`."""
    return _print(expression, "text", _text_atom)


def as_latex(expression: Expr) -> str:
    """LaTeX for maths mode, without the dollars. It needs `amsmath`."""
    return _print(expression, "latex", _latex_atom)


def as_mathml(expression: Expr) -> str:
    """A `<math>` element that is safe to put in a page as it is."""
    return f'<math displaystyle="true">{_print(expression, "mathml", _mathml_atom)}</math>'


def is_portable(expression: Expr) -> bool:
    """Whether its LaTeX is safe in Markdown, where an unusual name would be mangled."""
    if expression.kind in ("name", "function"):
        text = expression.parts[0]
        return bool(_SYMBOL.fullmatch(text) or re.fullmatch(_WORDS, text))
    return all(is_portable(part) for part in expression.parts if isinstance(part, Expr))


def _print(expression: Expr, notation: str, atom: Callable[[Expr], str]) -> str:
    kind, parts = expression
    if kind not in _FORMS:
        return atom(expression)
    form, typeset = _FORMS[kind], notation != "text"
    needs = form.needs or (SUM if kind == "equal" else LINE,) * len(parts)
    if typeset:
        needs = _SET_APART.get(kind, needs)
    printed = [
        _print(part if _binds(part, typeset) >= need else expr("brackets", part), notation, atom)
        for part, need in zip(parts, needs, strict=True)
    ]
    template: str = getattr(form, notation)
    if kind == "brackets" and not re.search(r"<mfrac>|\\frac", printed[0]):
        # Brackets that can grow take extra room even where they need not.
        template = re.sub(r"\\left|\\right", "", template).replace("<mo>", '<mo stretchy="false">')
    if not form.needs:
        whole = template.join(printed)
    elif not typeset and kind == "power" and printed[1] in ("2", "3"):
        whole = printed[0] + "²³"[int(printed[1]) - 2]
    else:
        pieces = zip(template.split("@"), [*printed, ""], strict=True)
        whole = "".join(fixed + operand for fixed, operand in pieces)
    return f"<mrow>{whole}</mrow>" if notation == "mathml" else whole


def _binds(expression: Expr, typeset: bool) -> int:
    kind, parts = expression
    if kind == "number":
        shown = show_number(*parts)
        return SIGNED if shown[0] == "-" else PRODUCT if "e" in shown else ATOM
    if kind == "name" and not re.fullmatch(r"[\w,#.'\[\]{}\\]+", parts[0]):
        return SUM  # a label such as a+b reads as an expression
    if kind == "mul" or (kind == "div" and not typeset):
        return SIGNED if _binds(parts[0], typeset) == SIGNED else PRODUCT
    return _FORMS[kind].binds if kind in _FORMS else ATOM


def _text_atom(atom: Expr) -> str:
    if atom.kind == "dots":
        return "…"
    return show_number(*atom.parts) if atom.kind == "number" else visible(atom.parts[0])


def _latex_atom(atom: Expr) -> str:
    if atom.kind == "dots":
        return r"\dots"
    if atom.kind == "number":
        shown = show_number(*atom.parts).replace("inf", r"\infty")
        return re.sub("e(.+)", r" \\times 10^{\1}", shown).replace("nan", r"\mathrm{nan}")
    text = atom.parts[0]
    if atom.kind != "words" and (symbol := _SYMBOL.fullmatch(text)):
        stem, index = symbol.groups()
        stem = _LETTERS.get(stem, stem) if len(stem.rstrip("'")) == 1 else rf"\mathrm{{{stem}}}"
        return f"{stem}_{{{index}}}" if index else stem
    if atom.kind != "words" and is_portable(atom):  # MathJax has no escapes inside \text
        return re.sub(r"[^_#]+|(.)", lambda m: rf"\{m[0]}" if m[1] else rf"\text{{{m[0]}}}", text)
    return rf"\text{{{escape_latex(text)}}}"


def _mathml_atom(atom: Expr) -> str:
    if atom.kind == "dots":
        return "<mi>…</mi>"
    if atom.kind == "number":
        shown = show_number(*atom.parts).replace("-", "−").replace("inf", "∞")
        mantissa, _, exponent = shown.partition("e")
        scale = f"<mo>×</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>"
        return f"<mrow><mn>{mantissa}</mn>{scale}</mrow>" if exponent else f"<mn>{mantissa}</mn>"
    text = atom.parts[0]
    if atom.kind != "words" and (symbol := _SYMBOL.fullmatch(text)):
        stem, index = symbol.groups()
        return f"<msub><mi>{stem}</mi><mn>{index}</mn></msub>" if index else f"<mi>{stem}</mi>"
    return f"<mtext>{html.escape(visible(text))}</mtext>"
