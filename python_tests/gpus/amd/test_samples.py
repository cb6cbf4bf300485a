"""Real gpu_metrics and fdinfo files, against the figures recorded beside them."""

import re

import pynvml as n
import pytest

from testbed import GIB, KIB, MIB
from testbed.recorded import shared
from testbed.run import code

SAMPLES = shared("samples")
METRICS = re.findall(
    r"`(\S*v(\d)_\S+\.bin)` \| . \| (\d+) \| (\d+) \| (\d+) \|", (SAMPLES / "ORIGIN.md").read_text()
)


def with_only_metrics(radeon, name):
    radeon.set(gpu_metrics=(SAMPLES / "gpu_metrics" / name).read_bytes(), gpu_busy_percent=None)
    radeon.set_hwmon(temp1_input=None, temp2_input=None, power1_average=None)


def test_the_table_was_read():
    assert len(METRICS) == 10


@pytest.mark.parametrize("name, major, degrees, busy, watts", METRICS)
def test_gpu_metrics(radeon, gpus, name, major, degrees, busy, watts):
    with_only_metrics(radeon, name)
    (gpu,) = gpus()
    assert n.nvmlDeviceGetTemperatureV(gpu, 0) == int(degrees) // (1 if major == "1" else 100)
    if major == "1":
        assert n.nvmlDeviceGetUtilizationRates(gpu).gpu == int(busy)
        assert n.nvmlDeviceGetPowerUsage(gpu) == int(watts) * 1000
        # None of them was throttled, though two RDNA 3 cards set the hotspot bit.
        assert n.nvmlDeviceGetCurrentClocksEventReasons(gpu) == int(busy == "0")
    else:  # An APU's table does not settle the unit.
        assert code(n.nvmlDeviceGetPowerUsage, gpu) == n.NVML_ERROR_NOT_SUPPORTED


def test_invalid_gpu_metrics(radeon, gpus):
    with_only_metrics(radeon, "invalid-mangohud.bin")
    assert code(n.nvmlDeviceGetTemperatureV, gpus()[0], 0) == n.NVML_ERROR_NOT_SUPPORTED


@pytest.mark.parametrize(
    "name, vram, kibibytes",
    [
        ("amdgpu-early", 32 * GIB, 2068),
        ("amdgpu-no-engines", 32 * GIB, 76),
        ("amdgpu-common-keys", 32 * GIB, 44564),
        ("amdgpu-apu-llm-excerpt", 512 * MIB, 25258000 + 5348),
    ],
)
def test_fdinfo(machine, gpus, name, vram, kibibytes):
    machine.add_radeon(vram=vram, pool=32 * GIB)
    text = (SAMPLES / f"fdinfo/{name}.txt").read_text() + "drm-client-id:\t1" * ("excerpt" in name)
    npu = ("/dev/accel/accel0", (SAMPLES / "fdinfo/amdxdna-npu-excerpt.txt").read_text())
    machine.add_process(20, "program", {4: ("/dev/dri/renderD128", text), 5: npu})
    (process,) = n.nvmlDeviceGetGraphicsRunningProcesses(gpus()[0])
    assert process.usedGpuMemory == kibibytes * KIB
