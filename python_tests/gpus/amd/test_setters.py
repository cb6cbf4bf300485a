"""Power limit, fan and locked clocks. Writes that fail half-way are in abi/host/test_faults.py too."""

import re

import pynvml as n
import pytest

from testbed.machine import write
from testbed.run import code, python
from testbed.smi import attempt, smi

INVALID = n.NVML_ERROR_INVALID_ARGUMENT
MODE = "power_dpm_force_performance_level"


def held(folder, *names):
    return [(folder / name).read_text().strip() for name in names]


def test_the_power_limit_is_range_checked(radeon, gpus):
    (gpu,) = gpus()
    for milliwatts in (0, 199_999, 330_001, 2**32 - 1):
        assert code(n.nvmlDeviceSetPowerManagementLimit, gpu, milliwatts) == INVALID
    assert held(radeon.hwmon, "power1_cap") == ["290000000"]
    n.nvmlDeviceSetPowerManagementLimit(gpu, 250_000)
    assert held(radeon.hwmon, "power1_cap") == ["250000000"]
    n.nvmlDeviceSetPowerManagementLimit_v2(gpu, n.NVML_POWER_SCOPE_GPU, 330_000)
    assert n.nvmlDeviceGetPowerManagementLimit(gpu) == 330_000


def test_fan_speed_and_policy(radeon, gpus):
    (gpu,) = gpus()
    assert (
        code(n.nvmlDeviceSetFanSpeed_v2, gpu, 0, 101)
        == code(n.nvmlDeviceSetFanSpeed_v2, gpu, 1, 50)
        == INVALID
    )
    n.nvmlDeviceSetFanSpeed_v2(gpu, 0, 60)
    assert held(radeon.hwmon, "pwm1_enable", "pwm1") == ["1", "153"]
    assert n.nvmlDeviceGetFanControlPolicy_v2(gpu, 0) == n.NVML_FAN_POLICY_MANUAL
    n.nvmlDeviceSetDefaultFanSpeed_v2(gpu, 0)
    assert held(radeon.hwmon, "pwm1_enable") == ["2"]


def test_a_fan_that_cannot_be_set_stays_automatic(radeon, gpus):
    (gpu,) = gpus()
    (radeon.hwmon / "pwm1").unlink()
    (radeon.hwmon / "pwm1").symlink_to("/dev/full")
    assert code(n.nvmlDeviceSetFanSpeed_v2, gpu, 0, 60) != 0
    assert held(radeon.hwmon, "pwm1_enable") == ["2"]


@pytest.mark.parametrize("missing", ["power1_cap", "pwm1_enable"])
def test_a_setter_makes_no_file(radeon, gpus, missing):
    radeon.set_hwmon(**{missing: None})
    (gpu,) = gpus()
    results = [
        code(n.nvmlDeviceSetPowerManagementLimit, gpu, 250_000),
        code(n.nvmlDeviceSetFanControlPolicy, gpu, 0, 1),
    ]
    assert (sorted(results), (radeon.hwmon / missing).exists()) == (
        [0, n.NVML_ERROR_NOT_SUPPORTED],
        False,
    )


def test_locking_fixed_levels(radeon, gpus):
    (gpu,) = gpus()
    assert code(n.nvmlDeviceSetMemoryLockedClocks, gpu, 800, 700) == INVALID
    assert code(n.nvmlDeviceSetMemoryLockedClocks, gpu, 1300, 1400) == INVALID
    assert held(radeon.dir, "power_dpm_force_performance_level") == ["auto"]
    n.nvmlDeviceSetMemoryLockedClocks(gpu, 400, 800)
    assert held(radeon.dir, "power_dpm_force_performance_level", "pp_dpm_mclk") == ["manual", "1 2"]
    n.nvmlDeviceResetMemoryLockedClocks(gpu)
    assert held(radeon.dir, "power_dpm_force_performance_level") == ["auto"]


def test_half_of_a_two_level_clock_is_refused_with_its_levels(radeon):
    """Without overdrive, RDNA's driver takes only its two ends (`sienna_cichlid_ppt.c`)."""
    table = "0: 500Mhz\n1: 1800Mhz *\n2: 2500Mhz"
    refused = attempt("-lgc", "210,1800")
    assert refused.returncode == INVALID and "one of 500, 2500 MHz" in refused.stdout
    assert held(radeon.dir, MODE, "pp_dpm_sclk") == ["auto", table]
    assert "(gpuClkMin 500, gpuClkMax 2500)" in smi("-lgc", "210,3000")


