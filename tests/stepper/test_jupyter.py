"""The stepper inside a real JupyterLab, on a laptop's screen."""

import json
import os
import secrets
import sys
from contextlib import suppress

import pytest

from tests.browsers import (
    LAPTOP,
    clipped,
    press,
    python_module,
    running,
    settle,
    smallest_text,
    until,
)

CELL = """import autograd_lite as ag
ag.Stepper(ag.textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 0))"""
OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def address_in(folder):
    """Where the server listens, once it has written all of the file that says so."""
    for file in folder.glob("jpserver-*.json"):
        with suppress(json.JSONDecodeError):
            return json.loads(file.read_text("utf-8"))["url"]
    return None


@pytest.fixture
def lab(browser, tmp_path, pytestconfig):
    """A notebook of two cells, open in a JupyterLab that keeps all its files in `tmp_path`."""
    python_module("jupyterlab")
    nbformat = python_module("nbformat")
    cells = [nbformat.v4.new_code_cell(source) for source in (CELL, "6 * 7")]
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, tmp_path / "lesson.ipynb")
    token, home = secrets.token_hex(), tmp_path / "home"
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    settings = dict.fromkeys(folders, str(home))
    settings |= {"JUPYTER_TOKEN": token, "PYTHONPATH": str(pytestconfig.rootpath)}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", *OFFLINE]
    command += ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    with running(*command, cwd=tmp_path, env=os.environ | settings):
        address = until(lambda: address_in(home))
        page = browser.new_page(**LAPTOP, color_scheme="null")  # which leaves the theme to the lab
        with page.context:
            page.set_default_timeout(120_000)
            page.goto(f"{address}lab/tree/lesson.ipynb?token={token}")
            page.get_by_text("| Idle").wait_for()
            yield page


def stepper_in(lab):
    frame = lab.wait_for_selector("iframe.autograd-lite").content_frame()
    frame.wait_for_selector("#title:not(:empty)")
    return frame


def test_a_lesson_in_jupyterlab(lab, tmp_path):
    lab.click(".jp-CodeCell .cm-content")
    press(lab, "Control+Enter")
    frame = stepper_in(lab)
    assert lab.locator(".jp-OutputArea img:visible").count() == 0

    # The whole frame fits in the pane, and stays legible whatever is open.
    pane = lab.locator(".jp-WindowedPanel-outer").first.bounding_box()
    assert frame.frame_element().bounding_box()["height"] <= pane["height"]
    frame.click("#next")
    press(lab, "End")
    for opener in ["#toggle-table", "#rows button"]:
        frame.click(opener)
        settle(frame)
        assert smallest_text(frame) >= 12
        assert clipped(frame) == []
        assert frame.evaluate("document.documentElement.scrollHeight <= innerHeight")

    # The first Escape closes the paths. Ctrl+S saves the notebook, and takes no step.
    press(lab, "Escape")
    frame.click("#back")
    place = frame.inner_text("#title")
    press(lab, "Control+s")
    until(lambda: b"srcdoc" in (tmp_path / "lesson.ipynb").read_bytes())
    assert frame.inner_text("#title") == place

    # Escape gives the keys back, so the arrow moves to the next cell.
    frame.click("#title")
    press(lab, "Escape")
    lab.wait_for_selector(".jp-Cell:focus")
    press(lab, "ArrowDown")
    lab.wait_for_selector(".jp-Cell.jp-mod-active:has-text('6 * 7')")

    lab.evaluate("jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})")
    until(lambda: frame.evaluate("matchMedia('(prefers-color-scheme: dark)').matches"))

    lab.on("dialog", lambda dialog: dialog.accept())
    lab.reload()
    frame = stepper_in(lab)
    frame.wait_for_selector(f"#title:text-is('{place}')")

    # Shift+Enter runs the cell again, as anywhere else in the notebook.
    lab.get_by_text("| Idle").wait_for()
    frame.click("#next")
    press(lab, "Shift+Enter")
    lab.wait_for_selector(".jp-InputPrompt:text-is('[2]:')")
    assert stepper_in(lab).inner_text("#title") == "Before the forward pass"
