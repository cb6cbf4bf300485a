"""Process lists and per-process utilisation."""

import ctypes as c
import struct
import time

import pynvml as n
import pytest

from testbed import GIB, KIB, MIB
from testbed.machine import amdgpu_client, write
from testbed.run import code

KFD = ("/dev/kfd", "pos:\t0")


def lists(gpu):
    calls = (n.nvmlDeviceGetComputeRunningProcesses, n.nvmlDeviceGetGraphicsRunningProcesses)
    return tuple({process.pid: process.usedGpuMemory for process in call(gpu)} for call in calls)


def test_each_client_is_counted_once_and_a_compositor_is_never_compute(machine, radeon, gpus):
    desktop = amdgpu_client(radeon, 1, vram=1024 * KIB, gfx=5)
    machine.add_process(
        20, "/usr/bin/sway", {7: desktop, 8: desktop, 9: amdgpu_client(radeon, 2, vram=MIB)}
    )
    machine.add_compute_process(30, "python3 train.py", radeon, 3 * GIB)
    machine.add_process(
        31, "python3 train.py", {3: KFD, 5: amdgpu_client(radeon, 30, vram=3 * GIB)}
    )
    assert lists(gpus()[0]) == ({30: 3 * GIB}, {20: 2 * MIB})


def test_a_compositor_owns_the_card_node_that_logind_opened(machine, radeon, gpus):
    card = ("/dev/dri/card0", amdgpu_client(radeon, 1, vram=MIB)[1])
    machine.add_process(1, "systemd", {90: card})
    machine.add_process(900, "kwin", {12: card})
    assert lists(gpus()[0]) == ({}, {900: MIB})


def test_a_gpu_that_hip_only_opened_has_no_process(machine, radeon, gpus):
    idle, queued = machine.add_radeon("0000:04:00.0"), machine.add_radeon("0000:05:00.0")
    machine.add_compute_process(30, "blender", radeon, GIB)
    machine.add_process(
        30,
        "blender",
        {5: amdgpu_client(radeon, 1, 2 * GIB, gfx=9), 6: amdgpu_client(idle, 2, 12 * KIB)},
    )
    files = {f"vram_{idle.gpu_id}": 0, f"vram_{queued.gpu_id}": 0, "queues/0/gpuid": queued.gpu_id}
    write(machine.kfd / "proc/30", files)
    assert [lists(gpu) for gpu in gpus()] == [
        ({30: 2 * GIB}, {30: 2 * GIB}),
        ({}, {}),
        ({30: 0}, {}),
    ]


def test_an_apus_process_holds_both_regions(machine, gpus):
    apu = machine.add_radeon(vram=512 * MIB, pool=32 * GIB)
    machine.add_process(
        40, "llama", {4: amdgpu_client(apu, 1, vram=5348 * KIB, gtt=25258000 * KIB)}
    )
    assert lists(gpus()[0]) == ({}, {40: (25258000 + 5348) * KIB})


def test_unreadable_and_vanished_processes_spoil_nothing(machine, radeon, gpus):
    machine.add_compute_process(30, "train", radeon, GIB)
    write(machine.root, {"proc/50/comm": "another-user", "proc/60/fd": "not a folder"})
    write(machine.kfd, {f"proc/{pid}/vram_{radeon.gpu_id}": 2 * GIB for pid in (50, 55)})
    machine.add_process(
        70, "exiting", {4: amdgpu_client(radeon, 7), 5: ("/dev/dri/renderD128", "junk")}
    )
    write(machine.root, {"proc/70/fdinfo/4": None})
    assert lists(gpus()[0]) == ({30: GIB, 50: 2 * GIB}, {})


def test_kfds_pids_are_not_used_in_a_pid_namespace(machine, radeon, gpus):
    (machine.root / "proc/self/ns").mkdir(parents=True)
    (machine.root / "proc/self/ns/pid").symlink_to("pid:[4026532999]")
    machine.add_process(7, "train", {3: KFD, 5: amdgpu_client(radeon, 1, vram=GIB)})
    machine.add_process(8, "innocent", {})
    write(machine.kfd, {f"proc/{pid}/vram_{radeon.gpu_id}": 5 * GIB for pid in (8, 31337)})
    assert lists(gpus()[0]) == ({7: GIB}, {})


