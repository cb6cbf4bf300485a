"""Event sets. Those that need KFD's stand-in run in a process of their own."""

import contextlib
import ctypes
import errno
import glob
import os
import shutil
import threading
import time
from pathlib import Path

import pynvml as n
import pytest

from testbed import kfd, rocm_smi
from testbed.child import in_child
from testbed.run import code

XID = n.nvmlEventTypeXidCriticalError
FAULT, THROTTLE, RESET = "kfd_fault", "kfd_throttle", "kfd_reset"


def happen(index, *kinds, task=b"train"):
    stand_in = ctypes.CDLL(None)
    for kind in kinds:
        stand_in[kind](40001 + index, task)


def variable(name):
    """One of the stand-in's."""
    return ctypes.c_int.in_dll(ctypes.CDLL(None), name)


def clients():
    """The kernel's clients that are open, in any thread's table."""
    found = set()
    for link in glob.glob("/proc/self/task/*/fd/*"):
        with contextlib.suppress(FileNotFoundError):
            if "kfd_smi_ev" in os.readlink(link):
                found.add(os.stat(link).st_ino)
    return len(found)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def watching(*gpus):
    events = n.nvmlEventSetCreate()
    for gpu in gpus:
        n.nvmlDeviceRegisterEvents(gpu, XID, events)
    return events


def drain(events):
    found = []
    while True:
        try:
            event = n.nvmlEventSetWait_v2(events, 0)
        except n.NVMLError_Timeout:
            return found
        assert (event.eventType, event.gpuInstanceId) == (XID, 0xFFFFFFFF)
        found.append((n.nvmlDeviceGetIndex(event.device), event.eventData))


@pytest.fixture(params=["auto", "never"])
def with_kfd(machine, tmp_path, monkeypatch, request):
    """Runs `program(gpus)` on two GPUs, with and without threads."""
    machine.add_radeon("0000:04:00.0")
    machine.add_radeon("0000:03:00.0")
    monkeypatch.setenv("OMNIVML_THREADS", request.param)
    preload = f"LD_PRELOAD={kfd.install(machine, tmp_path)}"

    def start():
        n.nvmlInit()
        return [n.nvmlDeviceGetHandleByIndex(index) for index in range(2)]

    def check(program):
        in_child(lambda: program(start()), ["env", preload])

    return check


def test_without_kfd_a_set_is_empty_and_sleeps(radeon, gpus):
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


def test_the_third_wait_names_the_gpu_by_uuid(with_kfd):

    def program(gpus):
        events = watching(*gpus)
        wait = ctypes.CDLL("libnvidia-ml.so.1").nvmlEventSetWait_v3
        params = n.c_nvmlEventSetWait_v3_t(timeoutMs=120, traceId=7, dataType=1)
        start = time.monotonic()
        assert wait(events, ctypes.byref(params)) == n.NVML_ERROR_TIMEOUT
        assert time.monotonic() - start >= 0.12
        assert wait(events, None) == n.NVML_ERROR_INVALID_ARGUMENT

        params.timeoutMs = 60_000
        threading.Timer(0.2, happen, (1, FAULT)).start()
        assert wait(events, ctypes.byref(params)) == 0
        given = {name: getattr(params, name) for name, _ in params._fields_}
        assert {name: value for name, value in given.items() if value} == {
            "timeoutMs": 60_000,
            "uuid": n.nvmlDeviceGetUUID(gpus[1]),
            "eventType": XID,
            "eventData": 31,
            "gpuInstanceId": 0xFFFFFFFF,
            "computeInstanceId": 0xFFFFFFFF,
        }

    with_kfd(program)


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


def test_faults_and_resets_arrive_as_xids(with_kfd):

    def program(gpus):
        assert n.nvmlDeviceGetSupportedEventTypes(gpus[0]) == XID
        events = watching()
        assert variable("kfd_opens").value == 0
        events = watching(*gpus)
        happen(0, FAULT, THROTTLE)
        happen(1, RESET)
        assert drain(events) == [(0, 31), (1, 43)]
        happen(0, FAULT, task=b"a\n3 1 reset")
        assert drain(events) == [(0, 31)]

    with_kfd(program)


def test_rocm_smi_is_not_loaded_unasked(with_kfd, tmp_path, monkeypatch):
    monkeypatch.setenv("ROCM_PATH", str(rocm_smi.install(tmp_path / "rocm")))

    def program(gpus):
        assert n.nvmlDeviceGetSupportedEventTypes(gpus[0]) == XID
        assert drain(watching(*gpus)) == []
        assert "librocm_smi" not in Path("/proc/self/maps").read_text()

    with_kfd(program)


