"""All that the page shows, ready for JSON. Its JavaScript only replays this."""

from functools import cache, cached_property
from typing import Any

from autograd_lite.backprop.numbers import number_text
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.figure import Diagram, Fill
from autograd_lite.diagram.levels import build_diagram, levels_for
from autograd_lite.engine.value import Value
from autograd_lite.stepper.paths import edges_data, paths_data
from autograd_lite.stepper.script import script_data
from autograd_lite.stepper.storyboard import cue
from autograd_lite.stepper.timeline import BY_LINE, Key, Moment, Timeline
from autograd_lite.typeset.names import as_unicode

MOST_STEPS = 2000
MOST_NEURON_STEPS = 100  # a network with more, such as over a batch, is first shown line by line
# The room for the picture, in pixels.
LAPTOP_FRAME, NOTEBOOK_FRAME, PHONE_FRAME = (1000, 460), (900, 340), (370, 420)

Json = dict[str, Any]


class TooManyStepsError(ValueError):
    """The graph is too large for a page or for a set of frames."""


def page_data(
    walk: Walkthrough,
    level: str = "auto",
    *,
    by_entry: bool = False,
    upright: bool = False,
    paths: str | None = None,
    quiz: bool = False,
) -> Json:
    """The answer to one request from the page: a level's scene or, with `paths`, a node's paths.

    `by_entry` steps through a picture of lines edge by edge, and `upright` draws it for a phone.
    """
    scenes = Scenes(walk, quiz=quiz)
    diagram = scenes.diagram(level, upright)
    if paths is not None:
        require_at_most(len(walk.steps), MOST_STEPS, "a page")
        return paths_data(walk, walk.find(paths)) | edges_data(diagram)
    parts = scenes.parts(diagram, by_entry)
    return {key: part[key] for part in parts for key in part} | {"upright": upright}


def require_at_most(steps: int, most: int, what: str) -> None:
    """Refuse a graph with too many steps."""
    if steps > most:
        raise TooManyStepsError(
            f"this graph has {steps:,} steps, and {what} holds at most {most:,}: "
            'step through one sample or a smaller network, or use level="layer" or draw'
        )


class Scenes:
    """A graph's scenes. Each is in parts, which are made once and shared between the scenes."""

    def __init__(
        self,
        walk: Walkthrough,
        wrt: Key | None = None,
        quiz: bool = False,
        in_notebook: bool = False,
    ) -> None:
        walk.require_fresh()
        self.walk, self.wrt, self.quiz, self.in_notebook = walk, wrt, quiz, in_notebook
        self._timeline = cache(lambda level: Timeline(walk, level, wrt))
        self._script, self._picture = cache(self._make_script), cache(self._make_picture)
        self._staging = cache(self._make_staging)

    @cached_property
    def has_edges(self) -> bool:
        """Whether the graph is small enough to be shown edge by edge."""
        return len(self._timeline("op").steps) <= MOST_STEPS

    @cached_property
    def has_paths(self) -> bool:
        """Whether the page can hold every edge, as the paths need."""
        return len(self.walk.steps) <= MOST_STEPS

    def levels(self, shown: str) -> list[str]:
        """The levels that are worth offering beside the one that is shown, and small enough."""
        fitting = (
            level
            for level in levels_for(self.walk)
            if len(self.timeline(level, False).steps) <= MOST_STEPS
        )
        return list(dict.fromkeys([*fitting, shown]))

    def timeline(self, level: str, by_entry: bool) -> Timeline:
        """The steps for a picture at this level: by line if it has lines, unless `by_entry`."""
        if level == "neuron" and len(self._timeline("op").steps) > MOST_NEURON_STEPS:
            level = "line"
        by_line = level in BY_LINE and not (by_entry and self.has_edges)
        return self._timeline(level if by_line else "op")

    def diagram(self, level: str, upright: bool = False) -> Diagram:
        """The picture at this level. "auto" means the same level on every screen."""
        if upright and level == "auto":
            level = self.diagram(level).level
        frame = PHONE_FRAME if upright else NOTEBOOK_FRAME if self.in_notebook else LAPTOP_FRAME
        return build_diagram(self.walk, level, frame=frame, pannable=True)

    def parts(self, diagram: Diagram, by_entry: bool) -> list[Json]:
        """One scene: what is said at each moment, the picture, and what each moment does to it."""
        timeline = self.timeline(diagram.level, by_entry)
        require_at_most(len(timeline.steps), MOST_STEPS, "a page")
        return [self._script(timeline), self._picture(diagram), self._staging(diagram, timeline)]

    def _make_script(self, timeline: Timeline) -> Json:
        script: Json = script_data(timeline) | {"is_partial": self.wrt is not None, "quiz": None}
        if self.has_paths:
            script["moments"][0]["remark"] += " Click or tap a number in the picture for its paths."
        if self.quiz:
            from autograd_lite.practice.quiz import quiz_data

            script["quiz"] = quiz_data(self.walk, timeline.steps)
        return script

    def _make_picture(self, diagram: Diagram) -> Json:
        targets = diagram.targets() if self.has_paths else {}
        return {
            "picture": diagram.svg({}),
            "targets": {key: self.walk.names[node] for key, node in targets.items()},
        }

    def _make_staging(self, diagram: Diagram, timeline: Timeline) -> Json:
        """The cues for the picture, and for the table that holds the same numbers as text."""
        walk = self.walk
        listed = list(walk.gradients)
        if timeline.by_line or not self.has_paths:
            shown = set(diagram.targets().values())
            listed = [node for node in listed if node in shown]
        rows = {node: k for k, node in enumerate(listed)}
        opening = diagram.opening()
        for node, k in rows.items():
            opening[f"value-{k}"] = Fill("?", "unknown") if node.parents else _cell(node.data)
            opening[f"gradient-{k}"] = Fill("?", "unknown")
            opening[f"state-{k}"] = Fill("unreached", "unknown")
        cues = [cue(diagram, moment, timeline.by_line) for moment in timeline.moments]
        for moment, (fills, _, _) in zip(timeline.moments, cues, strict=True):
            if not timeline.is_into_view(moment):
                fills |= _table_fills(moment, rows)
        has_lines = self.timeline(diagram.level, by_entry=False).by_line
        strides = ["line"] if timeline.by_line else ["edge", "node"]
        if has_lines and self.has_edges and not self.quiz:  # a quiz is set on one kind of step
            strides = ["line", "edge", "node"]
        return {
            "level": diagram.level,
            "levels": self.levels(diagram.level),
            "by_entry": has_lines and not timeline.by_line,
            "strides": strides,
            "rows": [(walk.names[node], as_unicode(walk.names[node])) for node in listed],
            "opening": opening,
            "cues": [each._asdict() for each in cues],
        }


def _table_fills(moment: Moment, rows: dict[Value, int]) -> dict[str, Fill]:
    fills = {f"value-{rows[node]}": _cell(node.data) for node in moment.computed if node in rows}
    state = "final" if moment.step is None or moment.step.final else "partial"
    for node, gradient in moment.gradients.items():
        if node in rows:
            fills[f"gradient-{rows[node]}"] = _cell(gradient, state)
            fills[f"state-{rows[node]}"] = Fill(state, state)
    return fills


def _cell(number: float, state: str = "known") -> Fill:
    return Fill(number_text(number), state)
