"""What the graphics kernel alone tells, through /dev/dxg and through gdi32.dll."""

import json
from dataclasses import replace

import pytest

from testbed import GIB, MIB, wddm

APU, XTX = "AMD Radeon(TM) Graphics", "AMD Radeon RX 7900 XTX"
NONE = "Not Supported"
KERNEL_CALLS = ("enumerate", "open", "close", "info", "statistics", "processes")


def without_libraries(host):
    adapters = wddm.radeons()
    for adapter in adapters:
        adapter.adl = {}
    host.show(adapters)


def test_identity(host):
    nvml = host.start_with_all()
    pci = nvml.get("PciInfo")
    assert (pci["busId"], pci["pciDeviceId"]) == ("00000000:03:00.0", 0x744C1002)
    assert pci["pciSubSystemId"] == 0x471E1DA2
    assert nvml.get("UUID") == "GPU-00000000-0300-0000-0000-000000000000"
    assert nvml.get("UUID", gpu=APU) == "GPU-00000000-1200-0000-0000-000000000000"
    assert nvml.get("DriverModel") == [0, 0]
    assert nvml.get("VbiosVersion") == "022.001.002.008.000001"
    assert nvml.get("MinorNumber") == NONE
    query = ("--query-gpu=name,memory.total,driver_model.current", "--format=csv,noheader")
    assert host.run("nvidia-smi", *query, "-i", "0").strip() == f"{XTX}, 24560 MiB, WDDM"
    gpus = json.loads(host.run("omnivml", "doctor", "--json"))["gpus"]
    assert ["driver" in gpu["name_source"] for gpu in gpus] == [True, True]


