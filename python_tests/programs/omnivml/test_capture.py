"""`omnivml capture`: what an archive holds, and what it must not."""

import gzip
import json

import pynvml as n
import pytest

from testbed import GIB, MIB
from testbed.machine import amdgpu_client, write
from testbed.run import shared_object
from testbed.tool import capture, omnivml
from testbed.vendors import add_jetson

IDS, HIVE = (0x1234ABCD5678EF90, 0x0FEDCBA987654321), 7766554433221100998


def unpacked_bytes(folder):
    return gzip.decompress(folder.with_suffix(".tar.gz").read_bytes())


def test_identifiers_are_replaced_and_stay_distinct(machine, tmp_path, monkeypatch, gpus):
    cards = []
    for bus, unique_id in enumerate([*IDS, 0], 1):
        cards.append(card := machine.add_radeon(f"0000:0{bus}:00.0", unique_id=unique_id))
        card.set(unique_id=f"{unique_id:016x}", serial_number=f"PCB0429{bus}")
        with open(card.kfd_node / "properties", "a") as properties:
            print("hive_id", HIVE, file=properties)
    # Without a KFD node, the id comes from the PCI device.
    machine.add_radeon("0000:09:00.0", kfd=False).set(unique_id=f"{IDS[1]:016x}")

    root = capture(tmp_path / "replay")
    assert json.loads((root / "omnivml-capture.json").read_text())["version"] == 1
    for secret in [*IDS, *(f"{id:016x}" for id in IDS), HIVE, "PCB0429", tmp_path.name]:
        assert str(secret).encode() not in unpacked_bytes(root)

    def field(node, key):
        text = (root / f"sys/class/kfd/kfd/topology/nodes/{node}/properties").read_text()
        return int(dict(line.split() for line in text.splitlines())[key])

    ids = [field(node, "unique_id") for node in (1, 2, 3)]
    assert len(set(ids)) == 3 and ids[2] == 0
    assert int(next(root.glob("sys/devices/**/0000:09:00.0/unique_id")).read_text(), 16) == ids[1]
    assert field(1, "hive_id") == field(2, "hive_id") != 0
    monkeypatch.setenv("OMNIVML_ROOT", str(root))
    assert len({n.nvmlDeviceGetSerial(gpu) for gpu in gpus()}) == 3


def test_processes_keep_their_figures_and_nothing_else(machine, tmp_path, monkeypatch, gpus):
    card = machine.add_radeon()
    machine.add_compute_process(41, "/home/secret/train --token secret", card, 2 * GIB)
    node, fdinfo = amdgpu_client(card, 9, vram=64 * MIB)
    diary = ("/home/secret/diary", "pos:\t0")
    machine.add_process(
        42, "secret-game", {3: (node, f"{fdinfo}\ndrm-client-name:\tsecret"), 4: diary}
    )
    machine.add_process(43, "secret-editor", {3: diary})
    write(machine.root, {"proc/self/status": "Name:\tsecret\nNSpid:\t7"})

    root = capture(tmp_path / "replay")
    assert b"secret" not in unpacked_bytes(root)
    assert not (root / "proc/43").exists()
    monkeypatch.setenv("OMNIVML_ROOT", str(root))
    (gpu,) = gpus()
    lists = (
        n.nvmlDeviceGetComputeRunningProcesses(gpu),
        n.nvmlDeviceGetGraphicsRunningProcesses(gpu),
    )
    figures = [[(process.pid, process.usedGpuMemory) for process in each] for each in lists]
    assert figures == [[(41, 2 * GIB)], [(42, 64 * MIB)]]
    assert n.nvmlSystemGetProcessName(41) == "process-41"


TABLE = "744C,\tC8,\tRenamed"


@pytest.mark.parametrize("is_absolute", [False, True])
@pytest.mark.parametrize("link", ["opt/amdgpu", "opt/amdgpu/share/libdrm/amdgpu.ids", "dev/dri"])
def test_a_link_into_a_home_gives_its_files_and_not_its_path(
    machine, radeon, tmp_path, monkeypatch, gpus, link, is_absolute
):
    write(machine.root, {"opt/amdgpu/share/libdrm/amdgpu.ids": TABLE})
    place, target = machine.root / link, machine.root / "home/secret/project"
    target.parent.mkdir(parents=True)
    place.rename(target)
    place.symlink_to(target if is_absolute else "../" * link.count("/") + "home/secret/project")
    root = capture(tmp_path / "replay")
    assert b"secret" not in unpacked_bytes(root)
    monkeypatch.setenv("OMNIVML_ROOT", str(root))
    assert [n.nvmlDeviceGetName(gpu) for gpu in gpus()] == ["Renamed"]


