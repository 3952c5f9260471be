"""The gallery. Each example has a formula, its numbers and something to try."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Example:
    """A formula to start from.

    Gradient descent changes all the inputs but those named like data (x, y, t), unless `weights`
    says otherwise.
    """

    title: str
    hint: str
    formula: str
    values: dict[str, Any]
    weights: dict[str, bool] = field(default_factory=dict)
    rate: float = 0.1


DNN = Example(
    "The three-layer DNN",
    "Press Next to send the error back to the weights pᵢ, nᵢⱼ and wᵢⱼ. Click one for its paths.",
    "a = W x\nh = σ(a)\nz = N h\ng = σ(z)\nOutput = p·g\nLoss = (Output - y)^2 / 2",
    {
        "W": [[0.1, -0.2], [0.4, 0.3], [-0.5, -0.6]],
        "x": [0.5, -1],
        "N": [[0.7, -0.1, 0.2], [-0.3, 0.8, 0.5], [0.6, 0.4, -0.5]],
        "p": [0.3, -0.7, 0.9],
        "y": 1,
    },
    rate=0.05,
)

GALLERY = [
    Example(
        "A first circuit",
        "Nudge z, and see f move by gradient × nudge. Why is z's gradient equal to q?",
        "q = x + y\nf = q * z",
        {"x": -2, "y": 5, "z": -4},
        weights={"x": True, "y": True},
        rate=0.01,
    ),
    Example(
        "A fan-out",
        "x is used twice, so its gradient is a sum. Click x to see both paths.",
        "a = x * y\nb = x + y\nL = a^2 + b^2",
        {"x": 2, "y": -1},
        weights={"x": True, "y": True},
    ),
    Example(
        "A neuron",
        "Drag b far from 0. The sigmoid flattens, and every gradient before it fades.",
        "z = w x + b\na = σ(z)\nL = a^2  # the target is 0",
        {"w": 2, "x": 1.5, "b": -2},
        rate=0.5,
    ),
    DNN,
    Example(
        "A two-layer network",
        "Set an entry of x to 0. Which column of U's gradient goes with it?",
        "a = U x + b1\nx' = tanh(a)\nz = V x' + b2\nŷ = σ(z)\nJ = ‖ŷ - t‖² / 2",
        {
            "U": [[0.3, -0.5], [0.8, 0.2], [-0.6, 0.7]],
            "x": [0.5, -1],
            "b1": [0.1, -0.2, 0],
            "V": [[0.5, -0.3, 0.8], [-0.7, 0.4, 0.1]],
            "b2": [0, 0.1],
            "t": [1, 0],
        },
        rate=0.5,
    ),
    Example(
        "Softmax",
        "The gradient of z is p, less 1 at the right class. Set y to 0, 1 or 2 to see.",
        "z = W x + b\np = softmax(z)\nL = -log(p[y])",
        {"W": [[1, -1], [0.5, 2], [-1, 0]], "x": [1, 0.5], "b": [0, -1, 1], "y": 2},
    ),
    Example(
        "An RNN",
        "Each time step adds to the gradient of U. Make W small, and less gets back to x1.",
        "h1 = tanh(U x1)\nh2 = tanh(U x2 + W h1)\nh3 = tanh(U x3 + W h2)\nL = (v·h3 - y)^2 / 2",
        {
            "U": [[0.5, -0.2], [0.1, 0.4]],
            "W": [[0.9, 0.3], [-0.4, 0.7]],
            "v": [1, -2],
            "x1": [1, 0],
            "x2": [0, 1],
            "x3": [1, 1],
            "y": 0.5,
        },
        rate=0.005,
    ),
    Example(
        "A convolution",
        "The kernel K is used at four places, so each of its entries has four paths.",
        "Y = conv(X, K)\nA = relu(Y)\nL = sum(A ⊙ A) / 2",
        {"X": [[1, 2, 0], [-1, 3, 1], [2, 0, -2]], "K": [[1, -1], [0.5, 2]]},
        rate=0.003,
    ),
    Example(
        "Attention",
        "Train Q and K, and watch each row of A choose the row of V that is nearest its target.",
        "S = Q Kᵀ / sqrt(2)\nA = softmax(S)\nE = A V - T\nL = sum(E ⊙ E)",
        {
            "Q": [[1, 0], [0.5, -1]],
            "K": [[1, 1], [0, 2], [-1, 0.5]],
            "V": [[1, 2], [0, -1], [3, 1]],
            "T": [[0, -1], [1, 2]],
        },
        weights={"V": False},
    ),
]
