"""Reading a network's options: its activation, its seed, and how its weights start."""

import math
import random
from collections.abc import Callable
from numbers import Integral
from typing import Any

from autograd_lite.engine import functions
from autograd_lite.engine.value import Value

Activation = str | Callable[[Value], Value] | None
Init = str | Callable[..., float]
Seed = int | random.Random | None

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "relu": functions.relu,
    "leaky_relu": functions.leaky_relu,
    "sigmoid": functions.sigmoid,
    "tanh": functions.tanh,
    "softplus": functions.softplus,
    "sin": functions.sin,
}


def activation_name(activation: Callable[[Value], Value] | None) -> str | None:
    """What to call an activation in print."""
    return activation and getattr(activation, "__name__", type(activation).__name__)


def random_source(seed: Seed) -> Any:
    """A generator for this seed. With None it is the `random` module, so `random.seed` works."""
    if seed is None or seed is random:  # type: ignore[comparison-overlap]
        return random
    if isinstance(seed, random.Random):
        return seed
    if not isinstance(seed, Integral):
        raise TypeError(f"a seed is a whole number, not {seed!r}")
    return random.Random(int(seed))


def positive_count(what: str, number: object) -> int:
    """`number` as an int, or an error about `what` unless it is a whole number from 1 up."""
    if not isinstance(number, Integral) or int(number) < 1:
        raise ValueError(f"{what} must be a whole number, 1 or more, but got {number!r}")
    return int(number)


def find_activation(activation: Activation) -> Callable[[Value], Value] | None:
    """The function that a name stands for, or None for the identity."""
    if activation is None:
        return None
    if callable(activation):
        name = activation_name(activation) or ""
        is_method = name in ACTIVATIONS and activation is getattr(Value, name)
        return ACTIVATIONS[name] if is_method else activation
    name = str(activation).strip().lower()
    if name not in ACTIVATIONS and name not in ("linear", "identity"):
        hint = " Softmax belongs in the loss: see nn.cross_entropy." if name == "softmax" else ""
        raise ValueError(
            f"unknown activation {activation!r}: use {', '.join(ACTIVATIONS)}, a function, "
            f"or None for the identity.{hint}"
        )
    return ACTIVATIONS.get(name)


def first_weights(init: Init, activation: object, nin: int, nout: int, seed: Seed) -> list[float]:
    """The starting weights of one neuron, in a layer with `nin` inputs and `nout` neurons."""
    if callable(init):
        from inspect import signature

        needed = [p for p in signature(init).parameters.values() if p.default is p.empty]
        return [init(*(nin, nout)[: len(needed)]) for _ in range(nin)]
    source = random_source(seed)
    is_rectified = activation in (functions.relu, functions.leaky_relu)
    limit = math.sqrt(6 / (nin if is_rectified else nin + nout))  # He's rule, or Glorot's
    draws: dict[str, Callable[[], float]] = {
        "scaled": lambda: source.uniform(-limit, limit),
        "uniform": lambda: source.uniform(-1.0, 1.0),
        "normal": lambda: source.gauss(0.0, 1.0),
        "zeros": lambda: 0.0,
    }
    if init not in draws:
        raise ValueError(
            f'init is "scaled", "uniform", "normal", "zeros" or a function, not {init!r}'
        )
    return [draws[init]() for _ in range(nin)]
