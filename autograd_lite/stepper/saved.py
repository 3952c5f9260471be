"""The page as one file, which holds the answer to everything that it can ask."""

import base64
import json
import zlib
from typing import Any

from autograd_lite.diagram.figure import Diagram
from autograd_lite.stepper.data import Json, Scenes
from autograd_lite.stepper.page import FOLDER, SCRIPTS, assemble
from autograd_lite.stepper.paths import edges_data, paths_data


def saved_page(scenes: Scenes, diagram: Diagram, by_entry: bool, moment: int) -> str:
    """The document, which opens on this picture at this moment. All else is compressed."""
    walk = scenes.walk
    scene = {key: part[key] for part in scenes.parts(diagram, by_entry) for key in part}
    # A quiz is set at one level: another would show its answers.
    levels = [diagram.level] if scenes.quiz else scene["levels"]
    diagrams = {level: scenes.diagram(level) for level in levels if level != diagram.level}
    diagrams[diagram.level] = diagram
    diagrams[f"{diagram.level} upright"] = scenes.diagram(diagram.level, upright=True)

    parts: dict[int, tuple[int, Json]] = {}

    def keep(part: Json) -> int:
        """The part's place in the file. Scenes that share a part share that place."""
        return parts.setdefault(id(part), (len(parts), part))[0]

    offered = {"levels": levels}
    pictures: dict[str, Any] = {}
    for key, each in diagrams.items():
        usual = scenes.parts(each, by_entry=False)
        pictures[key] = {"usual": [*map(keep, usual), keep(offered)]}
        if usual[-1]["by_line"] and "edge" in usual[-1]["strides"]:
            pictures[key]["by_entry"] = [
                *map(keep, scenes.parts(each, by_entry=True)),
                keep(offered),
            ]
        if scenes.has_paths:
            pictures[key]["edges"] = keep(edges_data(each))
    clickable = {node for each in diagrams.values() for node in each.targets().values()}
    nodes = [
        (walk.names[node], keep(paths_data(walk, node)))
        for node in walk.order
        if node in clickable and scenes.has_paths
    ]
    answers = {"parts": [part for _, part in parts.values()], "pictures": pictures, "nodes": nodes}
    packed = zlib.compress(json.dumps(answers, ensure_ascii=False, separators=(",", ":")).encode())
    data = {
        "scene": scene | offered | {"upright": False},
        "start": {"moment": moment},
        "answers": base64.b64encode(packed).decode(),
        "fingerprint": f"autograd-lite {zlib.crc32(packed):08x} {moment}",
    }
    return assemble(scene["heading"], data, (*SCRIPTS, FOLDER / "saved.js"))
