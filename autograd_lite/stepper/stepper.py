"""`Stepper`: backprop one edge at a time, on a page, in a notebook, as slides or from Python."""

import html
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from autograd_lite.backprop.equations import Equations
from autograd_lite.backprop.names import node_names
from autograd_lite.backprop.steps import Step, backprop_steps
from autograd_lite.calculus.graph import require_fresh
from autograd_lite.diagram.dot import Canvas
from autograd_lite.diagram.drawing import draw, export
from autograd_lite.diagram.folding import require_level
from autograd_lite.diagram.wording import Line, folding_note
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.files import PathLike, write_whole
from autograd_lite.stepper.moments import Moment, backward_moment, forward_moments
from autograd_lite.stepper.page import build_page
from autograd_lite.stepper.storyboard import Storyboard
from autograd_lite.typeset.text import visible

MOST_PAGE_STEPS = 2000
MOST_FRAMES = 300
CAPTION_LINES = 4  # a title and the chain rule three times


class Stepper:
    """Step through the backward pass of `root`. It changes no `.data`, `.grad` or `.label`.

    In a notebook it shows itself as an interactive page, which `save` writes as a file. `level`
    folds the picture as in `draw`. With `quiz`, the page asks for each gradient before it shows
    it, names the mistake behind a wrong answer, and keeps the score.

    >>> x = Value(3, "x")
    >>> stepper = Stepper(x * x)
    >>> stepper.next().after, stepper.next().after, stepper.next()
    (3.0, 6.0, None)
    """

    def __init__(self, root: Value, level: str = "auto", *, quiz: bool = False) -> None:
        self.root, self.level = root, require_level(level)
        self.steps = backprop_steps(root)
        self.position = 0
        self.equations = Equations(node_names(topological_order(root)))
        self._quiz: Mapping[str, Any] | None = None
        if quiz:
            from autograd_lite.practice.quiz import UNKNOWN, questions

            name = visible(self.equations.names[root])
            self._quiz = {"questions": questions(root), "unknown": UNKNOWN, "root": name}

    def next(self) -> Step | None:
        """Take the next step and return it, or None at the end."""
        if self.position == len(self.steps):
            return None
        self.position += 1
        return self.steps[self.position - 1]

    def back(self) -> Step | None:
        """Undo the last step and return it, or None at the start."""
        if self.position == 0:
            return None
        self.position -= 1
        return self.steps[self.position]

    def moments(self) -> list[Moment]:
        """All that the page plays: the forward pass, and then a moment for each step."""
        require_fresh(self.equations.names)
        backward = (backward_moment(self.equations, self.steps, k) for k in range(len(self.steps)))
        return [*forward_moments(self.equations), *backward]

    def html(self) -> str:
        """The page: one self-contained document, which needs no network and no Python."""
        self._require_at_most(MOST_PAGE_STEPS, "a page")
        moments = self.moments()
        seed = len(moments) - len(self.steps) - 1
        start = seed if self._quiz else self.position and seed + self.position
        board = Storyboard(self.equations, moments, self.level)
        return build_page(self.equations, moments, board, start, self._quiz)

    def save(self, path: PathLike) -> Path:
        """Write the page as an `.html` file, and return its path."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"the stepper is a page: save it as .html, not as {Path(path).name!r}")
        return write_whole(path, self.html())

    def save_frames(
        self, folder: PathLike, format: str = "svg", forward: bool = False
    ) -> list[Path]:
        """Write a picture per step, all with the same geometry, and return their paths.

        `step_000` comes before the first step, and `step_001` shows it. With `forward`, the
        forward pass comes first. `format` is "svg", "png", "pdf" or "dot".
        """
        self._require_at_most(MOST_FRAMES, "a set of frames")
        moments = self.moments()
        board = Storyboard(self.equations, moments, self.level)
        first = 0 if forward else len(moments) - len(self.steps) - 1
        captions = [_caption(moment) + folding_note(board.diagram) for moment in moments]
        room = ((None, line) for caption in captions[first:] for line in caption)
        canvas = Canvas(board.diagram, chain(board.all_lines(), room))
        scenes = list(zip(board.texts(), captions, board.lit, strict=True))[first:]
        graphs = [canvas.dot(text | {None: caption}, lit) for text, caption, lit in scenes]
        pictures = export(graphs, format, one_layout=True)
        target = Path(folder).expanduser()
        target.mkdir(parents=True, exist_ok=True)
        return [
            write_whole(target / f"step_{k:03}.{format}", picture)
            for k, picture in enumerate(pictures)
        ]

    def _require_at_most(self, most: int, what: str) -> None:
        if len(self.steps) > most:
            raise ValueError(
                f"this graph has {len(self.steps):,} steps, and {what} holds at most {most:,}: "
                "step through one sample or a smaller network, or use draw"
            )

    def _repr_html_(self) -> str:
        still = draw(self.root, self.level, show="values" if self._quiz else "gradients")
        if len(self.steps) > MOST_PAGE_STEPS:
            return f"{still._repr_html_()}<p>A page holds at most {MOST_PAGE_STEPS:,} steps.</p>"
        height = (520 if len(self.steps) <= 12 else 680) + (80 if self._quiz else 0)
        page = html.escape(self.html(), quote=False).replace("'", "&#39;")
        # Untrusted notebooks and GitHub drop the frame. Only then does the still picture show.
        return (
            "<style>iframe.autograd-lite + img { display: none }</style>"
            '<iframe class="autograd-lite" title="Backpropagation, step by step" '
            f"""sandbox="allow-scripts" allow="fullscreen" srcdoc='{page}' """
            f'style="width:100%;height:{height}px;border:1px solid #8886;border-radius:6px;'
            f'box-sizing:border-box"></iframe>{still._repr_html_()}'
        )

    def __repr__(self) -> str:
        if not self.position:
            return f"<Stepper: before the first of {len(self.steps):,} steps>"
        return "\n  ".join(backward_moment(self.equations, self.steps, self.position - 1).lines())


def _caption(moment: Moment) -> list[Line]:
    title, *working = moment.lines()
    working += [" "] * (CAPTION_LINES - 1 - len(working))
    return [Line(title, "local"), *(Line(text, "value") for text in working)]
