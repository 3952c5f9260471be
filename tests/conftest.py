from urllib.parse import urlsplit

import pytest
from hypothesis import settings

from tests.browsers import CHROMIUM_FLAGS, LAPTOP, find_program, python_module, settle

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def program():
    return find_program


@pytest.fixture(scope="session")
def browser():
    path = find_program("chromium", "chromium-browser", "google-chrome")
    with python_module("playwright.sync_api").sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a stepper, a document's text or an address, on a screen from `tests.browsers`.

    Any console message, error or request to another place fails the test.
    """
    pages, complaints = [], []

    def visit(what, screen=LAPTOP, **options):
        address = what if isinstance(what, str) else what.html()
        if not address.startswith(("http:", "file:")):
            file = tmp_path / f"page-{len(pages)}.html"
            file.write_text(address, "utf-8")
            address = file.as_uri()

        def watch(request):
            is_inline = request.url.startswith(("data:", "blob:"))
            if not is_inline and urlsplit(request.url)[:2] != urlsplit(address)[:2]:
                complaints.append(request.url)

        page = browser.new_page(**screen, **options)
        pages.append(page)
        page.set_default_timeout(60_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", watch)
        page.goto(address)
        settle(page)
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []
