"""Finding all that a function can read from outside: its closures, its globals, what those hold."""

import dis
import gc
import io
import logging
import random
import sys
import threading
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from autograd_lite.engine.arrays import Array
from autograd_lite.engine.value import Value
from autograd_lite.nn.contents import is_users_own

Namespace = Mapping[str, Any]

_NAMING = {*dis.hasname, *dis.hasconst}
_CALLED_BY_SYNTAX = [
    f"__{name}__"
    for name in ("call", "getattr", "getitem", "iter", "len", "add", "sub", "mul", "matmul")
]
# Python's garbage collector sees all that these hold, and so can we.
_FIXED = {tuple, frozenset, types.MethodType, types.BuiltinFunctionType}
_FIXED |= {property, staticmethod, classmethod, types.MappingProxyType}
_FIXED |= {type({}.keys()), type({}.values()), type({}.items())}
_CONTAINERS = {object, dict, list, set, deque, defaultdict, OrderedDict, partial}
_CONTAINERS |= {types.CellType, types.SimpleNamespace}
# No result can come from these.
_INERT = type(None), logging.Logger, type(threading.Lock()), type(threading.RLock())
_INERT += types.MemberDescriptorType, types.GetSetDescriptorType  # type: ignore[assignment]
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class that is written in C


class Opaque:
    """A wrapper whose result depends only on the function in `__wrapped__`, not on its caches."""

    __wrapped__: Callable[..., Any]


class Reach:
    """All that some code can get at.

    A `Value` is not looked into, because compiled code reads its data at each call.
    """

    def __init__(self, *roots: Any) -> None:
        self.containers: list[Any] = []
        self.sealed: list[Any] = []  # what may change inside, where only its own code can look
        self.generators: list[Any] = []  # of random numbers
        self.values: list[Value] = []
        self.variables: dict[tuple[int, str], Namespace] = {}
        self.names = set(_CALLED_BY_SYNTAX)  # all that the user's functions mention
        self.things: dict[int, Any] = {}
        # A module or a class holds much else, so only the attributes that some function uses count.
        self._spaces: dict[int, Namespace] = {}
        self._attributes = set(_CALLED_BY_SYNTAX)
        waiting = list(roots)
        while waiting:
            for thing in waiting:  # the list grows as we walk it
                if isinstance(thing, Value):
                    self.values.append(thing)
                elif not isinstance(thing, (float, int, str)) and id(thing) not in self.things:
                    self.things[id(thing)] = thing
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

    def _look_into_function(self, function: types.FunctionType) -> list[Any]:
        keywords = function.__kwdefaults__ or {}
        found = [*(function.__closure__ or ()), function.__defaults__, *keywords.values()]
        if _may_change(function.__globals__):
            found.append(vars(function) or None)
            for opname, name in _names_in(function.__code__):
                self.names.add(name)
                if opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    found += self._read(function.__globals__, {name})
                elif opname == "IMPORT_NAME":
                    found.append(sys.modules.get(name))
                else:
                    self._attributes.add(name)
        return found

    def _look_into(self, thing: Any) -> list[Any]:
        kind = _native_base(thing.__class__)
        if isinstance(thing, types.FunctionType):
            return self._look_into_function(thing)
        if isinstance(thing, Opaque):
            return [thing.__wrapped__]
        if isinstance(thing, _INERT) or (isinstance(thing, io.IOBase) and _is_output(thing)):
            pass
        elif isinstance(thing, Array):
            self.values += thing.entries
        elif isinstance(thing, types.ModuleType):
            if _may_change(vars(thing)):
                self._spaces[id(thing)] = vars(thing)
        elif isinstance(thing, type):
            self._spaces |= {id(base): vars(base) for base in thing.__mro__[:-1]}
        elif isinstance(thing, (random.Random, np.random.Generator, np.random.RandomState)):
            self.generators.append(thing)
        elif isinstance(thing, np.ndarray):
            self.sealed.append(thing)
            return list(thing.flat) if thing.dtype == object else []
        elif kind in _FIXED:
            return gc.get_referents(thing)
        elif kind in _CONTAINERS and not hasattr(thing, "to_numpy"):
            # It is made on demand, which must not look like a change, and in Python 3.13 the
            # collector sees an object's attributes but not their dict.
            attributes = getattr(thing, "__dict__", None)
            self.containers.append(thing)
            return [*gc.get_referents(thing), attributes]
        elif isinstance(thing, weakref.ref):
            return [thing()]
        elif callable(thing) and hasattr(thing, "__name__"):  # a function that is written in C
            return [getattr(thing, name, None) for name in ("__wrapped__", "__self__")]
        elif kind is memoryview or not _is_hashed_by_value(type(thing)):
            self.sealed.append(thing)
        return []


@cache
def _native_base(kind: Any) -> Any:
    """The nearest class that is written in C, and so decides what an instance holds unseen."""
    return next(
        base
        for base in kind.__mro__
        if base.__flags__ & _IMMUTABLE_TYPE
        or isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
    )


def _is_hashed_by_value(kind: Any) -> bool:
    """Such things never change: a date, a `Decimal`, a `range`."""
    return kind.__hash__ is not None and _native_base(kind).__eq__ is not object.__eq__


def _is_output(stream: io.IOBase) -> bool:
    return stream.closed or stream.writable()


def _may_change(module: Namespace) -> bool:
    """A library's globals are taken to be fixed, and NumPy's wherever it is kept."""
    name = module.get("__name__", "")
    return name.partition(".")[0] != "numpy" and is_users_own(name, module.get("__file__"))


def _names_in(code: types.CodeType) -> Iterator[tuple[str, str]]:
    """Each name with the instruction that uses it. Text counts, because `getattr` may take it."""
    for instruction in dis.get_instructions(code):
        operand = instruction.argval
        if isinstance(operand, types.CodeType):
            yield from _names_in(operand)
        elif isinstance(operand, str) and instruction.opcode in _NAMING:
            yield instruction.opname, operand
