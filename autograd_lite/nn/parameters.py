"""How a module finds its parameters. Using a module, or writing one, needs nothing from here.

The rule is that an input `Value` which a module holds, at any depth, is one of its parameters,
unless it came in as the argument of a call.
"""

import gc
import sys
import weakref
from collections import UserDict, UserList, deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from functools import lru_cache, partial, wraps
from itertools import islice
from types import FunctionType, MappingProxyType, MethodType, SimpleNamespace
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.value import Value

# The attribute names, positions and keys that lead from a module to something that it holds.
Keys = tuple[Any, ...]

# By id, each long container with no parameter: itself, its length, and whether it has grown.
Logs = dict[int, tuple[Any, int, bool]]
SHORTEST_LOG = 32

# By the module's id. Kept on the module, it would look to `jit` like a change of state.
_logs_of: dict[int, Logs] = {}

# The arguments of the module's call that is running, if one is.
_arguments = ContextVar[list[Any] | None]("arguments", default=None)

_PLAIN = frozenset([float, int, bool, str, type(None)])
_DictValues: Any = type({}.values())
_FUNCTIONS = (FunctionType, MethodType, partial)


class Holder:
    """The base of `Module`. It sees each attribute that is set, and each argument of a call."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        wrappers = {"__init__": _then_claiming, "__call__": _noting, "forward": _noting}
        for name, wrap in wrappers.items():
            method = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
            home = getattr(method, "__globals__", {}).get("__name__", "")
            if isinstance(method, FunctionType) and not _is_ours(home):
                setattr(cls, name, wrap(method))

    def __setattr__(self, name: str, held: object) -> None:
        old = vars(self).get(name)
        super().__setattr__(name, held)
        if held is not old:  # `self.losses += [loss]` sets the same list
            if _copies_an_argument(held, old):
                _mark_as_argument(held)
            Search(self, deep=False, assigned=_arguments.get() is None).visit(held, (name,))


class _Argument(tuple[float, ...]):
    """The `local_grads` of a `Value` that was passed to a module.

    The mark is on the `Value`, so that it lasts as long as the `Value` and is copied with it.
    """

    __slots__ = ()


def _noting(method: Callable[..., Any]) -> Callable[..., Any]:
    """The method, made to mark its arguments first."""

    @wraps(method)
    def call(self: Holder, /, *args: Any, **kwargs: Any) -> Any:
        arguments = [*args, *kwargs.values()]
        _mark_as_argument(arguments)
        token = _arguments.set(arguments)
        try:
            return method(self, *args, **kwargs)
        finally:
            _arguments.reset(token)

    return call


def _mark_as_argument(thing: Any) -> None:
    for value in _values_in(thing):
        if type(value.local_grads) is tuple:
            value.local_grads = _Argument(value.local_grads)


def _copies_an_argument(held: Any, old: Any) -> bool:
    """Whether a call stores new `Value`s with an argument's numbers, as `ag.array(x)` has."""
    arguments = _arguments.get()
    if not arguments or not any(value.op is ops.input for value in _values_in(held)):
        return False
    numbers = _numbers_in(held)
    # A weight that the first call makes may be all zeros or ones, and by chance so may the row.
    may_be_new_weight = len(set(numbers)) == 1 and not any(True for _ in _values_in(old))
    return not may_be_new_weight and numbers in map(_numbers_in, arguments)