def test_each_set_gets_its_own_gpus_events_from_when_it_asked(with_kfd):

    def program(gpus):
        early = watching(*gpus)
        happen(0, FAULT)
        late = watching(gpus[0], gpus[0])
        happen(0, RESET)
        happen(1, FAULT)
        assert drain(late) == [(0, 43)]
        assert drain(early) == [(0, 31), (0, 43), (1, 31)]

        each = clients() // 3
        n.nvmlEventSetFree(early)
        eventually(lambda: clients() == each > 0)
        n.nvmlEventSetFree(late)
        eventually(lambda: clients() == 0)

    with_kfd(program)


def test_a_refusal_registers_nothing_and_leaves_the_set_usable(with_kfd):

    def program(gpus):
        events = watching(gpus[1])

        def register(types):
            return code(n.nvmlDeviceRegisterEvents, gpus[0], types, events)

        assert register(XID | n.nvmlEventTypeClock) == n.NVML_ERROR_NOT_SUPPORTED
        variable("kfd_refusal").value = errno.EACCES
        assert register(XID) == n.NVML_ERROR_NO_PERMISSION
        happen(0, FAULT)
        happen(1, RESET)
        assert drain(events) == [(1, 43)]

    with_kfd(program)


def test_no_program_that_the_host_runs_gets_a_client(with_kfd):

    def program(gpus):
        watching(*gpus)
        assert clients() > 0
        assert os.system("! ls -l /proc/self/fd | grep kfd_smi_ev") == 0

    with_kfd(program)


@pytest.mark.parametrize("with_kfd", ["auto"], indirect=True)
def test_a_host_that_closes_all_descriptors_still_gets_events(with_kfd):

    def program(gpus):
        events = watching(gpus[0])
        os.closerange(3, 1024)
        own = [os.open("/dev/zero", os.O_RDONLY) for _ in range(8)]
        happen(0, RESET)
        assert drain(events) == [(0, 43)]
        n.nvmlShutdown()
        assert [os.read(file, 1) for file in own] == [bytes(1)] * 8

    with_kfd(program)


def test_an_event_a_free_or_a_shutdown_ends_a_wait(with_kfd):

    def program(gpus):
        for action, expected in [
            (lambda events: happen(0, RESET), 0),
            (n.nvmlEventSetFree, n.NVML_ERROR_INVALID_ARGUMENT),
            (lambda events: n.nvmlShutdown(), n.NVML_ERROR_UNINITIALIZED),
        ]:
            events = watching(gpus[0])
            threading.Timer(0.1, action, [events]).start()
            assert code(n.nvmlEventSetWait_v2, events, 0xFFFFFFFF) == expected

    with_kfd(program)


def test_a_flood_of_faults_does_not_lose_a_reset(with_kfd):

    def program(gpus):
        events = watching(gpus[0])
        happen(0, *[FAULT] * 1100, RESET)
        kept = 1024 // len("1 1092:train\n")
        assert drain(events) == [(0, 31)] * kept + [(0, 43)]

    with_kfd(program)


def test_the_old_wait_writes_only_the_old_record(with_kfd):

    def program(gpus):
        events, record = watching(gpus[0]), (ctypes.c_uint64 * 4)(0, 0, 0, 7)
        happen(0, FAULT)
        assert ctypes.CDLL("libnvidia-ml.so.1").nvmlEventSetWait(events, record, 0) == 0
        assert record[1:] == [XID, 31, 7]

    with_kfd(program)


def test_a_lost_gpu_ends_the_wait_as_lost(with_kfd):

    def program(gpus):
        events = watching(gpus[0])
        shutil.rmtree(
            Path(os.environ["OMNIVML_ROOT"], "sys/bus/pci/devices/0000:04:00.0").resolve()
        )
        assert code(n.nvmlEventSetWait_v2, events, 1) == n.NVML_ERROR_GPU_IS_LOST

    with_kfd(program)


def test_a_forked_child_makes_its_own_sets(with_kfd):

    def program(gpus):
        parents = watching(gpus[0])
        if os.fork() == 0:
            own = watching(gpus[1])
            happen(1, FAULT)
            is_refused = code(n.nvmlEventSetWait_v2, parents, 0) == n.NVML_ERROR_INVALID_ARGUMENT
            os._exit(0 if is_refused and drain(own) == [(1, 31)] else 1)
        assert os.wait()[1] == 0
        happen(0, RESET)
        assert drain(parents) == [(0, 43)]

    with_kfd(program)
