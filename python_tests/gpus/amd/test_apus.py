"""What an APU's CPU does is not its GPU's."""

import time

import pynvml as n
import pytest

from testbed import GIB, MIB
from testbed.recorded import shared
from testbed.run import code
from testbed.smi import query
from testbed.strix_halo import add_strix_halo, gpu_metrics
from testbed.tool import doctor


@pytest.fixture
def apu(machine):
    return add_strix_halo(machine)


def milliwatts(gpu, scope):
    """The average and the instant field, each None if it is not supported."""
    fields = [(n.NVML_FI_DEV_POWER_AVERAGE, scope), (n.NVML_FI_DEV_POWER_INSTANT, scope)]
    values = n.nvmlDeviceGetFieldValues(gpu, fields)
    return [None if value.nvmlReturn else value.value.uiVal for value in values]


def test_the_gpus_power_is_its_own_and_the_sockets_the_modules(apu, gpus):
    (gpu,) = gpus()
    assert n.nvmlDeviceGetPowerUsage(gpu) == 1500
    assert milliwatts(gpu, n.NVML_POWER_SCOPE_GPU) == [1500, 1500]
    assert milliwatts(gpu, n.NVML_POWER_SCOPE_MODULE) == [95_000, 95_000]
    fields = "power.draw,power.draw.instant,module.power.draw.average,module.power.draw.instant"
    assert query(fields) == [["1.50", "1.50", "95.00", "95.00"]]
    assert doctor()["gpus"][0]["caveats"] == []


def test_a_card_is_no_module(radeon, gpus):
    assert milliwatts(gpus()[0], n.NVML_POWER_SCOPE_MODULE) == [None, None]


def test_a_bad_sample_never_turns_into_the_sockets_power(apu, gpus):
    (gpu,) = gpus()
    assert n.nvmlDeviceGetPowerUsage(gpu) == 1500
    apu.set(gpu_metrics=gpu_metrics(socket_power=95_000, gfx_power=900_000))
    time.sleep(0.05)
    assert code(n.nvmlDeviceGetPowerUsage, gpu) == n.NVML_ERROR_NOT_SUPPORTED


@pytest.mark.parametrize("socket, graphics", [(95_000, 2**32 - 1), (95_000, 300_000), (95, 2)])
def test_with_a_table_that_cannot_be_trusted_doctor_says_whose_power_it_is(
    apu, gpus, socket, graphics
):
    apu.set(gpu_metrics=gpu_metrics(socket_power=socket, gfx_power=graphics))
    assert n.nvmlDeviceGetPowerUsage(gpus()[0]) == 95_000
    assert "include the CPU's" in doctor()["gpus"][0]["caveats"][0]


@pytest.mark.parametrize(
    "sample, expected",
    [
        ("gpl/v3_0-aimax395.bin", 4193),
        ("gpl/v3_0-ai365.bin", 3053),
        ("v2_2-mangohud-apu.bin", 6161),
        # These measure no graphics rail, which leaves hwmon's figure.
        ("gpl/v2_2-5600g.bin", 95_000),
        ("gpl/v2_1-7840hs.bin", 95_000),
    ],
)
def test_real_tables(apu, gpus, sample, expected):
    apu.set(gpu_metrics=shared(f"samples/gpu_metrics/{sample}").read_bytes())
    assert n.nvmlDeviceGetPowerUsage(gpus()[0]) == expected


@pytest.mark.parametrize("counter, reason", [("thm_core", 0), ("thm_gfx", 0x20), ("thm_soc", 0x20)])
def test_a_hot_cpu_is_no_slowdown_of_the_gpu(apu, gpus, counter, reason):
    apu.set(gpu_busy_percent=50)
    (gpu,) = gpus()
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpu) == 0
    apu.set(gpu_metrics=gpu_metrics(**{counter: 40}))
    time.sleep(0.03)
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpu) == reason


def test_a_lock_leaves_the_chips_clocks(apu, gpus):
    apu.set(pp_dpm_sclk="0: 800Mhz *\n1: 1100Mhz\n2: 900Mhz")
    apu.set(pp_od_clk_voltage="OD_SCLK:\n0: 800Mhz\n1: 900Mhz\nOD_RANGE:\nSCLK: 600Mhz 2900Mhz")
    (gpu,) = gpus()
    assert n.nvmlDeviceGetMaxClockInfo(gpu, n.NVML_CLOCK_GRAPHICS) == 2900
    assert n.nvmlDeviceGetSupportedGraphicsClocks(gpu, 1000) == [2900, 600]


@pytest.mark.parametrize("gfx, label", [(110700, None), (110701, None), (130100, "vddnb")])
def test_new_apus_are_known(machine, gpus, gfx, label):
    """The pool is so near the carve-out's size that only the kind of chip tells which it is."""
    apu = machine.add_radeon(vram=32 * GIB, pool=32 * GIB - 4 * MIB, gfx=gfx)
    apu.set(mem_info_gtt_total=56 * GIB, mem_info_gtt_used=20 * GIB)
    apu.set_hwmon(in1_label=label)
    assert n.nvmlDeviceGetMemoryInfo(gpus()[0]).used == 20 * GIB
