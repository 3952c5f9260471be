import pytest

from autograd_lite.cli import main


def test_the_picture_has_its_gradients(tmp_path, capsys):
    file = tmp_path / "graph.svg"
    assert main(["draw", "-x^2", "x=3", "--highlight", "x", "-o", str(file)]) == 0
    assert "1 path from x to f. Their products sum to −6" in file.read_text("utf-8")
    assert capsys.readouterr().out == f"Wrote {file}\n"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("graph.jpg", [], ".svg, .png, .pdf or .dot"),
        ("missing/graph.svg", [], "No such file or directory"),
        ("graph.svg", ["--highlight", "y"], "no node is labelled 'y'"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, capsys, name, options, message):
    assert main(["draw", "x*x", "x=3", "-o", str(tmp_path / name), *options]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_typed_network_at_any_level_and_in_either_direction(tmp_path):
    formula = ["h = tanh(W x); L = v·h", "W=[1 2; 3 4]", "x=[1; 2]", "v=[1; -1]"]
    file, drawn = tmp_path / "graph.dot", set()
    for level in ("op", "line", "neuron", "layer"):
        for direction in ("right", "down"):
            options = ["--level", level, "--direction", direction, "--highlight", "W"]
            assert main(["draw", *formula, *options, "-o", str(file)]) == 0
            drawn.add(file.read_text("utf-8"))
    assert len(drawn) == 8
