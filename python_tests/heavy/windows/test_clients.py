"""Real clients beside the wheel and AMD's PyTorch, on a desktop Ryzen with an RX 7900 XTX.

The figures are those of testbed/wddm. Jobs run on the card, so the Ryzen's GPU is listed only on request.
"""

import csv
import json
import re

import pytest

from testbed import GIB, MIB, REPO, wddm
from testbed.windows_wheel import CLIENTS, eventually
from testbed.wine import OMNIVML, PYTHON

INTEGRATED, XTX = "AMD Radeon(TM) Graphics", "AMD Radeon RX 7900 XTX"
# A first reading covers a short time, so it is less exact.
LOAD = pytest.approx(60, abs=5)
WANDB = """
import json, time, wandb
settings = wandb.Settings(x_stats_sampling_interval=0.2, x_stats_buffer_size=100)
with wandb.init(settings=settings) as run:
    deadline = time.monotonic() + 60
    while "gpu.0.temp" not in run._system_metrics and time.monotonic() < deadline:
        time.sleep(0.1)
    print(json.dumps({name: samples[-1][1] for name, samples in run._system_metrics.items()}))
"""


@pytest.mark.parametrize("binding", ["import pynvml as n", "from py3nvml import py3nvml as n"])
def test_the_bindings(beside_rocm, radeons, binding):
    script = f"""
import json, torch
{binding}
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
    xtx = [XTX, 3, 24_560 * MIB, 6 * GIB, 57, 238_000, 2526]
    assert json.loads(beside_rocm.output("-c", script, env=radeons)) == [xtx]


def test_nvitop(beside_rocm, radeons):
    def rows():
        table = beside_rocm.output("-m", "nvitop", "-1", "-U", env=radeons)
        cells = r"(\d) .*?(\w+) +WDDM +\| (\S+).*\n\| *(\S+) +(\S+) +\S+ +(\S+) / .*?\| +(\S+ / \S+) \| +(\d+)%"
        return [(" ".join(row), int(load)) for *row, load in re.findall(cells, table)]

    eventually(rows, [("0 XTX 00000000:03:00.0 24% 57C 238W 6144MiB / 23.98GiB", LOAD)])


def test_gpustat_puts_a_process_on_its_gpu(beside_rocm, wine, scene, radeons):
    # gpustat leaves out a process that does not exist.
    script = "import os; print(os.getpid(), flush=True); input()"
    pid = int(wine.start(beside_rocm.python, "-c", script).stdout.readline())
    scene.adapters[0].processes = []
    scene.adapters[1].processes = [wddm.Process(pid, 5 * GIB, 64 * MIB, {2: 60})]
    scene.save()
    both = {**radeons, "OMNIVML_DEVICES": "all"}

    def shown():
        gpus = json.loads(beside_rocm.output("-m", "gpustat", "--json", env=both))["gpus"]
        keys = "name temperature.gpu fan.speed utilization.gpu power.draw memory.used memory.total"
        return [
            [gpu[key] for key in keys.split()]
            + [(it["pid"], it["command"], it["gpu_memory_usage"]) for it in gpu["processes"]]
            for gpu in gpus
        ]

    xtx = [XTX, 57, 24, LOAD, 238, 6144, 24_560, (pid, "python.exe", 5120)]
    eventually(shown, [xtx, [INTEGRATED, 44, None, 0, 21, 441, 12_494]])


def test_gputil_finds_nvidia_smi_with_or_without_omnivml_run(beside_rocm, wine, radeons):
    script = """
import json, torch, GPUtil
gpus = GPUtil.getGPUs()
print(json.dumps([[g.name, g.load * 100, g.memoryUsed, g.memoryTotal, g.temperature] for g in gpus]))
"""
    activated = {**radeons, "WINEPATH": beside_rocm.root / "Scripts"}

    def shown(*launcher):
        command = [*launcher, beside_rocm.python, "-c", script]
        return json.loads(wine.run(*command, env=activated).stdout)

    expected = [[XTX, LOAD, 6144, 24_560, 57]]
    eventually(shown, expected)
    eventually(lambda: shown(beside_rocm.root / "Scripts/omnivml.exe", "run", "--"), expected)


def test_codecarbon_adds_up_the_energy(beside_rocm, wine, radeons, tmp_path):
    script = """
import time, torch, codecarbon
from unittest.mock import patch
# Under Wine, these two looks at the CPU hang.
patch("cpuinfo.get_cpu_info", return_value={}).start()
patch("codecarbon.core.util._windows_get_physical_sockets", return_value=1).start()
start = time.monotonic()
with codecarbon.OfflineEmissionsTracker(country_iso_code="FRA", force_cpu_power=10):
    time.sleep(3)
print(time.monotonic() - start)
"""
    seconds = float(wine.run(beside_rocm.python, "-c", script, env=radeons, cwd=tmp_path).stdout)
    (row,) = csv.DictReader((tmp_path / "emissions.csv").read_text().splitlines())
    assert row["gpu_model"] == f"1 x {XTX}"
    joules = float(row["gpu_energy"]) * 3.6e6
    assert 238 * 3 * 0.99 <= joules <= 238 * seconds * 1.01


@pytest.mark.parametrize("way", ["wheel", "run"])
def test_wandbs_own_program_finds_the_library(beside_rocm, wine, radeons, tmp_path, way):
    variables = {**radeons, "WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    python = [beside_rocm.python]
    if way == "run":
        python, variables["PYTHONPATH"] = [OMNIVML, "run", "--", PYTHON], CLIENTS
    metrics = json.loads(wine.run(*python, "-c", WANDB, env=variables, cwd=tmp_path).stdout)
    names = ["temp", "powerWatts", "fanSpeed", "memoryAllocatedBytes"]
    assert [metrics.get(f"gpu.0.{name}") for name in names] == [57, 238, 24, 6 * GIB]


def test_other_packages_see_the_machine_as_without_the_wheel(beside_rocm, wine, radeons):
    """Even after a monitor. whichllm asks NVML and then nvidia-smi, and accelerate nvidia-smi."""
    script = """
import ctypes, sys
sys.path.append(sys.argv[1])
import gpustat, probes
print(gpustat.gpu_count(), probes.torch(), probes.whichllm(), probes.accelerate() > 0)
# Compiled code, such as ComfyUI's for paging models, asks for this name.
print(ctypes.windll.kernel32.GetModuleHandleW("nvml.dll") != 0)
"""
    arguments = [script, REPO / "python_tests/heavy/wheel/scripts"]
    without = beside_rocm.words(*arguments, **radeons, OMNIVML_HOOK="off")
    assert without == ["0", "1", "0", "False", "False"]
    assert beside_rocm.words(*arguments, **radeons) == ["1", *without[1:]]
    # This shows that they do ask.
    under = [OMNIVML, "run", "--", beside_rocm.python, "-c", *arguments]
    assert wine.run(*under, env=radeons).stdout.split()[:4] == ["1", "1", "1", "True"]
