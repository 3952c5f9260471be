"""The three-layer DNN trained on a small task, with a report for the terminal."""

import math
import textwrap
from collections.abc import Callable
from typing import Any

from autograd_lite import nn
from autograd_lite.backprop.numbers import show_number
from autograd_lite.engine.functions import relu
from autograd_lite.textbook.three_layer import ThreeLayerDNN
from autograd_lite.train.fit import fit
from autograd_lite.typeset.terminal import COLUMNS


def learn_feature_cross(
    model: ThreeLayerDNN, alpha: float, epochs: int, seed: int, say: Callable[[str], None]
) -> dict[str, Any]:
    """Learn a feature cross, which no linear model can: a click only if both features are 1."""
    n, uses_relu = len(model.w[0]), model.layers[0].neurons[0].activation is relu
    rows = [[a, b, *[0] * (n - 2)][:n] for a in (0, 1) for b in (0, 1)]
    clicks = [math.prod(row[:2]) for row in rows]
    task = "x_1" if n == 1 else "x_1 · x_2 (a click only if both features are 1)"
    say("\n" + textwrap.fill(f"Training by the same rule on y = {task}", COLUMNS))
    sgd = nn.SGD(model.parameters(), lr=alpha)
    losses = fit(
        model,
        rows,
        clicks,
        loss=nn.squared_error,
        optimizer=sgd,
        epochs=epochs,
        batch_size=1,
        seed=seed,
    ).losses
    for epoch in sorted({round(epochs ** (k / 6)) for k in range(7)}):
        bar = "#" * math.ceil(40 * losses[epoch - 1] / (max(losses) or 1))
        say(f"  epoch {epoch:>7}  loss {show_number(losses[epoch - 1]):<10} {bar}")
    outputs = [model(row).data for row in rows]
    for row, click, output in zip(rows, clicks, outputs, strict=True):
        shown = ", ".join(map(str, row if n <= 4 else [*row[:4], "…"]))
        say(f"  x = ({shown})  y = {click}  Output = {output:6.3f}")
    if max(abs(output - click) for output, click in zip(outputs, clicks, strict=True)) > 0.25:
        dead = " A ReLU unit that is off for every sample stops learning." if uses_relu else ""
        advice = f"It has not learned this yet.{dead} Try another --seed or -m, or more --epochs."
        say(textwrap.fill(advice, COLUMNS))
    return {"x": rows, "y": clicks, "losses": losses, "outputs": outputs}