def test_pids_are_translated_when_proc_is_the_hosts(machine, radeon, gpus):
    machine.add_compute_process(31337, "train", radeon, GIB)
    machine.add_compute_process(400, "outside", radeon, GIB)
    for folder, pids, namespace in [
        ("self", "31000\t1", 2),
        (31337, "31337\t7", 2),
        (400, "400\t7", 3),
    ]:
        write(machine.root / f"proc/{folder}", {"status": f"NSpid:\t{pids}", "ns/net": ""})
        (machine.root / f"proc/{folder}/ns/pid").symlink_to(f"pid:[{namespace}]")
    assert lists(gpus()[0]) == ({7: GIB}, {})
    assert n.nvmlSystemGetProcessName(7) == "train"


@pytest.mark.parametrize("suffix, record", [("", "I4xQ"), ("_v2", "I4xQ8s"), ("_v3", "I4xQ8s")])
def test_record_sizes_and_the_size_probe(machine, radeon, gpus, lib, suffix, record):
    for pid in (30, 31):
        machine.add_compute_process(pid, "train", radeon, pid * MIB)
    (gpu,) = gpus()
    call = getattr(lib, f"nvmlDeviceGetComputeRunningProcesses{suffix}")
    buffer = c.create_string_buffer(b"#" * 80, 80)
    for room, array in [(0, None), (0, c.c_void_p(24)), (1, buffer)]:
        count = c.c_uint(room)
        assert (call(gpu, c.byref(count), array), count.value) == (
            n.NVML_ERROR_INSUFFICIENT_SIZE,
            2,
        )
    assert buffer.raw == b"#" * 80
    count = c.c_uint(3)
    assert (call(gpu, c.byref(count), buffer), count.value) == (0, 2)
    end = 2 * struct.calcsize(record)
    no_instance = (b"\xff" * 8,) * bool(suffix)
    assert list(struct.iter_unpack(record, buffer.raw[:end])) == [
        (pid, pid * MIB, *no_instance) for pid in (30, 31)
    ]
    assert buffer.raw[end:] == b"#" * (80 - end)


def test_the_detail_list_and_names(machine, radeon, gpus, lib):
    machine.add_compute_process(30, "./gpu_burn 60", radeon, GIB)
    (gpu,) = gpus()
    details = n.nvmlDeviceGetRunningProcessDetailList(gpu, n.nvmlProcessDetailList_v1, 0)
    assert [(process.pid, process.usedGpuMemory) for process in details] == [(30, GIB)]
    assert n.nvmlDeviceGetRunningProcessDetailList(gpu, n.nvmlProcessDetailList_v1, 1) == []
    assert n.nvmlSystemGetProcessName(30) == "./gpu_burn"
    name = c.create_string_buffer(6)
    assert (lib.nvmlSystemGetProcessName(30, name, 6), name.value) == (0, b"./gpu")
    assert lib.nvmlSystemGetProcessName(30, name, 0) == n.NVML_ERROR_INVALID_ARGUMENT
    assert code(n.nvmlSystemGetProcessName, 31) == n.NVML_ERROR_NOT_FOUND


def test_the_utilisation_probe_asks_for_room_even_when_nothing_is_busy(radeon, gpus, lib):
    (gpu,), count = gpus(), c.c_uint()
    probe = lib.nvmlDeviceGetProcessUtilization(gpu, None, c.byref(count), c.c_ulonglong(0))
    assert probe == n.NVML_ERROR_INSUFFICIENT_SIZE and count.value > 0
    assert code(n.nvmlDeviceGetProcessesUtilizationInfo, gpu, 0) == n.NVML_ERROR_NOT_FOUND


