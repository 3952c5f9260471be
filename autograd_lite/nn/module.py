"""`Module`: a model that can list its parameters, make predictions, and hand over its weights."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

from autograd_lite.engine.rows import as_numbers
from autograd_lite.engine.value import Value
from autograd_lite.nn.contents import held_in, spell
from autograd_lite.nn.data import in_row, read_row, read_table
from autograd_lite.nn.fitted import in_fitted_order, unwrapped
from autograd_lite.nn.parameters import Claiming, Search
from autograd_lite.nn.state import own_state, set_state, whole_state

# True during `predict` and validation. It reaches a dropout that a plain function closes over.
evaluating = ContextVar("evaluating", default=False)


class Module(Claiming):
    """A model. Its parameters are the `Value`s and `Array`s that it holds, at any depth.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(2), Value(1)
    ...     def __call__(self, x):
    ...         return self.slope * x[0] + self.offset
    >>> Line().state_dict()
    {'slope': 2.0, 'offset': 1.0}
    >>> Line().predict([[0], [10]])
    [1.0, 21.0]
    """

    training = True

    def parameters(self) -> list[Value]:
        """Each parameter once: layer by layer, neuron by neuron, weights and then bias."""
        return [parameter for _, parameter in Search(self).parameters()]

    def named_parameters(self) -> list[tuple[str, Value]]:
        """Each parameter with the way to it, such as `layers[0].neurons[1].b`."""
        return [(spell(keys), parameter) for keys, parameter in Search(self).parameters()]

    def zero_grad(self) -> None:
        """Set every parameter's gradient to 0, ready for the next `backward`."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def train(self, mode: bool = True) -> Self:
        """Set `.training`, here and in every inner module. It switches dropout on."""
        for module in _modules(self):
            module.training = mode
        return self

    def eval(self) -> Self:
        """Switch dropout off, until `train` is called."""
        return Module.train(self, False)

    def predict(self: Any, X: Any) -> list[Any]:
        """The output for each row of X, as plain numbers and with dropout off."""
        rows, outputs = read_table("X", in_fitted_order(self, X)), []
        with in_mode(self, training=False):
            for i in range(len(rows)):
                try:
                    outputs.append(as_numbers(self(read_row(rows, i))))
                except ValueError as error:
                    raise in_row(error, i) from error
        return outputs

    def state_dict(self) -> dict[str, Any]:
        """The weights as nested lists, under the keys that PyTorch would use."""
        return {key: as_numbers(held) for key, held in whole_state(self).items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Set the weights from nested lists, arrays or tensors. If any is wrong, none is set."""
        set_state(whole_state(self), state)

    def _state(self) -> dict[str, Any]:
        """`state_dict` with the parameters in place of their numbers. A layer makes a matrix."""
        return own_state(self)


@contextmanager
def in_mode(model: object, training: bool) -> Iterator[None]:
    """Put a model in training mode, or out of it, and afterwards back as it was."""
    switched = [part for part in _modules(unwrapped(model)) if part.training is (not training)]
    token = evaluating.set(not training)
    try:
        for module in switched:
            vars(module)["training"] = training
        yield
    finally:
        evaluating.reset(token)
        for module in switched:
            vars(module)["training"] = not training


def _modules(model: object) -> list[Module]:
    parts = held_in(model, deep=True) if isinstance(model, Module) else []
    return [part for part in parts if isinstance(part, Module)]
