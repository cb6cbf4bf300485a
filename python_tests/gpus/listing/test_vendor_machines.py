"""pynvml and nvidia-smi on every recorded machine, and the figures of the Intel, Jetson and older
Radeon ones. Those come from each machine's description and its files."""

import csv
import itertools
import json
import re
import xml.etree.ElementTree as ET

import pytest

from testbed import DIST, GIB, KIB, MIB
from testbed.machine import write
from testbed.recorded import MACHINES, in_machine, unpack
from testbed.run import python, run

READ_ALL = """
import json

def processes(gpu):
    found = n.nvmlDeviceGetComputeRunningProcesses(gpu) + n.nvmlDeviceGetGraphicsRunningProcesses(gpu)
    return sorted({(it.pid, it.usedGpuMemory) for it in found})

READINGS = {
    "name": n.nvmlDeviceGetName,
    "uuid": n.nvmlDeviceGetUUID,
    "bus": lambda gpu: n.nvmlDeviceGetPciInfo(gpu).busId,
    "capability": lambda gpu: "%d.%d" % n.nvmlDeviceGetCudaComputeCapability(gpu),
    "total": lambda gpu: n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2).total,
    "used": lambda gpu: n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2).used,
    "free": lambda gpu: n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2).free,
    "busy": lambda gpu: n.nvmlDeviceGetUtilizationRates(gpu).gpu,
    "celsius": lambda gpu: n.nvmlDeviceGetTemperature(gpu, n.NVML_TEMPERATURE_GPU),
    "slowdown": lambda gpu: n.nvmlDeviceGetTemperatureThreshold(gpu, 1),
    "clock": lambda gpu: n.nvmlDeviceGetClockInfo(gpu, n.NVML_CLOCK_GRAPHICS),
    "max clock": lambda gpu: n.nvmlDeviceGetMaxClockInfo(gpu, n.NVML_CLOCK_GRAPHICS),
    "power": n.nvmlDeviceGetPowerUsage,
    "limit": n.nvmlDeviceGetPowerManagementLimit,
    "energy": n.nvmlDeviceGetTotalEnergyConsumption,
    "fan": n.nvmlDeviceGetFanSpeed,
    "rpm": n.nvmlDeviceGetFanSpeedRPM,
    "lanes": n.nvmlDeviceGetCurrPcieLinkWidth,
    "processes": processes,
}

def read(reading, gpu):
    try:
        return reading(gpu)
    except n.NVMLError_NotSupported:
        return None

n.nvmlInit()
gpus = map(n.nvmlDeviceGetHandleByIndex, range(n.nvmlDeviceGetCount()))
print(json.dumps([{key: read(it, gpu) for key, it in READINGS.items()} for gpu in gpus]))
"""

# None is NOT_SUPPORTED. A recording answers no ioctl, so an Arc has its model's size.
FIGURES = {
    "a380-i915": {
        "name": "Intel Arc A380",
        "bus": "00000000:0B:00.0",
        "lanes": None,
        "total": 6 * GIB,
        "used": 256 * MIB,
        "processes": [[3120, 256 * MIB]],
        "celsius": 55,
        "clock": 600,
        "max clock": 2450,
        "busy": 0,
        "limit": 55_000,
        "energy": 25_637_161,
        "fan": None,
        "rpm": 0,
    },
    "b580": {
        "name": "Intel Arc B580",
        "bus": "00000000:09:00.0",
        "lanes": None,
        "total": 12 * GIB,
        "used": 23992 * KIB,
        "processes": [[3120, 23992 * KIB]],
        "celsius": 54,
        "slowdown": 100,
        "clock": 0,
        "max clock": 2850,
        "busy": 0,
        "limit": 190_000,
        "energy": 11_031_745,
        "fan": 52,
        "rpm": 1116,
    },
    "intel-amd": {
        "name": "Intel UHD Graphics",
        "bus": "00000000:00:02.0",
        "lanes": None,
        "clock": 300,
        "max clock": 1150,
        "celsius": None,
        "power": None,
        "fan": None,
    },
    "hd7870": {
        "name": "AMD Radeon HD 7800 Series",
        "bus": "00000000:01:00.0",
        "lanes": 1,
        "celsius": 27,
        "slowdown": 120,
        "clock": 300,
        "fan": 20,
        "total": None,
        "busy": None,
        "power": None,
        "processes": None,
    },
    "jetson-orin-nano": {
        "name": "NVIDIA Jetson Orin Nano",
        "capability": "8.7",
        "bus": "00000000:00:00.0",
        "total": 7620 * MIB,
        "free": 5715 * MIB,
        "busy": 44,
        "clock": 510,
        "max clock": 624,
        "celsius": 51,
        "power": 5 * 472,
        "fan": 35,
        "lanes": None,
        "processes": [],
    },
}

