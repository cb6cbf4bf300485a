"""Monitors on a constructed Strix Halo that holds a model of 60 GiB while its CPU is busy."""

import json
import re

import pytest

from testbed import GIB
from testbed.clients import output, squeezed
from testbed.machine import Machine
from testbed.strix_halo import add_strix_halo, enter_lxc


@pytest.fixture(params=["host", "LXC"])
def root(request, tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("strix-halo"))
    add_strix_halo(machine).set(mem_info_gtt_used=60 * GIB)
    machine.set_memory(total=124 * GIB, available=58 * GIB, MemFree=40 * GIB)
    machine.set_node_memory(0, total=124 * GIB, unused=40 * GIB, cached=18 * GIB)
    if request.param == "LXC":
        enter_lxc(machine)
    return machine.root


def test_nvitop(root):
    table = squeezed(output(root, "nvitop", "-1", "-U"))
    assert "8060S" in table
    assert re.search(r"\| N/A 61C P\d+ [12]W / N/A \| 60.00GiB / 96.00GiB \| 0% Default", table)


def test_nvisel_says_whether_it_will_fit(root):
    chosen = [output(root, "nvisel", "--min-free-memory", size) for size in ("35GiB", "37GiB")]
    assert [text.strip() for text in chosen] == ["0", ""]


def test_gpustat(root):
    (gpu,) = json.loads(output(root, "gpustat", "--json"))["gpus"]
    figures = [gpu[key] for key in ("name", "memory.used", "memory.total", "power.draw")]
    assert figures == ["AMD Radeon 8060S Graphics", 60 << 10, 96 << 10, 1]
