"""The two ways to go through a graph of any kind. Neither recurses, since graphs can be deep."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def reachable(starts: Iterable[Item], onward: Callable[[Item], Iterable[Item]]) -> Iterator[Item]:
    """The starts and all that `onward` leads to from them, each once and the nearest first.

    >>> list(reachable([12], lambda n: [n // 2, n // 3]))
    [12, 6, 4, 3, 2, 1, 0]
    """
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for item in found:  # the list grows as we walk along it
        yield item
        for other in onward(item):
            if other not in seen:
                seen.add(other)
                found.append(other)


def operands_first(
    root: Item, operands_of: Callable[[Item], Sequence[Item]]
) -> dict[Item, Sequence[Item]]:
    """The root and all that it comes from, left to right, each after its operands and with them.

    >>> operands_first("sum", lambda name: ["a", "b"] if name == "sum" else [])
    {'a': [], 'b': [], 'sum': ['a', 'b']}
    """
    done: dict[Item, Sequence[Item]] = {}
    begun: dict[Item, Sequence[Item]] = {}
    waiting = [root]
    while waiting:
        item = waiting.pop()
        if item in begun:
            done[item] = begun.pop(item)
        elif item not in done:
            operands = begun[item] = operands_of(item)
            waiting += [item, *reversed(operands)]
    return done
