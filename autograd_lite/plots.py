"""The plots that lessons on training repeat. Each returns its Matplotlib axes."""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.rows import as_floats

try:
    import matplotlib.pyplot as plt
    import numpy as np
    from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'plots need the plot extra: in the autograd_lite folder, run pip install ".[plot]"'
    ) from error

# Okabe and Ito's colour-blind safe palette. Markers and dashes repeat what the colours say.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"]
MARKERS = "o^sDvPX"
DASHES = ["-", "--", "-.", ":"]


def loss_curve(losses: Sequence[float], ax: Any = None, label: str | None = None) -> Any:
    """Loss against epoch, on a log scale if it spans two powers of ten.

    Pass the axes back in, with a `label`, to compare runs.
    """
    ax = _line(ax, as_floats(losses), label, "epoch", "loss")
    drawn = np.concatenate([line.get_ydata() for line in ax.lines])
    wide = drawn.size and 0 < 100 * drawn.min() < drawn.max()
    ax.set_yscale("log" if wide else "linear")
    return ax


def gradient_sizes(model: Any, ax: Any = None, label: str | None = None) -> Any:
    """The mean |gradient| of each layer's weights, as the last `backward` left them."""
    sizes = [
        float(np.mean([abs(w.grad) for neuron in layer.neurons for w in neuron.w]))
        for layer in model.layers
    ]
    if not any(sizes):
        raise ValueError("every gradient is 0: call backward() on a loss first")
    ax = _line(ax, sizes, label, "layer (1 is next to the input)", "mean |gradient|", marked=True)
    ax.set_yscale("log")
    return ax


def points(X: Iterable[Iterable[float]], y: Iterable[Any], ax: Any = None) -> Any:
    """Rows of two features, with a colour and a marker for each label."""
    ax, rows, labels = ax or _new_axes(), _plane(X), np.ravel(np.asarray(y))
    if len(rows) != len(labels):
        raise ValueError(f"X has {len(rows)} rows, but y has {len(labels)}")
    for label, colour, marker in zip(np.unique(labels), cycle(COLOURS), cycle(MARKERS)):
        style = {"c": colour, "marker": marker, "edgecolors": "black", "linewidths": 0.6}
        ax.scatter(*rows[labels == label].T, label=f"y = {label}", zorder=3, **style)
    _legend(ax)
    return ax


def decision_boundary(
    model: Callable[[list[float]], Any],
    X: Iterable[Iterable[float]],
    y: Iterable[Any],
    ax: Any = None,
    threshold: float | None = None,
    resolution: int = 50,
) -> Any:
    """The points, over the regions that a model of two inputs gives to each class.

    With one output, the line is where it equals `threshold`: by default 0.5 after a sigmoid, and
    0 for a score or logit. With several, each region is that of the largest output.
    """
    rows = _plane(X)
    ax = points(rows, y, ax)
    margin = 0.2 * np.where(np.ptp(rows, axis=0) > 0, np.ptp(rows, axis=0), 1)
    across, up = np.linspace(rows.min(axis=0) - margin, rows.max(axis=0) + margin, resolution).T
    first = model(rows[0].tolist())
    outputs = np.array([[as_floats(model([a, b])) for a in across.tolist()] for b in up.tolist()])
    classes = outputs.shape[2]
    if classes > 1:
        for k, colour in zip(range(classes), cycle(COLOURS)):
            lead = outputs[..., k] - np.delete(outputs, k, axis=2).max(axis=2)
            ax.contourf(across, up, lead, [0, np.inf], colors=[colour], alpha=0.3)
        return ax
    if threshold is None:
        threshold = 0.5 if getattr(first, "op", None) is ops.sigmoid else 0.0
    shades = LinearSegmentedColormap.from_list("classes", [COLOURS[0], "white", COLOURS[1]])
    heights = outputs[..., 0]
    ax.contourf(across, up, heights, 12, cmap=shades, norm=CenteredNorm(threshold), alpha=0.55)
    if heights.min() < threshold < heights.max():
        ax.contour(across, up, heights, [threshold], colors="black")
    ax.plot([], [], color="black", label=f"output = {threshold:g}")
    _legend(ax)
    return ax


def _new_axes() -> Any:
    return plt.subplots(figsize=(5.5, 3.6), layout="constrained")[1]


def _line(
    ax: Any, heights: list[float], label: str | None, across: str, up: str, marked: bool = False
) -> Any:
    ax = ax or _new_axes()
    k = len(ax.lines)
    ax.plot(
        range(1, len(heights) + 1),
        heights,
        color=COLOURS[k % len(COLOURS)],
        linestyle=DASHES[k % len(DASHES)],
        marker=MARKERS[k % len(MARKERS)] if marked or len(heights) == 1 else None,
        label=label,
    )
    ax.set(xlabel=across, ylabel=up)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if label:
        _legend(ax)
    return ax


def _legend(ax: Any) -> None:
    for text in ax.legend(fontsize="small", framealpha=0.9).get_texts():
        text.set_parse_math(False)  # a label's $ is a dollar


def _plane(X: Any) -> Any:
    rows = np.asarray(X, dtype=object)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise ValueError(f"this plot needs rows of 2 features, but X has the shape {rows.shape}")
    return np.array([as_floats(row) for row in rows])
