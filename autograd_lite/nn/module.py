"""`Module`: anything that owns parameters, and can list, export and import them."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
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
        _find([(name, held)], None, {}, None)  # so that its Values are parameters at once

    def named_parameters(self) -> list[tuple[str, Value]]:
        """Each parameter once, under its path of attributes, such as `layers[0].neurons[1].b`."""
        return [(_spell(path), part) for part, path in self._parts() if isinstance(part, Value)]

    def parameters(self) -> list[Value]:
        """Each parameter once: layer by layer, neuron by neuron, weights and then bias."""
        return [part for part, _ in self._parts() if isinstance(part, Value)]

    def zero_grad(self) -> None:
        """Set every parameter's gradient to 0, ready for the next `backward`."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def state_dict(self) -> dict[str, Any]:
        """The weights as nested lists, under the keys that PyTorch would use."""
        self._parts()  # for its check that no weight has been lost
        return {key: _numbers(held) for key, held in self._state().items()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Set the weights from nested lists, arrays or tensors. If any is wrong, none is set."""
        own = self._state()
        if own.keys() != state.keys():
            raise ValueError(f"the model has the keys {list(own)}, but got {list(state)}")
        pairs = [pair for key, held in own.items() for pair in _match(key, held, state[key])]
        for parameter, number in pairs:
            parameter.data = number

    def _parts(self) -> Iterable[tuple[Any, Any]]:
        results: list[tuple[Value, Path]] = []
        found = _find(vars(self).items(), None, {id(self): (self, None)}, results)
        for result, path in results:
            _refuse_lost_weight(result, _spell(path), found)
        return found.values()

    def _state(self) -> dict[str, Any]:
        """The shape of `state_dict`, holding the parameters themselves."""
        state: dict[str, Any] = {}
        for part, path in _find(vars(self).items(), None, {}, None).values():
            key = _spell(path).replace("[", ".").replace("]", "")
            if isinstance(part, Value):
                state[key] = part
            else:
                state |= {f"{key}.{inner}": held for inner, held in part._state().items()}
        return state


# The way to a part: the way to its holder, then a key. Spelling it out is left until it is needed.
Path = tuple[Any, Any] | None
Found = dict[int, tuple[Any, Path]]


def _find(
    items: Iterable[tuple[Any, Any]],
    path: Path,
    found: Found,
    results: list[tuple[Value, Path]] | None,
) -> Found:
    """Add to `found` the parameters and modules among `items`.

    Given a list of `results`, it looks inside the modules too, and lists the inner nodes it meets.
    """
    for key, held in items:
        if isinstance(held, Value):
            if held.op is ops.input:  # held by a module, it is now a parameter
                held.op, held.label = ops.parameter, held.label or _spell((path, key))
            if held.op is ops.parameter:
                found.setdefault(id(held), (held, (path, key)))
            elif held.parents and results is not None:
                results.append((held, (path, key)))
        elif held is None or isinstance(held, (str, int, float)):
            continue
        elif isinstance(held, Module):
            if id(held) not in found:
                found[id(held)] = held, (path, key)
                _find(() if results is None else vars(held).items(), (path, key), found, results)
        elif isinstance(held, dict):
            _find(held.items(), (path, key), found, results)
        elif isinstance(held, (list, tuple, deque)) or getattr(held, "dtype", None) == "object":
            _find(enumerate(held), (path, key), found, results)
    return found


def _refuse_lost_weight(result: Value, name: str, found: Found) -> None:
    """A stored output comes from the parameters. A result that does not was meant to be one."""
    if "._" in f".{name}":
        return
    # Unlike topological_order, this stops at the first parameter: the graph may be a whole batch's.
    behind, seen = [result], {result}
    for node in behind:
        if id(node) in found:
            return
        behind += [parent for parent in node.parents if parent not in seen]
        seen.update(node.parents)
    raise TypeError(
        f"{name} is the result of an operation, so it cannot be trained. Write "
        "Value(0.1 * x) for Value(x) * 0.1, and p.data -= ... for p -= ... "
        "If it is no weight, start its name with an underscore"
    )


def _spell(path: Path) -> str:
    keys = []
    while path:
        path, key = path
        keys.append(f".{key}" if isinstance(key, str) else f"[{key}]")
    return "".join(reversed(keys)).removeprefix(".")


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
