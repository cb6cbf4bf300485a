"""Which GPUs are listed, in what order and under what UUID."""

import re

import pynvml as n
import pytest

from testbed import GIB
from testbed.machine import write
from testbed.run import code
from testbed.smi import attempt, query
from testbed.strix_halo import add_strix_halo
from testbed.tool import zluda_folder
from testbed.vendors import add_intel


def buses(handles):
    return [n.nvmlDeviceGetPciInfo(handle).bus for handle in handles]


@pytest.fixture
def three(machine):
    """HIP's order is 9, 3, 5."""
    machine.add_card("ast", "0000:01:00.0", 0x1A03, 0x2000)
    return [machine.add_radeon(f"0000:0{bus}:00.0", unique_id=bus << 60) for bus in (9, 3, 5)]


@pytest.mark.parametrize(
    "variables, expected",
    [
        ({}, [9, 3, 5]),
        ({"ROCR_VISIBLE_DEVICES": "2,0"}, [5, 9]),
        ({"ROCR_VISIBLE_DEVICES": "GPU-3"}, [3]),
        ({"ROCR_VISIBLE_DEVICES": ""}, []),
        ({"HIP_VISIBLE_DEVICES": "1"}, [3]),
        ({"CUDA_VISIBLE_DEVICES": "1"}, [9, 3, 5]),
        ({"HIP_VISIBLE_DEVICES": "1", "CUDA_VISIBLE_DEVICES": "1"}, [9, 3, 5]),
        ({"ROCR_VISIBLE_DEVICES": "2,1", "HIP_VISIBLE_DEVICES": "0"}, [5]),
        ({"ROCR_VISIBLE_DEVICES": "2", "OMNIVML_DEVICES": "all"}, [5, 3, 9]),
    ],
)
def test_hips_order_and_visibility(three, gpus, monkeypatch, variables, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert buses(gpus()) == expected


def test_a_container_has_the_gpus_whose_nodes_it_holds(machine, three, gpus):
    write(machine.root / "dev/dri", {"renderD129": None, "renderD131": None})
    (gpu,) = gpus()
    assert (buses([gpu]), n.nvmlDeviceGetMinorNumber(gpu)) == ([3], 2)
    write(machine.root / "dev/dri", {"renderD130": None})
    assert code(gpus) == n.NVML_ERROR_DRIVER_NOT_LOADED


def test_a_gpu_that_hip_cannot_use_is_listed_only_alone_or_on_request(machine, gpus, monkeypatch):
    machine.add_radeon("0000:02:00.0", kfd=False)
    assert buses(gpus()) == [2]
    machine.add_radeon("0000:07:00.0")
    assert buses(gpus()) == [7]
    monkeypatch.setenv("OMNIVML_DEVICES", "all")
    assert buses(gpus()) == [7, 2]


@pytest.mark.parametrize("device", [0x56A5, 0xE2FF], ids=["A380", "unknown"])
def test_without_zluda_other_vendors_cards_follow_hips(machine, tmp_path, monkeypatch, device):
    add_intel(machine, "xe", device)
    add_intel(machine, "xe", 0xD74A, slot=False)
    add_strix_halo(machine)
    assert query("pci.bus") == [["0xC3"], ["0x03"]]
    monkeypatch.setenv("LD_LIBRARY_PATH", str(zluda_folder(tmp_path / "zluda")))
    assert query("pci.bus") == [["0xC3"]]


@pytest.mark.parametrize("device", [0xD74A, 0xD74B])
def test_intels_newest_gpus_are_known(machine, device):
    add_intel(machine, "xe", device, slot=False)
    assert query("name") == [["Intel Graphics"]]


@pytest.mark.parametrize("variable", ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"])
@pytest.mark.parametrize("arguments", [[], ["-i", "0"]])
def test_nvidia_smi_names_the_mask_that_hides_a_jobs_gpus(
    machine, three, monkeypatch, variable, arguments
):
    add_intel(machine, "i915", 0x9A49, slot=False)
    write(machine.root / "dev/dri", {"renderD130": None, "renderD131": None})
    monkeypatch.setenv(variable, "2")
    assert variable in attempt(*arguments).stderr


def test_more_than_ten_nodes_and_wide_domains(machine, gpus):
    for bus in range(12, 0, -1):
        machine.add_radeon(f"10000:{bus:02x}:00.0")
    handles = gpus()
    assert buses(handles) == list(range(12, 0, -1))
    assert n.nvmlDeviceGetPciInfo(handles[0]).busId == "00010000:0C:00.0"


def test_a_garbled_kfd_property_spoils_only_itself(three, gpus):
    path = three[1].kfd_node / "properties"
    path.write_text(re.sub(r"(location_id|simd_per_cu) \d+", r"\1 zz", path.read_text()))
    handles = gpus()
    assert buses(handles) == [9, 3, 5]
    assert [code(n.nvmlDeviceGetNumGpuCores, gpu) for gpu in handles] == [0, 3, 0]


def test_cards_without_a_unique_id_get_distinct_stable_uuids(machine, gpus):
    machine.add_radeon("0000:03:00.0")
    (gpu,) = gpus()
    alone = n.nvmlDeviceGetUUID(gpu)
    what_cuda_says = "GPU-58580000-0000-0000-0000-000000000000"
    assert bytes(n.nvmlDeviceGetHandleByUUID(what_cuda_says)) == bytes(gpu)

    machine.add_radeon("0000:04:00.0")
    uuids = [n.nvmlDeviceGetUUID(gpu) for gpu in gpus()]
    assert uuids[0] == alone != uuids[1]
    assert buses(map(n.nvmlDeviceGetHandleByUUID, uuids)) == [3, 4]
    assert code(n.nvmlDeviceGetHandleByUUID, what_cuda_says) == n.NVML_ERROR_NOT_FOUND


def test_derived_uuids_follow_the_documented_formula(radeon, gpus):
    value = 0x6C62272E07BB014262B821756295C58D
    for byte in b"0000:03:00.0 744c1002 471e1da2" * 2:
        value = (value ^ byte) * (2**88 + 0x13B) % 2**128
    value = value & ~(0xF << 76 | 3 << 62) | 8 << 76 | 2 << 62
    digits = re.match(r"(.{8})(.{4})(.{4})(.{4})(.*)", f"{value:032x}").groups()
    assert n.nvmlDeviceGetUUID(gpus()[0]) == "-".join(["GPU", *digits])


def test_rocm_spelling_of_uuids(three, gpus, monkeypatch):
    monkeypatch.setenv("OMNIVML_UUID", "rocm")
    assert n.nvmlDeviceGetUUID(gpus()[0]) == "GPU-9000000000000000"


def test_partitions_are_gpus_with_their_own_memory(machine, gpus):
    card = machine.add_radeon(vram=96 * GIB, pool=48 * GIB, unique_id=7, gfx=90402)
    second = machine.add_kfd_node(card, pool=48 * GIB, unique_id=7, gfx=90402, partition=1)
    write(machine.kfd, {f"proc/{pid}/vram_{second}": 2 * GIB for pid in (70, 71)})
    handles = gpus()
    addresses = [n.nvmlDeviceGetPciInfo(gpu).busId for gpu in handles]
    assert addresses == ["00000000:03:00.0", "00000000:03:00.1"]
    assert len({n.nvmlDeviceGetUUID(gpu) for gpu in handles}) == 2
    memories = map(n.nvmlDeviceGetMemoryInfo, handles)
    assert [(each.total, each.used) for each in memories] == [(48 * GIB, 0), (48 * GIB, 4 * GIB)]
    assert [n.nvmlDeviceGetPowerUsage(gpu) for gpu in handles] == [75_000] * 2
    assert n.nvmlDeviceOnSameBoard(*handles)


def test_the_next_init_notices_a_change_of_partitions(machine, gpus):
    card = machine.add_radeon(vram=96 * GIB, pool=48 * GIB, gfx=90402)
    machine.add_kfd_node(card, pool=48 * GIB, gfx=90402, partition=1)
    write(machine.kfd / "topology", {"generation_id": 1})
    assert len(gpus()) == 2
    write(machine.kfd / "topology", {"generation_id": 2, "nodes/2/properties": None})
    assert len(gpus()) == 1


def test_one_partition_alone_in_a_container(machine, gpus):
    card = machine.add_radeon(vram=96 * GIB, pool=24 * GIB, gfx=90402)
    card.set(current_compute_partition="CPX")
    machine.add_kfd_node(card, pool=24 * GIB, gfx=90402, partition=2)
    write(card.kfd_node, {"properties": None})
    write(machine.root / "dev/dri", {"renderD128": None})
    (gpu,) = gpus()
    memory = n.nvmlDeviceGetMemoryInfo(gpu)
    assert (memory.total, memory.used) == (24 * GIB, 0)
    assert bytes(n.nvmlDeviceGetHandleByPciBusId("00000000:03:00.0")) == bytes(gpu)
