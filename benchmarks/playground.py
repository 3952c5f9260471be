"""How long a student waits in the playground, from a key to the painted answer, in Chromium."""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from autograd_lite.playground.examples import DNN, GALLERY
from autograd_lite.playground.page import served_page, standalone_page
from autograd_lite.playground.server import Server
from benchmarks.harness import print_table, show_time
from tests.browsers import CHROMIUM_FLAGS, LAPTOP, find_program
from tests.playground.driver import Student, running, stand_in_for_cdn

ROUNDS = 9
# The page's script, which puts the picture up, has run by the time that the document is loaded.
FIRST_PICTURE = """async () => {
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    if (!document.querySelector("#picture svg")) throw new Error("there is no picture yet");
    const loaded = performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd;
    const painted = performance.getEntriesByType("paint").map((entry) => entry.startTime);
    return Math.max(loaded, ...painted) / 1000;
}"""
TYPE_AND_WAIT = """async (box, text) => {
    const editor = document.getElementById("editor");
    const answered = new Promise((done) => new MutationObserver((_, observer) => {
        if (editor.ariaBusy === "false") done(observer.disconnect());
    }).observe(editor, { attributeFilter: ["aria-busy"] }));
    const start = performance.now();
    box.value = text;
    box.dispatchEvent(new Event("input"));
    await answered;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - start) / 1000;
}"""


def median_wait(student, name, texts):
    box = student.field(name)
    box.focus()
    waits = []
    for text in texts:
        waits.append(box.evaluate(TYPE_AND_WAIT, text))
        if mistake := student.text("mistake"):
            raise SystemExit(f"{text}: {mistake}")
    return statistics.median(waits)


def measure(browser, address):
    page = browser.new_page(**LAPTOP)
    if address.startswith("file:"):  # a route would hold up each request to the server too
        page.route("https://**/*", stand_in_for_cdn())
    page.goto(address)
    times = {"The first picture": page.evaluate(FIRST_PICTURE)}
    page.wait_for_selector("#python-status:empty", state="attached", timeout=120_000)
    times["Python is ready"] = page.evaluate("performance.now() / 1000")
    student = Student(page)

    def change_numbers():
        cell = page.locator(".cells input").first.get_attribute("aria-label")
        return median_wait(student, cell, [f"0.{k}1" for k in range(ROUNDS)])

    for level in ("Lines", "Neurons", "Operations"):
        student.click(level)
        times[f"A changed number: the DNN's {level.lower()}"] = change_numbers()
    numbers, formulas = {}, {}
    for example in GALLERY:
        student.choose(example.title)
        numbers[example.title] = change_numbers()
        # Each is a picture that has not been laid out before.
        edits = [f"{example.formula} + k{k}" for k in range(ROUNDS)]
        formulas[example.title] = median_wait(student, "Formula", edits)
    page.close()
    return times | {
        "A changed number: the slowest example": max(numbers.values()),
        "A new formula: the DNN": formulas[DNN.title],
        "A new formula: the slowest example": max(formulas.values()),
    }


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        path = find_program("chromium", "chromium-browser", "google-chrome")
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        with running(Server(served_page(DNN))) as server:
            served = measure(browser, server.address)
        file = Path(folder, "playground.html")
        file.write_text(standalone_page(DNN), "utf-8")
        alone = measure(browser, file.as_uri())
        browser.close()
    rows = [[work, show_time(served[work]), show_time(alone[work])] for work in served]
    print_table("The playground", ["Wait for", "On the server", "Under Pyodide"], rows)


if __name__ == "__main__":
    main()
