"""Load where the driver has no figure for it: shared virtual functions, and Linux 5.15's processes."""

import shutil
import time

import pynvml as n
import pytest

from testbed import GIB
from testbed.machine import amdgpu_client, write
from testbed.run import code
from testbed.tool import doctor


def add_shared_function(machine, **model):
    """In multi-VF mode the driver makes no file of power management, and no hwmon folder."""
    card = machine.add_radeon(**model)
    shutil.rmtree(card.hwmon.parent)
    card.set(gpu_busy_percent=None, mem_busy_percent=None, pp_dpm_sclk=None, pp_dpm_mclk=None)
    return card


def load(gpu):
    return n.nvmlDeviceGetUtilizationRates(gpu).gpu


def test_a_shared_functions_load_is_its_processes(machine, gpus):
    card = add_shared_function(machine, device=0x7461, gfx=110001)

    def run_for(game, shader):
        machine.add_process(20, "game", {4: amdgpu_client(card, 1, gfx=game)})
        machine.add_process(21, "shader", {4: amdgpu_client(card, 2, compute=shader)})

    run_for(10**9, 10**9)
    (gpu,) = gpus()
    earliest = time.monotonic()
    assert load(gpu) == 0
    latest = time.monotonic()
    run_for(13 * 10**8, 12 * 10**8)
    time.sleep(1)
    shortest = time.monotonic() - latest
    busy = load(gpu)
    assert 50 / (time.monotonic() - earliest) - 2 <= busy <= 50 / shortest + 2
    (report,) = doctor()["gpus"]
    assert "the sum of the processes" in report["caveats"][0]


def test_hips_work_counts_on_an_instincts_function(machine, gpus):
    card = add_shared_function(machine, device=0x74B5, gfx=90402)
    machine.add_compute_process(30, "train", card, GIB)
    write(machine.kfd, {f"proc/30/stats_{card.gpu_id}/cu_occupancy": 72})
    assert load(gpus()[0]) == 75


def early_client(pasid, rings):
    """fdinfo as Linux 5.14 to 5.18 write it."""
    return "/dev/dri/renderD128", f"pos:\t0\npasid:\t{pasid}\nvram mem:\t307200 kB\n{rings}"


@pytest.mark.parametrize("is_shared", [False, True])
def test_linux_5_15_gives_shares_and_no_times(machine, gpus, is_shared):
    add_shared_function(machine) if is_shared else machine.add_radeon()
    machine.add_process(20, "game", {4: early_client(32771, "gfx0:\t41.20%\ncompute1:\t9.5%")})
    machine.add_process(21, "video", {4: early_client(32772, "dec0:\t12.0%\nenc_10:\t3.99%")})
    machine.add_process(22, "idle", {4: early_client(32773, "")})
    (gpu,) = gpus()
    shares = [
        (s.pid, s.smUtil, s.encUtil, s.decUtil) for s in n.nvmlDeviceGetProcessUtilization(gpu, 0)
    ]
    assert shares == [(20, 50, 0, 0), (21, 0, 3, 12)]
    assert n.nvmlDeviceGetDecoderUtilization(gpu)[0] == 12
    assert load(gpu) == (50 if is_shared else 37)


def test_a_card_that_only_lacks_the_file_has_no_load(radeon, gpus):
    radeon.set(gpu_busy_percent=None)
    assert code(load, gpus()[0]) == n.NVML_ERROR_NOT_SUPPORTED
