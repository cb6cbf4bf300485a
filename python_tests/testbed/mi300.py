"""An MI300's files. Its tables are laid out field by field as in the kernel's
`kgd_pp_interface.h`, so offsets come from C's alignment rules and not from the product."""

from __future__ import annotations

import ctypes as c
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from testbed import GIB
from testbed.machine import Card, Machine

Figure = int | Sequence[int]
Fields = list[tuple[str, Any]]
TYPES = {"16": c.c_uint16, "32": c.c_uint32, "64": c.c_uint64}

SOCKET = """header:32 temperature_hotspot:16 temperature_mem:16 temperature_vrsoc:16
    curr_socket_power:16 average_gfx_activity:16 average_umc_activity:16"""
ENERGY = "energy_accumulator:64 system_clock_counter:64"
LINKS = """gfxclk_lock_status:32 pcie_link_width:16 pcie_link_speed:16 xgmi_link_width:16
    xgmi_link_speed:16 activity_acc:32*2 pcie_bandwidth_acc:64 pcie_bandwidth_inst:64
    pcie_l0_to_recov_count_acc:64 pcie_replay_count_acc:64 pcie_replay_rover_count_acc:64"""
TRAFFIC = "nak_count_acc:32*2 xgmi_data_acc:64*16"
CLOCKS = "current_gfxclk:16*8 other_clocks:16*12 current_uclk:16 num_partition:16"
TAIL = f"firmware_timestamp:64 {CLOCKS}"
V1_7 = f"{SOCKET} bandwidth:64 {ENERGY} residency:32*6 {LINKS} {TRAFFIC} status:16*9 {TAIL}"
# Each version's size, its fields, and those of a partition's record.
LAYOUTS = {
    4: (288, f"{SOCKET} vcn_activity:16*4 {ENERGY} throttle:32 {LINKS} xgmi:64*16 {TAIL}", ""),
    5: (
        360,
        f"{SOCKET} vcn_activity:16*4 jpeg:16*32 {ENERGY} throttle:32 {LINKS} {TRAFFIC} {TAIL}",
        "",
    ),
    6: (
        1664,
        f"{SOCKET} {ENERGY} residency:32*6 {LINKS} {TRAFFIC} {TAIL}",
        "gfx_busy_inst:32*8 jpeg_busy:16*32 vcn_busy:16*4 acc:64*8",
    ),
    7: (2208, V1_7, "gfx_busy_inst:32*8 jpeg_busy:16*32 vcn_busy:16*4 acc:64*16"),
    8: (3872, V1_7, "gfx_busy_inst:32*8 jpeg_busy:16*40 vcn_busy:16*4 acc:64*40"),
}
XCP = f"header:32 {CLOCKS} {LAYOUTS[8][2]}"
# The id, the struct letter and the length of an attribute in the tables that describe themselves.
ATTRIBUTES = {
    "curr_socket_power": (3, "H", 1),
    "average_gfx_activity": (4, "H", 1),
    "energy_accumulator": (7, "Q", 1),
    "xgmi_link_width": (18, "H", 1),
    "xgmi_link_speed": (19, "H", 1),
    "pcie_bandwidth_acc": (22, "Q", 1),
    "pcie_bandwidth_inst": (23, "Q", 1),
    "pcie_replay_count_acc": (25, "Q", 1),
    "current_gfxclk": (33, "H", 8),
    "num_partition": (38, "H", 1),
    "gfx_busy_inst": (40, "I", 8),
    "vcn_busy": (42, "H", 4),
}


def _fields(layout: str) -> Fields:
    fields: Fields = []
    for word in layout.split():
        name, _, kind = word.partition(":")
        bits, _, count = kind.partition("*")
        fields.append((name, TYPES[bits] * int(count) if count else TYPES[bits]))
    return fields


def _structure(fields: Fields) -> Any:
    return type("Table", (c.Structure,), {"_fields_": fields})


def _fill(view: Any, figures: Mapping[str, Figure]) -> None:
    for name, figure in figures.items():
        if isinstance(figure, int):
            setattr(view, name, figure)
        else:
            getattr(view, name)[: len(figure)] = figure


def _blank(fields: Fields, minor: int) -> Any:
    """A table of all ones, as the driver starts each."""
    kind = _structure(fields)
    size = c.sizeof(kind)
    return kind.from_buffer_copy(struct.pack("<HBB", size, 1, minor).ljust(size, b"\xff"))


def _described(minor: int, figures: Mapping[str, Figure]) -> bytes:
    body = b""
    for name, (number, letter, length) in ATTRIBUTES.items():
        figure = figures.get(name, [])
        values = [figure] if isinstance(figure, int) else figure
        tag = {"H": 2, "I": 4, "Q": 6}[letter] << 20 | number << 10 | length
        packed = struct.pack(f"<{len(values)}{letter}", *values)
        body += struct.pack("<Q", tag) + packed.ljust(length * struct.calcsize(letter), b"\xff")
    return struct.pack("<HBBi", 8 + len(body), 1, minor, len(ATTRIBUTES)) + body


def gpu_metrics(
    minor: int, partitions: Sequence[Mapping[str, Sequence[int]]] = (), **figures: Figure
) -> bytes:
    """Version 1.`minor`, from 4 to 9. `partitions` are the figures of each one's record."""
    if minor == 9:
        joined: dict[str, list[int]] = {}
        for partition in partitions:
            for name, values in partition.items():
                joined.setdefault(name, []).extend(values)
        return _described(9, {**figures, **joined})
    size, layout, record = LAYOUTS[minor]
    fields = _fields(layout)
    if record:
        fields += [("xcp_stats", _structure(_fields(record)) * 8), ("recoveries", c.c_uint32)]
    table = _blank(fields, minor)
    assert c.sizeof(table) == size
    _fill(table, figures)
    for index, partition in enumerate(partitions if record else []):
        _fill(table.xcp_stats[index], partition)
    return bytes(table)


def xcp_metrics(minor: int, **figures: Figure) -> bytes:
    """One partition's own table, in version 1.0 or 1.1."""
    if minor == 1:
        return _described(1, figures)
    table = _blank(_fields(XCP), 0)
    _fill(table, figures)
    return bytes(table)


def add_mi300x(machine: Machine, address: str = "0000:03:00.0", mode: str = "SPX") -> Card:
    """An MI300X that draws 600 W, split as `mode` says."""
    count = {"SPX": 1, "DPX": 2, "QPX": 4, "CPX": 8}[mode]
    card = machine.add_radeon(address, device=0x74A1, vram=192 * GIB, kfd=False)
    for index in range(count):
        machine.add_kfd_node(card, 192 * GIB // count, gfx=90402, partition=index)
    for node in kfd_nodes(machine, card):
        with (node / "properties").open("a") as properties:
            print("num_xcc", 8 // count, file=properties)
    card.set(current_compute_partition=mode, max_link_speed="32.0 GT/s PCIe")
    caps = {f"power1_cap{item}": 750_000_000 for item in ("", "_default", "_max")}
    card.set_hwmon(power1_average=None, power1_input=600_000_000, power1_cap_min=0, **caps)
    return card


def kfd_nodes(machine: Machine, card: Card) -> list[Path]:
    """The folders of a card's partitions, in order."""
    bus = int(card.address.split(":")[1], 16)
    nodes = sorted((machine.kfd / "topology/nodes").iterdir(), key=lambda node: int(node.name))
    places = [f"location_id {bus << 8 | index}\n" for index in range(8)]
    return [node for node in nodes if any(at in (node / "properties").read_text() for at in places)]
