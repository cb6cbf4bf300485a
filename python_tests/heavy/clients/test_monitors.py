"""Monitors that print once. The figures are those in the machines' own files."""

import json
import re

import pytest

from testbed import GIB, MIB
from testbed.clients import evaluate, output, squeezed


def test_nvitop_shows_the_cards_memory_sensors_and_processes():
    table = squeezed(output("framework16", "nvitop", "-1", "-U"))
    assert "| 0 AMD Radeon RX 7700S Off | 00000000:03:00.0" in table
    assert re.search(r"\| 30% 34C P\d+ 1W / 100W \| 3100MiB / 8176MiB \| 0% Default", table)
    assert re.search(r"\| N/A 25C P\d+ 3W / N/A \| 201.6MiB / 29.28GiB \|", table)
    assert re.search(r"\| 0 48211 C \S+ 3072MiB ", table)
    assert re.search(r"\| 1 2101 G \S+ 423.0MiB ", table)


@pytest.mark.parametrize(
    ("visible", "buses"),
    [(None, ["63", "43", "03", "26", "E3", "C3", "83", "A3"]), ("6,1", ["83", "43"])],
)
def test_nvitop_maps_cuda_ordinals_to_gpus(monkeypatch, visible, buses):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    script = "import nvitop; result = [gpu.bus_id() for gpu in nvitop.Device.cuda.all()]"
    assert evaluate("mi210x8", script) == [f"00000000:{bus}:00.0" for bus in buses]


def test_nvisel_picks_the_idle_gpus():
    chosen = output("mi210x8", "nvisel", "--min-free-memory", "60GiB")
    assert sorted(chosen.strip().split(",")) == ["2", "3", "4", "5", "7"]


def test_gpustat_has_every_figure():
    row = squeezed(output("rx580", "gpustat", "-a", "--no-color")).splitlines()[1]
    assert row == (
        "[0] AMD Radeon RX 580 Series | 44°C, 14 %, 11 % (E: 0 % D: 0 %), 41 / 155 W"
        " | 512 / 4096 MB |"
    )


def test_gpustat_puts_each_process_on_its_gpus():
    gpus = json.loads(output("mi210x8", "gpustat", "--json"))["gpus"]
    assert [gpu["temperature.gpu"] for gpu in gpus] == [58, 59, 35, 36, 37, 38, 64, 40]
    assert [
        (gpu["index"], process["pid"], process["gpu_memory_usage"])
        for gpu in gpus
        for process in gpu["processes"]
    ] == [(0, 90210, 40 << 10), (1, 90210, 41 << 10), (6, 90377, 12 << 10)]


def test_py3smi_reads_the_old_records():
    table = squeezed(output("framework16", "py3smi"))
    assert re.search(r"\| 0 30% 34C \d+ 1W / 100W \| 3100MiB / 8176MiB \| 0% Default", table)
    assert re.search(r"\| 0 \S+ 48211 .*3072MiB \|", table)


def test_nvidia_ml_py3_reads_the_old_records():
    script = """
        import pynvml as n
        n.nvmlInit()
        gpu = n.nvmlDeviceGetHandleByIndex(0)
        pci = n.nvmlDeviceGetPciInfo(gpu)
        result = [
            n.nvmlDeviceGetName(gpu).decode(),
            pci.busId.decode(),
            pci.pciDeviceId,
            n.nvmlDeviceGetMemoryInfo(gpu).used,
            [[p.pid, p.usedGpuMemory] for p in n.nvmlDeviceGetComputeRunningProcesses(gpu)],
        ]
    """
    assert evaluate("framework16", script, "legacy") == [
        "AMD Radeon RX 7700S",
        "0000:03:00.0",
        0x7480_1002,
        3100 * MIB,
        [[48211, 3 * GIB]],
    ]