def test_levels_are_counted_from_zero_whatever_their_labels(radeon, gpus):
    radeon.set(pp_dpm_sclk="S: 31Mhz *\n1: 500Mhz\n2: 2500Mhz")
    n.nvmlDeviceSetGpuLockedClocks(gpus()[0], 500, 500)
    assert held(radeon.dir, MODE, "pp_dpm_sclk") == ["manual", "0"]


def test_a_file_without_a_write_bit_is_not_supported_for_root(radeon):
    (radeon.hwmon / "power1_cap").chmod(0o444)
    script = """
        n.nvmlInit()
        try:
            n.nvmlDeviceSetPowerManagementLimit(n.nvmlDeviceGetHandleByIndex(0), 250_000)
        except n.NVMLError as error:
            print(error)
    """
    assert python(script, ["unshare", "--map-root-user"]).stdout == "Not Supported\n"
    assert held(radeon.hwmon, "power1_cap") == ["290000000"]


def curve(*points):
    """`fan_curve` as `smu_v13_0_0_ppt.c` prints it."""
    rows = "".join(f"{index}: {c}C {speed}%\n" for index, (c, speed) in enumerate(points))
    ranges = "FAN_CURVE(hotspot temp): 25C 100C\nFAN_CURVE(fan speed): 15% 100%"
    return f"OD_FAN_CURVE:\n{rows}OD_RANGE:\n{ranges}"


def fan_writes(card, tmp_path, call, fault=None):
    """The code of a call, and each write to the fan's files as the file's name and the text."""
    folder = card.dir / "gpu_od/fan_ctrl"
    tracer = ["strace", "-y", "-etrace=write", "-o", tmp_path / "trace"]
    tracer += [f"-P{file}" for file in [*folder.iterdir(), card.hwmon / "pwm1_enable"]]
    tracer += [f"-einject=write:{fault}"] if fault else []
    script = f"""
        n.nvmlInit()
        gpu = n.nvmlDeviceGetHandleByIndex(0)
        try:
            n.{call}
            print(0)
        except n.NVMLError as error:
            print(error.value)
    """
    result = int(python(script, tracer).stdout)
    written = re.findall(r'/fan_(\w+)>, "(.*)\\n"', (tmp_path / "trace").read_text())
    return result, [" ".join(write) for write in written]


@pytest.fixture
def rdna3(radeon):
    zero_rpm = "FAN_ZERO_RPM_ENABLE:\n1\nOD_RANGE:\nZERO_RPM_ENABLE: 0 1"
    files = {"fan_curve": curve(*[(0, 0)] * 5), "fan_zero_rpm_enable": zero_rpm}
    write(radeon.dir / "gpu_od/fan_ctrl", files)
    return radeon


def test_rdna3s_fan_is_held_by_a_flat_curve(rdna3, tmp_path):
    assert fan_writes(rdna3, tmp_path, "nvmlDeviceSetFanSpeed_v2(gpu, 0, 10)") == (INVALID, [])
    points = [f"curve {index} {c} 60" for index, c in enumerate([25, 43, 62, 81, 100])]
    assert fan_writes(rdna3, tmp_path, "nvmlDeviceSetFanSpeed_v2(gpu, 0, 60)") == (
        0,
        ["zero_rpm_enable 0", *points, "curve c"],
    )


def test_a_curve_that_fails_half_way_is_undone(rdna3, tmp_path):
    call = "nvmlDeviceSetFanSpeed_v2(gpu, 0, 60)"
    result, written = fan_writes(rdna3, tmp_path, call, "error=EINVAL:when=3")
    assert (result, written[3:]) == (INVALID, ["zero_rpm_enable 1", "curve r"])


def test_a_flat_curve_is_manual_control_until_it_is_reset(rdna3, tmp_path, gpus):
    (gpu,) = gpus()
    assert n.nvmlDeviceGetFanControlPolicy_v2(gpu, 0) == n.NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW
    assert n.nvmlDeviceGetMinMaxFanSpeed(gpu) == [15, 100]
    write(rdna3.dir, {"gpu_od/fan_ctrl/fan_curve": curve(*[(c, 60) for c in range(30, 80, 10)])})
    assert n.nvmlDeviceGetFanControlPolicy_v2(gpu, 0) == n.NVML_FAN_POLICY_MANUAL
    assert n.nvmlDeviceGetTargetFanSpeed(gpu, 0) == 60
    assert fan_writes(rdna3, tmp_path, "nvmlDeviceSetDefaultFanSpeed_v2(gpu, 0)") == (
        0,
        ["curve r", "zero_rpm_enable r"],
    )
