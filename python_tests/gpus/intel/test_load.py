"""Load as any user can read it, on each kernel's files. test_pmu.py has the perf counters."""

import ctypes as c
import shutil
import time

import pynvml as n
import pytest

from testbed import GIB
from testbed.machine import write
from testbed.run import code
from testbed.vendors import add_intel

UNSUPPORTED = n.NVML_ERROR_NOT_SUPPORTED


def load(gpu):
    return n.nvmlDeviceGetUtilizationRates(gpu).gpu


def video(gpu):
    return n.nvmlDeviceGetDecoderUtilization(gpu)[0]


def shares_of(gpu):
    """Unlike pynvml it asks only once, so a slow machine cannot begin a new window meanwhile."""
    samples, count = (n.c_nvmlProcessUtilizationSample_t * 4)(), c.c_uint(4)
    call = n._nvmlGetFunctionPointer("nvmlDeviceGetProcessUtilization")
    result = call(gpu, samples, c.byref(count), c.c_ulonglong(0))
    assert result in (n.NVML_SUCCESS, n.NVML_ERROR_NOT_FOUND)
    return [] if result else [it.smUtil for it in samples[: count.value]]


@pytest.mark.parametrize(
    ("engines", "idle_milliseconds", "expected"),
    [
        ({"render": 50}, 0, (5, 0)),
        ({"video": 400}, 0, (0, 40)),
        ({"render": 120}, 2, (12, 0)),
        # The builder gives four compute engines and two for video.
        ({"compute": 1000}, 0, (100, 0)),
        ({"compute": 4000}, 0, (100, 0)),
        ({"video": 1000}, 0, (0, 100)),
    ],
)
def test_work_that_we_can_see_explains_a_raised_clock_and_the_time_awake(
    machine, gpus, engines, idle_milliseconds, expected
):
    arc = add_intel(machine, "xe")
    arc.add_client(50, elapsed=5000)
    [gpu] = gpus()
    assert (load(gpu), video(gpu), shares_of(gpu)) == (0, 0, [])
    time.sleep(0.11)
    arc.set_clock(2400)
    arc.add_client(50, elapsed=6000, **engines)
    arc.set_idle_time(5000 + idle_milliseconds)
    assert (video if "video" in engines else load)(gpu) == max(expected)
    assert (load if "video" in engines else video)(gpu) == 0
    assert shares_of(gpu) == [expected[0]]


def test_i915_counts_nanoseconds(machine, gpus):
    arc = add_intel(machine, "i915")
    arc.add_client(50)
    [gpu] = gpus()
    start = time.monotonic()
    assert load(gpu) == 0
    time.sleep(0.5)
    arc.add_client(50, compute=200_000_000)
    assert 20 / (time.monotonic() - start + 1) < load(gpu) <= 40


@pytest.mark.parametrize(("megahertz", "expected"), [(2400, 100), (1200, 100), (600, 0), (0, 0)])
@pytest.mark.parametrize("has_client", [False, True])
def test_work_that_we_cannot_see_holds_the_clock_up(arc, gpus, has_client, megahertz, expected):
    if has_client:
        arc.add_client(50, render=5, elapsed=1000)
    arc.set_clock(megahertz)
    [gpu] = gpus()
    assert (load(gpu), video(gpu), shares_of(gpu)) == (expected, 0, [])


def test_a_containers_light_work_does_not_hide_its_neighbours(machine, gpus):
    (machine.root / "proc/self/ns").mkdir(parents=True)
    (machine.root / "proc/self/ns/pid").symlink_to("pid:[4026532999]")
    arc = add_intel(machine, "xe")
    arc.set_clock(2400)
    arc.add_client(50, elapsed=1000)
    [gpu] = gpus()
    load(gpu)
    time.sleep(0.11)
    arc.add_client(50, elapsed=2000, render=30)
    assert load(gpu) == 100


def test_video_that_we_cannot_see_on_a_gt_of_its_own(machine, gpus, driver):
    igpu = add_intel(machine, driver, 0x7D55, slot=False)
    igpu.add_gt(tile=0, highest=1300).set_clock(1200)
    [gpu] = gpus()
    assert (load(gpu), video(gpu)) == (0, 100)


