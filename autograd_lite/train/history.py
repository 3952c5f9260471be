"""What `fit` returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(repr=False)
class History:
    """A number for each epoch, in lists that are empty where they do not apply.

    `losses` and `accuracies` are means over the training rows, each before its own update. The
    validation rows are measured after the epoch, with dropout off. All but `losses` need
    `validation=`, and the accuracies also need a loss that classifies.
    """

    losses: list[float] = field(default_factory=list)
    validation_losses: list[float] = field(default_factory=list)
    accuracies: list[float] = field(default_factory=list)
    validation_accuracies: list[float] = field(default_factory=list)

    def plot(self, ax: Any = None, label: str | None = None) -> Any:
        """Draw the curves, and return the Matplotlib axes of the loss. It needs the `plot` extra.

        Pass those axes back in, with a `label`, to compare runs.
        """
        from autograd_lite.plots import learning_curves

        return learning_curves(self, ax=ax, label=label)

    def __repr__(self) -> str:
        text = f"{len(self.losses)} epochs"
        for name, curve in [("loss", self.losses), ("validation loss", self.validation_losses)]:
            if curve:
                text += f", {name} {curve[0]:.4g} → {curve[-1]:.4g}"
        if self.validation_accuracies:
            text += f", validation accuracy {self.validation_accuracies[-1]:.1%}"
        return f"History({text})"