@pytest.mark.parametrize(
    "folder", ["opt/conda/envs", "usr/share/miniconda/envs", "var/lib", "dev/shm", "sys/../home"]
)
def test_a_programs_own_environment_is_left_out(machine, radeon, tmp_path, monkeypatch, folder):
    prefix = machine.root / folder / "secret"
    write(prefix, {"share/libdrm/amdgpu.ids": TABLE})
    shared_object(prefix / "lib/libamdhip64.so.6", "")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(prefix / "lib"))
    assert b"secret" not in unpacked_bytes(capture(tmp_path / "beside HIP"))
    monkeypatch.setenv("AMDGPU_ASIC_ID_TABLE_PATHS", str(prefix / "share/libdrm"))
    assert b"secret" not in unpacked_bytes(capture(tmp_path / "by the variable"))


def test_a_jetsons_serial_and_clients(machine, tmp_path, monkeypatch, gpus):
    table = "CLIENT PROCESS PID SIZE\nuser   my secret job   77   2048K\ntotal   2048K"
    files = {
        "sys/firmware/devicetree/base/compatible": b"nvidia,p3767-0005\0nvidia,tegra234\0",
        "sys/firmware/devicetree/base/serial-number": b"1421123099887\0",
        "sys/class/devfreq/17000000.gpu/cur_freq": 306_000_000,
        "sys/kernel/debug/nvmap/iovmm/clients": table,
        "proc/77/maps": "0-1 r-xp 0 0:0 1 /home/secret/libcuda.so.1",
    }
    write(machine.root, files)
    root = capture(tmp_path / "replay")
    assert b"secret" not in unpacked_bytes(root) and b"1421123099887" not in unpacked_bytes(root)
    monkeypatch.setenv("OMNIVML_ROOT", str(root))
    (gpu,) = gpus()
    assert n.nvmlDeviceGetSerial(gpu).isdigit()
    (process,) = n.nvmlDeviceGetComputeRunningProcesses(gpu)
    assert (process.pid, process.usedGpuMemory) == (77, 2 * MIB)


@pytest.mark.parametrize("node", ["/dev/nvgpu/igpu0/ctrl", "/dev/nvhost-ctrl-gpu"])
def test_a_jetsons_clients_without_the_table(machine, tmp_path, monkeypatch, gpus, node):
    add_jetson(machine)
    machine.add_process(900, "llama", {4: (node, "")})
    machine.add_process(55, "camera", {4: ("/dev/nvhost-vic", "")})
    root = capture(tmp_path / "replay")
    assert not (root / "proc/55").exists()
    monkeypatch.setenv("OMNIVML_ROOT", str(root))
    (gpu,) = gpus()
    assert [process.pid for process in n.nvmlDeviceGetComputeRunningProcesses(gpu)] == [900]


@pytest.mark.parametrize(
    "setting", ["HIP_VISIBLE_DEVICES=", "OMNIVML_GPUS=h100", "OMNIVML_BACKENDS=none"]
)
def test_the_hardware_is_captured_whatever_is_listed(radeon, tmp_path, monkeypatch, gpus, setting):
    monkeypatch.setenv("OMNIVML_ROOT", str(capture(tmp_path / "replay", ["env", setting])))
    assert [n.nvmlDeviceGetPowerUsage(gpu) for gpu in gpus()] == [150_000]


def test_where_the_archive_goes(radeon, tmp_path):
    result = omnivml("capture", tmp_path / "absent/gpus.tar.gz")
    assert result.returncode == 1 and "absent/gpus.tar.gz: No such file" in result.stderr
    (tmp_path / "link").symlink_to("target")
    assert omnivml("capture", tmp_path / "link").returncode == 0
    assert (tmp_path / "link").is_symlink()
    assert b"gpu_busy_percent" in gzip.decompress((tmp_path / "target").read_bytes())
