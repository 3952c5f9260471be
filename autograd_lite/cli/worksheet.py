"""Write a different printable exercise for each student, and a key with the worked solutions.

examples:
  autograd-lite worksheet --kind fan-out --count 30 --seed 7 -o week3
  autograd-lite worksheet "q = x+y; f = q*z + x" x=-2 y=5 z=-4 --count 30 -o week4

With a formula, each sheet has other inputs: near the values given, or small whole numbers.
Use --keep for one that must stay as it is, such as the label y=1.
"""

import argparse
from itertools import islice

from autograd_lite.cli.formula_arguments import add_formula_arguments, read_values
from autograd_lite.formula.tokens import plain
from autograd_lite.practice.exercises import exercises, variations
from autograd_lite.practice.recipes import KINDS
from autograd_lite.practice.worksheets import TITLE, write_worksheets

MOST_SHEETS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_formula_arguments(parser, required=False)
    parser.add_argument(
        "--kind", choices=KINDS, help="the kind of exercise, if there is no formula"
    )
    parser.add_argument("--count", type=int, default=30, help="how many sheets (30)")
    parser.add_argument(
        "--keep", metavar="NAME", action="append", default=[], help="an input that does not vary"
    )
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same set (0)")
    parser.add_argument("--title", default=TITLE, help=f"the heading of each sheet ({TITLE})")
    parser.add_argument("-o", "--output", metavar="FOLDER", required=True, help="where to write")
    parser.add_argument("--together", action="store_true", help="all sheets in one file, to print")
    parser.add_argument("--force", action="store_true", help="replace files that exist")


def run(options: argparse.Namespace) -> int:
    """Write the sheets and the key."""
    if (options.formula is None) == (options.kind is None):
        raise ValueError(f"give either a formula or --kind ({', '.join(KINDS)})")
    if options.kind and options.keep:
        raise ValueError("--keep goes with a formula of your own, not with --kind")
    if not 1 <= options.count <= MOST_SHEETS:
        raise ValueError(f"--count is from 1 to {MOST_SHEETS}, not {options.count}")
    if options.kind:
        chosen = islice(exercises(options.kind, options.seed), options.count)
        problems = [(f'exercise("{options.kind}", "{seed}")', problem) for seed, problem in chosen]
    else:
        examples = read_values(options.values)
        keep = [plain(name).strip() for names in options.keep for name in names.split(",")]
        varied = variations(options.formula, examples, options.count, options.seed, keep)
        problems = [(f"seed {options.seed}", problem) for problem in varied]
    *sheets, key = write_worksheets(
        problems, options.output, options.title, options.together, options.force
    )
    print(f"Wrote {sheets[0]}{f' to {sheets[-1].name}' * (len(sheets) > 1)}, and the key {key}")
    earlier = sorted(set(key.parent.glob("sheet*.html")).difference(sheets))
    if earlier:
        print(
            f"This key is not for the {len(earlier)} older file(s) there, such as {earlier[0].name}"
        )
    return 0
