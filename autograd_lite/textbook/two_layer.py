"""The two-layer network in matrix form: U, b1, V, b2. docs/networks.md has the notation."""

from collections.abc import Callable, Iterable
from typing import Any

from autograd_lite.calculus.sweeps import gradients
from autograd_lite.engine.rows import as_floats
from autograd_lite.engine.value import Value
from autograd_lite.nn import Layer, squared_error
from autograd_lite.nn.layers import MLP, Inputs
from autograd_lite.nn.options import Activation
from autograd_lite.textbook import by_hand
from autograd_lite.textbook.comparison import ClosedFormula, Comparison, compare_three_ways

Loss = Callable[[Any, Any], Value]

FORMULAS = {
    "V": "∂J/∂V_ij = Δ_i · g2'(z_i) · x'_j",
    "b2": "∂J/∂b2_i = Δ_i · g2'(z_i) = δ_out,i",
    "U": "∂J/∂U_ij = (Vᵀ δ_out)_i · g1'(a_i) · x_j",
    "b1": "∂J/∂b1_i = (Vᵀ δ_out)_i · g1'(a_i) = δ_hidden,i",
}


class TwoLayerNet(MLP):
    """x' = g1(a) with a = U x + b1, then ŷ = g2(z) with z = V x' + b2. Calling it gives ŷ.

    >>> net = TwoLayerNet(3, 4, 2, seed=0)
    >>> net.compare([0.5, -1, 2], [1, 0]).ok
    True
    """

    def __init__(
        self,
        nin: int,
        hidden: int,
        nout: int,
        g1: Activation = "sigmoid",
        g2: Activation = "sigmoid",
        bias: bool = True,
        seed: int | None = None,
    ) -> None:
        super().__init__(nin, [hidden, nout], g1, g2, bias, seed=seed)
        self.layers[0].relabel("U", "b1", "a", "x'")
        self.layers[1].relabel("V", "b2", "z", "ŷ")

    @classmethod
    def from_weights(
        cls,
        U: by_hand.Matrix,
        b1: Iterable[float] | None,
        V: by_hand.Matrix,
        b2: Iterable[float] | None,
        g1: Activation = "sigmoid",
        g2: Activation = "sigmoid",
    ) -> "TwoLayerNet":
        """The network with these weights, a row for each unit. A bias of None is left out."""
        (hidden, nin), (nout, _) = by_hand.shape("U", U), by_hand.shape("V", V)
        model = cls(nin, hidden, nout, g1, g2, seed=0)
        for layer, biases in zip(model.layers, (b1, b2), strict=True):
            for neuron in layer.neurons if biases is None else ():
                neuron.b = None
        given = {"U": U, "b1": b1, "V": V, "b2": b2}
        by_hand.set_weights(model, {name: part for name, part in given.items() if part is not None})
        return model

    @property
    def U(self) -> list[list[Value]]:
        """`U[i][j]` carries input j to hidden unit i."""
        return by_hand.Gathered(neuron.w for neuron in self.layers[0].neurons)

    @property
    def b1(self) -> list[Value]:
        """The hidden units' biases; empty if there are none."""
        return _biases(self.layers[0])

    @property
    def V(self) -> list[list[Value]]:
        """`V[i][j]` carries hidden unit j to output i."""
        return by_hand.Gathered(neuron.w for neuron in self.layers[1].neurons)

    @property
    def b2(self) -> list[Value]:
        """The outputs' biases; empty if there are none."""
        return _biases(self.layers[1])

    def loss(self, x: Inputs, y: Any, loss: Loss = squared_error) -> Value:
        """J = `loss(ŷ, y)`, as a labelled graph ready for `backward`, `draw` and `Stepper`."""
        return loss(self(by_hand.labelled("x", x)), y).named("J")

    def formula_gradients(self, x: Inputs, delta: Inputs) -> dict[str, Any]:
        """For Δ = ∂J/∂ŷ: "U", "b1", "V", "b2", "delta_hidden" and "delta_out", by formula."""
        inputs, features, at_hidden, at_out = self._factors(x, delta)
        delta_hidden = [back * slope for back, slope in at_hidden]
        delta_out = [back * slope for back, slope in at_out]
        return {
            "U": [[d * x_j for x_j in inputs] for d in delta_hidden],
            "b1": list(delta_hidden),
            "V": [[d * x_j for x_j in features] for d in delta_out],
            "b2": list(delta_out),
            "delta_hidden": delta_hidden,
            "delta_out": delta_out,
        }

    def compare(self, x: Inputs, y: Any, loss: Loss = squared_error) -> Comparison:
        """Each weight's gradient by formula, by `backward` and by finite differences."""
        row = as_floats(x)
        outputs = [Value(output) for output in as_floats(self(row))]
        delta = gradients(loss(outputs if len(outputs) > 1 else outputs[0], y), outputs)
        inputs, features, at_hidden, at_out = self._factors(row, delta)
        formulas = []
        for weights, bias, factors, sources in (
            ("V", "b2", at_out, features),
            ("U", "b1", at_hidden, inputs),
        ):
            for i, unit in enumerate(getattr(self, weights)):
                for weight, source in zip(unit, sources, strict=True):
                    formulas.append(ClosedFormula(FORMULAS[weights], weight, (*factors[i], source)))
            for i, b in enumerate(getattr(self, bias)):
                formulas.append(ClosedFormula(FORMULAS[bias], b, factors[i]))
        return compare_three_ways(formulas, lambda: self.loss(row, y, loss), None)

    def step(self, x: Inputs, y: Any, alpha: float, loss: Loss = squared_error) -> float:
        """Update all the weights once, at the rate `alpha`. Returns the loss before the update."""
        return by_hand.descend(self, self.loss(x, y, loss), alpha)

    def _factors(self, x: Inputs, delta: Inputs) -> tuple[Any, Any, Any, Any]:
        """x, x', and for each hidden unit and each output the two factors of its δ."""
        inputs, deltas = as_floats(x), as_floats(delta)
        if len(deltas) != len(self.V):
            raise ValueError(f"the network has {len(self.V)} outputs, but delta has {len(deltas)}")
        hidden = by_hand.work_out(self.layers[0], inputs)
        out = by_hand.work_out(self.layers[1], hidden.outputs)
        at_out = list(zip(deltas, out.slopes, strict=True))
        sent_back = [  # Vᵀ δ_out
            sum(v.data * d * slope for v, (d, slope) in zip(column, at_out, strict=True))
            for column in zip(*self.V, strict=True)
        ]
        return inputs, hidden.outputs, list(zip(sent_back, hidden.slopes, strict=True)), at_out


def _biases(layer: Layer) -> list[Value]:
    return by_hand.Gathered(neuron.b for neuron in layer.neurons if neuron.b is not None)
