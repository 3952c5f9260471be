"""The stepper in a terminal: the same moments as on the page, as text."""

import sys

from autograd_lite.backprop.equations import equal
from autograd_lite.backprop.steps import final_gradients
from autograd_lite.stepper.stepper import Stepper
from autograd_lite.typeset.maths import as_text

PROMPT = "[Enter] next, [b] back, [a] all the rest, [q] quit: "
_MOVES = {"": 1, "n": 1, "next": 1, "b": -1, "back": -1}


def step_in_terminal(stepper: Stepper) -> None:
    """Print a moment at each press of Enter, or all at once if the input is not a terminal."""
    equations = stepper.equations
    leaves = [node for node in equations.names if not node.parents and node.label]
    gradients = final_gradients(stepper.root, stepper.steps)
    screens = [
        ["Inputs", *(as_text(equations.definition(leaf)) for leaf in leaves)],
        *(moment.lines() for moment in stepper.moments()[1:]),
        ["Final gradients"]
        + [as_text(equal(equations.gradient(node), slope)) for node, slope in gradients.items()],
    ]
    asking, now = sys.stdin.isatty(), 0
    while now < len(screens):
        print(*screens[now], sep="\n  ", end="\n\n")
        reply = _ask() if asking and now < len(screens) - 1 else "all"
        if reply in ("q", "quit"):
            return
        asking = reply in _MOVES
        now = max(0, now + _MOVES.get(reply, 1))


def _ask() -> str:
    while True:
        try:
            reply = input(PROMPT).strip().lower()
        except EOFError:
            reply = "q"
        if reply in (*_MOVES, "a", "all", "q", "quit"):
            print()
            return reply
