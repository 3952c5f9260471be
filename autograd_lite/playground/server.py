"""Serve the playground to a browser on this computer: the page at /, and answers at /answer."""

import contextlib
import os
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from autograd_lite.playground.answers import answer_json

LOOPBACK = "127.0.0.1"
MOST_BYTES = 200_000


class Server(ThreadingTCPServer):
    """Listens on the loopback address alone. With the port 0, the system picks a free one."""

    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # Windows would let two servers share the port

    def __init__(self, page: str, port: int = 0) -> None:
        super().__init__((LOOPBACK, port), _Handler)
        self.page = page
        self.one_at_a_time = threading.Lock()  # Python's warning filters are shared by all threads
        port = self.server_address[1]
        self.address = f"http://{LOOPBACK}:{port}/"
        suffix = "" if port == 80 else f":{port}"
        self.hosts = {LOOPBACK + suffix, "localhost" + suffix}


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self._admit("/"):
            self._send("text/html", self.server.page)

    def do_POST(self) -> None:
        if not self._admit("/answer"):
            return
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif float(length) > MOST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            for _ in range(1000):  # a client that is cut off while it sends never reads why
                if not self.rfile.read(65536):
                    break
        else:
            request = self.rfile.read(int(length))
            with self.server.one_at_a_time:
                reply = answer_json(request)
            self._send("application/json", reply)

    def _admit(self, path: str) -> bool:
        """Another site can make a browser call this server, but cannot forge Host or Origin."""
        host = self.headers.get("Host", "").lower()
        own_origin = f"http://{host}"
        if host not in self.server.hosts or self.headers.get("Origin", own_origin) != own_origin:
            self.send_error(HTTPStatus.FORBIDDEN, explain=f"Open {self.server.address} instead")
            return False
        if self.path.partition("?")[0] != path:
            self.send_error(HTTPStatus.NOT_FOUND)
            return False
        return True

    def _send(self, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet: every key that is typed is a request."""
