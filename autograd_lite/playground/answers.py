"""The one function behind the playground: a request in, and what the page shows out."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram import layout
from autograd_lite.diagram.drawing import draw
from autograd_lite.diagram.levels import levels_for
from autograd_lite.engine.rows import flatten, shape_of
from autograd_lite.engine.shapes import entry_label
from autograd_lite.engine.value import Value
from autograd_lite.formula import Formula, FormulaError
from autograd_lite.playground.descent import descend, nudge
from autograd_lite.playground.guesses import complete, known_names
from autograd_lite.playground.inputs import (
    MOST_ENTRIES,
    MOST_WORK,
    checked_shape,
    lifted,
    reshaped,
    typed_value,
)
from autograd_lite.stepper.data import page_data
from autograd_lite.stepper.stepper import Stepper
from autograd_lite.typeset.explanation import explain
from autograd_lite.typeset.names import as_unicode

MOST_CHARACTERS = 2000
MOST_INPUTS = 60
TOO_LARGE = "that is too large for the playground, which takes up to {}"


def answer(request: Mapping[str, Any]) -> dict[str, Any]:
    """Answer a request. Nothing is remembered between requests, and both are plain JSON.

    A `formula` and its `values` give its `inputs`, its `lines`, any `warning`, and the `scene`
    that the stepper shows for this `view` and `quiz`. `earlier` values and `known` names, left by
    other formulas, help with new names. With `nudge` or `descend`, that function's result is added,
    and with `save` a `file` replaces the scene. `read` or `reshape` alone gives a `value`.

    A mistake is an `error`, with its place in the formula if it has one.

    >>> answer({"formula": "f = x y", "values": {"x": 2}})["inputs"][1]["value"]
    0.3
    """
    reply: dict[str, Any] = {}
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RuntimeWarning)
            if "read" in request:
                _check_size([value := typed_value(request["read"])])
                reply["value"] = value
            elif "reshape" in request:
                reply["value"] = reshaped(**request["reshape"])
            else:
                _work_out(request, reply, caught)
    except FormulaError as error:
        reply["error"] = {"cause": error.cause}
        if error.text == request.get("formula"):
            place = {"start": error.start, "end": error.end, "replacements": error.replacements}
            reply["error"] |= place
    except (ValueError, RuntimeError, ImportError) as error:
        reply["error"] = {"cause": str(error)}
    return reply


def answer_json(request: str | bytes) -> str:
    """`answer`, as the server and the browser's worker call it: from JSON to JSON."""
    try:
        reply = answer(json.loads(request))
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        reply = {"error": {"cause": f"the request could not be understood ({error!r})"}}
    return json.dumps(reply, allow_nan=False, separators=(",", ":"))


def lay_out_with(render: Callable[[str], str]) -> None:
    """Draw with another Graphviz, from DOT to SVG. A browser cannot start ours."""

    def run_graphviz(sources: Sequence[str], file_format: str) -> list[bytes]:
        return [render(source).encode() for source in sources]

    layout.run_graphviz = run_graphviz


def _work_out(request: Mapping[str, Any], reply: dict[str, Any], caught: list[Any]) -> None:
    """Fill in the reply as far as possible: a shape that does not fit still has its input."""
    if len(request["formula"]) > MOST_CHARACTERS:
        raise ValueError(TOO_LARGE.format(f"{MOST_CHARACTERS:,} characters"))
    formula = Formula(request["formula"])
    given, earlier = request.get("values", {}), request.get("earlier", {})
    others = known_names(formula, [*given, *earlier, *request.get("known", ())])
    needed = formula.inputs({*given, *others})
    roles = {name: needed[name] for name in sorted(needed, key=formula.places.__getitem__)}
    if len(roles) > MOST_INPUTS:
        raise ValueError(TOO_LARGE.format(f"{MOST_INPUTS} inputs"))
    for known in (given, earlier):
        _check_size([known[name] for name in roles if name in known])
    values = complete(formula, roles, given, earlier)
    _check_size(list(values.values()))
    if "descend" in request:
        reply["descend"] = descend(formula, values, **request["descend"])
        values = reply["descend"].pop("values")
    reply["inputs"] = [_described(name, value, roles[name]) for name, value in values.items()]

    caught.clear()  # only the graph on show should warn, not those that were tried
    graph = formula.build(dict.fromkeys(others, 0) | values, MOST_WORK)
    reply["warning"] = str(caught[0].message) if caught else ""
    reply["lines"] = [
        {"name": line.label, "start": statement.start, "end": statement.end}
        for statement, line in zip(formula.statements, graph.lines, strict=True)
    ]
    reply["lifted"] = lifted(formula, graph)

    walk, view = Walkthrough(graph.root), dict(request.get("view", {}))
    if view.get("level") not in levels_for(walk):  # it was chosen for another formula
        view["level"] = "auto"
    if "save" in request:
        reply["file"] = _file(graph.root, request["save"], view["level"])
        return
    reply["scene"] = page_data(walk, **view, quiz=bool(request.get("quiz")))
    if "nudge" in request:
        reply["nudge"] = nudge(formula, values, **request["nudge"])


def _described(name: str, value: Any, role: str) -> dict[str, Any]:
    shape = shape_of(value)
    return {
        "name": name,
        "label": as_unicode(name),
        "entries": [as_unicode(entry_label(name, shape, k)) for k in range(prod(shape))],
        "value": value,
        "class": role == "class",
    }


def _check_size(values: list[Any]) -> None:
    for value in values:
        checked_shape(value)
    if sum(len(flatten(value)) for value in values) > MOST_ENTRIES:
        raise ValueError(TOO_LARGE.format(f"{MOST_ENTRIES} numbers in its inputs"))


def _file(root: Value, name: str, level: str) -> str:
    if name == "picture.svg":
        return draw(root, level).svg()
    if name == "stepper.html":
        return Stepper(root, level).html()
    solution = explain(root, level="op" if level == "op" else "auto")
    return solution.latex() if name == "solution.tex" else solution.html(standalone=True)
