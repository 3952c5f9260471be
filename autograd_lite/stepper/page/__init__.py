"""The stepper's page: the files in this folder, a picture, and all that they replay as JSON."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import islice
from string import Template
from typing import Any

from autograd_lite.backprop.equations import Equations
from autograd_lite.backprop.names import show_number
from autograd_lite.backprop.paths import MOST_LISTED, Paths
from autograd_lite.diagram.dot import STYLES, Canvas
from autograd_lite.diagram.drawing import export
from autograd_lite.diagram.folding import Wire
from autograd_lite.diagram.wording import folding_note
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value
from autograd_lite.stepper.moments import Moment
from autograd_lite.stepper.storyboard import Storyboard
from autograd_lite.typeset.maths import as_mathml, as_text
from autograd_lite.typeset.text import visible

SCRIPTS = ("view.js", "quiz.js", "stepper.js")


def build_page(
    equations: Equations,
    moments: Sequence[Moment],
    board: Storyboard,
    start: int,
    quiz: Mapping[str, Any] | None,
) -> str:
    """The whole document, which opens at the moment `start`."""
    canvas = Canvas(board.diagram, board.all_lines())
    listed = (node for node in equations.names if node.op is not ops.constant)
    numbers = {node: k for k, node in enumerate(listed)}
    shown = dict.fromkeys(n for box in board.diagram.boxes for n in box.shown if n in numbers)
    data = {
        "start": start,
        "quiz": quiz,
        "styles": STYLES,
        "moments": [_moment(moments, k, board, canvas, numbers) for k in range(len(moments))],
        "rows": {
            canvas.ids[box]: [numbers.get(entry.nodes[0]) for entry in entries]
            for box, entries in board.rows.items()
            if box.shown
        },
        "paths": {numbers[node]: _paths(equations, node, canvas) for node in shown},
    }
    rows = (_table_row(equations, node, k, node in shown) for node, k in numbers.items())
    return Template(_read("stepper.html")).substitute(
        root=_escaped(equations.names[equations.root]),
        style=_read("stepper.css"),
        picture=export([canvas.dot(board.opening)], "svg")[0].decode(),
        note=" ".join(line.text for line in folding_note(board.diagram)),
        rows="\n".join(rows),
        data=_as_script(data),
        script="\n".join(map(_read, SCRIPTS)),
    )


def _moment(
    moments: Sequence[Moment],
    k: int,
    board: Storyboard,
    canvas: Canvas,
    numbers: Mapping[Value, int],
) -> dict[str, Any]:
    moment = moments[k]
    node, step = moment.node, moment.step
    changes = [(f"{canvas.ids[part]}-{row}", *line) for part, row, line in board.changes[k]]
    if moment.phase == "forward":
        changes.append((f"value-{numbers[node]}", show_number(node.data), "value"))
    elif moment.phase != "start" and node in numbers:
        state = "partial" if step and not step.final else "final"
        changes.append((f"grad-{numbers[node]}", show_number(step.after if step else 1), state))
        changes.append((f"state-{numbers[node]}", state, state))
    earlier = moments[k - 1].step
    return {
        "phase": moment.phase,
        "title": moment.title,
        "working": [(what, as_mathml(line)) for what, line in moment.working.items()],
        "spoken": ". ".join(moment.lines()),
        "node": None if moment.phase == "start" else numbers.get(node),
        "sameNode": bool(step and earlier and step.node is earlier.node),
        "lit": [canvas.ids[part] for part in board.lit[k]],
        "changes": changes,
    }


def _paths(equations: Equations, node: Value, canvas: Canvas) -> dict[str, Any]:
    found, diagram = Paths(equations.names, node), canvas.diagram
    listed = [
        (
            *map(visible, found.describe(path)),
            [canvas.ids[part] for part in diagram.along(path.edges) if isinstance(part, Wire)],
        )
        for path in islice(found, MOST_LISTED)
    ]
    return {
        "title": visible(found.title())
        + f": the first {MOST_LISTED}" * (found.count > MOST_LISTED),
        "listed": listed,
        "sum": f"Sum: {as_text(equations.gradient(node))} = {show_number(found.total)}",
        "lit": [canvas.ids[part] for part in (*diagram.homes[node], *diagram.along(found.edges()))],
    }


def _table_row(equations: Equations, node: Value, k: int, has_paths: bool) -> str:
    name = _escaped(equations.names[node])
    formula = _escaped(as_text(equations.definition(node))) if node.parents else name
    heading = f'<button data-node="{k}" title="{formula}">{name}</button>' if has_paths else name
    value = "?" if node.parents else show_number(node.data)
    return (
        f'<tr id="row-{k}"><th scope="row">{heading}</th><td id="value-{k}">{value}</td>'
        f'<td id="grad-{k}">?</td><td id="state-{k}">unreached</td></tr>'
    )


def _as_script(data: object) -> str:
    """JSON in which no label can end the script element, or open a comment in it."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return text.replace("</", r"<\/").replace("<!", r"<\u0021")


def _escaped(text: str) -> str:
    return html.escape(visible(text))


def _read(name: str) -> str:
    """One of this folder's files, without its indentation."""
    return re.sub(r"(?m)^ +", "", files(__name__).joinpath(name).read_text(encoding="utf-8"))
