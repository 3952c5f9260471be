import json

import pytest

from autograd_lite.cli import main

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
        (["--markdown"], r"\frac{\partial f}{\partial x} = -6$"),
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
