"""A machine for each kind of GPU, with two such GPUs and every file that their driver can have.

Each builder gives the variables that a process needs, beside OMNIVML_ROOT, to see its machine.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from pathlib import Path

from testbed import GIB, MIB, wddm
from testbed.machine import Card, Machine, link, properties, write
from testbed.mi300 import add_mi300x, gpu_metrics, kfd_nodes
from testbed.run import compile_c
from testbed.vendors import add_intel, add_jetson

Variables = dict[str, object]
SOURCES = Path(__file__).parent


def add_slot_and_display(card: Card) -> None:
    card.set(numa_node=0, current_link_speed="16.0 GT/s PCIe", current_link_width=16)
    card.set(max_link_speed="16.0 GT/s PCIe", max_link_width=16)
    connector = card.dir / f"drm/{card.card}/{card.card}-DP-1"
    write(connector, {"status": "connected", "enabled": "enabled"})


def add_amdgpu_extras(machine: Machine, card: Card) -> None:
    card.set(serial_number=f"PCB-{card.render_minor}", product_number="102-D00000")
    card.set(numa_node=0, pcie_replay_count=0)
    errors = {"umc_err_count": "ue: 0\nce: 0", "gpu_vram_bad_pages": b""}
    write(card.dir / "ras", {"features": "feature mask: 0x0000e1ff", **errors})
    machine.add_compute_process(card.render_minor, "train", card, GIB)


def radeon(machine: Machine, scratch: Path) -> Variables:
    for bus, gfx in [(3, 110000), (4, 90000)]:
        card = machine.add_radeon(f"0000:0{bus}:00.0", gfx=gfx, unique_id=bus)
        add_amdgpu_extras(machine, card)
        add_slot_and_display(card)
        # Version 1.3, whose last field is the throttle bits. All ones means "not measured".
        header = struct.pack("<HBB", 120, 1, 3)
        card.set(gpu_metrics=header.ljust(112, b"\xff") + bytes(8))
    return {}


def instinct(machine: Machine, scratch: Path) -> Variables:
    table = gpu_metrics(
        6,
        [{"vcn_busy": [10] * 4, "jpeg_busy": [5] * 32}],
        residency=[0] * 6,
        energy_accumulator=10**9,
        xgmi_link_width=16,
        xgmi_link_speed=32,
    )
    for bus, peer in [(3, 2), (4, 1)]:
        card = add_mi300x(machine, f"0000:0{bus}:00.0")
        card.set(gpu_metrics=table)
        fan_files = [file.name for file in card.hwmon.iterdir() if file.name[:3] in ("pwm", "fan")]
        write(card.hwmon, dict.fromkeys(fan_files))
        add_amdgpu_extras(machine, card)
        xgmi = properties(type=11, node_to=peer, weight=15)
        (node,) = kfd_nodes(machine, card)
        facts = (node / "properties").read_text().replace("unique_id 0", f"unique_id {bus}")
        write(node, {"io_links/0/properties": xgmi, "properties": facts.strip()})
    return {}


def old_radeon(machine: Machine, scratch: Path) -> Variables:
    for bus in (1, 2):
        card = machine.add_card("radeon", f"0000:0{bus}:00.0", 0x1002, 0x6818)
        card.set_hwmon(name="radeon", temp1_input=41_000, temp1_crit=120_000)
        card.set_hwmon(freq1_input=450_000_000, pwm1=102, pwm1_enable=2, pwm1_min=0, pwm1_max=255)
        add_slot_and_display(card)
    return {}


def intel(machine: Machine, scratch: Path) -> Variables:
    add_intel(machine, "i915", 0x9A49, slot=False)
    arc = add_intel(machine, "xe")
    add_slot_and_display(arc.card)
    arc.card.set_hwmon(energy1_input=7_000_000, power1_max=55_000_000, power1_rated_max=60_000_000)
    arc.card.set_hwmon(temp2_input=50_000, temp2_label="pkg", temp2_crit=100_000)
    arc.card.set_hwmon(fan1_input=500, fan1_max=2000, pwm1=64, pwm1_enable=2)
    arc.set_regions((6 * GIB, 900 * MIB, 256 * MIB, 30 * MIB))
    arc.add_client(50, device=MIB)
    driver = compile_c(SOURCES / "intel_ioctl.c", scratch / "ioctl.so", "-shared", "-fPIC")
    return {"LD_PRELOAD": driver}


def jetson(machine: Machine, scratch: Path) -> Variables:
    board = add_jetson(machine)
    board.set_tree("p3737-0000+p3701-0000", "tegra234")
    board.add_devfreq("bwmgr", machine.root / "sys/devices/platform/bwmgr", 2750, 2750, 4266)
    board.add_rails(VDD_GPU_SOC=2000)
    board.add_zone("gpu-thermal", 47_500, trip_point_0_type="passive", trip_point_0_temp=99_000)
    board.add_hwmon("pwmfan", pwm1=153)
    board.add_hwmon("pwm_tach", rpm=2400)
    machine.add_process(900, "llama", {4: ("/dev/nvgpu/igpu0/ctrl", "")})
    return {}


def wsl2(machine: Machine, scratch: Path) -> Variables:
    write(machine.root, {"dev/dxg": b""})
    scene = wddm.Scene(scratch / "scene", wddm.radeons())
    return {"LD_PRELOAD": wddm.build_dxg(scratch), "WDDM_SCENE": scene.path}


def cambricon(machine: Machine, scratch: Path) -> Variables:
    write(machine.root, {"dev/cambricon_ctl": b""})
    for address in ("0001:4f:00.0", "0001:50:00.0"):
        card = machine.root / "sys/devices/pci0001:00/0001:00:01.0" / address
        write(card, {"numa_node": 0, "local_cpulist": "0-3"})
        for end in ("current", "max"):
            write(card, {f"{end}_link_speed": "16.0 GT/s PCIe", f"{end}_link_width": 16})
        link(machine.root / "sys/bus/pci/devices" / address, card)
    compile_c(SOURCES / "cndev.c", scratch / "libcndev.so", "-shared", "-fPIC", "-DAPI=5")
    return {"LD_LIBRARY_PATH": scratch}


def declared(machine: Machine, scratch: Path) -> Variables:
    return {"OMNIVML_GPUS": "h100:2"}


KINDS: dict[str, Callable[[Machine, Path], Variables]] = {
    "Radeon": radeon,
    "Instinct": instinct,
    "old Radeon": old_radeon,
    "Intel": intel,
    "Jetson": jetson,
    "WSL2": wsl2,
    "Cambricon": cambricon,
    "declared": declared,
}


def build(kind: str, folder: Path) -> list[str]:
    """The words that run a command on such a machine, and with none of the user's settings."""
    machine = Machine(folder / "root")
    variables = {"OMNIVML_ROOT": machine.root, "XDG_CONFIG_HOME": folder}
    settings = variables | KINDS[kind](machine, folder)
    return ["env", "-i", *(f"{name}={value}" for name, value in settings.items())]
