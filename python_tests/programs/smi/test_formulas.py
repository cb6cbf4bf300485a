"""Any user can name a process, and a spreadsheet must not take that name for a formula."""

import pytest

from testbed import GIB
from testbed.machine import write
from testbed.smi import query, smi


@pytest.mark.parametrize(
    "name, cell",
    [
        ("=1+1", "'=1+1"),
        ("+A1", "'+A1"),
        ("-1+A1", "'-1+A1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\uff1d1+1", "'\uff1d1+1"),
        # In much of Europe, a spreadsheet splits at semicolons.
        ("a;=1+1", "a;'=1+1"),
        ("a, =1+1", "a;' =1+1"),
        ("a=1-b@c", "a=1-b@c"),
    ],
)
def test_a_processs_name_stays_text(machine, radeon, name, cell):
    machine.add_compute_process(41, "x", radeon, GIB)
    write(machine.root, {"proc/41/cmdline": name.encode() + b"\0"})
    assert smi("--query-compute-apps=name,pid", "--format=csv,noheader") == f"{cell}, 41\n"
    row = smi("pmon", "-c", 1, "-s", "m", "--format=csv").splitlines()[-1]
    assert row == f"0, 41, C, 1024, 0, {cell}"


def test_a_gpus_name_stays_text(radeon, monkeypatch):
    monkeypatch.setenv("OMNIVML_NAME", "=1+1")
    assert query("name") == [["'=1+1"]]


def test_negative_numbers_and_empty_cells_are_left_alone(radeon):
    radeon.set_hwmon(temp1_input=-5000)
    assert query("temperature.gpu") == [["-5"]]
    assert "-5" in smi("dmon", "-c", 1, "--format=csv").splitlines()[-1].split(", ")
    assert smi("pmon", "-c", 1, "-s", "m", "--format=csv").splitlines()[-1] == "0, -, -, -, -, -"
