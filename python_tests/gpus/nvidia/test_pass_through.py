"""NVIDIA pass-through, against a stand-in compiled from NVIDIA's header.

A process keeps the first NVIDIA library that it loads, so each test runs in a new one. Expected
values are those of testbed/nvidia.c.
"""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pynvml as n
import pytest

from testbed import DIST, LIBRARY, REPO, nvidia
from testbed.machine import write
from testbed.nvidia import CARDS, RADEON, address, gpu, names, query, unversioned
from testbed.run import code, python, run, shared_object
from testbed.vendors import add_intel

LIST = """
n.nvmlInit()
print([n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(i)) for i in range(n.nvmlDeviceGetCount())])
"""


def test_every_export_is_forwarded_with_its_arguments(check, radeon):
    # Pointers and 64-bit numbers must keep their upper half.
    functions = {
        name: [64 if "*" in it or "long long" in it or "nvmlDevice_t" in it else 32 for it in each]
        for name, each in nvidia.functions().items()
        if not name.startswith(("nvmlInit", "nvmlShutdown"))
    }

    def program(ours, theirs):
        n.nvmlInit()
        theirs("spying").value = 555
        for name, widths in functions.items():
            sent = [(0x1234_5678_1000 + 8 * i) % 2**width for i, width in enumerate(widths)]
            assert getattr(ours, name)(*map(ctypes.c_uint64, sent)) == 555, name
            assert theirs("last_name", ctypes.c_char_p).value.decode() == name
            got = theirs("last_arguments", ctypes.c_uint64 * 6)
            assert [value % 2**width for value, width in zip(got, widths)] == sent, name

    check(program)


def test_only_nvidias_gpus_are_listed_by_default(check, radeon):

    def program(ours, theirs):
        n.nvmlInit()
        assert names() == CARDS
        assert (n.nvmlSystemGetDriverVersion(), n.nvmlSystemGetCudaDriverVersion()) == (
            "575.57.08",
            12090,
        )
        assert n.nvmlErrorString(77) == "A newer error"

    check(program)


def test_the_librarys_version_needs_no_init(check):

    def program(ours, theirs):
        text = ctypes.create_string_buffer(80)
        assert (ours.nvmlSystemGetNVMLVersion(text, 80), text.value) == (0, b"12.575.57.08")
        assert ours.nvmlDeviceGetCount_v2(text) == n.NVML_ERROR_UNINITIALIZED
        assert theirs("inits").value == 0

    check(program)


def test_one_list_holds_both_kinds(check, machine, radeon):
    for bus in ("09", "0a"):
        machine.add_card("nvidia", f"0000:{bus}:00.0", 0x10DE, 0x2704)

    def program(ours, theirs):
        n.nvmlInit()
        assert names() == [*CARDS, RADEON]
        assert [n.nvmlDeviceGetTemperature(gpu(i), 0) for i in range(3)] == [61, 62, 55]
        assert code(gpu, 3) == n.NVML_ERROR_INVALID_ARGUMENT
        for index in range(3):
            assert n.nvmlDeviceGetIndex(gpu(index)) == index
            by_uuid = n.nvmlDeviceGetHandleByUUID(n.nvmlDeviceGetUUID(gpu(index)))
            by_bus = n.nvmlDeviceGetHandleByPciBusId(n.nvmlDeviceGetPciInfo(gpu(index)).busId)
            assert address(by_uuid) == address(by_bus) == address(gpu(index))
        assert code(n.nvmlDeviceGetHandleByUUID, "GPU-none") == n.NVML_ERROR_NOT_FOUND
        assert n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByUUID("MIG-1")) == "Stand-in MIG 1g.5gb"

        for pair in [(gpu(0), gpu(2)), (gpu(2), gpu(0))]:
            assert n.nvmlDeviceGetTopologyCommonAncestor(*pair) == n.NVML_TOPOLOGY_HOSTBRIDGE
            assert n.nvmlDeviceGetP2PStatus(*pair, 1) == n.NVML_P2P_STATUS_NOT_SUPPORTED
            assert n.nvmlDeviceOnSameBoard(*pair) == 0
        near = n.nvmlDeviceGetTopologyNearestGpus(gpu(0), n.NVML_TOPOLOGY_SYSTEM)
        assert [address(each) for each in near] == [address(gpu(1)), address(gpu(2))]
        assert len(n.nvmlSystemGetTopologyGpuSet(0)) == 3

        first, second, radeon = map(gpu, range(3))
        theirs("spying").value = 555
        assert ours.nvmlDeviceOnSameBoard(first, second, None) == 555
        assert code(n.nvmlDeviceGetInforomImageVersion, radeon) == n.NVML_ERROR_NOT_SUPPORTED

    check(
        program,
        OMNIVML_DEVICES="all",
    )


