import platform

import pytest

from autograd_lite.compiler import programs
from autograd_lite.compiler.backend import native

HOST = native.host()
MACHINES = {"host": HOST}
MACHINES |= {f"{n} lanes": HOST._replace(lanes=n, registers=16) for n in (2, 4) if n < HOST.lanes}
if platform.machine().lower() in ("x86_64", "amd64"):
    MACHINES["no fused multiply-add"] = native.Machine("x86-64", "", lanes=2, registers=16)


def forget_programs():
    for cached in (programs.forward_program, programs.gradient_program, programs.training_program):
        cached.cache_clear()


@pytest.fixture(params=MACHINES)
def machine(request, monkeypatch):
    """Runs a test at this processor's vector width, and at each narrower one."""
    monkeypatch.setattr(native, "host", lambda: MACHINES[request.param])
    forget_programs()
    yield list(MACHINES).index(request.param)
    forget_programs()


@pytest.fixture
def compilations(monkeypatch):
    """A list that gains an entry each time LLVM is run."""
    made = []

    def counted(*args):
        made.append(native.Program(*args))
        return made[-1]

    forget_programs()
    monkeypatch.setattr(programs, "Program", counted)
    return made
