"""Jetsons of each generation, laid out as public listings of real boards show them."""

import itertools
import shutil
import time

import pynvml as n
import pytest

from testbed import GIB, MIB
from testbed.machine import link, write
from testbed.run import code
from testbed.tool import capture
from testbed.vendors import Jetson, add_jetson

UNSUPPORTED = n.NVML_ERROR_NOT_SUPPORTED
BOARDS = [
    ("57000000.gpu", "gm20b", ["p3449-0000-b00+p3448-0000-b00", "tegra210"], "Nano", (5, 3)),
    ("17000000.gp10b", "gp10b", ["p2597-0000+p3310-1000", "tegra186"], "TX2", (6, 2)),
    ("17000000.gv11b", "gv11b", ["p3509-0000+p3668-0001", "tegra194"], "Xavier NX", (7, 2)),
    ("17000000.ga10b", "ga10b", ["p3737-0000+p3701-0000", "tegra234"], "AGX Orin", (8, 7)),
    ("17000000.gpu", "ga10b", ["p3768-0000+p3767-0000", "tegra234"], "Orin NX", (8, 7)),
]


@pytest.fixture
def gpus(gpus, machine):
    """The library keeps its discovery until device nodes change, and these tests change boards."""
    boots = itertools.count()

    def boot():
        write(machine.root / "dev/dri", {f"boot{next(boots)}": b""})
        return gpus()

    return boot


@pytest.mark.parametrize(("node", "core", "compatible", "module", "capability"), BOARDS)
def test_each_board(machine, gpus, node, core, compatible, module, capability):
    board = add_jetson(machine, node, core)
    [in_container] = gpus()
    assert n.nvmlDeviceGetCudaComputeCapability(in_container) == capability

    board.set_tree(*compatible)
    [gpu] = gpus()
    assert n.nvmlDeviceGetName(gpu) == f"NVIDIA Jetson {module}"
    assert n.nvmlDeviceGetCudaComputeCapability(gpu) == capability
    assert n.nvmlDeviceGetPciInfo(gpu).busId == "00000000:00:00.0"
    assert n.nvmlDeviceGetUtilizationRates(gpu).gpu == 25
    assert n.nvmlDeviceGetClockInfo(gpu, n.NVML_CLOCK_SM) == 510
    assert n.nvmlDeviceGetMaxClockInfo(gpu, n.NVML_CLOCK_SM) == 918


def test_thor_is_on_the_bus(machine, gpus):
    device = machine.root / "sys/devices/platform/bus@0/d0b0000000.pcie/pci0000:00/0000:00:00.0"
    board = Jetson(machine.root, device / "0000:01:00.0")
    write(board.device, {"vendor": "0x10de", "device": "0x2b00"})
    board.add_devfreq("gpu-gpc-0", board.device / "gpu-gpc-0", 315, 315, 1575)
    board.add_devfreq("gpu-nvd-0", board.device / "gpu-nvd-0", 324, 324, 1692)
    board.add_devfreq("bwmgr", machine.root / "sys/devices/platform/bwmgr", 2750, 2750, 4266)
    board.add_rails(VDD_GPU=2000, VDD_CPU_SOC_MSS=900)
    [gpu] = gpus()
    assert n.nvmlDeviceGetName(gpu) == "NVIDIA Thor"
    assert n.nvmlDeviceGetCudaComputeCapability(gpu) == (11, 0)
    pci = n.nvmlDeviceGetPciInfo(gpu)
    assert (pci.busId, pci.pciDeviceId) == ("00000000:01:00.0", 0x2B0010DE)
    clocks = [n.NVML_CLOCK_SM, n.NVML_CLOCK_MEM, n.NVML_CLOCK_VIDEO]
    assert [n.nvmlDeviceGetClockInfo(gpu, clock) for clock in clocks] == [315, 2750, 324]
    assert n.nvmlDeviceGetMaxClockInfo(gpu, n.NVML_CLOCK_MEM) == 4266
    assert n.nvmlDeviceGetPowerUsage(gpu) == 10_000
    assert code(n.nvmlDeviceGetUtilizationRates, gpu) == UNSUPPORTED


