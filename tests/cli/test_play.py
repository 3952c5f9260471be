import re
import signal
import subprocess
import sys
from functools import partial
from http.client import HTTPConnection

import pytest

from autograd_lite.cli import main
from autograd_lite.playground.server import Server


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl+C as a POSIX signal")
def test_it_prints_its_address_serves_the_formula_and_stops_quietly():
    command = [sys.executable, "-m", "autograd_lite", "play", "f = k·k", "k=[7, 8]", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A job in the background, as this test run may be, ignores Ctrl+C and hands that down.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=heed_ctrl_c, **pipes) as process:
        try:
            port = re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1]
            connection = HTTPConnection("127.0.0.1", int(port), timeout=20)
            connection.request("GET", "/")
            page = connection.getresponse().read().decode()
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=20)[1], process.returncode) == ("", 0)
        finally:
            process.kill()
    assert '"formula":"f = k·k","values":{"k":[7.0,8.0]}' in page


def test_a_formula_may_come_from_a_file_and_needs_no_values(tmp_path):
    (tmp_path / "net.txt").write_text("z = W x\nL = sum(z)\n", "utf-8")
    assert main(["play", "-f", str(tmp_path / "net.txt"), "-o", str(tmp_path / "net.html")]) == 0
    assert r'"formula":"z = W x\nL = sum(z)"' in (tmp_path / "net.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["x + * y", "-o", "p.html"], "▶"),
        (["W x", "W=[1 2; 3 4]", "x=[1, 2, 3]", "-o", "p.html"], "2×2"),
        (["x y", "z=1", "-o", "p.html"], "z has a value"),
        (["x y", "x=abc", "-o", "p.html"], "value of x"),
        (["-o", "p.svg"], ".html"),
        (["--runtime", "."], "add -o"),
        (["--runtime", ".", "-o", "p.html"], "npm install pyodide@"),
        (["--port", "1234", "-o", "p.html"], "no server"),
        (["--port", "99999"], "cannot use port 99999"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(
    arguments, words, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert main(["play", *arguments]) == 1
    assert words in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_port_that_is_taken_is_named(capsys):
    with Server("") as first:
        port = str(first.server_address[1])
        assert main(["play", "--port", port, "--no-browser"]) == 1
    assert f"cannot use port {port}" in capsys.readouterr().err
