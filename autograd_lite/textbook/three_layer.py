"""The three-layer DNN and its gradients p_i, n_ij and w_ij. docs/networks.md has the notation."""

from collections.abc import Iterable
from math import prod
from typing import Any, NamedTuple

from autograd_lite.engine.rows import as_floats
from autograd_lite.engine.value import Scalar, Value
from autograd_lite.nn.layers import MLP, Inputs
from autograd_lite.nn.options import Activation
from autograd_lite.textbook import by_hand
from autograd_lite.textbook.comparison import ClosedFormula, Comparison, compare_three_ways

FORMULAS = {
    "p": "∂Loss/∂p_i = e · g_i",
    "n": "∂Loss/∂n_ij = e · p_i · σ'(z_i) · h_j",
    "w": "∂Loss/∂w_ij = e · [Σ_k p_k · σ'(z_k) · n_ki] · σ'(a_i) · x_j",
}


class ForwardPass(NamedTuple):
    """Every number of one forward pass, as floats. `slope_a[i]` is σ'(a_i), and e is Output − y."""

    x: list[float]
    a: list[float]
    h: list[float]
    slope_a: list[float]
    z: list[float]
    g: list[float]
    slope_z: list[float]
    output: float
    e: float
    loss: float


class ThreeLayerDNN(MLP):
    """n inputs, two hidden layers of m units, one linear output, and no biases.

    The first index of a weight is the unit that it feeds, the second is where it comes from.
    Labels count from 1 and lists from 0, so `.n[1][2]` is `n_2,3`.

    >>> dnn = ThreeLayerDNN(2, 3, seed=0)
    >>> dnn.n[1][2].label
    'n_2,3'
    >>> dnn.compare([0.5, -1], 1).verdict()
    'The three ways agree for all 18 weights.'
    """

    def __init__(
        self, n: int, m: int, activation: Activation = "sigmoid", seed: int | None = None
    ) -> None:
        super().__init__(n, [m, m, 1], activation, bias=False, seed=seed)
        self.layers[0].relabel("w", "", "a", "h")
        self.layers[1].relabel("n", "", "z", "g")
        [last] = self.layers[2].neurons
        last.relabel("p_", "", "Output", "Output")

    @classmethod
    def from_weights(
        cls,
        w: by_hand.Matrix,
        n: by_hand.Matrix,
        p: Iterable[float],
        activation: Activation = "sigmoid",
    ) -> "ThreeLayerDNN":
        """The network with these weights: w has m rows of n, n has m rows of m, and p has m."""
        units, inputs = by_hand.shape("w", w)
        model = cls(inputs, units, activation, seed=0)
        by_hand.set_weights(model, {"w": w, "n": n, "[p]": [p]})
        return model

    @property
    def w(self) -> list[list[Value]]:
        """`w[i][j]` carries input j to unit i of the first hidden layer."""
        return by_hand.Gathered(neuron.w for neuron in self.layers[0].neurons)

    @property
    def n(self) -> list[list[Value]]:
        """`n[i][j]` carries unit j of the first hidden layer to unit i of the second."""
        return by_hand.Gathered(neuron.w for neuron in self.layers[1].neurons)

    @property
    def p(self) -> list[Value]:
        """`p[i]` carries unit i of the second hidden layer to the output."""
        return self.layers[2].neurons[0].w

    def loss(self, x: Inputs, y: Scalar) -> Value:
        """½ (Output − y)², as a labelled graph ready for `backward`, `draw` and `Stepper`."""
        output: Value = self(by_hand.labelled("x", x))
        e = (output - (y if isinstance(y, Value) else Value(_target(y), "y"))).named("e")
        return (0.5 * (e**2).named("s")).named("Loss")

    def forward_pass(self, x: Inputs, y: Scalar) -> ForwardPass:
        """The forward pass on plain floats."""
        inputs = as_floats(x)
        first = by_hand.work_out(self.layers[0], inputs)
        second = by_hand.work_out(self.layers[1], first.outputs)
        [output] = by_hand.work_out(self.layers[2], second.outputs).outputs
        e = output - _target(y)
        return ForwardPass(inputs, *first, *second, output, e, 0.5 * e * e)

    def path_factors(self, forward: ForwardPass, i: int) -> list[tuple[float, float, float]]:
        """p_k, σ'(z_k) and n_ki for each k: the m ways in which h_i reaches the output."""
        units = zip(self.p, forward.slope_z, self.n, strict=True)
        return [(p_k.data, slope, n_k[i].data) for p_k, slope, n_k in units]

    def formula_gradients(self, x: Inputs, y: Scalar) -> dict[str, Any]:
        """`{"p": [...], "n": [[...]], "w": [[...]]}` by the closed formulas alone."""
        slope = {formula.weight: prod(formula.factors) for formula in self._formulas(x, y)}
        return {
            "p": [slope[weight] for weight in self.p],
            "n": [[slope[weight] for weight in row] for row in self.n],
            "w": [[slope[weight] for weight in row] for row in self.w],
        }

    def compare(self, x: Inputs, y: Scalar, sample: int | None = None) -> Comparison:
        """Each weight's gradient by formula, by `backward` and by finite differences.

        Nudging takes several forward passes for each weight: `sample` limits it to the first so
        many weights of P, N and W. The model is left as it was.
        """
        inputs, target = as_floats(x), _target(y)
        formulas = self._formulas(inputs, target)
        return compare_three_ways(formulas, lambda: self.loss(inputs, target), sample)

    def step(self, x: Inputs, y: Scalar, alpha: float) -> float:
        """Update all the weights once, at the rate `alpha`. Returns the loss before the update."""
        return by_hand.descend(self, self.loss(x, y), alpha)

    def _formulas(self, x: Inputs, y: Scalar) -> list[ClosedFormula]:
        f = self.forward_pass(x, y)
        formulas = [
            ClosedFormula(FORMULAS["p"], p_i, (f.e, f.g[i])) for i, p_i in enumerate(self.p)
        ]
        for i, (p_i, row) in enumerate(zip(self.p, self.n, strict=True)):
            for j, n_ij in enumerate(row):
                formulas.append(
                    ClosedFormula(FORMULAS["n"], n_ij, (f.e, p_i.data, f.slope_z[i], f.h[j]))
                )
        for i, row in enumerate(self.w):
            over_k = sum(map(prod, self.path_factors(f, i)))
            for j, w_ij in enumerate(row):
                formulas.append(
                    ClosedFormula(FORMULAS["w"], w_ij, (f.e, over_k, f.slope_a[i], f.x[j]))
                )
        return formulas


def _target(y: Inputs) -> float:
    targets = as_floats(y)
    if len(targets) != 1:
        raise ValueError(f"the network has 1 output, but the target has {len(targets)} numbers")
    return targets[0]
