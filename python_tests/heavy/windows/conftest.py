import shutil
import textwrap

import pynvml
import pytest

from testbed import wddm
from testbed.wddm.hosts import Windows
from testbed.wine import NVML, Wine, booted

PRELUDE = """
import ctypes, os, subprocess, sys, time
import pynvml as n

kernel = ctypes.WinDLL("kernel32")

def code(call, *arguments):
    try:
        call(*arguments)
    except n.NVMLError as error:
        return error.value
    return 0

def load():
    n.nvmlLib = n.nvmlLib or ctypes.CDLL(sys.argv[1])

n._LoadNvmlLibrary = load
"""
INIT = "n.nvmlInit()\ngpu = n.nvmlDeviceGetHandleByIndex(0)\n"


@pytest.fixture(scope="session")
def wine_prefix():
    with booted() as prefix:
        yield prefix


@pytest.fixture
def wine(wine_prefix):
    with Wine(wine_prefix) as running:
        yield running


@pytest.fixture
def nvml(wine, tmp_path):
    """Runs a script in which `n` is pynvml on our DLL, by default with one declared GPU, `gpu`."""
    shutil.copy(pynvml.__file__, tmp_path)

    def run(script, init=True, library=NVML, **variables):
        env = {"PYTHONPATH": tmp_path, "OMNIVML_GPUS": "rtx4090", **variables}
        return wine.python(PRELUDE + INIT * init + textwrap.dedent(script), library, env=env)

    return run


@pytest.fixture(scope="session")
def dlls_with_level_zero(tmp_path_factory):
    return wddm.build_dlls(tmp_path_factory.mktemp("dlls"), level_zero=True)


@pytest.fixture
def windows(wine, dlls_with_level_zero, tmp_path):
    host = Windows(tmp_path, wine, dlls_with_level_zero)
    yield host
    host.end()
