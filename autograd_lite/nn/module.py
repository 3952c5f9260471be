"""`Module`: anything that owns parameters, and can list, export and import them."""

from collections.abc import Iterator, Mapping
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.value import Value


class Module:
    """A model. Its parameters are the input `Value`s that it holds, at any depth.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(2), Value(1)
    ...     def __call__(self, x):
    ...         return self.slope * x[0] + self.offset
    >>> Line().state_dict()
    {'slope': 2.0, 'offset': 1.0}
    """

    def __setattr__(self, name: str, held: object) -> None:
        super().__setattr__(name, held)
        for path, part in _parts(name, held):
            if isinstance(part, Value):
                _adopt(path, part)

    def named_parameters(self) -> list[tuple[str, Value]]:
        """Each parameter once, under its path of attributes, such as `layers[0].neurons[1].b`."""
        paths: dict[Value, str] = {}
        self._find_parameters("", paths, set())
        return [(path, parameter) for parameter, path in paths.items()]

    def parameters(self) -> list[Value]:
        """Each parameter once: layer by layer, neuron by neuron, weights and then bias."""
        return [parameter for _, parameter in self.named_parameters()]

    def zero_grad(self) -> None:
        """Set every parameter's gradient to 0, ready for the next `backward`."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def state_dict(self) -> dict[str, Any]:
        """The weights as nested lists, under the keys that PyTorch would use."""
        return {key: _numbers(held) for key, held in self._state().items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Set the weights from nested lists, arrays or tensors. If any is wrong, none is set."""
        own = self._state()
        if own.keys() != state.keys():
            raise ValueError(f"the model has the keys {list(own)}, but got {list(state)}")
        pairs = [pair for key, held in own.items() for pair in _match(key, held, state[key])]
        for parameter, number in pairs:
            parameter.data = number

    def _members(self) -> Iterator[tuple[str, "Value | Module"]]:
        for name, held in vars(self).items():
            yield from _parts(name, held)

    def _find_parameters(self, prefix: str, paths: dict[Value, str], visited: set[int]) -> None:
        visited.add(id(self))
        for path, part in self._members():
            if isinstance(part, Value):
                _adopt(path, part)  # it may have joined a list after the list was assigned
                paths.setdefault(part, prefix + path)
            elif id(part) not in visited:
                part._find_parameters(f"{prefix}{path}.", paths, visited)

    def _state(self) -> dict[str, Any]:
        """The shape of `state_dict`, holding the parameters themselves."""
        state: dict[str, Any] = {}
        for path, part in self._members():
            key = path.replace("[", ".").replace("]", "")
            if isinstance(part, Value):
                state[key] = part
            else:
                state |= {f"{key}.{inner}": held for inner, held in part._state().items()}
        return state


def _parts(path: str, held: Any) -> Iterator[tuple[str, Value | Module]]:
    if isinstance(held, Value):
        if held.op is ops.parameter or held.op is ops.input:
            yield path, held
    elif isinstance(held, Module):
        yield path, held
    elif isinstance(held, dict):
        for key, item in held.items():
            yield from _parts(f"{path}[{key}]", item)
    elif isinstance(held, (list, tuple)) or getattr(held, "dtype", None) == "object":
        for index, item in enumerate(held):
            yield from _parts(f"{path}[{index}]", item)


def _adopt(path: str, leaf: Value) -> None:
    leaf.op = ops.parameter
    leaf.label = leaf.label or path


def _numbers(held: Any) -> Any:
    return held.data if isinstance(held, Value) else [_numbers(item) for item in held]


def _match(key: str, held: Any, given: Any) -> Iterator[tuple[Value, float]]:
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(held, Value):
        number = as_float(given)
        if number is None:
            raise ValueError(f"{key} should be a number, not {type(given).__name__}")
        yield held, number
    elif not isinstance(given, (list, tuple)):
        raise ValueError(f"{key} should be a list of {len(held)}, not {type(given).__name__}")
    elif len(given) != len(held):
        raise ValueError(f"{key} has the wrong shape: {len(given)} entries in place of {len(held)}")
    else:
        for index, (part, item) in enumerate(zip(held, given, strict=True)):
            yield from _match(f"{key}[{index}]", part, item)
