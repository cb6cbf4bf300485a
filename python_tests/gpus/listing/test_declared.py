"""GPUs that OMNIVML_GPUS declares, through the library and through nvidia-smi."""

import pynvml as n
import pytest

from testbed import MIB
from testbed.run import code
from testbed.smi import attempt, query, smi


def test_identity_and_nothing_in_use(gpus, monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "RTX 4090,h100:2")
    geforce, hopper, _ = gpus()
    assert n.nvmlDeviceGetName(geforce) == "NVIDIA GeForce RTX 4090"
    assert n.nvmlDeviceGetBrand(geforce) == n.NVML_BRAND_GEFORCE
    assert n.nvmlDeviceGetCudaComputeCapability(geforce) == (8, 9)
    assert n.nvmlDeviceGetArchitecture(hopper) == n.NVML_DEVICE_ARCH_HOPPER
    memory = n.nvmlDeviceGetMemoryInfo(hopper)
    assert (memory.total, memory.free, memory.used) == (81559 * MIB, 81559 * MIB, 0)
    assert n.nvmlDeviceGetUtilizationRates(hopper).gpu == 0
    assert n.nvmlDeviceGetComputeRunningProcesses(hopper) == []


def test_no_sensors(gpus, monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "a100")
    (gpu,) = gpus()
    for call, *arguments in [
        (n.nvmlDeviceGetTemperature, n.NVML_TEMPERATURE_GPU),
        (n.nvmlDeviceGetClockInfo, n.NVML_CLOCK_SM),
        (n.nvmlDeviceGetPowerUsage,),
        (n.nvmlDeviceGetTotalEnergyConsumption,),
        (n.nvmlDeviceGetFanSpeed,),
        (n.nvmlDeviceSetPowerManagementLimit, 100_000),
    ]:
        assert code(call, gpu, *arguments) == n.NVML_ERROR_NOT_SUPPORTED, call.__name__


@pytest.mark.parametrize(
    ("declared", "capability"),
    [("8.9", "8.9"), ("sm_90", "9.0"), ("120", "12.0"), ("t4", "7.5"), ("Jetson Orin Nano", "8.7")],
)
def test_the_capability_that_a_build_asks_for(declared, capability, monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", declared)
    monkeypatch.setenv("ZLUDA_CC", "6.1")
    assert smi("--query-gpu=compute_cap", "--format=csv") == f"compute_cap\n{capability}\n"
    assert int(query("memory.total")[0][0]) > 0


def test_they_replace_the_machines_only_when_asked_for(radeon, monkeypatch):
    assert query("name") == [["AMD Radeon RX 7900 XTX"]]
    monkeypatch.setenv("OMNIVML_GPUS", "l4")
    assert query("name") == [["NVIDIA L4"]]


def test_in_the_config_file(tmp_path, monkeypatch):
    config = tmp_path / "config.toml"
    config.write_text('gpus = ["a100:2", "RTX 3090", 9.0]\n[gpu.3]\nname = "Next"\n')
    monkeypatch.setenv("OMNIVML_CONFIG", str(config))
    assert query("compute_cap") == [["8.0"], ["8.0"], ["8.6"], ["9.0"]]
    assert query("name", "-i", 3) == [["Next"]]


def test_1024_are_all_distinct(monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "b200:1024")
    uuids, addresses = zip(*query("uuid,pci.bus_id"))
    assert len(set(uuids)) == len(set(addresses)) == 1024
    assert query("index", "-i", addresses[-1]) == [["1023"]]
    assert {len(line) for line in smi("-i", 1023).splitlines()[1:]} == {0, 91}


@pytest.mark.parametrize(
    ("declared", "said"), [("rtx4099", "rtx4090"), ("h100:4000000000", "at most 1024")]
)
def test_refusals(declared, said, lib, capfd, monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", declared)
    result = attempt("-L")
    assert result.returncode == 255
    assert "OMNIVML_GPUS" in result.stderr and said in result.stderr
    assert lib.nvmlInit_v2() != 0
    assert said in capfd.readouterr().err