def test_there_is_no_jpeg_load(arc, gpus):
    arc.add_client(50, video=5)
    assert code(n.nvmlDeviceGetJpgUtilization, gpus()[0]) == UNSUPPORTED


def test_processes_add_up_to_no_more_than_the_gpu(machine, gpus):
    arc = add_intel(machine, "xe")
    for pid in (50, 51):
        arc.add_client(pid, elapsed=1000, compute=1)
    [gpu] = gpus()
    shares_of(gpu)
    time.sleep(0.11)
    arc.add_client(50, elapsed=2000, compute=901)
    arc.add_client(51, elapsed=2000, compute=601)
    assert shares_of(gpu) == [60, 40]


@pytest.mark.parametrize(
    ("engines", "kinds"),
    [
        ({"render": 29821070, "compute": 571}, [0, 1]),
        ({"render": 29821070, "compute": 29821070}, [1, 1]),
        ({"compute": 571}, [1, 0]),
    ],
)
def test_a_trace_of_compute_time_makes_no_compute_process(arc, gpus, engines, kinds):
    arc.add_client(50, **engines)
    [gpu] = gpus()
    lists = n.nvmlDeviceGetComputeRunningProcesses, n.nvmlDeviceGetGraphicsRunningProcesses
    assert [len(ask(gpu)) for ask in lists] == kinds


LINUX_5_15 = []
LINUX_6_1_WITH_GUC = ["drm-driver:\ti915", "drm-pdev:\t0000:00:02.0", "drm-client-id:\t7"]


@pytest.mark.parametrize("fdinfo", [LINUX_5_15, LINUX_6_1_WITH_GUC])
def test_a_kernel_that_counts_nothing_for_its_clients(machine, gpus, fdinfo):
    igpu = add_intel(machine, "i915", 0x46A6, slot=False)
    # Before 5.19 there is no folder for each GT.
    card = igpu.card.dir / "drm" / igpu.card.card
    shutil.rmtree(card / "gt")
    write(card, {"gt_act_freq_mhz": 1300, "gt_RP0_freq_mhz": 1400, "power/rc6_residency_ms": 5000})
    igpu.add_descriptor(50, *fdinfo)
    [gpu] = gpus()
    [process] = n.nvmlDeviceGetGraphicsRunningProcesses(gpu)
    assert (process.pid, process.usedGpuMemory) == (50, None)
    assert (n.nvmlDeviceGetClockInfo(gpu, 0), n.nvmlDeviceGetMaxClockInfo(gpu, 0)) == (1300, 1400)
    assert load(gpu) == 100
    time.sleep(0.11)
    write(card, {"power/rc6_residency_ms": 650_000})
    assert load(gpu) == 0


def test_a_host_lists_one_gpu_with_the_processes_of_its_virtual_functions(machine, gpus, driver):
    card = add_intel(machine, driver, 0xE223)
    functions = [card.add_virtual_function(number) for number in range(1, 8)]
    functions[6].add_client(50, device=GIB, compute=5)
    [gpu] = gpus()
    assert n.nvmlDeviceGetMemoryInfo(gpu).total == 32 * GIB
    [process] = n.nvmlDeviceGetComputeRunningProcesses(gpu)
    assert (process.pid, process.usedGpuMemory) == (50, GIB)


@pytest.mark.parametrize("place", ["container", "guest"])
def test_a_virtual_function_alone_is_not_the_whole_card(machine, gpus, place):
    card = add_intel(machine, "xe", 0xE223)
    function = card.add_virtual_function(1)
    write(machine.root / "dev/dri", {card.card.card: None, card.node.name: None})
    if place == "guest":
        (function.card.dir / "physfn").unlink()
    # xe_drm_client.c gives a virtual function's clients no cycles.
    function.add_descriptor(50, "drm-client-id:\t7", "drm-resident-vram0:\t4 MiB")
    [gpu] = gpus()
    assert n.nvmlDeviceGetPciInfo(gpu).busId.endswith("00.1")
    assert code(n.nvmlDeviceGetMemoryInfo, gpu) == UNSUPPORTED
    assert code(n.nvmlDeviceGetUtilizationRates, gpu) == UNSUPPORTED
    assert n.nvmlDeviceGetGraphicsRunningProcesses(gpu)[0].usedGpuMemory == 4 << 20
