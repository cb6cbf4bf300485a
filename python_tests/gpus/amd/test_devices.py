"""Which device is which: renamed nodes, stale KFD nodes, virtual functions and a card's bridges."""

import os
import stat

import pynvml as n
import pytest

from testbed import GIB, MIB
from testbed.machine import amdgpu_client, link, write
from testbed.run import python
from testbed.tool import capture


def buses(handles):
    return [n.nvmlDeviceGetPciInfo(gpu).bus for gpu in handles]


def give_nodes(folder, **minors):
    """Make `folder` hold only these DRM nodes. No test opens them."""
    folder.mkdir(parents=True, exist_ok=True)
    for node in folder.iterdir():
        node.unlink()
    for name, minor in minors.items():
        try:
            os.mknod(folder / name, stat.S_IFCHR | 0o666, os.makedev(226, minor))
        except PermissionError:
            pytest.skip("needs the right to make device nodes")


@pytest.mark.parametrize(
    "nodes, expected",
    [
        ({"renderD128": 129}, [4]),
        ({"renderD128": 130, "renderD129": 128}, [3, 5]),
        ({"renderD200": 129, "card0": 0}, [4]),
        ({"renderD128": 129, "renderD129": 128, "renderD130": 130}, [3, 4, 5]),
    ],
)
def test_a_container_may_rename_render_nodes(machine, gpus, nodes, expected, tmp_path, monkeypatch):
    for bus in (3, 4, 5):
        machine.add_radeon(f"0000:0{bus}:00.0")
    give_nodes(machine.root / "dev/dri", **nodes)
    assert buses(gpus()) == expected
    monkeypatch.setenv("OMNIVML_ROOT", str(capture(tmp_path / "capture")))
    assert buses(gpus()) == expected


def test_a_process_is_on_the_gpu_that_its_descriptor_leads_to(machine, gpus, tmp_path):
    machine.add_radeon("0000:03:00.0")
    second = machine.add_radeon("0000:04:00.0")
    give_nodes(tmp_path / "dri", renderD128=129)
    _, fdinfo = amdgpu_client(second, 1, vram=MIB)
    machine.add_process(20, "game", {4: ("/dev/dri/renderD128", fdinfo)})
    script = """
        n.nvmlInit()
        for index in (0, 1):
            gpu = n.nvmlDeviceGetHandleByIndex(index)
            print([process.pid for process in n.nvmlDeviceGetGraphicsRunningProcesses(gpu)])
    """
    # A real link leads to the open device whatever it says. Here the path must lead there.
    container = ["unshare", "-Urm", "sh", "-c", f'mount --bind {tmp_path} /dev && exec "$@"', "sh"]
    assert python(script, container).stdout == "[]\n[20]\n"


@pytest.mark.parametrize("old_minor", [128, 129], ids=["minor reused", "new minor"])
@pytest.mark.parametrize("old_bus", [3, 9], ids=["same address", "new address"])
def test_a_replugged_egpu_is_listed_once(machine, gpus, old_minor, old_bus):
    card = machine.add_radeon(unique_id=7)
    stale = card.kfd_node / "properties"
    machine.add_kfd_node(card, 24 * GIB, unique_id=7)
    text = stale.read_text().replace("drm_render_minor 128", f"drm_render_minor {old_minor}")
    stale.write_text(text.replace(f"location_id {3 << 8}", f"location_id {old_bus << 8}"))
    machine.add_compute_process(30, "train", card, GIB)
    (gpu,) = gpus()
    assert n.nvmlDeviceGetMemoryInfo(gpu).used == 300 * MIB
    assert (n.nvmlDeviceGetPowerUsage(gpu), n.nvmlDeviceGetMinorNumber(gpu)) == (150_000, 0)
    assert [process.pid for process in n.nvmlDeviceGetComputeRunningProcesses(gpu)] == [30]


def test_a_replugged_egpu_that_has_only_its_old_node(machine, gpus):
    stale = machine.add_radeon().kfd_node / "properties"
    stale.write_text(stale.read_text().replace("drm_render_minor 128", "drm_render_minor 129"))
    assert buses(gpus()) == [3]


def test_virtual_functions_are_listed_only_without_their_card(machine, gpus):
    physical = machine.add_radeon("0000:03:00.0")
    for function in range(3):
        virtual = machine.add_radeon(f"0000:03:02.{function}")
        link(virtual.dir / "physfn", physical.dir)
    assert [n.nvmlDeviceGetPciInfo(gpu).device for gpu in gpus()] == [0]
    write(machine.root / "dev/dri", {"renderD128": None, "renderD129": None})
    assert [n.nvmlDeviceGetPciInfo(gpu).busId[-4:] for gpu in gpus()] == ["02.1", "02.2"]


def bridge(folder, vendor, device, width):
    write(folder, {"vendor": hex(vendor), "device": hex(device)})
    for kind in ("current", "max"):
        write(folder, {f"{kind}_link_speed": "8.0 GT/s PCIe", f"{kind}_link_width": width})


@pytest.mark.parametrize(
    "vendor, upstream, downstream, width",
    [
        (0x1022, 0x1470, 0x1471, 1),  # Vega 10
        (0x1002, 0x14A0, 0x14A1, 1),  # Vega 20
        (0x1002, 0x1478, 0x1479, 1),  # Navi
        (0x1022, 0x14C7, 0x14C8, 1),  # MI200
        (0x1022, 0x1500, 0x1501, 1),  # MI300
        (0x1022, 0x57AD, 0x57A3, 16),  # An X570 chipset, with a card that has no bridges.
    ],
)
def test_a_card_in_a_x1_slot(machine, gpus, vendor, upstream, downstream, width):
    card = machine.add_radeon(route=["pci0000:00", "0000:00:01.1", "0000:01:00.0", "0000:02:00.0"])
    inner, outer, slot = list(card.dir.parents)[:3]
    bridge(card.dir, 0x1002, 0x687F, 16)
    bridge(inner, vendor, downstream, 16)
    bridge(outer, vendor, upstream, 16)
    bridge(slot, 0x1022, 0x1483, 1)
    write(outer, {"current_link_width": 1})
    (gpu,) = gpus()
    assert n.nvmlDeviceGetCurrPcieLinkWidth(gpu) == n.nvmlDeviceGetMaxPcieLinkWidth(gpu) == width
