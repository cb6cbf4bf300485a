"""What is particular to WSL2."""

from dataclasses import replace

from testbed import MIB, nvidia, wddm


def test_a_refused_query_is_not_repeated(wsl):
    """The kernel logs each one."""
    wsl.change(1, refused={62})
    nvml = wsl.start()
    assert [nvml.get("Temperature", 0) for _ in range(3)] == ["Not Supported"] * 3
    assert wsl.scene.calls().count("info 1 62") == 1


def test_gpus_without_an_address_or_named_engines_stay_apart(wsl):
    for adapter in (0, 1):
        wsl.change(adapter, refused={6, 25})
    nvml = wsl.start()
    assert len({nvml.get("UUID", gpu=gpu) for gpu in (0, 1)}) == 2
    nvml.settles("DeviceGetUtilizationRates(gpu(1)).gpu", 100)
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
    assert nvml.names() == ["AMD Radeon(TM) Graphics", "AMD Radeon RX 7900 XTX"]
    assert nvml(f"{str(folder)!r} + '/libnvidia' in open('/proc/self/maps').read()") is False
    wsl.show([*wddm.radeons(), replace(wddm.rx_7900_xtx(), luid=9, bus=1, vendor=0x10DE)])
    assert wsl.start(LD_LIBRARY_PATH=folder).names() == ["Stand-in 0", "Stand-in 1"]
