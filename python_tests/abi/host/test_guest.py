"""The library as a guest in a process: loading, bad arguments, threads, forks and descriptors.

SOAK=100 makes the scenes a hundred times as long, and SEED changes their order of events.
"""

import os
from pathlib import Path

import pytest

from testbed import GIB, LIBRARY, abuse
from testbed.run import compile_c, python, run

SOURCES = Path(__file__).with_name("c")
SOAK, SEED = int(os.environ.get("SOAK", "1")), int(os.environ.get("SEED", "1"))


def test_linking_and_both_file_names_give_one_library(radeon, tmp_path):
    program = compile_c(SOURCES / "loading.c", tmp_path / "loading", "-lnvidia-ml", "-ldl")
    expected = "AMD Radeon RX 7900 XTX 00000000:03:00.0\nSuccess\nUninitialized\n"
    assert run(program).stdout == expected


def test_preloading(radeon, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    monkeypatch.setenv("LD_PRELOAD", str(LIBRARY))
    result = python("n.nvmlInit(); print(n.nvmlDeviceGetCount())")
    assert (result.stdout, result.stderr) == ("1\n", "")


def test_every_export_with_bad_arguments(machine, tmp_path):
    result = run(abuse.build(machine, tmp_path))
    assert (result.stdout, result.stderr) == (f"{abuse.CALLS}\n", "")


@pytest.mark.parametrize(
    "scene, rounds", [("forks", 1000), ("reloads", 50), ("descriptors", 20), ("cancels", 100)]
)
def test_a_careless_host(machine, radeon, tmp_path, scene, rounds):
    machine.add_compute_process(30, "train", radeon, GIB)
    host = compile_c(SOURCES / "host.c", tmp_path / "host", "-pthread", "-ldl")
    result = run(host, scene, rounds * SOAK, SEED, timeout=300 * SOAK)
    assert (result.stdout, result.stderr) == (f"{scene}: {rounds * SOAK}\n", "")
