"""However many GPUs and rates need a second sample, nvidia-smi sleeps once."""

import re

import pytest

from testbed.machine import amdgpu_client
from testbed.mi300 import add_mi300x, gpu_metrics
from testbed.run import run
from testbed.smi import PROGRAM
from testbed.vendors import add_busy_arcs

ADDRESSES = [f"0000:{bus:02x}:00.0" for bus in range(0x10, 0x18)]


def sleeps_and_output(folder, *arguments):
    """The length of each of the main thread's sleeps in ms, and the output's words."""
    log = folder / "sleeps"
    output = run("strace", "-o", log, "-e", "trace=/nanosleep", PROGRAM, *arguments).stdout
    lengths = re.findall(r"tv_sec=(\d+), tv_nsec=(\d+)", log.read_text())
    return [round(int(s) * 1e3 + int(ns) / 1e6) for s, ns in lengths], " ".join(output.split())


@pytest.mark.parametrize("driver", ["i915", "xe"])
@pytest.mark.parametrize(
    ("arguments", "longest", "figures"),
    [
        ("", 500, "| 50% N/A P8 0W / "),
        ("-q", 500, "Utilization GPU : 0 % Memory : N/A Encoder : 0 %"),
        ("-q -x", 500, "<fan_speed>50 %</fan_speed>"),
        ("--query-gpu=utilization.gpu,power.draw", 100, "0 %, 0.00 W"),
        ("dmon -c 1 -s pu", 100, " 0 - - 0 - 0 0 - -"),
        ("pmon -c 1", 100, " client"),
    ],
)
def test_load_power_and_fans_of_eight_arcs(machine, tmp_path, driver, arguments, longest, figures):
    add_busy_arcs(machine, driver, 8)
    sleeps, output = sleeps_and_output(tmp_path, *arguments.split())
    assert len(sleeps) == 1
    assert sleeps[0] <= longest
    assert output.count(figures) == 8


def test_the_video_load_of_eight_radeons(machine, tmp_path):
    for pid, address in enumerate(ADDRESSES, 40):
        card = machine.add_radeon(address)
        machine.add_process(pid, "ffmpeg", {4: amdgpu_client(card, pid, enc=5)})
    sleeps, output = sleeps_and_output(tmp_path, "-q", "-d", "UTILIZATION")
    assert (sleeps, output.count("Encoder : 0 %")) == ([100], 8)


def test_the_throttle_counters_of_eight_instincts(machine, tmp_path):
    for address in ADDRESSES:
        add_mi300x(machine, address).set(gpu_metrics=gpu_metrics(6, residency=[5] * 6))
    sleeps, output = sleeps_and_output(tmp_path, "--query-gpu=clocks_event_reasons.sw_power_cap")
    assert (sleeps, output.count("Not Active")) == ([20], 8)