def test_a_gpu_without_devfreq_is_found_by_its_driver(machine, gpus):
    add_jetson(machine)
    shutil.rmtree(machine.root / "sys/class/devfreq")
    [gpu] = gpus()
    assert n.nvmlDeviceGetUtilizationRates(gpu).gpu == 25
    assert code(n.nvmlDeviceGetClockInfo, gpu, n.NVML_CLOCK_SM) == UNSUPPORTED


@pytest.mark.parametrize(
    ("driver", "core"), [("panfrost", "arm,mali"), ("nouveau", "nvidia,gm20b")]
)
def test_gpus_without_cuda_are_not_jetsons(machine, lib, driver, core):
    board = Jetson(machine.root, machine.root / "sys/devices/platform/57000000.gpu")
    write(board.device, {"uevent": f"OF_COMPATIBLE_0={core}"})
    link(board.device / "driver", machine.root / "sys/bus/platform/drivers" / driver)
    board.add_devfreq("57000000.gpu", board.device, 300, 300)
    assert code(n.nvmlInit) == n.NVML_ERROR_DRIVER_NOT_LOADED


def test_the_cuda_version_is_the_jetpacks(machine, gpus):
    add_jetson(machine, "17000000.gv11b", "gv11b")
    gpus()
    assert n.nvmlSystemGetCudaDriverVersion() == 11040
    write(machine.root, {"etc/nv_tegra_release": "# R32 (release), REVISION: 7.1, GCID: 1"})
    gpus()
    assert n.nvmlSystemGetCudaDriverVersion() == 10020


def test_cudas_uuid_finds_the_gpu(machine, gpus):
    add_jetson(machine)
    [gpu] = gpus()
    # As Numba prints it on a Nano with JetPack 4, and Ollama on a Xavier NX with JetPack 5.
    for uuid in "a220528a-4ef6-34d2-ac51-72ebc267ecf9", "d1bf94b9-edc1-55a1-80b1-a3de76dd41c8":
        found = n.nvmlDeviceGetHandleByUUID(f"GPU-{uuid}")
        assert n.nvmlDeviceGetUUID(found) == n.nvmlDeviceGetUUID(gpu)
    of_a_card = "GPU-6f5a16b4-bef2-c3b0-6c58-c80edb2eed53"
    assert code(n.nvmlDeviceGetHandleByUUID, of_a_card) == n.NVML_ERROR_NOT_FOUND


@pytest.mark.parametrize(("milliamperes", "milliwatts"), [(600, 3000), (32760, None)])
def test_the_tx2_nxs_rail(machine, gpus, milliamperes, milliwatts):
    board = add_jetson(machine, "17000000.gp10b", "tegra186-gp10b")
    board.add_rails(VDD_IN=1500, VDD_CPU_GPU=milliamperes, VDD_SOC=200)
    [gpu] = gpus()
    if milliwatts is None:
        assert code(n.nvmlDeviceGetPowerUsage, gpu) == UNSUPPORTED
    else:
        assert n.nvmlDeviceGetPowerUsage(gpu) == milliwatts


def test_figures_that_the_board_cannot_have_spoil_no_others(machine, gpus):
    board = add_jetson(machine)
    trips = {"trip_point_0_type": "critical", "trip_point_0_temp": 104_500}
    trips |= {"trip_point_1_type": "passive", "trip_point_1_temp": 99_000}
    trips |= {"trip_point_2_type": "passive", "trip_point_2_temp": 199_000}
    board.add_zone("gpu-thermal", 127_500, **trips)
    board.add_zone("tj-thermal", 51_000)
    board.add_hwmon("pwmfan", pwm1=51)
    board.add_hwmon("pwm_tach", rpm=30_000)
    write(board.device, {"devfreq/17000000.gpu/cur_freq": 4_000_000_000})
    [gpu] = gpus()
    assert n.nvmlDeviceGetTemperature(gpu, 0) == 51
    assert n.nvmlDeviceGetTemperatureThreshold(gpu, n.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN) == 99
    assert code(n.nvmlDeviceGetFanSpeedRPM, gpu) == UNSUPPORTED
    assert n.nvmlDeviceGetFanSpeed(gpu) == 20
    assert code(n.nvmlDeviceGetClockInfo, gpu, n.NVML_CLOCK_SM) == UNSUPPORTED
    assert n.nvmlDeviceGetMaxClockInfo(gpu, n.NVML_CLOCK_SM) == 918


