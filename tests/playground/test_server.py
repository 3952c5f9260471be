"""The server answers its own page, and nobody else."""

import json
import socket
from http.client import HTTPConnection

import pytest

from autograd_lite.playground.server import MOST_BYTES

REQUEST = json.dumps({"formula": "f = x y", "values": {"x": 2, "y": 3}})


def call(server, method, path, body=None, **headers):
    connection = HTTPConnection(*server.server_address, timeout=20)
    try:
        connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_it_listens_on_the_loopback_address_alone(server):
    assert server.socket.family == socket.AF_INET
    assert server.socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_it_serves_its_page_and_answers_it(server, name):
    host = f"{name}:{server.server_address[1]}"
    assert call(server, "GET", "/?from=a-slide", Host=host) == (200, server.page)
    status, text = call(server, "POST", "/answer", REQUEST, Host=host, Origin=f"http://{host}")
    assert status == 200
    assert [entry["value"] for entry in json.loads(text)["inputs"]] == [2, 3]


@pytest.mark.parametrize("path", ["/README.md", "/../pyproject.toml", "/server.py", "/answer"])
def test_it_serves_no_file(server, path):
    assert call(server, "GET", path)[0] == 404


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test:PORT"},
        {"Host": ""},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:PORT.example.test"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(server, header):
    header = {k: v.replace("PORT", str(server.server_address[1])) for k, v in header.items()}
    assert call(server, "GET", "/", **header)[0] == 403
    assert call(server, "POST", "/answer", REQUEST, **header)[0] == 403


@pytest.mark.parametrize(
    ("length", "status"), [(str(MOST_BYTES + 1), 413), ("9" * 5000, 413), ("-1", 411), ("x", 411)]
)
def test_a_request_of_a_bad_length_is_refused_without_waiting_for_it(server, length, status):
    assert call(server, "POST", "/answer", Content_Length=length)[0] == status


def test_a_client_that_sends_too_much_still_hears_why(server):
    assert call(server, "POST", "/answer", " " * 5_000_000)[0] == 413


@pytest.mark.parametrize(
    "body", [b"", b"\xff\xfe{", b"[]", b"{}", b'{"formula": 3}', b"[" * 90_000]
)
def test_nonsense_gets_an_error_and_the_server_goes_on(server, body):
    assert "cause" in json.loads(call(server, "POST", "/answer", body)[1])["error"]
    assert "scene" in json.loads(call(server, "POST", "/answer", REQUEST)[1])
