"""The chain of sources for a GPU's name."""

import pynvml as n
import pytest

from testbed.machine import write
from testbed.run import python

PCI_IDS = "1002  Advanced Micro Devices, Inc. [AMD/ATI]\n\t75a3  Chip [Instinct Next]"


@pytest.fixture
def unknown(machine):
    return machine.add_radeon(device=0x75A3, revision=0x77, gfx=90500)


def test_each_source_gives_way_to_the_one_before(machine, unknown, gpus, monkeypatch):
    def name_with(files):
        write(machine.root, files)
        script = "n.nvmlInit(); print(n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(0)))"
        return python(script).stdout.strip()

    product_name = str((unknown.dir / "product_name").relative_to(machine.root))
    assert (
        name_with({"usr/share/libdrm/amdgpu.ids": "744C,\tC8,\tOther"}) == "AMD GPU 0x75a3 (gfx950)"
    )
    assert name_with({"usr/share/hwdata/pci.ids": PCI_IDS}) == "AMD Instinct Next"
    assert name_with({product_name: "From the board"}) == "From the board"
    assert name_with({"opt/amdgpu/share/libdrm/amdgpu.ids": "75A3,\t77,\tNewest\r"}) == "Newest"
    monkeypatch.setenv("OMNIVML_NAME", "Mine")
    assert n.nvmlDeviceGetName(gpus()[0]) == "Mine"


def test_the_systems_table_comes_before_the_embedded_one(machine, gpus):
    machine.add_radeon("0000:03:00.0")
    machine.add_radeon("0000:04:00.0", device=0x7480, revision=0xC1)
    write(machine.root, {"usr/share/libdrm/amdgpu.ids": "1.0.0\n744C,\tC8,\tRenamed"})
    assert [n.nvmlDeviceGetName(gpu) for gpu in gpus()] == ["Renamed", "AMD Radeon RX 7700S"]


@pytest.mark.parametrize(
    "content, name",
    [
        (b"Advanced Micro Devices, Inc. Radeon\n", "Advanced Micro Devices Inc. Radeon"),
        (b"Bad \xff\x1b[1m\nbytes\0\0", "Bad ? [1m bytes"),
        ("é".encode() * 500, "é" * 31),
        (b" ,\n", "AMD GPU 0x75a3 (gfx950)"),
    ],
)
def test_no_file_can_make_a_name_invalid(unknown, gpus, content, name):
    unknown.set(product_name=content)
    assert n.nvmlDeviceGetName(gpus()[0]) == name


def test_the_folders_that_libdrm_is_told_come_first(machine, radeon, gpus, tmp_path, monkeypatch):
    write(machine.root, {"usr/share/libdrm/amdgpu.ids": "1.0.0\n744C,\tC8,\tThe system's"})
    for folder in ("first", "second"):
        write(tmp_path / folder, {"amdgpu.ids": f"1.0.0\n744C,\tC8,\tFrom the {folder}"})
    script = "n.nvmlInit(); print(n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(0)))"
    for folders, name in [("none first second", "From the first"), ("none", "The system's")]:
        paths = ":".join(str(tmp_path / folder) for folder in folders.split())
        monkeypatch.setenv("AMDGPU_ASIC_ID_TABLE_PATHS", paths)
        assert python(script).stdout.strip() == name


@pytest.mark.parametrize(
    "device, revision, name",
    [
        (0x1586, 0xC1, "AMD Radeon 8060S Graphics"),
        (0x150E, 0xC4, "AMD Radeon 880M Graphics"),
        (0x75A3, 0x00, "AMD Instinct MI355X"),
        (0x164E, 0xD8, "AMD Radeon 610M"),
        (0x164E, 0xC1, "AMD Radeon Graphics"),
        (0x13C0, 0xC9, "AMD Radeon Graphics"),
        (0x1636, 0xC6, "AMD Radeon Graphics"),
        (0x1638, 0xC8, "AMD Radeon Graphics"),
        (0x15E7, 0xC1, "AMD Radeon Graphics"),
    ],
)
def test_names_without_any_table_on_the_machine(machine, gpus, device, revision, name):
    machine.add_radeon(device=device, revision=revision)
    assert n.nvmlDeviceGetName(gpus()[0]) == name
