"""The figures that topo, nvlink and their like give. The layouts are those of public reports."""

import os
import subprocess
from xml.etree import ElementTree

import pynvml as n
import pytest

from testbed import DIST, GIB
from testbed.machine import properties, write
from testbed.smi import smi


@pytest.fixture
def server(machine):
    """GPUs 0 and 1 share a switch and an XGMI link. 0 reaches 2, in another NUMA node, by PCIe."""
    switch = ["pci0000:00", "0000:00:01.0", "0000:01:00.0"]
    routes = [[*switch, "0000:02:00.0"], [*switch, "0000:02:01.0"], ["pci0000:80", "0000:80:01.0"]]
    cards = []
    for bus, route, node in zip(["03", "04", "81"], routes, [0, 0, 1]):
        card = machine.add_radeon(f"0000:{bus}:00.0", route=route, gfx=90010)
        card.set(numa_node=node, local_cpulist=["0-3", "4-7"][node], pcie_replay_count=int(bus))
        cards.append(card)
    for card, other in [(cards[0], 2), (cards[1], 1)]:
        link = properties(
            type=11, node_to=other, weight=15, min_bandwidth=50_000, max_bandwidth=50_000, flags=1
        )
        write(card.kfd_node, {"io_links/0/properties": link})
    # Flags 4 and 8 deny atomics.
    by_pcie = properties(type=2, node_to=3, weight=72, flags=13)
    write(cards[0].kfd_node, {"p2p_links/0/properties": by_pcie})


def cells(*arguments):
    """The rows of a matrix of three GPUs."""
    return [line.split()[1:4] for line in smi("topo", *arguments).splitlines()[1:4]]


def test_the_pci_matrix_leaves_out_direct_links(server):
    assert cells("-m")[0] == ["X", "NV1", "SYS"]
    assert cells("-mp") == [["X", "PIX", "SYS"], ["PIX", "X", "SYS"], ["SYS", "SYS", "X"]]


def test_peer_access(server):
    assert smi("topo", "-p2p", "r").startswith(
        " \t\x1b[4mGPU0\tGPU1\tGPU2\t\x1b[0m\n"
        " GPU0\tX\tOK\tOK\t\n GPU1\tOK\tX\tNS\t\n GPU2\tNS\tNS\tX\t\n\nLegend:\n"
    )
    assert cells("-p2p", "n")[0] == cells("-p2p", "a")[0] == ["X", "OK", "NS"]


def test_neighbours(server):
    assert smi("topo", "-C", "-M", "-i", "0000:81:00.0") == (
        "NUMA IDs of closest CPU: 1\nNUMA IDs of closest memory: 1\n"
    )
    assert [smi("topo", "-c", cpu).splitlines()[1] for cpu in (3, 4)] == ["0, 1", "2"]
    nearest = [smi("topo", "-n", level, "-i", 0).splitlines()[1] for level in (0, 1, 4, 5)]
    assert nearest == ["None", "1", "1", "1, 2"]
    assert smi("topo", "-p", "-i", "0,1") == (
        "Device 0 is connected to device 1 by way of a single PCIe switch.\n"
    )
    assert "between NUMA nodes" in smi("topo", "-p", "-i", "1,2")


def test_a_declared_gpu_has_the_affinity_that_the_library_gives(monkeypatch, gpus):
    monkeypatch.setenv("OMNIVML_GPUS", "h100")
    (mask,) = n.nvmlDeviceGetCpuAffinity(gpus()[0], 1)
    _, _, runs, node, *_ = smi("topo", "-m").splitlines()[1].split("\t")
    ends = [[int(cpu) for cpu in run.split("-")] for run in runs.split(",")]
    cpus = {cpu for run in ends for cpu in range(run[0], run[-1] + 1)}
    assert (cpus, node) == (os.sched_getaffinity(0), "0")
    assert sum(1 << cpu for cpu in cpus if cpu < 64) == mask


def test_links(server):
    def lines(*arguments):
        return smi("nvlink", *arguments, "-i", 0).splitlines()[1:]

    assert lines("-s") == ["\t Link 0: 50 GB/s"]
    assert lines("-p") == ["\t Link 0: 00000000:04:00.0"]
    assert lines("-R") == ["\t Link 0: Remote Device 00000000:04:00.0: Link N/A"]
    assert lines("-info") == ["\t Link 0: Version 3"]
    assert lines("-c")[::2] == [
        "\t Link 0, P2P is supported: true",
        "\t Link 0, P2P atomics supported: true",
        "\t Link 0, SLI is supported: false",
    ]
    assert lines("-e") == [f"\t Link 0: {of} Errors: N/A" for of in ("Replay", "Recovery", "CRC")]
    assert lines("-s", "-l", 1) == ["\t Link 1: N/A"]
    assert smi("nvlink", "-e", "-i", 2).endswith(")\nDevice does not have or support Nvlink\n")


def test_pcie_replays_and_unprotected_memory(server):
    assert smi("pci", "-gErrCnt", "-i", 2).endswith(")\n    REPLAY_COUNTER: 81\n")
    assert smi("conf-compute", "-gm").count(f"Unprotected memory size: {24 * GIB >> 10} KiB") == 3


def test_dmon_and_pmon_as_csv(machine, radeon):
    machine.add_compute_process(41, 'a,"b', radeon, GIB)
    bare = ["-c", 1, "--format", "csv,noheader,nounit"]
    assert smi("dmon", "-s", "pc", *bare) == "0, 150, 55, 62, 1249, 1790\n"
    assert smi("pmon", "-s", "m", *bare) == "0, 41, C, 1024, 0, a;'b\n"


@pytest.mark.parametrize("subject", [[], ["-u"]])
def test_the_dtd_declares_every_element_in_its_place(machine, radeon, subject):
    machine.add_compute_process(41, "python3", radeon, GIB)
    radeon.set(**{"ras/gpu_vram_bad_pages": "0x00000abc : 0x00001000 : R"})
    dtd, report = smi("--dtd", *subject), smi("-q", "-x", "--dtd", *subject)
    assert dtd in report
    declared = {line.split()[1]: line.split() for line in dtd.replace(")*>", "").splitlines()[::-1]}
    for element in ElementTree.fromstring(report).iter():
        assert {child.tag for child in element} <= set(declared[element.tag][3:])


def test_a_widely_copied_setup_script_runs_to_its_end(radeon, monkeypatch):
    monkeypatch.setenv("PATH", f"{DIST / 'bin'}:{os.environ['PATH']}")
    script = """
        nvidia-smi -pm ENABLED; nvidia-smi -acp UNRESTRICTED; nvidia-smi --auto-boost-default=0
        nvidia-smi -ac 2505,875; nvidia-smi -i 0 -c EXCLUSIVE_PROCESS; nvidia-smi -e 0
        nvidia-smi -mig 0; nvidia-smi mig -dci; nvidia-smi mig -dgi; nvidia-smi -rac
        nvidia-smi -L | wc -l
        nvidia-smi -q -g 0 -d UTILIZATION | awk '/GPU +:/ {print $3}'
        nvidia-smi -q -d Memory | grep -A4 "^GPU" | grep Used | awk '{print $3}'
        nvidia-smi topo -C -i 0 | awk -F': ' '{print $2}'
    """
    output = subprocess.check_output(["sh", "-ec", script], text=True)
    assert output.split()[-4:] == ["1", "37", "300", "0"]
