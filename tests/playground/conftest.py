import pytest

from autograd_lite.playground.examples import DNN
from autograd_lite.playground.page import served_page
from autograd_lite.playground.server import Server
from tests.playground.driver import running


@pytest.fixture(scope="module")
def server():
    with running(Server(served_page(DNN))) as server:
        yield server
