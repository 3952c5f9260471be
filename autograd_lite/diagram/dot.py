"""A diagram in Graphviz's DOT language. A box is a node, and its label a table of fixed cells."""

import html
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType

import graphviz

from autograd_lite.diagram.ink import BOX_FILLS, BOX_OUTLINES, COLOURS, THICKNESS, Ink
from autograd_lite.diagram.lettering import MATHS_SIZE, TEXT_SIZE
from autograd_lite.diagram.parts import Arrangement, Arrow, Box, Cell, Fill, Size, Stack

MARGIN = 8  # around the picture
NODE_GAP = 18  # between boxes in one rank
SIDE_GAP = 24  # the same, where an arrow joins them
RANK_GAP = 24
LABEL_GAP = {"right": 18, "down": 14}  # on each side of an arrow's label

_FADED = "60"  # a colour's opacity, out of ff
_TAGS = {"italic": "i", "sub": "sub", "super": "sup"}
_RAISED = dict(zip("0123456789()−T", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾⁻ᵀ", strict=True))
_STYLES = {"constant": "filled,rounded,dashed", "hidden": "filled,rounded,dashed"}


def as_digraph(
    boxes: Sequence[Box],
    arrows: Sequence[Arrow],
    arrangement: Arrangement,
    inks: Mapping[str, Ink],
    fills: Mapping[str, Fill] = MappingProxyType({}),
    lit: Collection[str] = (),
    dimmed: bool = False,
    caption: Stack | None = None,
) -> graphviz.Digraph:
    """The graph, with its cells in these inks."""
    font = {"fontname": "Arial", "fontsize": str(TEXT_SIZE)}
    graph = graphviz.Digraph(
        graph_attr=font | {"bgcolor": "transparent", "pad": _inches(MARGIN), "margin": "0"},
        node_attr=font | {"shape": "box", "margin": "0"},
        edge_attr=font | {"arrowsize": "0.7"},
    )
    graph.graph_attr |= _placement(arrows, arrangement)
    if caption:
        graph.graph_attr["label"] = _label(caption, inks)
    pins = {part: {"pos": f"{x:.1f},{-y:.1f}!"} for part, (x, y) in arrangement.pinned.items()}
    ordered = () if arrangement.beside or arrangement.pinned else _in_written_order(boxes, arrows)
    for box in boxes:
        look = _box_look(box, box.id in lit) | pins.get(box, {})
        if box in ordered:
            look["ordering"] = "in"
        graph.node(box.id, _label(box.content, inks), id=box.id, **look)
    for arrow in arrows:
        look = _arrow_look(arrow, fills.get(arrow.id), arrow.id in lit, dimmed)
        if arrow.label:
            middle = f"{arrow.id}m"
            size = _size((arrow.label.width, arrow.label.height)) | pins.get(arrow, {})
            graph.node(middle, _label(arrow.label, inks), id=middle, shape="none", **size)
        _add_edges(graph, arrow, arrangement, look)
    return graph


def _in_written_order(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> set[Box]:
    """The boxes whose operands keep their order. A pair with an input in common may swap."""
    inputs: dict[Box, list[Box]] = {box: [] for box in boxes}  # one for each way to reach it
    place = {box: k for k, box in enumerate(boxes)}
    for arrow in sorted(arrows, key=lambda arrow: place[arrow.target]):
        inputs[arrow.target] += set(inputs[arrow.source]) or [arrow.source]
    counts = Counter(arrow.target for arrow in arrows)
    return {
        box for box, found in inputs.items() if len(set(found)) == len(found) or counts[box] > 2
    }


def _add_edges(
    graph: graphviz.Digraph, arrow: Arrow, arrangement: Arrangement, look: dict[str, str]
) -> None:
    source, target = arrow.source, arrow.target
    tail, head = source.id, target.id
    along, enter, leave = (0, "w", "e") if arrangement.direction == "right" else (1, "n", "s")
    neighbour, side = arrangement.beside.get(source, (None, 0))
    if arrangement.pinned:
        # An arrow aimed at the middle of a tall box would pass behind that box's neighbours.
        if arrangement.pinned[source][along] != arrangement.pinned[target][along]:
            look |= {} if source.diameter else {"tailport": leave}
            look |= {} if target.diameter else {"headport": enter}
    elif arrow.label:
        tail = f"{arrow.id}m"
        graph.edge(source.id, tail, id=arrow.ids[1], arrowhead="none", headport=enter, **look)
        look |= {"tailport": leave, "weight": "3"}  # which keeps the label near the head
    elif neighbour is target:
        graph.body.append(f"\t{{rank=same {tail} {head}}}\n")
        if side == 1:  # within a rank, Graphviz puts an edge's tail before its head
            tail, head, look["dir"] = head, tail, "back"
    elif arrangement.beside and source.kind in ("inner", "hidden"):
        look["weight"] = "8"  # keeps the main line straight
    graph.edge(tail, head, id=arrow.id, **look)


def gaps(arrows: Sequence[Arrow], direction: str, has_sides: bool) -> Size:
    """The least distance between two ranks, and between two boxes in one rank."""
    has_labels = any(arrow.label for arrow in arrows)
    return LABEL_GAP[direction] if has_labels else RANK_GAP, SIDE_GAP if has_sides else NODE_GAP


def _placement(arrows: Sequence[Arrow], arrangement: Arrangement) -> dict[str, str]:
    if arrangement.pinned:
        return {"layout": "neato", "inputscale": "72", "outputorder": "edgesfirst"}
    between, within = gaps(arrows, arrangement.direction, bool(arrangement.beside))
    settings = {"ranksep": _inches(between), "nodesep": _inches(within)}
    settings["rankdir"] = "LR" if arrangement.direction == "right" else "TB"
    return settings


def _box_look(box: Box, is_lit: bool) -> dict[str, str]:
    if box.kind == "label":
        return _size(box.size) | {"shape": "none"}
    is_output = box.kind == "output"
    outline = BOX_OUTLINES.get(box.kind, "outline")
    return _size(box.size) | {
        "class": f"box {box.kind}",
        "shape": "circle" if box.diameter else "box",
        "style": _STYLES.get(box.kind, "filled,rounded"),
        "fillcolor": COLOURS[BOX_FILLS.get(box.kind, "paper")],
        "color": COLOURS["lit" if is_lit else outline],
        "penwidth": "2.5" if is_lit else "1.6" if is_output else "1.2",
    }


def _arrow_look(arrow: Arrow, fill: Fill | None, is_lit: bool, dimmed: bool) -> dict[str, str]:
    look = {"class": "arrow", "penwidth": "1.3"}
    look["color"] = COLOURS["lit"] if is_lit else COLOURS["line"] + (_FADED if dimmed else "")
    if arrow.weight is not None:
        thickness = THICKNESS[0] + THICKNESS[1] * (fill.shade if fill else 0.3)
        look |= {"class": "arrow weight", "penwidth": f"{thickness:.1f}", "arrowhead": "none"}
    if is_lit:
        look["penwidth"] = "3"
    if fill and fill.state in ("off", "negative"):
        look["style"] = "dashed"
    return look


def _label(content: Cell | Stack, inks: Mapping[str, Ink]) -> str:
    return f"<{_table(content if isinstance(content, Stack) else Stack([content]), inks)}>"


def _table(stack: Stack, inks: Mapping[str, Ink]) -> str:
    cells: list[str] = []
    for part in stack.parts:
        if cells and stack.gap:
            side = "width" if stack.across else "height"
            cells.append(f'<td {side}="{stack.gap}"></td>')
        # Graphviz stretches what is smaller than its neighbours, unless it has a table to itself.
        is_flush = part.height == stack.height if stack.across else part.width == stack.width
        if isinstance(part, Cell) and is_flush:
            cells.append(cell_html(inks[part.id]))
        else:
            inner = part if isinstance(part, Stack) else Stack([part])
            cells.append(f'<td valign="top">{_table(inner, inks)}</td>')
    rows = ["".join(cells)] if stack.across else cells
    size = f'fixedsize="true" width="{stack.width}" height="{stack.height}"'
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellspacing="0" cellpadding="0" valign="top" {size}>{body}</table>'


def cell_html(ink: Ink) -> str:
    """One cell of a table. Its tooltip makes Graphviz keep its id in an SVG."""
    cell, text = ink.cell, ""
    for stretch, style in ink.runs:
        if style == "super" and set(stretch) <= set(_RAISED):  # Graphviz's <sup> hardly rises
            stretch, style = "".join(_RAISED[character] for character in stretch), "upright"
        safe = html.escape(stretch.replace("\\", "\\\\"))
        text += f"<{_TAGS[style]}>{safe}</{_TAGS[style]}>" if safe and style in _TAGS else safe
    if text:
        face = f' face="Times" point-size="{MATHS_SIZE}"' if cell.kind == "maths" else ""
        if tag := {"remark": "b", "gradient": "i"}.get(cell.kind):
            text = f"<{tag}>{text}</{tag}>"
        text = f'<font color="{ink.colour}"{face}>{text}</font>'
    border = f' border="1" color="{ink.outline}"' if ink.outline else ""
    if cell.look == "pill":
        border += ' style="rounded"'
    background = f"{ink.background}{round(ink.opacity * 255):02x}"
    return (
        f'<td id="{cell.id}" tooltip=" " fixedsize="true" width="{cell.width}" '
        f'height="{cell.height}" bgcolor="{background}"{border}>{text}</td>'
    )


def _size(size: Size) -> dict[str, str]:
    return {"fixedsize": "true", "width": _inches(size[0]), "height": _inches(size[1])}


def _inches(points: float) -> str:
    return f"{points / 72:.3f}"
