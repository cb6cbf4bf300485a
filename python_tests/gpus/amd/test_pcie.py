"""PCI Express traffic and replays, and XGMI links."""

import pynvml as n
import pytest

from testbed import DIST
from testbed.machine import properties, write
from testbed.mi300 import add_mi300x, gpu_metrics, kfd_nodes
from testbed.run import code, run

NOT_SUPPORTED = n.NVML_ERROR_NOT_SUPPORTED
SENT, RECEIVED = n.NVML_PCIE_UTIL_TX_BYTES, n.NVML_PCIE_UTIL_RX_BYTES


def traffic(gpu):
    return [n.nvmlDeviceGetPcieThroughput(gpu, counter) for counter in (RECEIVED, SENT)]


def test_no_figure_of_the_drivers_is_taken_for_traffic(machine, gpus):
    """An MI300 counts both directions as one, and pcie_bw counts packets of unknown size."""
    add_mi300x(machine).set(gpu_metrics=gpu_metrics(6, pcie_bandwidth_inst=16_384))
    machine.add_radeon("0000:04:00.0", gfx=90010).set(pcie_bw="4000 400 256")
    handles = gpus()
    assert [code(traffic, gpu) for gpu in handles] == [NOT_SUPPORTED] * 2
    assert code(n.nvmlDeviceGetPcieThroughput, handles[0], 2) == n.NVML_ERROR_INVALID_ARGUMENT
    report = " ".join(run(DIST / "bin/nvidia-smi", "-q").stdout.split())
    assert report.count("Tx Throughput : N/A Rx Throughput : N/A") == 2


@pytest.mark.parametrize("minor", range(4, 10))
@pytest.mark.parametrize("file", [None, 0, 2 * (2**32 - 1)])
def test_a_virtual_functions_replays_come_from_the_firmware(machine, gpus, minor, file):
    table = gpu_metrics(minor, pcie_replay_count_acc=11)
    add_mi300x(machine).set(device="0x74b5", pcie_replay_count=file, gpu_metrics=table)
    assert n.nvmlDeviceGetPcieReplayCounter(gpus()[0]) == 11


@pytest.mark.parametrize("gfx", [100100, 100300, 110000, 120001, 90012, None])
def test_a_replay_count_that_is_a_stub(machine, gpus, gfx):
    card = machine.add_radeon(gfx=gfx) if gfx else machine.add_radeon(kfd=False)
    card.set(pcie_replay_count=0, **{"ip_discovery/die/0/GC/0/major": 11})
    assert code(n.nvmlDeviceGetPcieReplayCounter, gpus()[0]) == NOT_SUPPORTED


def test_replay_registers_that_cannot_be_reached(machine, gpus):
    radeon = machine.add_radeon(gfx=90000)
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
