"""What the tests of every page share: screen sizes, and measurements of what a student sees."""

import importlib.util
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

PROJECTOR = {"viewport": {"width": 1920, "height": 1080}}
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
NOTEBOOK = {"viewport": {"width": 850, "height": 560}}  # an output's frame, on that laptop
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def lacking(what):
    """Skip a test for want of something, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def find_program(*names):
    """The path of a program that a test needs."""
    for name in names:
        if path := shutil.which(name):
            return path
    return lacking(f"{names[0]} is not on PATH")


def python_module(name):
    """A module that drives a browser, or that a browser is to show."""
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        lacking(f"{name} is not installed")
    return importlib.import_module(name)


def node_module(name):
    """The folder of a package from package.json."""
    folder = Path(__file__).parents[1] / "node_modules" / name
    return folder if folder.is_dir() else lacking(f"{name} is missing: run npm install")


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "the browser did not get there"
        time.sleep(0.05)
    return result


@contextmanager
def running(*command, **options):
    """Runs a program, and afterwards ends it and whatever it has started."""
    options |= {"stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            if os.name == "posix":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def settle(page):
    """Wait until the page has its answers from Python, and has drawn them."""
    page.wait_for_selector("[aria-busy=true]", state="detached")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def smallest_text(page, selector="#picture text"):
    """The size on the screen, in pixels, of the smallest of these texts."""
    return page.eval_on_selector_all(
        selector,
        """(texts) => Math.min(...texts.filter((text) => text.textContent.trim()).map((text) =>
            parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM?.().a ?? 1)))""",
    )


def clipped(page, selector="math, button, select, input, h1, h2, p"):
    """The text of each of these that runs off the side of the screen or of a box around it."""
    return page.eval_on_selector_all(
        selector,
        """(all) => all.filter((element) => {
            if (!element.checkVisibility({ visibilityProperty: true })) return false;
            if (element.closest(".unseen")) return false;
            const { left, right } = element.getBoundingClientRect();
            for (let box = element.parentElement; box; box = box.parentElement) {
                const clips = !box.parentElement || getComputedStyle(box).overflowX !== "visible";
                const edges = box.getBoundingClientRect();
                if (clips && (left < edges.left - 1 || right > edges.right + 1)) return true;
            }
            return false;
        }).map((element) => element.textContent || element.id)""",
    )


def accessibility_faults(page):
    """What axe-core finds wrong with the page as it stands."""
    page.evaluate((node_module("axe-core") / "axe.min.js").read_text("utf-8"))
    found = page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })")["violations"]
    return [
        f"{fault['id']}: {node['html'][:120]}: {node['failureSummary']}"
        for fault in found
        for node in fault["nodes"]
    ]
