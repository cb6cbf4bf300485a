import shutil
import textwrap
from pathlib import Path

import pynvml
import pytest

from testbed import wddm
from testbed.wddm.hosts import Windows
from testbed.windows_wheel import Environment
from testbed.wine import NVML, Wine, booted, compile_c, windows_path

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


@pytest.fixture
def scene(tmp_path):
    return wddm.Scene(tmp_path / "scene", wddm.radeons())


@pytest.fixture
def radeons(wine, dlls_with_level_zero, scene):
    """The variables with which a program sees the two Radeons of `scene`."""
    return wddm.install(wine, dlls_with_level_zero, scene)


@pytest.fixture
def environment(wine):
    return Environment.shared(wine)


@pytest.fixture(scope="session")
def rocm(tmp_path_factory):
    """A folder of packages with the stand-in for AMD's PyTorch."""
    site = tmp_path_factory.mktemp("rocm") / "site-packages"
    shutil.copytree(Path(__file__).with_name("rocm"), site)
    (site / "_rocm_sdk_core/bin").mkdir(parents=True)
    compile_c(site / "amdhip64.c", site / "_rocm_sdk_core/bin/amdhip64_7.dll")
    return site


@pytest.fixture
def beside_rocm(environment, wine, rocm):
    wine.place(windows_path(rocm), environment.site / "rocm.pth")
    return environment
