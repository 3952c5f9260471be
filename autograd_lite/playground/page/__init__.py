"""The playground's page: the stepper's, with the files in this folder added."""

from collections.abc import Mapping
from dataclasses import asdict
from importlib.resources import files
from typing import Any

from autograd_lite.playground.answers import answer
from autograd_lite.playground.examples import GALLERY, Example
from autograd_lite.playground.runtime import CDN, cdn_addresses, packed_package
from autograd_lite.stepper.page import SCRIPTS, STYLES, assemble

FOLDER = files(__name__)
MODULES = ("python", "address", "state", "editor", "inputs", "descent", "session", "playground")


def served_page(opening: Example) -> str:
    """The page that asks the server from which it came."""
    return _page(opening, {}, "connect-src 'self'")


def standalone_page(opening: Example, runtime_script: str | None = None) -> str:
    """The page that holds this package, and runs it in the browser.

    It fetches Pyodide and Graphviz from the CDN, or else from the script with this name.
    """
    python = {
        "worker": FOLDER.joinpath("worker.js").read_text(encoding="utf-8"),
        "archive": packed_package(),
        "sources": None if runtime_script else cdn_addresses(),
        "script": runtime_script,
    }
    scripts = "script-src 'unsafe-inline' 'wasm-unsafe-eval' data:"
    origin = "'self' file:" if runtime_script else f"; connect-src {CDN}"
    return _page(opening, python, f"worker-src data:; {scripts} {origin}")


def _page(opening: Example, python: Mapping[str, Any], policy: str) -> str:
    request = {"formula": opening.formula, "values": opening.values}
    first = answer(request)
    if "error" in first:
        raise ValueError(first["error"]["cause"])
    data = {
        "opening": asdict(opening),
        "first": first,
        "upright": answer({**request, "view": {"upright": True}})["scene"],
        "gallery": [asdict(example) for example in GALLERY],
        "python": python,
    }
    return assemble(
        "Backpropagation playground",
        data,
        scripts=(*SCRIPTS, *(FOLDER.joinpath(f"{name}.js") for name in MODULES)),
        styles=(*STYLES, FOLDER.joinpath("playground.css")),
        body=FOLDER.joinpath("playground.html").read_text(encoding="utf-8"),
        policy=policy,
    )