def test_an_event_set_takes_both_kinds(check, radeon):

    def program(ours, theirs):
        n.nvmlInit()
        events = n.nvmlEventSetCreate()
        assert theirs("open_sets").value == 1
        for index in (1, 2):
            types = n.nvmlEventTypeXidCriticalError if index == 1 else n.nvmlEventTypeNone
            n.nvmlDeviceRegisterEvents(gpu(index), types, events)
        assert code(n.nvmlEventSetWait, events, 120) == n.NVML_ERROR_TIMEOUT
        theirs("pending_event", ctypes.c_uint64).value = 79
        event = n.nvmlEventSetWait(events, 60_000)
        assert (address(event.device), event.eventData) == (address(gpu(1)), 79)
        refusal = code(n.nvmlDeviceRegisterEvents, gpu(2), n.nvmlEventTypeXidCriticalError, events)
        assert refusal == n.NVML_ERROR_NOT_SUPPORTED
        n.nvmlEventSetFree(events)
        assert theirs("open_sets").value == 0

    check(program, OMNIVML_DEVICES="all")


def test_the_third_wait_in_a_mixed_list(check, radeon):

    def program(ours, theirs):
        n.nvmlInit()
        events = n.nvmlEventSetCreate()
        for index in (1, 2):
            types = n.nvmlEventTypeXidCriticalError if index == 1 else n.nvmlEventTypeNone
            n.nvmlDeviceRegisterEvents(gpu(index), types, events)

        def wait(timeout):
            params = n.c_nvmlEventSetWait_v3_t(timeoutMs=timeout)
            result = ours.nvmlEventSetWait_v3(events, ctypes.byref(params))
            assert params.timeoutMs == timeout
            return result or (params.uuid, params.eventData)

        assert wait(120) == n.NVML_ERROR_TIMEOUT
        theirs("pending_event", ctypes.c_uint64).value = 79
        assert wait(600_000) == (n.nvmlDeviceGetUUID(gpu(1)), 79)

    check(program, OMNIVML_DEVICES="all")


def test_the_modes_of_nvidias_gpus_are_never_ours_to_confirm(check, radeon):
    # The stand-in supports none of these.

    def program(ours, theirs):
        n.nvmlInit()
        for index, result in [(0, n.NVML_ERROR_NOT_SUPPORTED), (2, 0)]:
            assert code(n.nvmlDeviceSetComputeMode, gpu(index), 0) == result
            pci = n.nvmlDeviceGetPciInfo(gpu(index))
            assert code(n.nvmlDeviceQueryDrainState, pci) == result
            assert code(n.nvmlDeviceModifyDrainState, pci, 0) == result

    check(
        program,
        OMNIVML_DEVICES="all",
    )


@pytest.mark.parametrize("devices", ["cuda", "all"])
def test_inits_and_shutdowns_pair(check, radeon, devices):

    def program(ours, theirs):
        for _ in range(3):  # The stand-in has new handles each time round.
            assert [ours.nvmlInit(), ours.nvmlInit_v2(), ours.nvmlInitWithFlags(4)] == [0, 0, 0]
            n.nvmlInit()
            assert (theirs("inits").value, names()[:2]) == (4, CARDS)
            assert [ours.nvmlShutdown() for _ in range(5)] == [0, 0, 0, 0, 1]
            assert theirs("inits").value == 0
        os.environ["STAND_IN_GPUS"] = "3"
        n.nvmlInit()
        assert (theirs("inits").value, names()[2]) == (1, "Stand-in 2")

    check(
        program,
        OMNIVML_DEVICES=devices,
    )


def test_no_attach_attaches_nothing(check):

    def program(ours, theirs):
        n.nvmlInitWithFlags(n.NVML_INIT_FLAG_NO_ATTACH)
        assert (theirs("last_flags").value, theirs("attachments").value) == (2, 0)
        assert names() == CARDS

    check(program)


