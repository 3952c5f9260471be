"""Open the playground: type a formula, change a number, and watch backpropagation.

autograd-lite play                                    in your browser, from this computer
autograd-lite play "q = x+y; f = q*z" x=-2 y=5 z=-4   starting from your own formula
autograd-lite play -o playground.html                 as a page for students, who install nothing
"""

import argparse
import contextlib
import threading
import webbrowser
from pathlib import Path

from autograd_lite.cli.formula_arguments import add_formula_arguments, formula_and_values
from autograd_lite.files import write_whole
from autograd_lite.formula import Formula, read_value
from autograd_lite.playground.examples import DNN, Example
from autograd_lite.playground.page import served_page, standalone_page
from autograd_lite.playground.runtime import RUNTIME_NAME, runtime_script
from autograd_lite.playground.server import Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    add_formula_arguments(parser, required=False)
    parser.add_argument("--port", type=int, metavar="N", help="on 127.0.0.1 (default: a free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PAGE.html", help="write a page, in place of serving"
    )
    parser.add_argument(
        "--runtime",
        type=Path,
        metavar="FOLDER",
        help="with -o, copy Pyodide and Graphviz from this node_modules folder, to use no CDN",
    )


def run(options: argparse.Namespace) -> int:
    """Serve the playground until Ctrl+C, or write it as a page."""
    if options.runtime and not options.output:
        raise ValueError("--runtime is for a page that is written: add -o playground.html")
    if options.output and options.port is not None:
        raise ValueError("-o writes a page and starts no server: leave out --port, or -o")
    if options.output:
        _write(_opening(options), options.output, options.runtime)
    else:
        _serve(_opening(options), options.port or 0, options.no_browser)
    return 0


def _opening(options: argparse.Namespace) -> Example:
    text, typed = formula_and_values(options)
    if text is None:
        return DNN
    names = Formula(text).inputs(typed)
    if unused := [name for name in typed if name not in names]:
        raise ValueError(f"{unused[0]} has a value, but is not an input of the formula")
    values = {}
    for name, value in typed.items():
        try:
            values[name] = read_value(value)
        except ValueError as error:
            raise ValueError(f"the value of {name}: {error}") from None
    return Example("Backpropagation playground", "", text.strip(), values)


def _write(opening: Example, output: Path, node_modules: Path | None) -> None:
    if output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the playground is a web page, so its name must end in .html: {output}")
    if node_modules is None:
        print(f"Wrote {write_whole(output, standalone_page(opening))}")
        return
    page, script = standalone_page(opening, RUNTIME_NAME), runtime_script(node_modules.expanduser())
    runtime = write_whole(output.with_name(RUNTIME_NAME), script)
    print(f"Wrote {write_whole(output, page)} and {runtime}. Keep them in one folder.")


def _serve(opening: Example, port: int, no_browser: bool) -> None:
    page = served_page(opening)
    try:
        server = Server(page, port)
    except (OSError, OverflowError) as error:
        raise OSError(
            f"cannot use port {port} ({error}). Leave out --port for a free one"
        ) from None
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"The playground is at {server.address}\nPress Ctrl+C to stop it.", flush=True)
        if not no_browser:  # some browsers do not return until they have the page
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve_forever()
