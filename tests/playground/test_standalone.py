"""The page that a teacher uploads: what it holds, what it fetches, and what it does without."""

import base64
import io
import json
import re
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from autograd_lite.cli import main
from autograd_lite.playground.runtime import RUNTIME_NAME, VERSIONS, packed_package
from tests.browsers import node_module, settle, until
from tests.other_browsers import click, firefox, press, webkit
from tests.playground.driver import Student, running

TOP = Path(__file__).parents[2]


def test_the_versions_are_those_that_are_tested_and_documented():
    tested = json.loads((TOP / "package.json").read_text("utf-8"))["devDependencies"]
    manual = (TOP / "docs/playground.md").read_text("utf-8")
    for package, version in VERSIONS.items():
        assert tested[package] == version
        assert f"{package}@{version}" in manual


def test_the_page_holds_the_package_and_its_dependencies_with_their_licences():
    names = zipfile.ZipFile(io.BytesIO(base64.b64decode(packed_package()))).namelist()
    project = tomllib.loads((TOP / "pyproject.toml").read_text("utf-8"))["project"]
    needed = {re.match(r"\w+", line)[0] for line in project["dependencies"]}
    for package in needed - {"pygraphviz", "tqdm"}:  # the page draws itself, and never calls fit
        assert f"{package}/__init__.py" in names
        assert any(name.startswith(f"{package}-") and "LICEN" in name for name in names)
    assert "autograd_lite/stepper/page/stepper.js" in names


@pytest.fixture(scope="module")
def uploaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    runtime = str(node_module("pyodide").parent)
    arguments = ["f = x y", "x=2", "y=3", "-o", str(folder / "index.html"), "--runtime", runtime]
    assert main(["play", *arguments]) == 0
    assert {file.name for file in folder.iterdir()} == {"index.html", RUNTIME_NAME}
    return folder


@pytest.mark.parametrize("where", ["on a site", "on a disk"])
def test_with_its_runtime_the_page_asks_no_other_host(uploaded, visit, where):
    handler = partial(SimpleHTTPRequestHandler, directory=uploaded)
    with running(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as site:
        address = f"http://127.0.0.1:{site.server_port}/"
        page = visit(address if where == "on a site" else (uploaded / "index.html").as_uri())
        page.set_default_timeout(90_000)
        student = Student(page)
        student.fill("Formula", "f = x y + x^3")
        assert student.text("mistake") == ""
        assert "14" in student.text("picture")


def test_a_worker_that_falls_silent_is_replaced(uploaded, visit):
    page = visit((uploaded / "index.html").as_uri())
    page.set_default_timeout(90_000)
    student = Student(page)
    student.fill("Formula", "f = x + y")
    # The next request is lost, and the page's patience ends at once.
    page.evaluate("""() => {
        const [post, wait] = [Worker.prototype.postMessage, setTimeout];
        Worker.prototype.postMessage = () => {
            [Worker.prototype.postMessage, window.setTimeout] = [post, wait];
        };
        window.setTimeout = (job, delay) => wait(job, delay >= 20000 ? 0 : delay);
    }""")
    student.fill("Formula", "f = x - y")
    assert "took too long" in student.text("mistake")
    student.fill("Formula", "f = x y + x^3")
    assert student.text("mistake") == ""
    assert "14" in student.text("picture")


@pytest.mark.parametrize(
    "cdn",
    [
        lambda route: route.abort(),
        lambda route: route.fulfill(status=404),
        lambda route: route.fulfill(body="<h1>Sign in to the school's network</h1>"),
        lambda route: None,
    ],
    ids=["blocked", "missing", "replaced", "slow"],
)
def test_without_the_cdn_it_says_so_and_the_example_still_steps(browser, tmp_path, cdn, request):
    assert main(["play", "-o", str(tmp_path / "page.html")]) == 0
    with browser.new_context() as context:
        context.route("https://**/*", cdn)
        page = context.new_page()
        page.goto((tmp_path / "page.html").as_uri())
        words = "is starting" if "slow" in request.node.name else "could not be loaded"
        page.locator("#python-status", has_text=words).wait_for()
        student = Student(page)
        student.click("Next", 3)
        page.reload()
        settle(page)
        assert "Backward 3 of" in student.text("title")
        student.click("Next")
        assert "Backward 4 of" in student.text("title")


def test_a_page_that_has_lost_its_runtime_names_the_file(uploaded, browser, tmp_path):
    (tmp_path / "page.html").write_bytes((uploaded / "index.html").read_bytes())
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "page.html").as_uri())
        assert RUNTIME_NAME in page.locator("#python-status.bad").text_content()


@pytest.mark.parametrize("start", [firefox, webkit])
def test_it_runs_in_other_browsers(uploaded, start, tmp_path):
    with start(tmp_path) as browser:

        def shows(element_id, text):
            script = f"return document.getElementById({element_id!r}).textContent"
            return text in browser.execute_script(script)

        browser.get((uploaded / "index.html").as_uri())
        click(browser, "#one-step")
        until(lambda: shows("progress", "Loss 6 → 4.76") or shows("python-status", "could not"))
        assert shows("picture", "4.76")
        click(browser, ".cells input")
        press(browser, "5")
        until(lambda: shows("picture", "14"))