@pytest.mark.parametrize("inits_again", [False, True])
def test_a_forked_child_works(check, radeon, inits_again):

    def program(ours, theirs):
        n.nvmlInit()
        if not (child := os.fork()):
            if inits_again:
                n.nvmlInit()
                assert names() == [*CARDS, RADEON]
                n.nvmlShutdown()
            assert names() == [*CARDS, RADEON]
            n.nvmlShutdown()
            os._exit(theirs("inits").value)
        assert os.waitpid(child, 0)[1] == 0
        assert (theirs("inits").value, names()) == (1, [*CARDS, RADEON])

    check(
        program,
        OMNIVML_DEVICES="all",
    )


FAILURES = [*range(1, 9), *range(10, 31), 77, 999]


@pytest.mark.parametrize("other", [None, "intel", "amd"])
@pytest.mark.parametrize("step", ["INIT", "COUNT"])
def test_a_broken_driver_is_never_hidden(check, machine, other, step):
    if other == "intel":
        add_intel(machine, "i915", 0xA7A0, slot=False)
    elif other == "amd":
        machine.add_radeon()

    def program(ours, theirs):
        for _ in range(2):  # The second round follows an init that worked.
            for failure in FAILURES if step == "INIT" else [1, 3, 4, 15, 18, 999]:
                os.environ[f"STAND_IN_{step}_ERROR"] = str(failure)
                assert [ours.nvmlInit(), ours.nvmlInit_v2(), ours.nvmlInitWithFlags(1)] == [
                    failure
                ] * 3
                assert ours.nvmlShutdown() == n.NVML_ERROR_UNINITIALIZED
            del os.environ[f"STAND_IN_{step}_ERROR"]
            n.nvmlInit()
            assert (theirs("inits").value, names()) == (1, CARDS)
            n.nvmlShutdown()

    check(program)


