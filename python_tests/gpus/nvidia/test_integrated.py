"""GPUs that share the system's memory, of which NVIDIA's library tells only a part."""

import pynvml as n
import pytest

from testbed import DIST, MIB
from testbed.machine import write
from testbed.nvidia import address, gpu, names, query
from testbed.recorded import unpack
from testbed.run import code, run
from testbed.vendors import Jetson, add_jetson


@pytest.mark.parametrize("source", ["built", "recorded"])
def test_jetpacks_library_is_filled_in(source, check, machine, tmp_path, monkeypatch):
    """The Orin is 43.7% busy at 510 MHz and 51.3 degrees, with 7620 MiB."""
    if source == "recorded":
        monkeypatch.setenv("OMNIVML_ROOT", str(unpack("jetson-orin-nano", tmp_path / "orin")))
    else:
        board = add_jetson(machine)
        write(board.device, {"load": 437})
        board.add_zone("gpu-thermal", 51_300)
        board.add_rails(VDD_CPU_GPU_CV=400)
        machine.set_memory(total=7620 << 20, available=5000 << 20)
    monkeypatch.setenv("STAND_IN_JETSON", "orin")

    def program(ours, theirs):
        n.nvmlInit()
        assert names() == ["Orin (nvgpu)"]
        assert n.nvmlDeviceGetUUID(gpu(0)).startswith("GPU-0badcafe")
        assert n.nvmlDeviceGetMemoryInfo(gpu(0)).total >> 20 in (7619, 7620)
        assert n.nvmlDeviceGetTemperature(gpu(0), 0) == 51
        assert n.nvmlDeviceGetUtilizationRates(gpu(0)).gpu == 44
        by_bus = n.nvmlDeviceGetHandleByPciBusId(n.nvmlDeviceGetPciInfo(gpu(0)).busId)
        assert address(by_bus) == address(gpu(0))
        ids = [n.NVML_FI_DEV_MEMORY_TEMP, n.NVML_FI_DEV_POWER_INSTANT]
        memory, power = n.nvmlDeviceGetFieldValues(gpu(0), ids)
        assert (memory.nvmlReturn, memory.value.uiVal) == (0, 70)
        assert (power.nvmlReturn, power.value.uiVal) == (0, n.nvmlDeviceGetPowerUsage(gpu(0)))
        assert code(n.nvmlDeviceGetVbiosVersion, gpu(0)) == n.NVML_ERROR_NOT_SUPPORTED
        events = n.nvmlEventSetCreate()
        assert code(n.nvmlEventSetWait, events, 1) == n.NVML_ERROR_TIMEOUT
        n.nvmlEventSetFree(events)

    check(program)
    assert query("name,compute_cap,clocks.gr,driver_version") == [
        "Orin (nvgpu), 8.7, 510, 575.57.08"
    ]


def test_thor_keeps_its_utilisation_and_gains_memory(check, machine):
    board = Jetson(machine.root, machine.root / "sys/devices/pci0000:00/0000:00:00.0/0000:01:00.0")
    write(board.device, {"vendor": "0x10de", "device": "0x2b00"})
    board.add_devfreq("gpu-gpc-0", board.device / "gpu-gpc-0", 315, 315, 1575)

    def program(ours, theirs):
        n.nvmlInit()
        assert names() == ["NVIDIA Thor"]
        assert n.nvmlDeviceGetUtilizationRates(gpu(0)).gpu == 81
        assert n.nvmlDeviceGetMemoryInfo(gpu(0)).total == 64 << 30
        assert n.nvmlDeviceGetClockInfo(gpu(0), n.NVML_CLOCK_SM) == 315

    check(program, STAND_IN_JETSON="thor")


