"""Noticing that something a function reads from outside has changed since it was traced."""

import gc
import random
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from operator import is_
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd_lite.engine.value import Value

Namespace = Mapping[str, Any]

_INSTALLED = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")
_CALLED_BY_SYNTAX = [
    f"__{name}__"
    for name in ("call", "getattr", "getitem", "iter", "len", "add", "sub", "mul", "matmul")
]


class Opaque:
    """A wrapper whose result depends only on the function in `__wrapped__`, not on its caches."""

    __wrapped__: Callable[..., Any]


class Reach:
    """All that some code can get at: closures, defaults and globals, and whatever those hold.

    A `Value` is not looked into, because compiled code reads its data at each call.
    """

    def __init__(self, *roots: Any) -> None:
        self.containers: list[Any] = []
        self.arrays: list[Any] = []
        self.generators: list[Any] = []  # of random numbers
        self.values: list[Value] = []
        self.variables: dict[tuple[int, str], Namespace] = {}
        # A module or a class holds much else, so only the names that some function uses count.
        self._spaces: dict[int, Namespace] = {}
        self._names = set(_CALLED_BY_SYNTAX)
        seen, waiting = set(), list(roots)
        while waiting:
            for thing in waiting:  # the list grows as we walk it
                if isinstance(thing, Value):
                    self.values.append(thing)
                elif not isinstance(thing, (float, int, str)) and id(thing) not in seen:
                    seen.add(id(thing))
                    waiting += self._look_into(thing)
            new = {
                (key, name): space
                for key, space in self._spaces.items()
                for name in self._names.intersection(space)
                if (key, name) not in self.variables
            }
            self.variables |= new
            waiting = [space[name] for (_, name), space in new.items()]

    def _look_into(self, thing: Any) -> list[Any]:
        if isinstance(thing, FunctionType):
            if self._add_module(thing.__globals__):
                self._names.update(_names_in(thing.__code__))
            keywords = thing.__kwdefaults__ or {}
            return [*(thing.__closure__ or ()), thing.__defaults__, *keywords.values()]
        if isinstance(thing, Opaque):
            return [thing.__wrapped__]
        if isinstance(thing, ModuleType):
            self._add_module(vars(thing))
        elif isinstance(thing, type):
            self._spaces |= {id(base): vars(base) for base in thing.__mro__[:-1]}
        elif isinstance(thing, (random.Random, np.random.Generator, np.random.RandomState)):
            self.generators.append(thing)
        elif isinstance(thing, np.ndarray):
            self.arrays.append(thing)
            return list(thing.flat) if thing.dtype == object else []
        else:
            getattr(thing, "__dict__", None)  # made on demand, which must not look like a change
            if thing is not None and not isinstance(
                thing, (tuple, MethodType, BuiltinFunctionType)
            ):
                self.containers.append(thing)
            return gc.get_referents(thing)
        return []

    def _add_module(self, space: Namespace) -> bool:
        """Only the user's own: an installed library's globals are taken to be fixed."""
        name, path = space.get("__name__", ""), space.get("__file__") or ""
        if name.partition(".")[0] == "autograd_lite" or path.startswith(_INSTALLED):
            return False
        self._spaces[id(space)] = space
        return True


class Watch:
    """A snapshot of a function's reach."""

    def __init__(self, function: Callable[..., Any]) -> None:
        reach = Reach(function)
        self._variables = [(at, name, at[name]) for (_, name), at in reach.variables.items()]
        self._containers, self._contents = reach.containers, gc.get_referents(*reach.containers)
        self._arrays = [(array, array.tobytes()) for array in reach.arrays]

    def changed(self) -> bool:
        """Whether anything is no longer the very object, or the numbers, that it was."""
        for space, name, held in self._variables:
            if space.get(name) is not held:
                return True
        if not (self._containers or self._arrays):
            return False
        now = gc.get_referents(*self._containers)
        return (
            len(now) != len(self._contents)
            or not all(map(is_, now, self._contents))
            or any(array.tobytes() != held for array, held in self._arrays)
        )


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
