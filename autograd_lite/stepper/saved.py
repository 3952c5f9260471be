"""The page as one file, which holds the answer to everything that it can ask."""

import base64
import zlib
from collections.abc import Iterable

from autograd_lite.diagram.figure import Diagram
from autograd_lite.stepper.data import Json, Scenes
from autograd_lite.stepper.page import FOLDER, PAGE_SCRIPTS, SCRIPTS, as_json, assemble
from autograd_lite.stepper.paths import edges_data, paths_data


def saved_page(scenes: Scenes, first: Diagram, by_entry: bool, taken: int | None) -> str:
    """The document, which opens on the `first` picture, at the start or with so many steps `taken`.

    Each answer is a list of parts, which several answers may share. They are compressed, but for
    those of the first scene, so that it shows at once. A notebook holds its
    outputs in memory and in its file, so there they are compressed too.
    """
    walk = scenes.walk
    parts: dict[int, tuple[int, Json]] = {}

    def places(answer: Iterable[Json]) -> list[int]:
        return [parts.setdefault(id(part), (len(parts), part))[0] for part in answer]

    places(scenes.parts(first, by_entry))
    moment = 0 if taken is None else scenes.timeline(first.level, by_entry).seed + taken
    plain = 0 if scenes.in_notebook else len(parts)
    # A quiz is set at one level, because another would show its answers.
    levels = [first.level] if scenes.quiz else scenes.levels(first.level)
    diagrams = {level: first if level == first.level else scenes.diagram(level) for level in levels}
    diagrams[f"{first.level} upright"] = scenes.diagram(first.level, upright=True)
    pictures = {
        key: {
            "usual": places(scenes.parts(diagram, False)),
            "by_entry": places(scenes.parts(diagram, not scenes.quiz)),
            "edges": places([edges_data(diagram)] if scenes.has_paths else []),
        }
        for key, diagram in diagrams.items()
    }
    clickable = {node for diagram in diagrams.values() for node in diagram.targets().values()}
    nodes = [
        (walk.names[node], places([paths_data(walk, node)]))
        for node in walk.order
        if node in clickable and scenes.has_paths
    ]
    kept = [part for _, part in parts.values()]
    packed = zlib.compress(as_json(kept[plain:]).encode())
    data = {
        "first": {"level": first.level, "by_entry": by_entry, "upright": False},
        "moment": moment,
        "levels": levels,
        "pictures": pictures,
        "nodes": nodes,
        "plain": kept[:plain],
        "packed": base64.b64encode(packed).decode(),
        "fingerprint": f"autograd-lite {zlib.crc32(packed):08x} {moment}",
    }
    title = f"Backpropagation from {walk.names[walk.root]}"
    scripts = SCRIPTS if scenes.quiz else PAGE_SCRIPTS
    return assemble(title, data, (*scripts, FOLDER / "saved.js"))
