"""The three-layer DNN worked through for one sample, as text for an 80-column terminal."""

from collections.abc import Iterator
from math import prod

from autograd_lite.backprop.names import show_number
from autograd_lite.textbook.comparison import Comparison, show_product, text_table
from autograd_lite.textbook.three_layer import FORMULAS, ForwardPass, ThreeLayerDNN

UNITS_SHOWN = 5
ROWS_SHOWN = 16  # a group longer than this is cut to its first UNITS_SHOWN rows


def forward_lines(forward: ForwardPass, y: float) -> Iterator[str]:
    """The forward pass, a line for each vector."""
    f = forward
    yield "Forward pass"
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
        cells = "".join(f"{show_number(number):>11}" for number in row[:UNITS_SHOWN])
        yield f"  {name:<20}{cells}{' …' * (len(row) > UNITS_SHOWN)}"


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


def _sums_over_k(model: ThreeLayerDNN, forward: ForwardPass) -> Iterator[str]:
    m = len(model.p)
    yield f"h_i reaches the output through all {m} units k. The sum in brackets, for each i:"
    for i in range(min(m, UNITS_SHOWN)):
        paths = model.path_factors(forward, i)
        terms = [show_product(path) for path in paths]
        terms = terms if m <= UNITS_SHOWN else [*terms[:2], "…"]
        lead = f"  i = {i + 1}: {show_number(sum(map(prod, paths))):>10} "
        yield f"{lead}= " + f"\n{' ' * len(lead)}+ ".join(terms)
