"""Choosing a picture's level, and the arrangement that reads best in its frame."""

from collections.abc import Iterable

from autograd_lite.backprop.expressions import MOST_ROWS
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.chains import Chain
from autograd_lite.diagram.figure import Diagram
from autograd_lite.diagram.flow import line_drafts, operation_drafts
from autograd_lite.diagram.network import network_drafts
from autograd_lite.diagram.parts import Draft, Size
from autograd_lite.diagram.plan import NOTEBOOK, Plan

LEVELS = ("auto", "op", "line", "neuron", "layer")

# What "auto" draws whole: so many boxes, and in a still picture so many frames wide and tall.
MOST_BOXES, MOST_ON_A_PAGE = 100, 150
MOST_IN_A_NETWORK = 30  # beyond that, its matrices say more than its operations
WIDEST, TALLEST = 1.6, 3.5
FEWEST_LINES = 3  # that the author named, for them to make a picture of their own
READABLE = 0.8  # the least scale at which the text can be read with ease


def build_diagram(
    walk: Walkthrough, level: str = "auto", frame: Size = NOTEBOOK, pannable: bool = False
) -> Diagram:
    """The graph at this level, with a slot for every number, to be fitted into `frame` pixels.

    Where the reader can pan and zoom, "auto" keeps more detail.
    """
    return plan_diagram(Plan(walk, walk.gradients, frame, pannable=pannable), level)


def plan_diagram(plan: Plan, level: str) -> Diagram:
    """The diagram that the plan asks for. A graph that is no plain network has no neuron level."""
    walk = plan.walk
    if require_level(level) == "neuron":
        if (chain := Chain(walk.by_layer, plan.pinned)).links:
            return Diagram(walk, _best(plan, network_drafts(plan, chain)))
        level = "layer" if walk.has_network else "auto"
    if level == "auto":
        return Diagram(walk, _auto(plan))
    drafts = operation_drafts(plan) if level == "op" else line_drafts(plan, level)
    return Diagram(walk, _best(plan, drafts))


def require_level(level: str) -> str:
    """`level`, or an error that lists the levels."""
    if level not in LEVELS:
        raise ValueError(f'level is "auto", "op", "line", "neuron" or "layer", not {level!r}')
    return level


def levels_for(walk: Walkthrough) -> list[str]:
    """The levels that give different pictures of this graph, the coarsest first."""
    levels = []
    if walk.has_network:
        is_plain = Chain(walk.by_layer).links
        levels += ["neuron", "layer"] if is_plain else ["layer"]
    if walk.has_arrays or walk.has_network or len(walk.by_line.lines) < len(walk.inner):
        levels.append("line")
    return [*levels, "op"]


def _auto(plan: Plan) -> Draft:
    walk, most = plan.walk, MOST_ON_A_PAGE if plan.pannable else MOST_BOXES
    if not walk.has_arrays:
        if _is_small_network(walk) and not walk.trouble and (chain := Chain(walk.by_layer)).links:
            return _best(plan, network_drafts(plan, chain))
        if len(walk.gradients) <= (MOST_IN_A_NETWORK if walk.has_network else most):
            draft = _best(plan, operation_drafts(plan))
            if _fits(plan, draft):
                return draft
    return _best(plan, line_drafts(plan, "line", most))


def _fits(plan: Plan, draft: Draft) -> bool:
    """Whether a picture by operation is whole, and not so large that one by line is better."""
    if any(box.kind == "hidden" for box in draft.boxes):
        return False
    width, height = plan.frame
    named = sum(bool(node.label) for node in plan.walk.inner)
    if FEWEST_LINES <= named <= len(plan.walk.inner) / 2 and not plan.blanks:
        return draft.arrangement.scale(plan.frame) >= (READABLE / 2 if plan.pannable else READABLE)
    return plan.pannable or draft.arrangement.scale((width * WIDEST, height * TALLEST)) >= 1


def _is_small_network(walk: Walkthrough) -> bool:
    """Whether every unit can be drawn. A single neuron is better told by operation."""
    lines = walk.by_line.lines if walk.has_network else []
    shapes = [line.layer.weights.shape for line in lines if line.layer]
    units = sum(shape[0] if len(shape) == 2 else 1 for shape in shapes)
    return units > 1 and max(map(max, shapes)) <= MOST_ROWS


def _best(plan: Plan, drafts: Iterable[Draft]) -> Draft:
    """The first whose text is large enough, or else the one whose text is largest."""
    width = plan.frame[0]
    scales: list[tuple[float, Draft]] = []
    for draft in drafts:
        scale = draft.arrangement.scale(plan.frame)
        if scale >= plan.legible:
            return draft
        if plan.scrolls and scale < READABLE:
            # Scrolling down is a small price, but what is too wide has to shrink.
            scale = READABLE * (scale / READABLE) ** 0.3 * min(width / draft.arrangement.size[0], 1)
        # The earlier ones read better, so a later one must gain something.
        scales.append((scale * 0.96 ** len(scales), draft))
    return max(scales, key=lambda pair: pair[0])[1]
