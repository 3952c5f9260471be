import json
import re
import subprocess
import sys

import pytest

from autograd_lite.cli import main
from autograd_lite.engine import ops


def run(capsys, *words):
    try:
        status = main(["dnn", *words])
    except SystemExit as stop:
        status = stop.code
    return status, *capsys.readouterr()


def test_the_main_job():
    output = subprocess.check_output([sys.executable, "-m", "autograd_lite", "dnn"]).decode()
    marks = ["Forward pass", "\np_1 ", "\nn_1,1 ", "\nw_3,2 ", "agree for all 18", "epoch"]
    assert sorted(marks, key=output.index) == marks


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
def test_json_has_agreeing_numbers_and_a_falling_loss(capsys, activation):
    status, out, _ = run(capsys, "--json", "--activation", activation, "--alpha", "0.1")
    report = json.loads(out)
    assert (status, report["agree"], len(report["weights"])) == (0, True, 18)
    for row in report["weights"]:
        assert row["by_formula"] == pytest.approx(row["by_backward"], rel=1e-12)
        assert row["finite_difference"] == pytest.approx(row["by_backward"], rel=1e-5)
        assert row["new_weight"] == row["weight"] - 0.1 * row["by_backward"]
    assert report["training"]["losses"][-1] < report["training"]["losses"][0] / 4


@pytest.mark.parametrize("words", [[], ["-m", "40", "-n", "9"], ["--x", "-1e-200,1e-5", "-m=5"]])
def test_it_fits_a_terminal(capsys, words):
    status, out, _ = run(capsys, *words, "--epochs", "3")
    assert status == 0
    assert max(map(len, out.splitlines())) <= 80
    assert len(out.splitlines()) < 130


@pytest.mark.parametrize("x", [["-0.5,2"], ["-0.5", "2"], ["[−0.5, 2]"], ["-1/2,", "2"]])
def test_x_as_people_type_it(capsys, x):
    report = json.loads(run(capsys, "--x", *x, "--y", "-1e-3", "--epochs", "1", "--json")[1])
    assert (report["x"], report["y"]) == ([-0.5, 2], -0.001)


def test_disagreement_is_a_failure(capsys, monkeypatch):
    monkeypatch.setattr(ops.sigmoid, "partials", lambda x, out: (out,))
    status, _, err = run(capsys, "--epochs", "1")
    assert status == 1
    assert "DISAGREE" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-m", "0"], "from 1 to 300"),
        (["-m", "100000"], "from 1 to 300"),
        (["-n", "3", "--x", "1,2"], "-n is 3, but --x has 2"),
        (["--x", "1,two"], "'two' is not a number"),
        (["--y", "nan"], "not a number"),
        (["--y", "1e200"], "smaller numbers"),
        (["--alpha", "-1"], "0 or more"),
        (["--alpha", "1000"], "learning rate"),
        (["--alpha", "1e300"], "learning rate"),
        (["--activation", "gelu"], "sigmoid"),
    ],
)
def test_a_mistake_is_one_line(capsys, words, message):
    status, _, err = run(capsys, *words)
    assert status != 0
    assert message in err
    assert err.count("\n") == 1


def test_it_says_when_the_network_has_not_learned(capsys):
    assert "has not learned" in run(capsys, "--epochs", "1")[1]
    assert "has not learned" not in run(capsys)[1]


def test_the_matrices_hold_the_numbers_of_the_tables(capsys):
    rows = json.loads(run(capsys, "--json", "--epochs", "1")[1])["weights"]
    matrices = run(capsys, "--epochs", "1")[1].split("In matrix form")[1].split("θ ←")[0]
    shown = [float(number) for number in re.findall(r"-?\d\.\d+", matrices)]
    assert shown == pytest.approx([row["by_formula"] for row in rows], rel=1e-3)
    assert "∂Loss/∂W = ∂Loss/∂a xᵀ" in matrices
