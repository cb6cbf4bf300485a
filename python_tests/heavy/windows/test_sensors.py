"""What only Windows tells: ADL's and Level Zero's sensors, links and sleep."""

import time

import pytest

from testbed import GIB, every_function, kinds, wddm, wine

NONE = "Not Supported"
HOT_SPOT = 1  # NVML_TEMPERATURE_GPU_MAX


def test_adl_is_started_at_the_first_sensor_and_only_once(windows):
    nvml = windows.start()
    for name in ("Name", "MemoryInfo", "ComputeRunningProcesses"):
        nvml.get(name)
    assert not [call for call in windows.scene.calls() if call.startswith(("adl", "sysman"))]
    assert [nvml.get("PowerUsage", gpu=gpu) for gpu in (0, 1)] == [21_000, 238_000]
    assert [nvml.get("Temperature", 0, gpu=gpu) for gpu in (0, 1)] == [44, 57]
    assert nvml.get("UtilizationRates") == {"gpu": 62, "memory": 2}
    assert [nvml.get("ClockInfo", clock, gpu=0) for clock in (0, 2)] == [600, 2000]
    assert nvml.get("PowerManagementLimit") == NONE
    assert windows.scene.calls().count("adl create") == 1
    query = ("--query-gpu=temperature.memory,fan.speed", "--format=csv,noheader", "-i", "1")
    assert windows.run("nvidia-smi", *query) == "64, 24 %\r\n"


def test_threads_that_ask_at_once_start_each_library_once(windows, nvml):
    windows.show([wddm.intel_pair()[1], wddm.rx_7900_xtx()])
    script = """
        import threading
        gpus, together = [n.nvmlDeviceGetHandleByIndex(it) for it in (0, 1)], threading.Barrier(16)

        def ask(gpu):
            together.wait()
            code(n.nvmlDeviceGetTemperature, gpu, 1)

        threads = [threading.Thread(target=ask, args=[gpu]) for gpu in gpus * 8]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    """
    nvml(script, **windows.variables, OMNIVML_DEVICES="all", OMNIVML_GPUS="")
    calls = windows.scene.calls()
    assert (calls.count("adl create"), calls.count("sysman init")) == (1, 1)


def test_level_zero(windows):
    windows.show(wddm.intel_pair())
    nvml = windows.start()
    assert "sysman init" not in windows.scene.calls()
    assert [nvml.get("Temperature", 0, gpu=gpu) for gpu in (0, 1)] == [NONE, 66]
    assert [nvml.get("PowerManagementLimit", gpu=gpu) for gpu in (0, 1)] == [NONE, 190_000]
    nvml.settles("[round(DeviceGetPowerUsage(gpu(it)), -3) for it in (0, 1)]", [3000, 150_000])
    nvml.settles("DeviceGetUtilizationRates(gpu(1)).memory", 40)
    windows.scene.adapters[0].sysman["gpu_degrees"] = 0
    windows.scene.save()
    assert nvml.get("Temperature", 0) == NONE


def test_the_hot_spot_comes_only_from_a_vendors_library(windows):
    def hot_spots():
        nvml = windows.start()
        return [nvml.get("Temperature", HOT_SPOT, gpu=gpu) for gpu in (0, 1)]

    assert hot_spots() == [NONE, 58]
    # The kernel's figure, 56, is the edge's.
    windows.change(1, adl={})
    assert hot_spots() == [NONE, NONE]
    windows.show(wddm.intel_pair())
    assert hot_spots() == [NONE, 66]


def test_without_the_vendors_libraries_the_kernel_answers(windows, tmp_path):
    """Nor is a DLL of the same name taken from anywhere but System32."""
    (tmp_path / "path").mkdir()
    for name in ("atiadlxx.dll", "ze_loader.dll"):
        (tmp_path / "path" / name).write_bytes((windows.wine.system32 / name).read_bytes())
        (windows.wine.system32 / name).unlink()
    windows.show([wddm.intel_pair()[1], wddm.rx_7900_xtx()])
    nvml = windows.start(OMNIVML_DEVICES="all", WINEPATH=tmp_path / "path")
    assert [nvml.get("PowerUsage", gpu=gpu) for gpu in (0, 1)] == [NONE, NONE]
    assert nvml.get("Temperature", 0, gpu=0) == 56


