"""What is particular to WSL2."""

from dataclasses import replace

import pytest

from testbed import MIB, nvidia, wddm
from testbed.machine import write


def test_the_list_is_that_of_librocdxgs_table(wsl):
    cards = [0x7448, 0x7449, 0x744A, 0x744B, 0x744C, 0x745E, 0x7470, 0x747E, 0x7480]
    known = [*cards, 0x7550, 0x7551, 0x7590, 0x150E, 0x1586, 0x1114, 0x1900, 0x1902]
    # An RX 580, an RX 6900 XT, a Radeon 780M and a desktop Ryzen's GPU.
    unknown = [0x67DF, 0x73BF, 0x15BF, 0x164E]
    nvml = wsl.start()

    def listed(ids):
        # Windows's order is not that of the buses.
        wsl.show([wddm.radeon_card(f"{id:x}", id, 99 - place) for place, id in enumerate(ids)])
        return [int(name, 16) for name in nvml.init_again().names()]

    assert listed(unknown + known[:8]) == known[:8]
    assert listed(unknown + known[8:]) == known[8:]
    # With nothing for HIP, a monitor still gets every GPU, in PCI order.
    assert listed(unknown) == unknown[::-1]
    # Owners add their cards to the table.
    added = "# RX 6900 XT\r\n  0x73BF,10,3,0\r\n# 0x67DF,8,0,3\n5567,11,0,3"
    write(wsl.root, {"opt/rocm/share/rocdxg/dids.conf": added})
    assert listed([*unknown, 0x744C][::-1]) == [0x744C, 0x15BF, 0x73BF]


@pytest.mark.parametrize(
    "refused",
    [
        {"refused": {6, 8, 25, 61, 62, 63, 64}, "refusal": "EPERM"},
        {"refused": {6, 8, 25, 61, 62, 63, 64}, "refusal": "EINVAL"},
        {"refused": {6, 8, 25, 61, 62, 63, 64}, "refusal": "ENOENT"},
        {"refused_statistics": {3, 5}, "refusal": "EINVAL"},
        {"refused_statistics": {6, 9}, "refusal": "EPERM"},
        {"old_kernel": True},
    ],
)
def test_a_refused_query_is_not_repeated(wsl, refused):
    """The kernel logs each one."""
    wsl.show([replace(wddm.rx_7900_xtx(), **refused)])
    nvml = wsl.start()

    def poll():
        for name in ["Name", "MemoryInfo", "UtilizationRates", "FanSpeed", "VbiosVersion"]:
            nvml.get(name, gpu=0)
        for name in ["Temperature", "TemperatureThreshold", "ClockInfo", "ProcessUtilization"]:
            nvml.get(name, 0, gpu=0)
        nvml.get("ComputeRunningProcesses", gpu=0)
        return [line for line in wsl.scene.calls() if line.startswith("dmesg")]

    assert poll()
    assert poll() == []
    # vLLM and Ray start NVML around each query.
    nvml.init_again()
    assert poll() == []


def test_what_failed_during_a_reset_is_asked_again(wsl):
    nvml = wsl.start()
    wsl.change(1, resetting=True)
    assert nvml.get("Temperature", 0, gpu=0) != 56
    wsl.change(1, resetting=False)
    nvml.settles("DeviceGetTemperature(gpu('XTX'), 0)", 56)


def test_gpus_without_an_address_or_named_engines_stay_apart(wsl):
    for adapter in (0, 1):
        wsl.change(adapter, refused={6, 25})
    nvml = wsl.start_with_all()
    assert len({nvml.get("UUID", gpu=gpu) for gpu in (0, 1)}) == 2
    nvml.settles("DeviceGetUtilizationRates(gpu('XTX')).gpu", 100)
    assert nvml.get("EncoderUtilization") == "Not Supported"


def test_processes_are_named_by_pid_where_the_kernel_can_list_them(wsl):
    nvml = wsl.start()
    assert nvml("SystemGetProcessName(12220)") == "/home/private/train"
    (wsl.root / "proc/12227/status").unlink()
    listed = nvml.get("ComputeRunningProcesses")
    assert [(it["pid"], it["usedGpuMemory"]) for it in listed] == [(1116, 144 * MIB)]
    wsl.change(1, unwritten_statistics={9})
    assert nvml.get("ComputeRunningProcesses")[0]["usedGpuMemory"] is None
    wsl.change(1, old_kernel=True)
    assert nvml.get("ComputeRunningProcesses") == "Not Supported"


def test_no_descriptor_is_kept(wsl):
    nvml = wsl.start()
    for name in ("MemoryInfo", "UtilizationRates", "ComputeRunningProcesses"):
        nvml.get(name)
    folder = wsl.root.parents[-1] / f"proc/{nvml.process.pid}/fd"
    assert not [link for link in folder.iterdir() if link.resolve().name == "dxg"]


def test_nvidias_library_is_used_only_with_an_nvidia_adapter(wsl, tmp_path):
    """WSL2 puts the library into every distribution once the host has had NVIDIA's driver."""
    folder = nvidia.build(tmp_path).parent
    nvml = wsl.start(LD_LIBRARY_PATH=folder)
    assert nvml.names() == ["AMD Radeon RX 7900 XTX"]
    assert nvml(f"{str(folder)!r} + '/libnvidia' in open('/proc/self/maps').read()") is False
    wsl.show([*wddm.radeons(), replace(wddm.rx_7900_xtx(), luid=9, bus=1, vendor=0x10DE)])
    assert wsl.start(LD_LIBRARY_PATH=folder).names() == ["Stand-in 0", "Stand-in 1"]
