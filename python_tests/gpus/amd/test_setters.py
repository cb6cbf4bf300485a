"""Power limit, fan and locked clocks, on fixed files. tests/simulation has whole sequences."""

import fcntl
import re
import subprocess

import pynvml as n
import pytest

from testbed.machine import write
from testbed.run import code, python, run_unchecked
from testbed.smi import PROGRAM, attempt, smi

INVALID = n.NVML_ERROR_INVALID_ARGUMENT
FAILED = n.NVML_ERROR_UNKNOWN
AUTOMATIC = n.NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW
MODE = "power_dpm_force_performance_level"
CLOCK_FILES = [MODE, "pp_od_clk_voltage", "pp_dpm_sclk", "pp_dpm_mclk"]
OVERDRIVE = "OD_SCLK:\n0: 500Mhz\n1: 2300Mhz\nOD_MCLK:\n1: 1250MHz\nOD_RANGE:\nSCLK: 400Mhz 3000Mhz"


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
        [*points, "zero_rpm_enable 0", "curve c"],
    )


def test_a_curve_that_fails_half_way_is_undone(rdna3, tmp_path):
    call = "nvmlDeviceSetFanSpeed_v2(gpu, 0, 60)"
    result, written = fan_writes(rdna3, tmp_path, call, "error=EINVAL:when=3")
    assert (result, written[3:]) == (FAILED, ["curve r", "zero_rpm_enable 1", "curve c"])


@pytest.mark.parametrize(
    "speeds, policy", [([20, 30, 50, 70, 90], AUTOMATIC), ([60] * 5, n.NVML_FAN_POLICY_MANUAL)]
)
def test_the_owners_curve_is_left_alone(rdna3, tmp_path, gpus, speeds, policy):
    points = zip(range(30, 80, 10), speeds, strict=True)
    write(rdna3.dir, {"gpu_od/fan_ctrl/fan_curve": curve(*points)})
    (gpu,) = gpus()
    assert n.nvmlDeviceGetFanControlPolicy_v2(gpu, 0) == policy
    assert n.nvmlDeviceGetMinMaxFanSpeed(gpu) == [15, 100]
    for call in ["SetDefaultFanSpeed_v2(gpu, 0)", f"SetFanControlPolicy(gpu, 0, {policy})"]:
        assert fan_writes(rdna3, tmp_path, f"nvmlDevice{call}") == (0, [])


def test_a_fan_that_the_owner_holds_is_not_called_automatic(radeon, gpus):
    radeon.set_hwmon(pwm1_enable=1)
    assert code(n.nvmlDeviceSetFanControlPolicy, gpus()[0], 0, AUTOMATIC) == n.NVML_ERROR_IN_USE
    assert held(radeon.hwmon, "pwm1_enable", "pwm1") == ["1", "102"]


def test_a_sleeping_cards_fan_is_not_under_manual_control(radeon, gpus):
    radeon.set_hwmon(pwm1_enable=1)
    (gpu,) = gpus()
    assert n.nvmlDeviceGetFanControlPolicy_v2(gpu, 0) == n.NVML_FAN_POLICY_MANUAL
    radeon.suspend()
    assert n.nvmlDeviceGetFanControlPolicy_v2(gpu, 0) == AUTOMATIC


@pytest.mark.parametrize(
    "errno, status", [("EIO", 255), ("ETIME", 255), ("EINVAL", 255), ("EOPNOTSUPP", 0)]
)
def test_a_failed_write_is_an_error(radeon, tmp_path, errno, status):
    tracer = ["strace", "-o", tmp_path / "trace", f"-P{radeon.hwmon / 'power1_cap'}"]
    result = run_unchecked(*tracer, f"-einject=write:error={errno}", PROGRAM, "-pl", 250)
    assert (result.returncode, "All done" in result.stdout) == (status, status == 0)


@pytest.mark.parametrize("level", ["manual", "profile_peak", "low"])
def test_a_reset_without_a_note_writes_nothing(radeon, level):
    radeon.set(pp_od_clk_voltage=OVERDRIVE, **{MODE: level})
    before = held(radeon.dir, *CLOCK_FILES)
    assert smi("-rgc") == smi("-rmc") == "All done.\n"
    assert held(radeon.dir, *CLOCK_FILES) == before


@pytest.mark.parametrize("level", ["manual", "low", "profile_standard", "perf_determinism"])
def test_levels_that_could_not_be_put_back_are_not_replaced(radeon, level):
    radeon.set(**{MODE: level})
    result = attempt("-lmc", "456,456")
    assert result.returncode == 255 and "level to auto first" in result.stdout
    assert held(radeon.dir, MODE) == [level]


def test_a_lock_stays_below_the_owners_ceiling(radeon):
    radeon.set(pp_od_clk_voltage=OVERDRIVE)
    refused = attempt("-lgc", "2400,2500")
    assert refused.returncode == INVALID and "between 400 and 2300 MHz" in refused.stdout
    assert "(gpuClkMin 1000, gpuClkMax 2300)" in smi("-lgc", "1000,9999")


@pytest.fixture
def note(machine, radeon):
    """The note of a lock of the memory clock."""
    write(machine.root, {"proc/sys/kernel/random/boot_id": "first-boot"})
    smi("-lmc", "456,456")
    radeon.set(pp_dpm_mclk="0: 96Mhz\n1: 456Mhz *\n2: 772Mhz\n3: 1249Mhz")
    (path,) = (machine.root / "run/omnivml").glob("*first-boot*")
    return path


def test_a_note_lasts_until_the_reset(radeon, note):
    assert note.read_text().startswith("omnivml note 1\n")
    smi("-rmc")
    assert (held(radeon.dir, MODE), note.exists()) == (["auto"], False)


def test_a_note_of_another_boot_is_not_used(machine, radeon, note):
    write(machine.root, {"proc/sys/kernel/random/boot_id": "second-boot"})
    smi("-rmc")
    assert held(radeon.dir, MODE) == ["manual"]


@pytest.mark.parametrize("flaw", ["version", "shared folder", "linked folder", "linked note"])
def test_a_note_that_cannot_be_trusted_is_refused(radeon, note, tmp_path, flaw):
    if flaw == "version":
        note.write_text(note.read_text().replace("note 1", "note 2"))
    elif flaw == "shared folder":
        note.parent.chmod(0o777)
    else:
        path = note if flaw == "linked note" else note.parent
        path.symlink_to(path.rename(tmp_path / "elsewhere"))
    for change in [["-rmc"], ["-lmc", "96,96"]]:
        result = attempt(*change)
        assert result.returncode == 255 and "/run/omnivml" in result.stdout
    assert held(radeon.dir, MODE) == ["manual"]


def test_a_setter_waits_for_another(radeon, note):
    with next(note.parent.glob("*.lock")).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        tracer = ["strace", "-etrace=flock"]
        reset = subprocess.Popen([*tracer, PROGRAM, "-rmc"], stderr=subprocess.PIPE, text=True)
        assert "EAGAIN" in reset.stderr.readline()
        assert held(radeon.dir, MODE) == ["manual"]
    reset.communicate()
    assert (reset.returncode, held(radeon.dir, MODE)) == (0, ["auto"])
