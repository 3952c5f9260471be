"""Print the worked solution of a formula: the forward pass, each backward step, the gradients.

examples:
  autograd-lite explain "q = x+y; f = q*z" x=-2 y=5 z=-4
  autograd-lite explain "z = W x; L = z·z" "W=[1 2; 3 4]" "x=[1, -1]" -o solution.tex
  autograd-lite explain "x*y + sin(x)" x=2 y=5 --mode forward --wrt x
  autograd-lite explain -f network.txt --json
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.cli.formula_arguments import add_formula_arguments, read_formula
from autograd_lite.files import write_whole
from autograd_lite.typeset.explanation import LIMIT, explain

FORMATS = {".txt": "text", ".md": "markdown", ".tex": "latex", ".html": "html", ".json": "json"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_formula_arguments(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help=f"a {', '.join(FORMATS)} file")
    parser.add_argument(
        "--level",
        choices=["auto", "op", "line", "layer"],
        default="auto",
        help="a step for each operation, named line or layer (auto: by line for arrays)",
    )
    parser.add_argument("--mode", choices=["reverse", "forward"], default="reverse")
    parser.add_argument("--wrt", metavar="NAME", help="work out this one derivative only")
    parser.add_argument(
        "--limit", type=int, default=LIMIT, metavar="N", help=f"rows in each part ({LIMIT})"
    )
    formats = parser.add_mutually_exclusive_group()
    for name, meaning in [
        ("json", "every value and gradient, as JSON"),
        ("markdown", "as Markdown"),
        ("latex", "as a LaTeX file"),
    ]:
        formats.add_argument(
            f"--{name}", dest="format", action="store_const", const=name, help=meaning
        )


def run(options: argparse.Namespace) -> int:
    """Print the solution in the chosen format, or write it to a file."""
    chosen = _format(options)
    walk = Walkthrough(read_formula(options))
    if chosen == "json":
        if options.wrt and not walk.by_line.get(options.wrt):
            walk.find(options.wrt)  # a misspelt name is an error in every format
        text = json.dumps(_numbers(walk, options.level), indent=2)
    else:
        document = explain(walk.root, options.mode, options.wrt, options.limit, options.level)
        writers = {"markdown": document.markdown, "latex": document.latex, "text": document.__str__}
        text = document.html(standalone=True) if chosen == "html" else writers[chosen]()
    if options.output is None:
        print(text)
    else:
        path = write_whole(options.output, text.rstrip("\n") + "\n")
        print(f"Wrote {path}")
    return 0


def _format(options: argparse.Namespace) -> str:
    flag: str | None = options.format
    if options.output is None:
        return flag or "text"
    output = Path(options.output).expanduser()
    if options.file and output.exists() and output.samefile(Path(options.file).expanduser()):
        raise ValueError(f"-o would replace the formula in {options.file}, so give another name")
    by_suffix = FORMATS.get(output.suffix.lower())
    if flag and by_suffix not in (None, "text", flag):
        raise ValueError(f"--{flag} does not go with a {output.suffix} file, so leave it out")
    if chosen := flag or by_suffix:
        return chosen
    raise ValueError(f"-o needs a name that ends in {', '.join(FORMATS)}, not {output.name}")


def _numbers(walk: Walkthrough, level: str) -> dict[str, object]:
    level = walk.default_level if level == "auto" else level
    if level == "op":
        output = walk.names[walk.root]
        nodes = [node for node in walk.order if node in walk.gradients]
        rows = [(walk.names[node], node.data, walk.gradients[node]) for node in nodes]
    else:
        account = walk.account(level)
        output = account.root.label
        rows = [(q.label, q.data, q.grad) for q in account.quantities if q.kind != "constant"]
    return {
        "output": output,
        "values": {name: _for_json(value) for name, value, _ in rows},
        "grads": {name: _for_json(gradient) for name, _, gradient in rows},
    }


def _for_json(numbers: Any) -> Any:
    if isinstance(numbers, list):
        return [_for_json(part) for part in numbers]
    return numbers if math.isfinite(numbers) else str(numbers)  # JSON has no nan or inf
