"""PCI Express traffic and replays, and XGMI links."""

import json
import time

import pynvml as n
import pytest

from testbed import DIST
from testbed.machine import properties, write
from testbed.mi300 import add_mi300x, gpu_metrics, kfd_nodes
from testbed.run import code, compile_c, python, run
from testbed.tool import doctor

NOT_SUPPORTED = n.NVML_ERROR_NOT_SUPPORTED
SENT, RECEIVED = n.NVML_PCIE_UTIL_TX_BYTES, n.NVML_PCIE_UTIL_RX_BYTES


def traffic(gpu):
    return [n.nvmlDeviceGetPcieThroughput(gpu, counter) for counter in (RECEIVED, SENT)]


def outcome(gpu):
    try:
        return traffic(gpu)
    except n.NVMLError as error:
        return error.value


def eventually(gpu, expected):
    """Ask until the traffic, or the return code, is as expected."""
    deadline = time.monotonic() + 60
    while (found := outcome(gpu)) != expected:
        assert time.monotonic() < deadline, found
        time.sleep(0.02)


@pytest.mark.parametrize("minor", range(4, 10))
def test_an_mi300_counts_both_directions_as_one(machine, gpus, minor):
    # 16,384 Mb/s are 2,000,000 KiB/s.
    table = gpu_metrics(minor, pcie_bandwidth_inst=16_384, pcie_bandwidth_acc=7 * 10**11)
    add_mi300x(machine).set(gpu_metrics=table)
    add_mi300x(machine, "0000:04:00.0", "DPX").set(gpu_metrics=table)
    handles = gpus()
    assert [traffic(gpu) for gpu in handles] == [[1_000_000] * 2, [500_000] * 2, [500_000] * 2]
    assert code(n.nvmlDeviceGetPcieThroughput, handles[0], 2) == n.NVML_ERROR_INVALID_ARGUMENT


@pytest.mark.parametrize("figures", [{}, {"pcie_bandwidth_inst": 4_194_304}])
def test_no_figure_or_more_than_the_link_carries(machine, gpus, figures):
    add_mi300x(machine).set(gpu_metrics=gpu_metrics(5, **figures))
    assert code(traffic, gpus()[0]) == NOT_SUPPORTED


