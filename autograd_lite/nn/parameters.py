"""How a module finds its parameters. Using a module, or writing one, needs nothing from here.

The rule is that an input `Value` which a module holds, at any depth, is one of its parameters,
unless it came in as the argument of a call.
"""

import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import lru_cache, wraps
from itertools import islice
from types import FunctionType, SimpleNamespace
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

_inside_a_call = ContextVar("inside_a_call", default=False)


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
        is_new = vars(self).get(name) is not held  # `self.losses += [loss]` sets the same list
        super().__setattr__(name, held)
        if is_new:
            Search(self, deep=False, assigned=not _inside_a_call.get()).visit(held, (name,))


class _Argument(tuple[float, ...]):
    """The `local_grads` of a `Value` that was passed to a module.

    The mark is on the `Value`, so that it lasts as long as the `Value` and is copied with it.
    """

    __slots__ = ()


def _noting(method: Callable[..., Any]) -> Callable[..., Any]:
    """The method, made to mark its arguments first."""

    @wraps(method)
    def call(self: Holder, /, *args: Any, **kwargs: Any) -> Any:
        _mark_arguments([*args, *kwargs.values()])
        token = _inside_a_call.set(True)
        try:
            return method(self, *args, **kwargs)
        finally:
            _inside_a_call.reset(token)

    return call


def _mark_arguments(arguments: list[Any]) -> None:
    seen = {}
    for thing in arguments:  # the list grows as we walk it
        if isinstance(thing, Value):
            if type(thing.local_grads) is tuple:
                thing.local_grads = _Argument(thing.local_grads)
        elif not isinstance(thing, (float, int, Holder)) and id(thing) not in seen:
            seen[id(thing)] = thing
            arguments += [item for _, item in _contents(thing)]


def _then_claiming(init: Callable[..., None]) -> Callable[..., None]:
    """`__init__`, made to claim the weights that it appended, before any call can pass them on."""

    @wraps(init)
    def build(self: Holder, /, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        Search(self, deep=False, assigned=not _inside_a_call.get()).run()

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
        self.seen: dict[int, Any] = {id(module): module}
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
        if self.logs and id(self.module) not in _logs_of:
            weakref.finalize(self.module, _logs_of.pop, id(self.module))
        if self.logs or self.old_logs:
            _logs_of[id(self.module)] = self.logs
        return found

    def visit(self, thing: Any, keys: Keys) -> None:
        """Look at one thing, and at all that it holds."""
        if isinstance(thing, Value):
            self._visit_value(thing, keys)
        elif isinstance(thing, (float, int, str)) or id(thing) in self.seen:
            return
        elif isinstance(thing, (list, deque, dict)) and len(thing) >= SHORTEST_LOG:
            self.seen[id(thing)] = thing
            self._visit_long(thing, keys)
        else:
            self.seen[id(thing)] = thing
            if isinstance(thing, (Holder, Array)):
                self.parts.append((keys, thing))
            if isinstance(thing, Array) and all(map(self._is_weight, thing.entries)):
                thing.label = thing.label or spell(keys)
            if self.deep or not isinstance(thing, Holder):
                self._visit_all(_contents(thing), keys)

    def _visit_all(self, contents: Iterable[tuple[Any, Any]], keys: Keys) -> None:
        for key, thing in contents:
            self.visit(thing, (*keys, key))

    def _is_weight(self, value: Value) -> bool:
        return value.op is ops.input and (self.assigned or type(value.local_grads) is not _Argument)

    def _visit_value(self, value: Value, keys: Keys) -> None:
        if self._is_weight(value):
            value.op, value.label = ops.parameter, value.label or spell(keys)
        if value.op is ops.parameter:
            self.parameters_met += 1
            if id(value) not in self.seen:
                self.seen[id(value)] = value
                self.parts.append((keys, value))
        elif value.parents:
            self.results.append((keys, value))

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
        if any(isinstance(key, str) and key.startswith("_") for key in keys):
            return
        # Unlike topological_order, this stops early: the graph may be a whole batch's.
        behind, met = [result], {result}
        for node in behind:
            is_argument = type(node.local_grads) is _Argument and node.op is not ops.parameter
            if is_argument or id(node) in self.seen:
                return
            behind += [parent for parent in node.parents if parent not in met]
            met.update(node.parents)
        raise TypeError(
            f"{spell(keys)} is the result of an operation, so it cannot be trained. Write "
            "Value(0.1 * x) for Value(x) * 0.1, and p.data -= ... for p -= ... "
            "If it is no weight, start its name with an underscore"
        )


def spell(keys: Keys) -> str:
    """The keys as a name, such as `layers[0].w[1]` or `table['.']`."""
    name = ""
    for key in keys:
        if not isinstance(key, str):
            name += f"[{key}]"
        else:
            name += f".{key}" if key.isidentifier() else f"[{key!r}]"
    return name.removeprefix(".")


def _contents(thing: Any) -> Iterable[tuple[Any, Any]]:
    """What a container or an object holds, each with its position, key or attribute name."""
    if isinstance(thing, (list, tuple, deque)):
        return enumerate(thing)
    if isinstance(thing, Array):
        return enumerate(thing.entries if thing.ndim == 1 else thing.rows())
    if isinstance(thing, dict):
        return thing.items()
    if isinstance(thing, (set, frozenset)):
        return enumerate(sorted((x for x in thing if isinstance(x, Value)), key=lambda x: x.born))
    if isinstance(thing, (Holder, SimpleNamespace)) or _is_users_own(thing.__class__):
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
