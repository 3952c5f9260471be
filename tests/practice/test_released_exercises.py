"""A seed gives the problem that it always gave. Each was recorded when its kind was new."""

import json
from pathlib import Path

import pytest

import autograd_lite as ag

RECORDED = json.loads((Path(__file__).parents[1] / "data/exercises.json").read_text("utf-8"))


def describe(root):
    """Every node of a graph, with its label, its operation and its operands or number."""
    names, lines = {}, []

    def visit(node):
        if node not in names:
            operands = [visit(parent) for parent in node.parents]
            name = names[node] = node.label or (f"#{len(names)}" if operands else repr(node.data))
            if operands:
                lines.append(f"{name} = {node.op.name}({', '.join(operands)})")
            elif node.label:
                lines.append(f"{name} = {node.op.name} {node.data!r}")
        return names[node]

    visit(root)
    return "; ".join(lines)


@pytest.mark.parametrize("kind", sorted({case["kind"] for case in RECORDED}))
def test_a_seed_gives_the_recorded_problem(kind):
    for case in RECORDED:
        if case["kind"] == kind:
            problem = ag.exercise(kind, case["seed"])
            if "graph" in case:
                assert describe(problem.root) == case["graph"], case["seed"]
            else:
                assert (problem.formula.text, problem.values) == (case["formula"], case["values"])
            assert problem.asked == case["asked"].split()
