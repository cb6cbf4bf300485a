"""A machine with NVIDIA's driver, whose library is a stand-in compiled from NVIDIA's header."""

import ctypes

import pytest

from testbed import DIST, LIBRARY, nvidia
from testbed.child import in_child
from testbed.machine import write


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    return nvidia.build(tmp_path_factory.mktemp("nvidia"))


@pytest.fixture
def search(monkeypatch):
    """Sets the folders that come after ours in LD_LIBRARY_PATH."""
    return lambda *folders: monkeypatch.setenv(
        "LD_LIBRARY_PATH", ":".join(map(str, [DIST / "lib", *folders]))
    )


@pytest.fixture
def check(machine, stand_in, search):
    """Runs `program(ours, theirs)` in a new process, on a machine with NVIDIA's driver.

    `ours` is our library, and `theirs` gives a variable of the stand-in's.
    """
    write(machine.root, {"dev/nvidiactl": b""})
    search(stand_in.parent)

    def run_program(program, library=stand_in, **variables):
        def theirs(name, kind=ctypes.c_int):
            return kind.in_dll(ctypes.CDLL(str(library)), name)

        wrapper = ["env", *(f"{name}={value}" for name, value in variables.items())]
        in_child(lambda: program(ctypes.CDLL(str(LIBRARY)), theirs), wrapper)

    return run_program
