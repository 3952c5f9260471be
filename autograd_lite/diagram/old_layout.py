"""Run Graphviz in a child process, where a crash, a warning or a long layout can do no harm."""

import pickle
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

SECONDS = 30.0  # for the layout; each further picture gets one more
_PROGRAM = Path(__file__).with_name("old_layout_process.py")


def render(sources: Sequence[str], file_format: str, one_layout: bool = False) -> list[bytes]:
    """A picture for each DOT source. With `one_layout`, all take the places of the first."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", _PROGRAM],
            input=pickle.dumps((list(sources), file_format, one_layout)),
            capture_output=True,
            timeout=SECONDS + len(sources) - 1,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise RuntimeError(
            f'the layout took more than {SECONDS:g} s: try level="layer", or a smaller graph'
        ) from None
    if child.returncode:
        complaints = child.stderr.decode(errors="replace").strip().splitlines()
        reason = complaints[-1] if complaints else f"it ended with status {child.returncode}"
        if reason.startswith(("ImportError", "ModuleNotFoundError")):
            raise ImportError(
                f'pictures need pygraphviz ({reason}). Run: pip install "pygraphviz>=2.0.4". '
                "On Linux it also needs glib and X11; on Debian or Ubuntu, run: "
                "apt install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1"
            )
        raise RuntimeError(f"Graphviz failed: {reason}")
    pictures: list[bytes] = pickle.loads(child.stdout)
    return [_slim(picture) for picture in pictures] if file_format == "svg" else pictures


def _slim(svg: bytes) -> bytes:
    """The `<svg>` element alone, without generated names and with the font said once."""
    svg = re.sub(rb"<!--.*?-->\n?|<title>.*?</title>\n?", b"", svg, flags=re.S)
    svg = re.sub(rb'(<text[^>]*?) font-family="[^"]*" ?([^>]*?) ?font-size="14.00"', rb"\1 \2", svg)
    svg = svg.replace(b'<text xml:space="preserve" text-anchor="start"', b"<text")
    font = b'font-family="Arial,Helvetica,Liberation Sans,sans-serif" font-size="14"'
    return b'<svg %s xml:space="preserve"%s' % (font, svg.partition(b"<svg")[2])
