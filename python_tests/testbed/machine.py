"""Builds the files of a machine, laid out as the kernel lays them out, for OMNIVML_ROOT."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from testbed import GIB, MIB

Files = Mapping[str, object]


def write(folder: Path, files: Files) -> None:
    """Write bytes as they are, and other values as a line. None removes the file.

    A file is replaced in one step, so that a reader never sees it half written.
    """
    for name, value in files.items():
        path = folder / name
        if value is None:
            path.unlink(missing_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(".draft")
        draft.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())
        draft.replace(path)


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    target.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def properties(**values: object) -> str:
    return "\n".join(f"{key} {value}" for key, value in values.items())


@dataclass
class Card:
    """A PCI device with DRM nodes."""

    address: str
    dir: Path
    hwmon: Path
    card: str
    render_minor: int
    kfd_node: Path | None = None
    gpu_id: int = 0

    def set(self, **files: object) -> None:
        write(self.dir, files)

    def set_hwmon(self, **files: object) -> None:
        write(self.hwmon, files)

    def set_power(self, **files: object) -> None:
        write(self.dir / "power", files)

    def set_interrupts(self, count: int) -> None:
        root = next(folder for folder in self.dir.parents if folder.name == "sys").parent
        write(root / "sys/kernel/irq/90", {"per_cpu_count": f"3,{count}"})

    def suspend(self) -> None:
        """No driver suspends a card in the moment after a read, so neither does this."""
        time.sleep(0.005)
        self.set_power(runtime_status="suspended")


class Machine:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.kfd = root / "sys/class/kfd/kfd"
        self._cards = 0
        self._nodes = 0
        (root / "dev/dri").mkdir(parents=True)
        (root / "sys/class/drm").mkdir(parents=True)
        self.set_memory(total=64 * GIB, available=48 * GIB)

    def set_memory(self, total: int, available: int, **others: int) -> None:
        """/proc/meminfo, in bytes. `others` have the kernel's names."""
        figures = {"MemTotal": total, "MemAvailable": available, **others}
        lines = [f"{name}:  {size >> 10} kB" for name, size in figures.items()]
        write(self.root, {"proc/meminfo": "\n".join(lines)})

    def set_node_memory(
        self, node: int, total: int, unused: int, cached: int, **others: int
    ) -> None:
        """A NUMA node's meminfo, as `node_read_meminfo` prints it. It has no MemAvailable."""
        figures = {"MemTotal": total, "MemFree": unused, "MemUsed": total - unused}
        figures |= {"Active(file)": cached // 2, "Inactive(file)": cached // 4}
        figures |= {"KReclaimable": cached // 4, "SReclaimable": cached // 4, **others}
        lines = [f"Node {node} {name}: {size >> 10:8} kB" for name, size in figures.items()]
        write(self.root, {f"sys/devices/system/node/node{node}/meminfo": "\n".join(lines)})

    def add_card(
        self, driver: str, address: str, vendor: int, device: int, route: Sequence[str] = ()
    ) -> Card:
        """`route` is the host bridge and the bridges above the device; by default a root port."""
        number, self._cards = self._cards, self._cards + 1
        route = route or ["pci0000:00", f"0000:00:{number // 8 % 32:02x}.{number % 8}"]
        folder = self.root.joinpath("sys/devices", *route, address)
        card = Card(
            address, folder, folder / f"hwmon/hwmon{number + 2}", f"card{number}", 128 + number
        )
        ids = {
            "vendor": vendor,
            "device": device,
            "subsystem_vendor": 0x1DA2,
            "subsystem_device": 0x471E,
        }
        write(folder, {name: f"0x{value:04x}" for name, value in ids.items()})
        write(folder, {"class": "0x030000", "numa_node": -1, "local_cpulist": "0-3", "irq": 90})
        card.set_power(runtime_status="active", control="on")
        link(folder / "driver", self.root / "sys/bus/pci/drivers" / driver)
        link(self.root / "sys/bus/pci/devices" / address, folder)
        for node in (card.card, f"renderD{card.render_minor}"):
            link(self.root / "sys/class/drm" / node, folder / "drm" / node)
            link(folder / "drm" / node / "device", folder)
            write(self.root / "dev/dri", {node: b""})
        return card

    def add_radeon(
        self,
        address: str = "0000:03:00.0",
        *,
        device: int = 0x744C,
        revision: int = 0xC8,
        vram: int = 24 * GIB,
        route: Sequence[str] = (),
        kfd: bool = True,
        **node: int,
    ) -> Card:
        """A busy RX 7900 XTX on amdgpu. `node` goes to `add_kfd_node`."""
        card = self.add_card("amdgpu", address, 0x1002, device, route)
        card.set(
            revision=f"0x{revision:02x}",
            vbios_version="113-SAMPLE-001",
            mem_info_vram_total=vram,
            mem_info_vram_used=300 * MIB,
            mem_info_vis_vram_total=256 * MIB,
            mem_info_vis_vram_used=16 * MIB,
            mem_info_gtt_total=32 * GIB,
            mem_info_gtt_used=20 * MIB,
            gpu_busy_percent=37,
            mem_busy_percent=12,
            pp_dpm_sclk="0: 500Mhz\n1: 1800Mhz *\n2: 2500Mhz",
            pp_dpm_mclk="0: 96Mhz\n1: 456Mhz\n2: 772Mhz\n3: 1249Mhz *",
            power_dpm_force_performance_level="auto",
            current_link_speed="8.0 GT/s PCIe",
            current_link_width=8,
            max_link_speed="16.0 GT/s PCIe",
            max_link_width=16,
        )
        card.set_hwmon(
            name="amdgpu",
            power1_average=150_000_000,
            power1_cap=290_000_000,
            power1_cap_default=300_000_000,
            power1_cap_min=200_000_000,
            power1_cap_max=330_000_000,
            freq1_input=1_790_000_000,
            freq2_input=1_249_000_000,
            pwm1=102,
            pwm1_min=0,
            pwm1_max=255,
            pwm1_enable=2,
            fan1_input=1200,
            fan1_max=3000,
        )
        for channel, label, now, limit in [
            (1, "edge", 55, 100),
            (2, "junction", 67, 110),
            (3, "mem", 62, 108),
        ]:
            values = {"input": now, "crit": limit, "emergency": limit + 5}
            write(card.hwmon, {f"temp{channel}_{item}": c * 1000 for item, c in values.items()})
            write(card.hwmon, {f"temp{channel}_label": label})
        if kfd:
            self.add_kfd_node(card, **{"pool": vram, **node})
        return card

    def add_kfd_node(
        self, card: Card, pool: int, unique_id: int = 0, gfx: int = 110000, partition: int = 0
    ) -> int:
        """The next node in HIP's order, for the card or for one more partition. Gives its gpu_id."""
        nodes = self.kfd / "topology/nodes"
        write(nodes, {"0/gpu_id": 0, "0/properties": properties(cpu_cores_count=4, location_id=0)})
        self._nodes += 1
        node, gpu_id = nodes / str(self._nodes), 40_000 + self._nodes
        minor = card.render_minor
        if partition:
            minor, self._cards = 128 + self._cards, self._cards + 1
            platform = self.root / f"sys/devices/platform/amdgpu_xcp_{minor}/drm/renderD{minor}"
            link(self.root / "sys/class/drm" / platform.name, platform)
            write(self.root / "dev/dri", {platform.name: b""})
        else:
            card.kfd_node, card.gpu_id = node, gpu_id
        domain, bus, slot = (int(part, 16) for part in card.address[:-2].split(":"))
        facts = properties(
            simd_count=192,
            simd_per_cu=2,
            gfx_target_version=gfx,
            location_id=bus << 8 | slot << 3 | partition,
            domain=domain,
            drm_render_minor=minor,
            max_engine_clk_fcompute=2400,
            unique_id=unique_id,
        )
        bank = properties(heap_type=1, size_in_bytes=pool, width=384, mem_clk_max=1250)
        write(node, {"gpu_id": gpu_id, "properties": facts, "mem_banks/0/properties": bank})
        return gpu_id

    def add_process(
        self, pid: int, command: str, descriptors: Mapping[int, tuple[str, str]]
    ) -> None:
        """`descriptors` gives each one's device node and fdinfo."""
        folder = self.root / "proc" / str(pid)
        name = Path(command.split()[0]).name[:15]
        write(folder, {"cmdline": command.replace(" ", "\0").encode() + b"\0", "comm": name})
        (folder / "fd").mkdir(exist_ok=True)
        for number, (node, fdinfo) in descriptors.items():
            (folder / "fd" / str(number)).unlink(missing_ok=True)
            (folder / "fd" / str(number)).symlink_to(node)
            write(folder, {f"fdinfo/{number}": fdinfo})

    def add_compute_process(self, pid: int, command: str, card: Card, memory: int) -> None:
        client = amdgpu_client(card, pid, vram=memory)
        self.add_process(pid, command, {3: ("/dev/kfd", "pos:\t0"), 5: client})
        write(self.kfd / f"proc/{pid}", {f"vram_{card.gpu_id}": memory})


def amdgpu_client(
    card: Card, client: int, vram: int = 0, gtt: int = 0, **engines: int
) -> tuple[str, str]:
    """A descriptor on the card's render node. `engines` are busy times in nanoseconds."""
    lines = [
        f"drm-driver:\tamdgpu\ndrm-client-id:\t{client}\ndrm-pdev:\t{card.address}",
        f"drm-memory-vram:\t{vram >> 10} KiB\ndrm-memory-gtt: \t{gtt >> 10} KiB",
        *(f"drm-engine-{name}:\t{time} ns" for name, time in engines.items()),
    ]
    return f"/dev/dri/renderD{card.render_minor}", "\n".join(lines)
