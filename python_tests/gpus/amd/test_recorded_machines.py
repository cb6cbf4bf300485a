"""pynvml on every recorded AMD machine, against the recordings' own table and ROCm SMI's readings."""

import functools
import json
import re

import pynvml as n
import pytest

from testbed import GIB, MIB
from testbed.recorded import in_machine, shared, unpack
from testbed.run import python

PROBE = """
import json
def take(read):
    try:
        return read()
    except n.NVMLError_NotSupported:
        return None
def pids(processes):
    return {process.pid: process.usedGpuMemory for process in processes}
n.nvmlInit()
print(json.dumps([{key: take(read) for key, read in dict(
    name=lambda: n.nvmlDeviceGetName(g),
    uuid=lambda: n.nvmlDeviceGetUUID(g),
    address=lambda: n.nvmlDeviceGetPciInfo(g).busIdLegacy.lower(),
    ids=lambda: n.nvmlDeviceGetPciInfo(g).pciDeviceId,
    minor=lambda: n.nvmlDeviceGetMinorNumber(g),
    serial=lambda: n.nvmlDeviceGetSerial(g),
    vbios=lambda: n.nvmlDeviceGetVbiosVersion(g),
    total=lambda: n.nvmlDeviceGetMemoryInfo(g).total,
    used=lambda: n.nvmlDeviceGetMemoryInfo(g).used,
    bar1=lambda: n.nvmlDeviceGetBAR1MemoryInfo(g).bar1Total,
    busy=lambda: n.nvmlDeviceGetUtilizationRates(g).gpu,
    degrees=lambda: n.nvmlDeviceGetTemperatureV(g, 0),
    slowdown=lambda: n.nvmlDeviceGetTemperatureThreshold(g, 1),
    power=lambda: n.nvmlDeviceGetPowerUsage(g),
    cap=lambda: n.nvmlDeviceGetPowerManagementLimit(g),
    default_cap=lambda: n.nvmlDeviceGetPowerManagementDefaultLimit(g),
    clock=lambda: n.nvmlDeviceGetClockInfo(g, 0),
    max_clock=lambda: n.nvmlDeviceGetMaxClockInfo(g, 0),
    memory_clock=lambda: n.nvmlDeviceGetClockInfo(g, 2),
    duty=lambda: n.nvmlDeviceGetTargetFanSpeed(g, 0),
    width=lambda: n.nvmlDeviceGetCurrPcieLinkWidth(g),
    replays=lambda: n.nvmlDeviceGetPcieReplayCounter(g),
    links=lambda: n.nvmlDeviceGetFieldValues(g, [91])[0].value.uiVal,
    compute=lambda: pids(n.nvmlDeviceGetComputeRunningProcesses(g)),
    graphics=lambda: pids(n.nvmlDeviceGetGraphicsRunningProcesses(g)),
).items()} for g in map(n.nvmlDeviceGetHandleByIndex, range(n.nvmlDeviceGetCount()))]))
"""


@functools.cache
def probe(machine):
    result = python(PROBE, in_machine(machine))
    assert result.stderr == ""
    return json.loads(result.stdout)


def table_rows():
    """(machine, GPU, memory, temperature, power) of each AMD GPU that amdgpu drives."""
    machine = None
    for line in shared("machines/README.md").read_text().replace("†", "").splitlines():
        cells = [cell.strip(" `") for cell in line.split("|")[1:-1]]
        if len(cells) == 6:
            machine = cells[0] or machine
            if "AMD" in cells[1] and machine != "hd7870":
                yield (machine, *cells[1:5])


ROWS = list(table_rows())
MACHINES = sorted({row[0] for row in ROWS})
# KFD gives an APU's compute programs its GTT, where the table and ROCm SMI give the carve-out.
APU_POOLS = {"AMD Radeon 780M Graphics": 29977, "AMD Custom GPU 0405": 8192}


def milliwatts(text):
    return None if text == "none" else round(float(text) * 1000)


def test_the_table_was_read():
    assert (len(MACHINES), len(ROWS)) == (14, 15)


@pytest.mark.parametrize("machine, gpu, memory, degrees, power", ROWS)
def test_against_the_table(machine, gpu, memory, degrees, power):
    if gpu.startswith("8 × "):
        gpus, each = probe(machine), int(memory.split()[0])
        assert {found["name"] for found in gpus} == {gpu[4:]}
        assert {found["cap"] for found in gpus} == {milliwatts(power.split("/")[1])}
        assert sum(found["total"] for found in gpus) == pytest.approx(8 * each * MIB, rel=1e-4)
        return
    name, address = gpu.split(", ")
    (found,) = [found for found in probe(machine) if found["address"] == f"0000:{address}"]
    assert (found["name"], found["degrees"]) == (name, int(degrees))
    draw, _, cap = power.partition(" / ")
    assert (found["power"], found["cap"]) == (milliwatts(draw), milliwatts(cap or "none"))
    if name in APU_POOLS:
        assert found["total"] // MIB == APU_POOLS[name]
    else:
        assert f"{found['used'] // MIB} / {found['total'] // MIB}" == memory


