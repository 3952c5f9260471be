"""Imports run one way, as the table in docs/architecture.md says."""

import ast
import re
from pathlib import Path

import pytest

TOP = Path(__file__).parents[1]
PAGE = (TOP / "docs" / "architecture.md").read_text(encoding="utf-8")
LAYERS = re.findall(
    r"^\| `(\w+)(?:/|\.py)` \|", PAGE.split("\n## Layout")[1].split("\n## ")[0], re.M
)
MODULES = [path for path in (TOP / "autograd_lite").rglob("*.py") if path.parent.parent != TOP]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("autograd_lite"):
            for alias in node.names:
                yield f"{node.module}.{alias.name}".split(".")[1]


@pytest.mark.parametrize("layer", sorted({p.relative_to(TOP).parts[1] for p in MODULES} - {"cli"}))
def test_a_package_imports_only_those_below_it(layer):
    files = [path for path in MODULES if path.relative_to(TOP).parts[1] == layer]
    used = {name for path in files for name in imported_layers(path)}
    assert used <= set(LAYERS[LAYERS.index(layer) :])


def test_no_file_imports_a_private_name():
    for path in MODULES:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                private = [a.name for a in node.names if re.match(r"_[^_]", a.name)]
                assert private == [], path


def test_the_core_is_short_enough_to_set_as_reading():
    core = (TOP / "autograd_lite" / "engine" / "value.py").read_text(encoding="utf-8")
    assert len(core.splitlines()) <= 170
