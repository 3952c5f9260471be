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
    "faint": ("#d3d8e0", "#39424f"),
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
    fill = fill or Fill(cell.text, "unknown" if isinstance(cell, Slot) else "known", 0.35)
    look = cell.look
    runs = as_runs(fill.text, cell.kind == "maths")
    colour = _STATE_COLOURS.get(fill.state) or _TEXT_COLOURS.get(cell.kind, "ink")
    outline = _STATE_OUTLINES.get(fill.state, "outline" if look == "pill" else "")
    if look == "pill" or fill.state == "blank":
        background, opacity = COLOURS["paper"], 1.0
    elif look == "tinted":
        shade = 0.0 if fill.state == "unknown" else fill.shade
        background, opacity = COLOURS[cell.kind], round(TINT[0] + TINT[1] * shade, 2)
    else:
        background, opacity = COLOURS["paper"], 0.0
    outline = COLOURS.get("lit" if is_lit else outline, "")
    return Ink(cell, fill, runs, COLOURS[colour], background, opacity, outline)


def stylesheet() -> str:
    """CSS that gives a diagram in a page the same look, as its slots and lit parts change.

    It follows the page's `color-scheme`.
    """
    colours = "".join(f"--{name}:light-dark({a},{b});" for name, (a, b) in PALETTE.items())
    shared = "".join(f"--{n}:light-dark{PALETTE[n]};" for n in ("value", "gradient", "lit"))
    rules = {
        "text": "fill:var(--ink)",
        ".box > :is(path, polygon, ellipse)": "fill:var(--paper);stroke:var(--outline)",
        ".box.output > :is(path, ellipse)": "stroke:var(--ink)",
        ".arrow > *": "stroke:var(--line)",
        ".arrow > polygon": "fill:var(--line)",
        ".weight > path": f"stroke-width:calc({THICKNESS[0]}px + {THICKNESS[1]}px * var(--shade))",
        ".arrow:is([data-state=off], [data-state=negative]) > path": "stroke-dasharray:5 2",
        ".slot rect": f"fill-opacity:calc({TINT[0]} + {TINT[1]} * var(--shade));stroke:none",
        ".value rect": "fill:var(--value)",
        ".gradient rect": "fill:var(--gradient)",
        ".slot.pill rect": "fill:var(--paper);fill-opacity:1;stroke:var(--outline)",
        ".slot.bare rect": "fill-opacity:0",
        ".box.weights > path": "stroke:var(--faint)",
        ".box.unit > ellipse": "stroke:var(--line)",
        ".slot[data-state=partial] rect": "stroke-dasharray:3 2",
    }
    for kind, name in BOX_FILLS.items():
        rules[f".box.{kind} > :is(path, polygon, ellipse)"] = f"fill:var(--{name})"
    rules |= {f".{kind} text": f"fill:var(--{name})" for kind, name in _TEXT_COLOURS.items()}
    rules |= {f"[data-state={s}] > text": f"fill:var(--{n})" for s, n in _STATE_COLOURS.items()}
    rules |= {
        f".slot[data-state={s}] > rect": f"stroke:var(--{n})" for s, n in _STATE_OUTLINES.items()
    }
    rules |= {
        "&.dimmed .arrow:not(.lit)": "opacity:.3",
        ".box.box.lit > :is(path, polygon, ellipse)": "stroke:var(--lit);stroke-width:2.5",
        ".arrow.lit > *": "stroke:var(--lit)",
        ".arrow.lit > path": "stroke-width:3",
        ".arrow.lit > polygon": "fill:var(--lit)",
        ".slot.lit > rect": "stroke:var(--lit);stroke-width:2",
    }
    lines = [f":root{{{shared.replace(chr(39), '')}}}", f".diagram{{{colours}}}"]
    for selector, style in rules.items():
        scoped = selector.replace("&", ".diagram") if "&" in selector else f".diagram {selector}"
        lines.append(f"{scoped}{{{style}}}")
    return "\n".join(lines)