@pytest.mark.parametrize(
    ("adapters", "current", "highest"),
    [(wddm.radeons(), [3, 8], [4, 8]), (wddm.intel_pair(), [4, 16], [4, 16])],
)
def test_the_link_is_the_cards_and_not_that_of_its_inner_switch(
    windows, adapters, current, highest
):
    windows.show(adapters)
    nvml = windows.start()
    assert [nvml.get(f"CurrPcieLink{part}") for part in ("Generation", "Width")] == current
    assert [nvml.get(f"MaxPcieLink{part}") for part in ("Generation", "Width")] == highest
    assert nvml.get("CurrPcieLinkWidth", gpu=0) == NONE


def woken(host):
    return [call for call in host.scene.calls() if call.startswith("woke")]


def test_a_sleeping_card_is_woken_once_and_only_for_what_was_never_read(windows):
    windows.change(1, asleep=True, displays=0, nodes=[wddm.Node("3D", "3D", 0, 2304, 2526)])
    windows.run("nvidia-smi", "-i", "1")
    nvml = windows.start()
    assert nvml.get("UtilizationRates") == {"gpu": 0, "memory": 0}
    assert [nvml.get("PowerUsage"), nvml.get("FanSpeed"), nvml.get("ClockInfo", 0)] == [0, 0, 0]
    assert nvml.get("MemoryInfo")["used"] == 6 * GIB
    assert len(nvml.get("ComputeRunningProcesses")) == 2
    assert woken(windows) == []
    assert nvml.get("Temperature", 0) == 57
    assert woken(windows)
    assert [nvml.get("Temperature", 0), nvml.get("MaxClockInfo", 0)] == [57, 2526]
    assert windows.start(OMNIVML_WAKE="never").get("Temperature", 0) == NONE
    assert woken(windows) == []


def test_an_idle_card_without_a_display_is_left_to_fall_asleep(windows):
    card = windows.scene.adapters[1]
    card.adl["INFO_ACTIVITY_GFX"] = 0
    windows.change(1, displays=0, nodes=[wddm.Node("3D", "3D")])
    nvml = windows.start()
    # It takes two looks, a second apart, to prove a card idle.
    nvml("DeviceGetPowerUsage(gpu(1))")
    time.sleep(1.1)
    polls = nvml("[DeviceGetPowerUsage(gpu(1)) for _ in range(20)]")
    assert polls == [238_000] * 20
    assert windows.scene.calls().count("adl log 1") <= 4
    card.adl.update(INFO_ACTIVITY_GFX=90, BOARD_POWER=300)
    windows.change(1, nodes=[wddm.Node("3D", "3D", 90)])
    nvml.settles("DeviceGetPowerUsage(gpu(1))", 300_000)


def test_windows_answers_what_wsl2_does_and_adds_the_link_and_power(windows, tmp_path):
    """As docs/functions.md says."""
    prototypes = every_function.write_prototypes(tmp_path)
    (folder := tmp_path / "wsl2").mkdir()
    on_wsl2 = every_function.answered(prototypes, kinds.build("WSL2", folder))
    command = wine.PYTHON, every_function.CALLER, wine.NVML, prototypes
    on_windows = set(windows.wine.run(*command, env=windows.variables).stdout.split())
    persistence = {"nvmlDeviceGetPersistenceMode", "nvmlDeviceSetPersistenceMode"}
    assert on_wsl2 - on_windows == persistence | {"nvmlDeviceGetAddressingMode"}
    link = {name for name in on_windows if "PcieLink" in name or "PcieSpeed" in name}
    power = {"nvmlDeviceGetPowerUsage", "nvmlDeviceGetTotalEnergyConsumption"}
    assert link and on_windows - on_wsl2 == link | power


def test_a_capture_wakes_no_card(windows):
    windows.show([wddm.rx_7900_xtx()])
    windows.change(0, asleep=True)
    folder = windows.capture()
    assert not [call for call in windows.scene.calls() if call.startswith("woke")]
    assert windows.start(OMNIVML_ROOT=folder).get("PowerUsage", gpu=0) == 0
