"""The course runs from top to bottom, and the solutions that it prints are right."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def complaints(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]


@each_notebook
def test_it_runs_with_its_solutions(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    cells, solutions = [], []
    for cell in notebook.cells:
        cells.append(cell)
        if found := re.search(r"<summary>Solution.*```python\n(.*?)```", cell.source, re.S):
            solutions.append(nbformat.v4.new_code_cell(found[1]))
            cells.append(solutions[-1])
    notebook.cells = cells
    NotebookClient(notebook, timeout=60, resources={"metadata": {"path": tmp_path}}).execute()
    assert complaints(notebook) == []
    assert solutions
    for solution in solutions:
        marks = json.dumps(solution.outputs, ensure_ascii=False)
        assert "✓" in marks, solution.source
        assert not re.search("[✗→]", marks), solution.source


@each_notebook
def test_it_is_committed_with_clean_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert complaints(notebook) == []
    assert path.stat().st_size < 1_000_000
    text = path.read_text(encoding="utf-8")
    assert not re.search(r"[\s\"'(]/(home|tmp|root|Users|work)/", text)
    assert not re.search(
        r"autograd_lite\.\w+\.\w+ import|\._[a-z]", "".join(c.source for c in notebook.cells)
    )
    links = re.findall(r"\]\(([\w./-]+\.(?:ipynb|md))\)", text)
    assert [link for link in links if not (path.parent / link).exists()] == []
