"""Expressions printed as plain text, LaTeX and MathML, with only the brackets they need."""

import re
from collections.abc import Callable
from typing import NamedTuple

from autograd_lite.backprop.expressions import Expr, expr
from autograd_lite.backprop.numbers import show_number, show_shape, with_signs
from autograd_lite.typeset import names
from autograd_lite.typeset.text import escape_html, escape_latex, visible

# How tightly each form holds together. An operand that is looser than required gets brackets.
LINE, CHOICE, SUM, SIGNED, ENTRYWISE, PRODUCT, POWER, ATOM = range(8)


class _Form(NamedTuple):
    binds: int
    needs: tuple[int, ...] | int  # one for each operand, or one for any number joined by a sign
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
_THIN = '<mspace width="0.17em"></mspace>'

# Each @ stands for an operand.
_FORMS = {
    "add": _infix(SUM, (SUM, ENTRYWISE), "+", "+", "+"),
    "sub": _infix(SUM, (SUM, ENTRYWISE), "-", "-", "−"),
    "mul": _infix(PRODUCT, (SIGNED, PRODUCT), "·", r"\cdot", "·"),
    "times": _infix(PRODUCT, (PRODUCT, PRODUCT), "×", r"\times", "×"),
    "inner": _infix(ENTRYWISE, (POWER, POWER), "·", r"\cdot", "·"),
    "hadamard": _Form(ENTRYWISE, POWER, " ⊙ ", r" \odot ", '<mo largeop="false">⊙</mo>'),
    "product": _Form(PRODUCT, POWER, " ", r"\thinspace ", _THIN),
    "scaled": _Form(PRODUCT, (POWER, PRODUCT), "@ @", r"@\thinspace @", f"@{_THIN}@"),
    "prime": _Form(ATOM, (ATOM,), "@′", "@'", "<msup>@<mo>′</mo></msup>"),
    "index of": _Form(ATOM, (ATOM, ATOM), "@@", "@@", "@@"),
    "transpose": _Form(POWER, (ATOM,), "@ᵀ", r"{@}^{\top}", "<msup>@<mtext>T</mtext></msup>"),
    "entry": _Form(ATOM, (ATOM, ATOM), "@_@", "{@}_{@}", "<msub>@@</msub>"),
    "vector": _Form(ATOM, (LINE,), "[@]", r"\left[@\right]", "<mo>[</mo>@<mo>]</mo>"),
    "norm": _Form(ATOM, (LINE,), "‖@‖", r"\left\lVert @\right\rVert", "<mo>‖</mo>@<mo>‖</mo>"),
    "greater": _infix(CHOICE, (SUM, SUM), ">", r"\mathrel{>}", "&gt;"),
    "same": _infix(CHOICE, (SUM, SUM), "=", "=", "="),
    "differs": _infix(CHOICE, (SUM, SUM), "≠", r"\neq", "≠"),
    "increase": _infix(LINE, (SUM, SUM), "+=", r"\mathrel{{+}{=}}", "+="),
    "equal": _Form(LINE, SUM, " = ", " = ", "<mo>=</mo>"),
    "continued": _Form(LINE, (SUM,), "= @", r"=\nobreak @", "<mo>=</mo>@"),
    "increased": _Form(LINE, (SUM,), "+= @", r"\mathrel{{+}{=}} @", "<mo>+=</mo>@"),
    "list": _Form(LINE, LINE, ", ", r",\ ", "<mo>,</mo>"),
    "neg": _Form(SIGNED, (ENTRYWISE,), "-@", "-@", '<mo form="prefix">−</mo>@'),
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
    "together": _Form(LINE, (LINE,), "@", "{@}", "@"),  # no line breaks inside
    "aside": _Form(LINE, (LINE, LINE), "@ @", "@ @", "@@"),
    "shapes": _Form(
        LINE,
        (LINE,),
        "   shapes: @",
        r"\qquad \text{shapes: } @",
        f"{_SPACE * 4}<mtext>shapes:</mtext>{_SPACE}@",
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

_TALL = re.compile(r"<mfrac>|<mtable>|\\frac|\\begin")
_ONE_WORD = re.compile(r"[\w,#.'\[\]{}\\]+")
# Signs that stand alone, as text and as LaTeX.
_SIGNS = {
    "dots": ("…", r"\dots"),
    "vertical dots": ("⋮", r"\vdots"),
    "diagonal dots": ("⋱", r"\ddots"),
    "ones": ("𝟏", r"\mathbf{1}"),
}


def as_text(expression: Expr, pretty: bool = False) -> str:
    """One line of plain text, such as `∂q/∂x = y = 5`. With `pretty`, `h_3` is written h₃."""
    return _print(expression, "text", _pretty_atom if pretty else _text_atom)


def text_with_matrices(expression: Expr) -> tuple[str, list[Expr]]:
    """The text with a NUL in place of each matrix, and those matrices. No label holds a NUL."""
    matrices = []

    def atom(part: Expr) -> str:
        if part.kind != "matrix":
            return _text_atom(part)
        matrices.append(part)
        return "\0"

    return _print(expression, "text", atom), matrices


def as_latex(expression: Expr) -> str:
    """LaTeX for maths mode, without the dollars. It needs `amsmath`."""
    return _print(expression, "latex", _latex_atom)


def as_mathml(expression: Expr) -> str:
    """A `<math>` element that is safe to put in a page as it is."""
    return f'<math displaystyle="true">{_print(expression, "mathml", _mathml_atom)}</math>'


def sides(expression: Expr) -> list[Expr]:
    """An equation in the pieces between which a line may break: a, = b, = c."""
    kind, parts = expression
    if kind == "remark":
        *others, last = sides(parts[0])
        return [*others, expr("remark", last, parts[1])]
    if kind == "aside":
        return [*sides(parts[0]), parts[1]]
    if kind == "increase":
        return [parts[0], expr("increased", parts[1])]
    if kind == "equal":
        return [parts[0], *(expr("continued", side) for side in parts[1:])]
    return [expression]


def is_portable(expression: Expr) -> bool:
    """Whether its LaTeX is safe in Markdown, where an unusual name would be mangled."""
    if expression.kind in ("name", "function"):
        return names.is_portable(expression.parts[0])
    return all(is_portable(part) for part in expression.parts if isinstance(part, Expr))


def _print(expression: Expr, notation: str, atom: Callable[[Expr], str]) -> str:
    kind, parts = expression
    if kind not in _FORMS:
        return atom(expression)
    form, typeset = _FORMS[kind], notation != "text"
    needs = (form.needs,) * len(parts) if isinstance(form.needs, int) else form.needs
    if typeset:
        needs = _SET_APART.get(kind, needs)
    printed = [
        _print(part if _binds(part, typeset) >= need else expr("brackets", part), notation, atom)
        for part, need in zip(parts, needs, strict=True)
    ]
    template: str = getattr(form, notation)
    if kind in ("brackets", "vector") and not _TALL.search(printed[0]):
        # Brackets that can grow take extra room even where they need not.
        template = re.sub(r"\\left|\\right", "", template).replace("<mo>", '<mo stretchy="false">')
    if notation == "latex" and kind in ("power", "transpose") and not re.search("['^]", printed[0]):
        template = template.replace("{@}", "@", 1)  # so that it sits right above a subscript
    if isinstance(form.needs, int):
        whole = template.join(printed)
    elif not typeset and kind == "power" and printed[1] in ("2", "3"):
        whole = printed[0] + "²³"[int(printed[1]) - 2]
    else:
        pieces = zip(template.split("@"), [*printed, ""], strict=True)
        whole = "".join([fixed + operand for fixed, operand in pieces])
    return f"<mrow>{whole}</mrow>" if notation == "mathml" else whole


def _binds(expression: Expr, typeset: bool) -> int:
    kind, parts = expression
    if kind == "number":
        shown = show_number(*parts)
        return SIGNED if shown[0] == "-" else PRODUCT if "e" in shown else ATOM
    if kind == "name" and not (names.split_label(parts[0]) or _ONE_WORD.fullmatch(parts[0])):
        return SUM  # a label such as a+b reads as an expression
    if kind == "div" and typeset:
        return POWER
    if kind in ("mul", "div"):
        return SIGNED if _binds(parts[0], typeset) == SIGNED else PRODUCT
    return _FORMS[kind].binds if kind in _FORMS else ATOM


def _cells(matrix: Expr, notation: str, atom: Callable[[Expr], str]) -> list[list[str]]:
    return [[_print(cell, notation, atom) for cell in row.parts] for row in matrix.parts]


def _text_atom(atom: Expr) -> str:
    if atom.kind == "number":
        return show_number(*atom.parts)
    if atom.kind == "matrix":
        rows = _cells(atom, "text", _text_atom)
        gap = ", " if any(" " in cell for row in rows for cell in row) else " "
        return f"[{'; '.join(map(gap.join, rows))}]"
    if atom.kind == "size":
        return f"({show_shape(atom.parts)})"
    return _SIGNS[atom.kind][0] if atom.kind in _SIGNS else visible(atom.parts[0])


def _pretty_atom(atom: Expr) -> str:
    return names.as_unicode(atom.parts[0]) if atom.kind == "name" else _text_atom(atom)


def _latex_atom(atom: Expr) -> str:
    if atom.kind == "number":
        shown = show_number(*atom.parts).replace("inf", r"\infty")
        return re.sub("e(.+)", r" \\times 10^{\1}", shown).replace("nan", r"\mathrm{nan}")
    if atom.kind == "matrix":
        # Markdown would take the usual \\ for an escaped backslash.
        rows = r" \cr ".join(map(" & ".join, _cells(atom, "latex", _latex_atom)))
        return rf"\begin{{bmatrix}}{rows}\end{{bmatrix}}"
    if atom.kind in _SIGNS:
        return _SIGNS[atom.kind][1]
    if atom.kind == "size":
        return _text_atom(atom).replace("×", r"{\times}")
    text: str = atom.parts[0]
    if atom.kind == "words":
        return rf"\text{{{escape_latex(text)}}}"
    return text if atom.kind == "index" else names.name_as_latex(text)


def _mathml_atom(atom: Expr) -> str:
    if atom.kind == "number":
        shown = with_signs(show_number(*atom.parts))
        mantissa, _, exponent = shown.partition("e")
        scale = f"<mo>×</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>"
        return f"<mrow><mn>{mantissa}</mn>{scale}</mrow>" if exponent else f"<mn>{mantissa}</mn>"
    if atom.kind == "matrix":
        rows = _cells(atom, "mathml", _mathml_atom)
        table = "".join(f"<mtr><mtd>{'</mtd><mtd>'.join(row)}</mtd></mtr>" for row in rows)
        return f"<mrow><mo>[</mo><mtable>{table}</mtable><mo>]</mo></mrow>"
    if atom.kind in _SIGNS:
        return f"<mi>{_SIGNS[atom.kind][0]}</mi>"
    if atom.kind == "words":
        return f"<mtext>{escape_html(atom.parts[0])}</mtext>"
    if atom.kind in ("index", "size"):
        return f"<mn>{_text_atom(atom)}</mn>"
    return names.name_as_mathml(atom.parts[0])
