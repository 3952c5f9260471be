"""Places in a typed text, and the error that points to one."""

from __future__ import annotations

from typing import NamedTuple

TWO_WAYS = "this can be read two ways"
_SHOWN = 30  # characters on each side of the ▶


class Span(NamedTuple):
    """The part of `typed` from `start` to `end`."""

    typed: str
    start: int
    end: int

    @property
    def text(self) -> str:
        """This part, as it was typed."""
        return self.typed[self.start : self.end]

    def to(self, last: Span) -> Span:
        """From the start of this part to the end of a later one."""
        return Span(self.typed, self.start, last.end)

    def follows(self, sign: str) -> bool:
        """Whether this sign was typed just before it."""
        return self.typed.endswith(sign, 0, self.start)

    def error(self, cause: str, *replacements: str, at: Span | None = None) -> FormulaError:
        """An error about this part. Its ▶ stands before `at`, or else before the part itself."""
        if replacements:
            cause += ": write " + " or ".join(map(shorten, replacements))
        return FormulaError(cause, self, (at or self).start).offering(*replacements)


class FormulaError(ValueError):
    """A fault in a formula, or in the text of the value that is called `name`.

    It is in `text[start:end]`, and each of the `replacements` is a way to write that part.
    """

    def __init__(self, cause: str, span: Span, mark: int) -> None:
        super().__init__(cause, span, mark)
        self.cause = cause
        self.text, self.start, self.end = span
        self.replacements: tuple[str, ...] = ()
        self.name: str | None = None
        self._mark = mark

    def offering(self, *replacements: str) -> FormulaError:
        """Set the replacements, and return this error."""
        self.replacements = replacements
        return self

    def __str__(self) -> str:
        message = self.cause if self.name is None else f"the value of {self.name}: {self.cause}"
        if not self.text.strip():
            return message
        before, after = self.text[: self._mark], self.text[self._mark :]
        if len(before) > _SHOWN:
            before = "…" + before[-_SHOWN:]
        if len(after) > _SHOWN:
            after = after[:_SHOWN] + "…"
        return f"{message}, here: {_one_line(f'{before}▶{after}')}"


def shorten(text: str) -> str:
    """A user's text, fit to be quoted in a message of one line."""
    return _one_line(text if len(text) <= 2 * _SHOWN else f"{text[:_SHOWN]}…{text[-_SHOWN:]}")


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text).strip()
