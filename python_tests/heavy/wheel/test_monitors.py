"""Every monitor shows the card once, with the figures of the machine's own files."""

import pytest
from heavy.wheel.scenes import ARC_TOTAL, ARC_USED, Scene, function_of, listed

from testbed import MIB

MONITORS = [function_of(name) for name in listed("monitor", "reader")]

RADEON = {"total": 24560, "total GiB": 24, "used": 512, "busy": 3, "celsius": 53, "watts": 68}
# The recording's energy counter stands still, and the card is idle.
ARC = {
    "total": ARC_TOTAL / MIB,
    "total GiB": 12,
    "used": ARC_USED / MIB,
    "busy": 0,
    "celsius": 54,
    "watts": 0,
}
CARDS = {"radeon": RADEON, "rocm": RADEON, "zluda": RADEON, "arc": ARC}

# Those that show the card with no help of ours.
READ_IT_THEMSELVES = {
    "radeon": {"glances", "swanlab"},
    "zluda": {"glances", "swanlab"},
    "rocm": {"clearml", "codecarbon", "glances", "perun", "swanlab", "wandb"},
    "arc": set(),
}


def showing_a_gpu(shown):
    return {name for name, gpus in shown.items() if gpus and isinstance(gpus, list)}


@pytest.mark.parametrize("monitor", MONITORS)
@pytest.mark.parametrize(
    ("machine", "way"),
    [(machine, "wheel") for machine in CARDS] + [("rocm", "run"), ("arc", "run")],
)
def test_it_shows_the_true_figures_once(answers, machine, way, monitor):
    card, gpus = CARDS[machine], answers("monitors", machine, way)[monitor]
    assert isinstance(gpus, list) and len(gpus) == 1, gpus
    (gpu,) = gpus
    if "joules" in gpu:
        assert card["watts"] * 0.3 * 0.99 <= gpu["joules"] <= card["watts"] * gpu["seconds"] * 1.01
    else:
        assert gpu == pytest.approx({name: card[name] for name in gpu}, abs=0.05)


@pytest.mark.parametrize("machine", CARDS)
def test_without_the_wheel_most_show_nothing(answers, machine):
    assert showing_a_gpu(answers("monitors", machine, "without")) == READ_IT_THEMSELVES[machine]


@pytest.mark.parametrize("machine", ["no-gpu"])
def test_with_no_gpu_nothing_changes(answers, machine):
    shown = answers("monitors", machine, "wheel")
    assert shown == answers("monitors", machine, "without")
    assert not showing_a_gpu(shown)


@pytest.mark.parametrize("way", ["wheel", "run"])
def test_a_dask_worker_starts_although_every_gpu_is_masked(tmp_path, way):
    script = """
from distributed import Client
with Client(processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as client:
    print(client.submit(sum, [1, 2]).result(timeout=300))
"""
    scene = Scene(tmp_path, "radeon", way)
    scene.variables["CUDA_VISIBLE_DEVICES"] = "-1"
    assert scene.run("python", "-c", script) == "3\n"


def test_each_monitor_that_is_asked_is_in_the_table(answers):
    assert sorted(answers("monitors", "radeon", "wheel")) == sorted(MONITORS)
