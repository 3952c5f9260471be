"""The three-layer DNN worked through for one sample, as text for an 80-column terminal."""

from collections.abc import Iterator
from math import prod
from typing import Any

from autograd_lite.backprop.expressions import equal
from autograd_lite.backprop.numbers import show_number
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.arrays import array
from autograd_lite.engine.rows import as_floats
from autograd_lite.textbook.comparison import Comparison, show_product, text_table
from autograd_lite.textbook.three_layer import FORMULAS, ForwardPass, ThreeLayerDNN
from autograd_lite.typeset.terminal import as_lines, side_by_side
from autograd_lite.typeset.text import aligned

UNITS_SHOWN = 5
ROWS_SHOWN = 16  # a group longer than this is cut to its first UNITS_SHOWN rows


def forward_lines(forward: ForwardPass, y: float) -> Iterator[str]:
    """The forward pass, a line for each vector."""
    f = forward
    yield "Forward pass"
    rows = []
    for name, row in (
        ("x", f.x),
        ("a_i = Σ_j w_ij x_j", f.a),
        ("h_i = σ(a_i)", f.h),
        ("σ'(a_i)", f.slope_a),
        ("z_i = Σ_j n_ij h_j", f.z),
        ("g_i = σ(z_i)", f.g),
        ("σ'(z_i)", f.slope_z),
        ("Output = Σ_i p_i g_i", [f.output]),
        ("y", [y]),
        ("e = Output − y", [f.e]),
        ("Loss = ½ e²", [f.loss]),
    ):
        cells = [*map(show_number, row[:UNITS_SHOWN]), "…" if len(row) > UNITS_SHOWN else ""]
        rows.append([name, *cells, *[""] * (UNITS_SHOWN + 1 - len(cells))])
    yield from (f"  {line}".rstrip() for line in aligned(rows, left=1))


def gradient_lines(
    model: ThreeLayerDNN, forward: ForwardPass, table: Comparison, alpha: float
) -> Iterator[str]:
    """The tables for P, N and W, with the sum over k written out before W's."""
    for letter, (group, rows) in zip("PNW", table.groups().items(), strict=True):
        yield f"\n{letter}:  {group}"
        if group == FORMULAS["w"]:
            yield from _sums_over_k(model, forward)
        shown = rows if len(rows) <= ROWS_SHOWN else rows[:UNITS_SHOWN]
        yield text_table(shown, alpha)
        if len(shown) < len(rows):
            yield f"… and {len(rows) - len(shown)} more (--json lists them)"
    yield f"\n{table.verdict()}"


def matrix_lines(model: ThreeLayerDNN, x: list[float], y: float) -> Iterator[str]:
    """The same three gradients as matrices, each after the rules that lead to it."""
    activation: Any = model.layers[0].neurons[0].activation
    W, N = array([*map(as_floats, model.w)], "W"), array([*map(as_floats, model.n)], "N")
    h = activation((W @ array(x, "x")).named("a")).named("h")
    g = activation((N @ h).named("z")).named("g")
    output = (array(as_floats(model.p), "p") @ g).named("Output")
    account = Walkthrough(((output - y) ** 2 / 2).named("Loss")).by_line
    yield "\nIn matrix form, where ∂Loss/∂Output is e and ⊙ multiplies entry by entry:\n"
    for labels in ("p", "gzN", "haW"):
        *before, weights = map(account.find, labels)
        rules = {q: account.rule(account.steps_into[q][0]) for q in (*before, weights)}
        if before:
            yield side_by_side(equal(account.gradient(q), rules[q]) for q in before)
        gradient, numbers = account.result(weights).parts
        yield as_lines(equal(gradient, rules[weights], numbers)) + "\n"


def _sums_over_k(model: ThreeLayerDNN, forward: ForwardPass) -> Iterator[str]:
    m = len(model.p)
    yield f"h_i reaches the output through all {m} units k. The sum in brackets, for each i:"
    for i in range(min(m, UNITS_SHOWN)):
        paths = model.path_factors(forward, i)
        terms = [show_product(path) for path in paths]
        terms = terms if m <= UNITS_SHOWN else [*terms[:2], "…"]
        lead = f"  i = {i + 1}: {show_number(sum(map(prod, paths))):>10} "
        yield f"{lead}= " + f"\n{' ' * len(lead)}+ ".join(terms)
