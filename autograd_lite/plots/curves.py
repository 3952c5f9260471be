"""Curves: the loss and accuracy by epoch, and the size of the gradient by layer or by line."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.rows import as_floats
from autograd_lite.engine.value import Value
from autograd_lite.plots.style import COLOURS, legend, line_style, new_axes
from autograd_lite.typeset.names import as_unicode

MOST_NAMES = 16  # along the foot of a plot


def loss_curve(losses: Sequence[float], ax: Any = None, label: str | None = None) -> Any:
    """Loss against epoch, on a log scale if it spans two powers of ten.

    Pass the axes back in, with a `label`, to compare runs.
    """
    ax = _line(ax or new_axes(), as_floats(losses), label, "epoch", "loss")
    drawn = np.concatenate([line.get_ydata() for line in ax.lines])
    wide = drawn.size and 0 < 100 * drawn.min() < drawn.max()
    ax.set_yscale("log" if wide else "linear")
    return ax


def learning_curves(history: Any, ax: Any = None, label: str | None = None) -> Any:
    """What `history.plot()` draws: the losses, and beside them the accuracies, if it has any.

    `ax` may be the axes that an earlier call returned, a pair of your own, or one for the losses.
    """
    if ax is None:
        ax = new_axes(2 if history.accuracies else 1)
    ax, beside = ax if np.ndim(ax) else (ax, getattr(ax, "accuracy_axes", None))
    ax.accuracy_axes = beside
    if not history.validation_losses:
        return loss_curve(history.losses, ax, label)
    training, validation = _labels(label, "training", "validation")
    loss_curve(history.losses, ax, training)
    loss_curve(history.validation_losses, ax, validation)
    _colour_by_run(ax)
    if history.accuracies and beside:
        _line(beside, history.accuracies, training, "epoch", "accuracy")
        _line(beside, history.validation_accuracies, validation, "epoch", "accuracy")
        _colour_by_run(beside)
        beside.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return ax


def gradient_sizes(model: Any, ax: Any = None, label: str | None = None) -> Any:
    """The mean |gradient| of each layer's weights, as the last `backward` left them."""
    sizes = [
        float(np.mean([abs(w.grad) for neuron in layer.neurons for w in neuron.w]))
        for layer in model.layers
    ]
    if not any(sizes):
        raise ValueError("every gradient is 0: call backward() on a loss first")
    across = "layer (1 is next to the input)"
    ax = _line(ax or new_axes(), sizes, label, across, "mean |gradient|", marked=True)
    ax.set_yscale("log")
    return ax


def gradient_flow(root: Value, ax: Any = None, label: str | None = None) -> Any:
    """The mean size of the value and of the gradient at each layer or named line, up to `root`.

    It works out the gradients itself, and changes no `.grad`.
    """
    lines = Walkthrough(root).by_layer.lines
    if len(lines) < 2:
        raise ValueError(
            "gradient_flow follows layers and named results, but this graph has none: "
            'name each step, as in h = ag.tanh(z).named("h")'
        )
    ax = ax or new_axes()
    values = [float(np.mean(np.abs(line.values))) for line in lines]
    gradients = [float(np.mean(np.abs(line.gradients))) for line in lines]
    for sizes, name in zip((values, gradients), _labels(label, "value", "gradient"), strict=True):
        _line(ax, sizes, name, "from the input to the output", "mean size", marked=True)
    _colour_by_run(ax)
    ax.set_yscale("log")
    places = range(len(lines), 0, -math.ceil(len(lines) / MOST_NAMES))[::-1]
    names = [as_unicode(lines[k - 1].label) for k in places]
    is_crowded = len(names) * max(map(len, names)) > 50
    ax.set_xticks(places, names, rotation=90 if is_crowded else 0, parse_math=False)
    return ax


def _labels(run: str | None, *curves: str) -> list[str]:
    return [f"{run}, {curve}" if run else curve for curve in curves]


def _colour_by_run(ax: Any) -> None:
    """Where runs of two lines each are compared, each has a colour, and its second is dashed."""
    if len(ax.lines) > 2 and len(ax.lines) % 2 == 0:
        for k, line in enumerate(ax.lines):
            line.set(color=COLOURS[k // 2 % len(COLOURS)], linestyle="--" if k % 2 else "-")
        legend(ax)


def _line(
    ax: Any, heights: list[float], label: str | None, across: str, up: str, marked: bool = False
) -> Any:
    style = line_style(len(ax.lines), marked or len(heights) == 1)
    ax.plot(range(1, len(heights) + 1), heights, label=label, **style)
    ax.set(xlabel=across, ylabel=up)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if label:
        legend(ax)
    return ax
