"""A still picture, for a notebook, a slide or a handout."""

import base64
import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import graphviz

from autograd_lite.diagram import layout
from autograd_lite.diagram.dot import cell_html
from autograd_lite.diagram.ink import Ink
from autograd_lite.diagram.svg import render_svg
from autograd_lite.files import PathLike, write_whole

FORMATS = ("svg", "png", "pdf", "dot")


class Picture:
    """A drawn graph. It shows itself in a notebook; `.dot` is its `graphviz.Digraph`."""

    def __init__(
        self, dot: graphviz.Digraph, level: str, description: str, inks: Mapping[str, Ink]
    ) -> None:
        self.dot, self.level, self.description = dot, level, description
        self._inks, self._body = inks, list(dot.body)

    def svg(self) -> str:
        """The picture as one `<svg>` element."""
        source, inks = self.dot.source, self._inks
        if self.dot.body != self._body:  # a cell that was edited stays as Graphviz draws it
            inks = {key: ink for key, ink in inks.items() if cell_html(ink) in source}
        start = f'<svg role="img" aria-label="{html.escape(self.description)}"'
        return start + render_svg(source, inks).removeprefix("<svg")

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height, in units in which the smallest text is 14."""
        width, height = re.findall(r'viewBox="\S+ \S+ (\S+) (\S+)"', self.svg())[0]
        return float(width), float(height)

    def save(self, path: PathLike) -> Path:
        """Write a `.svg`, `.png`, `.pdf` or `.dot` file, and return its path."""
        return write_whole(path, export([self], Path(path).suffix[1:].lower())[0])

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_html_(self) -> str:
        # An image is what untrusted notebooks and GitHub show, and its ids can clash with none.
        data = base64.b64encode(self.svg().encode()).decode()
        source = f'src="data:image/svg+xml;base64,{data}" alt="{html.escape(self.description)}"'
        return f'<img {source} style="max-width:100%;height:auto;border-radius:6px">'

    def __repr__(self) -> str:
        return f"<Picture: {self.description}>"


def export(pictures: Sequence[Picture], file_format: str) -> list[bytes]:
    """Each picture as the contents of a file."""
    if file_format not in FORMATS:
        raise ValueError(f"a picture is saved as .svg, .png, .pdf or .dot, not {file_format!r}")
    if file_format == "svg":
        return [picture.svg().encode() for picture in pictures]
    graphs = [picture.dot.copy() for picture in pictures]
    if file_format == "dot":
        return [graph.source.encode() for graph in graphs]
    if file_format == "png":  # sharp on a projector, and within what a bitmap can hold
        for graph in graphs:
            graph.attr(dpi="144", size="60,60")
    return layout.run_graphviz([graph.source for graph in graphs], file_format)
