"""Intel GPUs under both drivers. Load, limits, tiles and the ioctls have files of their own."""

import time

import pynvml as n
import pytest

from testbed import GIB, MIB
from testbed.machine import write
from testbed.run import code
from testbed.vendors import add_intel

UNSUPPORTED = n.NVML_ERROR_NOT_SUPPORTED
WINDOW = 0.11


def processes(gpu):
    lists = n.nvmlDeviceGetComputeRunningProcesses, n.nvmlDeviceGetGraphicsRunningProcesses
    return [[(it.pid, it.usedGpuMemory) for it in call(gpu)] for call in lists]


def test_names(machine, gpus):
    card = add_intel(machine, "xe", 0xE20B).card
    table = (
        "8086  Intel Corporation\n\te20b  Battlemage G21 [Intel Graphics]\n\tfff1  X [Intel Arc Z9]"
    )
    write(machine.root, {"usr/share/misc/pci.ids": table})
    for device, name in [("e20b", "Arc B580"), ("fff1", "Arc Z9"), ("fff2", "GPU 0xfff2")]:
        card.set(device=f"0x{device}")
        write(machine.root / "dev/dri", {device: b""})
        assert n.nvmlDeviceGetName(gpus()[0]) == f"Intel {name}"


def test_it_is_not_listed_beside_a_gpu_that_cuda_can_use(machine, gpus, monkeypatch):
    add_intel(machine, "i915", 0x9A49, slot=False)
    machine.add_radeon()
    assert [n.nvmlDeviceGetName(gpu) for gpu in gpus()] == ["AMD Radeon RX 7900 XTX"]
    monkeypatch.setenv("OMNIVML_DEVICES", "all")
    assert n.nvmlDeviceGetName(gpus()[1]) == "Intel Iris Xe Graphics"


def test_an_integrated_gpu_has_the_systems_memory(machine, gpus, driver):
    add_intel(machine, driver, 0x9A49, slot=False).add_client(50, system=300 * MIB)
    [gpu] = gpus()
    memory = n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2)
    assert (memory.total, memory.used, memory.free) == (64 * GIB, 300 * MIB, 48 * GIB)
    assert processes(gpu) == [[], [(50, 300 * MIB)]]
    assert code(n.nvmlDeviceGetPowerUsage, gpu) == UNSUPPORTED
    assert code(n.nvmlDeviceGetTemperature, gpu, 0) == UNSUPPORTED


@pytest.mark.parametrize(
    ("window", "total"), [(16 * GIB, 16 * GIB), (8 * GIB, 8 * GIB), (256 * MIB, None)]
)
def test_an_a770_is_sized_by_its_address_window(machine, gpus, window, total):
    rows = [(0x80000000, 16 * MIB), (0, 1), (0x4000000000, window)]
    table = "\n".join(f"{start:#018x} {start + size - 1:#018x} 0x0" for start, size in rows)
    add_intel(machine, "i915", 0x56A0).card.set(resource=table)
    [gpu] = gpus()
    if total is None:
        assert code(n.nvmlDeviceGetMemoryInfo, gpu) == UNSUPPORTED
    else:
        assert n.nvmlDeviceGetMemoryInfo(gpu).total == total


def test_processes(arc, gpus):
    arc.add_client(50, device=GIB, system=MIB, compute=5)
    arc.add_client(51, device=20 * MIB, render=5)
    arc.add_client(52)
    assert processes(gpus()[0]) == [[(50, GIB)], [(51, 20 * MIB), (52, 0)]]


def test_a_sleeping_xe_gpus_fdinfo_is_not_read(machine, gpus):
    arc = add_intel(machine, "xe")
    arc.add_client(50, device=GIB, compute=5)
    [gpu] = gpus()
    awake = processes(gpu)
    arc.card.set_power(runtime_status="suspended")
    arc.add_client(50, device=2 * GIB, compute=5)
    assert processes(gpu) == awake == [[(50, GIB)], []]
    assert n.nvmlDeviceGetMemoryInfo(gpu).used == GIB
    assert n.nvmlDeviceGetUtilizationRates(gpu).gpu == 0
    arc.card.set_power(runtime_status="active")
    assert processes(gpu) == [[(50, 2 * GIB)], []]


def timed(call):
    """A call's value, and moments before and after the one at which it took its last sample."""
    before = time.monotonic()
    return call(), before, time.monotonic()


