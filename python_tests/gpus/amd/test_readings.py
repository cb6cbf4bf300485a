"""Memory and sensors, from clean files and from odd ones."""

import os
import shutil

import pynvml as n
import pytest

from testbed import MIB
from testbed.machine import write
from testbed.run import code
from testbed.smi import query

NOT_SUPPORTED = n.NVML_ERROR_NOT_SUPPORTED

# Each reading, its value on the sample Radeon, and the files that it cannot do without.
READINGS = {
    "used": (lambda g: n.nvmlDeviceGetMemoryInfo(g).used, 300 * MIB, ["mem_info_vram_used"]),
    "bar1": (
        lambda g: n.nvmlDeviceGetBAR1MemoryInfo(g).bar1Free,
        240 * MIB,
        ["mem_info_vis_vram_used"],
    ),
    "busy": (lambda g: n.nvmlDeviceGetUtilizationRates(g).gpu, 37, ["gpu_busy_percent"]),
    "edge": (lambda g: n.nvmlDeviceGetTemperature(g, 0), 55, ["H/temp1_input"]),
    "hotspot": (lambda g: n.nvmlDeviceGetTemperatureV(g, 1), 67, ["H/temp2_input"]),
    "shutdown": (lambda g: n.nvmlDeviceGetTemperatureThreshold(g, 0), 105, ["H/temp1_emergency"]),
    "slowdown": (lambda g: n.nvmlDeviceGetTemperatureThreshold(g, 1), 100, ["H/temp1_crit"]),
    "memory limit": (lambda g: n.nvmlDeviceGetTemperatureThreshold(g, 2), 108, ["H/temp3_crit"]),
    "power": (n.nvmlDeviceGetPowerUsage, 150_000, ["H/power1_average"]),
    "cap": (n.nvmlDeviceGetEnforcedPowerLimit, 290_000, ["H/power1_cap"]),
    "default cap": (n.nvmlDeviceGetPowerManagementDefaultLimit, 300_000, ["H/power1_cap_default"]),
    "caps": (
        n.nvmlDeviceGetPowerManagementLimitConstraints,
        [200_000, 330_000],
        ["H/power1_cap_max"],
    ),
    "memory clock": (
        lambda g: n.nvmlDeviceGetClockInfo(g, 2),
        1249,
        ["H/freq2_input", "pp_dpm_mclk"],
    ),
    "fan": (n.nvmlDeviceGetFanSpeed, 40, ["H/pwm1", "H/fan1_input"]),
    "link": (n.nvmlDeviceGetCurrPcieLinkGeneration, 3, ["current_link_speed"]),
}


def path_of(card, name):
    return card.hwmon / name[2:] if name.startswith("H/") else card.dir / name


def read_all(gpu):
    return {
        name: (f"error {code(read, gpu)}" if code(read, gpu) else read(gpu))
        for name, (read, _, _) in READINGS.items()
    }