def _then_claiming(init: Callable[..., None]) -> Callable[..., None]:
    """`__init__`, made to claim the weights that it appended, before any call can pass them on."""

    @wraps(init)
    def build(self: Holder, /, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        Search(self, deep=False, assigned=_arguments.get() is None).run()

    return build


class Search:
    """One walk through what a module holds, which turns the inputs that it meets into parameters.

    It enters inner modules if `deep`. What was `assigned` outside any call is meant as a weight,
    even if it was once an argument.
    """

    def __init__(self, module: Holder, deep: bool = True, assigned: bool = False) -> None:
        self.module, self.deep, self.assigned = module, deep, assigned
        self.parts: list[tuple[Keys, Any]] = []  # parameters, arrays and inner modules, each once
        self.results: list[tuple[Keys, Value]] = []  # Values that an operation made
        self.functions: list[tuple[Keys, Any]] = []
        self.seen: dict[int, Any] = {id(module): module}
        self.seen_parameters: set[Value] = set()
        self.parameters_met = 0
        self.old_logs = _logs_of.get(id(module), {})
        self.logs: Logs = {}

    def run(self) -> list[tuple[Keys, Any]]:
        """The parts, in the order in which they were set."""
        self._visit_all(_contents(self.module), ())
        return self.parts

    def parameters(self) -> list[tuple[Keys, Value]]:
        """The parameters, after a check that no weight has been lost."""
        found = [(keys, part) for keys, part in self.run() if isinstance(part, Value)]
        for keys, result in self.results:
            self._refuse_lost_weight(keys, result)
        for keys, function in self.functions:
            self._refuse_hidden_weight(keys, function)
        if self.logs and id(self.module) not in _logs_of:
            weakref.finalize(self.module, _logs_of.pop, id(self.module))
        if self.logs or self.old_logs:
            _logs_of[id(self.module)] = self.logs
        return found

    def visit(self, thing: Any, keys: Keys) -> None:
        """Look at one thing, and at all that it holds."""
        if isinstance(thing, Value):
            if thing.op is ops.input and self._is_weight(thing):
                thing.op, thing.label = ops.parameter, thing.label or spell(keys)
            if thing.op is ops.parameter:
                self.parameters_met += 1
                if thing not in self.seen_parameters:
                    self.seen_parameters.add(thing)
                    self.parts.append((keys, thing))
            elif thing.parents:
                self.results.append((keys, thing))
        elif id(thing) not in self.seen:
            self.seen[id(thing)] = thing
            if isinstance(thing, (list, deque, dict)) and len(thing) >= SHORTEST_LOG:
                self._visit_long(thing, keys)
            else:
                self._visit_other(thing, keys)

    def _visit_other(self, thing: Any, keys: Keys) -> None:
        if isinstance(thing, (Holder, Array)):
            self.parts.append((keys, thing))
        elif isinstance(thing, _FUNCTIONS):
            if _closed_over(thing) and not _is_private(keys):
                self.functions.append((keys, thing))
            return
        if isinstance(thing, Array) and all(map(self._is_weight, thing.entries)):
            thing.label = thing.label or spell(keys)
        if self.deep or not isinstance(thing, Holder):
            self._visit_all(_contents(thing), keys)

    def _visit_all(self, contents: Iterable[tuple[Any, Any]], keys: Keys) -> None:
        for key, thing in contents:
            if type(thing) not in _PLAIN:
                self.visit(thing, (*keys, key))

    def _is_weight(self, value: Value) -> bool:
        return value.op is ops.input and (self.assigned or type(value.local_grads) is not _Argument)

    def _visit_long(self, container: Any, keys: Keys) -> None:
        """One that grows but holds no parameter is a log, of which only the new end is read.

        Otherwise each step of training would be slower than the last.
        """
        known, length, has_grown = self.old_logs.get(id(container), (None, 0, False))
        is_log = known is container and (has_grown or len(container) > length)
        if is_log:
            end = reversed(container.values() if isinstance(container, dict) else container)
            trial = Search(self.module)
            trial.visit(tuple(islice(end, max(1, len(container) - length))), keys)
            is_log = not trial.parameters_met
        before = self.parameters_met
        if not is_log:
            self._visit_all(_contents(container), keys)
        if self.parameters_met == before:
            self.logs[id(container)] = container, len(container), is_log

    def _refuse_lost_weight(self, keys: Keys, result: Value) -> None:
        """A result that comes from no parameter and no argument was meant to be a weight."""
        if _is_private(keys):
            return
        # Unlike topological_order, this stops early: the graph may be a whole batch's.
        behind, met = [result], {result}
        for node in behind:
            is_argument = type(node.local_grads) is _Argument and node.op is not ops.parameter
            if is_argument or node in self.seen_parameters:
                return
            behind += [parent for parent in node.parents if parent not in met]
            met.update(node.parents)
        raise TypeError(
            f"{spell(keys)} is the result of an operation, so it cannot be trained. Write "
            "Value(0.1 * x) for Value(x) * 0.1, and p.data -= ... for p -= ... "
            "If it is no weight, start its name with an underscore"
        )

    def _refuse_hidden_weight(self, keys: Keys, function: Any) -> None:
        """What only a function holds may be a weight or may be data, so its author has to say."""
        inside = [thing for thing in _closed_over(function) if id(thing) not in self.seen]
        for thing in held_in(inside, deep=True):
            is_leaf = isinstance(thing, Value) and thing.op in (ops.input, ops.parameter)
            if is_leaf and thing not in self.seen_parameters and type(thing.local_grads) is tuple:
                raise TypeError(
                    f"the function {spell(keys)} holds a Value that would never be trained: keep "
                    "that Value, or its module, in an attribute too. If it is no weight, start "
                    "the function's name with an underscore"
                )


def _is_private(keys: Keys) -> bool:
    return any(isinstance(key, str) and key.startswith("_") for key in keys)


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
        if isinstance(item, Value) or type(item) in _PLAIN:
            yield item
        elif id(item) not in seen and (deep or not isinstance(item, Holder)):
            seen.add(id(item))
            yield item
            found += [inner for _, inner in _contents(item)]


def _values_in(thing: Any) -> Iterator[Value]:
    return (item for item in held_in(thing) if isinstance(item, Value))


def _numbers_in(thing: Any) -> list[float]:
    items = held_in(thing.tolist() if hasattr(thing, "tolist") else thing)
    numbers = (item._data if isinstance(item, Value) else item for item in items)
    return [number for number in numbers if isinstance(number, (float, int))]


def _closed_over(function: Any) -> list[Any]:
    if isinstance(function, MethodType):
        return [function.__self__]
    if isinstance(function, partial):
        return [function.func, *function.args, *function.keywords.values()]
    cells = gc.get_referents(*function.__closure__ or ())  # an empty cell gives nothing
    return [*cells, *(function.__defaults__ or ())]


def _contents(thing: Any) -> Iterable[tuple[Any, Any]]:
    """What a container or an object holds, each with its position, key or attribute name."""
    if isinstance(thing, (list, tuple, deque, _DictValues)):
        return enumerate(thing)
    if isinstance(thing, Array):
        return enumerate(thing.entries if thing.ndim == 1 else thing.rows())
    if isinstance(thing, (dict, MappingProxyType)):
        return thing.items()
    if isinstance(thing, (set, frozenset)):
        return enumerate(sorted((x for x in thing if isinstance(x, Value)), key=lambda x: x.born))
    if isinstance(thing, (Holder, SimpleNamespace, UserDict, UserList)) or _is_users_own(
        thing.__class__
    ):
        state = object.__getstate__(thing)  # its __dict__, or that and its slots
        spaces = state if isinstance(state, tuple) else (state,)
        return [item for space in spaces if space for item in space.items()]
    if hasattr(type(thing), "dtype") and thing.dtype == "object" and thing.ndim:
        return enumerate(thing)
    return ()


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "autograd_lite"


@lru_cache
def _is_users_own(kind: type) -> bool:
    """A library's objects, such as a figure, are large and hold no weights."""
    module = kind.__module__
    if module in ("__main__", "builtins"):  # a class that `exec` made also says "builtins"
        return "__module__" in vars(kind) and kind not in (type, FunctionType)
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return not (is_standard or _is_ours(module) or "-packages" in path)
