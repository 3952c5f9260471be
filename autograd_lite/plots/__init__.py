"""The plots that lessons on training repeat. Each takes `ax=`, and returns its Matplotlib axes."""

from importlib.util import find_spec

if not find_spec("matplotlib"):
    raise ModuleNotFoundError(
        'plots need the plot extra: in the autograd_lite folder, run pip install ".[plot]"'
    )

from autograd_lite.plots.curves import gradient_flow, gradient_sizes, learning_curves, loss_curve
from autograd_lite.plots.planes import decision_boundary, points
from autograd_lite.plots.routes import descent

__all__ = [
    "decision_boundary",
    "descent",
    "gradient_flow",
    "gradient_sizes",
    "learning_curves",
    "loss_curve",
    "points",
]