def test_boards_have_uuids_of_their_own(machine, gpus):
    board = add_jetson(machine)
    uuids = []
    for serial in ["1421000000001", "1421000000002", "1421000000001"]:
        board.set_tree("tegra234", serial=serial)
        uuids.append(n.nvmlDeviceGetUUID(gpus()[0]))
    assert uuids[0] == uuids[2] != uuids[1]


@pytest.mark.parametrize(
    "file",
    ["sys/module/tegra_fuse/parameters/tegra_chip_uid", "sys/devices/platform/efuse-burn/ecid"],
)
def test_in_containers_the_fuses_tell_boards_apart(machine, gpus, file, tmp_path):
    board = add_jetson(machine)
    uuids = []
    for fuses in [None, 0, 6_917_529_027_641_081_857, 6_917_529_027_641_081_858]:
        write(machine.root, {file: fuses})
        uuids.append(n.nvmlDeviceGetUUID(gpus()[0]))
    assert uuids[0] == uuids[1] and len(set(uuids)) == 3
    assert "691752902764" not in (capture(tmp_path / "replay") / file).read_text()
    # The host knows the container's UUID.
    board.set_tree("tegra234")
    (gpu,) = gpus()
    assert bytes(n.nvmlDeviceGetHandleByUUID(uuids[-1])) == bytes(gpu)


@pytest.mark.parametrize(("share", "used"), [(None, 3 * GIB), (0, 3 * GIB), (GIB, GIB)])
def test_memory_is_the_systems(machine, gpus, share, used):
    add_jetson(machine)
    machine.set_memory(total=8 * GIB, available=5 * GIB)
    if share is not None:
        with (machine.root / "proc/meminfo").open("a") as meminfo:
            meminfo.write(f"NvMapMemUsed: {share >> 10} kB\n")
    memory = n.nvmlDeviceGetMemoryInfo(gpus()[0], n.nvmlMemory_v2)
    assert (memory.total, memory.used, memory.free) == (8 * GIB, used, 5 * GIB)


def test_temperature(machine, gpus):
    board = add_jetson(machine)
    board.add_zone("CPU-therm", 40_000)
    trips = [("passive", 70_000), ("passive", 99_000), ("critical", 104_500), ("active", 120_000)]
    zone = board.add_zone("GPU-therm", 47_500)
    for number, (kind, limit) in enumerate(trips):
        write(zone, {f"trip_point_{number}_type": kind, f"trip_point_{number}_temp": limit})
    [gpu] = gpus()
    assert n.nvmlDeviceGetTemperature(gpu, 0) == 47
    limits = [n.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN, n.NVML_TEMPERATURE_THRESHOLD_SHUTDOWN]
    assert [n.nvmlDeviceGetTemperatureThreshold(gpu, limit) for limit in limits] == [99, 104]

    write(zone, {"temp": -256_000})
    assert code(n.nvmlDeviceGetTemperature, gpus()[0], 0) == UNSUPPORTED
    board.add_zone("tj-therm", 52_000)
    assert n.nvmlDeviceGetTemperature(gpus()[0], 0) == 52


@pytest.mark.parametrize(
    ("rails", "milliwatts"),
    [
        ({"VDD_IN": 1500, "VDD_CPU_GPU_CV": 400, "VDD_SOC": 300}, 2000),
        ({"VDD_GPU_SOC": 600, "VDD_CPU_CV": 200, "VIN_SYS_5V0": 900}, 3000),
        ({"GPU": 0, "CPU": 200, "SOC": 300}, 0),
        ({"VDD_IN": 1500, "NC": 0}, None),
        ({"GPU": -8}, None),
    ],
)
def test_power_is_that_of_the_gpus_rail(machine, gpus, rails, milliwatts):
    add_jetson(machine).add_rails(**rails)
    [gpu] = gpus()
    if milliwatts is None:
        assert code(n.nvmlDeviceGetPowerUsage, gpu) == UNSUPPORTED
    else:
        assert n.nvmlDeviceGetPowerUsage(gpu) == milliwatts


