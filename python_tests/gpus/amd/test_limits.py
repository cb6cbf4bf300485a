"""Figures that a card cannot have, judged by its own limits."""

import pynvml as n
import pytest

from gpus.amd.test_gpu_metrics import table
from testbed import GIB, MIB
from testbed.machine import write
from testbed.run import code

NONE = "not supported"
READINGS = {
    "power": n.nvmlDeviceGetPowerUsage,
    "cap": n.nvmlDeviceGetEnforcedPowerLimit,
    "default cap": n.nvmlDeviceGetPowerManagementDefaultLimit,
    "caps": n.nvmlDeviceGetPowerManagementLimitConstraints,
    "edge": lambda gpu: n.nvmlDeviceGetTemperatureV(gpu, 0),
    "hotspot": lambda gpu: n.nvmlDeviceGetTemperatureV(gpu, 1),
    "memory": lambda gpu: field(gpu, n.NVML_FI_DEV_MEMORY_TEMP),
    "slowdown": lambda gpu: n.nvmlDeviceGetTemperatureThreshold(gpu, 1),
    "clock": lambda gpu: n.nvmlDeviceGetClockInfo(gpu, 0),
    "memory clock": lambda gpu: n.nvmlDeviceGetClockInfo(gpu, 2),
    "rpm": n.nvmlDeviceGetFanSpeedRPM,
}
CLEAN = {
    "power": 150_000,
    "cap": 290_000,
    "default cap": 300_000,
    "caps": [200_000, 330_000],
    "edge": 55,
    "hotspot": 67,
    "memory": 62,
    "slowdown": 100,
    "clock": 1790,
    "memory clock": 1249,
    "rpm": 1200,
}


def field(gpu, number):
    (value,) = n.nvmlDeviceGetFieldValues(gpu, [number])
    if value.nvmlReturn:
        raise n.NVMLError(value.nvmlReturn)
    return value.value.uiVal


def take(gpu, name):
    try:
        return READINGS[name](gpu)
    except n.NVMLError_NotSupported:
        return NONE


@pytest.mark.parametrize(
    "file, value, name, expected",
    [
        ("power1_average", 150_000, "power", NONE),
        ("power1_average", 0, "power", NONE),
        ("power1_average", 1_500_000_000, "power", NONE),
        ("power1_average", 3_000_000, "power", 3000),
        ("power1_average", 520_000_000, "power", 520_000),
        ("power1_cap", 290_000, "cap", NONE),
        ("power1_cap", 2_900_000_000, "cap", NONE),
        ("power1_cap", 55_000_000, "cap", 55_000),
        ("power1_cap_default", 3_000_000, "default cap", NONE),
        ("power1_cap_default", 3_000_000_000, "default cap", NONE),
        ("power1_cap_max", 3_300_000_000, "caps", NONE),
        ("power1_cap_min", 2_000_000_000, "caps", NONE),
        ("temp1_input", 130_000, "edge", NONE),
        ("temp1_input", -90_000, "edge", NONE),
        ("temp1_input", 104_000, "edge", 104),
        ("temp2_input", 180_000, "hotspot", NONE),
        ("temp2_input", 116_000, "hotspot", 116),
        ("temp3_input", 0, "memory", NONE),
        ("temp3_input", 150_000, "memory", NONE),
        ("temp1_crit", 1000, "slowdown", NONE),
        ("temp1_crit", 199_000, "slowdown", NONE),
        # The starred row of the table is the next source.
        ("freq1_input", 9_000_000_000, "clock", 1800),
        ("freq1_input", 1790, "clock", 1800),
        ("freq1_input", 65535 * 10**6 % 2**32, "clock", 1800),
        ("freq1_input", (2**32 - 1) * 10**4 % 2**32, "clock", 1800),
        ("freq1_input", 3_400_000_000, "clock", 3400),
        ("freq1_input", 0, "clock", 0),
        ("freq2_input", 0, "memory clock", 1249),
        ("freq2_input", 4_000_000_000, "memory clock", 1249),
        ("fan1_input", 20_000, "rpm", NONE),
        ("fan1_input", 3300, "rpm", 3300),
    ],
)
def test_one_figure_is_judged_and_spoils_no_other(radeon, gpus, file, value, name, expected):
    radeon.set_hwmon(**{file: value})
    (gpu,) = gpus()
    assert {key: take(gpu, key) for key in READINGS} == {**CLEAN, name: expected}


