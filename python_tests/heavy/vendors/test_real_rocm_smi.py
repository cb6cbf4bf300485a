"""The rocm-smi back end on AMD's own library, against the amdgpu back end, on recorded machines.

`make vendors` installs the libraries and runs this file.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import pytest

from testbed import REPO
from testbed.machine import write
from testbed.recorded import in_machine, shared, unpack
from testbed.run import python

NOT_SUPPORTED = "error 3"
RELEASES = {
    "7.0.2": REPO / "target/rocm/7.0.2",
    "5.7.1": REPO / "target/rocm/5.7.1",
    # Debian's, found by the loader. It is built with assertions.
    "5.2.3": None,
}
# ROCm SMI gives the clock level that the driver marks, and amdgpu the measured clock.
CLOCK_DIFFERS = ["rx580", "vega56", "rx5700xt", "rx9070xt", "amd-nvidia"]
CLOCK_AGREES = ["rx7900xtx", "phoenix", "steamdeck", "framework16", "intel-amd"]
CLOCK_AGREES += ["mi210x8", "mi308x-cpx"]

READ = """
import json, os

def attempt(call, *arguments):
    try:
        return call(*arguments)
    except n.NVMLError as error:
        return f"error {error.value}"

def field(call, name):
    return lambda gpu: getattr(call(gpu), name)

READINGS = {
    "name": [n.nvmlDeviceGetName],
    "uuid": [n.nvmlDeviceGetUUID],
    "bus": [field(n.nvmlDeviceGetPciInfo, "bus")],
    "vbios": [n.nvmlDeviceGetVbiosVersion],
    "serial": [n.nvmlDeviceGetSerial],
    "total": [field(n.nvmlDeviceGetMemoryInfo, "total")],
    "used": [field(n.nvmlDeviceGetMemoryInfo, "used")],
    "free": [field(n.nvmlDeviceGetMemoryInfo, "free")],
    "bar1": [field(n.nvmlDeviceGetBAR1MemoryInfo, "bar1Used")],
    "busy": [field(n.nvmlDeviceGetUtilizationRates, "gpu")],
    "memory busy": [field(n.nvmlDeviceGetUtilizationRates, "memory")],
    "temperature": [n.nvmlDeviceGetTemperature, 0],
    "shutdown": [n.nvmlDeviceGetTemperatureThreshold, 0],
    "slowdown": [n.nvmlDeviceGetTemperatureThreshold, 1],
    "power": [n.nvmlDeviceGetPowerUsage],
    "limit": [n.nvmlDeviceGetPowerManagementLimit],
    "default limit": [n.nvmlDeviceGetPowerManagementDefaultLimit],
    "limits": [n.nvmlDeviceGetPowerManagementLimitConstraints],
    "clock": [n.nvmlDeviceGetClockInfo, 0],
    "memory clock": [n.nvmlDeviceGetClockInfo, 2],
    "max clock": [n.nvmlDeviceGetMaxClockInfo, 0],
    "max memory clock": [n.nvmlDeviceGetMaxClockInfo, 2],
    "fan": [n.nvmlDeviceGetFanSpeed],
    "rpm": [n.nvmlDeviceGetFanSpeedRPM],
    "replays": [n.nvmlDeviceGetPcieReplayCounter],
    "ecc": [n.nvmlDeviceGetEccMode],
    "ecc errors": [n.nvmlDeviceGetTotalEccErrors, 0, 0],
    "retired": [n.nvmlDeviceGetRetiredPages, 1],
    "pids": [lambda gpu: [p.pid for p in n.nvmlDeviceGetComputeRunningProcesses(gpu)]],
}

def read(backend):
    os.environ["OMNIVML_BACKENDS"] = backend
    n.nvmlInit()
    gpus = [n.nvmlDeviceGetHandleByIndex(index) for index in range(n.nvmlDeviceGetCount())]
    found = [
        {name: attempt(call, gpu, *more) for name, (call, *more) in READINGS.items()}
        for gpu in gpus
    ]
    n.nvmlShutdown()
    return found
"""


@pytest.fixture(params=RELEASES)
def release(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> str:
    monkeypatch.delenv("ROCM_PATH", raising=False)
    if prefix := RELEASES[request.param]:
        assert (prefix / "lib/librocm_smi64.so").exists()
        monkeypatch.setenv("ROCM_PATH", str(prefix))
    return str(request.param)


def ask(machine: object, expression: str, before: str = "") -> Any:
    """The expression's value on a machine. Anything else that is printed fails the test."""
    result = python(f"{READ}\n{before}\nprint(json.dumps({expression}))", in_machine(machine))
    assert result.stderr == ""
    return json.loads(result.stdout)


