"""`draw`: a picture of a computation graph, for a notebook, a slide or a handout."""

from collections.abc import Iterable
from typing import Any

from autograd_lite.backprop.lookup import look_up
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.chains import Chain
from autograd_lite.diagram.figure import Diagram
from autograd_lite.diagram.foreign import copy_graph, is_foreign
from autograd_lite.diagram.lettering import measure, plain_name
from autograd_lite.diagram.levels import plan_diagram
from autograd_lite.diagram.parts import Cell, Size, Stack, words
from autograd_lite.diagram.picture import Picture
from autograd_lite.diagram.plan import NOTEBOOK, Plan
from autograd_lite.diagram.showing import Numbers
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.value import Value
from autograd_lite.typeset.text import wrapped

__all__ = ["Picture", "draw"]

SHOWS = ("auto", "values", "gradients", "stored", "blanks")
CAPTION_HEIGHT = 50  # about


def draw(
    root: Any,
    level: str = "auto",
    highlight: Any = None,
    *,
    show: str = "auto",
    direction: str | None = None,
    frame: Size | None = None,
    ask: Iterable[Value | Array | str] | None = None,
) -> Picture:
    """A picture of all that `root` was computed from. It changes no `.data`, `.grad` or `.label`.

    `root` is a `Value`, or a node of another engine such as micrograd. `level` is "op", "line",
    "neuron", "layer" or "auto". `highlight` is a node, an array or the name of either, whose paths
    to the root stand out. `show` is "auto" (gradients once `root.backward()` has run), "values",
    "gradients", "stored" (each `.grad`, with wrong ones marked) or "blanks" (boxes to write in,
    for the gradients in `ask` or for all). The picture runs in the `direction` "right" or "down",
    or else in the one that suits a notebook, or a `frame` of that width and height in pixels.

    >>> x = Value(3, "x")
    >>> draw(x * x, show="gradients")
    <Picture: the graph of f at the op level>
    """
    if show not in SHOWS:
        raise ValueError(
            f'show is "auto", "values", "gradients", "stored" or "blanks", not {show!r}'
        )
    if frame is not None and (len(frame) != 2 or min(frame) <= 2 * CAPTION_HEIGHT):
        raise ValueError(f"frame is a width and a height in pixels, as (800, 760), not {frame!r}")
    is_copy = is_foreign(root)
    if is_copy:
        copies = copy_graph(root)
        root, highlight = copies[id(root)], copies.get(id(highlight), highlight)
        show = "stored" if show == "auto" else show
    walk = Walkthrough(root)
    numbers = Numbers(walk, show, is_copy)
    label, chosen = ("", []) if highlight is None else _find(walk, highlight)
    graded = numbers.graded
    if ask is not None:
        keys = [ask] if isinstance(ask, str) else ask
        graded = {node for key in keys for node in _find(walk, key)[1] if node in graded}
    pinned = {*numbers.first_trouble, *(chosen if len(chosen) == 1 else ())}
    width, height = frame or NOTEBOOK
    plan = Plan(
        walk,
        graded,
        (width, height - CAPTION_HEIGHT),
        direction,
        scrolls=frame is None,
        slopes=show != "values" and not walk.outdated,
        blanks=show == "blanks",
        pinned=pinned,
        remarks=numbers.remarks(),
    )
    diagram = plan_diagram(plan, level)
    notes, lit = _notes(diagram, level) + numbers.verdict(), []
    if chosen:
        onward = walk.downstream(chosen)
        lit = diagram.along((n, p) for n in onward for p in walk.parents(n) if p in onward)
        lit += diagram.showing(chosen)
        notes.append(numbers.about_paths(label, chosen))
    caption: list[Cell | Stack] = [*_key(diagram)]
    for kind, sentences in (("note", notes), ("remark", numbers.cautions(diagram.level))):
        for sentence in sentences:
            caption += [
                words(line, kind) for line in wrapped(sentence, diagram.caption_width, measure)
            ]
    return diagram.picture(numbers.fills(diagram), lit, caption, dimmed=bool(lit))


def _notes(diagram: Diagram, level: str) -> list[str]:
    """How the picture differs from what was asked for."""
    if level == "neuron" and diagram.level != level:
        return [f'This is not a plain chain of layers, so it is drawn at level="{diagram.level}".']
    if any(box.diameter and not box.slots for box in diagram.boxes):
        return ['For the numbers in the units, use level="layer".']
    is_by_line = level == "auto" and diagram.level == "line" and not diagram.walk.has_arrays
    if is_by_line and Chain(diagram.walk.by_line).links:
        return ['To see it as a network, use level="neuron".']
    return []


def _find(walk: Walkthrough, key: Any) -> tuple[str, list[Value]]:
    """The name and the nodes of what the user means: a node or an array, or the name of either."""
    may_be_array = isinstance(key, str) and look_up(key, walk.labelled) is None
    if isinstance(key, Array) or (may_be_array and (walk.has_arrays or walk.has_network)):
        quantity = walk.by_line.find(key)
        return quantity.label, quantity.nodes
    node = walk.find(key)
    return walk.names[node], [node]


def _key(diagram: Diagram) -> list[Stack]:
    """What the kinds of number and of line mean."""
    kinds = {slot.kind for slot in diagram.slots}
    root = plain_name(diagram.walk.names[diagram.walk.root])
    meanings = {"value": "value", "gradient": f"gradient of {root}", "slope": "local derivative"}
    samples = [
        words(f"  {text}  ", kind, "pill" if kind == "slope" else "tinted")
        for kind, text in meanings.items()
        if kind in kinds
    ]
    if len(samples) == 1:
        samples = []
    if diagram.level == "neuron":
        samples.append(words(" Thicker lines: larger weights. Dashed: negative."))
    return [Stack(samples, across=True, gap=8)] if samples else []
