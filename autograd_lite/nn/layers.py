"""`Neuron`, `Layer` and `MLP`: weighted sums and activations, one scalar at a time."""

import math
import random
from collections.abc import Callable, Iterable
from itertools import pairwise
from numbers import Integral
from typing import Any

from autograd_lite.engine import functions, ops
from autograd_lite.engine.rows import as_row
from autograd_lite.engine.value import Scalar, Value, lift, record
from autograd_lite.nn.module import Module

Activation = str | Callable[[Value], Value] | None
Seed = int | random.Random | None
Inputs = Iterable[Scalar] | Scalar

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "relu": functions.relu,
    "leaky_relu": functions.leaky_relu,
    "sigmoid": functions.sigmoid,
    "tanh": functions.tanh,
    "softplus": functions.softplus,
    "sin": functions.sin,
}


class Neuron(Module):
    """activation(Σ w × x + b), with the weights in `.w` and the bias in `.b`.

    `fan_out` is the width of the neuron's layer, which Glorot's rule needs.
    The other options are those of `MLP`.
    """

    def __init__(
        self,
        nin: int,
        activation: Activation = "relu",
        bias: bool = True,
        init: str = "scaled",
        seed: Seed = None,
        fused: bool = True,
        *,
        fan_out: int = 1,
    ) -> None:
        self.activation = _find_activation(activation)
        self.fused = fused
        limit = _weight_limit(init, self.activation, positive_count("nin", nin), fan_out)
        source = random_source(seed)
        self.w = [Value(source.uniform(-limit, limit), "w") for _ in range(nin)]
        self.b = Value(0.0) if bias else None
        self.layer_name = "layer"
        self.relabel("w_", "b", "z", "h")

    def relabel(self, weights: str, bias: str, weighted_sum: str, output: str) -> None:
        """Label the parameters, and the two nodes of every later call. Weights count from 1."""
        for j, weight in enumerate(self.w, 1):
            weight.label = f"{weights}{j}"
        if self.b is not None:
            self.b.label = bias
        self.sum_label, self.label = weighted_sum, output

    def __call__(self, x: Inputs) -> Value:
        """The neuron's output for one row of inputs."""
        return self._fire(_as_inputs(x, len(self.w)))

    def _fire(self, inputs: tuple[Value, ...]) -> Value:
        bias = () if self.b is None else (self.b,)
        if self.fused:
            try:
                z = record(ops.dot, (*self.w, *inputs, *bias))
            except AttributeError:
                raise TypeError("a weight was replaced by a plain number: set its .data") from None
        else:
            first, *rest = [w * x for w, x in zip(self.w, inputs, strict=True)]
            z = sum([*rest, *bias], first)
        z.label = self.sum_label
        out = z if self.activation is None else self.activation(z)
        if not isinstance(out, Value):
            out = lift(out)  # a user's activation may return a plain 0
        out.label, out.neuron = self.label, (self, inputs)
        return out

    def _state(self) -> dict[str, Any]:
        return _linear_state([self])

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, activation={activation_name(self.activation)!r})"


