"""A diagram and its text as a Graphviz graph: the shapes, the colours and the sizes."""

import html
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

import graphviz

from autograd_lite.diagram.folding import Box, Diagram, Wire
from autograd_lite.diagram.wording import Line, Part
from autograd_lite.engine import ops
from autograd_lite.typeset.text import width

FONT_SIZE = 14
LINE_HEIGHT = 17
BLANK_WIDTH = 56
PADDING = 8
WIDEST_ACROSS = 1600  # points; a longer graph runs down the page, so its text stays large
GAP = 55  # between columns, about

INK, FAINT, LIT = "#1a1a1a", "#b4b9c0", "#0060a8"
# Each colour reads on every fill below. The words and the shapes say all that the colours say.
STYLES = {
    "heading": (INK, "b"),
    "value": (INK, ""),
    "blank": (INK, ""),
    "note": ("#555b63", ""),
    "unknown": ("#666c75", ""),
    "partial": ("#8a5a00", "i"),
    "final": ("#b03a00", "b"),
    "local": (LIT, "i"),
    "off": ("#555b63", "i"),
    "warning": ("#b00020", "b"),
}
_EXTRA_HEIGHT = {"heading": 3, "blank": 7}
_SPACER = '<tr><td colspan="2" height="3"></td></tr>'
_BOX = {"shape": "box", "style": "filled", "fillcolor": "#f4f5f7"}
_LOOKS = {
    ops.input: {"style": "filled,rounded", "fillcolor": "#dff0fb"},
    ops.constant: {"style": "filled,rounded,dashed", "fillcolor": "#ffffff"},
    ops.parameter: {"shape": "note", "fillcolor": "#fff5d6"},
}
_OUTPUT = {"peripheries": "2", "fillcolor": "#e0f5ec"}
_HIDDEN = {"style": "filled,dotted", "fillcolor": "#ffffff"}


class Canvas:
    """A diagram with room for any of the given lines, so its geometry holds as the text changes."""

    def __init__(self, diagram: Diagram, lines: Iterable[tuple[Part, Line]]) -> None:
        self.diagram = diagram
        self.ids: dict[Part, str] = {None: "caption"}
        self.ids |= {box: f"b{k}" for k, box in enumerate(diagram.boxes)}
        self.ids |= {wire: f"w{k}" for k, wire in enumerate(diagram.wires)}
        self.widths: dict[Part, int] = {}
        for part, line in lines:
            self.widths[part] = max(self.widths.get(part, 0), _measure(line))
        self._layers = _layer_columns(diagram)
        for column in self._layers:
            self.widths |= dict.fromkeys(column, max(self.widths[box] for box in column))
        self._settings = self._arrangement()

    def _arrangement(self) -> dict[str, str]:
        if self._layers:
            # Straight lines read best, but only between neighbours can they miss every box.
            lines = "line" if set(self.diagram.spans()) == {1} else "spline"
            return {"rankdir": "LR", "nodesep": "0.13", "ranksep": "0.45", "splines": lines}
        columns = self.diagram.columns()
        length = sum(max(self.widths[box] for box in column) + GAP for column in columns)
        if length <= WIDEST_ACROSS or len(columns) <= max(map(len, columns)):
            return {"rankdir": "LR", "nodesep": "0.3", "ranksep": "0.55"}
        return {"rankdir": "TB", "nodesep": "0.3", "ranksep": "0.25"}

    def dot(
        self, text: Mapping[Part, Sequence[Line]], lit: Collection[Part] = (), dim: bool = False
    ) -> graphviz.Digraph:
        """The graph with this text. `lit` parts stand out, and with `dim` the others fade."""
        font = {"fontname": "Arial", "fontsize": str(FONT_SIZE)}
        graph = graphviz.Digraph(
            graph_attr=font | self._settings | {"bgcolor": "white", "pad": "0.15", "margin": "0"},
            node_attr=font | _BOX | {"fixedsize": "true", "margin": "0"},
            edge_attr=font | {"arrowsize": "0.7"},
        )
        if text.get(None):
            graph.attr(label=self._table(None, [Line(" ", "note"), *text[None]]), labeljust="l")

        def stroke(part: Part) -> dict[str, str]:
            if part in lit:
                return {"color": LIT, "penwidth": "3"}
            return {"color": FAINT if dim else "#555b63"}

        for box in self.diagram.boxes:
            lines = text[box]
            size = (
                self.widths[box] + 2 * PADDING,
                _height(lines) + PADDING + 3 * max(len(box.shown) - 1, 0),
            )
            look = _HIDDEN if box.kind == "hidden" else _LOOKS.get(box.members[-1].op, {})
            look = look | _OUTPUT if box is self.diagram.boxes[-1] else look
            if any(line.style == "warning" for line in lines):
                look = look | {"fillcolor": "#fde7e9"}
            graph.node(
                self.ids[box],
                self._table(box, lines),
                id=self.ids[box],
                width=f"{size[0] / 72:.3f}",
                height=f"{size[1] / 72:.3f}",
                **look | stroke(box),
            )
        in_layers = {box for column in self._layers for box in column}
        for wire in self.diagram.wires:
            look = stroke(wire)
            if text.get(wire):
                look["label"] = self._table(wire, text[wire])
            if any(line.style == "off" for line in text.get(wire, ())):
                look["style"] = "dashed"
            elif not (wire.source.shown and wire.target.shown) and wire not in lit:
                look["penwidth"] = "2"
            if wire.target.kind == "weight":
                look |= {"arrowhead": "none", "minlen": "2", "tailport": "e", "headport": "w"}
            elif wire.source in in_layers:
                look |= {"tailport": "e", "weight": "20"}
            graph.edge(self.ids[wire.source], self.ids[wire.target], id=self.ids[wire], **look)
        for column in self._layers:
            with graph.subgraph(graph_attr={"rank": "same"}) as same:
                for above, below in pairwise(self.ids[box] for box in column):
                    same.edge(above, below, id=above + below, style="invis")
        return graph

    def _table(self, part: Part, lines: Sequence[Line]) -> str:
        on_wire = isinstance(part, Wire)
        room, align = self.widths[part] + PADDING * on_wire, "center" if on_wire else "left"
        rows = [
            f"{_SPACER}<hr/>" * (k > 0 and line.style == "heading")
            + f"<tr>{_cells(line, room, align)}</tr>"
            for k, line in enumerate(lines)
        ]
        frame = f'border="0" cellspacing="0" cellpadding="0" color="{FAINT}"'
        return f"<<table {frame}>{''.join(rows)}{_SPACER * on_wire}</table>>"


