import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from autograd_lite.cli import explain, main

TOP = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-m", "autograd_lite"]


def test_errors_are_readable_in_a_pipe_on_windows():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [*PROGRAM, "explain", "2θ"], capture_output=True, env=environment, cwd=TOP
    )
    assert done.returncode == 1
    assert "2▶θ" in done.stderr.decode("utf-8")


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL], ids=["posix", "windows"])
def test_a_closed_pipe_is_quiet(capsys, monkeypatch, tmp_path, number):
    def run(options):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(explain, "run", run)
    with (tmp_path / "pipe").open("w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(["explain", "x"]) == 141
    assert capsys.readouterr().err == ""


def test_an_invalid_file_name_is_no_closed_pipe(capsys, monkeypatch):
    def run(options):
        raise OSError(errno.EINVAL, "Invalid argument", "a?.txt")

    monkeypatch.setattr(explain, "run", run)
    assert main(["explain", "x"]) == 1
    assert "a?.txt: Invalid argument" in capsys.readouterr().err


@pytest.mark.parametrize("formula", ["-x", "-o*x", "-f*x", "-h*x", "--1*x*-1", "-(x)"])
def test_a_leading_minus_starts_a_formula(capsys, tmp_path, monkeypatch, formula):
    monkeypatch.chdir(tmp_path)
    assert main(["explain", formula, "x=2", "o=1", "f=1", "h=1", "-o", "-a.txt"]) == 0
    assert Path("-a.txt").read_text("utf-8").count("/∂x = -1") >= 1


@pytest.mark.parametrize("words", [["explain"], ["explain", "x", "--jsno"], ["explian"]])
def test_bad_options_have_the_status_2(capsys, words):
    with pytest.raises(SystemExit) as stop:
        main(words)
    assert stop.value.code == 2
    assert capsys.readouterr().err.count("\n") == 1
