"""A module's state: its parameters under PyTorch's keys, and their numbers going in and out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.rows import flatten
from autograd_lite.engine.value import Value
from autograd_lite.nn.contents import Holder, spell
from autograd_lite.nn.parameters import Search


class StateError(ValueError):
    """One entry of a state does not fit the model. The message is `key` and then `problem`."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key, problem

    def __str__(self) -> str:
        return self.key + self.problem


def own_state(module: Holder) -> dict[str, Any]:
    """The module's parameters and arrays, and its inner modules' states, under dotted keys."""
    entries: list[tuple[str, Any]] = []
    in_arrays: set[Value] = set()
    for keys, part in Search(module, deep=False).run():
        key = ".".join(map(str, keys)).replace("[", ".").replace("]", "")
        if isinstance(part, Value):
            if part not in in_arrays:
                entries.append((key, part))
        elif not isinstance(part, Array):
            entries += [(f"{key}.{inner}", held) for inner, held in part._state().items()]
        elif all(entry.op is ops.parameter and entry not in in_arrays for entry in part.entries):
            entries.append((key, part))
            in_arrays.update(part.entries)
    uses = Counter(key for key, _ in entries)
    return {key: held for key, held in entries if uses[key] == 1}


def whole_state(module: Any) -> dict[str, Any]:
    """The state with every parameter. One with no dotted key of its own goes by its full name."""
    parameters = Search(module).parameters()
    state: dict[str, Any] = module._state()
    listed = set(flatten(list(state.values())))
    for keys, parameter in parameters:
        if parameter not in listed and state.setdefault(spell(keys), parameter) is not parameter:
            raise ValueError(f"two parameters are both called {spell(keys)}: rename one")
    return state


def set_state(own: dict[str, Any], given: Mapping[str, Any]) -> None:
    """Set each parameter to the number at its place. If any is wrong, none is set."""
    if own.keys() != given.keys():
        raise ValueError(f"the model has the keys {list(own)}, but got {list(given)}")
    pairs = [pair for key, held in own.items() for pair in _match(key, "", held, given[key])]
    for parameter, number in pairs:
        parameter.data = number


def _match(key: str, place: str, held: Any, given: Any) -> Iterator[tuple[Value, float]]:
    if isinstance(given, Array):
        given = given.data
    elif hasattr(given, "tolist"):
        given = given.tolist()
    kind = type(given).__name__
    if isinstance(held, Value):
        number = as_float(given)
        if number is None:
            raise StateError(key, f"{place} should be a number, not {kind}")
        yield held, number
    elif not isinstance(given, (list, tuple)):
        raise StateError(key, f"{place} should be a list of {len(held)}, not {kind}")
    elif len(given) != len(held):
        sizes = f"{len(given)} entries in place of {len(held)}"
        raise StateError(key, f"{place} has the wrong shape: {sizes}")
    else:
        for index, (part, item) in enumerate(zip(held, given, strict=True)):
            if type(part) is Value and type(item) is float:
                yield part, item
            else:
                yield from _match(key, f"{place}[{index}]", part, item)
