"""Experiment trackers and energy meters, on the RX 580: 11% busy, 512 of 4096 MiB, 41.045 W."""

import pytest

from testbed import MIB
from testbed.clients import evaluate

WATTS = 41.045


def test_wandb():
    script = """
        import time, wandb
        settings = wandb.Settings(x_stats_sampling_interval=0.5, x_stats_buffer_size=10)
        with wandb.init(settings=settings) as run:
            deadline = time.monotonic() + 120
            while "gpu.0.temp" not in run._system_metrics and time.monotonic() < deadline:
                time.sleep(0.2)
            result = {name: samples[-1][1] for name, samples in run._system_metrics.items()}
    """
    metrics = evaluate("rx580", script)
    expected = {
        "gpu": 11,
        "memory": 2,
        "memoryAllocatedBytes": 512 * MIB,
        "temp": 44,
        "powerWatts": WATTS,
        "enforcedPowerLimitWatts": 155,
        "smClock": 798,
        "memoryClock": 1750,
        "fanSpeed": 14,
    }
    assert {name: metrics.get(f"gpu.0.{name}") for name in expected} == pytest.approx(expected)


def test_zeus_measures_the_joules_of_a_window():
    script = """
        import time
        from zeus.monitor import ZeusMonitor
        monitor = ZeusMonitor()
        start = time.monotonic()
        monitor.begin_window("a", sync_execution=False)
        time.sleep(1)
        energy = monitor.end_window("a", sync_execution=False).gpu_energy
        result = energy[0], time.monotonic() - start
    """
    joules, longest = evaluate("rx580", script, "zeus")
    assert WATTS * 0.99 <= joules <= WATTS * longest * 1.01
