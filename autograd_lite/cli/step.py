"""Step through the forward and the backward pass of a formula, one step at a time.

autograd-lite step "q = x+y; f = q*z" x=-2 y=5 z=-4                  in the terminal
autograd-lite step "q = x+y; f = q*z" x=-2 y=5 z=-4 -o page.html     as a page
"""

import argparse

from autograd_lite.cli.formula_arguments import add_formula_arguments, read_formula
from autograd_lite.diagram.levels import LEVELS
from autograd_lite.stepper.stepper import Stepper
from autograd_lite.stepper.terminal import step_in_terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    add_formula_arguments(parser)
    parser.add_argument("-o", "--output", metavar="PAGE.html", help="write an interactive page")
    parser.add_argument(
        "--level",
        choices=LEVELS,
        default="auto",
        help='"line" steps from line to line, and "op" from operation to operation',
    )
    parser.add_argument("--wrt", metavar="NAME", help="only the steps that this gradient needs")
    parser.add_argument(
        "--quiz", action="store_true", help="on the page, ask for each gradient before showing it"
    )


def run(options: argparse.Namespace) -> int:
    """Step in the terminal, or write the page."""
    if options.quiz and options.output is None:
        raise ValueError("the quiz is a page: add -o quiz.html")
    stepper = Stepper(read_formula(options), options.level, wrt=options.wrt, quiz=options.quiz)
    if options.output is None:
        step_in_terminal(stepper.timeline)
    else:
        print(f"Wrote {stepper.save(options.output)}")
    return 0
