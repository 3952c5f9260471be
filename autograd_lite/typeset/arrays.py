"""An `Array` as a notebook shows it."""

from autograd_lite.backprop.expressions import equal, matrix, name
from autograd_lite.engine.arrays import Array
from autograd_lite.typeset.blocks import SideBySide
from autograd_lite.typeset.document import Document


def array_as_markdown(array: Array) -> str:
    """Its name and its numbers, typeset. A large one is cut with dots."""
    numbers = matrix([entry.data for entry in array.entries], array.shape)
    equation = equal(name(array.label), numbers) if array.label else numbers
    return Document([SideBySide([equation])]).markdown()
