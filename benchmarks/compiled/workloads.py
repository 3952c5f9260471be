"""The work that every side does, from the same numbers."""

import time
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from benchmarks.harness import seconds_per_call

ADAM = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8}


@dataclass(frozen=True)
class Network:
    """Training on squared error if there is one output, and otherwise on cross-entropy."""

    widths: tuple[int, ...]
    activation: str
    batch: int
    batches: int
    bias: bool = True
    adam: bool = False
    lr: float = 0.01

    @property
    def classifies(self):
        return self.widths[-1] > 1

    @property
    def epochs(self):
        """Enough for a timed run that what a call costs to start hardly counts."""
        weights = sum(a * b for a, b in pairwise(self.widths))
        return max(1, int(1e10 / (weights * (self.batch + 8) * self.batches)))

    def data(self):
        """X and y, as [batch, row, ...]."""
        rng = np.random.default_rng(0)
        X = rng.normal(size=(self.batches, self.batch, self.widths[0]))
        scores = np.sin(X @ rng.normal(size=(self.widths[0], self.widths[-1])))
        return X, scores.argmax(-1) if self.classifies else scores

    def layers(self):
        """For each layer, [W] or [W, b], where the outputs are x @ W + b."""
        rng = np.random.default_rng(1)
        return [
            [rng.normal(size=(a, b)) / a**0.5, *[np.zeros(b)] * self.bias]
            for a, b in pairwise(self.widths)
        ]


NETWORKS = {
    "three-layer DNN, 1 row": Network((8, 16, 16, 1), "sigmoid", 1, 1000, bias=False),
    "2-16-16-1, 100 rows": Network((2, 16, 16, 1), "relu", 100, 10),
    "64-32-32-10, 32 rows": Network((64, 32, 32, 10), "relu", 32, 50),
    "784-50-10, 32 rows": Network((784, 50, 10), "relu", 32, 20),
    "13-20-7-3 tanh, Adam, 10 rows": Network((13, 20, 7, 3), "tanh", 10, 50, adam=True),
    "30-100-1 tanh, 4 rows": Network((30, 100, 1), "tanh", 4, 100),
    "20-128-128-5, Adam, 256 rows": Network((20, 128, 128, 5), "relu", 256, 4, adam=True),
}

PENDULUM_STEPS = 200
TIME_STEP = 0.01
PENDULUM_START = [1.0, 0.0, 9.81, 0.1]


def swing(angle, speed, gravity, friction, sin):
    """A damped pendulum, one time step on."""
    speed = speed - TIME_STEP * (gravity * sin(angle) + friction * speed)
    return angle + TIME_STEP * speed, speed


def pendulum(angle, speed, gravity, friction, sin):
    """How far from rest it is after the last step."""
    for _ in range(PENDULUM_STEPS):
        angle, speed = swing(angle, speed, gravity, friction, sin)
    return angle * angle + speed * speed


def optimise(net, weight, gradient, mean, square, step, sqrt):
    """One array's next weights and running means, for the peers that have no optimiser."""
    if not net.adam:
        return weight - net.lr * gradient, mean, square
    beta1, beta2, eps = ADAM.values()
    mean = beta1 * mean + (1 - beta1) * gradient
    square = beta2 * square + (1 - beta2) * gradient * gradient
    size = sqrt(square / (1 - beta2**step)) + eps
    return weight - net.lr / (1 - beta1**step) * mean / size, mean, square


def time_training(net, train, first_layer, whole_runs=False):
    """Time `train(epochs)`. The result is `first_layer()`, its weights, after one epoch.

    A side that runs whole epochs in native code is timed on `net.epochs` of them at a time.
    """
    began = time.perf_counter()
    train(1)
    first = time.perf_counter() - began
    result = np.ravel(first_layer()).tolist()
    epochs = net.epochs if whole_runs else 1
    each = seconds_per_call(lambda: train(epochs)) / (epochs * net.batches)
    return {"first": first, "each": each, "result": result}


def time_calls(call, as_floats):
    """Time `call()`. From what it returns, `as_floats` gives the value and then the gradient."""
    began = time.perf_counter()
    result = as_floats(call())
    first = time.perf_counter() - began

    def hundred_calls():
        for _ in range(100):
            call()

    return {"first": first, "each": seconds_per_call(hundred_calls) / 100, "result": result}


def time_steps(train, batches, weights):
    """Time `train(epochs)`. The result is `weights()` after one epoch.

    A step's time is the difference between a long run and a short one. What every later call costs
    to start, which for this library is tracing the model again, is given as "again".
    """

    def seconds(epochs):
        began = time.perf_counter()
        train(epochs)
        return time.perf_counter() - began

    first = seconds(1)
    result = np.ravel(weights()).tolist()
    again, epochs = seconds(1), 16
    enough = max(0.5, 3 * again)
    while (extra := seconds(1 + epochs) - again) < enough:
        epochs = int(epochs * min(32, 1.3 * enough / max(extra, 0.01)))
    return {"first": first, "again": again, "each": extra / (epochs * batches), "result": result}
