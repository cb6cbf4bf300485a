"""Energy and histories of readings, and the thread behind them."""

import os
import signal
import time
from pathlib import Path

import pynvml as n
import pytest

from testbed.child import in_child
from testbed.run import code


def samplers():
    threads = Path("/proc/self/task").iterdir()
    return [thread for thread in threads if (thread / "comm").read_text() == "omnivml\n"]


def test_a_power_trace_between_two_calls(radeon, gpus):
    (gpu,) = gpus()
    radeon.set_hwmon(power1_average=50_000_000)
    start = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
    least, most, watts = 0.0, 0.0, 50
    for next_watts, seconds in [(50, 1.4), (300, 3.0), (120, 2.0), (50, 0.6)]:
        before = time.monotonic()
        radeon.set_hwmon(power1_average=next_watts * 10**6)
        written = time.monotonic()
        time.sleep(seconds)
        held = next_watts * (time.monotonic() - written)
        # On a busy disk a write can take a second, and either figure may be read meanwhile.
        least += held + min(watts, next_watts) * (written - before)
        most += held + max(watts, next_watts) * (written - before)
        watts = next_watts
    measured = (n.nvmlDeviceGetTotalEnergyConsumption(gpu) - start) / 1000
    assert 0.95 * least < measured < 1.05 * most


def test_the_thread_starts_on_demand_and_takes_no_signals(radeon, gpus):
    (gpu,) = gpus()
    n.nvmlDeviceGetPowerUsage(gpu)
    assert samplers() == []
    n.nvmlDeviceGetTotalEnergyConsumption(gpu)
    time.sleep(0.3)
    worker, watcher = samplers()
    for thread in (worker, watcher):
        blocked = int((thread / "status").read_text().split("SigBlk:")[1].split()[0], 16)
        assert all(
            blocked >> number - 1 & 1 for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)
        )
    assert signal.pthread_sigmask(signal.SIG_BLOCK, []) == set()
    before = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
    n.nvmlShutdown()
    assert n.nvmlDeviceGetTotalEnergyConsumption(gpus()[0]) > before > 0


@pytest.mark.parametrize("next_list", ["the same", "another"])
def test_energy_is_measured_across_a_shutdown(machine, radeon, gpus, monkeypatch, next_list):
    """The card draws 20 W at either reading, so only sampling can see the work between them."""
    radeon.set_hwmon(power1_average=20_000_000)
    (gpu,) = gpus()
    began = time.monotonic()
    start = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
    n.nvmlShutdown()
    if next_list == "another":
        monkeypatch.setenv("OMNIVML_NAME", "Another")
        # This session does not ask for energy.
        gpus()
        n.nvmlShutdown()
    radeon.set_hwmon(power1_average=300_000_000)
    time.sleep(5)
    radeon.set_hwmon(power1_average=20_000_000)
    joules = (n.nvmlDeviceGetTotalEnergyConsumption(gpus()[0]) - start) / 1000
    assert 0.9 * 1500 < joules < 300 * (time.monotonic() - began)
    assert len(samplers()) == 2


def test_the_thread_of_samples_ends_at_shutdown(radeon, gpus):
    n.nvmlDeviceGetSamples(gpus()[0], n.NVML_TOTAL_POWER_SAMPLES, 0)
    assert len(samplers()) == 2
    n.nvmlShutdown()
    assert samplers() == []


def test_energy_never_falls_in_a_forked_child_and_exit_needs_no_shutdown(radeon):
    def program():
        n.nvmlInit()
        gpu = n.nvmlDeviceGetHandleByIndex(0)
        n.nvmlDeviceGetTotalEnergyConsumption(gpu)
        time.sleep(0.1)
        parent = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
        if os.fork() == 0:
            first = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
            time.sleep(0.1)
            assert 0 < parent <= first < n.nvmlDeviceGetTotalEnergyConsumption(gpu)
            assert len(os.listdir("/proc/self/task")) == 3
            n.nvmlShutdown()
        else:
            assert os.wait()[1] == 0

    in_child(program)


def test_no_power_is_no_energy(radeon, gpus):
    radeon.set_hwmon(power1_average=None)
    assert code(n.nvmlDeviceGetTotalEnergyConsumption, gpus()[0]) == n.NVML_ERROR_NOT_SUPPORTED
    assert samplers() == []


def test_samples_after_a_time(radeon, gpus):
    (gpu,) = gpus()
    kind, samples = n.nvmlDeviceGetSamples(gpu, n.NVML_GPU_UTILIZATION_SAMPLES, 0)
    assert (kind, samples[0].sampleValue.uiVal) == (n.NVML_VALUE_TYPE_UNSIGNED_INT, 37)
    radeon.set(gpu_busy_percent=99)
    changed = int(time.time() * 1e6) + 100_000
    time.sleep(1)
    _, samples = n.nvmlDeviceGetSamples(gpu, n.NVML_GPU_UTILIZATION_SAMPLES, changed)
    assert samples[-1].sampleValue.uiVal == 99 and samples[0].timeStamp > changed
    assert code(n.nvmlDeviceGetSamples, gpu, 1, 2**62) == n.NVML_ERROR_NOT_FOUND
    assert (
        n.nvmlDeviceGetSamples(gpu, n.NVML_TOTAL_POWER_SAMPLES, 0)[1][0].sampleValue.uiVal
        == 150_000
    )
