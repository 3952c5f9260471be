import io
import re

import pytest

from autograd_lite.cli import main

CIRCUIT = ["step", "q = x+y; f = q*z", "x=-2", "y=5", "z=-4"]


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def test_without_a_terminal_every_step_is_printed(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert main(CIRCUIT) == 0
    out = capsys.readouterr().out
    assert re.findall(r"Backward \d of 4: from (.) to (.)", out) == [
        *map(tuple, ["fq", "fz", "qx", "qy"])
    ]
    assert "∂f/∂x += ∂f/∂q · ∂q/∂x" in out
    assert out.split("Final gradients")[1].count("= -4") == 3
    assert "[Enter]" not in out


@pytest.mark.parametrize(
    ("typed", "seen"),
    [
        ("\n\nb\nwhat\nq\n", ["Inputs", "Forward 1", "Forward 2", "Forward 1"]),
        ("b\n", ["Inputs", "Inputs"]),
        ("a\n", ["Inputs", "Forward 1", "Forward 2", "Final"]),
    ],
)
def test_in_a_terminal_it_waits_for_each_key(monkeypatch, capsys, typed, seen):
    monkeypatch.setattr("sys.stdin", Keyboard(typed))
    assert main(CIRCUIT) == 0
    assert re.findall(r"Inputs|Forward \d|Final", capsys.readouterr().out) == seen


@pytest.mark.parametrize("quiz", [[], ["--quiz"]])
def test_writing_the_page(tmp_path, quiz):
    assert main([*CIRCUIT, "-o", str(tmp_path / "page.html"), *quiz]) == 0
    assert ('"questions":[' in (tmp_path / "page.html").read_text("utf-8")) == bool(quiz)


def test_arrays_step_by_line_unless_the_level_says_otherwise(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    command = ["step", "z = W x; L = ‖z‖²", "W=[1 2; 3 4]", "x=[1, -1]"]

    def printed(*options):
        assert main([*command, *options]) == 0
        out = capsys.readouterr().out
        return re.findall(r"Backward .*: from (\S+) to (\S+)", out), out.split("Final gradients")[1]

    steps, gradients = printed()
    assert steps == [("L", "z"), ("z", "W"), ("z", "x")]
    assert "∂L/∂W = ⎡-2  2⎤" in gradients
    steps, gradients = printed("--level", "op", "--wrt", "W_2,1")
    assert steps[-1] == ("z_2", "W_2,1")
    assert "∂L/∂W_2,1 = -2" in gradients and "∂L/∂x" not in gradients


def test_a_quiz_needs_a_page(capsys):
    assert main([*CIRCUIT, "--quiz"]) == 1
    assert "add -o quiz.html" in capsys.readouterr().err
