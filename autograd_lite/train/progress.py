"""A progress bar that appears only on a long run, and only where someone can watch it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 1.0
REFRESH_SECONDS = 0.1
BAR_WIDTH = 24

Report = Callable[[float, float], None]


@contextmanager
def progress_bar(epochs: int, wanted: bool) -> Iterator[Report]:
    """Gives `report(epochs_done, loss)`, which is cheap enough to call after every batch.

    The bar is one line redrawn after a carriage return, which terminals and notebooks both
    understand; rich's bar would need ipywidgets in a notebook.
    """
    watched = wanted and (sys.stdout.isatty() or type(sys.stdout).__module__.startswith("ipyk"))
    start = time.monotonic()
    due = start + QUIET_SECONDS
    width = 0

    def report(done: float, loss: float) -> None:
        nonlocal due, width
        if watched and (now := time.monotonic()) >= due:
            bar = "#" * int(BAR_WIDTH * done / epochs)
            left = (now - start) * (epochs - done) / done
            line = f"[{bar:<{BAR_WIDTH}}] epoch {int(done)}/{epochs}"
            line += f"  loss {loss:.4g}  {left:.0f} s left"
            print(f"\r{line:<{width}}", end="", flush=True)
            due, width = now + REFRESH_SECONDS, max(width, len(line))

    try:
        yield report
    finally:
        if width:
            print("\r" + " " * width + "\r", end="", flush=True)
