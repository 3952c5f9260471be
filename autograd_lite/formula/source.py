"""A formula while it is respelt, which remembers where each character was typed."""

import re
from collections.abc import Callable

from autograd_lite.formula.errors import Span

# Word puts these invisible signs between a function and its operand, and between two factors.
APPLIED_TO = "\u2061"
TIMES = "\u2062"
ACCENTS = "\u0300-\u036f\u20d7\u3099\u309a"


class Source:
    """A text that is being rewritten, and the part of the typed text behind each character."""

    def __init__(self, typed: str) -> None:
        self.typed = self.text = typed
        self._origins = [(i, i + 1) for i in range(len(typed))]

    def span(self, start: int, end: int) -> Span:
        """Where `text[start:end]` was typed."""
        return Span(self.typed, self._origins[start][0], self._origins[end - 1][1])

    def replace(self, pattern: str, new: str | Callable[[re.Match[str]], str]) -> None:
        """As `re.sub`. A replacement of the same length keeps each character's own origin."""
        pieces, origins, done = [], [], 0
        for found in re.finditer(pattern, self.text):
            start, end = found.span()
            piece = found.expand(new) if isinstance(new, str) else new(found)
            pieces += [self.text[done:start], piece]
            if len(piece) == end - start:
                origins += self._origins[done:end]
            else:
                origins += self._origins[done:start] + [self.span(start, end)[1:]] * len(piece)
            done = end
        if pieces:
            self.text = "".join(pieces) + self.text[done:]
            self._origins = origins + self._origins[done:]
