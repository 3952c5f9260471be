"""A formula once it is parsed: statements, each with the tree of its expression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from autograd_lite.formula.errors import Span
from autograd_lite.formula.tokens import Token

MOST_DEPTH = 1_000


class Tree:
    """An expression. Its `token` is its number, name or sign, which is empty for 2x.

    The `kind` is "number", "name", "name before brackets", "sign" (-a), "sum", "product", "power",
    "transpose", "index", "call", "absolute", "norm", "group", "array" ([a, b]) or "rows" ([a; b]),
    whose operands are each a "row".
    """

    __slots__ = ("depth", "kind", "operands", "span", "token")

    def __init__(self, kind: str, token: Token, span: Span, operands: Sequence[Tree] = ()) -> None:
        self.kind, self.token, self.span, self.operands = kind, token, span, operands
        self.depth: int = max((tree.depth + (kind != "group") for tree in operands), default=0)
        if self.depth > MOST_DEPTH:
            raise span.error(f"one statement chains at most {MOST_DEPTH:,} operations, so split it")

    def ungrouped(self) -> Tree:
        """The expression without the brackets around it."""
        return self.operands[0].ungrouped() if self.kind == "group" else self

    def is_raised_to_t(self) -> bool:
        """Whether it is a^T: the transpose of an array, but a power of a number."""
        if self.kind != "power" or self.token.text != "^":
            return False
        exponent = self.operands[1].ungrouped()
        return exponent.token.text == "T" and not exponent.operands

    def walk(self) -> list[Tree]:
        """Every part, from left to right and operands first. No recursion: sums run long."""
        order, waiting = [], [self]
        while waiting:
            order.append(waiting.pop())
            waiting += order[-1].operands
        return order[::-1]


class Statement(NamedTuple):
    """`name = expression`, as it was typed from `start` to `end`. The last may have no name."""

    name: str | None
    text: str
    start: int
    end: int
    expression: Tree
