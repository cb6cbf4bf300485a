"""Figures that the card cannot have. Each is refused or replaced, and spoils no other."""

import time

import pynvml as n
import pytest

from testbed import GIB
from testbed.machine import write
from testbed.vendors import add_intel

H, FREQ = "hwmon/hwmon2/", "tile0/gt0/freq0/"
FILES = {
    H + "temp2_input": 61_000,
    H + "temp2_crit": 100_000,
    H + "temp2_emergency": 125_000,
    H + "power1_max": 150_000_000,
    H + "power1_cap": 190_000_000,
    H + "power1_rated_max": 180_000_000,
    FREQ + "act_freq": 2000,
}
READINGS = {
    "temperature": (61, n.nvmlDeviceGetTemperature, 0),
    "slowdown": (100, n.nvmlDeviceGetTemperatureThreshold, n.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN),
    "limit": (150_000, n.nvmlDeviceGetPowerManagementLimit),
    "default": (180_000, n.nvmlDeviceGetPowerManagementDefaultLimit),
    "clock": (2000, n.nvmlDeviceGetClockInfo, 0),
    "highest": (2450, n.nvmlDeviceGetMaxClockInfo, 0),
}


def answer(call, *arguments):
    try:
        return call(*arguments)
    except n.NVMLError_NotSupported:
        return None


@pytest.mark.parametrize(
    ("file", "value", "changed"),
    [
        (H + "temp2_input", 0, {"temperature": None}),
        (H + "temp2_input", 140_000, {"temperature": None}),
        (H + "temp2_input", 110_000, {"temperature": 110}),
        (H + "temp2_crit", 1000, {"slowdown": None}),
        (H + "temp2_emergency", 1000, {}),
        (H + "power1_max", 125_000, {"limit": 190_000}),
        (H + "power1_max", 1_023_000_000, {"limit": 190_000}),
        (H + "power1_rated_max", 2_047_000_000, {"default": None}),
        # A ratio of nine bits, all ones, in steps of 50/3 MHz; and one of eight in steps of 50.
        (FREQ + "act_freq", 8517, {"clock": None}),
        (FREQ + "act_freq", 4000, {"clock": None}),
        (FREQ + "rp0_freq", 12750, {"highest": None}),
        (FREQ + "rp0_freq", 0, {"highest": None}),
        (FREQ + "rp0_freq", 100, {"highest": None}),
        (FREQ + "rpn_freq", 12750, {}),
    ],
)
def test_sensors(machine, gpus, file, value, changed):
    write(add_intel(machine, "xe").card.dir, FILES | {file: value})
    [gpu] = gpus()
    seen = {name: answer(call, gpu, *rest) for name, (_, call, *rest) in READINGS.items()}
    assert seen == {name: row[0] for name, row in READINGS.items()} | changed


def test_power_far_above_the_limit(arc, gpus):
    arc.card.set_hwmon(power1_max=55_000_000, energy1_input=7_000_000)
    [gpu] = gpus()
    n.nvmlDeviceGetPowerUsage(gpu)
    # About 3 kW, and still above 300 W if a busy machine takes five seconds over it.
    time.sleep(0.5)
    arc.card.set_hwmon(energy1_input=1_607_000_000)
    assert answer(n.nvmlDeviceGetPowerUsage, gpu) is None


def test_a_process_that_holds_more_than_the_card_has(arc, gpus):
    arc.add_client(50, device=2**64 - 65536, compute=5)
    arc.add_client(51, device=GIB, compute=5)
    [gpu] = gpus()
    assert [it.usedGpuMemory for it in n.nvmlDeviceGetComputeRunningProcesses(gpu)] == [None, GIB]
    assert n.nvmlDeviceGetMemoryInfo(gpu).used == GIB


def test_a_fan_that_would_fly_apart(arc, gpus):
    arc.card.set_hwmon(fan1_input=15_000, fan2_input=900)
    [gpu] = gpus()
    assert answer(n.nvmlDeviceGetFanSpeedRPM, gpu) is None
