import json
from pathlib import Path

import numpy as np
import pytest

from autograd_lite.cli import main

CASES = json.loads((Path(__file__).parents[1] / "data" / "matrices.json").read_text("utf-8"))
CIRCUIT = ["explain", "q = x+y; f = q*z"]


@pytest.mark.parametrize(
    "values",
    [
        ["x=-2", "y=5", "z=-4"],
        ["x", "=", "-2", "y", "=5", "z=", "−4"],
        ["x=-2,", "y=10/2;", "z=-2²"],
        ["x=-2,y=5,z=-4"],
    ],
)
def test_json(capsys, values):
    assert main([*CIRCUIT, *values, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {
        "output": "f",
        "values": {"x": -2, "y": 5, "z": -4, "q": 3, "f": -12},
        "grads": {"x": -4, "y": -4, "z": 3, "q": -4, "f": 1},
    }


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "∂f/∂x = -6"),
        (["--mode", "forward", "--wrt", "x"], "df/dx = -6"),
        (["--markdown"], r"\frac{\partial f}{\partial x} = -6}$"),
        (["--latex"], r"\end{document}"),
        (["--limit", "1"], "not shown"),
    ],
)
def test_formats_of_a_formula_that_starts_with_a_minus(capsys, options, expected):
    assert main(["explain", "-x^2", "x=3", *options]) == 0
    assert expected in capsys.readouterr().out


def test_a_domain_warning_is_one_line_and_the_json_is_valid(capsys):
    assert main(["explain", "log(x)", "x=-1", "--json"]) == 0
    out, err = capsys.readouterr()
    assert err == "autograd-lite: warning: log(-1.0) is nan\n"
    assert json.loads(out, parse_constant=pytest.fail)["values"]["f"] == "nan"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x*y", "x=1"], "y has no value"),
        (["x", "x=1,5"], "1.5"),
        (["x", "x="], "value of x"),
        (["x", "x=1", "x=2"], "two values"),
        (["x", "+", "y", "x=1"], "in quotes"),
        (['__import__("os")'], "only arithmetic"),
    ],
)
def test_a_mistake_is_one_line(capsys, arguments, message):
    assert main(["explain", *arguments]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: case["name"])
@pytest.mark.parametrize("from_file", [False, True])
def test_gradients_of_matrices_agree_with_pytorch(capsys, tmp_path, case, from_file):
    values = [f"{name}={value}" for name, value in case["values"].items()]
    words = [case["formula"], *values]
    if from_file:  # as Notepad saves it, with all the values but one
        lines = "\r\n".join([*values[1:], *case["formula"].split(";")])
        (tmp_path / "net.txt").write_bytes(lines.encode("utf-8-sig"))
        words = ["-f", str(tmp_path / "net.txt"), values[0]]
    assert main(["explain", *words, "--json"]) == 0
    numbers = json.loads(capsys.readouterr().out)
    assert numbers["values"][numbers["output"]] == pytest.approx(case["loss"])
    for name, gradient in case["gradients"].items():
        assert np.shape(numbers["grads"][name]) == np.shape(gradient)
        np.testing.assert_allclose(numbers["grads"][name], gradient, atol=1e-12)


def test_values_with_any_name_and_split_at_any_space(capsys):
    values = [r"W⁽¹⁾=[1", r"-2;", r"3", r"4],", r"\hat{x}_{1,2}", r"=", r"[1,", r"0]"]
    assert main(["explain", r"sum(W^{(1)} \hat{x}_{1,2})", *values, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["grads"]["W^(1)"] == [[1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("level", "names"), [("line", {"x", "f"}), ("op", {"x_1", "x_2", "f"}), ("auto", {"x", "f"})]
)
def test_level(capsys, level, names):
    assert main(["explain", "x·x", "x=[1,2]", "--level", level, "--json"]) == 0
    assert set(json.loads(capsys.readouterr().out)["grads"]) == names
    assert main(["explain", "x·x", "x=[1,2]", "--level", level]) == 0
    assert ("x_2" in capsys.readouterr().out) == (level == "op")


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("a.txt", [], "∂f/∂x = -6"),
        ("a.md", [], r"\partial x} = -6}$"),
        ("a.TEX", [], r"\end{document}"),
        ("a.html", [], "</html>"),
        ("a.json", [], '"x": -6.0'),
        ("a.ltx", ["--latex"], r"\end{document}"),
    ],
)
def test_a_file_has_the_format_of_its_suffix(tmp_path, name, flags, expected):
    assert main(["explain", "-x^2", "x=3", "-o", str(tmp_path / name), *flags]) == 0
    assert expected in (tmp_path / name).read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["x", "x=1", "-o", "a.pdf"], "ends in .txt"),
        (["x", "x=1", "-o", "a.md", "--latex"], "does not go with"),
        (["x", "x=1", "--json", "--wrt", "z"], "'z'"),
        (["-f", "f.txt", "x=1", "y=2", "-o", "f.txt"], "would replace the formula"),
        (["-f", "f.txt", "x=1"], "f.txt, line 2: y has no value"),
        (["-f", "f.txt", "x*y"], "in place of the formula"),
        (["-f", "wide.txt"], "save it again as UTF-8"),
        (["-f", "long.txt"], "at most 20,000"),
        (["-f", "none.txt"], "none.txt: No such file"),
    ],
)
def test_a_mistake_with_a_file_writes_nothing(capsys, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    files = {
        "f.txt": b"q = 2x\nf = q*y\n",
        "wide.txt": "x".encode("utf-16"),
        "long.txt": b"x" * 10**5,
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    assert main(["explain", *words]) == 1
    assert message in capsys.readouterr().err
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
