"""Graphviz's SVG, with each cell set again so that its text is centred in any browser's fonts."""

import html
import re
from collections.abc import Mapping
from functools import lru_cache

from autograd_lite.diagram import layout
from autograd_lite.diagram.ink import COLOURS, Ink, stylesheet
from autograd_lite.diagram.lettering import MATHS_SIZE, SUB, TEXT_SIZE, Run, measure
from autograd_lite.diagram.parts import Slot

__all__ = ["render_svg", "stylesheet"]

_SANS = "Arial,Helvetica,Liberation Sans,sans-serif"
_SERIF = "Times New Roman,Liberation Serif,Times,serif"
_DROPS = {"sub": 4, "super": -7}
_CELL = re.compile(r'<g id="a_(\w+)"><a [^>]*>\s*<\w+ [^>]* (?:points|d)="([^"]*)".*?</g>', re.S)


@lru_cache(maxsize=32)
def _laid_out(source: str) -> str:
    return layout.run_graphviz([source], "svg")[0].decode()


def render_svg(source: str, inks: Mapping[str, Ink]) -> str:
    """A DOT source as one `<svg>` element, with the cells that have an ink drawn again."""

    def cell(found: re.Match[str]) -> str:
        if found[1] not in inks:
            return found[0]
        corners = [float(number) for number in re.findall(r"-?[\d.]+", found[2])]
        xs, ys = corners[::2], corners[1::2]
        return _cell(inks[found[1]], (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2)

    svg = _laid_out(source).partition("<svg")[2]
    svg = re.sub(r"<!--.*?-->\n?|<title>.*?</title>\n?", "", svg, flags=re.S)
    svg = re.sub(r'(width|height)="(\d+)pt"', r'\1="\2"', svg, count=2)
    svg = svg.replace('class="node box', 'class="box').replace('class="edge arrow', 'class="arrow')
    start = f'<svg class="diagram" font-family="{_SANS}" font-size="{TEXT_SIZE}"'
    return f'{start} text-anchor="middle" xml:space="preserve"{_CELL.sub(cell, svg)}'


def _cell(ink: Ink, x: float, y: float) -> str:
    cell = ink.cell
    font = {
        "maths": f' font-family="{_SERIF}" font-size="{MATHS_SIZE}"',
        "gradient": ' font-style="italic"',
        "remark": ' font-weight="bold"',
    }.get(cell.kind, "")
    words = _spans(ink.runs)
    text = f'<text x="{x:g}" y="{y + 5:g}" fill="{ink.colour}"{font}>{words}</text>'
    if not ink.opacity and not isinstance(cell, Slot):
        return f'<g class="{cell.kind}">{text}</g>' if words else ""
    radius = cell.height / 2 if cell.look == "pill" else 2
    shape = f'x="{x - cell.width / 2:g}" y="{y - cell.height / 2:g}" rx="{radius:g}"'
    shape += f' width="{cell.width}" height="{cell.height}"'
    paint = f'fill="{ink.background}" fill-opacity="{ink.opacity:g}"'
    if ink.outline:
        paint += f' stroke="{ink.outline}" stroke-width="{1 + (ink.outline == COLOURS["lit"])}"'
    about = 'class="key"'
    if isinstance(cell, Slot):
        about = f'id="{cell.id}" class="slot {cell.kind} {cell.look}"'
    about += f' data-state="{ink.fill.state}" style="--shade:{ink.fill.shade:g}"'
    return f"<g {about}><rect {shape} {paint}/>{text}</g>"


def _spans(runs: tuple[Run, ...]) -> str:
    """The runs as `<tspan>`s. They move by `dy`, because not every browser has `baseline-shift`."""
    spans, level, raised, overhang = [], 0, 0.0, 0.0
    for text, style in runs:
        drop = _DROPS.get(style, 0)
        look = f' dy="{drop - level}"' if drop != level else ""
        # A subscript goes under the superscript before it, and the rest follows the wider one.
        shift = -raised if style == "sub" else overhang
        look += f' dx="{shift:.1f}"' if shift else ""
        length = measure(SUB + text, maths=True) if drop else 0.0
        overhang = max(raised - length, 0.0) if style == "sub" else 0.0
        raised = length if style == "super" else 0.0
        if style != "upright":
            look += ' font-style="italic"' if style == "italic" else f' font-size="{TEXT_SIZE}"'
        spans.append(f"<tspan{look}>{html.escape(text)}</tspan>" if look else html.escape(text))
        level = drop
    return "".join(spans)
