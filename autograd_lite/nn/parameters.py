"""How a module finds its parameters. Using a module, or writing one, needs nothing from here.

The rule is that an input `Value` which a module holds, at any depth, is one of its parameters,
unless it came in as the argument of a call.
"""

import weakref
from collections import deque
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import islice
from types import FunctionType
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import reachable
from autograd_lite.nn.arguments import (
    is_argument,
    is_inside_a_call,
    mark_if_a_copy,
    marking_arguments,
)
from autograd_lite.nn.contents import (
    FUNCTIONS,
    PLAIN,
    Holder,
    Keys,
    closed_over,
    contents,
    held_in,
    is_ours,
    spell,
)

# By id, each long container with no parameter: itself, its length, and whether it has grown.
Logs = dict[int, tuple[Any, int, bool]]
SHORTEST_LOG = 32

# By the module's id. Kept on the module, it would look to `jit` like a change of state.
_logs_of: dict[int, Logs] = {}


class Claiming(Holder):
    """The part of `Module` that sees each attribute that is set, and each argument of a call."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _refuse_weights_of_the_class(cls)
        for name in ("__init__", "__call__", "forward"):
            method = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
            home = getattr(method, "__globals__", {}).get("__name__", "")
            if isinstance(method, FunctionType) and not is_ours(home):
                wrap = _then_claiming if name == "__init__" else marking_arguments
                setattr(cls, name, wrap(method))

    def __setattr__(self, name: str, held: object) -> None:
        replaced = vars(self).get(name)
        super().__setattr__(name, held)
        # `self.losses += [loss]` sets the same list.
        if held is not replaced and type(held) not in PLAIN:
            mark_if_a_copy(held, replaced)
            Search(self, deep=False, assigned=not is_inside_a_call()).visit(held, (name,))


def _refuse_weights_of_the_class(cls: type) -> None:
    fields = cls.__annotations__  # a dataclass copies these to each module
    for name, held in vars(cls).items():
        is_exempt = name in fields or name.startswith("_")
        if not is_exempt and any(map(_is_leaf, held_in(held, deep=True))):
            raise TypeError(
                f"{cls.__name__}.{name} belongs to the class, so it would never be trained: set "
                f"self.{name} in __init__. If it is no weight, start its name with an underscore"
            )


def _then_claiming(init: Callable[..., None]) -> Callable[..., None]:
    """`__init__`, made to claim the weights that it appended, before any call can pass them on."""

    @wraps(init)
    def build(self: Holder, /, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        Search(self, deep=False, assigned=not is_inside_a_call()).run()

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
        self.seen_parameters: set[Value] = set()
        self.parameters_met = 0
        self.old_logs = _logs_of.get(id(module), {})
        self.logs: Logs = {}

    def run(self) -> list[tuple[Keys, Any]]:
        """The parts, in the order in which they were set."""
        self._visit_all(contents(self.module), ())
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
        if isinstance(thing, Array) and all(map(self._is_weight, thing.entries)):
            thing.label = thing.label or spell(keys)
        if self.deep or not isinstance(thing, Holder):
            self._visit_all(contents(thing), keys)

    def _visit_all(self, items: Iterable[tuple[Any, Any]], keys: Keys) -> None:
        for key, thing in items:
            if type(thing) not in PLAIN:
                self.visit(thing, (*keys, key))

    def _is_weight(self, value: Value) -> bool:
        return value.op is ops.input and (self.assigned or not is_argument(value))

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
            self._visit_all(contents(container), keys)
        if self.parameters_met == before:
            self.logs[id(container)] = container, len(container), is_log

    def _refuse_lost_weight(self, keys: Keys, result: Value) -> None:
        """A result that comes from no parameter and no argument was meant to be a weight."""
        if any(isinstance(key, str) and key.startswith("_") for key in keys):
            return
        # Unlike topological_order, this stops early: the graph may be a whole batch's.
        for node in reachable([result], lambda node: node.parents):
            if (is_argument(node) and node.op is not ops.parameter) or node in self.seen_parameters:
                return
        raise TypeError(
            f"{spell(keys)} is the result of an operation, so it cannot be trained. Write "
            "Value(0.1 * x) for Value(x) * 0.1, and p.data -= ... for p -= ... "
            "If it is no weight, start its name with an underscore"
        )


def refuse_hidden_weights(module: object, trained: list[Value]) -> None:
    """Refuse a leaf that only a function holds, and that is not among those to be trained."""
    if not isinstance(module, Holder):
        return
    held = list(held_in(module, deep=True))
    holders = [part for part in held if isinstance(part, Holder)]
    private = {id(x) for part in holders for name, x in vars(part).items() if name.startswith("_")}
    for function in held:
        if isinstance(function, FUNCTIONS) and id(function) not in private:
            hidden = set(filter(_is_leaf, held_in(closed_over(function), deep=True)))
            if hidden and hidden.difference(trained, filter(_is_leaf, held)):
                raise ValueError(
                    f"the model's function {getattr(function, '__name__', 'partial')} holds a "
                    "Value that would never be trained: keep that Value, or its module, in an "
                    "attribute too. If it is no weight, make it a plain number, or keep the "
                    "function in an attribute whose name starts with an underscore"
                )


def _is_leaf(thing: Any) -> bool:
    return isinstance(thing, Value) and thing.op in (ops.input, ops.parameter)
