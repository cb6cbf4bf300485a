"""gpu_metrics against amdgpu_top. `--decode-gm` is the decoder of `-gm`, run on a file."""

import re

import pynvml as n
import pytest

from testbed import REPO
from testbed.machine import Machine
from testbed.mi300 import gpu_metrics
from testbed.recorded import shared
from testbed.run import run

ALL_ONES = (0xFFFF, 0xFFFF_FFFF, 0xFFFF_FFFF_FFFF_FFFF)


def decode(path):
    """amdgpu_top's single figures by name, without those that are not provided."""
    printed = run(REPO / "target/amdgpu_top/bin/amdgpu_top", "--decode-gm", path).stdout
    figures = {name: int(value) for name, value in re.findall(r"(\w+): (\d+),", printed)}
    return {name: value for name, value in figures.items() if value not in ALL_ONES}


def field(gpu, number):
    (value,) = n.nvmlDeviceGetFieldValues(gpu, [number])
    return None if value.nvmlReturn else value.value.uiVal


def ours(machine, gpus, table, gfx):
    """Our readings of a GPU that has no other source for them."""
    card = machine.add_radeon(gfx=gfx)
    card.set(gpu_metrics=table, gpu_busy_percent=None, mem_busy_percent=None)
    card.set(current_link_speed=None)
    card.set_hwmon(temp1_input=None, temp2_input=None, temp3_input=None, power1_average=None)
    (gpu,) = gpus()
    readings = {
        "temperature": lambda: n.nvmlDeviceGetTemperatureV(gpu, 0),
        "hotspot": lambda: n.nvmlDeviceGetTemperatureV(gpu, 1),
        "memory": lambda: field(gpu, n.NVML_FI_DEV_MEMORY_TEMP),
        "busy": lambda: n.nvmlDeviceGetUtilizationRates(gpu).gpu,
        "bus": lambda: n.nvmlDeviceGetUtilizationRates(gpu).memory,
        "video": lambda: n.nvmlDeviceGetDecoderUtilization(gpu)[0],
        "watts": lambda: n.nvmlDeviceGetPowerUsage(gpu) // 1000,
        "width": lambda: n.nvmlDeviceGetCurrPcieLinkWidth(gpu),
        "speed": lambda: n.nvmlDeviceGetPcieSpeed(gpu) // 100,
        "replays": lambda: n.nvmlDeviceGetPcieReplayCounter(gpu),
        "capped": lambda: n.nvmlDeviceGetCurrentClocksEventReasons(gpu) & 0x4 != 0,
        "millijoules": lambda: n.nvmlDeviceGetTotalEnergyConsumption(gpu),
    }
    found = {}
    for name, read in readings.items():
        try:
            found[name] = read()
        except n.NVMLError_NotSupported:
            found[name] = None
    return found


def expected(figures):
    """What amdgpu_top's figures come to in NVML's terms."""
    if not figures:
        return dict.fromkeys(["temperature", "busy", "watts", "width", "capped"])
    wanted = {}
    if "indep_throttle_status" in figures:
        wanted["capped"] = figures["indep_throttle_status"] & 0x00FF_00FF != 0
    if figures["format_revision"] > 1:
        # An APU's table does not settle the units of load and power, so we take neither from it.
        return wanted | {"temperature": figures["temperature_gfx"] // 100, "watts": None}
    names = {
        "temperature": "temperature_edge"
        if "temperature_edge" in figures
        else "temperature_hotspot",
        "hotspot": "temperature_hotspot",
        "memory": "temperature_mem",
        "busy": "average_gfx_activity",
        "bus": "average_umc_activity",
        "watts": "curr_socket_power" if "curr_socket_power" in figures else "average_socket_power",
        "width": "pcie_link_width",
        "speed": "pcie_link_speed",
        "replays": "pcie_replay_count_acc",
    }
    if "average_mm_activity" in figures:
        names["video"] = "average_mm_activity"
    return wanted | {reading: figures.get(name) for reading, name in names.items()}


def test_every_sample(gpus, tmp_path, monkeypatch):
    samples = sorted(shared("samples/gpu_metrics").rglob("*.bin"))
    assert len(samples) == 11
    for sample in samples:
        monkeypatch.setenv("OMNIVML_ROOT", str(tmp_path / sample.name))
        found = ours(Machine(tmp_path / sample.name), gpus, sample.read_bytes(), 110000)
        wanted = expected(decode(sample))
        assert {name: found[name] for name in wanted} == wanted, sample.name


@pytest.mark.parametrize("minor", [4, 5])
def test_an_mi300s_table(machine, gpus, tmp_path, minor):
    """There is no sample of these. amdgpu_top knows no later version."""
    table = gpu_metrics(
        minor,
        temperature_hotspot=52,
        temperature_mem=63,
        curr_socket_power=237,
        average_gfx_activity=74,
        average_umc_activity=15,
        energy_accumulator=9000 << 16,
        pcie_link_width=8,
        pcie_link_speed=160,
        pcie_bandwidth_inst=16_384,
        pcie_replay_count_acc=11,
    )
    (tmp_path / "table").write_bytes(table)
    figures = decode(tmp_path / "table")
    wanted = expected(figures) | {
        "millijoules": figures["energy_accumulator"] * 1000 >> 16,
    }
    found = ours(machine, gpus, table, 90402)
    assert {name: found[name] for name in wanted} == wanted
    assert None not in wanted.values()
