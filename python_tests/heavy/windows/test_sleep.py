"""The sleep rules on Windows. A log that runs, or a device that is kept, holds a card awake."""

import time
from dataclasses import replace

import pytest

from testbed import GIB, wddm
from testbed.wddm.hosts import eventually

NONE = "Not Supported"


def idle_card(**changes):
    """It has outputs, which Windows counts in `NumOfSources`, but no display."""
    idle = [wddm.Node("3D", "3D", 0, 2304, 2526), wddm.Node("Copy", "copy")]
    return replace(wddm.rx_7900_xtx(), displays=0, nodes=idle, **changes)


def wakes(host):
    return host.scene.calls().count("woke 0")


@pytest.mark.parametrize("deaf", [False, True])
def test_a_sleeping_card_is_woken_once_and_only_for_what_was_never_read(windows, deaf):
    windows.show([idle_card(asleep=True, deaf=deaf)])
    nvml = windows.start()
    assert nvml.get("UtilizationRates") == {"gpu": 0, "memory": 0}
    assert [nvml.get("PowerUsage"), nvml.get("FanSpeed"), nvml.get("ClockInfo", 0)] == [0, 0, 0]
    assert nvml.get("MemoryInfo")["used"] == 6 * GIB
    assert len(nvml.get("ComputeRunningProcesses")) == 2
    assert wakes(windows) == 0

    windows.scene.adapters[0].adl["TEMPERATURE_EDGE"] = 41
    windows.scene.save()
    assert nvml.get("Temperature", 0) == 41
    assert wakes(windows) == 1
    eventually(windows.scene.held, [])
    windows.change(0, asleep=True)
    assert [nvml.get("Temperature", 0), nvml.get("MaxClockInfo", 0)] == [41, 2526]
    assert nvml.get("PowerUsage") == 0
    assert wakes(windows) == 0

    windows.scene.adapters[0].nodes[0].busy = 90
    windows.change(0, asleep=False)
    nvml.settles("DeviceGetPowerUsage(gpu(0))", 238_000)


def test_the_programs_and_wake_never_wake_nothing(windows):
    windows.show([idle_card(asleep=True)])
    windows.run("nvidia-smi")
    windows.run("omnivml", "doctor")
    folder = windows.capture()
    assert windows.start(OMNIVML_WAKE="never").get("Temperature", 0) == NONE
    assert wakes(windows) == 0
    query = ("--query-gpu=power.draw", "--format=csv,noheader")
    assert windows.run("nvidia-smi", *query, OMNIVML_ROOT=folder) == "0.00 W\r\n"


def test_an_idle_card_without_a_display_can_fall_asleep_under_a_monitor(windows):
    windows.show([idle_card()])
    nvml = windows.start()
    assert nvml.get("TotalEnergyConsumption") == 0

    def what_holds_it_awake():
        windows.scene.calls()
        assert [nvml.get("PowerUsage"), nvml.get("Temperature", 0)] == [238_000, 57]
        sensors = ("adl", "info 0 61", "info 0 62")
        return windows.scene.held() + [it for it in windows.scene.calls() if it.startswith(sensors)]

    eventually(what_holds_it_awake, [])
    windows.scene.adapters[0].adl["BOARD_POWER"] = 300
    # A model is being loaded.
    windows.scene.adapters[0].nodes[1].busy = 90
    windows.scene.save()
    assert nvml.get("PowerUsage") == 300_000


def test_an_idle_card_with_a_display_is_always_read(windows):
    windows.show([replace(idle_card(adl={}), displays=1)])
    nvml = windows.start()
    # Proving a card idle takes two looks, a second apart.
    for degrees in range(40, 46):
        windows.change(0, decidegrees=10 * degrees)
        time.sleep(0.5)
        assert nvml.get("Temperature", 0) == degrees
