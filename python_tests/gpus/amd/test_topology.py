"""PCI Express links, affinity, topology and XGMI."""

import os
import shutil
from itertools import pairwise

import pynvml as n
import pytest

from testbed.machine import properties, write
from testbed.run import code, python


def link(folder, kind, speed, width):
    write(folder, {f"{kind}_link_speed": f"{speed} GT/s PCIe", f"{kind}_link_width": width})


def test_the_link_is_the_slots_and_not_the_cards_internal_one(machine, gpus):
    card = machine.add_radeon(route=["pci0000:00", "0000:00:01.1", "0000:01:00.0", "0000:02:00.0"])
    downstream, upstream, slot = list(card.dir.parents)[:3]
    for bridge in (downstream, upstream):
        write(bridge, {"vendor": "0x1002"})
    link(upstream, "current", 2.5, 4)
    link(upstream, "max", 32.0, 8)
    link(slot, "max", 8.0, 16)
    (gpu,) = gpus()
    assert (n.nvmlDeviceGetCurrPcieLinkGeneration(gpu), n.nvmlDeviceGetCurrPcieLinkWidth(gpu)) == (
        1,
        4,
    )
    assert (n.nvmlDeviceGetMaxPcieLinkGeneration(gpu), n.nvmlDeviceGetMaxPcieLinkWidth(gpu)) == (
        3,
        8,
    )
    assert (n.nvmlDeviceGetGpuMaxPcieLinkGeneration(gpu), n.nvmlDeviceGetPcieSpeed(gpu)) == (
        5,
        2500,
    )

    write(upstream, {"current_link_speed": "Unknown"})
    assert code(n.nvmlDeviceGetCurrPcieLinkWidth, gpu) == n.NVML_ERROR_NOT_SUPPORTED
    card.set(pp_dpm_pcie="0: 2.5GT/s, x1 81Mhz\n1: 5.0GT/s, x2 619Mhz *")
    assert (n.nvmlDeviceGetCurrPcieLinkGeneration(gpu), n.nvmlDeviceGetCurrPcieLinkWidth(gpu)) == (
        2,
        2,
    )


@pytest.mark.parametrize(
    "route, numa, level",
    [
        ("pci0000:00 0000:00:01.0 0000:01:00.0 0000:02:08.0", 0, n.NVML_TOPOLOGY_SINGLE),
        (
            "pci0000:00 0000:00:01.0 0000:01:00.0 0000:02:08.0 0000:05:00.0 0000:06:00.0",
            0,
            n.NVML_TOPOLOGY_MULTIPLE,
        ),
        ("pci0000:00 0000:00:02.0", 0, n.NVML_TOPOLOGY_HOSTBRIDGE),
        ("pci0000:40 0000:40:01.0", 0, n.NVML_TOPOLOGY_NODE),
        ("pci0000:40 0000:40:01.0", 1, n.NVML_TOPOLOGY_SYSTEM),
    ],
)
def test_common_ancestor(machine, gpus, route, numa, level):
    machine.add_radeon(route=["pci0000:00", "0000:00:01.0", "0000:01:00.0", "0000:02:00.0"]).set(
        numa_node=0
    )
    machine.add_radeon("0000:41:00.0", route=route.split()).set(numa_node=numa)
    first, second = gpus()
    assert n.nvmlDeviceGetTopologyCommonAncestor(first, second) == level
    assert [bytes(gpu) for gpu in n.nvmlDeviceGetTopologyNearestGpus(first, level)] == [
        bytes(second)
    ]
    assert n.nvmlDeviceGetTopologyNearestGpus(first, level - 10) == []


def test_affinity(radeon, gpus):
    (gpu,) = gpus()
    assert list(n.nvmlDeviceGetMemoryAffinity(gpu, 1, 0)) == [1]
    assert code(n.nvmlDeviceGetNumaNodeId, gpu) == n.NVML_ERROR_NOT_SUPPORTED
    radeon.set(numa_node=3, local_cpulist="2-3,64,200")
    assert list(n.nvmlDeviceGetCpuAffinity(gpu, 3)) == [0b1100, 1, 0]
    assert (list(n.nvmlDeviceGetMemoryAffinity(gpu, 2, 0)), n.nvmlDeviceGetNumaNodeId(gpu)) == (
        [8, 0],
        3,
    )
    assert [len(n.nvmlSystemGetTopologyGpuSet(cpu)) for cpu in (64, 65)] == [1, 0]


def test_a_gpu_with_no_place_is_near_every_cpu(radeon, gpus):
    radeon.set(local_cpulist=None)
    words = n.nvmlDeviceGetCpuAffinity(gpus()[0], 128)
    assert sum(word << 64 * index for index, word in enumerate(words)) == sum(
        1 << cpu for cpu in os.sched_getaffinity(0)
    )


def test_binding_a_thread(radeon):
    result = python(f"""
        import os
        allowed = os.sched_getaffinity(0)
        open("{radeon.dir}/local_cpulist", "w").write(str(max(allowed)))
        n.nvmlInit()
        gpu = n.nvmlDeviceGetHandleByIndex(0)
        n.nvmlDeviceSetCpuAffinity(gpu)
        print(os.sched_getaffinity(0) == {{max(allowed)}})
        n.nvmlDeviceClearCpuAffinity(gpu)
        print(os.sched_getaffinity(0) >= allowed)
    """)
    assert result.stdout == "True\nTrue\n"


def test_xgmi_and_peer_to_peer(machine, gpus):
    cards = [machine.add_radeon(f"0000:0{bus}:00.0") for bus in range(3, 8)]
    links = {
        "io_links/0/properties": properties(type=2, node_to=0, weight=20),
        "io_links/1/properties": properties(type=11, node_to=2, weight=15),
        "io_links/2/properties": properties(type=11, node_to=3, weight=30),
        "p2p_links/0/properties": properties(type=2, node_to=4, weight=40, flags=0b1101),
    }
    write(cards[0].kfd_node, links)
    handles = gpus()

    def reached(kind):
        return [n.nvmlDeviceGetP2PStatus(handles[0], other, kind) == 0 for other in handles]

    assert reached(0) == reached(1) == [True, True, True, True, False]
    assert reached(2) == reached(3) == [True, True, True, False, False]
    assert n.nvmlDeviceGetFieldValues(handles[0], [91])[0].value.uiVal == 1
    assert n.nvmlDeviceGetNvLinkRemotePciInfo(handles[0], 0).bus == 4
    assert [code(n.nvmlDeviceGetNvLinkState, handles[0], link) for link in (0, 1, 99)] == [0, 3, 2]


def test_peers_after_kfd_has_numbered_its_nodes_anew(machine, gpus):
    """When a card is unbound, the nodes after its own each move down by one."""
    gone, first, second, third = (machine.add_radeon(f"0000:0{bus}:00.0") for bus in range(3, 7))

    def link(node, to):
        write(node, {"io_links/0/properties": properties(type=11, node_to=to, weight=15)})

    link(first.kfd_node, 4)
    handles = gpus()
    assert n.nvmlDeviceGetNvLinkRemotePciInfo(handles[1], 0).bus == 6

    shutil.rmtree(gone.kfd_node)
    for earlier, later in pairwise([gone, first, second, third]):
        later.kfd_node.rename(earlier.kfd_node)
    link(gone.kfd_node, 3)
    assert n.nvmlDeviceGetNvLinkRemotePciInfo(handles[1], 0).bus == 6
    assert code(n.nvmlDeviceGetNvLinkState, handles[2], 0) == n.NVML_ERROR_NOT_SUPPORTED
