"""Print the worked solution of a formula: the forward pass, each backward step, the gradients.

examples:
  autograd-lite explain "q = x+y; f = q*z" x=-2 y=5 z=-4
  autograd-lite explain "x^2 sin(y)" x=3 y=pi/4 --latex > solution.tex
  autograd-lite explain "x*y + sin(x)" x=2 y=5 --mode forward --wrt x
"""

import argparse
import json
import math

from autograd_lite.backprop.names import node_names
from autograd_lite.backprop.steps import backprop_steps, final_gradients
from autograd_lite.cli.formula_arguments import add_formula_arguments, read_formula
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.typeset.explanation import LIMIT, explain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_formula_arguments(parser)
    parser.add_argument("--mode", choices=["reverse", "forward"], default="reverse")
    parser.add_argument("--wrt", metavar="NAME", help="work out this one derivative only")
    parser.add_argument(
        "--limit", type=int, default=LIMIT, metavar="N", help=f"rows in each part ({LIMIT})"
    )
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="every value and gradient, as JSON")
    formats.add_argument("--markdown", action="store_true", help="as Markdown")
    formats.add_argument("--latex", action="store_true", help="as a LaTeX file")


def run(options: argparse.Namespace) -> int:
    """Print the solution in the chosen format."""
    root = read_formula(options)
    solution = explain(root, options.mode, options.wrt, options.limit)
    if options.json:
        print(json.dumps(_numbers(root), indent=2))
    elif options.markdown:
        print(solution.markdown())
    else:
        print(solution.latex() if options.latex else solution)
    return 0


def _numbers(root: Value) -> dict[str, object]:
    names = node_names(topological_order(root))
    gradients = final_gradients(root, backprop_steps(root))
    nodes = [node for node in names if node in gradients]
    return {
        "output": names[root],
        "values": {names[node]: _for_json(node.data) for node in nodes},
        "grads": {names[node]: _for_json(gradients[node]) for node in nodes},
    }


def _for_json(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)  # JSON has no nan or inf
