"""Three models that repeat themselves: their sizes, their data and their first weights.

`with_arrays`, `with_loops` and `with_jax` each write them out in their own way.
"""

from dataclasses import dataclass

import numpy as np

LEARNING_RATE = 0.01
EPSILON = 1e-5  # in the transformer's normalisation


@dataclass(frozen=True)
class Recurrent:
    """A tanh cell reads the row a few inputs at a time. Its last state gives the class."""

    steps: int = 16
    inputs: int = 8
    units: int = 32
    classes: int = 10

    def shapes(self):
        units = self.units
        return {
            "W": (units, self.inputs),
            "U": (units, units),
            "b": (units,),
            "V": (self.classes, units),
        }

    def data(self, rng, rows):
        return rng.normal(size=(rows, self.steps * self.inputs)), rng.integers(
            self.classes, size=rows
        )


@dataclass(frozen=True)
class Convolutional:
    """3 × 3 kernels with a bias and ReLU, 2 × 2 max pooling, and one layer for the classes."""

    side: int = 8
    kernels: int = 8
    classes: int = 10

    def shapes(self):
        pooled = self.kernels * ((self.side - 2) // 2) ** 2
        return {"K": (self.kernels, 9), "b": (self.kernels,), "V": (self.classes, pooled)}

    def data(self, rng, rows):
        return rng.normal(size=(rows, self.side**2)), rng.integers(self.classes, size=rows)


@dataclass(frozen=True)
class Transformer:
    """One block with causal attention and RMS normalisation, and a target for each token."""

    length: int = 16
    tokens: int = 27
    width: int = 16
    heads: int = 4

    def shapes(self):
        width, hidden = self.width, 4 * self.width
        square = dict.fromkeys("QKVO", (width, width))
        ends = {"E": (self.tokens, width), "P": (self.length, width), "H": (self.tokens, width)}
        return ends | square | {"up": (hidden, width), "down": (width, hidden)}

    def data(self, rng, rows):
        text = rng.integers(self.tokens, size=(rows, self.length + 1))
        return text[:, :-1], text[:, 1:]


MODELS = {
    "RNN": Recurrent(),
    "convolution": Convolutional(),
    "transformer": Transformer(),
}
# These show that nothing is tuned to the sizes above. They run only when they are asked for.
OTHER_SIZES = {
    "other RNN": Recurrent(steps=25, inputs=5, units=20, classes=3),
    "other convolution": Convolutional(side=12, kernels=6, classes=7),
    "other transformer": Transformer(length=10, tokens=40, width=24, heads=3),
}


def problem(name, batch):
    """The model, its weights by name, and X and y as [batch, row, ...]."""
    model, rng = (MODELS | OTHER_SIZES)[name], np.random.default_rng(0)
    weights = {key: rng.normal(size=size) / size[-1] ** 0.5 for key, size in model.shapes().items()}
    batches = 256 // batch
    X, y = (part.reshape(batches, batch, *part.shape[1:]) for part in model.data(rng, 256))
    return model, weights, X, y
