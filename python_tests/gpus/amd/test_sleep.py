"""A sleeping GPU is left asleep, and an idle one is allowed to fall asleep."""

import time

import pynvml as n
import pytest

from testbed import DIST
from testbed.child import first_gpu, in_child
from testbed.machine import write
from testbed.run import code, run, run_unchecked


@pytest.fixture
def idle(radeon):
    """Files that say that the card is idle and may sleep."""
    radeon.set(gpu_busy_percent=0)
    radeon.set_power(control="auto", autosuspend_delay_ms=600_000, runtime_usage=0)
    radeon.set_interrupts(0)


def busy(gpu):
    return n.nvmlDeviceGetUtilizationRates(gpu).gpu


def left_alone(gpu):
    """It takes two looks, a second apart, to prove a card idle."""
    assert busy(gpu) == 0
    time.sleep(1.1)
    assert busy(gpu) == 0
    return gpu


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


def test_a_sleeping_gpu_has_its_figures_and_no_sensor_is_opened(laptop, monkeypatch):
    monkeypatch.setenv("OMNIVML_WAKE", "never")
    card = laptop.card

    def program():
        card.start_job(0)
        gpu = first_gpu()
        assert n.nvmlDeviceGetPowerManagementLimit(gpu) == 100_000
        card.end_job()
        card.wait_until_asleep()
        monitor(gpu)
        time.sleep(0.3)
        assert busy(gpu) == n.nvmlDeviceGetPowerUsage(gpu) == n.nvmlDeviceGetClockInfo(gpu, 0) == 0
        assert n.nvmlDeviceGetMemoryInfo(gpu).used == card.truth()["memory_used"]
        assert n.nvmlDeviceGetMaxClockInfo(gpu, 0) == 2750
        assert n.nvmlDeviceGetPowerManagementLimit(gpu) == 100_000
        assert code(n.nvmlDeviceGetTemperature, gpu, 0) == n.NVML_ERROR_NOT_SUPPORTED
        assert card.truth()["woken_by"] == []

        card.start_job(50)
        assert n.nvmlDeviceGetTemperature(gpu, 0) == card.truth()["celsius"]

    in_child(program, laptop.wrapper)


def test_the_programs_open_no_sensor_of_a_sleeping_gpu(laptop):
    for arguments in ([], ["-q"], ["-q", "-x"], ["dmon", "-c", "1"], ["topo", "-m"]):
        assert run(*laptop.wrapper, "nvidia-smi", *arguments).stdout
    assert "RX 6600" in run_unchecked(*laptop.wrapper, DIST / "bin/omnivml", "doctor").stdout
    assert laptop.card.truth()["woken_by"] == []


def test_an_unused_gpu_falls_asleep_under_a_monitor(laptop):
    card = laptop.card

    def program():
        card.start_job(0)
        card.end_job()
        gpu = first_gpu()
        for _ in range(20):
            monitor(gpu)
            if card.truth()["asleep"]:
                break
            time.sleep(1)
        assert card.truth()["asleep"]

    in_child(program, laptop.wrapper)


@pytest.mark.parametrize("sign", ["interrupt", "usage", "display"])
def test_load_shows_with_its_first_sign(radeon, idle, gpus, sign):
    gpu = left_alone(*gpus())
    radeon.set(gpu_busy_percent=80)
    assert busy(gpu) == 0
    if sign == "interrupt":
        radeon.set_interrupts(1)
    elif sign == "usage":
        radeon.set_power(runtime_usage=1)
    else:
        write(radeon.dir, {"drm/card0/card0-DP-1/status": "connected"})
        time.sleep(1.1)
    assert busy(gpu) == 80


@pytest.mark.parametrize("proof", ["power/runtime_usage", "irq"])
def test_without_both_proofs_the_sensors_are_read(radeon, idle, gpus, proof):
    (radeon.dir / proof).unlink()
    gpu = left_alone(*gpus())
    radeon.set(gpu_busy_percent=80)
    assert busy(gpu) == 80


@pytest.mark.parametrize(
    "files", [{"drm/card0/card0-DP-1/status": "connected"}, {"power/control": "on"}]
)
def test_a_desktop_card_is_always_read_afresh(radeon, idle, gpus, files):
    write(radeon.dir, files)
    gpu = left_alone(*gpus())
    for degrees in (40, 41, 42):
        radeon.set_hwmon(temp1_input=degrees * 1000)
        assert (busy(gpu), n.nvmlDeviceGetTemperature(gpu, 0)) == (0, degrees)
