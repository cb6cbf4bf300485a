"""`omnivml cdi`. python_tests/heavy/containers gives its spec to a real runtime."""

import json

import pynvml as n
import pytest

from testbed import GIB
from testbed.machine import write
from testbed.tool import omnivml


def test_each_gpu_gets_its_own_nodes(machine, gpus, monkeypatch):
    machine.add_radeon("0000:01:00.0", kfd=False)
    split = machine.add_radeon("0000:09:00.0")
    machine.add_kfd_node(split, GIB, partition=1)
    machine.add_radeon("0000:03:00.0")
    write(machine.root, {"dev/kfd": b""})
    uuids = [n.nvmlDeviceGetUUID(gpu) for gpu in gpus()]
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "2")

    devices = json.loads(omnivml("cdi").stdout)["devices"]
    nodes = {
        device["name"]: [node["path"] for node in device["containerEdits"]["deviceNodes"]]
        for device in devices
    }
    render = [f"/dev/dri/renderD{minor}" for minor in (128, 129, 130, 131)]
    for index, uuid in enumerate(uuids):
        assert nodes[str(index)] == nodes[uuid] == [render[index + 1], "/dev/kfd"]
    assert (len(uuids), nodes["3"], nodes["all"]) == (3, render[:1], [*render, "/dev/kfd"])


def test_no_gpu_leaves_the_old_spec(machine, tmp_path):
    spec = tmp_path / "omnivml.json"
    spec.write_text("old")
    result = omnivml("cdi", "--output", spec)
    assert (result.returncode, spec.read_text()) == (1, "old")
    machine.add_radeon()
    spec.unlink()
    assert omnivml("cdi", "--kind", "nvidia.com/gpu", "--output", spec).stdout == ""
    assert json.loads(spec.read_text())["kind"] == "nvidia.com/gpu"


@pytest.mark.parametrize("kind", ["gpu", "vendor.com/gpu/", "a/b/c", "/gpu", "a b/gpu", "a/gpu-"])
def test_a_kind_that_runtimes_would_refuse(radeon, kind):
    result = omnivml("cdi", "--kind", kind)
    assert result.returncode == 2 and "VENDOR/CLASS" in result.stderr
