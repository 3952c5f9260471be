"""Noticing that something a function reads from outside has changed since it was traced."""

import gc
import random
import sysconfig
from collections.abc import Callable, Iterator
from operator import is_
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd_lite.engine.value import Value

_INSTALLED = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


class Opaque:
    """A wrapper whose result depends only on the function in `__wrapped__`, not on its caches."""

    __wrapped__: Callable[..., Any]


class Watch:
    """A snapshot of all that `function` can reach.

    That is its closure, defaults and globals, and from there functions, containers, arrays and
    objects. A `Value` is not looked into: compiled code reads its data at each call.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._containers: list[Any] = []
        self._arrays: list[Any] = []
        self.generators: list[Any] = []  # of random numbers
        spaces: dict[int, Any] = {}  # of modules and classes, where only the names in use count
        names: dict[str, None] = {}
        watched: dict[tuple[int, str], Any] = {}
        seen: set[int] = set()
        waiting: list[Any] = [function]
        while waiting:
            for thing in waiting:  # the list grows as we walk it
                if id(thing) not in seen and not isinstance(thing, (Value, float, int, str)):
                    seen.add(id(thing))
                    waiting += self._look_into(thing, spaces, names)
            new = {
                (key, name): space
                for key, space in spaces.items()
                for name in names
                if name in space and (key, name) not in watched
            }
            watched |= new
            waiting = [space[name] for (_, name), space in new.items()]
        self._names = [(space, name, space[name]) for (_, name), space in watched.items()]
        self._contents = gc.get_referents(*self._containers)
        self._bytes = [array.tobytes() for array in self._arrays]

    def _look_into(self, thing: Any, spaces: dict[int, Any], names: dict[str, None]) -> list[Any]:
        if isinstance(thing, FunctionType):
            if _is_users(thing.__globals__):
                spaces[id(thing.__globals__)] = thing.__globals__
                names |= dict.fromkeys(_names_in(thing.__code__))
            held = thing.__closure__ or (), thing.__defaults__ or (), thing.__kwdefaults__ or {}
            return [*held[0], *held[1], *held[2].values()]
        if isinstance(thing, ModuleType):
            if _is_users(vars(thing)):
                spaces[id(vars(thing))] = vars(thing)
            return []
        if isinstance(thing, type):
            spaces |= {id(base): vars(base) for base in thing.__mro__ if base is not object}
            names["__call__"] = None
            return []
        if isinstance(thing, (random.Random, np.random.Generator, np.random.RandomState)):
            self.generators.append(thing)
            return []
        if isinstance(thing, np.ndarray):
            self._arrays.append(thing)
            return list(thing.flat) if thing.dtype == object else []
        if isinstance(thing, Opaque):
            return [thing.__wrapped__]
        if hasattr(thing, "__dict__"):
            vars(thing)  # Python makes the dict on demand, which must not look like a change
        if not isinstance(thing, (tuple, MethodType, BuiltinFunctionType)):
            self._containers.append(thing)
        return gc.get_referents(thing)

    def changed(self) -> bool:
        """Whether anything is no longer what it was."""
        for space, name, held in self._names:
            if space.get(name) is not held:
                return True
        if self._containers:
            now = gc.get_referents(*self._containers)
            if len(now) != len(self._contents) or not all(map(is_, now, self._contents)):
                return True
        return bool(self._arrays) and self._bytes != [array.tobytes() for array in self._arrays]


def _is_users(namespace: Any) -> bool:
    """Whether a module is the user's own. An installed library's globals are taken as fixed."""
    name, path = namespace.get("__name__", ""), namespace.get("__file__") or ""
    is_library = name.partition(".")[0] == "autograd_lite" or path.startswith(_INSTALLED)
    return name == "__main__" or not is_library


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
