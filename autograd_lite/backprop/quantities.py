"""Quantities: the numbers and arrays that are shown by name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from autograd_lite.backprop.cuts import activation_of, open_up, split_layer
from autograd_lite.backprop.terms import Term
from autograd_lite.engine import ops
from autograd_lite.engine.rows import nested
from autograd_lite.engine.value import Value


class WeightedSum(NamedTuple):
    """The parts of a layer of neurons, activation(weights × inputs + bias)."""

    weights: "Quantity"
    inputs: "Quantity"
    bias: "Quantity | None"
    activation: ops.Op | None


class Quantity:
    """A number, vector or matrix with a name: a leaf, or the result of a line.

    `entries`, `values` and `gradients` are flat, row by row. `data` and `grad` are the same
    numbers as a float or as nested lists. An entry that does not reach the root is None, and
    `nodes` are the others.
    """

    def __init__(
        self,
        term: Term,
        label: str,
        shown: Mapping[Term, "Quantity"],
        reaching: Collection[Value],
        gradients: Callable[["Quantity"], Sequence[float]],
    ) -> None:
        self.term, self.label, self.shape, self.values = term, label, term.shape, term.values
        self.entries = tuple([node if node in reaching else None for node in term.entries])
        self.nodes = [node for node in self.entries if node is not None]
        self.operation = term.operation if term.operands else None
        self.inside, operands = open_up(term, shown)
        self.operands = tuple([shown[operand] for operand in operands])
        self._shown, self._gradients = shown, gradients

    @cached_property
    def kind(self) -> str:
        """One of "line", "input", "parameter" and "constant"."""
        if self.operation is not None:
            return "line"
        if self.term.is_constant:
            return "constant"
        return "parameter" if self.term.is_parameter else "input"

    @cached_property
    def gradients(self) -> Sequence[float]:
        """The root's derivative with respect to each entry."""
        return self._gradients(self)

    @property
    def data(self) -> Any:
        """The value."""
        return nested(self.values, self.shape)

    @property
    def grad(self) -> Any:
        """The gradient, in the shape of the value."""
        return nested(self.gradients, self.shape)

    @property
    def activation(self) -> ops.Op | None:
        """f, if the line is f(q) for a quantity q."""
        function = activation_of(self.term)
        return function if function and self.term.operands[0] in self._shown else None

    @cached_property
    def layer(self) -> WeightedSum | None:
        """The parts of a line such as W x + b, X Wᵀ or tanh(w·x + b)."""
        function = activation_of(self.term)
        term = self.term.operands[0] if function else self.term
        parts = split_layer(term) if term in self.inside else None
        if parts is None or not all(part is None or part in self._shown for part in parts):
            return None
        weights, inputs, bias = parts
        shown = self._shown
        return WeightedSum(shown[weights], shown[inputs], shown[bias] if bias else None, function)

    def __repr__(self) -> str:
        return f"Quantity({self.label!r}, shape={self.shape})"
