"""Noticing that something a function reads from outside has changed since it was traced."""

import gc
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from operator import is_
from types import CellType
from typing import Any, NoReturn, Self

import numpy as np

from autograd_lite.compiler.frontend.reach import Reach
from autograd_lite.nn.module import evaluating

Place = tuple[Any, Any]  # a dict and a key, or the cell of a closure variable and None


class Watch:
    """A snapshot of the reach of some functions."""

    def __init__(self, *roots: Any) -> None:
        self.reach = reach = Reach(*roots)
        self._variables = [(at, name, at[name]) for (_, name), at in reach.variables.items()]
        self._containers = reach.containers
        self._each = [gc.get_referents(held) for held in reach.containers]
        self._contents = list(chain(*self._each))
        self._dicts = [(held, dict(held)) for held in reach.containers if isinstance(held, dict)]
        self._sealed = [(thing, _fingerprint(thing)) for thing in reach.sealed]
        self._evaluating = evaluating.get()  # which switches dropout off

    def changed(self) -> bool:
        """Whether anything is no longer the very object, or the numbers, that it was."""
        for space, name, held in self._variables:
            if space.get(name) is not held:
                return True
        if not (self._containers or self._sealed):
            return False
        return (
            not _are_same(gc.get_referents(*self._containers), self._contents)
            or any(_fingerprint(thing) != before for thing, before in self._sealed)
            or evaluating.get() != self._evaluating
        )

    def written_places(self) -> list[Place]:
        """The variables, attributes and keys that now hold something else, or a changed list."""
        pairs = zip(self._containers, self._each, strict=True)
        changed = {
            id(held) for held, before in pairs if not _are_same(gc.get_referents(held), before)
        }

        def is_written(now: Any, before: Any) -> bool:
            return now is not before or (isinstance(now, list) and id(now) in changed)

        places: list[Place] = [
            (space, name)
            for space, name, before in self._variables
            if isinstance(space, dict) and name in space and is_written(space[name], before)
        ]
        for held, before in self._dicts:
            places += [
                (held, key) for key in before if key in held and is_written(held[key], before[key])
            ]
        for cell, held_before in zip(self._containers, self._each, strict=True):
            if (
                isinstance(cell, CellType)
                and held_before
                and is_written(cell.cell_contents, held_before[0])
            ):
                places.append((cell, None))
        return places

    def take_back_appends(self) -> None:
        """Cut each list that has grown back to its old length."""
        for held, before in zip(self._containers, self._each, strict=True):
            if type(held) is list and _are_same(gc.get_referents(held[: len(before)]), before):
                del held[len(before) :]


class WriteOnly:
    """Stands in for something that a function may append to or replace, but not read."""

    def append(self, item: object) -> None:
        """Drop the item."""

    extend = append

    def __iadd__(self, items: object) -> Self:
        return self if isinstance(items, list) else NotImplemented

    def __bool__(self, *other: object) -> NoReturn:
        raise TypeError("this was changed by an earlier call")

    __eq__ = __ne__ = __bool__
    __hash__ = None  # type: ignore[assignment]


@contextmanager
def holding(places: list[Place], thing: object) -> Iterator[None]:
    """Put one thing in all these places, and afterwards what they held."""
    before = [at.cell_contents if isinstance(at, CellType) else at[key] for at, key in places]

    def put(things: list[Any]) -> None:
        for (at, key), held in zip(places, things, strict=True):
            if isinstance(at, CellType):
                at.cell_contents = held
            else:
                at[key] = held

    put([thing] * len(places))
    try:
        yield
    finally:
        put(before)


def _are_same(now: list[Any], before: list[Any]) -> bool:
    return len(now) == len(before) and all(map(is_, now, before))


def _fingerprint(thing: Any) -> object:
    """Something that differs whenever the thing has changed."""
    if type(thing) is np.ndarray or type(thing) is memoryview:
        return thing.shape, thing.tobytes()
    try:
        return pickle.dumps(thing)
    except Exception as error:
        raise TypeError(
            f"this function can reach a {type(thing).__name__}, whose changes cannot be watched, "
            "so compiled code could go on using its old contents. Copy what you need from it into "
            "a list or a NumPy array, or pass that in as an argument"
        ) from error