def test_packets_are_counted_in_the_background(machine, gpus):
    card = machine.add_radeon(gfx=90010)
    card.set(pcie_bw="4000 400 256")
    (gpu,) = gpus()
    assert code(traffic, gpu) == n.NVML_ERROR_NO_DATA
    eventually(gpu, [1000, 100])
    # So many packets cannot all be full: 16 GT/s on 16 lanes are 32 GB/s.
    card.set(pcie_bw=f"{10**9} 0 512")
    eventually(gpu, [32 * 10**9 // 1024, 0])
    card.set(pcie_bw=f"{2**40 - 1} {2**40 - 1} 256")
    eventually(gpu, NOT_SUPPORTED)
    card.set(pcie_bw="8 4 128")
    eventually(gpu, [1, 0])


def test_rdna_has_no_count_even_where_the_file_exists(radeon, gpus):
    radeon.set(pcie_bw=b"")
    assert code(traffic, gpus()[0]) == NOT_SUPPORTED


# A read of pcie_bw says so and never ends. On the main thread it ends the process.
ENDLESS_COUNT = r"""
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t read(int fd, void *buffer, size_t size) {
    char name[64], path[4096] = "";
    snprintf(name, sizeof name, "/proc/thread-self/fd/%d", fd);
    if (readlink(name, path, sizeof path - 1) > 0 && strstr(path, "/pcie_bw")) {
        if (gettid() == getpid()) _exit(9);
        if (unlink(path) == 0) for (;;) sleep(1);
    }
    return syscall(SYS_read, fd, buffer, size);
}
"""


def test_a_count_in_progress_holds_up_nothing(machine, tmp_path):
    card = machine.add_radeon(gfx=80003)
    card.set(pcie_bw="4000 400 256")
    (tmp_path / "count.c").write_text(ENDLESS_COUNT)
    driver = compile_c(tmp_path / "count.c", tmp_path / "count.so", "-shared", "-fPIC")
    script = f"""
        import os, time
        n.nvmlInit()
        gpu = n.nvmlDeviceGetHandleByIndex(0)
        try:
            n.nvmlDeviceGetPcieThroughput(gpu, 0)
        except n.NVMLError_NoData:
            print("counting")
        while os.path.exists("{card.dir}/pcie_bw"):
            time.sleep(0.02)
        while len(n.nvmlDeviceGetSamples(gpu, n.NVML_TOTAL_POWER_SAMPLES, 0)[1]) < 3:
            time.sleep(0.02)
        print(n.nvmlDeviceGetPowerUsage(gpu))
        n.nvmlShutdown()
    """
    assert python(script, ["env", f"LD_PRELOAD={driver}"]).stdout == "counting\n150000\n"


def test_the_programs_wait_for_the_first_count(machine):
    machine.add_radeon(gfx=90010).set(pcie_bw="4096000 409600 256")
    report = " ".join(run(DIST / "bin/nvidia-smi", "-q").stdout.split())
    assert "Tx Throughput : 102400 KB/s Rx Throughput : 1024000 KB/s" in report
    monitor = run(DIST / "bin/nvidia-smi", "dmon", "-s", "t", "-c", "1").stdout
    assert monitor.splitlines()[-1].split() == ["0", "1000", "100"]
    (gpu,) = doctor()["gpus"]
    assert "1024000 KiB/s in, 102400 out" in json.dumps(gpu)


@pytest.mark.parametrize("minor", range(4, 10))
@pytest.mark.parametrize("file", [None, 0, 2 * (2**32 - 1)])
def test_a_virtual_functions_replays_come_from_the_firmware(machine, gpus, minor, file):
    table = gpu_metrics(minor, pcie_replay_count_acc=11)
    add_mi300x(machine).set(device="0x74b5", pcie_replay_count=file, gpu_metrics=table)
    assert n.nvmlDeviceGetPcieReplayCounter(gpus()[0]) == 11


def test_replay_registers_that_cannot_be_reached(radeon, gpus):
    (gpu,) = gpus()
    radeon.set(pcie_replay_count=5)
    assert n.nvmlDeviceGetPcieReplayCounter(gpu) == 5
    radeon.set(pcie_replay_count=2 * (2**32 - 1))
    assert code(n.nvmlDeviceGetPcieReplayCounter, gpu) == NOT_SUPPORTED


def xgmi(node, weight=15, one=0, together=0):
    return properties(
        type=11, node_to=node, weight=weight, min_bandwidth=one, max_bandwidth=together
    )


def fields(gpu, numbers):
    values = n.nvmlDeviceGetFieldValues(gpu, numbers)
    return [None if value.nvmlReturn else value.value.uiVal for value in values]


def test_each_of_an_mi250s_parallel_links_is_an_nvlink(machine, gpus):
    first, *_ = [machine.add_radeon(f"0000:0{bus}:00.0", gfx=90010) for bus in (3, 4, 5, 6)]
    links = [xgmi(2, 15, 50_000, 200_000), xgmi(3, 15, 50_000, 150_000), xgmi(4, 30)]
    write(first.kfd_node, {f"io_links/{index}/properties": it for index, it in enumerate(links)})
    gpu = gpus()[0]
    far_ends = [n.nvmlDeviceGetNvLinkRemotePciInfo(gpu, link).bus for link in range(7)]
    assert far_ends == [4, 4, 4, 4, 5, 5, 5]
    assert [n.nvmlDeviceGetNvLinkVersion(gpu, link) for link in (0, 6)] == [3, 3]
    assert [code(n.nvmlDeviceGetNvLinkVersion, gpu, link) for link in (7, 99)] == [3, 2]
    speeds = [
        getattr(n, f"NVML_FI_DEV_NVLINK_SPEED_MBPS_{it}") for it in ("L5", "L6", "L7", "COMMON")
    ]
    assert fields(gpu, speeds) == [50_000, 50_000, None, 50_000]
    by_scope = [(number, link) for link in (6, 7) for number in (164, 165, 166)]
    assert fields(gpu, by_scope) == [50_000, 1, 3, None, None, None]
    matrix = run(DIST / "bin/nvidia-smi", "topo", "-m").stdout
    assert matrix.splitlines()[1].split()[:4] == ["GPU0", "X", "NV4", "NV3"]
    status = run(DIST / "bin/nvidia-smi", "nvlink", "-s", "-i", "0").stdout
    assert status.splitlines()[1:] == [f"\t Link {link}: 50 GB/s" for link in range(7)]


@pytest.mark.parametrize(
    "mode, link, figures, speed",
    [
        # Linux 6.12's KFD gives every XGMI link an MI200's speed, and a partition's none.
        (
            "SPX",
            xgmi(2, 15, 50_000, 50_000),
            {"xgmi_link_width": 16, "xgmi_link_speed": 32},
            64_000,
        ),
        ("DPX", xgmi(3, 41), {"xgmi_link_width": 16, "xgmi_link_speed": 32}, 64_000),
        ("SPX", xgmi(2, 15, 64_000, 64_000), {}, 64_000),
        ("DPX", xgmi(3, 41), {"xgmi_link_width": 0, "xgmi_link_speed": 0}, None),
    ],
    ids=["whole", "partition", "only KFD", "unknown"],
)
@pytest.mark.parametrize("minor", range(4, 10))
def test_an_mi300s_link_speed(machine, gpus, minor, mode, link, figures, speed):
    card = add_mi300x(machine, mode=mode)
    add_mi300x(machine, "0000:04:00.0", mode)
    card.set(gpu_metrics=gpu_metrics(minor, **figures))
    write(kfd_nodes(machine, card)[0], {"io_links/0/properties": link})
    gpu = gpus()[0]
    assert n.nvmlDeviceGetNvLinkVersion(gpu, 0) == 4
    assert fields(gpu, [n.NVML_FI_DEV_NVLINK_SPEED_MBPS_L0]) == [speed]
