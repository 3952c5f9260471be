"""The course runs, in any order, and its solutions and its claims are right."""

import ast
import inspect
import json
import random
import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import pytest
from nbclient import NotebookClient

import autograd_lite as ag
from autograd_lite.cli import main

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
BUILD_YOUR_OWN = NOTEBOOKS[2]

# What the prose says of the results of training, which no formula in the notebook fixes.
CLAIMS = {
    "04": [r"linear: 0\.50 0\.50 0\.50 0\.50\n +DNN: 1\.00 0\.00 0\.00 1\.00"],
    "05": [r"0\.149780716 .* 0\.35891648", r"our neuron: +(.+)\nscikit-learn: \1\n"],
    "06": [
        r"predictions: -?0\.0\d+ 0\.9\d+ 0\.9\d+ -?0\.0\d+",
        r"the loss is inf",
        r"(a hidden unit's .+\n)\1\1\1",
        r"rate 0\.02: [0-5] of 16.*\nrate 1\.0: 1\d of 16",
    ],
    "07": [r"p − y: +(.+)\nengine: +\1\n", r"before training: 2\.[2-5]", r"9[6-9]\.\d% right"],
    "08": [r"no remedy +100% +7\d%\n(.* [78]\d% +8[2-6]%\n){4}"],
    "09": [
        r" 5 steps, plain:( +100%){5}\n 5 steps, gated:( +100%){5}",
        r"80 steps, plain:(.* [45]\d%){3}",
        r"80 steps, gated:(.* (9\d|100)%){4}",
    ],
    "10": [
        r"without attention: 1\.0[3-6]\nwith attention: 0\.7[4-6]",
        r"without attention: .* (\d|1[0-3])% .*\nwith attention: .* (9[5-9]|100)%",
        r"cat +(9\d|100)%",
    ],
    "11": [r"step 6: \( 1\.0000,  1\.0000\)", r"step 15: 3\d°"],
}
# What it says of things that only a plot shows, as code to run at the end of the notebook.
FACTS = {
    "05": """
assert [out > 0 for out in net.predict(corners)] == xor
assert max(abs(a - b) for a, b in zip(features[0], features[3])) < 0.1
""",
    "06": """
slow, good, jumpy = (train_xor(rate)[1] for rate in [0.03, 0.3, 0.9])
assert slow[-1] > 10 * good[-1] and max(jumpy[1:]) > jumpy[0]
assert max(train_xor(clear=False)[1][-20:]) > 10 * good[-1]
first = lambda model: ag.plots.gradient_flow(xor_loss(model)).lines[1].get_ydata()[0]
assert first(deep_sigmoid) < 1e-6 and first(deep_relu) > 1e-3
""",
    "08": "assert len(overfitted.parameters()) == 337 and best_epoch < 50",
    "09": """
first = lambda scale: ag.plots.gradient_flow(unroll(scale)).lines[1].get_ydata()[0]
assert first(0.12) < 1e-3 and first(0.7) > 1e3
""",
    "10": "assert (len(attentive.parameters()), len(unseen), len(words)) == (605, 42, 21)",
}


def read(path):
    return nbformat.read(path, as_version=4)


def code(path):
    return [cell.source for cell in read(path).cells if cell.cell_type == "code"]


def prose(path):
    return "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")


def solutions(path):
    """Each exercise's cell, with the code of the solution that follows it."""
    cells = read(path).cells
    return {
        cells[i - 1].source: found[1]
        for i, cell in enumerate(cells)
        if (found := re.search(r"<summary>Solution.*```python\n(.*?)```", cell.source, re.S))
    }


def run(sources):
    """These cells with their outputs, from a new kernel in an empty folder: no file is at hand."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    with TemporaryDirectory() as folder:
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, timeout=120, resources=resources, coalesce_streams=True).execute()
    assert complaints(notebook.cells) == []
    return notebook.cells


def complaints(cells):
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]


def shown(cell):
    return [output.get("text") or output.data for output in cell.outputs]


def printed(*cells):
    return "".join(x if isinstance(x, str) else "" for cell in cells for x in shown(cell))


def marks(cell):
    """The verdicts in a cell's output, whether they are a report's, a test's or gradcheck's."""
    text = "\n".join(x if isinstance(x, str) else x["text/plain"] for x in shown(cell))
    return set(re.findall("[✓✗→≈]", text.replace("  ok\n", "✓").replace("  wrong\n", "✗")))


@each_notebook
def test_a_sitting(path):
    """All the cells, then all again in two other orders, and then the solutions."""
    sources, answers, number = code(path), solutions(path), path.name[:2]
    # In reverse, each cell meets all that later cells did. Shuffled, it meets a mix of old and new.
    repeats = sources[::-1] + random.Random(0).sample(sources, len(sources))
    cells = iter(run([*sources, *repeats, *answers.values(), FACTS.get(number, "")]))
    first = {source: next(cells) for source in sources}

    text = printed(*first.values())
    assert [claim for claim in CLAIMS.get(number, []) if not re.search(claim, text)] == [], text

    changed = [source for source in repeats if shown(next(cells)) != shown(first[source])]
    assert changed == []

    assert answers
    for exercise in answers:
        assert (marks(first[exercise]), marks(next(cells))) == ({"✗"}, {"✓"}), exercise


def test_the_students_own_engine_learns_and_a_slip_in_it_is_drawn():
    answers = solutions(BUILD_YOUR_OWN)
    filled = [answers.get(source, source) for source in code(BUILD_YOUR_OWN)]
    [backward] = [source for source in filled if "parent.grad +=" in source]
    [learn] = [source for source in filled if "def learn" in source]
    # Running the cell with the class again must not lose the student's work.
    *_, learned, right, slip = run(
        [*filled, filled[0], learn, backward, backward.replace("+=", "=")]
    )
    assert "tanh(2w) = 0.5000" in printed(learned)
    assert marks(slip) == {"✓", "✗"}
    pictures = [x["image/svg+xml"] for x in shown(right) + shown(slip) if not isinstance(x, str)]
    assert ["✗" in picture for picture in pictures] == [False, True]


def test_every_line_of_the_real_backward_is_explained():
    [method] = ast.parse("class Value:\n" + inspect.getsource(ag.Value.backward)).body[0].body
    lines = [line.strip() for line in ast.unparse(method.body[1:]).splitlines()]
    rows = re.findall(r"^\| (`.*?`) \|", prose(BUILD_YOUR_OWN), re.M)
    assert re.findall("`(.*?)`", " ".join(rows)) == lines


@each_notebook
def test_its_playground_commands_work(path, tmp_path):
    for k, command in enumerate(re.findall(r"^autograd-lite (play.*)", prose(path), re.M)):
        page = tmp_path / f"{k}.html"
        assert not main([*shlex.split(command), "-o", str(page)])
        assert page.stat().st_size > 0


@each_notebook
def test_it_is_committed_with_clean_outputs(path):
    cells = read(path).cells
    counts = [cell.execution_count for cell in cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert complaints(cells) == []
    assert path.stat().st_size < 600_000
    assert not re.search(r"[\s\"'(]/(home|tmp|root|Users|work)/", json.dumps(cells))
    assert not re.search(r"autograd_lite\.\w+\.\w+ import|\._[a-z]", "".join(code(path)))
    links = re.findall(r"\]\(([\w./-]+)\)", prose(path))
    assert [link for link in links if not (path.parent / link).exists()] == []
