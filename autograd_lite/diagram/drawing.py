"""`draw`: a picture of a computation graph, for a notebook, a slide or a handout."""

import base64
import html
from collections.abc import Mapping, Sequence
from itertools import islice
from math import isclose, isnan
from pathlib import Path

import graphviz

from autograd_lite.backprop.equations import Equations
from autograd_lite.backprop.lookup import Directory
from autograd_lite.backprop.names import node_names, show_number
from autograd_lite.backprop.paths import Paths
from autograd_lite.backprop.steps import require_value
from autograd_lite.calculus.graph import has_run_backward, is_stale
from autograd_lite.calculus.sweeps import sweep_back
from autograd_lite.diagram import layout, wording
from autograd_lite.diagram.dot import Canvas
from autograd_lite.diagram.folding import Diagram, fold
from autograd_lite.diagram.wording import Entry, Line, Part, figures
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.files import PathLike, write_whole
from autograd_lite.typeset.text import visible

FORMATS = ("svg", "png", "pdf", "dot")
SHOWS = ("auto", "values", "gradients", "blanks")


class Picture:
    """A drawn graph. It shows itself in a notebook; `.dot` is its `graphviz.Digraph`."""

    def __init__(self, dot: graphviz.Digraph, level: str, description: str) -> None:
        self.dot, self.level, self.description = dot, level, description
        self._drawn = ("", "")

    def svg(self) -> str:
        """The picture as one `<svg>` element."""
        if self._drawn[0] != self.dot.source:  # `.dot` may have been edited since
            self._drawn = (self.dot.source, export([self.dot], "svg")[0].decode())
        return self._drawn[1]

    def save(self, path: PathLike) -> Path:
        """Write a `.svg`, `.png`, `.pdf` or `.dot` file, and return its path."""
        return write_whole(path, export([self.dot], Path(path).suffix[1:].lower())[0])

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_html_(self) -> str:
        # An image is what untrusted notebooks and GitHub show, and its ids can clash with none.
        data = base64.b64encode(self.svg().encode()).decode()
        source = f'src="data:image/svg+xml;base64,{data}" alt="{html.escape(self.description)}"'
        return f'<img {source} style="max-width:100%;height:auto;border-radius:6px">'

    def __repr__(self) -> str:
        return f"<Picture: {self.description}>"


def export(
    graphs: Sequence[graphviz.Digraph], file_format: str, one_layout: bool = False
) -> list[bytes]:
    """Each graph as the contents of a file; with `one_layout`, all in the places of the first."""
    if file_format not in FORMATS:
        raise ValueError(f"a picture is saved as .svg, .png, .pdf or .dot, not {file_format!r}")
    if file_format == "dot":
        return [graph.source.encode() for graph in graphs]
    if file_format == "png":  # sharp on a projector, and within what a bitmap can hold
        graphs = [graph.copy() for graph in graphs]
        for graph in graphs:
            graph.attr(dpi="144", size="60,60")
    return layout.render([graph.source for graph in graphs], file_format, one_layout)


def draw(
    root: Value, level: str = "auto", highlight: Value | str | None = None, *, show: str = "auto"
) -> Picture:
    """A picture of all that `root` was computed from. It changes no `.data`, `.grad` or `.label`.

    `level` is "op", "neuron", "layer", or "auto" for the finest that stays readable. `highlight`
    is a node, or its name, whose paths to the root stand out. `show` is "auto" (gradients once
    `root.backward()` has run), "values" (no derivatives), "gradients" (always) or "blanks" (the
    leaves' values, and boxes to write the rest in).

    >>> x = Value(3, "x")
    >>> "grad 6" in draw(x * x, show="gradients").svg()
    True
    """
    if show not in SHOWS:
        raise ValueError(f'show is "auto", "values", "gradients" or "blanks", not {show!r}')
    order = topological_order(require_value(root))
    names = node_names(order)
    routes = None if highlight is None else Paths(names, Directory(names).find(highlight))
    numbers = _Numbers(names, show)
    pinned = [*islice(numbers.trouble, wording.MOST_PINNED), *([routes.node] if routes else [])]
    diagram = fold(order, level, pinned)
    equations = Equations(names)
    text: dict[Part, list[Line]] = {
        box: [line for entry in wording.entries(box, equations) for line in numbers.lines(entry)]
        for box in diagram.boxes
    }
    if show != "values" and not numbers.outdated:
        for wire in diagram.wires:
            if label := wording.local_label(wire):
                text[wire] = [Line("", "blank") if show == "blanks" else label]
    caption = numbers.key(diagram, text) + wording.folding_note(diagram) + numbers.cautions()
    lit: set[Part] = set()
    if routes:
        lit = {*diagram.homes.get(routes.node, ()), *diagram.along(routes.edges())}
        total = f"; their products sum to {show_number(routes.total)}" * bool(numbers.gradients)
        caption.append(Line(visible(f"In bold: {routes.title()}{total}."), "local"))
    text[None] = caption
    canvas = Canvas(diagram, wording.each_line(text))
    about = f"the graph of {wording.name_of(root, names)} at the {diagram.level} level"
    return Picture(canvas.dot(text, lit, dim=bool(routes)), diagram.level, about)