@pytest.mark.parametrize("fault", ["zeros", "unknown"])
def test_on_an_orin_sysfs_comes_first(check, machine, monkeypatch, fault):
    """JetPack's library is reported to succeed with zeros, and to fail with UNKNOWN."""
    board = add_jetson(machine)
    board.add_zone("gpu-thermal", 51_300)
    machine.set_memory(total=7620 * MIB, available=5000 * MIB)
    monkeypatch.setenv("STAND_IN_JETSON", "orin")
    monkeypatch.setenv("STAND_IN_ORIN_FAULT", fault)

    def program(ours, theirs):
        n.nvmlInit()
        assert names() == ["Orin (nvgpu)"]
        assert n.nvmlDeviceGetUUID(gpu(0)).startswith("GPU-0badcafe")
        assert n.nvmlDeviceGetUtilizationRates(gpu(0)).gpu == 25
        assert n.nvmlDeviceGetTemperature(gpu(0), 0) == n.nvmlDeviceGetTemperatureV(gpu(0), 0) == 51
        assert n.nvmlDeviceGetClockInfo(gpu(0), n.NVML_CLOCK_SM) == 510
        assert n.nvmlDeviceGetMemoryInfo(gpu(0)).free == 5000 << 20
        assert n.nvmlDeviceGetMemoryInfo(gpu(0), n.nvmlMemory_v2).total == 7620 << 20
        # This board has no rail and no fan, and the library's zeros are no readings of them.
        for call in (
            n.nvmlDeviceGetPowerUsage,
            n.nvmlDeviceGetPowerManagementLimit,
            n.nvmlDeviceGetFanSpeed,
            n.nvmlDeviceGetEncoderUtilization,
            n.nvmlDeviceGetBAR1MemoryInfo,
            n.nvmlDeviceGetTotalEnergyConsumption,
        ):
            assert code(call, gpu(0)) == n.NVML_ERROR_NOT_SUPPORTED, call
        ids = [n.NVML_FI_DEV_MEMORY_TEMP, n.NVML_FI_DEV_POWER_INSTANT]
        assert [field.nvmlReturn for field in n.nvmlDeviceGetFieldValues(gpu(0), ids)] == [3, 3]
        assert code(n.nvmlDeviceGetPowerSource, gpu(0)) != n.NVML_ERROR_UNKNOWN

    check(program)
    fields = "name,utilization.gpu,temperature.gpu,memory.free,power.draw,fan.speed"
    assert query(fields) == ["Orin (nvgpu), 25, 51, 5000, [N/A], [N/A]"]


def test_an_orin_outlives_its_librarys_init(check, machine):
    add_jetson(machine)

    def program(ours, theirs):
        n.nvmlInit()
        assert n.nvmlDeviceGetUtilizationRates(gpu(0)).gpu == 25

    check(program, STAND_IN_JETSON="orin", STAND_IN_INIT_ERROR=999)


# From a DGX Spark with driver 580.173.02: github.com/XuehaiPan/nvitop/pull/208.
TOTAL, AVAILABLE = 127_600_748 << 10, 118_566_368 << 10


@pytest.mark.parametrize("devices", ["cuda", "all"])
@pytest.mark.parametrize("answer", ["NOT_SUPPORTED", "zeros"])
def test_a_dgx_spark_has_the_systems_memory(check, machine, monkeypatch, devices, answer):
    machine.set_memory(total=TOTAL, available=AVAILABLE)
    monkeypatch.setenv("OMNIVML_DEVICES", devices)
    monkeypatch.setenv("STAND_IN_SPARK", answer)

    def program(ours, theirs):
        n.nvmlInit()
        assert names() == ["NVIDIA GB10"]
        for available in (AVAILABLE, 1 << 30, AVAILABLE):
            with open(machine.root / "proc/meminfo", "w") as file:
                print(f"MemTotal: {TOTAL >> 10} kB", file=file)
                print("MemAvailable:", available >> 10, "kB", file=file)
            for version in (None, n.nvmlMemory_v2):
                memory = n.nvmlDeviceGetMemoryInfo(gpu(0), version)
                assert (memory.total, memory.free) == (TOTAL, available)
                # The one process holds 250 MiB. The old record counts what is reserved as used.
                assert memory.used == (250 * MIB if version else TOTAL - available)
        assert n.nvmlDeviceGetConfComputeMemSizeInfo(gpu(0)).unprotectedMemSizeKib == TOTAL >> 10
        assert code(n.nvmlDeviceGetBAR1MemoryInfo, gpu(0)) == n.NVML_ERROR_NOT_SUPPORTED
        assert n.nvmlDeviceGetTemperature(gpu(0), 0) == 61
        # Our fixed answers are not NVIDIA's.
        assert code(n.nvmlDeviceGetPersistenceMode, gpu(0)) == n.NVML_ERROR_NOT_SUPPORTED

    check(program)
    # Both programs read through the Rust API. nvidia-smi rounds mebibytes up.
    assert query("name,memory.total,memory.used,memory.free") == [
        "NVIDIA GB10, 124611, 250, 115788"
    ]
    assert "memory is the system's" in run(DIST / "bin/omnivml", "doctor").stdout


def test_a_card_without_memory_figures_does_not_get_the_systems(check, monkeypatch):
    monkeypatch.setenv("STAND_IN_NO_MEMORY", "1")

    def program(ours, theirs):
        n.nvmlInit()
        assert code(n.nvmlDeviceGetMemoryInfo, gpu(0)) == 3

    check(program)
    assert query("memory.total") == ["[N/A]", "[N/A]"]


def test_a_jetsons_energy_keeps_one_init_of_nvidias_library(check, machine):
    """The sampler may call that library after the shutdown."""
    add_jetson(machine).add_rails(VDD_CPU_GPU_CV=400)

    def program(ours, theirs):
        for _ in range(3):
            n.nvmlInit()
            n.nvmlDeviceGetTotalEnergyConsumption(gpu(0))
            n.nvmlShutdown()
            assert theirs("inits").value == 1
            assert code(n.nvmlDeviceGetCount) == n.NVML_ERROR_UNINITIALIZED

    check(program, STAND_IN_JETSON="orin")
