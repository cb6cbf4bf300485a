"""Load that the driver does not measure: each process's, video's and a shared virtual function's."""

import shutil
import time

import pynvml as n
import pytest

from testbed import GIB
from testbed.machine import amdgpu_client, write
from testbed.run import code
from testbed.smi import smi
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
    assert shares == [(20, 50 if is_shared else 37, 0, 0), (21, 0, 3, 12)]
    assert n.nvmlDeviceGetDecoderUtilization(gpu)[0] == 12
    assert load(gpu) == (50 if is_shared else 37)


def test_a_card_that_only_lacks_the_file_has_no_load(radeon, gpus):
    radeon.set(gpu_busy_percent=None)
    assert code(load, gpus()[0]) == n.NVML_ERROR_NOT_SUPPORTED


def shares(gpu):
    try:
        return {it.pid: it.smUtil for it in n.nvmlDeviceGetProcessUtilization(gpu, 0)}
    except n.NVMLError_NotFound:
        return {}


def add_jobs(machine, card, units):
    """HIP processes, and the compute units that each holds. None where the kernel has no such file."""
    for pid, held in units.items():
        machine.add_compute_process(pid, "train", card, GIB)
        write(machine.kfd, {f"proc/{pid}/stats_{card.gpu_id}/cu_occupancy": held})


@pytest.mark.parametrize(
    ("gfx", "busy", "units", "expected"),
    [
        (110000, 97, {30: None}, {30: 97}),
        (110000, 0, {30: None}, {}),
        (110000, 97, {30: None, 31: None}, {}),
        (110000, 96, {30: 10, 31: 30}, {30: 24, 31: 72}),
        (90010, 100, {30: 13}, {30: 100}),
        (90010, 100, {30: 13, 31: 0}, {30: 100}),
        (90010, 100, {30: 90, 31: 90, 32: 20}, {30: 45, 31: 45, 32: 10}),
    ],
)
def test_hips_processes_share_the_gpus_load(machine, gpus, gfx, busy, units, expected):
    card = machine.add_radeon(gfx=gfx)
    card.set(gpu_busy_percent=busy)
    add_jobs(machine, card, units)
    assert shares(gpus()[0]) == expected
    rows = [line.split() for line in smi("pmon", "-c", 1).splitlines()[2:]]
    assert {int(row[1]): row[3] for row in rows} == {
        pid: str(expected.get(pid, "-")) for pid in units
    }
    assert "derived" in doctor()["gpus"][0]["caveats"][0]


def test_hip_gets_only_the_load_that_timed_work_does_not_explain(machine, radeon, gpus):
    radeon.set(gpu_busy_percent=97)
    machine.add_process(20, "game", {4: early_client(32771, "gfx0:\t41.20%")})
    add_jobs(machine, radeon, {30: None})
    assert shares(gpus()[0]) == {20: 41, 30: 56}


@pytest.mark.parametrize(("hosts_pids", "expected"), [([31337], {7: 37}), ([31337, 31338], {})])
def test_a_containers_job_has_the_load_if_it_is_the_only_one(
    machine, radeon, gpus, hosts_pids, expected
):
    (machine.root / "proc/self/ns").mkdir(parents=True)
    (machine.root / "proc/self/ns/pid").symlink_to("pid:[4026532999]")
    descriptors = {3: ("/dev/kfd", "pos:\t0"), 5: amdgpu_client(radeon, 1, vram=GIB)}
    machine.add_process(7, "train", descriptors)
    write(machine.kfd, {f"proc/{pid}/vram_{radeon.gpu_id}": GIB for pid in hosts_pids})
    assert shares(gpus()[0]) == expected


def test_a_shared_function_is_not_idle_while_hips_work_cannot_be_told(machine, gpus):
    add_jobs(machine, add_shared_function(machine, device=0x7461, gfx=110001), {30: None})
    assert code(load, gpus()[0]) == n.NVML_ERROR_NOT_SUPPORTED


@pytest.mark.parametrize(
    ("gfx", "queue", "expected"),
    [
        (100300, "dec", [0, 60]),
        (100304, "dec", [None, 60]),
        (110000, "enc", [60, 60]),
        (120001, "enc", [60, 60]),
        (90402, "enc", [None, 60]),
    ],
)
def test_playing_a_video(machine, gpus, gfx, queue, expected):
    card = machine.add_radeon(gfx=gfx)
    card.set(vcn_busy_percent=60)
    machine.add_process(20, "mpv", {4: amdgpu_client(card, 1, **{queue: 5})})
    (gpu,) = gpus()
    n.nvmlDeviceGetDecoderUtilization(gpu), shares(gpu)
    machine.add_process(20, "mpv", {4: amdgpu_client(card, 1, **{queue: 10**12})})
    time.sleep(0.11)
    if expected[0] is None:
        assert code(n.nvmlDeviceGetEncoderUtilization, gpu) == n.NVML_ERROR_NOT_SUPPORTED
    else:
        assert n.nvmlDeviceGetEncoderUtilization(gpu)[0] == expected[0]
    assert n.nvmlDeviceGetDecoderUtilization(gpu)[0] == expected[1]
    (sample,) = n.nvmlDeviceGetProcessUtilization(gpu, 0)
    assert [sample.encUtil, sample.decUtil] == [expected[0] or 0, expected[1]]


def test_a_card_from_before_vcn_has_no_jpeg_engine(machine, gpus):
    machine.add_radeon(gfx=80003)
    assert code(n.nvmlDeviceGetJpgUtilization, gpus()[0]) == n.NVML_ERROR_NOT_SUPPORTED
