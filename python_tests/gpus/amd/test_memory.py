"""Which memory is the GPU's, and how much of it is in use."""

import pynvml as n
import pytest

from testbed import GIB, MIB
from testbed.machine import amdgpu_client, write
from testbed.run import code


@pytest.mark.parametrize("gtt_total", [124 * GIB, 60 * GIB])
def test_an_apu_has_hips_pool_and_no_more_free_than_the_system(machine, gpus, gtt_total):
    apu = machine.add_radeon(vram=512 * MIB, pool=124 * GIB)
    apu.set(mem_info_gtt_total=gtt_total, mem_info_gtt_used=24 * GIB)
    machine.set_memory(total=128 * GIB, available=70 * GIB)
    (gpu,) = gpus()
    old, new = n.nvmlDeviceGetMemoryInfo(gpu), n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2)
    assert (old.total, old.free, old.used) == (124 * GIB, 70 * GIB, 54 * GIB)
    assert (new.total, new.free, new.used, new.reserved) == (
        124 * GIB,
        70 * GIB,
        24 * GIB,
        30 * GIB,
    )


def test_an_mi300a_has_no_vram_files(machine, gpus):
    apu = machine.add_radeon(pool=32 * GIB, gfx=90402)
    apu.set(mem_info_vram_total=None, mem_info_vram_used=None)
    machine.add_compute_process(70, "train", apu, 5 * GIB)
    memory = n.nvmlDeviceGetMemoryInfo(gpus()[0])
    assert (memory.total, memory.used) == (32 * GIB, 5 * GIB)


def total_and_used(gpu):
    memory = n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2)
    return memory.total, memory.used


@pytest.mark.parametrize("partitions", [1, 3])
def test_an_mi300as_vram_files_read_0_on_linux_6_12(machine, gpus, partitions):
    apu = machine.add_radeon(device=0x74A0, pool=42 * GIB, gfx=90402)
    for index in range(1, partitions):
        machine.add_kfd_node(apu, 42 * GIB, gfx=90402, partition=index)
    apu.set(mem_info_vram_total=0, mem_info_vram_used=0)
    machine.add_compute_process(70, "train", apu, 40 * GIB)
    expected = [(42 * GIB, 40 * GIB)] + [(42 * GIB, 0)] * (partitions - 1)
    assert [total_and_used(gpu) for gpu in gpus()] == expected


def test_one_wrapped_count_does_not_spoil_the_sum(machine, gpus):
    apu = machine.add_radeon(device=0x74A0, pool=42 * GIB, gfx=90402)
    apu.set(mem_info_vram_total=0, mem_info_vram_used=0)
    machine.add_compute_process(70, "train", apu, 5 * GIB)
    descriptors = {3: ("/dev/kfd", "pos:\t0"), 5: amdgpu_client(apu, 1, gtt=2 * GIB)}
    machine.add_process(71, "serve", descriptors)
    write(machine.kfd, {f"proc/71/vram_{apu.gpu_id}": 2**64 - 65536})
    assert total_and_used(gpus()[0]) == (42 * GIB, 7 * GIB)


@pytest.mark.parametrize(
    "gfx, pool, used",
    [
        (110501, int(31.2 * GIB), 20 * GIB),
        (110501, 32 * GIB - 4096, 20 * GIB),
        (110501, 32 * GIB, 150 * MIB),
        (130100, int(31.2 * GIB), 20 * GIB),  # An APU that is newer than we are.
        (90402, int(31.2 * GIB), 150 * MIB),
    ],
)
def test_a_pool_that_is_nearly_the_size_of_the_carve_out(machine, gpus, gfx, pool, used):
    card = machine.add_radeon(vram=32 * GIB, pool=pool, gfx=gfx)
    card.set(mem_info_vram_used=150 * MIB, mem_info_gtt_total=56 * GIB, mem_info_gtt_used=20 * GIB)
    assert total_and_used(gpus()[0]) == (pool, used)


def test_more_in_use_than_gtt_holds(machine, gpus):
    apu = machine.add_radeon(vram=512 * MIB, pool=32 * GIB, gfx=110003)
    apu.set(mem_info_gtt_used=900 * GIB)
    assert code(n.nvmlDeviceGetMemoryInfo, gpus()[0]) == n.NVML_ERROR_NOT_SUPPORTED
