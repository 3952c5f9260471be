"""Uses the playground as a student does, through its visible controls. The benchmark shares it."""

import threading
from contextlib import contextmanager

from autograd_lite.playground.runtime import CDN, VERSIONS
from tests.browsers import node_module, settle


@contextmanager
def running(server):
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        yield server
        server.shutdown()


def stand_in_for_cdn():
    """A route that answers for the CDN from node_modules, and for no other host or version."""
    folders = {f"{CDN}/npm/{name}@{VERSIONS[name]}/": node_module(name) for name in VERSIONS}

    def answer(route):
        for start, folder in folders.items():
            if route.request.url.startswith(start):
                path = folder / route.request.url.removeprefix(start)
                return route.fulfill(path=path, headers={"Access-Control-Allow-Origin": "*"})
        return route.abort()

    return answer


class Student:
    def __init__(self, page):
        self.page = page

    def field(self, name):
        return self.page.get_by_label(name, exact=True)

    def text(self, element_id):
        return self.page.locator(f"#{element_id}").text_content()

    def click(self, name, times=1):
        for _ in range(times):
            self.page.get_by_role("button", name=name, exact=True).click()
        settle(self.page)

    def fill(self, name, text):
        self.field(name).fill(text)
        self.field(name).blur()
        settle(self.page)

    def choose(self, title):
        self.click("Examples")
        self.click(title)

    def drag(self, name, pixels):
        self.field(name).hover()
        box = self.field(name).bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.down()
        self.page.mouse.move(x + pixels, y, steps=8)
        self.page.mouse.up()
        settle(self.page)
