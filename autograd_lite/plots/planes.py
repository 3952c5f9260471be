"""Points of two features, and the regions that a classifier gives to each class."""

from collections.abc import Callable, Iterable
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap

from autograd_lite.engine import ops
from autograd_lite.engine.rows import as_floats
from autograd_lite.nn.data import read_table, require_same_index
from autograd_lite.nn.fitted import fitted, in_fitted_order
from autograd_lite.nn.module import in_mode
from autograd_lite.plots.style import COLOURS, MARKERS, legend, new_axes


def points(X: Iterable[Iterable[float]], y: Iterable[Any], ax: Any = None) -> Any:
    """Rows of two features, with a colour and a marker for each label."""
    rows, labels = _plane(X), np.ravel(np.asarray(y))
    if len(rows) != len(labels):
        raise ValueError(f"X has {len(rows)} rows, but y has {len(labels)}")
    if np.ma.is_masked(y):
        raise ValueError("y has missing (masked) labels: leave those rows out")
    require_same_index({"X": X, "y": y})
    ax = ax or new_axes()
    for label, colour, marker in zip(np.unique(labels), cycle(COLOURS), cycle(MARKERS)):
        style = {"c": colour, "marker": marker, "edgecolors": "black", "linewidths": 0.6}
        ax.scatter(*rows[labels == label].T, label=f"y = {label}", zorder=3, **style)
    legend(ax)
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

    With one output, the line is where it equals `threshold`. By default, that is halfway between
    the labels after `fit` with a squared error, 0.5 after a sigmoid, and otherwise 0. With
    several outputs, each region is that of the largest. Dropout is off.
    """
    X = in_fitted_order(model, X)
    rows, ax = _plane(X), points(X, y, ax)
    margin = 0.2 * np.where(np.ptp(rows, axis=0) > 0, np.ptp(rows, axis=0), 1)
    across, up = np.linspace(rows.min(axis=0) - margin, rows.max(axis=0) + margin, resolution).T
    with in_mode(model, training=False):
        first = model(rows[0].tolist())
        grid = [[as_floats(model([a, b])) for a in across.tolist()] for b in up.tolist()]
    outputs = np.array(grid)
    classes = outputs.shape[2]
    if classes > 1:
        for k, colour in zip(range(classes), cycle(COLOURS)):
            lead = outputs[..., k] - np.delete(outputs, k, axis=2).max(axis=2)
            ax.contourf(across, up, lead, [0, np.inf], colors=[colour], alpha=0.3)
        return ax
    if threshold is None:
        threshold = fitted(model).threshold
    if threshold is None:
        threshold = 0.5 if getattr(first, "op", None) is ops.sigmoid else 0.0
    shades = LinearSegmentedColormap.from_list("classes", [COLOURS[0], "white", COLOURS[1]])
    heights = outputs[..., 0]
    ax.contourf(across, up, heights, 12, cmap=shades, norm=CenteredNorm(threshold), alpha=0.55)
    if heights.min() < threshold < heights.max():
        ax.contour(across, up, heights, [threshold], colors="black")
    ax.plot([], [], color="black", label=f"output = {threshold:g}")
    legend(ax)
    return ax


def _plane(X: Any) -> Any:
    rows = np.array(read_table("X", X), dtype=float)
    if rows.shape[1] != 2:
        raise ValueError(f"this plot needs rows of 2 features, but X has the shape {rows.shape}")
    return rows
