"""A progress bar that appears only on a long run, and only where someone can watch it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock, Timer
from typing import Any

QUIET_SECONDS = 1.0
FORMAT = "{percentage:3.0f}% |{bar:24}| epoch {n:.1f}/{total}{postfix}, {remaining} left"


class Progress:
    """tqdm's text bar, which terminals and notebooks both show with no widgets."""

    def __init__(self, epochs: int, wanted: bool) -> None:
        self.bar: Any = None
        if wanted and (sys.stdout.isatty() or type(sys.stdout).__module__.startswith("ipykernel")):
            from tqdm.std import tqdm  # only here, because it is slow to import

            # Ctrl-C in the middle of drawing leaves tqdm's lock held, so each bar has its own.
            kind: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
            kind.set_lock(RLock())
            self.bar = kind(
                total=epochs,
                file=sys.stdout,
                bar_format=FORMAT,
                delay=QUIET_SECONDS,
                leave=False,
                miniters=0,
            )

    def show(self, epochs_done: float, loss: float) -> None:
        """Move the bar on. This is cheap enough to do after every batch."""
        if self.bar is not None:
            self.bar.set_postfix_str(f"loss {loss:.4g}", refresh=False)
            self.bar.update(epochs_done - self.bar.n)

    @contextmanager
    def waiting(self, doing: str) -> Iterator[None]:
        """Say what the block is doing, such as "compiling", if it takes long."""
        if self.bar is None:
            yield
            return
        self.bar.bar_format = f"{doing} ..."
        timer = Timer(QUIET_SECONDS, self.bar.update, [0])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            self.bar.bar_format = FORMAT

    def close(self) -> None:
        """Wipe the bar off the screen."""
        if self.bar is not None:
            self.bar.close()
