"""The `autograd-lite` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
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

    def _parse_optional(self, arg_string: str) -> None:
        # A leading minus starts a formula or a number (-x^2, -1,2) unless it names an option.
        flag = re.match(r"-[a-z](?==|$)", arg_string)
        is_option = re.match(r"--[a-z]", arg_string) or (
            flag and flag[0] in self._option_string_actions
        )
        return super()._parse_optional(arg_string) if is_option else None  # type: ignore[return-value]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake is one message, no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would write a file without ∂ or σ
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
    options = parser.parse_intermixed_args(words[1:])
    try:
        status: int = command.run(options)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `autograd-lite dnn | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, ImportError, FloatingPointError, RuntimeError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1


def _overview() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="autograd-lite", description="Backpropagation, one visible step at a time."
    )
    parser.add_argument("--version", action="version", version=f"autograd-lite {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