def test_our_programs_report_a_broken_driver(check, radeon, monkeypatch):
    monkeypatch.setenv("STAND_IN_INIT_ERROR", "18")
    command = [DIST / "bin/nvidia-smi", "-L"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 18
    assert result.stdout.startswith("Failed to initialize NVML: Driver/library version mismatch")
    command = [DIST / "bin/omnivml", "doctor"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert "version mismatch. Programs get that error" in " ".join(result.stdout.split())


@pytest.mark.parametrize("reason", ["no driver", "all", "zluda"])
def test_other_gpus_are_listed_where_nvidias_are_not_asked_for(
    check, machine, stand_in, search, tmp_path, reason
):
    add_intel(machine, "i915")
    variables = {"STAND_IN_INIT_ERROR": 9 if reason == "no driver" else 18}
    if reason == "all":
        variables["OMNIVML_DEVICES"] = "all"
    if reason == "zluda":
        shared_object(tmp_path / "zluda/libnvcuda.so", "int cuInit;")
        search(tmp_path / "zluda", stand_in.parent)

    def program(ours, theirs):
        n.nvmlInit()
        assert len(names()) == 1 and "Intel" in names()[0]
        n.nvmlShutdown()
        os.environ["STAND_IN_INIT_ERROR"] = "17"
        assert code(n.nvmlInit) == (17 if reason == "no driver" else 0)
        ours.nvmlShutdown()
        del os.environ["STAND_IN_INIT_ERROR"]
        n.nvmlInit()
        assert theirs("inits").value == 1 and set(CARDS) <= set(names())

    check(program, **variables)


def test_an_undocumented_call_is_passed_on_whole(check, radeon):

    def program(ours, theirs):
        sent = [0x1234_5678_1000 + 8 * i for i in range(6)]

        def call():
            return ours.nvmlDeviceGetHandles(*map(ctypes.c_uint64, sent))

        assert call() == n.NVML_ERROR_UNINITIALIZED
        n.nvmlInit()
        theirs("spying").value = 555
        assert call() == 555
        assert theirs("last_name", ctypes.c_char_p).value == b"nvmlDeviceGetHandles"
        assert list(theirs("last_arguments", ctypes.c_uint64 * 6)) == sent
        theirs("spying").value = 0
        n.nvmlShutdown()
        os.environ["OMNIVML_BACKENDS"] = "amdgpu"
        n.nvmlInit()
        assert call() == n.NVML_ERROR_NOT_SUPPORTED

    check(program)


@pytest.mark.parametrize("has_radeon, expected", [(False, ([], 1)), (True, ([RADEON], 0))])
def test_a_driver_without_gpus(check, machine, has_radeon, expected):
    if has_radeon:
        machine.add_radeon()

    def program(ours, theirs):
        n.nvmlInit()
        assert (names(), theirs("inits").value) == expected

    check(program, STAND_IN_GPUS=0)


@pytest.mark.parametrize("devices", ["cuda", "all"])
def test_a_lost_gpu_keeps_its_index(check, radeon, devices):

    def program(ours, theirs):
        n.nvmlInit()
        assert code(gpu, 0) == n.NVML_ERROR_GPU_IS_LOST
        assert n.nvmlDeviceGetName(gpu(1)) == "Stand-in 1"

    check(program, STAND_IN_LOST=0, OMNIVML_DEVICES=devices)


def test_settings_override_nvidias_identity(check):

    def identity(ours, theirs):
        n.nvmlInit()
        assert names() == ["Other", "Other"]
        assert n.nvmlDeviceGetCudaComputeCapability(gpu(1)) == (7, 5)
        assert n.nvmlDeviceGetArchitecture(gpu(1)) == n.NVML_DEVICE_ARCH_TURING
        assert (n.nvmlSystemGetDriverVersion(), n.nvmlSystemGetCudaDriverVersion()) == (
            "600.01",
            12090,
        )
        assert n.nvmlDeviceGetTemperature(gpu(1), 0) == 62

    check(
        identity,
        OMNIVML_NAME="Other",
        OMNIVML_COMPUTE_CAP="7.5",
        OMNIVML_DRIVER_VERSION="600.01",
    )

    def cuda_version(ours, theirs):
        n.nvmlInit()
        assert n.nvmlSystemGetCudaDriverVersion() == 11080

    check(cuda_version, OMNIVML_CUDA_VERSION="11.8")


def test_calls_that_an_old_driver_lacks_are_made_of_those_it_has(check, search, tmp_path):
    newer = """GetMemoryInfo_v2 GetTemperatureV GetComputeRunningProcesses_v3
        GetComputeRunningProcesses_v2 GetCurrentClocksEventReasons GetMaxMigDeviceCount"""
    old = nvidia.build(tmp_path, without=[f"nvmlDevice{name}" for name in newer.split()])
    search(tmp_path)

    def program(ours, theirs):
        n.nvmlInit()
        assert n.nvmlDeviceGetMemoryInfo(gpu(0), n.nvmlMemory_v2).used == 1000 << 20
        assert n.nvmlDeviceGetTemperatureV(gpu(1), 0) == 62
        processes = n.nvmlDeviceGetComputeRunningProcesses_v3(gpu(1))
        assert [(p.pid, p.usedGpuMemory) for p in processes] == [
            (4000 + i, 250 << 20) for i in range(300)
        ]
        assert code(n.nvmlDeviceGetMaxMigDeviceCount, gpu(0)) == n.NVML_ERROR_FUNCTION_NOT_FOUND
        first, theirs("spying").value = gpu(0), 555
        assert ours.nvmlDeviceGetCurrentClocksEventReasons(first, None) == 555
        assert (
            theirs("last_name", ctypes.c_char_p).value
            == b"nvmlDeviceGetCurrentClocksThrottleReasons"
        )

    check(program, old)


@pytest.mark.parametrize("first", ["ours", "theirs"])
def test_symbols_do_not_clash(check, stand_in, radeon, first):
    """Whichever library is first in the global scope gets the other's calls to its own exports."""
    order = [LIBRARY, stand_in] if first == "ours" else [stand_in, LIBRARY]

    def program(ours, theirs):
        count, handle, name = ctypes.c_uint(), ctypes.c_void_p(), ctypes.create_string_buffer(96)
        assert ours.nvmlInit_v2() == ours.nvmlDeviceGetCount_v2(ctypes.byref(count)) == 0
        assert (count.value, theirs("inits").value) == (3, 1)
        for index, expected in enumerate([*CARDS, RADEON]):
            assert ours.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(handle)) == 0
            assert (ours.nvmlDeviceGetName(handle, name, 96), name.value.decode()) == (0, expected)
        assert (ours.nvmlShutdown(), theirs("inits").value) == (0, 0)

    check(program, LD_PRELOAD=" ".join(map(str, order)), OMNIVML_DEVICES="all")


def test_lookalikes_are_never_loaded(check, stand_in, search, tmp_path):
    loud = """
        #include <stdio.h>
        __attribute__((constructor)) void loaded(void) {{ puts("{}"); }}
        int nvmlInit_v2(void) {{ return 9; }}
    """
    stub = "You should always run with libnvidia-ml.so that is installed with your driver"
    shared_object(tmp_path / "stubs" / nvidia.SONAME, loud.format(stub))
    shared_object(tmp_path / "copied" / nvidia.SONAME, loud.format("zluda_ml/src/lib.rs"))
    shared_object(tmp_path / "zluda/libnvml.so", loud.format("loaded"))
    (tmp_path / "zluda" / nvidia.SONAME).symlink_to("libnvml.so")
    unversioned(LIBRARY, tmp_path / "omnivml")
    write(tmp_path, {f"broken/{nvidia.SONAME}": "not a library"})
    others = [tmp_path / name for name in ("stubs", "copied", "zluda", "omnivml", "broken")]
    search(*others, stand_in.parent)

    def finds_the_real_one(ours, theirs):
        n.nvmlInit()
        assert names() == CARDS

    check(finds_the_real_one)
    search(*others)

    def finds_none(ours, theirs):
        assert code(n.nvmlInit) == n.NVML_ERROR_DRIVER_NOT_LOADED

    check(finds_none)


def test_under_zluda(check, machine, stand_in, search, tmp_path):
    """Its auditor redirects each load of a name that ends as NVML's does."""
    auditor = f"""
        #include <string.h>
        unsigned la_version(unsigned version) {{ return version; }}
        const char *la_objsearch(const char *name) {{
            const char *end = strstr(name, "{nvidia.SONAME}");
            return end && !strcmp(end, "{nvidia.SONAME}") ? "{LIBRARY}" : name;
        }}
    """
    audit = shared_object(tmp_path / "zluda/zluda_ld", auditor)
    shared_object(tmp_path / "zluda/libnvcuda.so", "int cuInit;")
    unversioned(stand_in, tmp_path / "wsl")
    search(tmp_path / "wsl")

    def without_a_radeon(ours, theirs):
        n.nvmlInit()
        assert names() == CARDS

    check(without_a_radeon, LD_AUDIT=audit)
    machine.add_radeon()

    def with_a_radeon(ours, theirs):
        n.nvmlInit()
        assert names() == [RADEON + " [ZLUDA]"]
        assert "/wsl/" not in Path("/proc/self/maps").read_text()

    check(with_a_radeon, LD_AUDIT=audit)

    def with_all_devices(ours, theirs):
        n.nvmlInit()
        assert names() == [RADEON + " [ZLUDA]", *CARDS]
        assert [n.nvmlDeviceGetIndex(gpu(i)) for i in range(3)] == [0, 1, 2]
        assert n.nvmlSystemGetCudaDriverVersion() != 12090

    check(with_all_devices, LD_AUDIT=audit, OMNIVML_DEVICES="all")


def test_it_is_found_through_the_loaders_cache(machine, stand_in, tmp_path):
    write(machine.root, {"sys/module/nvidia/version": "575.57.08"})
    cache = tmp_path / "cache"
    run("/sbin/ldconfig", "-X", "-i", "-C", cache, "-f", "/dev/null", stand_in.parent)
    mount = f'mount --bind {cache} /etc/ld.so.cache && exec "$@"'
    assert python(LIST, ["unshare", "-Urmn", "sh", "-c", mount, "sh"]).stdout == f"{CARDS}\n"


def test_it_is_found_in_a_container_mount_with_only_wsls_device(machine, stand_in, tmp_path):
    write(machine.root, {"dev/dxg": b""})
    unversioned(stand_in, tmp_path / "run/opengl-driver/lib")
    mount = f'mount --bind {tmp_path}/run /run && exec "$@"'
    assert python(LIST, ["unshare", "-Urmn", "sh", "-c", mount, "sh"]).stdout == f"{CARDS}\n"


def test_it_is_found_when_we_have_taken_its_link(machine, stand_in, tmp_path, monkeypatch):
    write(machine.root, {"sys/module/nvidia/version": "575.57.08"})
    shutil.copy(stand_in, tmp_path)
    (tmp_path / nvidia.SONAME).symlink_to(LIBRARY)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert python(LIST).stdout == f"{CARDS}\n"


def test_nothing_is_searched_without_a_sign_of_nvidia(radeon, stand_in, search, tmp_path):
    search(stand_in.parent)
    result = python(LIST, ["strace", "-e", "trace=%file", "-o", tmp_path / "trace"])
    assert result.stdout == "['AMD Radeon RX 7900 XTX']\n"
    looks = [line for line in (tmp_path / "trace").open() if "libnvidia-ml" in line]
    assert looks and all(str(LIBRARY) in line or "/dist/lib/" in line for line in looks)


SMI_FIELDS = {
    "name": "Stand-in 0",
    "uuid": "GPU-0badcafe-0000-4000-8000-000000000000",
    "serial": "1320",
    "vbios_version": "95.03.2B",
    "pci.bus_id": "00000000:09:00.0",
    "pci.device_id": "0x270410DE",
    "pci.sub_device_id": "0x51121462",
    "driver_version": "575.57.08",
    "compute_cap": "8.9",
    "memory.total": "16000",
    "memory.reserved": "400",
    "memory.used": "600",
    "utilization.gpu": "81",
    "utilization.memory": "17",
    "utilization.encoder": "7",
    "utilization.decoder": "9",
    "temperature.gpu": "61",
    "temperature.memory": "70",
    "power.draw": "120.50",
    "power.draw.instant": "123.45",
    "power.limit": "320.00",
    "power.default_limit": "310.00",
    "power.min_limit": "150.00",
    "power.max_limit": "400.00",
    "clocks.gr": "2500",
    "clocks.mem": "11000",
    "clocks.video": "1900",
    "clocks.max.mem": "11200",
    "pstate": "P2",
    "fan.speed": "35",
    "pcie.link.gen.current": "3",
    "pcie.link.gen.max": "4",
    "pcie.link.width.current": "8",
    "pcie.link.width.max": "16",
}


def test_our_nvidia_smi_reads_nvidias_gpus(check, radeon, monkeypatch):
    row = query(",".join(SMI_FIELDS), "--id=0")[0].split(", ")
    assert dict(zip(SMI_FIELDS, row, strict=True)) == SMI_FIELDS
    monkeypatch.setenv("OMNIVML_DEVICES", "all")
    assert query("name") == ["Stand-in 0", "Stand-in 1", "AMD Radeon RX 7900 XTX"]


def test_nothing_is_derived_for_nvidias_gpus(check):
    """The stand-in has an energy counter but no average power, and works out processes' shares."""
    report = run(DIST / "bin/omnivml", "doctor").stdout
    readings, unsupported = report.partition("GPU 1:")[0].split("not supported:")
    assert "energy" in readings and "power.average" in unsupported
    row = run(DIST / "bin/nvidia-smi", "pmon", "-c", "1", "-i", "0").stdout.splitlines()[-1].split()
    assert (row[1], row[3], row[5], row[6]) == ("4000", "44", "5", "6")


def test_the_comparison_with_nvidia_passes_and_can_fail(check, stand_in, tmp_path, monkeypatch):
    program = tmp_path / "nvidia-smi"
    program.write_text("""#!/bin/sh
        case $1 in
        *=name) printf 'Stand-in 0\\nStand-in 1\\n' ;;
        *=memory.total) printf '16000 MiB\\n16000 MiB\\n' ;;
        *) exit 2 ;;
        esac""")
    program.chmod(0o755)
    monkeypatch.delenv("LD_LIBRARY_PATH")
    options = ["--library-folder", stand_in.parent, "--nvidia-smi", program]
    command = [sys.executable, REPO / "tools/compare_with_nvidia.py", *options]
    assert run(*command).stdout.endswith("compared 4 answers\nno differences\n")
    renamed = os.environ | {"OMNIVML_NAME": "Other"}
    result = subprocess.run(command, env=renamed, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "GPU 1 nvmlDeviceGetName: NVIDIA 'Stand-in 1', omnivml 'Other'" in result.stdout
    assert "GPU 1 nvidia-smi name: NVIDIA Stand-in 1, omnivml Other" in result.stdout
