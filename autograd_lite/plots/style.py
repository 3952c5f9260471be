"""The look that all the plots share."""

from typing import Any

import matplotlib.pyplot as plt

# Okabe and Ito's colour-blind safe palette. Markers and dashes repeat what the colours say.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"]
MARKERS = "o^sDvPX"
DASHES = ["-", "--", "-.", ":"]


def new_axes(panels: int = 1) -> Any:
    """The axes of a new figure, or several side by side."""
    return plt.subplots(1, panels, figsize=(2 + 3.5 * panels, 3.6), layout="constrained")[1]


def line_style(k: int, marked: bool) -> dict[str, Any]:
    """The colour, dashes and marker of a plot's line number `k`."""
    return {
        "color": COLOURS[k % len(COLOURS)],
        "linestyle": DASHES[k % len(DASHES)],
        "marker": MARKERS[k % len(MARKERS)] if marked else None,
    }


def legend(ax: Any, **placing: Any) -> None:
    """Name each line and each set of points that has a label."""
    for text in ax.legend(fontsize="small", framealpha=0.9, **placing).get_texts():
        text.set_parse_math(False)  # a label's $ is a dollar
