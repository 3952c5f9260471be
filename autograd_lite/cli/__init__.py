"""The `autograd-lite` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import errno
import io
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from autograd_lite import __version__

COMMANDS = {
    "dnn": "work out the three-layer DNN's gradients three ways, then train it",
    "explain": "print the worked solution of a formula",
    "draw": "draw a formula's graph",
    "step": "step through backprop, in the terminal or on a page",
    "worksheet": "write a different exercise for each student, and a key",
    "mark": "mark a class's answers to a worksheet",
    "play": "edit a formula in the browser, and watch its gradients",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake is one message, no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Into a pipe or a file, Windows would use a code page that has no ∂, σ or ▶.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in COMMANDS:
        overview = _overview()
        overview.parse_args(words)  # prints the help, the version or an error, and exits
        overview.print_help()
        return 0
    command = import_module(f"{__name__}.{words[0]}")
    parser = _Parser(
        prog=f"autograd-lite {words[0]}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.add_arguments(parser)
    options = _read_options(parser, words[1:])
    try:
        status: int = command.run(options)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, ImportError, FloatingPointError, RuntimeError) as error:
        if _is_closed_pipe(error):  # as in `autograd-lite dnn | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        print(f"{parser.prog}: {_in_words(error)}", file=sys.stderr)
        return 1


def _read_options(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """A leading minus starts a formula or a number (-x^2, -1,2), unless it names an option."""
    short_options = re.findall(r"(?<![\w-])-[a-z]\b", parser.format_usage())
    # argparse takes a word that starts with a space for a value, so these get one for a while.
    shields = {
        word: f" {word}"
        for word in words
        if re.match(r"-(?!-?$|-[a-z])", word) and word.partition("=")[0] not in short_options
    }
    options = parser.parse_intermixed_args([shields.get(word, word) for word in words])
    as_typed = {shielded: word for word, shielded in shields.items()}

    def restored(value: object) -> object:
        if isinstance(value, list):
            return [restored(item) for item in value]
        return as_typed.get(value, value) if isinstance(value, str) else value

    return argparse.Namespace(**{name: restored(value) for name, value in vars(options).items()})


def _is_closed_pipe(error: Exception) -> bool:
    # Windows reports it as an invalid argument. A bad file name is one too, but names the file.
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return is_invalid or isinstance(error, BrokenPipeError)


def _in_words(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def _overview() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="autograd-lite", description="Backpropagation, one visible step at a time."
    )
    parser.add_argument("--version", action="version", version=f"autograd-lite {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