CLEAN = {name: value for name, (_, value, _) in READINGS.items()}
SPOILERS = {
    "gone": lambda path: None,
    "empty": lambda path: path.write_text(""),
    "newline": lambda path: path.write_text("\n"),
    "garbage": lambda path: path.write_bytes(b"\xff\xfe12 N/A"),
    "negative": lambda path: path.write_text("-256000\n"),
    "all ones": lambda path: path.write_text(f"{2**64 - 1}\n"),
    "huge": lambda path: path.write_text("9" * 10_000),
    "folder": lambda path: path.mkdir(),
    "fifo": os.mkfifo,
    "endless": lambda path: path.symlink_to("/dev/zero"),
    "EIO": lambda path: path.symlink_to("/proc/self/mem"),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_a_bad_file_spoils_only_its_own_reading_until_it_is_mended(machine, radeon, gpus, spoiler):
    machine.add_radeon("0000:04:00.0")
    gpu, other = gpus()
    assert read_all(gpu) == CLEAN
    for name, (_, _, files) in READINGS.items():
        saved = {path: path.read_bytes() for path in (path_of(radeon, file) for file in files)}
        for path in saved:
            path.unlink()
            SPOILERS[spoiler](path)
        assert (read_all(gpu), read_all(other)) == ({**CLEAN, name: "error 3"}, CLEAN)
        for path, content in saved.items():
            path.rmdir() if path.is_dir() else path.unlink(missing_ok=True)
            path.write_bytes(content)
    assert read_all(gpu) == CLEAN


def test_stray_bytes_read_as_the_clean_files(machine, radeon, gpus):
    for folder in (radeon.dir, radeon.hwmon, radeon.kfd_node):
        for path in filter(lambda path: path.is_file(), list(folder.iterdir())):
            text = path.read_bytes().replace(b"Mhz", b"MHz").replace(b"\n", b"\r\n")
            path.write_bytes((text[:1] + b"\0" + text[1:]).ljust(4096, b"\0"))
    (gpu,) = gpus()
    assert (n.nvmlDeviceGetName(gpu), read_all(gpu)) == ("AMD Radeon RX 7900 XTX", CLEAN)


def test_fixed_facts(radeon, gpus):
    (gpu,) = gpus()
    assert (n.nvmlDeviceGetNumGpuCores(gpu), n.nvmlDeviceGetMemoryBusWidth(gpu)) == (6144, 384)
    assert (n.nvmlDeviceGetVbiosVersion(gpu), n.nvmlDeviceGetIrqNum(gpu)) == ("113-SAMPLE-001", 90)
    assert n.nvmlDeviceGetUtilizationRates(gpu).memory == 12


@pytest.mark.parametrize(
    "table, now, highest, state",
    [
        ("S: 19Mhz *\n0: 615Mhz\n1: 800Mhz\n3: 1000Mhz", 19, 1000, 8),
        ("0: 500Mhz\n1: 0Mhz *\n2: 2210Mhz", 0, 2210, 8),
        ("0: 500Mhz\n1: 1500Mhz *\n2: 2500Mhz", 1500, 2500, 4),
        ("2: 400Mhz\n3: 1067Mhz\n   1066Mhz *", 1066, 1067, 0),
        ("S: 19Mhz *\n1: 500Mhz\n2: 2100Mhz", 19, 2100, 8),
        ("0: 500Mhz\n1: 2500Mhz *", 2500, 2500, 0),
    ],
)
def test_clocks_from_the_table_alone(radeon, gpus, table, now, highest, state):
    radeon.set(pp_dpm_sclk=table)
    radeon.set_hwmon(freq1_input=None)
    (gpu,) = gpus()
    assert (n.nvmlDeviceGetClockInfo(gpu, 1), n.nvmlDeviceGetMaxClockInfo(gpu, 0)) == (now, highest)
    assert n.nvmlDeviceGetPerformanceState(gpu) == state


def test_a_table_without_a_star_is_never_read_as_row_0(radeon, gpus):
    radeon.set(pp_dpm_mclk="0: 900Mhz\n1: 1300Mhz")
    radeon.set_hwmon(freq2_input=930_000_000)
    (gpu,) = gpus()
    assert (n.nvmlDeviceGetClockInfo(gpu, 2), n.nvmlDeviceGetMaxClockInfo(gpu, 2)) == (930, 1300)
    assert n.nvmlDeviceGetSupportedMemoryClocks(gpu) == [1300, 900]
    assert n.nvmlDeviceGetSupportedGraphicsClocks(gpu, 900) == [2500, 500]
    assert code(n.nvmlDeviceGetSupportedGraphicsClocks, gpu, 930) == n.NVML_ERROR_NOT_FOUND
    radeon.set_hwmon(freq2_input=None)
    assert code(n.nvmlDeviceGetClockInfo, gpu, 2) == NOT_SUPPORTED


def test_optional_files(radeon, gpus):
    radeon.set_hwmon(
        power1_average=None, power1_input=93_150_000, temp1_input=None, temp1_label=None, pwm1=0
    )
    (gpu,) = gpus()
    assert [n.nvmlDeviceGetPowerUsage(gpu), n.nvmlDeviceGetPowerUsage(gpu)] == [93_150] * 2
    assert (n.nvmlDeviceGetTemperature(gpu, 0), n.nvmlDeviceGetTemperatureThreshold(gpu, 1)) == (
        67,
        110,
    )
    assert n.nvmlDeviceGetFanSpeed(gpu) == 40


def test_below_zero_is_only_in_the_signed_call(radeon, gpus, lib):
    radeon.set_hwmon(temp1_input=-12_000)
    (gpu,) = gpus()
    assert n.nvmlDeviceGetTemperatureV(gpu, 0) == -12
    assert lib.nvmlDeviceGetTemperature(gpu, 0, n.byref(n.c_uint())) == NOT_SUPPORTED


def test_an_unplugged_gpu_is_lost_and_a_reloaded_one_is_followed(machine, radeon, gpus, tmp_path):
    machine.add_radeon("0000:04:00.0")
    gpu, other = gpus()
    assert read_all(gpu) == CLEAN
    shutil.move(radeon.dir, tmp_path / "unplugged")
    assert set(read_all(gpu).values()) == {f"error {n.NVML_ERROR_GPU_IS_LOST}"}
    assert read_all(other) == CLEAN

    shutil.move(tmp_path / "unplugged", radeon.dir)
    radeon.hwmon.rename(radeon.hwmon.with_name("hwmon17"))
    (radeon.dir / "drm/card0").rename(radeon.dir / "drm/card9")
    write(radeon.dir, {"drm/card9/card9-DP-1/status": "connected"})
    assert (read_all(gpu), n.nvmlDeviceGetDisplayActive(gpu)) == (CLEAN, 1)


def test_field_values_answer_each_for_itself(radeon, gpus):
    radeon.set_hwmon(power1_input=160_000_000)
    ids = [82, 185, 186, 187, 188, 189, 190, 91, 100_000, (186, n.NVML_POWER_SCOPE_MEMORY)]
    values = n.nvmlDeviceGetFieldValues(gpus()[0], ids)
    assert [value.nvmlReturn for value in values] == [0] * 8 + [NOT_SUPPORTED] * 2
    expected = [62, 150_000, 160_000, 200_000, 330_000, 300_000, 290_000, 0]
    assert [value.value.uiVal for value in values[:8]] == expected
    assert (values[8].fieldId, values[9].scopeId) == (100_000, n.NVML_POWER_SCOPE_MEMORY)


@pytest.mark.parametrize(
    "edge, hotspot, memory, margin", [(70, 109, 62, 1), (98, 99, 62, 2), (70, 80, 105, 3)]
)
def test_the_margin_is_to_the_nearest_limit(radeon, edge, hotspot, memory, margin):
    """The limits are 100, 110 and 108 degrees."""
    radeon.set_hwmon(temp1_input=edge * 1000, temp2_input=hotspot * 1000, temp3_input=memory * 1000)
    assert query("temperature.gpu.tlimit") == [[str(margin)]]


def test_the_zero_that_an_unreadable_eeprom_leaves_is_no_serial_number(radeon, gpus):
    radeon.set(serial_number="0")
    assert code(n.nvmlDeviceGetSerial, gpus()[0]) == NOT_SUPPORTED
