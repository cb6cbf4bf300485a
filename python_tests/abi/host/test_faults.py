"""Reads and writes that fail or stall, injected with strace, and memory errors, found by Valgrind."""

import ast
import os
import random
import re
import sys
from pathlib import Path

import pynvml as n
import pytest

from testbed import DIST, GIB, abuse
from testbed.recorded import unpack
from testbed.run import python, run
from testbed.vendors import add_intel, add_jetson

PRELUDE = """
n.nvmlInit()
gpus = [n.nvmlDeviceGetHandleByIndex(index) for index in range(n.nvmlDeviceGetCount())]
def attempt(call, *arguments):
    try:
        return str(call(*arguments))
    except n.NVMLError as error:
        return error.value
"""
READ_ALL = """
calls = ["Name", "VbiosVersion", "MemoryInfo", "BAR1MemoryInfo", "UtilizationRates", "PowerUsage",
    "PowerManagementLimit", "PowerManagementLimitConstraints", "FanSpeed", "MemoryBusWidth",
    "CurrPcieLinkWidth", "MaxPcieLinkWidth", "PerformanceState", "SupportedMemoryClocks", "IrqNum"]
def read_all(gpu):
    readings = {call: attempt(getattr(n, "nvmlDeviceGet" + call), gpu) for call in calls}
    readings["Temperature"] = attempt(n.nvmlDeviceGetTemperatureV, gpu, 0)
    readings["Slowdown"] = attempt(n.nvmlDeviceGetTemperatureThreshold, gpu, 1)
    readings["Processes"] = attempt(lambda: [p.pid for p in n.nvmlDeviceGetComputeRunningProcesses(gpu)])
    return readings
"""
CODES = {"EBUSY": 3, "EPERM": 3, "EIO": 3, "EINVAL": 3, "EACCES": 4, "ENODEV": 15}


def failing(path, fault, call="read"):
    return ["strace", "-f", "-qq", "-o/dev/null", "-P", path, f"-einject={call}:{fault}"]


@pytest.mark.parametrize("errno", CODES)
def test_the_code_for_each_error_and_recovery(radeon, errno):
    script = PRELUDE + "print([attempt(n.nvmlDeviceGetTemperatureV, gpus[0], 0) for _ in range(3)])"
    result = python(script, failing(radeon.hwmon / "temp1_input", f"error={errno}:when=2"))
    # These two say "not now", as during a reset, so a sensor's last reading stands.
    during = "55" if errno in ("EBUSY", "EPERM") else CODES[errno]
    assert ast.literal_eval(result.stdout) == ["55", during, "55"]


@pytest.mark.parametrize("errno", ["EBUSY", "EPERM", "EIO", "ENODEV"])
def test_a_fault_on_each_file_in_turn(machine, radeon, tmp_path, errno):
    """No reading turns wrong, the other GPU is unharmed, and all is well once the fault has passed."""
    machine.add_radeon("0000:04:00.0")
    machine.add_compute_process(30, "train", radeon, GIB)
    script = (
        PRELUDE
        + READ_ALL
        + 'open("/dev/null").close()\nprint([read_all(gpus[index]) for index in (0, 1, 0, 0, 0)])'
    )
    trace = tmp_path / "trace"
    clean = ast.literal_eval(python(script, ["strace", "-etrace=openat", "-o", trace]).stdout)[0]
    after_init = trace.read_text().rsplit('"/dev/null"', 1)[1]
    files = set(re.findall(r'"([^"]+)", O_RDONLY\|O_NOCTTY.*= \d', after_init))
    files = sorted(
        file for file in files if file.startswith((str(radeon.dir), str(radeon.kfd_node)))
    )
    assert len(files) > 20
    for file in files:
        during, other, *_, after = ast.literal_eval(
            python(script, failing(file, f"error={errno}:when=1")).stdout
        )
        changed = {key: value for key, value in during.items() if value != clean[key]}
        # Where a reading has a second source, that one's figure may differ from the first's.
        second_sources = {"Name", "UtilizationRates", "PerformanceState"}
        assert {changed[key] for key in changed.keys() - second_sources} <= {CODES[errno]}, file
        assert (len(changed) <= 2, other, after) == (True, {**clean, "Processes": "[]"}, clean), (
            file
        )


