"""One rule for every GPU whose memory is the system's: on a host, in Docker and in LXC."""

import pynvml as n
import pytest

from testbed import GIB, KIB, MIB
from testbed.machine import write
from testbed.smi import query
from testbed.strix_halo import add_strix_halo, enter_lxc
from testbed.tool import capture
from testbed.vendors import add_intel, add_jetson

CLIENTS = "sys/kernel/debug/nvmap/iovmm/clients"


def pool(gpu):
    memory = n.nvmlDeviceGetMemoryInfo(gpu, n.nvmlMemory_v2)
    assert memory.total == memory.used + memory.reserved + memory.free
    return memory.total, memory.used, memory.free


def add_loaded(machine, kind):
    """A GPU whose programs hold 20 GiB. Gives the size of its pool on a host with 124 GiB."""
    if kind == "Strix Halo":
        add_strix_halo(machine).set(mem_info_gtt_used=20 * GIB)
        return 96 * GIB
    if kind == "Jetson":
        add_jetson(machine)
        write(machine.root, {CLIENTS: f"user llama 77 {20 * GIB >> 10}K"})
    else:
        device = {"Lunar Lake": 0x64A0, "Panther Lake": 0xB080}[kind]
        add_intel(machine, "xe", device, slot=False).add_client(50, system=20 * GIB)
    return 124 * GIB


@pytest.mark.parametrize("kind", ["Strix Halo", "Lunar Lake", "Panther Lake", "Jetson"])
@pytest.mark.parametrize(
    "total, available, unused",
    [(124, 60, 50), (8, 7, 7), (124, 123, 123)],
    ids=["host or Docker", "LXC", "LXC without a limit"],
)
def test_the_figures_are_the_hosts(machine, gpus, kind, total, available, unused):
    size = add_loaded(machine, kind)
    machine.set_memory(total * GIB, available * GIB, MemFree=unused * GIB)
    machine.set_node_memory(0, total=64 * GIB, unused=20 * GIB, cached=4 * GIB)
    machine.set_node_memory(1, total=60 * GIB, unused=30 * GIB, cached=6 * GIB)
    assert pool(gpus()[0]) == (size, 20 * GIB, 60 * GIB)


def test_on_a_host_the_kernels_estimate_comes_first(machine, gpus):
    add_strix_halo(machine)
    machine.set_memory(124 * GIB, 57 * GIB, MemFree=50 * GIB + 30 * MIB)
    machine.set_node_memory(0, total=124 * GIB, unused=50 * GIB, cached=10 * GIB)
    assert pool(gpus()[0])[2] == 57 * GIB


def test_an_idle_strix_halo_in_lxc(machine, gpus, tmp_path, monkeypatch):
    add_strix_halo(machine)
    enter_lxc(machine)
    (gpu,) = gpus()
    assert n.nvmlDeviceGetMemoryInfo(gpu).used == 512 * MIB
    # The host starts something large.
    machine.set_node_memory(0, total=124 * GIB, unused=30 * GIB, cached=2 * GIB, GPUReclaim=GIB)
    assert pool(gpu) == (96 * GIB, 512 * MIB, 33 * GIB)
    monkeypatch.setenv("OMNIVML_ROOT", str(capture(tmp_path / "replay")))
    assert query("memory.total,memory.used,memory.free") == [["98304", "512", "33792"]]


@pytest.mark.parametrize(
    "kept, free",
    [(24_407_784, (30_962 - 79) * MIB), (70_000_000, 21_930_336 * KIB), (0, 21_930_336 * KIB)],
)
def test_pages_that_the_driver_keeps_are_free(machine, gpus, kept, free):
    apu = machine.add_radeon(vram=512 * MIB, pool=30_962 * MIB, gfx=110500)
    apu.set(mem_info_gtt_total=30_962 * MIB, mem_info_gtt_used=79 * MIB)
    machine.set_memory(61_924 * MIB, 21_930_336 * KIB, GPUReclaim=kept * KIB)
    assert pool(gpus()[0]) == (30_962 * MIB, 79 * MIB, free)


@pytest.mark.parametrize("text", ["", "Node 0 MemTotal: lots", f"Node 0 MemTotal: {2**63} kB"])
def test_a_garbled_node_leaves_the_figures_of_proc(machine, gpus, text):
    add_strix_halo(machine)
    machine.set_memory(124 * GIB, 57 * GIB)
    write(machine.root, {"sys/devices/system/node/node0/meminfo": f"{text}\nNode 0 MemFree: 1 kB"})
    assert pool(gpus()[0])[2] == 57 * GIB


def test_buffers_that_processes_share_take_nothing_from_what_is_free(machine, gpus):
    igpu = add_intel(machine, "xe", 0x64A0, slot=False)
    for pid in (50, 51):
        igpu.add_client(pid, system=12 * GIB)
    assert pool(gpus()[0]) == (64 * GIB, 16 * GIB, 48 * GIB)
