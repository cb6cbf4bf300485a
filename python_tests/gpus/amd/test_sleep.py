"""A sleeping GPU is left asleep, and an idle one is allowed to fall asleep."""

import subprocess
import time

import pynvml as n
import pytest

from testbed import DIST, MIB
from testbed.machine import amdgpu_client, write
from testbed.run import code, run
from testbed.runtime_pm import RuntimePm


@pytest.fixture
def driver(radeon):
    radeon.set(gpu_busy_percent=0)
    driver = RuntimePm(radeon)
    yield driver
    driver.close()


def busy(gpu):
    return n.nvmlDeviceGetUtilizationRates(gpu).gpu


def monitor(gpu):
    """Every pynvml getter that takes only a handle, and the clocks and temperatures."""
    for name, call in vars(n).items():
        if name.startswith("nvmlDeviceGet") and call.__code__.co_varnames[
            : call.__code__.co_argcount
        ] == ("handle",):
            code(call, gpu)
    for kind in range(4):
        for call in (
            n.nvmlDeviceGetClockInfo,
            n.nvmlDeviceGetMaxClockInfo,
            n.nvmlDeviceGetTemperatureV,
        ):
            code(call, gpu, kind)
        code(n.nvmlDeviceGetSamples, gpu, kind, 0)


def test_a_sleeping_gpu_has_its_figures_and_no_sensor_is_opened(radeon, driver, gpus, monkeypatch):
    monkeypatch.setenv("OMNIVML_WAKE", "never")
    (gpu,) = gpus()
    assert n.nvmlDeviceGetPowerManagementLimit(gpu) == 290_000
    assert "power1_cap" in driver.opened()
    driver.suspend()
    monitor(gpu)
    time.sleep(0.3)
    assert (busy(gpu), n.nvmlDeviceGetPowerUsage(gpu), n.nvmlDeviceGetClockInfo(gpu, 0)) == (
        0,
        0,
        0,
    )
    assert (n.nvmlDeviceGetMemoryInfo(gpu).used, n.nvmlDeviceGetMaxClockInfo(gpu, 0)) == (
        300 * MIB,
        2400,
    )
    assert n.nvmlDeviceGetPowerManagementLimit(gpu) == 290_000
    assert code(n.nvmlDeviceGetTemperature, gpu, 0) == n.NVML_ERROR_NOT_SUPPORTED
    assert driver.opened() == []

    radeon.set_power(runtime_status="active")
    assert n.nvmlDeviceGetTemperature(gpu, 0) == 55


def test_the_programs_open_no_sensor_of_a_sleeping_gpu(driver):
    driver.suspend()
    for arguments in ([], ["-q"], ["-q", "-x"], ["dmon", "-c", "1"], ["topo", "-m"]):
        assert run(DIST / "bin/nvidia-smi", *arguments).stdout
    doctor = subprocess.run(
        [DIST / "bin/omnivml", "doctor"], capture_output=True, text=True, check=False
    )
    assert "7900 XTX" in doctor.stdout
    assert driver.opened() == []


def test_an_unused_gpu_falls_asleep_under_a_monitor(driver, gpus):
    (gpu,) = gpus()
    for _ in range(20):
        monitor(gpu)
        driver.tick()
        if driver.asleep:
            break
        time.sleep(1)
    assert driver.asleep


@pytest.mark.parametrize("sign", ["memory", "compute process", "engine time", "display"])
def test_load_shows_within_two_seconds(machine, radeon, driver, gpus, sign):
    machine.add_process(20, "game", {4: amdgpu_client(radeon, 1, gfx=1000)})
    (gpu,) = gpus()
    assert busy(gpu) == 0
    radeon.set(gpu_busy_percent=80)
    assert busy(gpu) == 0
    {
        "memory": lambda: radeon.set(mem_info_vram_used=900 * MIB),
        "compute process": lambda: write(machine.kfd, {f"proc/30/vram_{radeon.gpu_id}": 0}),
        "engine time": lambda: machine.add_process(
            20, "game", {4: amdgpu_client(radeon, 1, gfx=2000)}
        ),
        "display": lambda: write(radeon.dir, {"drm/card0/card0-DP-1/status": "connected"}),
    }[sign]()
    time.sleep(1.5)
    assert busy(gpu) == 80


@pytest.mark.parametrize(
    "files", [{"drm/card0/card0-DP-1/status": "connected"}, {"power/control": "on"}]
)
def test_a_desktop_card_is_always_read_afresh(radeon, driver, gpus, files):
    write(radeon.dir, files)
    (gpu,) = gpus()
    for degrees in (40, 41, 42):
        radeon.set_hwmon(temp1_input=degrees * 1000)
        assert (busy(gpu), n.nvmlDeviceGetTemperature(gpu, 0)) == (0, degrees)