def _layer_columns(diagram: Diagram) -> list[list[Box]]:
    """The neurons of each layer, and their weights, in the order that a textbook draws them."""
    feeding: dict[Box, list[Box]] = {}
    for wire in diagram.wires:
        feeding.setdefault(wire.target, []).append(wire.source)
    uses = Counter(wire.source for wire in diagram.wires)  # a shared bias is in no one column
    layers: dict[int, list[Box]] = {}
    for box in diagram.boxes:
        if box.kind == "neuron":
            layers.setdefault(id(box.members[-1].neuron[1]), []).append(box)
    columns = []
    for neurons in layers.values():
        bias = {box: box.members[-1].neuron[0].b for box in neurons}
        weights = [
            source
            for box in neurons
            for source in feeding.get(box, ())
            if source.kind == "weight" or (source.members[0] is bias[box] and uses[source] == 1)
        ]
        if any(box.kind == "weight" for box in weights):
            columns += [neurons, weights]
    return columns


def _cells(line: Line, room: int, align: str) -> str:
    colour, tag = STYLES[line.style]
    words = html.escape(line.text.replace("\\", "\\\\") or " ")
    words = f'<font color="{colour}">{f"<{tag}>{words}</{tag}>" if tag else words}</font>'
    if line.style != "blank":
        place = f'align="{align}" valign="bottom"'
        return f'<td colspan="2" {_size(room, _height([line]))} {place}>{words}</td>'
    blank = (
        f'<td {_size(BLANK_WIDTH, _height([line]))} border="1" color="{INK}" bgcolor="white"></td>'
    )
    return f'<td {_size(room - BLANK_WIDTH, LINE_HEIGHT)} align="left">{words}</td>{blank}'


def _size(across: int, down: int) -> str:
    return f'fixedsize="true" width="{across}" height="{down}"'


def _height(lines: Iterable[Line]) -> int:
    return sum(LINE_HEIGHT + _EXTRA_HEIGHT.get(line.style, 0) for line in lines)


def _measure(line: Line) -> int:
    """Arial's width, a little over. It is worked out here so that it is the same everywhere."""
    ems = sum(map(_em, line.text)) * (1.06 if STYLES[line.style][1] == "b" else 1)
    return round(ems * FONT_SIZE) + 4 + BLANK_WIDTH * (line.style == "blank")


def _em(character: str) -> float:
    if character in " .,:;!|'ijlftI()[]-r·/\\":
        return 0.33
    if character in "mwMW…%@→" or ord(character) > 0x2300:
        return 1.0
    return 0.74 if character.isupper() else 0.58 * width(character)
