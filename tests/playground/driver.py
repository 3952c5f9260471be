"""Uses the playground as a student does, through its visible controls. The benchmark shares it."""

import re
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


def stand_in_for_cdn(route):
    """Answer a request to the CDN from node_modules. Other hosts and versions get nothing."""
    for package, version in VERSIONS.items():
        if name := re.fullmatch(
            re.escape(f"{CDN}/npm/{package}@{version}/") + "(.+)", route.request.url
        ):
            headers = {"Access-Control-Allow-Origin": "*"}
            return route.fulfill(path=node_module(package) / name[1], headers=headers)
    return route.abort()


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
