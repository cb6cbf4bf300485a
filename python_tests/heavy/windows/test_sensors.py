"""What only Windows tells: Level Zero's sensors, links and processes' paths."""

from dataclasses import replace

import pytest

from testbed import GIB, every_function, kinds, wddm, wine

NONE = "Not Supported"
HOT_SPOT = 1  # NVML_TEMPERATURE_GPU_MAX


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
    assert [nvml.get("Temperature", HOT_SPOT, gpu=gpu) for gpu in (0, 1)] == [NONE, 66]
    windows.scene.adapters[0].sysman["gpu_degrees"] = 0
    windows.scene.save()
    assert nvml.get("Temperature", 0, gpu=1) == NONE


def test_level_zero_is_tried_again_at_a_later_init(windows):
    windows.show(wddm.intel_pair())
    windows.change(0, library_busy=True)
    nvml = windows.start()
    assert nvml.get("Temperature", 0, gpu="A750") == NONE
    windows.change(0, library_busy=False)
    assert nvml.init_again().get("Temperature", 0, gpu="A750") == 66


# A program that starts Sysman in the older way, and gives its status for the core's first device.
OLDER_SYSMAN = """
def sysman_status():
    loader, one, handle = ctypes.CDLL("ze_loader.dll"), ctypes.c_uint(1), ctypes.c_void_p()
    loader.zeInit(0)
    loader.zeDriverGet(ctypes.byref(one), ctypes.byref(handle))
    loader.zeDeviceGet(handle, ctypes.byref(one), ctypes.byref(handle))
    return loader.zesDeviceEnumMemoryModules(handle, ctypes.byref(one), None)
"""


@pytest.mark.parametrize(("is_host_first", "takes_over"), [(True, 0), (True, 1), (False, 0)])
def test_a_host_keeps_level_zeros_older_sysman(windows, is_host_first, takes_over):
    arc = wddm.intel_pair()[0]
    arc.sysman["takes_over"] = takes_over
    windows.show([arc])
    nvml = windows.start()
    nvml(f"exec({OLDER_SYSMAN!r}, globals())")
    nvml("os.environ.update(ZES_ENABLE_SYSMAN='1')")
    if is_host_first:
        assert nvml("sysman_status()") == 0
    assert nvml.get("Temperature", 0, gpu=0) == NONE
    assert nvml("sysman_status()") == 0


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


def test_the_link_is_the_cards_and_not_that_of_its_inner_switch(windows):
    arc, uhd, _ = wddm.intel_pair()
    windows.show([wddm.rx_7900_xtx(), replace(arc, bus=4), uhd])
    nvml = windows.start_with_all()

    def link(kind, gpu):
        return [nvml.get(f"{kind}PcieLink{part}", gpu=gpu) for part in ("Generation", "Width")]

    assert [link("Curr", "XTX"), link("Max", "XTX")] == [[3, 8], [4, 8]]
    assert link("Curr", "A750") == link("Max", "A750") == [4, 16]
    assert link("Curr", "UHD") == [NONE, NONE]


def test_a_path_in_another_script_can_be_decoded_by_any_reader(windows, tmp_path):
    """nvml.h says that it is ANSI, which scripts take nvidia-smi's output for. pynvml wants UTF-8."""
    (folder := tmp_path / "нейросеть é").mkdir()
    source = r"""
        #include <windows.h>
        #include <stdio.h>
        int main(void) { printf("%lu\n", GetCurrentProcessId()); fflush(stdout); getchar(); }
    """
    program = wine.compile_c(source, tmp_path / "train.exe").rename(folder / "train.exe")
    pid = int(windows.wine.start(program).stdout.readline())
    windows.change(1, processes=[wddm.Process(pid, GIB)])
    name = windows.start()(f"SystemGetProcessName({pid})")
    table = windows.run("nvidia-smi", "--query-compute-apps=name", "--format=csv,noheader")
    for path in (name, table.strip()):
        assert path.endswith("\\train.exe") and path.encode().decode("cp1252") == path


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
