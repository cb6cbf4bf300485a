"""Python programs that run nvidia-smi."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from testbed.clients import evaluate, on


def test_gputil_reads_each_gpu_and_picks_the_idle_ones():
    script = """
        import GPUtil
        GPUtil.showUtilization(all=True)
        result = [vars(gpu) for gpu in GPUtil.getGPUs()], GPUtil.getAvailable(limit=8)
    """
    gpus, idle = evaluate("mi210x8", script)
    expected = {
        "id": 6,
        "name": "AMD Instinct MI210",
        "serial": "692251001106",
        "load": 0.96,
        "memoryUsed": 12305,
        "memoryTotal": 65520,
        "temperature": 64,
    }
    assert len(gpus) == 8
    assert {name: gpus[6][name] for name in expected} == expected
    assert idle == [2, 3, 4, 5, 7]


@pytest.mark.parametrize(("machine", "watts"), [("rx580", 41.045), ("phoenix", 3.103)])
def test_codecarbon_tracks_the_gpus_energy(machine, watts):
    script = """
        import time
        from codecarbon import OfflineEmissionsTracker
        tracker = OfflineEmissionsTracker(
            country_iso_code="FRA", save_to_file=False, measure_power_secs=60
        )
        tracker.start()
        time.sleep(5)
        tracker.stop()
        result = tracker.final_emissions_data.values
    """
    record = evaluate(machine, script)
    assert record["gpu_count"] == 1
    # Its `gpu_power` gives full weight to a first window of milliseconds, which load distorts.
    joules = record["gpu_energy"] * 3.6e6
    assert watts * 5 * 0.99 <= joules <= watts * record["duration"] * 1.01


@pytest.mark.parametrize(("setting", "major"), [(None, 13), ("12.4", 12)])
def test_uv_picks_the_wheels_for_our_cuda_version(monkeypatch, setting, major):
    if setting:
        monkeypatch.setenv("OMNIVML_CUDA_VERSION", setting)
    Path("r.in").write_text("torch\n")
    options = f"-v --offline --no-config --python {sys.executable} --torch-backend=auto r.in"
    command = [*map(str, on("rx580")), "uv", "pip", "compile", *options.split()]
    # It then fails, for want of a network.
    log = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False).stderr
    branch = re.search(r"Detected CUDA driver version from `nvidia-smi`: (\d+)\.", log)
    assert branch and branch[1] == ("550" if setting else "580"), log
    assert max(map(int, re.findall(r"/whl/cu(\d+)", log))) // 10 == major, log