def marked_clocks(machine: str) -> list[object]:
    """Each GPU's graphics clock in the record of ROCm SMI's own readings, in PCI order."""
    record = json.loads((shared("machines") / machine / "rocm-smi.json").read_text())
    rates = [gpu["clocks_hz"]["sclk"].get("current") for gpu in record["devices"]]
    return [NOT_SUPPORTED if hertz is None else hertz // 10**6 for hertz in rates]


@pytest.mark.parametrize("machine", [*CLOCK_DIFFERS, *CLOCK_AGREES])
def test_the_two_back_ends_agree(release: str, machine: str) -> None:
    if release == "5.2.3" and machine.startswith("mi"):
        # This release's own start fails on these two.
        assert ask(machine, "attempt(read, 'rocm-smi')") == "error 9"
        return
    expected, rocm = ask(machine, "[read('amdgpu'), read('rocm-smi')]")
    assert expected
    if machine in CLOCK_DIFFERS:
        (expected[0]["clock"],) = marked_clocks(machine)
    if (release, machine) == ("5.7.1", "mi308x-cpx"):
        # Older than the chip, it knows neither its power file nor the deep-sleep level.
        expected = [{**gpu, "power": NOT_SUPPORTED, "clock": NOT_SUPPORTED} for gpu in expected]
    assert rocm == expected


def test_it_reads_after_a_restart_in_a_thread_and_in_a_child(release: str) -> None:
    script = """
import concurrent.futures
first = read("rocm-smi")
read("amdgpu")
with concurrent.futures.ThreadPoolExecutor() as pool:
    again = pool.submit(read, "rocm-smi").result()
if os.fork() == 0:
    raise SystemExit(read("rocm-smi") != first)
"""
    answers = ask("rx580", "[first[0]['temperature'], again == first, os.wait()[1]]", script)
    assert answers == [44, True, 0]


def test_a_jammed_shared_mutex_is_not_touched(release: str) -> None:
    script = """
jammed = bytes([1]) * 40
with open("/dev/shm/rocm_smi_card0", "wb") as mutex:
    mutex.write(jammed)
temperature = read("rocm-smi")[0]["temperature"]
is_intact = open("/dev/shm/rocm_smi_card0", "rb").read() == jammed
"""
    answers = ask("rx580", "[temperature, is_intact, os.listdir('/dev/shm')]", script)
    assert answers == [44, True, ["rocm_smi_card0"]]


def test_garbage_in_a_file_spoils_one_reading_quietly(release: str, tmp_path: Path) -> None:
    root = unpack("rx580", tmp_path / "root")
    device = root / "sys/class/drm/card0/device"
    next(device.glob("hwmon/*/temp1_input")).write_text("warm\n")
    (device / "pp_dpm_sclk").write_text("0: 300Mhz *\n1: 200Mhz *\n2: 5Xhz\n")
    (gpu,) = ask(root, "read('rocm-smi')")
    assert [gpu["temperature"], gpu["clock"], gpu["busy"]] == [NOT_SUPPORTED, NOT_SUPPORTED, 11]


def test_a_machine_that_it_cannot_start_on_falls_to_the_next_back_end(release: str) -> None:
    """The RX 6900 XT's recording has padded files, and the R7 240 has no KFD node."""
    for machine, temperature in [("rx6900xt", 56), ("r7-240", 52)]:
        assert ask(machine, "read('rocm-smi,amdgpu')[0]['temperature']") == temperature


def test_no_event_is_offered(release: str) -> None:
    script = """
n.nvmlInit()
gpu, events = n.nvmlDeviceGetHandleByIndex(0), n.nvmlEventSetCreate()
answers = [
    n.nvmlDeviceGetSupportedEventTypes(gpu),
    attempt(n.nvmlDeviceRegisterEvents, gpu, 8, events),
    attempt(n.nvmlEventSetWait_v2, events, 1),
]
"""
    assert ask("rx580", "answers", script) == [0, NOT_SUPPORTED, "error 10"]


def device_of(root):
    return next(root.glob("sys/bus/pci/devices/*/gpu_busy_percent")).parent


def test_figures_that_the_card_cannot_have(release, tmp_path):
    root = unpack("rx7900xtx", tmp_path / "root")
    (hwmon,) = device_of(root).glob("hwmon/*")
    spoiled = {
        "power": ("power1_average", 68_000),
        "temperature": ("temp1_input", 160_000),
        "slowdown": ("temp1_crit", 1000),
        "default limit": ("power1_cap_default", 2_900_000_000),
        "rpm": ("fan1_input", 20_000),
    }
    (clean,) = ask(root, "read('rocm-smi')")
    write(hwmon, dict(spoiled.values()))
    assert NOT_SUPPORTED not in [clean[name] for name in spoiled]
    assert ask(root, "read('rocm-smi')") == [clean | dict.fromkeys(spoiled, NOT_SUPPORTED)]


def test_deferred_errors(release, tmp_path):
    root = unpack("rx7900xtx", tmp_path / "root")
    counts = {"features": "feature mask: 0x1", "umc_err_count": "ue: 1\nce: 0\nde: 7"}
    write(device_of(root) / "ras", counts)
    start = "os.environ['OMNIVML_BACKENDS'] = 'rocm-smi'; n.nvmlInit()"
    errors = "n.nvmlDeviceGetTotalEccErrors(n.nvmlDeviceGetHandleByIndex(0), 1, 0)"
    mode = "attempt(n.nvmlDeviceGetEccMode, n.nvmlDeviceGetHandleByIndex(0))"
    assert ask(root, f"[{errors}, {mode}]", start) == [8, [1, 1]]
