"""`Neuron`, `Layer` and `MLP`.

A neuron is a weighted sum and an activation, a layer is a list of neurons, and an MLP is a list of
layers. Each class begins with that arithmetic, in `__call__`. The rest sets up and names its parts.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array, array
from autograd_lite.engine.rows import as_row
from autograd_lite.engine.value import Scalar, Value, lift, record
from autograd_lite.nn.module import Module
from autograd_lite.nn.options import (
    Activation,
    Init,
    Seed,
    activation_name,
    find_activation,
    first_weights,
    positive_count,
    random_source,
)

Inputs = Iterable[Scalar] | Scalar


class Neuron(Module):
    """activation(Σ w × x + b), with the weights in `.w` and the bias in `.b`.

    Its options are those of `MLP`. `fan_out` is the width of its layer, which `init` may need.
    """

    def __call__(self, x: Inputs) -> Value:
        """The neuron's output for one row of inputs."""
        z = _weighted_sum(self.w, _as_inputs(x, len(self.w)), self.b, self.fused)
        z.label = self.sum_label
        h = z if self.activation is None else lift(self.activation(z))
        h.label = self.label
        return h

    def __init__(
        self,
        nin: int,
        activation: Activation = "relu",
        bias: bool = True,
        init: Init = "scaled",
        seed: Seed = None,
        fused: bool = True,
        *,
        fan_out: int = 1,
    ) -> None:
        self.activation = find_activation(activation)
        self.fused = fused
        weights = first_weights(init, self.activation, positive_count("nin", nin), fan_out, seed)
        self.w = [Value(weight, "w") for weight in weights]
        self.b = Value(0.0) if bias else None
        self.relabel("w_", "b", "z", "h")

    def relabel(self, weights: str, bias: str, weighted_sum: str, output: str) -> None:
        """Label the parameters, and the two nodes of every later call. Weights count from 1."""
        for j, weight in enumerate(self.w, 1):
            weight.label = f"{weights}{j}"
        if self.b is not None:
            self.b.label = bias
        self.sum_label, self.label = weighted_sum, output

    def _state(self) -> dict[str, Any]:
        return _linear_state([self])

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, activation={activation_name(self.activation)!r})"


def _weighted_sum(w: list[Value], x: tuple[Value, ...], b: Value | None, fused: bool) -> Value:
    """w₁x₁ + w₂x₂ + ... + b: as one `dot` node, or with a node for each × and +."""
    bias = () if b is None else (b,)
    if not fused:
        first, *rest = [w_i * x_i for w_i, x_i in zip(w, x, strict=True)]
        return sum([*rest, *bias], first)
    try:
        return record(ops.dot, (*w, *x, *bias))
    except AttributeError:
        raise TypeError("a weight was replaced by a plain number: set its .data") from None


class Layer(Module):
    """`nout` neurons, in `.neurons`, that read the same inputs. The options are those of `MLP`."""

    def __call__(self, x: Inputs) -> Any:
        """A list of outputs, or one `Value` if the layer has one neuron. Arrays give arrays."""
        if isinstance(x, Array) and x.ndim == 2:
            return array([self(row) for row in x])
        inputs = _as_inputs(x, len(self.neurons[0].w))
        outputs = [neuron(inputs) for neuron in self.neurons]
        if len(outputs) == 1:
            return outputs[0]
        return array(outputs) if isinstance(x, Array) else outputs

    def __init__(
        self,
        nin: int,
        nout: int,
        activation: Activation = "relu",
        bias: bool = True,
        init: Init = "scaled",
        seed: Seed = None,
        fused: bool = True,
    ) -> None:
        source = random_source(seed)
        self.neurons = [
            Neuron(nin, activation, bias, init, source, fused, fan_out=nout)
            for _ in range(positive_count("a layer's width", nout))
        ]
        self.relabel("w", "b", "z", "h")

    def relabel(self, weights: str, bias: str, weighted_sum: str, output: str) -> None:
        """Give its parts their letters: "w" labels the weights `w_1,1`, `w_1,2`, ..."""
        for i, neuron in enumerate(self.neurons, 1):
            neuron.relabel(f"{weights}_{i},", f"{bias}_{i}", f"{weighted_sum}_{i}", f"{output}_{i}")

    def _state(self) -> dict[str, Any]:
        return _linear_state(self.neurons)

    def __repr__(self) -> str:
        first = self.neurons[0]
        activation = activation_name(first.activation)
        return f"Layer({len(first.w)}, {len(self.neurons)}, activation={activation!r})"


class MLP(Module):
    """A multi-layer perceptron with `nin` inputs and a layer, in `.layers`, for each of `nouts`.

    An activation is a name, a function, or None for the identity. `init` says how the weights
    start: "scaled" to the layer's width, "uniform" from −1 to 1, "normal", "zeros", or a function
    that gives one weight and may take `(nin, nout)`. Biases start at 0. With `seed=None`, draws
    come from the `random` module. `fused=False` makes a node for each × and + of a neuron.

    >>> model = MLP(2, [3, 1], activation="tanh", seed=0)
    >>> len(model.parameters()), model.parameters()[0].label
    (13, 'w1_1,1')
    >>> model([0.0, 0.0]).data
    0.0
    """

    def __call__(self, x: Inputs) -> Any:
        """The outputs for one row of inputs: one `Value` if the last width is 1, else a list."""
        if isinstance(x, Array) and x.ndim == 2:
            return array([self(row) for row in x])
        for layer in self.layers:
            x = layer(x)
        return x

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        activation: Activation = "relu",
        output_activation: Activation = None,
        bias: bool = True,
        init: Init = "scaled",
        seed: Seed = None,
        fused: bool = True,
    ) -> None:
        widths = list(nouts) if isinstance(nouts, Iterable) else []
        if not widths:
            raise ValueError(f"nouts lists the layers' widths, such as [16, 1], but got {nouts!r}")
        find_activation(activation)  # a misspelt name is an error even with no hidden layer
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
            layer.relabel(f"w{k}", f"b{k}", f"z{k}", output)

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


class _Checked(tuple[Value, ...]):
    """Inputs that a layer has turned into nodes, so that its neurons need not do so again."""


def _as_inputs(x: Inputs, nin: int) -> tuple[Value, ...]:
    if type(x) is not _Checked:
        x = _Checked([item if type(item) is Value else lift(item) for item in as_row(x)])
    if len(x) != nin:
        raise ValueError(f"the model takes {nin} inputs, but got {len(x)}")
    return x


def _linear_state(neurons: list[Neuron]) -> dict[str, Any]:
    state: dict[str, Any] = {"weight": [neuron.w for neuron in neurons]}
    if len({neuron.b is None for neuron in neurons}) > 1:
        raise ValueError("a layer's state needs a bias for every neuron, or for none")
    if neurons[0].b is not None:
        state["bias"] = [neuron.b for neuron in neurons]
    return state
