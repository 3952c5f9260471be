"""Draw a formula's graph, with its values, local derivatives and gradients.

autograd-lite draw "q = x+y; f = q*z" x=-2 y=5 z=-4 -o graph.svg
"""

import argparse

from autograd_lite.cli.formula_arguments import add_formula_arguments, read_formula
from autograd_lite.diagram.drawing import draw
from autograd_lite.diagram.levels import LEVELS
from autograd_lite.diagram.plan import DIRECTIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    add_formula_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a .svg, .png, .pdf or .dot file"
    )
    parser.add_argument(
        "--highlight", metavar="NAME", help="make the paths of this number or matrix stand out"
    )
    parser.add_argument(
        "--show",
        choices=("gradients", "values", "blanks"),
        default="gradients",
        help="everything (the default), the forward pass alone, or boxes to fill in",
    )
    parser.add_argument(
        "--level",
        choices=LEVELS,
        default="auto",
        help="a box for each operation, named line, neuron or layer (by default, what reads best)",
    )
    parser.add_argument(
        "--direction", choices=DIRECTIONS, help="which way it runs (by default, what fits best)"
    )


def run(options: argparse.Namespace) -> int:
    """Write the picture."""
    root, level = read_formula(options), options.level
    picture = draw(root, level, options.highlight, show=options.show, direction=options.direction)
    print(f"Wrote {picture.save(options.output)}")
    return 0
