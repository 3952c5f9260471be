"""The words and the mathematics in which a problem is put to a student."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from autograd_lite.backprop.expressions import Expr, equal, grid, name, number, words
from autograd_lite.backprop.numbers import TYPED_DIGITS
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.rows import flatten, shape_of
from autograd_lite.formula import Formula
from autograd_lite.typeset.blocks import Block, Paragraph, Piece, SideBySide
from autograd_lite.typeset.document import Document
from autograd_lite.typeset.maths import as_text
from autograd_lite.typeset.names import as_unicode

# What a question says if its lines match the pattern.
_DEFINITIONS = {
    r"(σ|sigma|sigmoid)\(": r"\1(t) = 1/(1 + exp(−t))",
    r"\b(log|ln)\(": r"\1 is the natural logarithm",
    r"\b(relu)\(": r"\1(t) = max(0, t)",
    r"\b(softplus)\(": r"\1(t) = ln(1 + exp(t))",
    r"\b(sin|cos|tan)\(": "angles are in radians",
    r"\b(softmax|cross_entropy)\(": "softmax(t) = exp(t)/sum(exp(t)), row by row in a matrix",
    r"\bcross_entropy\(": "cross_entropy(t, y) is −ln of softmax(t) at the class y, "
    "which is one-hot or counts from 0",
    r"\w\[": "an index in square brackets counts from 0",
    r"\b(conv)\(": r"\1 slides the kernel with no flip and no padding",
    r"‖": "‖t‖² is the sum of the squares of the entries",
    r"⊙": "⊙ multiplies entry by entry",
}


def statement(
    walk: Walkthrough, labels: Sequence[str], formula: Formula | None, values: Mapping[str, Any]
) -> Document:
    """The lines, the numbers, any definitions that they need, and the gradients to find."""
    if formula is None:
        define = walk.equations.definition
        lines, givens = list(map(define, walk.inner)), list(map(define, walk.leaves))
    else:
        lines = _typed_lines(walk, formula, values)
        givens = [equal(name(label), _in_full(value)) for label, value in values.items()]
    blocks: list[Block] = [Paragraph("Let"), SideBySide(lines)]
    blocks += [Paragraph("where"), SideBySide(givens)]
    text = " ".join(map(as_text, lines))
    found = ((re.search(pattern, text, re.I), says) for pattern, says in _DEFINITIONS.items())
    if definitions := [match.expand(says) for match, says in found if match]:
        blocks.append(Paragraph(f"Here {'; '.join(definitions)}."))
    task: list[Piece] = ["By backprop, find the derivative of ", name(walk.names[walk.root])]
    for k, label in enumerate(labels):
        task += [", " if k else " with respect to ", name(label)]
    return Document([*blocks, Paragraph(*task, ".")])


def _typed_lines(walk: Walkthrough, formula: Formula, inputs: Collection[str]) -> list[Expr]:
    typed = [
        line.text if line.name else f"{walk.names[walk.root]} = {line.text}"
        for line in formula.statements
    ]
    # The graph's own lines are set as mathematics. They serve if they say what was typed, or
    # if that was LaTeX, which nobody wants to read raw.
    account = walk.by_line
    lines = [account.definition(q) for q in account.quantities if q.label not in inputs]
    is_same = list(map(_bare, typed)) == [_bare(as_text(line)) for line in lines]
    if is_same or re.search(r"[\\{]", " ".join(typed)):
        return lines
    return [words(_neatly(text, walk.has_arrays)) for text in typed]


def _in_full(value: Any) -> Expr:
    numbers = [number(x, TYPED_DIGITS) for x in flatten(value)]
    return grid(shape_of(value), numbers.__getitem__) if shape_of(value) else numbers[0]


def _bare(line: str) -> str:
    return re.sub(r"[\s*·@]", "", line).replace("^2", "²").replace("ln(", "log(")


def _neatly(line: str, has_arrays: bool) -> str:
    """A line as it was typed, but with the signs and subscripts of print."""
    line = re.sub(r"(\^|\*\*)2(?![\w.^])", "²", " ".join(line.split())).replace("**", "^")
    line = re.sub(r"(?<![\w.])[^\W\d](_?\d+)(?![\w,^])", lambda found: as_unicode(found[0]), line)
    line = re.sub(r"(?<!\d[eE])-", "−", line)
    # Between vectors, * and · are different products.
    return re.sub(r"(\^|\.)T\b", "ᵀ", line) if has_arrays else line.replace("*", "·")