# nvidia-smi's field for each reading that it prints unchanged.
FIELDS = {
    "name": "name",
    "uuid": "uuid",
    "bus": "pci.bus_id",
    "capability": "compute_cap",
    "busy": "utilization.gpu",
    "celsius": "temperature.gpu",
    "clock": "clocks.gr",
    "max clock": "clocks.max.gr",
    "fan": "fan.speed",
}


@pytest.fixture(autouse=True)
def _every_gpu(_clean_environment, monkeypatch):
    monkeypatch.setenv("OMNIVML_DEVICES", "all")


def readings(machine):
    return json.loads(python(READ_ALL, in_machine(machine)).stdout)


def smi(machine, *options):
    return run(*in_machine(machine), DIST / "bin/nvidia-smi", *options).stdout


def assert_figures(name, gpus):
    expected = FIGURES[name]
    [gpu] = [gpu for gpu in gpus if gpu["bus"] == expected["bus"]]
    assert {key: gpu[key] for key in expected} == expected


@pytest.mark.parametrize("name", FIGURES)
def test_figures(name):
    assert_figures(name, readings(name))


@pytest.mark.parametrize("name", MACHINES)
def test_pynvml_and_nvidia_smi_agree(name):
    gpus = readings(name)
    assert len({gpu["uuid"] for gpu in gpus}) == len({gpu["bus"] for gpu in gpus}) == len(gpus) > 0
    for gpu in gpus:
        assert gpu["total"] is None or gpu["used"] + gpu["free"] <= gpu["total"]

    table = smi(name, f"--query-gpu={','.join(FIELDS.values())}", "--format=csv,noheader,nounits")
    rows = list(csv.reader(table.splitlines(), skipinitialspace=True))
    assert rows == [
        ["[N/A]" if gpu[key] is None else str(gpu[key]) for key in FIELDS] for gpu in gpus
    ]

    summary = smi(name)
    assert all(gpu["bus"] in summary for gpu in gpus)
    report = ET.fromstring(smi(name, "-q", "-x"))
    assert [it.findtext("uuid") for it in report.iter("gpu")] == [gpu["uuid"] for gpu in gpus]


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("jetson-orin-nano", "VDD_CPU_GPU_CV, which is shared with the CPU"),
        ("b580", "model's size"),
    ],
)
def test_doctor_says_how_to_read_the_figures(name, note):
    assert note in run(*in_machine(name), DIST / "bin/omnivml", "doctor").stdout


@pytest.mark.parametrize("name", FIGURES)
def test_a_capture_replays_the_figures(name, tmp_path, monkeypatch):
    run(*in_machine(name), DIST / "bin/omnivml", "capture", tmp_path / "capture.tar.gz")
    run("tar", "-xf", tmp_path / "capture.tar.gz", "-C", tmp_path)
    monkeypatch.setenv("OMNIVML_ROOT", str(tmp_path))
    assert_figures(name, json.loads(python(READ_ALL).stdout))


def test_a_monitor_lets_an_idle_xe_card_sleep(tmp_path):
    """The driver suspends it after a second in which no sensor, node or fdinfo was touched."""
    monitor = """
        import time
        n.nvmlInit()
        gpu = n.nvmlDeviceGetHandleByIndex(0)
        for _ in range(45):
            n.nvmlDeviceGetMemoryInfo(gpu), n.nvmlDeviceGetGraphicsRunningProcesses(gpu)
            n.nvmlDeviceGetUtilizationRates(gpu), n.nvmlDeviceGetPowerUsage(gpu)
            n.nvmlDeviceGetDecoderUtilization(gpu), n.nvmlDeviceGetTemperature(gpu, 0)
            time.sleep(0.2)
    """
    log = tmp_path / "trace"
    root = unpack("b580", tmp_path / "root")
    # The card was recorded while something held it awake, and without its interrupts.
    write(root, {"sys/class/drm/renderD128/device/power/runtime_usage": 0})
    write(root, {"sys/kernel/irq/66/per_cpu_count": "3,7"})
    python(
        monitor,
        ["strace", "-E", f"OMNIVML_ROOT={root}", "-ttt", "-e", "trace=open,openat", "-o", log],
    )
    calls = [line.split(maxsplit=1) for line in log.read_text().splitlines()]
    wakes = re.compile(r"/tile0/|/hwmon/|/fdinfo/|/dev/dri/renderD")
    times = [float(time) for time, call in calls if wakes.search(call)]
    assert max(later - earlier for earlier, later in itertools.pairwise(times)) > 2
