"""Run Graphviz in a child process, where a crash, a warning or a long layout can do no harm.

Starting the process takes longer than most layouts, so it is kept for the next one.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

SECONDS = 30.0  # for each layout

_PROGRAM = Path(__file__).with_name("layout_process.py")
_NOT_INSTALLED = (
    'pictures need pygraphviz. Run: pip install "pygraphviz>=2.0.4". It has no ready-made package '
    "for Windows on ARM, Alpine Linux or Pyodide. There, save the picture as a .dot file and open "
    'it with Graphviz, or write a page that draws in the browser: "autograd-lite play -o page.html"'
)
_NO_LIBRARIES = (
    "pygraphviz did not load ({}). On Linux it needs glib and X11; on Debian or Ubuntu, run: "
    "apt install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1"
)

# Both are kept by process id. A fork needs its own child, and may inherit a lock that is held.
_locks: dict[int, threading.Lock] = {}
_children: dict[int, "subprocess.Popen[bytes]"] = {}


def run_graphviz(sources: list[str], file_format: str) -> list[bytes]:
    """A picture for each DOT source. In a browser, another function is put in this one's place."""
    with _locks.setdefault(os.getpid(), threading.Lock()):
        return [_draw(source, file_format) for source in sources]


def _draw(source: str, file_format: str) -> bytes:
    child = _child()
    assert child.stdin and child.stdout
    deadline, alarm = time.monotonic() + SECONDS, threading.Timer(SECONDS, child.kill)
    answer = None
    try:
        alarm.start()
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump((sys.path, source, file_format), child.stdin)
            child.stdin.flush()
            answer = pickle.load(child.stdout)
    finally:
        alarm.cancel()
        if not isinstance(answer, bytes):  # after Ctrl+C too, or a late answer would be misread
            stop()
    if isinstance(answer, bytes):
        return answer
    if isinstance(answer, ImportError):
        raise ImportError(_NO_LIBRARIES.format(answer))
    if time.monotonic() >= deadline:
        raise RuntimeError(
            f'the layout took more than {SECONDS:g} s: try level="layer", or a smaller graph'
        )
    raise RuntimeError(f"Graphviz failed: {answer or f'it ended with status {child.returncode}'}")


def _child() -> "subprocess.Popen[bytes]":
    child = _children.get(os.getpid())
    if child is None or child.poll() is not None:
        stop()
        if find_spec("pygraphviz") is None:
            raise ImportError(_NOT_INSTALLED)
        pipe, command = subprocess.PIPE, [sys.executable, "-P", str(_PROGRAM)]
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        _children[os.getpid()] = child
    return child


@atexit.register
def stop() -> None:
    """End the child process. The next layout starts another."""
    if child := _children.pop(os.getpid(), None):
        with suppress(OSError), child:  # leaving the block closes its pipes and waits for it
            child.kill()