@pytest.mark.parametrize("name", ["framework16", "a380-i915", "b580", "jetson-orin-nano", "hd7870"])
def test_a_fault_from_the_start_on_each_file_of_each_vendor(name, tmp_path, monkeypatch):
    fail_each_file(unpack(name, tmp_path / "root"), tmp_path, monkeypatch)


@pytest.mark.parametrize("driver", ["amdgpu", "i915", "xe", "nvgpu"])
def test_a_fault_from_the_start_on_each_file_of_a_built_machine(
    driver, machine, tmp_path, monkeypatch
):
    if driver == "amdgpu":
        machine.add_compute_process(30, "train", machine.add_radeon(), GIB)
    elif driver == "nvgpu":
        board = add_jetson(machine)
        board.set_tree("p3767-0003", "tegra234")
        board.add_zone("gpu-thermal", 51_300)
        board.add_rails(VDD_CPU_GPU_CV=400)
    else:
        add_intel(machine, driver).add_client(30, device=GIB)
    fail_each_file(machine.root, tmp_path, monkeypatch)


def fail_each_file(root, tmp_path, monkeypatch):
    """The full report still comes, for every GPU. SEED changes which fault each file gets."""
    monkeypatch.setenv("OMNIVML_ROOT", str(root))
    monkeypatch.setenv("OMNIVML_DEVICES", "all")
    report = [DIST / "bin/nvidia-smi", "-q"]
    clean = run("strace", "-etrace=openat", "-o", tmp_path / "trace", *report).stdout
    opened = re.findall(
        rf'"({root}/[^"]+)", O_RDONLY\|O_NOCTTY.*= \d', (tmp_path / "trace").read_text()
    )
    assert len(set(opened)) > 10
    chance = random.Random(os.environ.get("SEED", "1"))
    for path in map(Path, sorted(set(opened))):
        path.rename(tmp_path / "saved")
        path.symlink_to(chance.choice(["/proc/self/mem", "/dev/zero", "gone"]))
        result = run(*report, timeout=30)
        (tmp_path / "saved").replace(path)
        assert result.stderr == "" and "Unknown Error" not in result.stdout, path
        assert result.stdout.count("Product Name") == clean.count("Product Name"), path


def test_a_stalled_read_holds_up_no_other(machine, radeon):
    machine.add_radeon("0000:04:00.0")
    script = f"""{PRELUDE}{READ_ALL}
import threading, time
stalled = threading.Thread(target=n.nvmlDeviceGetTemperatureV, args=(gpus[0], 1))
stalled.start()
time.sleep(0.5)
print(read_all(gpus[0])["PowerUsage"], read_all(gpus[1])["Temperature"], stalled.is_alive())
"""
    result = python(script, failing(radeon.hwmon / "temp2_input", "delay_enter=5000000"))
    assert result.stdout == "150000 55 True\n"


def test_setters_without_the_right(radeon):
    for path in [*radeon.dir.iterdir(), *radeon.hwmon.iterdir()]:
        if path.is_file():
            path.chmod(0o444)
    calls = [
        "PowerManagementLimit, gpus[0], 250000",
        "FanSpeed_v2, gpus[0], 0, 50",
        "GpuLockedClocks, gpus[0], 0, 600",
    ]
    script = PRELUDE + "".join(f"print(attempt(n.nvmlDeviceSet{call}))\n" for call in calls)
    # In a user namespace that maps it to another user, even root has no capabilities.
    result = run(
        "unshare", "--map-user=1000", sys.executable, "-c", f"import pynvml as n\n{script}"
    )
    assert result.stdout.split() == [str(n.NVML_ERROR_NO_PERMISSION)] * 3


def test_every_export_with_bad_arguments_under_valgrind(machine, tmp_path):
    result = run(
        "valgrind", "-q", "--error-exitcode=9", abuse.build(machine, tmp_path), timeout=600
    )
    assert (result.stdout, result.stderr) == (f"{abuse.CALLS}\n", "")