def test_memory_is_hips(host):
    """An APU has its own, and of the shared all in librocdxg and three quarters in PAL.

    PAL takes only half of 1536 MiB or less. No page counts twice, though apertures map it too.
    """
    halo = wddm.strix_halo()
    old = replace(halo, luid=1, bus=0xC6, name="On Windows 10", windows_10=True)
    small = replace(wddm.integrated_radeon(), luid=2, bus=19, name="Small", shared=1536 * MIB)
    host.show([*wddm.radeons(), halo, old, small])
    nvml = host.start_with_all()

    def mebibytes(part):
        gpus = [XTX, APU, "8060S", "Windows 10", "Small"]
        return [nvml.get("MemoryInfo", gpu=gpu)[part] // MIB for gpu in gpus]

    if host.is_windows:
        # `hipInfo` prints the first two as 23.98 and 12.20 GB.
        assert mebibytes("total") == [24_560, 12_494, 88 * 1024, 88 * 1024, 485 + 768]
    else:
        assert mebibytes("total") == [24_560, 16_497, 96 * 1024, 96 * 1024, 485 + 1536]
    assert mebibytes("used") == [6144, 441, 46 * 1024, 46 * 1024, 441]
    host.scene.adapters[1].segments[0].resident += GIB
    host.scene.save()
    assert nvml.get("MemoryInfo")["used"] == 7 * GIB
    if host.is_windows:
        # Other programs have taken all but 2 GiB, which leaves what is set aside for the GPU.
        host.scene.available = 2 * GIB
        host.scene.save()
        assert nvml.get("MemoryInfo", gpu="8060S")["free"] == (24 + 2) * GIB
        assert nvml.get("MemoryInfo")["free"] == 24_560 * MIB - 7 * GIB


def test_sensors_and_engines(host):
    without_libraries(host)
    nvml = host.start_with_all()
    assert [nvml.get("Temperature", 0, gpu=gpu) for gpu in (APU, XTX)] == [NONE, 56]
    assert [nvml.get("TemperatureThreshold", which) for which in (0, 1)] == [105, 100]
    assert [nvml.get("FanSpeed", gpu=gpu) for gpu in (APU, XTX)] == [NONE, 24]
    assert [nvml.get("ClockInfo", clock) for clock in (0, 2, 3)] == [2304, 1249, NONE]
    assert [nvml.get("MaxClockInfo", clock) for clock in (0, 2)] == [2526, 1250]
    assert nvml.get("PowerUsage") == NONE
    # Neither the copy engine's 95% nor the timer's 100% is the GPU's load.
    nvml.settles("DeviceGetUtilizationRates(gpu('XTX')).gpu", 60)
    nvml.settles("DeviceGetEncoderUtilization(gpu('XTX'))[0]", 30)
    nvml.settles("DeviceGetDecoderUtilization(gpu('XTX'))[0]", 45)
    assert nvml.get("JpgUtilization") == NONE
    # A reset starts the counters again.
    host.scene.adapters[1].nodes[2].busy = 20
    host.change(1, fan_rpm=0)
    nvml.settles("DeviceGetUtilizationRates(gpu('XTX')).gpu", 20)
    assert nvml.get("FanSpeed") == 0


def test_a_card_without_an_encoder_has_no_such_load(host):
    del host.scene.adapters[1].nodes[8]
    host.scene.save()
    nvml = host.start()
    nvml.settles("DeviceGetDecoderUtilization(gpu('XTX'))[0]", 45)
    assert nvml.get("EncoderUtilization") == NONE


def test_processes(host):
    nvml = host.start_with_all()

    def memory(kind, gpu):
        return {
            it["pid"]: it["usedGpuMemory"] for it in nvml.get(f"{kind}RunningProcesses", gpu=gpu)
        }

    assert memory("Compute", XTX) == memory("Graphics", XTX) == {1116: 144 * MIB, 12220: 5 * GIB}
    assert memory("Compute", APU) == {1116: 128 * MIB}
    samples = "DeviceGetProcessUtilization(gpu('XTX'), 0)"
    shares = f"[[it.pid, it.smUtil, it.encUtil] for it in {samples}]"
    # Their 4% and 60% overlap, on a GPU at 60%.
    nvml.settles(shares, [[1116, 4, 30], [12220, 56, 0]])
    host.change(1, processes=[wddm.Process(1116, 40 * GIB)])
    assert memory("Compute", XTX) == {1116: 6 * GIB}
    host.change(0, processes=[])
    host.change(1, processes=[])
    assert memory("Compute", XTX) == {}


def test_an_intel_pair(host):
    host.show(wddm.intel_pair())
    nvml = host.start()
    assert nvml.names() == ["Intel(R) UHD Graphics 770", "Intel(R) Arc(TM) A750 Graphics"]
    uhd, arc = (nvml.get("MemoryInfo", gpu=gpu) for gpu in (0, 1))
    assert (uhd["total"], uhd["used"]) == (16 * GIB + 128 * MIB, 700 * MIB)
    assert (arc["total"], arc["used"]) == (8096 * MIB, 2 * GIB)
    nvml.settles("DeviceGetUtilizationRates(gpu(1)).gpu", 70)
    nvml.settles("DeviceGetEncoderUtilization(gpu(1))[0]", 20)
    assert nvml.get("FanSpeed", gpu=1) == NONE

    # An integrated GPU may give no PCI address, or one that means "not on PCI".
    for no_address in ({"refused": {6}}, {"bus": 0xFFFF_FFFF, "slot": 0xFFFF, "function": 0xFFFF}):
        arc, uhd, _ = wddm.intel_pair()
        host.show([arc, replace(uhd, luid=uhd.luid + len(no_address), **no_address)])
        uhd = nvml.init_again().get("MemoryInfo", gpu="UHD")
        assert uhd != NONE and (uhd["total"], uhd["used"]) == (16 * GIB + 128 * MIB, 700 * MIB)


def test_a_call_that_writes_nothing_is_no_reading(host):
    without_libraries(host)
    host.change(0, unwritten={3, 6, 8})
    host.change(1, unwritten={61, 62, 63, 64}, unwritten_statistics={3, 5})
    nvml = host.start_with_all()
    assert sorted(nvml.names()) == ["AMD GPU 0x164e", XTX]
    assert nvml.get("MemoryInfo", gpu="0x164e") == NONE
    for name in (
        "MemoryInfo",
        "UtilizationRates",
        "EncoderUtilization",
        "FanSpeed",
        "VbiosVersion",
    ):
        assert nvml.get(name) == NONE, name
    for name in ("Temperature", "TemperatureThreshold", "ClockInfo", "MaxClockInfo"):
        assert nvml.get(name, 0) == NONE, name


def test_a_reset_and_a_new_driver(host):
    without_libraries(host)
    nvml = host.start(init=False, OMNIVML_DEVICES="all")
    host.change(0, resetting=True)
    assert nvml("Init()") is not None
    host.change(0, resetting=False)
    assert nvml("Init()") is None and nvml.names() == [XTX, APU]
    nvml("globals().update(card=gpu('XTX'))")
    host.change(1, luid=0x20000)
    assert nvml("DeviceGetMemoryInfo(card)") == "GPU is lost"
    assert nvml.get("MemoryInfo", gpu=1)["used"] == 441 * MIB
    nvml("(Shutdown(), Init())")
    assert nvml.get("MemoryInfo")["used"] == 6 * GIB


@pytest.mark.parametrize("adapters", [wddm.radeons(), [wddm.rx_7900_xtx()]])
def test_call_budgets_and_that_every_handle_is_closed(host, adapters):
    host.show(adapters)
    nvml = host.start()
    calls = [line for line in host.scene.calls() if not line.startswith("handle")]
    assert all(call.startswith(KERNEL_CALLS) for call in calls)
    assert len(calls) <= 12 * len(adapters)
    for _ in range(2):
        assert nvml.get("MemoryInfo", gpu=0)["used"] == 6 * GIB
        calls = host.scene.calls()
        assert set(calls) == {"statistics 3"} and len(calls) <= 5
    for name in ("Name", "UtilizationRates", "FanSpeed", "ComputeRunningProcesses", "Serial"):
        nvml.get(name, gpu=0)
    log = host.scene.history()
    opened, closed = (
        sorted(line.split()[1] for line in log if line.startswith(word))
        for word in ("handle", "close")
    )
    assert opened == closed != []
