"""The manual stays true: its examples run, its links resolve, and its tables match the code."""

import re
import shlex
from pathlib import Path

import pytest

import autograd_lite as ag
from autograd_lite.backprop.expressions import equal
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.cli import main
from autograd_lite.engine import ops
from autograd_lite.engine.value import lift, record
from autograd_lite.typeset.maths import as_text
from tests.references import OPERATIONS

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]
API = (TOP / "docs" / "api.md").read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), namespace)
    for command in re.findall(
        r"^\$ autograd-lite ([^>\n]*)", "".join(blocks(page, "console")), re.M
    ):
        assert main(shlex.split(command, comments=True)) == 0, command
    printed = capsys.readouterr().out
    for shown in blocks(page, "text"):
        assert shown in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_in_the_reference():
    names = [*ag.__all__, *ag.nn.__all__, *ag.textbook.__all__]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", API)] == []


def operation_row(name):
    _, [point, *_], fixed = OPERATIONS[name]
    point = point[: {"logsumexp": 2, "cross_entropy": 3}.get(name)]
    letters = {
        "power": "xc",
        "pow_log": "abk",
        "where": "cab",
        "dot": "wvxy",
        "cross_entropy": "kabc",
    }
    labels = letters.get(name, "x" if len(point) == 1 else "abc")
    operands = [
        (lift if i in fixed and name in ("power", "pow_log") else ag.Value)(x)
        for i, x in enumerate(point)
    ]
    for operand, label in zip(operands, labels, strict=False):
        operand.label = label if operand.op is ops.input else None
    node = ag.softmax(operands)[0] if name == "softmax" else record(ops.TABLE[name], (*operands,))
    equations = Walkthrough(node).equations
    lines = [equations.local_rule(node, i) for i in range(len(point)) if i not in fixed]
    rules = [as_text(equal(*line.parts[:2])) for line in lines]
    cells = [as_text(equations.definition(node)), "; ".join(rules) or "none"]
    return f"| `{name}` | " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


@pytest.mark.parametrize("name", ops.TABLE)
def test_the_table_of_operations_is_the_engines_own(name):
    assert operation_row(name) in API