def value(reading, *path, unit=1):
    """One of ROCm SMI's readings, or None where it failed."""
    for key in path:
        reading = reading.get(key)
    if isinstance(reading, dict) or reading in ("", None):
        return None
    return reading // unit if unit > 1 else reading


@pytest.mark.parametrize("machine", [machine for machine in MACHINES if machine != "r7-240"])
def test_against_rocm_smi(machine):
    folder = shared("machines") / machine
    report = json.loads(min(folder.glob("rocm-smi*.json")).read_text())
    devices = sorted(report["devices"], key=lambda device: device["kfd_node"])
    assert [found["address"] for found in probe(machine)] == [device["bdf"] for device in devices]
    assert len({found["uuid"] for found in probe(machine)}) == len(devices)
    for found, device in zip(probe(machine), devices):
        if not device["bdf"].endswith(".0"):
            continue  # ROCm SMI has no sensors for the later partitions.
        sensor = "junction" if machine == "mi308x-cpx" else "edge"
        expected = {
            "ids": int(device["device_id"], 16) << 16 | int(device["vendor_id"], 16),
            "minor": device["render_minor"] - 128,
            "serial": value(device, "serial"),
            "vbios": value(device, "vbios"),
            "bar1": value(device, "memory_total_bytes", "vis_vram"),
            "busy": value(device, "busy_percent"),
            "degrees": value(device, "temperature_millicelsius", sensor, unit=1000),
            "slowdown": value(device, "temperature_critical_millicelsius", sensor, unit=1000),
            "cap": value(device, "power_cap_microwatts", "current", unit=1000),
            "default_cap": value(device, "power_cap_microwatts", "default", unit=1000),
            "memory_clock": value(device, "clocks_hz", "mclk", "current", unit=10**6),
            "replays": value(device, "pcie_replays"),
        }
        if machine not in ("rx580", "vega56", "mi210x8", "mi308x-cpx"):
            expected["replays"] = None  # It passes on the 0 of RDNA's stub.
        duty = value(device, "fan", "pwm")
        expected["duty"] = duty and round(duty * 100 / 255)
        if levels := value(device, "clocks_hz", "sclk", "levels"):
            expected["max_clock"] = max(levels) // 10**6
        if machine == "rx7900xtx":  # Its table ends at the game clock, below overdrive's top.
            expected["max_clock"] = 2735
        if "780M" not in found["name"]:  # There it reads power1_input, not the average.
            expected["power"] = value(device, "power_microwatts", "value", unit=1000)
        if machine == "mi308x-cpx":
            expected["power"] //= 4  # It gives the first partition the whole package's.
        else:
            pool = "gtt" if found["name"] in APU_POOLS else "vram"
            expected["total"] = value(device, "memory_total_bytes", pool)
            expected["used"] = value(device, "memory_used_bytes", pool)
            if unique_id := int(value(device, "unique_id") or "0", 16):
                digits = f"{unique_id:016x}".encode().hex()
                expected["uuid"] = re.sub(
                    r"(.{8})(.{4})(.{4})(.{4})", r"GPU-\1-\2-\3-\4-", digits, count=1
                )
        assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(
    "machine, key, expected",
    [
        ("vega56", "clock", [26]),
        ("amd-nvidia", "clock", [20]),
        ("amd-nvidia", "width", [8]),
        ("rx7900xtx", "clock", [31]),
        ("r7-240", "busy", [None]),
        ("mi210x8", "links", [3] * 8),
        ("mi308x-cpx", "links", [7] * 32),
        ("framework16", "compute", [{"48211": 3 * GIB}, {}]),
        (
            "mi210x8",
            "compute",
            [{"90210": 40 * GIB}, {"90210": 41 * GIB}, *[{}] * 4, {"90377": 12 * GIB}, {}],
        ),
        ("mi210x8", "graphics", [{}] * 8),
    ],
)
def test_what_is_special_about_a_machine(machine, key, expected):
    assert [found[key] for found in probe(machine)] == expected


def test_a_compositor_with_two_descriptors_counts_once():
    assert probe("framework16")[1]["graphics"] == {"2101": (412672 + 20484) << 10}


@pytest.mark.parametrize("machine, gpu", [row[:2] for row in ROWS])
def test_names_with_no_table_on_the_machine(machine, gpu, tmp_path, monkeypatch, gpus):
    monkeypatch.setenv("OMNIVML_ROOT", str(unpack(machine, tmp_path / "root")))
    assert gpu.removeprefix("8 × ").split(",")[0] in map(n.nvmlDeviceGetName, gpus())
