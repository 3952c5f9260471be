"""What both networks share: a layer worked out on plain floats, labelled inputs, and the update."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any, NamedTuple, NoReturn

from autograd_lite.calculus.transforms import jvp
from autograd_lite.engine.rows import as_floats, as_row
from autograd_lite.engine.value import Scalar, Value
from autograd_lite.nn import MLP, SGD, Layer
from autograd_lite.nn.state import StateError

Matrix = Iterable[Iterable[float]]


class Gathered(list[Any]):
    """A list gathered from the neurons. Setting an item would not reach them, so it is refused."""

    def __setitem__(self, index: Any, item: Any) -> NoReturn:
        raise TypeError("to change a weight, set its .data; to change many, use from_weights")


class LayerPass(NamedTuple):
    """For each unit: its weighted sum z, its output σ(z), and the slope σ'(z)."""

    sums: list[float]
    outputs: list[float]
    slopes: list[float]


def work_out(layer: Layer, inputs: Sequence[float]) -> LayerPass:
    """A layer's forward pass on floats. σ' comes from forward mode, so any activation works."""
    worked = LayerPass([], [], [])
    for neuron in layer.neurons:
        if len(inputs) != len(neuron.w):
            raise ValueError(f"the model takes {len(neuron.w)} inputs, but got {len(inputs)}")
        z = sum(w.data * x for w, x in zip(neuron.w, inputs, strict=True))
        z += 0.0 if neuron.b is None else neuron.b.data
        output, slope = as_floats(
            (z, 1.0) if neuron.activation is None else jvp(neuron.activation, z, 1)
        )
        worked.sums.append(z)
        worked.outputs.append(output)
        worked.slopes.append(slope)
    return worked


def labelled(letter: str, row: Iterable[Scalar] | Scalar) -> list[Value]:
    """A row as inputs `x_1`, `x_2`, ... A `Value` that the caller made is used as it is."""
    items = as_row(row)
    return [
        x if isinstance(x, Value) else Value(x, f"{letter}_{j}") for j, x in enumerate(items, 1)
    ]


def shape(name: str, matrix: Any) -> tuple[int, int]:
    """The rows and columns of a matrix given as nested lists or an array."""
    try:
        return len(matrix), len(matrix[0])
    except (TypeError, IndexError):
        raise ValueError(f"{name} must be a matrix: a list with a row for each unit") from None


def set_weights(model: MLP, given: dict[str, Any]) -> None:
    """`load_state_dict`, with the textbook's names for the parts, which come in its order."""
    keys = dict(zip(model.state_dict(), given, strict=True))
    try:
        model.load_state_dict({key: given[name] for key, name in keys.items()})
    except StateError as error:
        raise ValueError(keys[error.key] + error.problem) from None


def descend(model: MLP, loss: Value, alpha: float) -> float:
    """θ ← θ − α · ∂loss/∂θ for every weight at once. Returns the loss before the update."""
    optimizer = SGD(model.parameters(), lr=alpha)
    optimizer.zero_grad()
    loss.backward()
    if not all(isfinite(p.data - alpha * p.grad) for p in optimizer.params):
        raise FloatingPointError(
            f"no weight was changed: with a loss of {loss.data:.4g}, the update is not finite. "
            "Check x, y and the learning rate"
        )
    optimizer.step()
    return loss.data