@pytest.mark.parametrize(
    "microwatts, expected",
    [(12_000, NONE), (230_000, NONE), (0, NONE), (2_000_000_000, NONE), (900_000, 900)],
)
def test_an_apu_has_no_cap_to_be_judged_by(machine, gpus, microwatts, expected):
    apu = machine.add_radeon(device=0x164E, vram=512 * MIB, pool=32 * GIB, gfx=100306)
    for path in [*apu.hwmon.glob("power1_*"), *apu.hwmon.glob("temp*_[ce]*")]:
        path.unlink()
    apu.set_hwmon(power1_input=microwatts)
    apu.set(gpu_busy_percent=0)
    (gpu,) = gpus()
    assert (take(gpu, "power"), take(gpu, "edge")) == (expected, 55)
    energy = code(n.nvmlDeviceGetTotalEnergyConsumption, gpu)
    assert energy == (n.NVML_ERROR_NOT_SUPPORTED if expected == NONE else 0)


def test_an_idle_laptop_card_can_read_no_power(radeon, gpus):
    radeon.set(gpu_busy_percent=0)
    radeon.set_hwmon(power1_average=0)
    assert take(gpus()[0], "power") == 0


def test_the_next_source_stands_in(radeon, gpus):
    radeon.set(gpu_busy_percent=655, gpu_metrics=table((1, 3), busy=74, power=237, edge=41))
    radeon.set_hwmon(power1_average=12_000, power1_input=160_000_000, temp1_input=150_000)
    (gpu,) = gpus()
    assert (take(gpu, "power"), take(gpu, "edge")) == (160_000, 41)
    assert n.nvmlDeviceGetUtilizationRates(gpu).gpu == 74
    radeon.set_hwmon(power1_input=None)
    assert take(gpu, "power") == 237_000
    radeon.set(gpu_metrics=table((1, 3), power=2370, edge=170, hotspot=60))
    assert (take(gpu, "power"), take(gpu, "edge")) == (NONE, NONE)


def test_limits_that_are_raised_meanwhile_are_followed(radeon, gpus):
    (gpu,) = gpus()
    radeon.set_hwmon(power1_average=800_000_000)
    assert take(gpu, "power") == NONE
    radeon.set_hwmon(power1_cap=800_000_000, power1_cap_max=900_000_000)
    assert take(gpu, "power") == 800_000


def test_a_wild_tachometer_is_not_full_speed(radeon, gpus):
    radeon.set_hwmon(pwm1=0, fan1_input=20_000)
    assert n.nvmlDeviceGetFanSpeed(gpus()[0]) == 0


@pytest.mark.parametrize(
    "bit, sensor, channel", [(36, "hotspot", 2), (35, "edge", 1), (34, "memory", 3)]
)
@pytest.mark.parametrize("degrees, reasons", [(82, 0), (99, 0x20)])
@pytest.mark.parametrize("in_table", [True, False])
def test_a_thermal_bit_counts_only_near_its_limit(
    radeon, gpus, bit, sensor, channel, degrees, reasons, in_table
):
    figures = {sensor: degrees} if in_table else {}
    radeon.set(gpu_metrics=table((1, 3), throttle=1 << bit, **figures))
    write(radeon.hwmon, {f"temp{channel}_crit": 100_000, f"temp{channel}_input": degrees * 1000})
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpus()[0]) == reasons


RDNA3 = (
    "OD_SCLK:\n0: 500Mhz\n1: 2735Mhz\nOD_MCLK:\n0: 97Mhz\n1: {}MHz\nOD_RANGE:\nSCLK: 500Mhz 5000Mhz"
)
RDNA4 = "OD_SCLK_OFFSET:\n200Mhz\nOD_RANGE:\nSCLK_OFFSET: -500Mhz 1000Mhz\nMCLK: 97Mhz 1500Mhz"


@pytest.mark.parametrize(
    "overdrive, graphics, memory",
    [
        (RDNA3.format(1250), 2735, 1249),
        (RDNA3.format(1350), 2735, 1350),
        ("OD_SCLK:\n0: 500Mhz\n1: 1500Mhz", 2219, 1249),
        (RDNA4, 2219, 1249),
        (None, 2219, 1249),
    ],
)
def test_the_highest_clock_is_overdrives_where_the_table_ends_early(
    radeon, gpus, overdrive, graphics, memory
):
    radeon.set(pp_dpm_sclk="0: 500Mhz\n1: 2650Mhz *\n2: 2219Mhz", pp_od_clk_voltage=overdrive)
    radeon.set_hwmon(freq1_input=2_650_000_000)
    (gpu,) = gpus()
    assert [n.nvmlDeviceGetMaxClockInfo(gpu, clock) for clock in (0, 2)] == [graphics, memory]
    assert take(gpu, "clock") == 2650


def test_kfds_placeholder_is_no_highest_clock(radeon, gpus):
    radeon.set(pp_dpm_sclk=None)
    path = radeon.kfd_node / "properties"
    path.write_text(path.read_text().replace("fcompute 2400", "fcompute 100"))
    (gpu,) = gpus()
    assert code(n.nvmlDeviceGetMaxClockInfo, gpu, 0) == n.NVML_ERROR_NOT_SUPPORTED
    assert take(gpu, "clock") == 1790
