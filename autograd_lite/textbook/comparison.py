"""The table of each weight's gradient by formula, by `backward` and by nudging."""

import html
import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from autograd_lite.backprop.names import show_number
from autograd_lite.calculus.differences import nudge, rounding_noise
from autograd_lite.engine.value import Value

WIDTH = 80
DIGITS = 6  # enough to see the three ways agree


class Formula(NamedTuple):
    """One weight's closed formula: the `group` it is listed under, and the factors to multiply."""

    group: str
    weight: Value
    factors: tuple[float, ...]


class Row(NamedTuple):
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


class Comparison(list[Row]):
    """A `Row` for each weight, from the output back to the input. It prints as a table."""

    @property
    def ok(self) -> bool:
        """Whether the three ways agree for every weight."""
        return all(row.agrees for row in self)

    def groups(self) -> dict[str, list[Row]]:
        """The rows under each general formula."""
        grouped: dict[str, list[Row]] = {}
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
        def line(tag: str, cells: Iterable[str], extra: str = "") -> str:
            return f"<tr>{''.join(f'<{tag}{extra}>{html.escape(c)}</{tag}>' for c in cells)}</tr>"

        lines = [line("th", ["weight", "formula", *_HEADINGS])]
        for group, rows in self.groups().items():
            lines.append(line("th", [group], ' colspan="5" style="text-align: left"'))
            lines += [
                line("td", [row.label + _flag(row), row.formula, *_three(row)]) for row in rows
            ]
        return f"<table>{''.join(lines)}</table><p>{html.escape(self.verdict())}</p>"


def compare_three_ways(
    formulas: Sequence[Formula], loss: Callable[[], Value], sample: int | None
) -> Comparison:
    """Check the formulas against `loss()`, nudging the first `sample` weights of each group."""
    root = loss()
    weights = [formula.weight for formula in formulas]
    noise = rounding_noise(root)
    by_backward = _backward_without_trace(root, weights)
    # Terms of a sum can cancel, and then the two orders of summing leave different crumbs.
    crumb = 1e-13 * max(map(abs, by_backward))
    seen: dict[str, int] = {}
    table = Comparison()
    for (group, weight, factors), backward in zip(formulas, by_backward, strict=True):
        seen[group] = seen.get(group, 0) + 1
        by_formula = math.prod(factors)
        agrees = math.isclose(by_formula, backward, rel_tol=1e-9, abs_tol=crumb)
        slope, at_kink = None, False
        if sample is None or seen[group] <= sample:
            estimate = nudge(lambda: loss().data, weight, root.data, noise)
            slope, at_kink = estimate.slope, bool(estimate.jump)
            agrees = agrees and (at_kink or estimate.allows(backward))
        label, text = str(weight.label), show_product(factors)
        table.append(
            Row(group, label, weight.data, text, by_formula, backward, slope, at_kink, agrees)
        )
    return table


def text_table(rows: Sequence[Row], alpha: float | None = None) -> str:
    """Two lines for each weight. With `alpha`, a last column gives the weight after the update."""

    def line(label: str, cells: Sequence[str]) -> str:
        return f"{label:<10}" + "".join(f"{cell:>14}" for cell in cells)

    lines = [line("weight", [*_HEADINGS, *(["old weight", "new weight"] * (alpha is not None))])]
    for row in rows:
        moved = [] if alpha is None else [row.weight, row.updated(alpha)]
        lines.append(line(row.label, _three(row) + [show_number(w, DIGITS) for w in moved]))
        lines.append(wrap(f"    = {row.formula}{_flag(row)}"))
    return "\n".join(lines)


def show_product(factors: Iterable[float]) -> str:
    """Factors as they are written by hand, with negative ones in brackets."""
    return " · ".join(f"({show_number(f)})" if f < 0 else show_number(f) for f in factors)


def wrap(text: str) -> str:
    """Fit a line to the terminal."""
    return textwrap.fill(text, WIDTH, subsequent_indent=" " * 8, break_on_hyphens=False)


_HEADINGS = ["by formula", "by backward", "finite diff."]


def _three(row: Row) -> list[str]:
    numbers = (row.by_formula, row.by_backward, row.finite_difference)
    return ["-" if number is None else show_number(number, DIGITS) for number in numbers]


def _flag(row: Row) -> str:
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
