"""The colours of a picture, and how each cell looks: once for files, and once as a page's CSS."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from autograd_lite.diagram.lettering import Run, as_runs
from autograd_lite.diagram.parts import Cell, Fill, Slot

# Each colour on a light page and on a dark one.
PALETTE = {
    "ink": ("#19202e", "#e9ecf2"),
    "muted": ("#566070", "#a9b2c1"),
    "paper": ("#ffffff", "#14181f"),
    "line": ("#7b8798", "#7f8b9d"),
    "faint": ("#cdd3dc", "#39424f"),
    "outline": ("#aab3c1", "#566173"),
    "card": ("#fafafa", "#1c222c"),
    "cream": ("#fffdf6", "#22211c"),
    "unit": ("#eef4fe", "#1b2638"),
    "value": ("#2f6fdb", "#4c8dff"),
    "gradient": ("#ea6a12", "#e8731f"),
    "gradient-ink": ("#842d00", "#ffd2ad"),
    "lit": ("#7527c9", "#c79bff"),
    "warning": ("#b3001e", "#ff9ba6"),
}
COLOURS = {name: light for name, (light, _) in PALETTE.items()}

# A tint's opacity, and a weight's line, grow with the shade: from the first by up to the second.
TINT = (0.07, 0.3)
THICKNESS = (0.7, 2.3)

BOX_FILLS = {
    "parameter": "cream",
    "inner": "card",
    "output": "card",
    "weights": "card",
    "unit": "unit",
}
BOX_OUTLINES = {"output": "ink", "unit": "line", "hidden": "line", "weights": "faint"}
_TEXT_COLOURS = {"note": "muted", "remark": "warning", "gradient": "gradient-ink"}
_STATE_COLOURS = {"unknown": "muted", "stale": "muted", "off": "muted"}
_STATE_COLOURS |= {"warning": "warning", "wrong": "warning"}
_STATE_OUTLINES = {"blank": "ink", "partial": "gradient", "wrong": "warning"}


class Ink(NamedTuple):
    """How one cell looks now. Gradients are italic, so that they differ by more than colour."""

    cell: Cell
    fill: Fill
    runs: tuple[Run, ...]
    colour: str
    background: str
    opacity: float
    outline: str


def inks(
    cells: Iterable[Cell], fills: Mapping[str, Fill], lit: Collection[str] = ()
) -> dict[str, Ink]:
    """The look of each cell, by id. A slot with no fill is empty."""
    return {cell.id: _ink(cell, fills.get(cell.id), cell.id in lit) for cell in cells}


def _ink(cell: Cell, fill: Fill | None, is_lit: bool) -> Ink:
    fill = fill or (
        Fill("", "unknown") if isinstance(cell, Slot) else Fill(cell.text, "known", 0.35)
    )
    look = cell.look
    runs = as_runs(fill.text, cell.kind == "maths")
    colour = _STATE_COLOURS.get(fill.state) or _TEXT_COLOURS.get(cell.kind, "ink")
    outline = _STATE_OUTLINES.get(fill.state, "outline" if look == "pill" else "")
    if look == "pill" or fill.state == "blank":
        background, opacity = COLOURS["paper"], 1.0
    elif look == "tinted":
        background, opacity = COLOURS[cell.kind], round(TINT[0] + TINT[1] * fill.shade, 2)
    else:
        background, opacity = COLOURS["paper"], 0.0
    if look == "bare" and fill.state == "partial":  # a circle has no room for the outline
        outline = ""
    outline = COLOURS.get("lit" if is_lit else outline, "")
    return Ink(cell, fill, runs, COLOURS[colour], background, opacity, outline)


def stylesheet() -> str:
    """CSS that gives a diagram in a page the same look, as its slots and lit parts change.

    It follows the page's `color-scheme`. A page may use `--value`, `--gradient` and `--lit` too.
    """
    colours = {name: f"--{name}:light-dark({a},{b})" for name, (a, b) in PALETTE.items()}
    shared = [colours["value"], colours["gradient"], colours.pop("lit")]
    shape = "> :is(path, ellipse)"
    # Of two rules that are equally specific the later wins, so the order matters.
    rules = [
        ("text", "fill:var(--ink)"),
        (f".box {shape}", "fill:var(--paper);stroke:var(--outline)"),
        *((f".box.{kind} {shape}", f"fill:var(--{c})") for kind, c in BOX_FILLS.items()),
        *((f".box.{kind} {shape}", f"stroke:var(--{c})") for kind, c in BOX_OUTLINES.items()),
        (".arrow > *", "stroke:var(--line)"),
        (".arrow > polygon", "fill:var(--line)"),
        (".weight > path", "stroke-width:calc({}px + {}px * var(--shade,.3))".format(*THICKNESS)),
        (".arrow:is([data-state=off], [data-state=negative]) > path", "stroke-dasharray:5 2"),
        (".slot rect", "fill-opacity:calc({} + {} * var(--shade));stroke:none".format(*TINT)),
        (".value rect", "fill:var(--value)"),
        (".gradient rect", "fill:var(--gradient)"),
        (".bare rect", "fill-opacity:0"),
        (".pill rect", "fill:var(--paper);fill-opacity:1;stroke:var(--outline)"),
        *((f".{kind} text", f"fill:var(--{c})") for kind, c in _TEXT_COLOURS.items()),
        *((f"[data-state={s}] > text", f"fill:var(--{c})") for s, c in _STATE_COLOURS.items()),
        *((f"[data-state={s}] > rect", f"stroke:var(--{c})") for s, c in _STATE_OUTLINES.items()),
        ("[data-state=partial] > rect", "stroke-dasharray:3 2"),
        (".bare[data-state=partial] > rect", "stroke:none"),
        (f".box.lit {shape}", "stroke:var(--lit);stroke-width:2.5"),
        (".arrow.lit > *", "stroke:var(--lit)"),
        (".arrow.lit > path", "stroke-width:3"),
        (".arrow.lit > polygon", "fill:var(--lit)"),
        (".slot.lit[id] > rect", "stroke:var(--lit);stroke-width:2"),
    ]
    return "\n".join(
        [
            f":root{{{';'.join(shared)}}}",
            f".diagram{{{';'.join(colours.values())}}}",
            ".diagram.dimmed .arrow:not(.lit){opacity:.3}",
            *(f".diagram {selector}{{{style}}}" for selector, style in rules),
        ]
    )
