"""What the boxes and wires of a picture say."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import isfinite, isnan
from typing import NamedTuple

from autograd_lite.backprop.equations import Equations
from autograd_lite.backprop.names import show_number
from autograd_lite.diagram.folding import Box, Diagram, Wire
from autograd_lite.engine import ops
from autograd_lite.engine.floats import starts_trouble
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value
from autograd_lite.nn.options import activation_name
from autograd_lite.typeset.maths import as_text
from autograd_lite.typeset.text import visible

LONGEST_FORMULA = 24
LONGEST_NAME = 60
MOST_PINNED = 3  # of the nodes where a nan or an infinity began, those that no folding hides

Part = Box | Wire | None  # None is the caption


class Line(NamedTuple):
    """A line of text in one of the styles of `diagram.dot`."""

    text: str
    style: str


class Entry(NamedTuple):
    """A part of a box: its heading, and the nodes whose value and gradient go below."""

    heading: list[Line]
    nodes: Sequence[Value]

    @property
    def is_leaf(self) -> bool:
        """Whether it is one leaf, which has its value in its heading."""
        return len(self.nodes) == 1 and not self.nodes[0].parents

    @property
    def variables(self) -> list[Value]:
        """The nodes that get a gradient."""
        return [node for node in self.nodes if node.op is not ops.constant]


def entries(box: Box, equations: Equations) -> list[Entry]:
    """An entry for each node that the box shows, or one that sums them all up."""
    if box.shown:
        return [
            Entry([Line(_heading(node, box, equations), "heading")], [node]) for node in box.shown
        ]
    if box.kind == "hidden":
        return [Entry([Line(f"{len(box.members):,} nodes not shown", "note")], [])]
    nodes, first = box.members, box.members[0]
    if box.kind == "layer":
        nodes = [node for node in box.members if node.neuron] or nodes
        title, details = _describe_layer(nodes)
    else:
        operation = f"{first.op.name} nodes" if first.parents else f"{first.op.name}s"
        title, details = f"{len(nodes):,} {'inputs' if box.kind == 'inputs' else operation}", []
    if ends := dict.fromkeys(_clipped(str(n.label)) for n in (nodes[0], nodes[-1]) if n.label):
        details.append(" … ".join(ends))
    return [Entry([Line(visible(title), "heading"), *(Line(d, "note") for d in details)], nodes)]


def figures(word: str, numbers: Iterable[float], style: str) -> Line:
    """Such as "grad 3", or for several numbers "grad -1 to 3"."""
    listed = list(numbers)
    known = [number for number in listed if not isnan(number)]
    ends = dict.fromkeys(map(show_number, (min(known), max(known)))) if known else {}
    parts = [" to ".join(ends)] * bool(known) + ["nan"] * (len(known) < len(listed))
    return Line(f"{word} {' and '.join(parts)}", style)


def local_label(wire: Wire) -> Line | None:
    """The local derivative, on a wire that is one edge between two nodes that are both shown."""
    node, position = wire.edges[0]
    parent = node.parents[position]
    ends_show = node in set(wire.target.shown) and parent in set(wire.source.shown)
    is_obvious = wire.target.kind == "weight" or (
        wire.target.kind == "neuron" and parent.op is ops.parameter
    )
    if len(wire.edges) > 1 or not ends_show or is_obvious or parent.op is ops.constant:
        return None
    local = node.local_grads[position]
    return Line("0 (off)", "off") if local is OFF else Line(show_number(local), "local")


def find_trouble(order: Sequence[Value], slopes: bool) -> dict[Value, Line]:
    """A warning for each node where a nan or an infinity began, in its value or its `slopes`."""
    found = {}
    for node in order:
        if node.op is not ops.constant and not isfinite(sum(node.local_grads, node.data)):
            edges = zip(node.parents, node.local_grads, strict=True)
            moving = [(p.data, local) for p, local in edges if p.op is not ops.constant]
            inputs = [data for data, _ in moving]
            steep = [local for _, local in moving if not isfinite(local)]
            if starts_trouble(inputs, node.data):
                found[node] = Line(f"! {show_number(node.data)} begins here", "warning")
            elif slopes and steep and all(map(isfinite, [*inputs, node.data])):
                found[node] = Line(f"! slope {show_number(steep[0])} begins here", "warning")
    return found


def each_line(text: Mapping[Part, Sequence[Line]]) -> Iterator[tuple[Part, Line]]:
    """Every line, with the box, wire or caption that it is in."""
    return ((part, line) for part, lines in text.items() for line in lines)


def folding_note(diagram: Diagram) -> list[Line]:
    """How many nodes the picture leaves out, if any."""
    hidden = diagram.count_hidden()
    return [Line(f"Folded: {hidden:,} nodes not shown one by one.", "note")] * bool(hidden)


def name_of(node: Value, names: Mapping[Value, str]) -> str:
    """The node's name as a picture prints it."""
    return _clipped(names[node])


def _heading(node: Value, box: Box, equations: Equations) -> str:
    name = name_of(node, equations.names)
    if not node.parents:
        if node.op is ops.constant and not node.label:
            name = "constant" if node is equations.root else "input"
        return f"{name} = {show_number(node.data)}"
    if box.kind == "neuron" and node is box.shown[0] and node.op in (ops.dot, ops.add):
        return f"{name} = Σ(…)"
    formula = as_text(equations.formula(node))
    if len(formula) > LONGEST_FORMULA:
        sign = visible(node.op.symbol or node.op.name)
        is_infix = len(node.parents) == 2 and not sign[0].isalpha()
        formula = f"… {sign} …" if is_infix else f"{_clipped(sign)}(…)"
    return name if name == formula else f"{name} = {formula}"


def _describe_layer(outputs: Sequence[Value]) -> tuple[str, list[str]]:
    neurons = list(dict.fromkeys(out.neuron[0] for out in outputs if out.neuron))
    if not neurons:  # its output is drawn apart
        return f"{len(outputs):,} nodes of a layer", []
    activation = activation_name(neurons[0].activation) or "linear"
    size = f"{len(neurons):,} {activation} neuron{'s' * (len(neurons) > 1)}"
    calls = -(-len(outputs) // len(neurons))
    return neurons[0].layer_name, [visible(size + f", {calls:,} calls" * (calls > 1))]


def _clipped(text: str) -> str:
    return visible(text if len(text) <= LONGEST_NAME else f"{text[:40]}…{text[-12:]}")
