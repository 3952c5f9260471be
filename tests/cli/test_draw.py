import pytest

from autograd_lite.cli import main


def test_the_picture_has_its_gradients(tmp_path, capsys):
    file = tmp_path / "graph.svg"
    assert main(["draw", "-x^2", "x=3", "--highlight", "x", "-o", str(file)]) == 0
    assert "1 path from x to f; their products sum to &#45;6" in file.read_text("utf-8")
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
