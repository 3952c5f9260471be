"""The stepper in a terminal: the same moments as on the page, as text."""

import shutil
import sys
from textwrap import indent

from autograd_lite.backprop.expressions import Expr, equal
from autograd_lite.stepper.timeline import Moment, Timeline
from autograd_lite.typeset.terminal import COLUMNS, as_lines

PROMPT = "[Enter] next, [b] back, [a] all the rest, [q] quit: "
_MOVES = {"": 1, "n": 1, "next": 1, "b": -1, "back": -1}


def screen(title: str, moment: Moment, columns: int = COLUMNS) -> str:
    """The title and the working. An equation of several lines goes under its heading."""
    parts = []
    for heading, maths in moment.working.items():
        text = as_lines(maths, columns - 4)
        parts.append(f"{heading}:\n{indent(text, '  ')}" if "\n" in text else f"{heading}: {text}")
    return _under(title, [*parts, moment.remark] if moment.remark else parts)


def step_in_terminal(timeline: Timeline) -> None:
    """Print a moment at each press of Enter, or all at once if the input is not a terminal."""
    columns = shutil.get_terminal_size().columns
    inputs, gradients = _summaries(timeline)
    moments = zip(timeline.titles()[1:], timeline.moments[1:], strict=True)
    screens = [
        _under("Inputs", [as_lines(maths, columns - 2) for maths in inputs]),
        *(screen(title, moment, columns) for title, moment in moments),
        _under("Final gradients", [as_lines(maths, columns - 2) for maths in gradients]),
    ]
    asking, now = sys.stdin.isatty(), 0
    while now < len(screens):
        print(screens[now], end="\n\n")
        reply = _ask() if asking and now < len(screens) - 1 else "all"
        if reply in ("q", "quit"):
            return
        asking = reply in _MOVES
        now = max(0, now + _MOVES.get(reply, 1))


def _summaries(timeline: Timeline) -> tuple[list[Expr], list[Expr]]:
    """What is given, and each gradient that the steps reach."""
    walk, account = timeline.walk, timeline.account
    reached = dict.fromkeys(moment.target for moment in timeline.moments[timeline.seed :])
    if timeline.by_line:
        results = [account.result(account.find(label)) for label in reached]
        return [account.definition(leaf) for leaf in account.leaves], results
    equations = walk.equations
    nodes = {name: node for node, name in walk.names.items() if node in walk.gradients}
    return (
        [equations.definition(node) for node in walk.order if node.label and not node.parents],
        [equal(equations.gradient(nodes[name]), walk.gradients[nodes[name]]) for name in reached],
    )


def _under(title: str, parts: list[str]) -> str:
    return "\n".join([title, *(indent(part, "  ") for part in parts)])


def _ask() -> str:
    while True:
        try:
            reply = input(PROMPT).strip().lower()
        except EOFError:
            reply = "q"
        if reply in (*_MOVES, "a", "all", "q", "quit"):
            print()
            return reply
