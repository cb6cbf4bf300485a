"""Real clients beside the wheel, on stand-ins for an RX 7900 XTX and an integrated Radeon.

The figures are those of testbed/wddm. As in HIP, the integrated GPU is first, and has its own 485 MiB
and three quarters of the 16,012 MiB that it may share.
"""

import json
import re

import pytest

from testbed import GIB, MIB, wddm
from testbed.windows_wheel import Environment

INTEGRATED, XTX = "AMD Radeon(TM) Graphics", "AMD Radeon RX 7900 XTX"


@pytest.fixture(scope="session")
def dlls(tmp_path_factory):
    return wddm.build_dlls(tmp_path_factory.mktemp("dlls"))


@pytest.fixture
def environment(wine):
    return Environment.shared(wine)


@pytest.fixture
def radeons(wine, dlls, tmp_path):
    """The variables with which a program sees them."""
    return wddm.install(wine, dlls, wddm.Scene(tmp_path / "scene", wddm.radeons()))


def test_pynvml(environment, radeons):
    script = """
import json, pynvml as n
n.nvmlInit()
print(json.dumps([
    [
        n.nvmlDeviceGetName(gpu),
        n.nvmlDeviceGetPciInfo(gpu).bus,
        n.nvmlDeviceGetMemoryInfo(gpu).total,
        n.nvmlDeviceGetMemoryInfo(gpu).used,
        n.nvmlDeviceGetTemperature(gpu, n.NVML_TEMPERATURE_GPU),
        n.nvmlDeviceGetPowerUsage(gpu),
        n.nvmlDeviceGetMaxClockInfo(gpu, n.NVML_CLOCK_GRAPHICS),
    ]
    for gpu in map(n.nvmlDeviceGetHandleByIndex, range(n.nvmlDeviceGetCount()))
]))
"""
    integrated = [INTEGRATED, 18, 12_494 * MIB, 441 * MIB, 44, 21_000, 2200]
    xtx = [XTX, 3, 24_560 * MIB, 6 * GIB, 57, 238_000, 2526]
    assert json.loads(environment.output("-c", script, env=radeons)) == [integrated, xtx]
    # The usual way to keep ZLUDA off an integrated GPU.
    one = {**radeons, "HIP_VISIBLE_DEVICES": 1}
    assert json.loads(environment.output("-c", script, env=one)) == [xtx]


def test_nvitop(environment, radeons):
    table = " ".join(environment.output("-m", "nvitop", "-1", "-U", env=radeons).split())
    assert re.search(r"\| 0 \S*.*Graphics WDDM \| 00000000:12:00.0", table)
    assert re.search(r"\| N/A 44C \S+ 21W / \S+ \| 441.0MiB / 12494MiB \| 0% ", table)
    assert re.search(r"\| 1 \S*.*7900 XTX WDDM \| 00000000:03:00.0", table)
    assert re.search(r"\| 24% 57C \S+ 238W / \S+ \| 6144MiB / 23.98GiB \| 62% ", table)


def test_gpustat_puts_a_process_on_its_gpu(environment, wine, dlls, tmp_path):
    # gpustat leaves out a process that does not exist.
    script = "import os; print(os.getpid(), flush=True); input()"
    pid = int(wine.start(environment.python, "-c", script).stdout.readline())
    adapters = wddm.radeons()
    adapters[0].processes = []
    adapters[1].processes = [wddm.Process(pid, 5 * GIB, 64 * MIB, {2: 60})]
    variables = wddm.install(wine, dlls, wddm.Scene(tmp_path / "scene", adapters))

    gpus = json.loads(environment.output("-m", "gpustat", "--json", env=variables))["gpus"]
    keys = "name temperature.gpu fan.speed utilization.gpu power.draw memory.used memory.total"
    assert [[gpu[key] for key in keys.split()] for gpu in gpus] == [
        [INTEGRATED, 44, None, 0, 21, 441, 12_494],
        [XTX, 57, 24, 62, 238, 6144, 24_560],
    ]
    assert [
        (gpu["index"], process["pid"], process["command"], process["gpu_memory_usage"])
        for gpu in gpus
        for process in gpu["processes"]
    ] == [(1, pid, "python.exe", 5120)]


def test_gputil_finds_nvidia_smi_with_or_without_omnivml_run(environment, wine, radeons):
    script = """
import json, warnings
warnings.simplefilter("ignore")
import GPUtil
gpus = GPUtil.getGPUs()
print(json.dumps([[g.name, g.load, g.memoryUsed, g.memoryTotal, g.temperature] for g in gpus]))
"""
    activated = {**radeons, "WINEPATH": environment.root / "Scripts"}
    expected = [[INTEGRATED, 0, 441, 12_494, 44], [XTX, 0.62, 6144, 24_560, 57]]
    assert json.loads(environment.output("-c", script, env=activated)) == expected
    under = [environment.root / "Scripts/omnivml.exe", "run", "--", environment.python]
    assert json.loads(wine.run(*under, "-c", script, env=activated).stdout) == expected