def test_jetpack_4_power_and_fan(machine, gpus):
    add_jetson(machine, "57000000.gpu", "gm20b")
    monitor = machine.root / "sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0"
    for number, (rail, milliwatts) in enumerate([("POM_5V_IN", 3100), ("POM_5V_GPU", 820)]):
        write(monitor, {f"rail_name_{number}": rail, f"in_power{number}_input": milliwatts})
    write(machine.root / "sys/devices/pwm-fan", {"target_pwm": 51, "rpm_measured": 1500})
    [gpu] = gpus()
    assert n.nvmlDeviceGetPowerUsage(gpu) == 820
    assert (n.nvmlDeviceGetFanSpeed(gpu), n.nvmlDeviceGetFanSpeedRPM(gpu)) == (20, 1500)


def test_fan(machine, gpus):
    board = add_jetson(machine)
    assert n.nvmlDeviceGetNumFans(gpus()[0]) == 0
    board.add_hwmon("pwm_tach", rpm=2400)
    board.add_hwmon("pwmfan", pwm1=153)
    [gpu] = gpus()
    assert n.nvmlDeviceGetNumFans(gpu) == 1
    assert (n.nvmlDeviceGetFanSpeed(gpu), n.nvmlDeviceGetFanSpeedRPM(gpu)) == (60, 2400)


def test_processes(machine, gpus):
    add_jetson(machine)
    machine.add_process(900, "llama", {4: ("/dev/nvgpu/igpu0/ctrl", "")})
    machine.add_process(70, "Xorg", {4: ("/dev/nvhost-ctrl-gpu", "")})
    machine.add_process(55, "camera", {4: ("/dev/nvhost-vic", "")})
    table = """CLIENT  PROCESS  PID  SIZE
        user  llama server  900  524288K
        user  Xorg  70  20480K
        user  llama server  900  1024K
        user  idle  55  0K
        total  545792K"""
    files = {
        "sys/kernel/debug/nvmap/iovmm/clients": table,
        "proc/900/maps": "0-1 r-xp 0 b3:01 7 /usr/lib/aarch64-linux-gnu/nvidia/libcuda.so.1.1",
        "proc/70/maps": "0-1 r-xp 0 b3:01 8 /usr/lib/xorg/Xorg",
    }
    write(machine.root, files)
    [gpu] = gpus()
    lists = n.nvmlDeviceGetComputeRunningProcesses, n.nvmlDeviceGetGraphicsRunningProcesses

    def found():
        time.sleep(1)  # A scan of /proc is shared for up to a second.
        return [[(it.pid, it.usedGpuMemory) for it in call(gpu)] for call in lists]

    assert found() == [[(900, 513 * MIB)], [(70, 20 * MIB)]]
    (machine.root / "proc/self/ns").mkdir(parents=True)
    (machine.root / "proc/self/ns/pid").symlink_to("pid:[4026532999]")
    assert found() == [[(900, None)], [(70, None)]]
    (machine.root / "proc/self/ns/pid").unlink()
    write(machine.root, {"sys/kernel/debug/nvmap/iovmm/clients": None})
    assert found() == [[(900, None)], [(70, None)]]


def test_a_powered_down_gpu_is_not_read(machine, gpus):
    board = add_jetson(machine)
    write(board.device, {"power/runtime_status": "suspended"})
    [gpu] = gpus()
    assert n.nvmlDeviceGetUtilizationRates(gpu).gpu == 0
    assert n.nvmlDeviceGetMaxClockInfo(gpu, n.NVML_CLOCK_SM) == 918
    assert n.nvmlDeviceGetMemoryInfo(gpu).total == 64 * GIB
