"""A Max 1550 whose second tile alone is at work, and the GPUs whose second GT is for video."""

import time

import pynvml as n
import pytest

from testbed import GIB
from testbed.machine import write
from testbed.run import code
from testbed.vendors import add_intel


def test_clock_and_throttling(machine, gpus, driver):
    second = add_intel(machine, driver, 0x0BD5).set_idle(1600).add_gt(tile=1, highest=1600)
    second.set_clock(1550)
    second.set_throttling("pl1")
    [gpu] = gpus()
    assert n.nvmlDeviceGetClockInfo(gpu, n.NVML_CLOCK_SM) == 1550
    assert n.nvmlDeviceGetCurrentClocksEventReasons(gpu) & n.nvmlClocksEventReasonSwPowerCap
    assert code(n.nvmlDeviceGetClockInfo, gpu, n.NVML_CLOCK_VIDEO) == n.NVML_ERROR_NOT_SUPPORTED


def test_load_and_memory(machine, gpus):
    first = add_intel(machine, "xe", 0x0BD5)
    first.add_gt(tile=1)

    def set_client(cycles):
        first.add_descriptor(
            50,
            "drm-client-id:\t173",
            "drm-resident-vram0:\t1024 MiB",
            "drm-resident-vram1:\t61440 MiB",
            f"drm-cycles-ccs:\t{cycles}",
            f"drm-total-cycles-ccs:\t{24339816184 + cycles}",
            "drm-engine-capacity-ccs:\t2",
        )

    set_client(0)
    [gpu] = gpus()
    n.nvmlDeviceGetUtilizationRates(gpu)
    time.sleep(0.11)
    set_client(2_000_000)
    first.set_idle_time(65_000)
    assert n.nvmlDeviceGetUtilizationRates(gpu).gpu == 100
    assert n.nvmlDeviceGetMemoryInfo(gpu).used == 61 * GIB


@pytest.mark.parametrize(("of_card", "joules"), [(None, 30), (45_000_000, 45)])
def test_energy_is_the_cards_else_both_tiles(machine, gpus, of_card, joules):
    card = add_intel(machine, "i915", 0x0BD5).card
    card.set_hwmon(energy1_input=of_card)
    for tile, microjoules in enumerate([10_000_000, 20_000_000]):
        write(
            card.dir / f"hwmon/hwmon{tile}",
            {"name": f"i915_gt{tile}", "energy1_input": microjoules},
        )
    assert n.nvmlDeviceGetTotalEnergyConsumption(gpus()[0]) == joules * 1000


def test_the_video_clock_is_not_the_cores(machine, gpus, driver):
    igpu = add_intel(machine, driver, 0x7D55, slot=False)
    igpu.set_clock(800)
    igpu.add_gt(tile=0, highest=1300).set_clock(1200)
    # intel_gt_sysfs_pm.c: the card's own file gives the fastest GT.
    write(igpu.card.dir / "drm" / igpu.card.card, {"gt_act_freq_mhz": 1200})
    [gpu] = gpus()
    assert n.nvmlDeviceGetClockInfo(gpu, n.NVML_CLOCK_SM) == 800
    assert n.nvmlDeviceGetClockInfo(gpu, n.NVML_CLOCK_VIDEO) == 1200
    assert n.nvmlDeviceGetMaxClockInfo(gpu, n.NVML_CLOCK_VIDEO) == 1300
