"""Boxes in ranks along the flow of the computation, and about how much room they will take."""

from collections import Counter
from collections.abc import Collection, Sequence

from autograd_lite.diagram.dot import MARGIN, gaps
from autograd_lite.diagram.parts import Arrangement, Arrow, Beside, Box

MOST_BOXES = 400
MOST_WIRING = 1200  # the arrows' total length in ranks, on which the layout's time depends


def in_ranks(
    boxes: Sequence[Box], arrows: Sequence[Arrow], direction: str, beside: Beside
) -> Arrangement:
    """The boxes, which come operands first, for Graphviz to place."""
    depth = depths(boxes, arrows, beside)
    along, across = (0, 1) if direction == "right" else (1, 0)
    between, within = gaps(arrows, direction, bool(beside))
    ranks: list[list[Box]] = [[] for _ in range(max(depth.values()) + 1)]
    for box in boxes:
        ranks[depth[box]].append(box)
    labels = [(a.label.width, a.label.height)[along] + between for a in arrows if a.label]
    gap = between + max(labels, default=0)
    length = sum(max(box.size[along] for box in rank) + gap for rank in ranks) - gap

    def reach(rank: list[Box], side: int) -> float:
        """How far the rank extends to this side of the main line."""
        shares = {box: float(beside[box][1] == side) if box in beside else 0.5 for box in rank}
        return sum((box.size[across] + within) * share for box, share in shares.items())

    breadth = sum(max(reach(rank, side) for rank in ranks) for side in (-1, 1)) - within
    size = (length + 2 * MARGIN, breadth + 2 * MARGIN)
    return Arrangement(direction, (size[along], size[across]), beside)


def depths(boxes: Sequence[Box], arrows: Sequence[Arrow], beside: Beside) -> dict[Box, int]:
    """How many ranks each box comes before the last."""
    place = {box: k for k, box in enumerate(boxes)}
    depth = dict.fromkeys(boxes, 0)
    for arrow in sorted(arrows, key=lambda arrow: -place[arrow.source]):
        is_beside = beside.get(arrow.source, (None, 0))[0] is arrow.target
        depth[arrow.source] = max(depth[arrow.source], depth[arrow.target] + (not is_beside))
    return depth


def is_quick(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> bool:
    """Whether Graphviz will lay these out in a moment."""
    depth = depths(boxes, arrows, {})
    wiring = sum(depth[arrow.source] - depth[arrow.target] for arrow in arrows)
    return len(boxes) <= MOST_BOXES and wiring <= MOST_WIRING


def at_the_sides(boxes: Sequence[Box], arrows: Sequence[Arrow], weights: Collection[str]) -> Beside:
    """Up to two leaves beside the line that first uses them, so that the lines run straight.

    Weights, and whatever several lines share, go on one side and data on the other.
    """
    operands: dict[Box, list[Box]] = {box: [] for box in boxes}
    for arrow in arrows:
        operands[arrow.target].append(arrow.source)
    uses = Counter(a.source for a in arrows if a.target.kind != "output")  # a penalty is no sharing
    shared = {box for box in boxes if uses[box] > 1 or box.name in weights}
    beside: Beside = {}
    seen: set[Box] = set()
    for box in boxes:
        leaves = [leaf for leaf in operands[box] if not operands[leaf] and leaf not in seen]
        seen.update(leaves)
        if leaves and len(operands[box]) > 1:
            leaves.sort(key=lambda leaf: leaf not in shared)
            if len(leaves) > 1 or leaves[0] in shared:
                beside[leaves.pop(0)] = (box, -1)
            if leaves:
                beside[leaves[-1]] = (box, 1)
    return beside
