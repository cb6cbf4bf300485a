"""Trackers on a modelled Radeon that is asleep at the start, works, and sleeps again."""

import pytest

from testbed.clients import INSTALLED
from testbed.drivers import live_machine

# Between `begin()` and `end()`, which give the client's figures. The card must fall asleep while
# the client still watches it. The modelled files are slow, so the job's start can be seen 0.6 s late.
SCENE = """
    truths = [card.truth()]
    begin()
    truths.append(card.truth())
    card.start_job(100)
    time.sleep(12)
    truths.append(card.truth())
    card.end_job()
    card.wait_until_asleep()
    result = end(), [*truths, card.truth()]
"""

pytestmark = pytest.mark.parametrize("kernel", ["6.12", "7.2"])


def play(kernel, client, environment="main"):
    """The client's figures, and the truth before and after it began, at work, and at the end."""
    with live_machine(kernel, "Rx6600") as machine:
        figures, truths = machine.evaluate(client + SCENE, INSTALLED / environment / "bin/python")
    assert truths[0]["asleep"]
    assert len(truths[-1]["woken_by"]) <= 1
    return figures, truths


def check_energy(joules, truths):
    """A busy test machine delays samples, so this allows 5%. In simulated time it is 2%."""
    before, begun, _, last = (truth["joules"] for truth in truths)
    assert 0.95 * (last - begun) <= joules <= 1.05 * (last - before)


def test_codecarbon(kernel):
    client = """
    from codecarbon import OfflineEmissionsTracker
    tracker = OfflineEmissionsTracker(
        country_iso_code="FRA", save_to_file=False, measure_power_secs=1
    )
    begin = tracker.start
    def end():
        tracker.stop()
        return tracker.final_emissions_data.values
    """
    record, truths = play(kernel, client)
    assert (record["gpu_count"], record["gpu_model"]) == (1, "1 x AMD Radeon RX 6600")
    check_energy(record["gpu_energy"] * 3.6e6, truths)


def test_zeus(kernel):
    client = """
    from zeus.monitor import ZeusMonitor
    monitor = ZeusMonitor()
    def begin():
        monitor.begin_window("job", sync_execution=False)
    def end():
        return monitor.end_window("job", sync_execution=False).gpu_energy[0]
    """
    check_energy(*play(kernel, client, "zeus"))


def test_wandb(kernel):
    client = """
    import wandb
    def samples(name, metrics=None):
        return [value for _, value in (metrics or run._system_metrics).get(f"gpu.0.{name}", [])]
    def wait_for(is_there):
        deadline = time.monotonic() + 120
        while not is_there() and time.monotonic() < deadline:
            time.sleep(0.2)
    def begin():
        global run
        settings = wandb.Settings(x_stats_sampling_interval=0.5, x_stats_buffer_size=1000)
        run = wandb.init(settings=settings)
        wait_for(lambda: samples("gpu"))
    def end():
        wait_for(lambda: samples("powerWatts")[-1:] == [0])
        metrics = run._system_metrics
        names = "gpu powerWatts temp smClock memoryAllocatedBytes enforcedPowerLimitWatts fanSpeed"
        figures = {name: samples(name, metrics) for name in names.split()}
        run.finish()
        return figures
    """
    series, (_, _, working, _) = play(kernel, client)
    highest = {name: max(values, default=None) for name, values in series.items()}
    assert highest == {
        "gpu": 100,
        "powerWatts": working["watts"],
        "temp": working["celsius"],
        "smClock": working["graphics_clock"],
        "memoryAllocatedBytes": working["memory_used"],
        "enforcedPowerLimitWatts": working["power_limit"],
        "fanSpeed": round(working["fan_duty"] / 2.55),
    }
    assert [series[name][-1] for name in ["gpu", "powerWatts", "smClock", "fanSpeed"]] == [0] * 4
    # No metric has a hole in it.
    assert len({len(values) for values in series.values()}) == 1