def test_utilisation_is_engine_time_over_real_time(machine, radeon, gpus):
    radeon.set(gpu_busy_percent=100)
    machine.add_process(20, "mpv", {4: amdgpu_client(radeon, 1, gfx=10**9, dec=10**9)})
    machine.add_process(21, "idle", {4: amdgpu_client(radeon, 2, gfx=10**9)})
    (gpu,) = gpus()
    earliest = time.monotonic()
    assert code(n.nvmlDeviceGetProcessUtilization, gpu, 0) == n.NVML_ERROR_NOT_FOUND
    latest = time.monotonic()
    machine.add_process(20, "mpv", {4: amdgpu_client(radeon, 1, gfx=14 * 10**8, dec=12 * 10**8)})
    time.sleep(1)
    shortest = time.monotonic() - latest

    samples, count = (n.c_nvmlProcessUtilizationSample_t * 4)(), c.c_uint(4)
    call = n._nvmlGetFunctionPointer("nvmlDeviceGetProcessUtilization")
    assert (call(gpu, samples, c.byref(count), c.c_ulonglong(0)), count.value) == (0, 1)
    longest, sample = time.monotonic() - earliest, samples[0]
    assert (sample.pid, sample.encUtil) == (20, 0)
    assert 40 / longest - 1 <= sample.smUtil <= 40 / shortest + 1
    assert 20 / longest - 1 <= sample.decUtil <= 20 / shortest + 1
    assert abs(sample.timeStamp / 1e6 - time.time()) < 60
    assert (
        call(gpu, samples, c.byref(count), c.c_ulonglong(sample.timeStamp))
        == n.NVML_ERROR_NOT_FOUND
    )


@pytest.mark.parametrize(
    ("memory", "engines", "is_compute"),
    [
        (3 * GIB, {"compute": 10**11}, True),
        (3 * GIB, {"compute": 10**11, "gfx": 10**9}, True),
        (3 * GIB, {"compute": 10**6, "gfx": 10**11}, False),
        (90 * MIB, {"compute": 10**11}, False),
    ],
    ids=["llama.cpp", "upscaler", "game", "gamescope"],
)
def test_a_process_that_computes_through_vulkan(machine, radeon, gpus, memory, engines, is_compute):
    machine.add_process(40, "vulkan", {4: amdgpu_client(radeon, 1, vram=memory, **engines)})
    assert lists(gpus()[0]) == ({40: memory} if is_compute else {}, {40: memory})


def test_a_video_block_that_no_process_explains_counts_for_both(radeon, gpus):
    (gpu,) = gpus()
    calls = (n.nvmlDeviceGetEncoderUtilization, n.nvmlDeviceGetDecoderUtilization)
    assert [call(gpu)[0] for call in calls] == [0, 0]
    radeon.set(vcn_busy_percent=44)
    assert [call(gpu)[0] for call in calls] == [44, 44]


@pytest.mark.parametrize("pool", [64 * GIB, 31 * GIB], ids=["carve-out", "GTT"])
def test_a_vulkan_model_in_the_carve_out(machine, gpus, pool):
    apu = machine.add_radeon(vram=64 * GIB, pool=pool, gfx=110501)
    machine.add_process(40, "llama", {4: amdgpu_client(apu, 1, vram=40 * GIB, gtt=300 * MIB)})
    assert lists(gpus()[0]) == ({}, {40: 40 * GIB + 300 * MIB})


def test_a_cards_process_holds_only_vram(machine, radeon, gpus):
    machine.add_process(40, "game", {4: amdgpu_client(radeon, 1, vram=GIB, gtt=300 * MIB)})
    assert lists(gpus()[0]) == ({}, {40: GIB})


@pytest.mark.parametrize("count", [2**64 - 65536, 2**63, 200 * GIB, 3 * GIB - 65536])
def test_kfds_count_on_an_apu_can_wrap_or_fall_short(machine, gpus, count):
    apu = machine.add_radeon(vram=512 * MIB, pool=32 * GIB, gfx=110003)
    machine.add_process(30, "train", {3: KFD, 5: amdgpu_client(apu, 1, gtt=3 * GIB)})
    write(machine.kfd, {f"proc/30/vram_{apu.gpu_id}": count})
    assert lists(gpus()[0]) == ({30: 3 * GIB}, {})


def test_a_wrapped_count_with_no_fdinfo_is_not_available(machine, radeon, gpus):
    write(machine.root, {"proc/50/comm": "another-user"})
    write(machine.kfd, {f"proc/50/vram_{radeon.gpu_id}": 2**64 - 65536})
    assert lists(gpus()[0]) == ({50: None}, {})


def in_a_pid_namespace(machine):
    (machine.root / "proc/self/ns").mkdir(parents=True)
    (machine.root / "proc/self/ns/pid").symlink_to("pid:[4026532999]")


@pytest.mark.parametrize("mapped", [81 * GIB, 60 * GIB])
def test_xgmi_peers_buffers_are_not_this_gpus(machine, gpus, mapped):
    card = machine.add_radeon(vram=64 * GIB, gfx=90010)
    card.set(mem_info_vram_used=40 * GIB)
    in_a_pid_namespace(machine)
    machine.add_process(7, "train", {3: KFD, 5: amdgpu_client(card, 1, vram=mapped)})
    assert lists(gpus()[0]) == ({7: 40 * GIB}, {})


