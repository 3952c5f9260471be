"""`Stepper`: backprop one step at a time, on a page, in a notebook, as slides or from Python."""

from pathlib import Path
from typing import Any

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.drawing import draw
from autograd_lite.diagram.levels import build_diagram, require_level
from autograd_lite.diagram.picture import export
from autograd_lite.engine.value import Value
from autograd_lite.files import PathLike, write_whole
from autograd_lite.stepper.data import MOST_STEPS, Scenes, TooManyStepsError, require_at_most
from autograd_lite.stepper.notebook import framed
from autograd_lite.stepper.saved import saved_page
from autograd_lite.stepper.storyboard import cue
from autograd_lite.stepper.terminal import screen
from autograd_lite.stepper.timeline import Key, Timeline

MOST_FRAMES = 300
SLIDE = (1200, 560)  # the room for a picture on a wide slide, above its caption


class Stepper:
    """Step through the backward pass of `root`. It changes no `.data`, `.grad` or `.label`.

    In a notebook it shows itself as an interactive page, which `save` writes as a file. `level`
    chooses the picture, as in `draw`. The `steps` go line by line with `level="line"`, or if the
    graph has arrays, and otherwise edge by edge. With `wrt`, a node, an array or a name, they are
    only those that its gradient needs. With `quiz`, the page asks for each gradient before it
    shows it, names the mistake behind a wrong answer, and keeps the score.

    >>> x = Value(3, "x")
    >>> stepper = Stepper(x * x)
    >>> stepper.next().after, stepper.next().after, stepper.next()
    (3.0, 6.0, None)
    """

    def __init__(
        self, root: Value, level: str = "auto", *, wrt: Key | None = None, quiz: bool = False
    ) -> None:
        self.root, self.level = root, require_level(level)
        self._walk, self._wrt, self._quiz = Walkthrough(root), wrt, quiz
        self.timeline = Timeline(self._walk, self._steps_level(), wrt)
        self.steps: list[Any] = list(self.timeline.steps)
        self.position = 0

    def _steps_level(self) -> str:
        if self.level == "line" or (self.level == "layer" and self._walk.has_arrays):
            return self.level
        return self._walk.default_level if self.level == "auto" else "op"

    def next(self) -> Any:
        """Take the next step and return it, or None at the end."""
        if self.position == len(self.steps):
            return None
        self.position += 1
        return self.steps[self.position - 1]

    def back(self) -> Any:
        """Undo the last step and return it, or None at the start."""
        if self.position == 0:
            return None
        self.position -= 1
        return self.steps[self.position]

    def html(self) -> str:
        """The page: one self-contained document, which needs no network and no Python."""
        return self._page(in_notebook=False)

    def _page(self, in_notebook: bool) -> str:
        # A new walkthrough notices any number that has changed since the stepper was made.
        scenes = Scenes(Walkthrough(self.root), self._wrt, self._quiz, in_notebook)
        diagram = scenes.diagram(self.level)
        if self._quiz or not self.position:
            return saved_page(scenes, diagram, False, 0 if self._quiz else None)
        # Steps that were taken edge by edge in Python carry on that way, if the page can hold them.
        by_entry = not self.timeline.by_line
        is_alike = scenes.timeline(diagram.level, by_entry).by_line == self.timeline.by_line
        return saved_page(scenes, diagram, by_entry, self.position if is_alike else 0)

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
        require_at_most(len(self.steps), MOST_FRAMES, "a set of frames")
        Walkthrough(self.root).require_fresh()
        timeline = self.timeline
        diagram = build_diagram(self._walk, self.level, frame=SLIDE)
        captions = [
            [title, *moment.sentences(pretty=True)]
            for title, moment in zip(timeline.titles(), timeline.moments, strict=True)
        ]
        height = max(map(len, captions))
        fills, pictures = diagram.opening(), []
        for k, (moment, caption) in enumerate(zip(timeline.moments, captions, strict=True)):
            changes, lit, _ = cue(diagram, moment, timeline.by_line)
            fills = fills | changes
            if forward or k >= timeline.seed:
                padded = caption + [""] * (height - len(caption))
                pictures.append(diagram.picture(fills, lit, padded))
        contents = export(pictures, format)
        target = Path(folder).expanduser()
        target.mkdir(parents=True, exist_ok=True)
        return [
            write_whole(target / f"step_{k:03}.{format}", content)
            for k, content in enumerate(contents)
        ]

    def _repr_html_(self) -> str:
        return self._in_notebook(with_still=True)

    def _mime_(self) -> tuple[str, str]:
        """For marimo, which trusts the frame but would show the still picture beside it."""
        return "text/html", self._in_notebook(with_still=False)

    def _in_notebook(self, with_still: bool) -> str:
        try:
            frame = framed(self._page(in_notebook=True))
        except TooManyStepsError:
            return f"{self._still()}<p>A page holds at most {MOST_STEPS:,} steps.</p>"
        return frame + self._still() if with_still else frame

    def _still(self) -> str:
        show = "values" if self._quiz else "gradients"
        return draw(self.root, self.level, show=show)._repr_html_()

    def __repr__(self) -> str:
        if not self.position:
            return f"<Stepper: before the first of {len(self.steps):,} steps>"
        moment = self.timeline.backward(self.steps[self.position - 1])
        return screen(self.timeline.step_title(self.position - 1, moment), moment)
