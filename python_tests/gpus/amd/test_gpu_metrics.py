"""Every version of gpu_metrics. The tables are built field by field in the kernel's order, so
their offsets come from C's alignment rules and not from the product's table."""

import ctypes as c
import struct
import time

import pynvml as n
import pytest

from testbed.run import code

TYPES = {"8": c.c_uint8, "16": c.c_uint16, "32": c.c_uint32, "64": c.c_uint64}
TEMPERATURES = "edge:16 hotspot:16 memory:16 _:16*3"
CLOCKS = "_:16*14 _:32 _:16"
V1_1 = f"{TEMPERATURES} busy:16 bus:16 video:16 power:16 energy:64 _:64 {CLOCKS} width:16 speed:16 _:16 _:32*2 _:16*4"
MI300 = "hotspot:16 memory:16 _:16 power:16 busy:16 bus:16"
LINK = "_:32 width:16 speed:16 _:16*2 _:32*2 _:64*5"
RESIDENCY = f"energy:64 _:64 _:32 prochot:32 ppt:32 thermal:32 _:32*2 {LINK} _:32*2 _:64*16"
PARTITION = "_:64 _:16*22 _:64*0 _:32*8"
V2_1 = "edge:16 _:16*11 _:16 video:16 _:64 _:16*34 _:32 _:16*4"
LAYOUTS = {
    (1, 0): (
        80,
        f"_:64 {TEMPERATURES} busy:16 bus:16 video:16 power:16 _:32 {CLOCKS} width:8 speed:8",
    ),
    (1, 1): (96, V1_1),
    (1, 2): (104, f"{V1_1} _:64"),
    (1, 3): (120, f"{V1_1} _:64 _:16*4 throttle:64"),
    (1, 4): (288, f"{MI300} video:16 _:16*3 energy:64 _:64 _:32 {LINK}"),
    (1, 5): (360, f"{MI300} video:16 _:16*35 energy:64 _:64 _:32 {LINK}"),
    (1, 6): (1664, f"{MI300} {RESIDENCY} {PARTITION} _:16*32 video:16"),
    (1, 7): (2208, f"{MI300} _:64 {RESIDENCY} _:16*9 {PARTITION} _:16*32 video:16"),
    (1, 8): (3872, f"{MI300} _:64 {RESIDENCY} _:16*9 {PARTITION} _:16*40 video:16"),
    (2, 0): (120, "_:64 edge:16"),
    (2, 1): (120, V2_1),
    (2, 2): (128, f"{V2_1} throttle:64"),
    (2, 3): (152, f"{V2_1} throttle:64"),
    (2, 4): (168, f"{V2_1} throttle:64"),
    (3, 0): (
        264,
        "edge:16 _:16*19 video:16 _:16*28 _:64 _:32 _:16 _:32*4 _:16*46 prochot:32 ppt:32 _:32*3 thermal:32",
    ),
}
ATTRIBUTE_IDS = {
    "hotspot": 0,
    "memory": 1,
    "power": 3,
    "busy": 4,
    "bus": 5,
    "energy": 7,
    "ppt": 11,
    "width": 16,
    "speed": 17,
    "video": 42,
}


def table(version, **values):
    """Fields that are not given are all ones."""
    if version == (1, 9):
        body = struct.pack("<Q3B", 99 << 10 | 3, 1, 2, 3)
        known = {name: value for name, value in values.items() if name in ATTRIBUTE_IDS}
        for name, value in known.items():
            kind, letter = (6, "Q") if name == "energy" else (4, "I") if name == "ppt" else (2, "H")
            body += struct.pack(f"<Q{letter}", kind << 20 | ATTRIBUTE_IDS[name] << 10 | 1, value)
        return struct.pack("<HBBi", 8 + len(body), 1, 9, 1 + len(known)) + body
    size, layout = LAYOUTS[version]
    fields = [("header", c.c_uint32)]
    for word in layout.split():
        name, kind = word.split(":")
        bits, _, count = kind.partition("*")
        fields.append((name, TYPES[bits] * int(count) if count else TYPES[bits]))
    data = bytearray(struct.pack("<HBB", size, *version).ljust(size, b"\xff"))
    view = type("Table", (c.Structure,), {"_fields_": fields}).from_buffer(data)
    for name, value in values.items():
        setattr(view, name, value)
    return bytes(data)


def bare(machine, gfx):
    """A GPU whose kernel has no other file for these readings."""
    card = machine.add_radeon(gfx=gfx)
    card.set(gpu_busy_percent=None, mem_busy_percent=None, current_link_speed=None)
    card.set_hwmon(temp1_input=None, temp2_input=None, temp3_input=None, power1_average=None)
    return card


