"""Figures that come from counters, over more time than one call."""

import struct
import time

import pynvml as n

from testbed.machine import amdgpu_client
from testbed.run import code


def mi100_metrics(joules):
    """Version 1.3 of `gpu_metrics`, into which MI100's driver copies 32 bits of 2^-16 J."""
    table = bytearray(b"\xff" * 120)
    struct.pack_into("<HBB", table, 0, len(table), 1, 3)
    struct.pack_into("<Q", table, 24, (joules << 16) % 2**32)
    return bytes(table)


def test_an_mi100_counts_a_job_that_is_longer_than_its_counter(machine, gpus):
    card = machine.add_radeon(device=0x738C, gfx=90008)
    card.set(gpu_metrics=mi100_metrics(50_000))
    (gpu,) = gpus()
    start = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
    for joules in (110_000, 170_000, 230_000):
        card.set(gpu_metrics=mi100_metrics(joules))
        n.nvmlDeviceGetTotalEnergyConsumption(gpu)
    assert n.nvmlDeviceGetTotalEnergyConsumption(gpu) - start == 180_000 * 1000


def test_the_time_for_which_power_was_unreadable_adds_no_energy(radeon, gpus):
    radeon.set_hwmon(power1_average=300_000_000)
    (gpu,) = gpus()
    began = time.monotonic()
    start = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
    radeon.set_hwmon(power1_average="garbled")
    time.sleep(3)
    radeon.set_hwmon(power1_average=300_000_000)
    joules = (n.nvmlDeviceGetTotalEnergyConsumption(gpu) - start) / 1000
    assert joules <= 300 * (time.monotonic() - began - 3)


def test_sampling_the_encoder_leaves_the_load_of_each_process_alone(machine, radeon, gpus):
    machine.add_process(20, "obs", {4: amdgpu_client(radeon, 1, gfx=10**9, enc=10**9)})
    (gpu,) = gpus()
    n.nvmlDeviceGetSamples(gpu, n.NVML_ENC_UTILIZATION_SAMPLES, 0)
    assert code(n.nvmlDeviceGetProcessUtilization, gpu, 0) == n.NVML_ERROR_NOT_FOUND
    machine.add_process(20, "obs", {4: amdgpu_client(radeon, 1, gfx=15 * 10**8, enc=10**9)})
    time.sleep(1)
    (sample,) = n.nvmlDeviceGetProcessUtilization(gpu, 0)
    assert sample.pid == 20 and 0 < sample.smUtil <= 50