class Layer(Module):
    """`nout` neurons, in `.neurons`, that read the same inputs. The options are those of `MLP`."""

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: Activation = "relu",
        bias: bool = True,
        init: str = "scaled",
        seed: Seed = None,
        fused: bool = True,
    ) -> None:
        source = random_source(seed)
        self.neurons = [
            Neuron(nin, activation, bias, init, source, fused, fan_out=nout)
            for _ in range(positive_count("a layer's width", nout))
        ]
        self.relabel("layer", "w", "b", "z", "h")

    def relabel(self, name: str, weights: str, bias: str, weighted_sum: str, output: str) -> None:
        """Name the layer and letter its parts: "w" labels the weights `w_1,1`, `w_1,2`, ..."""
        for i, neuron in enumerate(self.neurons, 1):
            neuron.layer_name = name
            neuron.relabel(f"{weights}_{i},", f"{bias}_{i}", f"{weighted_sum}_{i}", f"{output}_{i}")

    def __call__(self, x: Inputs) -> Any:
        """A list of outputs, or one `Value` if the layer has one neuron."""
        inputs = _as_inputs(x, len(self.neurons[0].w))
        outputs = [neuron._fire(inputs) for neuron in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    def _state(self) -> dict[str, Any]:
        return _linear_state(self.neurons)

    def __repr__(self) -> str:
        first = self.neurons[0]
        activation = activation_name(first.activation)
        return f"Layer({len(first.w)}, {len(self.neurons)}, activation={activation!r})"


class MLP(Module):
    """A multi-layer perceptron with `nin` inputs and a layer, in `.layers`, for each of `nouts`.

    An activation is a name, a function, or None for the identity. `init="scaled"` is He's uniform
    rule for ReLU and Glorot's otherwise; `"uniform"` draws from −1 to 1. Biases start at 0. With
    `seed=None`, draws come from the `random` module. `fused=False` builds each neuron from single
    `*` and `+` nodes in place of one `dot`.

    >>> model = MLP(2, [3, 1], activation="tanh", seed=0)
    >>> len(model.parameters()), model.parameters()[0].label
    (13, 'w1_1,1')
    >>> model([0.0, 0.0]).data
    0.0
    """

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        activation: Activation = "relu",
        output_activation: Activation = None,
        bias: bool = True,
        init: str = "scaled",
        seed: Seed = None,
        fused: bool = True,
    ) -> None:
        widths = list(nouts) if isinstance(nouts, Iterable) else []
        if not widths:
            raise ValueError(f"nouts lists the layers' widths, such as [16, 1], but got {nouts!r}")
        _find_activation(activation)  # a misspelt name is an error even with no hidden layer
        source = random_source(seed)
        activations = [activation] * (len(widths) - 1) + [output_activation]
        self._stack(
            Layer(fan_in, width, chosen, bias, init, source, fused)
            for fan_in, width, chosen in zip([nin, *widths], widths, activations, strict=False)
        )

    @staticmethod
    def from_layers(layers: Iterable[Layer]) -> "MLP":
        """An MLP of these very layers, labelled anew. Each may have its own activation."""
        model = object.__new__(MLP)
        model._stack(layers)
        return model

    def _stack(self, layers: Iterable[Layer]) -> None:
        self.layers = list(layers)
        if not self.layers:
            raise ValueError("an MLP needs at least one layer")
        for k, (below, above) in enumerate(pairwise(self.layers), 1):
            gives, takes = len(below.neurons), len(above.neurons[0].w)
            if gives != takes:
                raise ValueError(
                    f"layer {k} has {gives} outputs, but the next takes {takes} inputs"
                )
        for k, layer in enumerate(self.layers, 1):
            output = "out" if k == len(self.layers) else f"h{k}"
            layer.relabel(f"layer {k}", f"w{k}", f"b{k}", f"z{k}", output)

    def __call__(self, x: Inputs) -> Any:
        """The outputs for one row of inputs: one `Value` if the last width is 1, else a list."""
        for layer in self.layers:
            x = layer(x)
        return x

    def _state(self) -> dict[str, Any]:
        # In PyTorch's Sequential(Linear, activation, Linear, ...), layer k is at position 2k.
        state = {}
        for key, held in super()._state().items():
            if key.startswith("layers."):
                _, k, name = key.split(".", 2)
                key = f"{2 * int(k)}.{name}"
            state[key] = held
        return state

    def __repr__(self) -> str:
        return f"{type(self).__name__} of {self.layers}"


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


def _find_activation(activation: Activation) -> Callable[[Value], Value] | None:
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


def _weight_limit(init: str, activation: object, fan_in: int, fan_out: int) -> float:
    if init == "uniform":
        return 1.0
    if init != "scaled":
        raise ValueError(f'init is "scaled" or "uniform", not {init!r}')
    rectified = activation in (functions.relu, functions.leaky_relu)
    return math.sqrt(6 / (fan_in if rectified else fan_in + fan_out))


def _as_inputs(x: Inputs, nin: int) -> tuple[Value, ...]:
    inputs = tuple([item if type(item) is Value else lift(item) for item in as_row(x)])
    if len(inputs) != nin:
        raise ValueError(f"the model takes {nin} inputs, but got {len(inputs)}")
    return inputs


def _linear_state(neurons: list[Neuron]) -> dict[str, Any]:
    state: dict[str, Any] = {"weight": [neuron.w for neuron in neurons]}
    if len({neuron.b is None for neuron in neurons}) > 1:
        raise ValueError("a layer's state needs a bias for every neuron, or for none")
    if neurons[0].b is not None:
        state["bias"] = [neuron.b for neuron in neurons]
    return state
