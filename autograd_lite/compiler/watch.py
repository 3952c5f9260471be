"""Noticing that something a function reads from outside has changed since it was traced."""

import dis
import gc
import random
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from operator import is_
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd_lite.engine.value import Value

Namespace = Mapping[str, Any]

_INSTALLED = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")
_NAMING = {*dis.hasname, *dis.hasconst}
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
        self._attributes = set(_CALLED_BY_SYNTAX)
        seen, waiting = set(), list(roots)
        while waiting:
            for thing in waiting:  # the list grows as we walk it
                if isinstance(thing, Value):
                    self.values.append(thing)
                elif not isinstance(thing, (float, int, str)) and id(thing) not in seen:
                    seen.add(id(thing))
                    waiting += self._look_into(thing)
            waiting = [
                held
                for space in self._spaces.values()
                for held in self._read(space, self._attributes)
            ]

    def _read(self, space: Namespace, names: set[str]) -> list[Any]:
        """What these names hold there, but for those that were read before."""
        new = [
            name for name in names.intersection(space) if (id(space), name) not in self.variables
        ]
        self.variables |= {(id(space), name): space for name in new}
        return [space[name] for name in new]

    def _look_into_function(self, function: FunctionType) -> list[Any]:
        keywords = function.__kwdefaults__ or {}
        found = [*(function.__closure__ or ()), function.__defaults__, *keywords.values()]
        if _is_users_own(function.__globals__):
            for opname, name in _names_in(function.__code__):
                if opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    found += self._read(function.__globals__, {name})
                elif opname == "IMPORT_NAME":
                    found.append(sys.modules.get(name))
                else:
                    self._attributes.add(name)
        return found

    def _look_into(self, thing: Any) -> list[Any]:
        if isinstance(thing, FunctionType):
            return self._look_into_function(thing)
        if isinstance(thing, Opaque):
            return [thing.__wrapped__]
        if isinstance(thing, ModuleType):
            if _is_users_own(vars(thing)):
                self._spaces[id(thing)] = vars(thing)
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


class Watch:
    """A snapshot of the reach of some functions."""

    def __init__(self, *roots: Any) -> None:
        self.reach = reach = Reach(*roots)
        self._variables = [(at, name, at[name]) for (_, name), at in reach.variables.items()]
        self._containers, self._contents = reach.containers, gc.get_referents(*reach.containers)
        self._arrays = [(array, array.tobytes()) for array in reach.arrays]
        self._lengths = {id(held): len(held) for held in reach.containers if type(held) is list}

    def changed(self, but_for_logs: bool = False) -> bool:
        """Whether anything is no longer the very object, or the numbers, that it was.

        A log is a list that has only gained plain numbers or text at its end.
        """
        for space, name, held in self._variables:
            if space.get(name) is not held:
                return True
        if not (self._containers or self._arrays):
            return False
        containers = self._containers
        if but_for_logs:
            containers = list(map(self._before_logging, containers))
        now = gc.get_referents(*containers)
        return (
            len(now) != len(self._contents)
            or not all(map(is_, now, self._contents))
            or any(array.tobytes() != held for array, held in self._arrays)
        )

    def _before_logging(self, held: Any) -> Any:
        length = self._lengths.get(id(held))
        if length is None or not all(isinstance(x, (int, float, str)) for x in held[length:]):
            return held
        return held[:length]


def _is_users_own(module: Namespace) -> bool:
    """An installed library's globals are taken to be fixed."""
    name, path = module.get("__name__", ""), module.get("__file__") or ""
    return name.partition(".")[0] != "autograd_lite" and not path.startswith(_INSTALLED)


def _names_in(code: CodeType) -> Iterator[tuple[str, str]]:
    """Each name with the instruction that uses it. Text counts, because `getattr` may take it."""
    for instruction in dis.get_instructions(code):
        operand = instruction.argval
        if isinstance(operand, CodeType):
            yield from _names_in(operand)
        elif isinstance(operand, str) and instruction.opcode in _NAMING:
            yield instruction.opname, operand
