"""A machine with NVIDIA's driver, whose library is a stand-in compiled from NVIDIA's header."""

import textwrap

import pytest

from testbed import DIST, LIBRARY, REPO, nvidia
from testbed.machine import write
from testbed.run import python

PRELUDE = """
import ctypes, os
from testbed.run import code
ours = ctypes.CDLL({ours!r})
theirs = lambda name, kind=ctypes.c_int: kind.in_dll(ctypes.CDLL({theirs!r}), name)
gpu = n.nvmlDeviceGetHandleByIndex
address = lambda handle: ctypes.cast(handle, ctypes.c_void_p).value
names = lambda: [n.nvmlDeviceGetName(gpu(i)) for i in range(n.nvmlDeviceGetCount())]
CARDS, RADEON = ["Stand-in 0", "Stand-in 1"], "AMD Radeon RX 7900 XTX"
"""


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
def check(machine, stand_in, search, monkeypatch):
    """Runs assertions on a machine with NVIDIA's driver. Nothing may be printed."""
    write(machine.root, {"dev/nvidiactl": b""})
    search(stand_in.parent)
    monkeypatch.setenv("PYTHONPATH", str(REPO / "python_tests"))
    monkeypatch.setenv("PYTHONWARNINGS", "ignore")

    def run_script(script, library=stand_in, **variables):
        prelude = PRELUDE.format(ours=str(LIBRARY), theirs=str(library))
        wrapper = ["env", *(f"{name}={value}" for name, value in variables.items())]
        result = python(prelude + textwrap.dedent(script), wrapper)
        assert (result.stdout, result.stderr) == ("", "")

    return run_script
