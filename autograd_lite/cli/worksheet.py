"""Write a different printable exercise for each student, and a key with the worked solutions.

examples:
  autograd-lite worksheet --kind fan-out --count 30 --seed 7 -o week3
  autograd-lite worksheet "L = (σ(w*x + b) - y)^2" w=0.5 x=2 b=0.3 y=1 --roster class.csv -o week4

With a formula, each sheet has other inputs: near the values given, or small whole numbers.
With --roster, the folder also gets answers.csv to fill in, and assignment.json for `mark`.
"""

import argparse
import re
from collections.abc import Sequence

from autograd_lite.cli.formula_arguments import add_formula_arguments, formula_and_values
from autograd_lite.formula import read_name
from autograd_lite.practice.assignment import read_assignment
from autograd_lite.practice.exercises import KINDS, of_kind
from autograd_lite.practice.sheets import Sheet
from autograd_lite.practice.spreadsheets import read_roster
from autograd_lite.practice.variations import Variations
from autograd_lite.practice.worksheets import TITLE, write_worksheets

USUAL_SHEETS, MOST_SHEETS = 30, 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_formula_arguments(parser, required=False)
    option = parser.add_argument
    option("--kind", choices=KINDS, help="the kind of exercise, if there is no formula")
    option("--roster", metavar="FILE", help="a CSV file with an id column: a sheet for each ID")
    option("--count", type=int, help=f"how many sheets, if there is no roster ({USUAL_SHEETS})")
    option("--ask", metavar="NAMES", action="append", default=[], help="the gradients to find: w,b")
    option("--keep", metavar="NAMES", action="append", default=[], help="inputs that do not vary")
    option("--seed", type=int, default=0, help="the same seed gives the same set (0)")
    option("--title", default=TITLE, help=f"the heading of each sheet ({TITLE})")
    option("-o", "--output", metavar="FOLDER", required=True, help="where to write")
    option("--together", action="store_true", help="all sheets in one file, to print")
    option("--force", action="store_true", help="replace files that exist")


def run(options: argparse.Namespace) -> int:
    """Write the sheets and the key."""
    formula, examples = formula_and_values(options)
    if (formula is None) == (options.kind is None):
        raise ValueError(f"give either a formula or --kind ({', '.join(KINDS)})")
    if options.kind and options.keep:
        raise ValueError("--keep goes with a formula of your own, not with --kind")
    if options.roster and options.count is not None:
        raise ValueError("a roster gives a sheet for each ID, so leave out --count")
    ids = read_roster(options.roster) if options.roster else []
    count = len(ids) or (USUAL_SHEETS if options.count is None else options.count)
    if not 1 <= count <= MOST_SHEETS:
        raise ValueError(f"a set has from 1 to {MOST_SHEETS} sheets, not {count}")
    ask = _names(options.ask)
    if formula is None:
        seeded = of_kind(options.kind, options.seed, ids or count, ask)
        problems = [problem for _, problem in seeded]
        notes = [f'exercise("{options.kind}", "{seed}")' for seed, _ in seeded]
    else:
        variations = Variations(formula, examples, _names(options.keep), ask)
        problems = variations.problems([f"{options.seed}-{k}" for k in ids or range(count)])
        notes = [f"seed {options.seed}"] * count
        for name in variations.labels:
            print(f"{name} looks like a label, so it is the same on every sheet.")
    sheets = list(map(Sheet, problems, ids or [""] * count, notes))
    changed = _changed(sheets, options.output) if ids and options.force else []
    paths = write_worksheets(sheets, options.output, options.title, options.together, options.force)
    *pages, key = (path for path in paths if path.suffix == ".html")
    last = f" to {pages[-1].name}" if len(pages) > 1 else ""
    print(f"Wrote {pages[0]}{last}, and the key {key}")
    if ids:
        print(f"Collect the answers as in {paths[-2]}, and keep {paths[-1].name} to mark them")
    if changed:
        print(f"These students now have a different problem: {', '.join(changed)}")
    others = {*key.parent.glob("sheet*.html"), *key.parent.glob("assignment.json")}
    if older := sorted(others.difference(paths)):
        print(f"This key is not for the {len(older)} older file(s) there, such as {older[0].name}")
    return 0


def _changed(sheets: Sequence[Sheet], folder: str) -> list[str]:
    """The students who have another problem in the assignment that is about to be replaced."""
    try:
        before = read_assignment(folder)
    except (OSError, ValueError):
        return []
    return [
        student
        for problem, student, _ in sheets
        if student in before and str(before[student]) != str(problem)
    ]


def _names(lists: Sequence[str]) -> list[str]:
    """The names in "w,b" or "w b". The comma of an entry, as in W_1,2, parts nothing."""
    parts = re.split(r"[\s;]+|,(?!\d)", " ".join(lists))
    return [read_name(part) for part in parts if part]
