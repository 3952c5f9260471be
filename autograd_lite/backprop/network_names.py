"""What a course would call the arrays of a network: x, W1, b1, z1, h1, and so on up to y."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from autograd_lite.backprop.neurons import ACTIVATIONS
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array


class LayerArrays(NamedTuple):
    """The arrays that were first found at one layer. What follows its sums is in `after`."""

    inputs: Sequence[Array]
    weights: Sequence[Array]
    biases: Sequence[Array]
    sums: Array
    after: Sequence[Array]

    @property
    def all(self) -> list[Array]:
        """Each of them, in order."""
        return [*self.inputs, *self.weights, *self.biases, self.sums, *self.after]


def name_layers(layers: Sequence[LayerArrays]) -> None:
    """Label the arrays: as their entries are labelled, or else by the part that they play."""
    read = {
        x.record for layer in layers for x in layer.sums.record.operands if isinstance(x, Array)
    }
    for k, layer in enumerate(layers, 1):
        for array in layer.all:
            _call(array, _shared_label(array, layer))
        number = k if len(layers) > 1 else ""
        for array in layer.inputs:
            _call(array, "x")
        for array in layer.weights:
            _call(array, f"w{number}")
        for array in layer.biases:
            _call(array, f"b{number}")
        _call(layer.sums, f"z{number}")
        for array in layer.after:
            if array.record.operation == "softmax":
                _call(array, "p")
            elif array.record in read:  # after dropout, h has been taken
                has_h = any(str(other.label).lower() in ("h", f"h{k}") for other in layer.after)
                _call(array, f"a{k}" if has_h else f"h{k}")
            elif layer is not layers[-1] and _is_mask(array):
                _call(array, "mask")
    _name_the_end(layers[-1])
    _number_repeats(layers)


def _call(array: Array, name: str | None) -> None:
    """Give it this name if it has none, with a capital if that is one letter for a matrix."""
    if name and not array.label:
        is_capital = array.ndim == 2 and re.fullmatch(r"[a-z]\d*'?", name)
        array.record.label = name.upper() if is_capital else name


def _shared_label(array: Array, layer: LayerArrays) -> str | None:
    """What its entries' labels have in common: `w1_2,1` and its fellows are `w1`."""
    labels = [node.label or "" for node in array.entries]
    if not array.shape:  # a `Layer` of one neuron has the bias b3_1
        is_module = any(w.entries[0].op is ops.parameter for w in layer.weights)
        return labels[0].removesuffix("_1") if is_module else labels[0]
    for index in (r"_[\d,]+$|(\[\d+\])+$", r"\d+$"):
        stem, *others = {re.sub(index, "", label) for label in labels}
        if not others and re.fullmatch(r"[^.[]+", stem):
            return stem
    return None


def _is_mask(array: Array) -> bool:
    numbers = set(array.record.data)
    return array.record.operation == "input" and 0 in numbers and len(numbers) <= 2


def _name_the_end(layer: LayerArrays) -> None:
    """Name the output, if that is an activation, and the targets."""
    uses = [
        (operand, array)
        for array in layer.after
        for operand in array.record.operands
        if isinstance(operand, Array)
    ]
    onward = [array for operand, array in uses if operand is layer.sums]
    if len(onward) == 1 and onward[0].record.operation in ACTIVATIONS:
        _call(onward[0], "out")
    # A loss may bring in 1 − y after y. What it adds to the output is not y, but −y.
    brought = [
        operand
        for operand, array in uses
        if operand.record.operation == "input" and array.record.operation is not ops.add
    ]
    if ours := [array for array in layer.after if any(array is operand for operand in brought)]:
        _call(min(ours, key=lambda array: array.entries[0].born), "y")


def _number_repeats(layers: Sequence[LayerArrays]) -> None:
    """Separate `Layer`s all call their parts w, b, z and h. So do the steps of a recurrent one."""
    uses = Counter(array.label.lower() for layer in layers for array in layer.all if array.label)
    for k, layer in enumerate(layers, 1):
        for array in layer.all:
            label = array.label or ""
            is_repeated = uses[label.lower()] > 1 or (array is layer.sums and uses["w"] > 1)
            if is_repeated and label.isalpha():
                array.record.label = f"{label}{k}"