@pytest.mark.parametrize("idle_time", [5000, None])
def test_utilisation_from_engine_cycles(machine, gpus, idle_time):
    arc = add_intel(machine, "xe")
    arc.set_idle_time(idle_time)
    arc.set_clock(2400)
    arc.add_client(50, elapsed=1000, render=10, video=1)
    [gpu] = gpus()
    n.nvmlDeviceGetUtilizationRates(gpu)
    time.sleep(WINDOW)
    arc.add_client(50, elapsed=2000, render=310, compute=150, video=1)
    assert n.nvmlDeviceGetUtilizationRates(gpu).gpu == 45
    time.sleep(WINDOW)
    arc.add_client(50, elapsed=3000, render=310, compute=150, video=201)
    assert n.nvmlDeviceGetDecoderUtilization(gpu)[0] == 20


def test_no_counter_at_all_is_no_utilisation(arc, gpus):
    arc.set_idle_time(None)
    assert code(n.nvmlDeviceGetUtilizationRates, gpus()[0]) == UNSUPPORTED


@pytest.mark.parametrize(
    ("others", "counter"),
    [({}, "energy1_input"), ({}, "energy2_input"), ({"energy1_input": 0}, "energy2_input")],
)
def test_power_is_the_rise_of_energy(arc, gpus, others, counter):
    arc.card.set_hwmon(**others, **{counter: 7_000_000})
    [gpu] = gpus()
    _, *first = timed(lambda: n.nvmlDeviceGetPowerUsage(gpu))
    time.sleep(0.2)
    arc.card.set_hwmon(**{counter: 47_000_000})
    milliwatts, *second = timed(lambda: n.nvmlDeviceGetPowerUsage(gpu))
    assert 40_000 / (second[1] - first[0]) - 1 <= milliwatts <= 40_000 / (second[0] - first[1])
    assert n.nvmlDeviceGetTotalEnergyConsumption(gpu) == 47_000

    time.sleep(WINDOW)
    arc.card.set_hwmon(**{counter: 1000})
    assert n.nvmlDeviceGetPowerUsage(gpu) == 0


@pytest.mark.parametrize(
    ("files", "watts"),
    [
        ({"power1_max": 55, "power1_cap": 70}, 55),
        ({"power2_max": 66}, 66),
        ({"power1_max": 0, "power1_cap": 190, "power1_crit": 380}, 190),
        ({"power1_crit": 380}, None),
    ],
)
def test_power_limit(machine, gpus, files, watts):
    add_intel(machine, "xe").card.set_hwmon(**{name: w * 1_000_000 for name, w in files.items()})
    [gpu] = gpus()
    if watts is None:
        assert code(n.nvmlDeviceGetPowerManagementLimit, gpu) == UNSUPPORTED
    else:
        assert n.nvmlDeviceGetPowerManagementLimit(gpu) == watts * 1000


def test_a_fan_without_a_maximum_has_no_percentage(arc, gpus):
    arc.card.set_hwmon(fan1_input=945, fan2_input=500, fan2_max=2000)
    [gpu] = gpus()
    assert n.nvmlDeviceGetNumFans(gpu) == 2
    assert n.nvmlDeviceGetFanSpeedRPM(gpu) == 945
    assert code(n.nvmlDeviceGetFanSpeed, gpu) == UNSUPPORTED
    assert n.nvmlDeviceGetFanSpeed_v2(gpu, 1) == 25


@pytest.mark.parametrize(("reason", "flags"), [("pl1", 0x4), ("thermal", 0x20), ("prochot", 0x48)])
def test_throttling(arc, gpus, reason, flags):
    arc.set_clock(2400)
    arc.set_throttling(reason)
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpus()[0]) == flags


def test_the_link_is_the_cards_and_never_the_inner_one(arc, gpus):
    [gpu] = gpus()
    assert n.nvmlDeviceGetCurrPcieLinkGeneration(gpu) == 4
    assert n.nvmlDeviceGetCurrPcieLinkWidth(gpu) == 8
    write(arc.card.dir.parent, {"vendor": "0x1b36"})  # A virtual machine's bridge.
    assert code(n.nvmlDeviceGetCurrPcieLinkWidth, gpus()[0]) == UNSUPPORTED


def test_an_unbound_card_is_lost(arc, gpus):
    [gpu] = gpus()
    (arc.card.dir / "driver").unlink()
    assert code(n.nvmlDeviceGetMemoryInfo, gpu) == n.NVML_ERROR_GPU_IS_LOST