def test_kfds_figure_is_used_in_a_container_with_the_hosts_proc(machine, gpus):
    card = machine.add_radeon(vram=64 * GIB, gfx=90010)
    card.set(mem_info_vram_used=50 * GIB)
    machine.add_process(31337, "train", {3: KFD, 5: amdgpu_client(card, 1, vram=81 * GIB)})
    write(machine.kfd, {f"proc/31337/vram_{card.gpu_id}": 40 * GIB})
    nest(machine, {"self": "31000\t1", 31337: "31337\t7"})
    assert lists(gpus()[0]) == ({7: 40 * GIB}, {})


def nest(machine, pids, groups=0):
    """Put processes in one PID namespace below that of /proc."""
    names = " ".join(str(1_000_000_000 + group) for group in range(groups))
    for folder, own in pids.items():
        status = f"Name:\ttrain\nGroups:\t{names}\nNStgid:\t{own}\nNSpid:\t{own}"
        write(machine.root / f"proc/{folder}", {"status": status, "ns/net": ""})
        (machine.root / f"proc/{folder}/ns/pid").symlink_to("pid:[4026532999]")


@pytest.mark.parametrize("groups", [500, 65536])
def test_a_long_list_of_groups_hides_no_pid(machine, radeon, gpus, groups):
    machine.add_compute_process(31337, "train", radeon, GIB)
    nest(machine, {"self": "31000\t1", 31337: "31337\t7"}, groups)
    assert lists(gpus()[0]) == ({7: GIB}, {})


def test_what_hidepid_hides_is_still_listed(machine, radeon, gpus):
    machine.add_compute_process(30, "mine", radeon, GIB)
    write(machine.kfd, {f"proc/55/vram_{radeon.gpu_id}": 2 * GIB})
    assert lists(gpus()[0]) == ({30: GIB, 55: 2 * GIB}, {})


@pytest.mark.parametrize("options, listed", [("rw", {}), ("rw,hidepid=invisible", {55: GIB})])
def test_in_a_container_whose_first_process_is_ours(machine, radeon, gpus, options, listed):
    machine.add_process(1, "init", {})
    write(machine.root, {"proc/self/mounts": f"proc /proc proc {options} 0 0"})
    write(machine.kfd, {f"proc/55/vram_{radeon.gpu_id}": GIB})
    assert lists(gpus()[0]) == (listed, {})


def test_a_process_that_closed_kfd_still_holds_its_memory(machine, radeon, gpus):
    machine.add_process(30, "train", {5: amdgpu_client(radeon, 1, vram=GIB)})
    write(machine.kfd, {f"proc/30/vram_{radeon.gpu_id}": GIB})
    assert lists(gpus()[0])[0] == {30: GIB}


def test_a_process_holds_what_its_further_contexts_do(machine, radeon, gpus):
    machine.add_compute_process(30, "qemu", radeon, GIB)
    write(machine.kfd, {f"proc/30/context_1/vram_{radeon.gpu_id}": 2 * GIB})
    assert lists(gpus()[0]) == ({30: 3 * GIB}, {})


BARE = "pos:\t0\nflags:\t02100002\nmnt_id:\t24\nino:\t590"


def early_client(card, pasid, kibibytes, rings=""):
    """fdinfo as Linux 5.14 to 5.18 write it."""
    memory = f"vram mem:\t{kibibytes} kB\ngtt mem:\t2048 kB\ncpu mem:\t0 kB"
    text = f"{BARE}\npdev:\t{card.address}\npasid:\t{pasid}\n{memory}\n{rings}"
    return f"/dev/dri/renderD{card.render_minor}", text


def test_linux_5_15(machine, radeon, gpus):
    game = early_client(radeon, 32771, 307200, "gfx0:\t41.20%")
    machine.add_process(20, "game", {4: game, 9: game})
    machine.add_process(21, "child", {4: game})
    assert lists(gpus()[0]) == ({}, {20: 300 * MIB})


def test_linux_5_10_tells_who_but_not_how_much(machine, radeon, gpus):
    machine.add_process(20, "game", {4: ("/dev/dri/renderD128", BARE)})
    assert lists(gpus()[0]) == ({}, {20: None})
