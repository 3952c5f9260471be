"""The symbols that a line's rules bring in, such as δ or relu′(z), and what each one means."""

from collections.abc import Collection

from autograd_lite.backprop.expressions import Expr, name


class Notes:
    """One line's notes. The graph has `taken` some names, and the line may call a gradient `delta`.

    If the graph has just one cross-entropy, its parts can be called p and y.
    """

    def __init__(self, taken: Collection[str], delta: str, has_one_softmax_loss: bool) -> None:
        self.taken, self.delta, self.has_one_softmax_loss = taken, delta, has_one_softmax_loss
        self._notes: dict[Expr, Expr] = {}
        self._meanings: dict[str, object] = {}

    def add(self, symbol: Expr, note: Expr) -> None:
        """Show this note with any rule that has the symbol in it."""
        self._notes[symbol] = note

    def new_name(self, label: str, meaning: object) -> Expr:
        """A name for something new, with primes if the label means something else already."""
        while label in self.taken or self._meanings.setdefault(label, meaning) != meaning:
            label = f"{label[0]}'{label[1:]}"
        return name(label)

    def needed_by(self, rule: Expr) -> list[Expr]:
        """The notes that a rule needs, each before those that it needs itself."""
        found: list[Expr] = []

        def visit(part: object) -> None:
            if isinstance(part, Expr) and part.kind != "matrix":
                if part in self._notes and self._notes[part] not in found:
                    found.append(self._notes[part])
                    visit(self._notes[part])
                for smaller in part.parts:
                    visit(smaller)

        if self._notes:
            visit(rule)
        return found
