"""Exercises are built from formulas, so a formula keeps its graph, node for node and in order."""

import json
from pathlib import Path

import pytest

import autograd_lite as ag
from autograd_lite.engine.floats import quietly

SAMPLE = json.loads((Path(__file__).parents[1] / "data" / "formulas.json").read_text("utf-8"))


def test_a_released_formula_keeps_its_graph():
    for formula, graph, value in SAMPLE["formulas"]:
        with quietly():
            root = ag.from_formula(formula, **SAMPLE["values"])
        places = {node: str(i) for i, node in enumerate(ag.topological_order(root))}
        nodes = [
            f"{node.label or ''}:{node.op.name}({','.join(places[p] for p in node.parents)})"
            for node in places
        ]
        assert (" ".join(nodes), root.data) == (graph, pytest.approx(value)), formula
