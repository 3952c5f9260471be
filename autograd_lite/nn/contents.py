"""Looking inside the containers and objects in which a module may keep its weights."""

import gc
import os
import sys
from collections import UserDict, UserList, deque
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import PurePath
from types import FunctionType, MappingProxyType, MethodType, SimpleNamespace
from typing import Any

from autograd_lite.engine.arrays import Array
from autograd_lite.engine.value import Value

# The attribute names, positions and keys that lead from a module to something that it holds.
Keys = tuple[Any, ...]


class Holder:
    """The base of `Module`, by which the code beneath it can tell one."""


PLAIN = frozenset([float, int, bool, str, type(None)])
FUNCTIONS = (FunctionType, MethodType, partial)
_OPEN_OBJECTS = (Holder, SimpleNamespace, UserDict, UserList)
_DictValues: Any = type({}.values())


def spell(keys: Keys) -> str:
    """The keys as a name, such as `layers[0].w[1]` or `table['.']`."""
    name = ""
    for key in keys:
        if not isinstance(key, str):
            name += f"[{key}]"
        else:
            name += f".{key}" if key.isidentifier() else f"[{key!r}]"
    return name.removeprefix(".")


def held_in(thing: Any, deep: bool = False) -> Iterator[Any]:
    """The thing and all that it holds, nearest first. It enters modules if `deep`."""
    found, seen = [thing], set()
    for item in found:  # the list grows as we walk it
        if isinstance(item, Value) or type(item) in PLAIN:
            yield item
        elif id(item) not in seen and (deep or not isinstance(item, Holder)):
            seen.add(id(item))
            yield item
            found += [inner for _, inner in contents(item)]


def values_in(thing: Any) -> Iterator[Value]:
    """The `Value`s that it holds outside any module."""
    return (item for item in held_in(thing) if isinstance(item, Value))


def closed_over(function: Any) -> list[Any]:
    """What a function, a method or a `partial` carries with it."""
    if isinstance(function, MethodType):
        return [function.__self__]
    if isinstance(function, partial):
        return [function.func, *function.args, *function.keywords.values()]
    cells = gc.get_referents(*function.__closure__ or ())  # an empty cell gives nothing
    return [*cells, *(function.__defaults__ or ())]


def contents(thing: Any) -> Iterable[tuple[Any, Any]]:
    """What a container or an object holds, each with its position, key or attribute name."""
    if isinstance(thing, (list, tuple, deque, _DictValues)):
        return enumerate(thing)
    if isinstance(thing, Array):
        return enumerate(thing.entries if thing.ndim == 1 else thing.rows())
    if isinstance(thing, (dict, MappingProxyType)):
        return thing.items()
    if isinstance(thing, (set, frozenset)):
        return enumerate(sorted((x for x in thing if isinstance(x, Value)), key=lambda x: x.born))
    if isinstance(thing, _OPEN_OBJECTS) or _is_users_class(thing.__class__):
        state = object.__getstate__(thing)  # its __dict__, or that and its slots
        spaces = state if isinstance(state, tuple) else (state,)
        return [item for space in spaces if space for item in space.items()]
    if hasattr(type(thing), "dtype") and thing.dtype == "object" and thing.ndim:
        return enumerate(thing)
    return ()


def is_ours(module: str) -> bool:
    """Whether this is the name of one of this library's Python modules."""
    return module.partition(".")[0] == "autograd_lite"


@lru_cache
def is_users_own(module: str, path: str | None) -> bool:
    """Whether a Python module is the user's, and not this library's or an installed one's."""
    if is_ours(module):
        return False
    if not path:
        return module not in sys.stdlib_module_names
    file = PurePath(path)
    is_standard = file.is_relative_to(PurePath(os.__file__).parent)
    return not is_standard and {"site-packages", "dist-packages"}.isdisjoint(file.parts)


@lru_cache
def _is_users_class(kind: type) -> bool:
    """A library's objects, such as a figure, are large and hold no weights."""
    module = kind.__module__
    if module in ("__main__", "builtins"):  # a class that `exec` made also says "builtins"
        return "__module__" in vars(kind) and kind not in (type, FunctionType)
    return is_users_own(module, getattr(sys.modules.get(module), "__file__", None))
