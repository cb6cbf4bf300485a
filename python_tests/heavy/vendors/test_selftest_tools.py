"""`omnivml selftest` beside AMD's real rocm-smi."""

import json
import os
import sys
from pathlib import Path

import pytest

from testbed import MIB, REPO
from testbed.machine import write
from testbed.recorded import in_machine, unpack
from testbed.tool import omnivml


# On the second, HIP's first GPU is not rocm-smi's.
@pytest.mark.parametrize(
    "release, name, address",
    [("5.7.1", "rx7900xtx", "0000:03:00.0"), ("7.0.2", "mi210x8", "0000:63:00.0")],
)
def test_rocm_smis_figures_stand_beside_ours(tmp_path, release, name, address):
    root, card = unpack(name, tmp_path / name), f"sys/bus/pci/devices/{address}"
    write(root / card, {"gpu_busy_percent": 0, "mem_info_vram_used": 1234 * MIB})
    path = f"PATH={REPO}/target/rocm/{release}/bin:{Path(sys.executable).parent}:{os.defpath}"
    job = f"echo 93 >/{card}/gpu_busy_percent; sleep 600"
    wrapper = [*in_machine(root, "--writable", "--host-proc"), "env", path]
    result = omnivml("selftest", "--json", "--gpu", address, "--", "sh", "-c", job, wrapper=wrapper)
    ours, theirs = json.loads(result.stdout)["gpus"][0]["beside"]
    assert (ours["load"], ours["memory"]) == (93, 1234) and ours["clock"] and ours["power"]
    assert theirs == {**ours, "source": "rocm-smi"}
