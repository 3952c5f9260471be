"""Firefox and WebKit, each driven through what Debian installs with it."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

from tests.browsers import find_program, python_module, running, until


class Firefox:
    """Speaks Marionette, Firefox's own protocol, because Debian has no geckodriver."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None
        return result

    def get(self, address):
        self.send("SetWindowRect", width=1366, height=850)
        self.send("Navigate", url=address)

    def refresh(self):
        self.send("Refresh")

    def execute_script(self, script):
        return self.send("ExecuteScript", script=script, args=[])["value"]

    def execute(self, _, parameters):
        self.send("PerformActions", **parameters)


@contextmanager
def firefox(folder):
    program = find_program("firefox-esr", "firefox")
    (folder / "user.js").write_text('user_pref("marionette.port", 0);')
    port = folder / "MarionetteActivePort"
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", folder]
    with running(*command, stdout=subprocess.DEVNULL):
        address = ("127.0.0.1", int(until(lambda: port.exists() and port.read_text())))
        with socket.create_connection(address, 90) as link, link.makefile("rwb") as stream:
            yield Firefox(stream)


@contextmanager
def webkit(_):
    # Selenium looks for no download when it is told where the driver is.
    driver, screen = find_program("WebKitWebDriver"), find_program("Xvfb")
    webdriver = python_module("selenium.webdriver")
    options = webdriver.WebKitGTKOptions()
    with running(screen, "-displayfd", "1", "-nolisten", "tcp", stdout=subprocess.PIPE) as server:
        display = {"DISPLAY": f":{server.stdout.readline().decode().strip()}"}
        service = webdriver.WebKitGTKService(driver, env=os.environ | display)
        with webdriver.WebKitGTK(options, service) as browser:
            browser.set_window_size(1280, 800)
            yield browser


def perform(browser, kind, *actions):
    browser.execute("actions", {"actions": [{"type": kind, "id": kind, "actions": actions}]})


def press(browser, key):
    perform(browser, "key", {"type": "keyDown", "value": key}, {"type": "keyUp", "value": key})


def click(browser, selector):
    # WebKit's driver can come back from opening a large page before the page has loaded.
    place = f"document.querySelector({selector!r})?.getBoundingClientRect().toJSON()"
    box = until(
        lambda: browser.execute_script(f"return document.readyState === 'complete' && {place}")
    )
    middle = {"x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
    clicks = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
    perform(browser, "pointer", {"type": "pointerMove", **middle}, *clicks)
