"""The crate's examples, on built machines."""

import re

import pytest

from testbed import GIB, REPO
from testbed.run import run, run_unchecked


@pytest.fixture(scope="module")
def examples():
    """`make test` has built them with these options already."""
    options = ["--locked", "--workspace"]
    folders = [f"--manifest-path={REPO}/Cargo.toml", f"--target-dir={REPO}/target"]
    run("cargo", "build", "--examples", *options, *folders, timeout=900)
    return REPO / "target/debug/examples"


def test_list_gives_readings_processes_and_unlisted_gpus(examples, machine, radeon):
    machine.add_compute_process(4242, "/usr/bin/python3 train.py", radeon, GIB)
    machine.add_radeon("0000:04:00.0", kfd=False)
    *listed, unlisted = run(examples / "list").stdout.splitlines()
    assert listed == [
        "GPU 0: AMD Radeon RX 7900 XTX",
        "  Memory       300.0 MiB of 24.0 GiB",
        "  Load         37%",
        "  Clock        1790 MHz",
        "  Temperature  55.0 °C",
        "  Power        150.0 W",
        "  Process 4242 /usr/bin/python3",
    ]
    assert unlisted.startswith("Not listed: AMD Radeon RX 7900 XTX (no CUDA can use it")


@pytest.mark.parametrize(("threads", "is_seen"), [("auto", True), ("never", False)])
def test_a_device_samples_without_its_system(examples, radeon, monkeypatch, threads, is_seen):
    """The card draws 1 W at either call, so only sampling can see the work between them."""
    monkeypatch.setenv("OMNIVML_THREADS", threads)
    radeon.set_hwmon(power1_average=1_000_000)
    work = 'draw() { echo $1 >"$0.new"; mv "$0.new" "$0"; }; draw 300000000; sleep 1; draw 1000000'
    output = run(examples / "measure", "sh", "-c", work, radeon.hwmon / "power1_average").stdout
    joules = float(re.fullmatch(r"GPU 0: ([\d.]+) J\n", output)[1])
    assert (joules > 30) == is_seen


def test_measure_passes_on_the_status(examples, radeon):
    assert run_unchecked(examples / "measure", "sh", "-c", "exit 3").returncode == 3