@pytest.mark.parametrize("minor", range(10))
def test_version_1(machine, gpus, minor):
    values = {
        "edge": 41,
        "hotspot": 52,
        "memory": 63,
        "busy": 74,
        "bus": 15,
        "video": 26,
        "power": 237,
        "width": 8,
        "speed": 160,
    }
    bare(machine, 90402).set(gpu_metrics=table((1, minor), energy=1_000_000 << 16, **values))
    (gpu,) = gpus()
    assert n.nvmlDeviceGetTemperature(gpu, 0) == (41 if minor < 4 else 52)
    assert n.nvmlDeviceGetFieldValues(gpu, [82])[0].value.uiVal == 63
    load = n.nvmlDeviceGetUtilizationRates(gpu)
    assert (load.gpu, load.memory, n.nvmlDeviceGetDecoderUtilization(gpu)[0]) == (74, 15, 26)
    assert (n.nvmlDeviceGetCurrPcieLinkGeneration(gpu), n.nvmlDeviceGetCurrPcieLinkWidth(gpu)) == (
        4,
        8,
    )
    assert n.nvmlDeviceGetPowerUsage(gpu) == 237_000
    if minor > 0:
        assert n.nvmlDeviceGetTotalEnergyConsumption(gpu) == 1_000_000_000


def test_strixs_video_load_is_the_tables(machine, gpus):
    """smu_v14_0_0_ppt.c divides the firmware's percentage by 100 for the file."""
    machine.add_radeon(gfx=110501).set(gpu_metrics=table((3, 0), video=37), vcn_busy_percent=0)
    assert n.nvmlDeviceGetDecoderUtilization(gpus()[0])[0] == 37


@pytest.mark.parametrize("version", [version for version in LAYOUTS if version[0] > 1])
def test_apus_count_in_hundredths_of_a_degree(machine, gpus, version):
    bare(machine, 110003).set(gpu_metrics=table(version, edge=4275))
    assert n.nvmlDeviceGetTemperature(gpus()[0], 0) == 42


@pytest.mark.parametrize(
    "content",
    [
        table((1, 3)),
        table((1, 3), busy=655),
        table((1, 3), busy=5)[:15],
        bytes(120),
        b"x\0\x09\x09" * 30,
    ],
)
def test_what_is_not_provided_is_not_supported(machine, gpus, content):
    bare(machine, 100300).set(gpu_metrics=content)
    (gpu,) = gpus()
    calls = [
        n.nvmlDeviceGetUtilizationRates,
        n.nvmlDeviceGetPowerUsage,
        n.nvmlDeviceGetCurrentClocksEventReasons,
    ]
    assert [code(call, gpu) for call in calls] == [n.NVML_ERROR_NOT_SUPPORTED] * 3


@pytest.mark.parametrize(
    "bit", [20, 21, 33, 46], ids=["TDC_CVIP", "EDC_CPU", "CORE", "PROCHOT_CPU"]
)
def test_what_throttles_only_an_apus_cpu_is_no_reason(machine, gpus, bit):
    machine.add_radeon(gfx=90012).set(gpu_metrics=table((2, 2), throttle=1 << bit))
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpus()[0]) == 0


@pytest.mark.parametrize("version", [(1, 3), (2, 2), (2, 4)])
@pytest.mark.parametrize(
    "bit, reasons", [(0, 0x4), (16, 0x4), (35, 0x20), (36, 0x20), (47, 0x48), (56, 0)]
)
def test_throttling_bits(machine, gpus, version, bit, reasons):
    machine.add_radeon(gfx=100300).set(gpu_metrics=table(version, throttle=1 << bit))
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpus()[0]) == reasons


def test_a_cool_idle_rdna3_is_not_throttled(radeon, gpus):
    radeon.set(gpu_busy_percent=0, gpu_metrics=table((1, 3), throttle=1 << 36, hotspot=54))
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpus()[0]) == n.nvmlClocksEventReasonGpuIdle


@pytest.mark.parametrize("version", [(1, 6), (1, 7), (1, 8), (1, 9), (3, 0)])
def test_throttling_from_counters_that_move(radeon, gpus, version):
    radeon.set(gpu_metrics=table(version, ppt=500, thermal=9, prochot=0))
    (gpu,) = gpus()
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpu) == 0
    radeon.set(gpu_metrics=table(version, ppt=600, thermal=9, prochot=0))
    time.sleep(0.03)
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpu) == n.nvmlClocksEventReasonSwPowerCap
