"""The GPUs that the stand-ins show.

No recording of a whole Windows machine exists. The names, buses, sizes and highest clocks of
`radeons` are from a published `hipInfo`, and their engines and sensors from an RX 5700 XT's. Which
sensors each chip has is from public bug reports. The other figures are made up.
"""

from __future__ import annotations

from testbed import GIB, MIB
from testbed.wddm.scene import Adapter, Node, PciDevice, Process, Segment


def _shared_segments(size: int, used: int) -> list[Segment]:
    """librocdxg finds a Radeon's system memory in the third segment after its own."""
    apertures = [Segment(size, used // 2, "aperture"), Segment(size, used // 4, "aperture")]
    return [*apertures, Segment(size, used, "system")]


def integrated_radeon() -> Adapter:
    """HIP gives it 12.20 GiB. It is in a desktop, so Windows does not call it integrated."""
    return Adapter(
        *(0x1532A, "AMD Radeon(TM) Graphics", 0x1002, 0x164E, 0x88771043),
        bus=18,
        dedicated=485 * MIB,
        shared=16_012 * MIB,
        segments=[Segment(485 * MIB, 300 * MIB), Segment(16_012 * MIB, 141 * MIB, "system")],
        nodes=[Node("3D", "3D", 0, 600, 2200), Node("Copy", "copy"), Node("Video Codec 0")],
        processes=[Process(1116, 100 * MIB, 28 * MIB)],
        memory_megahertz=2000,
        max_memory_megahertz=2000,
        tree=[PciDevice(r"PCI\VEN_1002&DEV_164E", (4, 16), (4, 16))],
        adl={"CLK_GFXCLK": 600, "TEMPERATURE_GFX": 44, "INFO_ACTIVITY_GFX": 0, "ASIC_POWER": 21},
    )


def rx_7900_xtx() -> Adapter:
    """HIP gives it 23.98 GiB. Its slot has eight lanes, and its load is on `Compute 0`."""
    return Adapter(
        *(0x1_0000_C85A, "AMD Radeon RX 7900 XTX", 0x1002, 0x744C, 0x471E1DA2),
        bus=3,
        displays=1,
        dedicated=24_560 * MIB,
        shared=16_012 * MIB,
        segments=[
            Segment(24_304 * MIB, 6000 * MIB),
            Segment(256 * MIB, 144 * MIB),
            *_shared_segments(16_012 * MIB, 197 * MIB),
        ],
        nodes=[
            Node("3D", "3D", 4, 2304, 2526),
            Node("Copy", "copy", 95),
            Node("Compute 0", busy=60),
            Node("Compute 1", busy=10),
            Node("High Priority Compute"),
            Node("Timer 0", busy=100),
            Node("Security 1"),
            Node("True Audio 0"),
            Node("Video Codec 0", "encode", 30),
            Node("Video Decode 1", "decode", 45),
        ],
        processes=[
            Process(1116, 144 * MIB, 20 * MIB, {0: 4, 8: 30}),
            Process(12220, 5 * GIB, 64 * MIB, {1: 95, 2: 60, 3: 10}, thread=12227),
            Process(3000),
        ],
        memory_megahertz=1249,
        max_memory_megahertz=1250,
        decidegrees=565,
        throttle_decidegrees=1000,
        damage_decidegrees=1050,
        fan_rpm=840,
        max_fan_rpm=3500,
        bios="022.001.002.008.000001",
        tree=[
            PciDevice(r"PCI\VEN_1002&DEV_744C", (4, 16), (4, 16)),
            PciDevice(r"PCI\VEN_1002&DEV_1479", (4, 16), (4, 16)),
            PciDevice(r"PCI\VEN_1002&DEV_1478", (3, 8), (4, 16)),
            PciDevice(r"PCI\VEN_1022&DEV_14DB", (3, 8), (5, 8)),
        ],
        adl={
            "CLK_GFXCLK": 2304,
            "CLK_MEMCLK": 1249,
            "FAN_RPM": 843,
            "FAN_PERCENTAGE": 24,
            "TEMPERATURE_EDGE": 57,
            "TEMPERATURE_MEM": 64,
            "TEMPERATURE_HOTSPOT": 58,
            "INFO_ACTIVITY_GFX": 62,
            "INFO_ACTIVITY_MEM": 2,
            "ASIC_POWER": 0,
            "BOARD_POWER": 238,
        },
        query_jumps=True,
    )


def strix_halo() -> Adapter:
    """A Ryzen AI Max with 128 GiB, half of it set aside. Its socket's power includes the CPU's."""
    return Adapter(
        *(0x1_7A10, "AMD Radeon(TM) 8060S Graphics", 0x1002, 0x1586),
        bus=0xC5,
        displays=1,
        dedicated=64 * GIB,
        shared=32 * GIB,
        segments=[Segment(64 * GIB, 40 * GIB), *_shared_segments(32 * GIB, 6 * GIB)],
        nodes=[Node("3D", "3D"), Node("Compute 0", busy=80)],
        tree=[PciDevice(r"PCI\VEN_1002&DEV_1586")],
        adl={
            "CLK_GFXCLK": 2900,
            "TEMPERATURE_GFX": 71,
            "TEMPERATURE_SOC": 66,
            "GFX_POWER": 45,
            "ASIC_POWER": 95,
        },
    )


def radeon_card(name: str, device: int, bus: int, **sensors: int) -> Adapter:
    """An 8 GiB card whose sensors only ADL gives."""
    return Adapter(
        *(0x2_0000 + bus, name, 0x1002, device),
        bus=bus,
        displays=1,
        dedicated=8 * GIB,
        shared=16 * GIB,
        segments=[Segment(8 * GIB, GIB), *_shared_segments(16 * GIB, 200 * MIB)],
        nodes=[Node("3D", "3D", 35)],
        tree=[PciDevice(rf"PCI\VEN_1002&DEV_{device:04X}")],
        adl=sensors,
    )


def generations() -> list[Adapter]:
    """A card of each other generation, with the calls that LibreHardwareMonitor reads it by."""

    def card(name: str, device: int, bus: int, **sensors: int) -> Adapter:
        clocks = {"CLK_GFXCLK": 1300 + bus, "CLK_MEMCLK": 900 + bus}
        fan = {"FAN_RPM": 1500 + bus, "FAN_PERCENTAGE": 30 + bus}
        return radeon_card(name, device, bus, TEMPERATURE_EDGE=60 + bus, **clocks, **fan, **sensors)

    inner = {"TEMPERATURE_HOTSPOT": 88, "TEMPERATURE_MEM": 76}
    polaris = card("Radeon RX 580 Series", 0x67DF, 4, ASIC_POWER=135)
    vega = card("Radeon RX Vega", 0x687F, 5, ASIC_POWER=165, **inner)
    rdna1 = card("AMD Radeon RX 5700 XT", 0x731F, 6, ASIC_POWER=180, **inner)
    rdna2 = card("AMD Radeon RX 6900 XT", 0x73BF, 7, ASIC_POWER=255, **inner)
    rdna4 = card("AMD Radeon RX 9070 XT", 0x7550, 8, ASIC_POWER=0, BOARD_POWER=304, **inner)
    polaris.adl_calls = vega.adl_calls = {"overdrive"}
    # As under a driver that starts no log.
    rdna1.adl_calls = {"query"}
    rdna4.query_jumps = True
    return [polaris, vega, rdna1, rdna2, rdna4]


def basic_render_driver() -> Adapter:
    return Adapter(0x17034, "Microsoft Basic Render Driver", 0x1414, 0x8C, flags={"software"})


def radeons() -> list[Adapter]:
    return [integrated_radeon(), rx_7900_xtx(), basic_render_driver()]


def intel_pair() -> list[Adapter]:
    """An Arc A750, beside the GPU of its machine's processor."""
    arc = Adapter(
        *(0xD3EC, "Intel(R) Arc(TM) A750 Graphics", 0x8086, 0x56A1, 0x10218086),
        bus=3,
        displays=1,
        dedicated=8096 * MIB,
        shared=16 * GIB,
        segments=[Segment(16 * GIB, 50 * MIB, "system"), Segment(8096 * MIB, 2 * GIB)],
        nodes=[
            Node("", "3D", 5, 2050, 2400),
            Node("", "decode", 20),
            Node("", "copy", 90),
            Node("Neural", busy=70),
        ],
        processes=[Process(4400, GIB, 0, {3: 70})],
        tree=[
            PciDevice(r"PCI\VEN_8086&DEV_56A1", (1, 1), (1, 1)),
            PciDevice(r"PCI\VEN_8086&DEV_4FA4", (1, 1), (1, 1)),
            PciDevice(r"PCI\VEN_8086&DEV_4FA0", (4, 16), (4, 16)),
            PciDevice(r"PCI\VEN_8086&DEV_460D", (4, 16), (5, 16)),
        ],
        sysman={
            "card_watts": 150,
            "chip_watts": 110,
            "limit_watts": 190,
            "memory_busy": 40,
            "global_degrees": 72,
            "gpu_degrees": 66,
            "memory_degrees": 72,
        },
    )
    uhd = Adapter(
        *(0xD001, "Intel(R) UHD Graphics 770", 0x8086, 0x4680),
        slot=2,
        dedicated=128 * MIB,
        shared=16 * GIB,
        segments=[Segment(16 * GIB, 700 * MIB, "system")],
        nodes=[Node("", "3D", 0, 300, 1450)],
        tree=[PciDevice(r"PCI\VEN_8086&DEV_4680")],
        sysman={"chip_watts": 3},
    )
    return [arc, uhd, basic_render_driver()]
