"""What `fit` returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(repr=False)
class History:
    """`losses` has one number per epoch: the mean loss of its rows, each before its own update."""

    losses: list[float] = field(default_factory=list)

    def plot(self, ax: Any = None, label: str | None = None) -> Any:
        """Draw the loss curve and return its Matplotlib axes. It needs the `plot` extra."""
        from autograd_lite.plots import loss_curve

        return loss_curve(self.losses, ax=ax, label=label)

    def __repr__(self) -> str:
        trend = f", loss {self.losses[0]:.4g} → {self.losses[-1]:.4g}" if self.losses else ""
        return f"History({len(self.losses)} epochs{trend})"
