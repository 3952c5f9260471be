"""The table of each weight's gradient by formula, by `backward` and by nudging."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from autograd_lite.backprop.numbers import show_factor, show_number
from autograd_lite.calculus.differences import nudge, rounding_noise
from autograd_lite.engine.value import Value
from autograd_lite.typeset.blocks import Block, Paragraph, Table
from autograd_lite.typeset.document import Document
from autograd_lite.typeset.terminal import COLUMNS
from autograd_lite.typeset.text import aligned, visible, wrapped

DIGITS = 6  # enough to see the three ways agree


class ClosedFormula(NamedTuple):
    """One weight's closed formula: the `group` it is listed under, and the factors to multiply."""

    group: str
    weight: Value
    factors: tuple[float, ...]


class WeightCheck(NamedTuple):
    """One weight's gradient, three ways. `finite_difference` is None if it was not sampled."""

    group: str
    label: str
    weight: float
    formula: str
    by_formula: float
    by_backward: float
    finite_difference: float | None
    at_kink: bool
    agrees: bool

    def updated(self, alpha: float) -> float:
        """The weight after one step of gradient descent at the rate `alpha`."""
        return self.weight - alpha * self.by_backward


class Comparison(list[WeightCheck]):
    """A `WeightCheck` for each weight, from the output back to the input. It prints as a table."""

    @property
    def ok(self) -> bool:
        """Whether the three ways agree for every weight."""
        return all(row.agrees for row in self)

    def groups(self) -> dict[str, list[WeightCheck]]:
        """The rows under each general formula."""
        grouped: dict[str, list[WeightCheck]] = {}
        for row in self:
            grouped.setdefault(row.group, []).append(row)
        return grouped

    def verdict(self) -> str:
        """One sentence on whether the three ways agree."""
        if wrong := [row.label for row in self if not row.agrees]:
            return f"The three ways DISAGREE for {len(wrong)} weights: {', '.join(wrong[:4])}."
        nudged = sum(row.finite_difference is not None for row in self)
        if nudged == len(self):
            return f"The three ways agree for all {len(self)} weights."
        return f"Formula and backward agree for all {len(self)} weights; so do the {nudged} nudged."

    def __repr__(self) -> str:
        tables = [f"{group}\n{text_table(rows)}" for group, rows in self.groups().items()]
        return "\n\n".join([*tables, self.verdict()])

    def _repr_html_(self) -> str:
        blocks: list[Block] = []
        for group, rows in self.groups().items():
            cells = [[row.label + _flag(row), row.formula, *_three(row)] for row in rows]
            blocks += [Paragraph(group), Table(["weight", "formula", *_HEADINGS], cells)]
        return Document([*blocks, Paragraph(self.verdict())]).html()


def compare_three_ways(
    formulas: Sequence[ClosedFormula], loss: Callable[[], Value], sample: int | None
) -> Comparison:
    """Check the formulas against `loss()`, nudging the first `sample` weights of each group."""
    root = loss()
    weights = [formula.weight for formula in formulas]
    noise = rounding_noise(root)
    by_backward = _backward_without_trace(root, weights)
    # Terms of a sum can cancel, and then the two orders of summing round differently.
    rounding = 1e-13 * max(map(abs, by_backward))
    seen: dict[str, int] = {}
    table = Comparison()
    for (group, weight, factors), backward in zip(formulas, by_backward, strict=True):
        seen[group] = seen.get(group, 0) + 1
        by_formula = math.prod(factors)
        agrees = math.isclose(by_formula, backward, rel_tol=1e-9, abs_tol=rounding)
        slope, at_kink = None, False
        if sample is None or seen[group] <= sample:
            estimate = nudge(lambda: loss().data, weight, root.data, noise)
            slope, at_kink = estimate.slope, bool(estimate.jump)
            agrees = agrees and (at_kink or estimate.allows(backward))
        label, text = str(weight.label), show_product(factors)
        table.append(
            WeightCheck(
                group, label, weight.data, text, by_formula, backward, slope, at_kink, agrees
            )
        )
    return table


def text_table(rows: Sequence[WeightCheck], alpha: float | None = None) -> str:
    """Two lines for each weight. With `alpha`, a last column gives the weight after the update."""
    cells = [["weight", *_HEADINGS], *([visible(row.label), *_three(row)] for row in rows)]
    if alpha is not None:
        cells[0] += ["old weight", "new weight"]
        for row, own in zip(rows, cells[1:], strict=True):
            own += [show_number(weight, DIGITS) for weight in (row.weight, row.updated(alpha))]
    header, *numbers = aligned(cells, left=1)
    lines = [header]
    for row, line in zip(rows, numbers, strict=True):
        formula = wrapped(f"= {row.formula}{_flag(row)}", COLUMNS - 4)
        lines += [line, *(f"    {part}" for part in formula)]
    return "\n".join(lines)


def show_product(factors: Iterable[float]) -> str:
    """Factors as they are written by hand."""
    return " · ".join(map(show_factor, factors))


_HEADINGS = ["by formula", "by backward", "finite diff."]


def _three(row: WeightCheck) -> list[str]:
    numbers = (row.by_formula, row.by_backward, row.finite_difference)
    return ["-" if number is None else show_number(number, DIGITS) for number in numbers]


def _flag(row: WeightCheck) -> str:
    return "  (DISAGREE)" if not row.agrees else "  (at a kink)" if row.at_kink else ""


def _backward_without_trace(root: Value, weights: list[Value]) -> list[float]:
    before = [weight.grad for weight in weights]
    try:
        for weight in weights:
            weight.grad = 0.0
        root.backward()
        return [weight.grad for weight in weights]
    finally:
        for weight, grad in zip(weights, before, strict=True):
            weight.grad = grad
