"""A Ryzen AI Max+ 395 with 128 GiB. It is constructed, not recorded.

The ids, the 40 compute units and the 2900 MHz are from `rocminfo` and `amdgpu_top` listings in public
bug reports (github.com/antirez/ds4/issues/475, github.com/magnitudedev/magnitude/issues/44). The
memory is split as owners do for large models, and the readings are plausible ones.
"""

from __future__ import annotations

import ctypes as c
import struct

from testbed import GIB, MIB
from testbed.machine import Card, Machine, write

# `gpu_metrics_v3_0` of the kernel's `kgd_pp_interface.h`, so offsets come from C's alignment rules.
LAYOUT = """header:32 temperature_gfx:16 temperatures:16*18 gfx_activity:16 vcn_activity:16
    activities:16*28 system_clock_counter:64 socket_power:32 ipu_power:16 apu_power:32 gfx_power:32
    dgpu_power:32 all_core_power:32 powers:16*19 clocks:16*26 prochot:32 spl:32 fppt:32 sppt:32
    thm_core:32 thm_gfx:32 thm_soc:32 time_filter:32"""
TYPES = {"16": c.c_uint16, "32": c.c_uint32, "64": c.c_uint64}


def gpu_metrics(**figures: int) -> bytes:
    """Version 3.0, with 0 in the fields that are not given. Powers are in milliwatts."""
    fields = []
    for word in LAYOUT.split():
        name, _, kind = word.partition(":")
        bits, _, count = kind.partition("*")
        fields.append((name, TYPES[bits] * int(count) if count else TYPES[bits]))
    table = type("Table", (c.Structure,), {"_fields_": fields})(**figures)
    assert c.sizeof(table) == 264
    return struct.pack("<HBB", 264, 3, 0) + bytes(table)[4:]


def add_strix_halo(machine: Machine) -> Card:
    """Its CPU is compiling at 80 W, while its GPU idles at 1.5 W with 512 MiB of 96 GiB in use."""
    apu = machine.add_radeon(
        "0000:c3:00.0", device=0x1586, revision=0xD1, vram=512 * MIB, pool=96 * GIB, gfx=110501
    )
    assert apu.kfd_node
    facts = (apu.kfd_node / "properties").read_text().strip()
    facts = facts.replace("simd_count 192", "simd_count 80").replace("compute 2400", "compute 2900")
    write(apu.kfd_node, {"properties": facts})
    for file in apu.hwmon.iterdir():
        file.unlink()
    apu.set_hwmon(name="amdgpu", in0_label="vddgfx", in1_label="vddnb", freq1_input=600_000_000)
    apu.set_hwmon(temp1_label="edge", temp1_input=61_000)
    apu.set_hwmon(power1_average=95_000_000, power1_input=95_000_000)
    apu.set(mem_info_vram_used=150 * MIB, mem_info_gtt_total=96 * GIB, mem_info_gtt_used=512 * MIB)
    apu.set(gpu_busy_percent=0, mem_busy_percent=None, pcie_replay_count=0)
    apu.set(
        pp_dpm_sclk="0: 600Mhz *\n1: 1100Mhz\n2: 2900Mhz", pp_dpm_mclk="0: 400Mhz\n1: 1000Mhz *"
    )
    apu.set(pp_od_clk_voltage="OD_SCLK:\n0: 600Mhz\n1: 2900Mhz\nOD_RANGE:\nSCLK: 600Mhz 2900Mhz")
    powers = {"socket_power": 95_000, "all_core_power": 80_000, "gfx_power": 1500}
    apu.set(gpu_metrics=gpu_metrics(temperature_gfx=6100, **powers))
    write(machine.root, {"dev/kfd": b""})
    machine.set_memory(total=124 * GIB, available=118 * GIB, MemFree=100 * GIB)
    machine.set_node_memory(0, total=124 * GIB, unused=100 * GIB, cached=18 * GIB)
    return apu


def enter_lxc(machine: Machine) -> None:
    """lxcfs puts the container's limit of 8 GiB in /proc/meminfo, and leaves sysfs alone."""
    machine.set_memory(total=8 * GIB, available=7680 * MIB, MemFree=7 * GIB)
