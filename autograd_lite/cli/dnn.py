"""Work out the three-layer DNN's gradients p_i, n_ij and w_ij three ways, then train it.

examples:
  autograd-lite dnn
  autograd-lite dnn -m 4 --activation tanh --x 1,0,-0.5 --y 2
  autograd-lite dnn -o dnn.html

The exit status is 1 if the three ways disagree.
"""

import argparse
import json
import math
import random
import re
from collections.abc import Callable
from typing import Any

from autograd_lite.backprop.numbers import show_number
from autograd_lite.formula import read_number
from autograd_lite.textbook import ThreeLayerDNN, lesson
from autograd_lite.textbook.comparison import Comparison
from autograd_lite.textbook.feature_cross import learn_feature_cross

LARGEST = 300  # of n and m
NUDGE_BUDGET = 300_000  # weights nudged × weights in a forward pass
TRAINING_BUDGET = 500_000  # epochs × weights


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The options of `dnn`."""
    add = parser.add_argument
    add("-n", "--n", type=_count(LARGEST), help="inputs (default: 2, or as many as --x has)")
    add(
        "-m", "--m", type=_count(LARGEST), default=3, help="units in each hidden layer (default: 3)"
    )
    add("--activation", type=str.lower, choices=["sigmoid", "tanh", "relu"], default="sigmoid")
    add("-x", "--x", nargs="+", help="the input, such as 0.5,-1")
    add("-y", "--y", type=_number, default=1.0, help="the target (default: 1)")
    add("--alpha", type=_number, help="the learning rate α (default: one that suits the network)")
    add("--seed", type=int, default=1, help="of the starting weights (default: 1)")
    add("--epochs", type=_count(10**6), help="of training (default: up to 1000, by size)")
    add("--json", action="store_true", help="print all the numbers as JSON")
    add("-o", "--output", metavar="PAGE.html", help="also write a page that steps through it")


def run(options: argparse.Namespace) -> int:
    """Compare, update, train, and print as it goes."""
    x, y, m = _input(options), options.y, options.m
    model = ThreeLayerDNN(len(x), m, options.activation, options.seed)
    size = len(model.parameters())
    alpha = _usual_rate(options.activation, m) if options.alpha is None else options.alpha
    if alpha < 0:
        raise ValueError(f"--alpha must be 0 or more, but got {alpha:g}")
    forward = model.forward_pass(x, y)
    if not math.isfinite(forward.loss):
        raise ValueError(f"the loss is {forward.loss}: use smaller numbers for --x and --y")
    say = (lambda text: None) if options.json else print
    if options.output:
        from autograd_lite import Stepper

        Stepper(model.loss(x, y)).save(options.output)

    say(f"Three-layer DNN: n = {len(x)}, m = {m}, σ = {options.activation}, α = {alpha:g}\n")
    say("\n".join(lesson.forward_lines(forward, y)))
    table = model.compare(x, y, sample=max(lesson.ROWS_SHOWN, NUDGE_BUDGET // size))
    say("\n".join(lesson.gradient_lines(model, forward, table, alpha)))
    say("\n".join(lesson.matrix_lines(model, x, y)))
    model.step(x, y, alpha)
    after = model.forward_pass(x, y).loss
    before = show_number(forward.loss)
    say(f"θ ← θ − α · ∂Loss/∂θ takes the loss from {before} to {show_number(after)}.")

    epochs = options.epochs or max(5, min(1000, TRAINING_BUDGET // size))
    training = learn_feature_cross(model, alpha, epochs, options.seed, say)
    if options.output:
        say(f"\nWrote {options.output}")
    if options.json:
        settings = {"n": len(x), "m": m, "activation": options.activation, "seed": options.seed}
        report = settings | {"x": x, "y": y, "alpha": alpha, "forward": forward._asdict()}
        report |= {"weights": _weights(table, alpha), "agree": table.ok, "loss_after": after}
        print(json.dumps(report | {"training": training}, indent=1, allow_nan=False))
    if not table.ok:
        raise RuntimeError(table.verdict())
    return 0


def _weights(table: Comparison, alpha: float) -> list[dict[str, Any]]:
    return [row._asdict() | {"new_weight": row.updated(alpha)} for row in table]


def _usual_rate(activation: str, m: int) -> float:
    """Each unit adds to the loss's curvature, so a wider network needs shorter steps."""
    rate = min(0.5, 2 / m) if activation == "sigmoid" else min(0.1, 0.5 / m)
    return float(f"{rate:.1g}")


def _input(options: argparse.Namespace) -> list[float]:
    if options.x is None:
        source = random.Random(options.seed)
        return [0.5, -1.0, *(round(source.uniform(-1, 1), 1) for _ in range(LARGEST))][
            : options.n or 2
        ]
    typed = " ".join(options.x).strip().strip("[]()")
    try:
        x = [_number(word) for word in re.split(r"\s*[,，]\s*|\s+", typed.strip(", "))]
    except argparse.ArgumentTypeError as error:
        raise ValueError(f"--x: {error}") from None
    if options.n not in (None, len(x)):
        raise ValueError(
            f"-n is {options.n}, but --x has {len(x)} numbers (a comma separates them)"
        )
    if len(x) > LARGEST:
        raise ValueError(f"--x has {len(x)} numbers, and the limit is {LARGEST}")
    return x


def _number(text: str) -> float:
    try:
        number = read_number(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 2 or -0.5")
    return number


def _count(most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.strip().isdecimal() and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {most}")
        return int(text)

    return read