class _Numbers:
    """The numbers that a still picture shows, and what the reader must be told about them."""

    def __init__(self, names: Mapping[Value, str], show: str) -> None:
        order = list(names)
        self.names, self.root, self.show = names, order[-1], show
        self.trouble = {} if show == "blanks" else wording.find_trouble(order, show != "values")
        self.outdated: set[Value] = set()
        for node in order:
            if not self.outdated.isdisjoint(node.parents) or is_stale(node):
                self.outdated.add(node)
        has_run = has_run_backward(self.root)
        self.gradients: dict[Value, float] = {}
        self.differing: dict[Value, float] = {}  # leaves whose .grad is not this pass's alone
        if show == "gradients" or (show == "auto" and has_run):
            nodes = [node for node in order if node.op is not ops.constant]
            slopes = sweep_back(self.root, order, nodes, on_nodes=False)
            self.gradients = dict(zip(nodes, slopes, strict=True))
        if show == "auto":
            self.differing = {
                node: node.grad
                for node, own in self.gradients.items()
                if not node.parents and node.grad and not _agree(node.grad, own)
            }

    def lines(self, entry: Entry) -> list[Line]:
        """The entry's heading, value, gradient and remarks."""
        lines, variables = list(entry.heading), entry.variables
        blanks = self.show == "blanks"
        if entry.nodes and not entry.is_leaf:
            values = (node.data for node in entry.nodes)
            if blanks and entry.nodes[-1].parents:
                lines.append(Line("value", "blank"))
            elif self.outdated.isdisjoint(entry.nodes):
                lines.append(figures("value", values, "value"))
            else:
                lines.append(figures("was", values, "unknown"))
        if blanks and variables:
            lines.append(Line("grad", "blank"))
        if self.gradients and variables:
            lines.append(figures("grad", (self.gradients[node] for node in variables), "final"))
        if len(entry.nodes) == 1:
            [node] = entry.nodes
            if node in self.differing:
                lines.append(figures(".grad is", [node.grad], "note"))
            if node in self.trouble:
                lines.append(self.trouble[node])
        return lines

    def key(self, diagram: Diagram, text: Mapping[Part, list[Line]]) -> list[Line]:
        """What the numbers mean."""
        meanings = []
        if self.gradients or self.show == "blanks":
            meanings.append(f"grad: ∂{wording.name_of(self.root, self.names)}/∂node.")
        if self.gradients and any(len(boxes) > 1 for boxes in diagram.homes.values()):
            meanings.append("Boxes of one name are one weight; its grad sums all its uses.")
        if any(wire in text for wire in diagram.wires):
            meanings.append("On the arrows: local derivatives.")
        return [Line("  ".join(meanings), "note")] if meanings else []

    def cautions(self) -> list[Line]:
        """Why the picture may differ from what the nodes hold now."""
        cautions = []
        if self.differing:
            cautions.append("A leaf's .grad includes earlier passes; grad here is this pass alone.")
        if self.outdated:
            cautions.append("This graph is out of date: a number changed after the forward pass.")
        return [Line(caution, "warning") for caution in cautions]


def _agree(a: float, b: float) -> bool:
    return isclose(a, b) or (isnan(a) and isnan(b))
