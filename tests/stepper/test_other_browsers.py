"""A short visit in Firefox and in WebKit."""

from pathlib import Path

import pytest

import autograd_lite as ag
from tests.browsers import until
from tests.other_browsers import click, firefox, press, webkit
from tests.stepper.graphs import classifier

RIGHT, END = "\ue014", "\ue010"  # WebDriver's names for these keys


@pytest.mark.parametrize("start", [firefox, webkit])
def test_stepping_paths_levels_and_a_reload(start, tmp_path: Path):
    address = ag.Stepper(classifier()).save(tmp_path / "page.html").as_uri()
    with start(tmp_path) as browser:

        def ask(expression):
            return browser.execute_script(f"return {expression}")

        def wait_for(selector, text):
            until(lambda: text in ask(f"document.querySelector({selector!r})?.textContent ?? ''"))

        browser.get(address)
        wait_for("#title", "Before the forward pass")
        click(browser, "#next")
        press(browser, RIGHT)
        wait_for("#title", "Forward 2 of 4")
        press(browser, END)
        wait_for("#picture", "4.76")
        assert "?" not in ask("document.querySelector('#picture').textContent")
        assert ask("document.querySelector('#working mtable').getBoundingClientRect().height") > 40
        assert ask("document.documentElement.scrollHeight <= innerHeight")
        assert ask("document.documentElement.scrollWidth <= innerWidth")
        click(browser, "#picture .slot.target")
        wait_for("#paths-title", "paths from")
        click(browser, "#levels [value=op]")
        wait_for("#levels [aria-pressed=true]", "Operations")
        ask("document.querySelector('#levels').replaceChildren()")
        browser.refresh()
        wait_for("#levels [aria-pressed=true]", "Operations")
