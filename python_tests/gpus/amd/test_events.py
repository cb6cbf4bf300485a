"""Event sets. No AMD GPU has events, so they stay empty."""

import ctypes
import os
import threading
import time

import pynvml as n

from testbed import abuse
from testbed.child import in_child
from testbed.run import code, run

XID = n.nvmlEventTypeXidCriticalError


def test_a_set_is_empty_and_sleeps(radeon, gpus):
    (gpu,) = gpus()
    events = n.nvmlEventSetCreate()
    assert n.nvmlDeviceGetSupportedEventTypes(gpu) == 0
    assert code(n.nvmlDeviceRegisterEvents, gpu, XID, events) == n.NVML_ERROR_NOT_SUPPORTED
    n.nvmlDeviceRegisterEvents(gpu, 0, events)
    wall, cpu = time.monotonic(), time.thread_time()
    assert code(n.nvmlEventSetWait_v2, events, 350) == n.NVML_ERROR_TIMEOUT
    assert time.monotonic() - wall >= 0.35
    assert time.thread_time() - cpu < 0.1
    n.nvmlEventSetFree(events)


def test_no_function_opens_kfd(machine, tmp_path):
    """Linux kills a process that has opened it when any card is unbound."""
    every_function = abuse.build(machine, tmp_path)
    node = machine.root / "dev/kfd"
    node.unlink(missing_ok=True)
    node.symlink_to("/dev/null")
    trace = [
        "strace",
        "-f",
        "-qq",
        "-e",
        "trace=open,openat",
        "-o",
        tmp_path / "opened",
    ]
    run(*trace, every_function)
    opened = (tmp_path / "opened").read_text()
    assert "gpu_busy_percent" in opened and "dev/kfd" not in opened

    def program():
        n.nvmlInit()
        gpu = n.nvmlDeviceGetHandleByIndex(0)
        refusal = code(n.nvmlDeviceRegisterEvents, gpu, XID, n.nvmlEventSetCreate())
        return n.nvmlDeviceGetSupportedEventTypes(gpu), refusal

    assert in_child(program, trace) == (0, n.NVML_ERROR_NOT_SUPPORTED)
    assert "dev/kfd" not in (tmp_path / "opened").read_text()


def test_the_third_wait(radeon, gpus, lib):
    gpus()
    events, params = n.nvmlEventSetCreate(), n.c_nvmlEventSetWait_v3_t(timeoutMs=120)
    start = time.monotonic()
    assert lib.nvmlEventSetWait_v3(events, ctypes.byref(params)) == n.NVML_ERROR_TIMEOUT
    assert time.monotonic() - start >= 0.12
    assert lib.nvmlEventSetWait_v3(events, None) == n.NVML_ERROR_INVALID_ARGUMENT


def test_bad_and_freed_handles_are_refused(radeon, gpus, lib):
    (gpu,) = gpus()
    freed = n.nvmlEventSetCreate()
    n.nvmlEventSetFree(freed)
    live, data = n.nvmlEventSetCreate(), ctypes.byref(n.c_nvmlEventData_t())
    for handle in [freed, gpu, *map(ctypes.c_void_p, (0, 1, 0xDEAD_BEEF, 2**64 - 1))]:
        assert lib.nvmlEventSetWait_v2(handle, data, 0) == n.NVML_ERROR_INVALID_ARGUMENT
        assert code(n.nvmlDeviceRegisterEvents, gpu, 0, handle) == n.NVML_ERROR_INVALID_ARGUMENT
        assert lib.nvmlEventSetFree(handle) == n.NVML_ERROR_INVALID_ARGUMENT
    assert lib.nvmlEventSetCreate(None) == n.NVML_ERROR_INVALID_ARGUMENT
    assert lib.nvmlEventSetWait(live, None, 0) == n.NVML_ERROR_INVALID_ARGUMENT
    n.nvmlShutdown()
    assert lib.nvmlEventSetWait(live, data, 0) == n.NVML_ERROR_UNINITIALIZED


def test_a_free_or_a_shutdown_ends_a_wait(radeon, gpus):
    gpus()
    for action, expected in [
        (n.nvmlEventSetFree, n.NVML_ERROR_INVALID_ARGUMENT),
        (lambda _: n.nvmlShutdown(), n.NVML_ERROR_UNINITIALIZED),
    ]:
        events = n.nvmlEventSetCreate()
        threading.Timer(0.1, action, [events]).start()
        assert code(n.nvmlEventSetWait_v2, events, 0xFFFFFFFF) == expected


def test_a_forked_child_makes_its_own_sets(radeon):
    def program():
        n.nvmlInit()
        parents = n.nvmlEventSetCreate()
        if os.fork() == 0:
            codes = [code(n.nvmlEventSetWait_v2, it, 0) for it in (parents, n.nvmlEventSetCreate())]
            os._exit(codes != [n.NVML_ERROR_INVALID_ARGUMENT, n.NVML_ERROR_TIMEOUT])
        assert os.wait()[1] == 0
        assert code(n.nvmlEventSetWait_v2, parents, 0) == n.NVML_ERROR_TIMEOUT

    in_child(program)
