"""assignment.json: each student's problem itself, so that any later release marks the same one.

The format is described in docs/assignment-format.md.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from math import isclose
from pathlib import Path
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.rows import flatten, nested
from autograd_lite.engine.value import Value, lift
from autograd_lite.files import PathLike
from autograd_lite.formula import Formula
from autograd_lite.practice.exercises import Exercise

FILE_NAME = "assignment.json"
FORMAT, VERSION = "autograd_lite assignment", 1


def as_json(problems: Mapping[str, Exercise], title: str) -> str:
    """The file's text, with a line for each student."""
    asked = next(iter(problems.values())).asked
    head = {"format": FORMAT, "version": VERSION, "title": title, "asked": asked}
    students = (
        json.dumps(
            {"id": student, **_source(problem), "answers": _answers(problem)}, allow_nan=False
        )
        for student, problem in problems.items()
    )
    return json.dumps(head)[:-1] + ', "students": [\n' + ",\n".join(students) + "\n]}\n"


def read_assignment(folder: PathLike) -> dict[str, Exercise]:
    """Each student's problem, by ID, from a worksheet's folder or from the file itself."""
    path = Path(folder).expanduser()
    path = path if path.is_file() else path / FILE_NAME
    if not path.is_file():
        raise FileNotFoundError(f"there is no {path}: worksheet writes it when given --roster")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise ValueError(f"its format is not {FORMAT!r}")
        if stored["version"] != VERSION:
            raise ValueError(
                f"it has version {stored['version']}, and this release reads {VERSION}: "
                "upgrade autograd_lite"
            )
        if not stored["students"]:
            raise ValueError("it has no students")
        return {str(item["id"]): _problem(item, stored["asked"]) for item in stored["students"]}
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} cannot be read as an assignment: {cause}") from None


def _source(problem: Exercise) -> dict[str, Any]:
    if problem.formula:
        return {"formula": problem.formula.text, "values": problem.values}
    names = problem.walk.names
    graph: list[list[Any]] = [
        [names[leaf], leaf.op.name, leaf.data] for leaf in problem.walk.leaves
    ]
    for node in problem.walk.inner:
        operands = (p.data if p.op is ops.constant else names[p] for p in node.parents)
        graph.append([names[node], node.op.name, *operands])
    return {"graph": graph}


def _answers(problem: Exercise) -> dict[str, Any]:
    return {t.label: nested(t.gradients(problem.walk), t.shape) for t in problem.targets}


def _problem(item: Mapping[str, Any], asked: Sequence[str]) -> Exercise:
    if "graph" in item:
        problem = Exercise(_graph(item["graph"]), asked)
    else:
        problem = Exercise.of_formula(_parsed(item["formula"]), item["values"], asked)
    for label, numbers in _answers(problem).items():
        pairs = zip(flatten(numbers), flatten(item["answers"][label]), strict=True)
        if not all(isclose(now, then, rel_tol=1e-6, abs_tol=1e-9) for now, then in pairs):
            raise ValueError(f"the problem for {item['id']!r} no longer gives its stored answers")
    return problem


_parsed = cache(Formula)


def _graph(rows: Sequence[Sequence[Any]]) -> Value:
    nodes: dict[str, Value] = {}
    for label, operation, *operands in rows:
        if operation in ("input", "parameter"):
            nodes[label] = Value(operands[0], label, getattr(ops, operation))
        else:
            parents = (nodes[x] if isinstance(x, str) else lift(x) for x in operands)
            nodes[label] = ops.TABLE[operation](*parents).named(label)
    return nodes[rows[-1][0]]
