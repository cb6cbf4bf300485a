"""What the graphics kernel alone tells, through /dev/dxg and through gdi32.dll."""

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


def test_identity_and_memory_are_hips(host):
    nvml = host.start()
    assert nvml.names() == [APU, XTX]
    pci = nvml.get("PciInfo")
    assert (pci["busId"], pci["pciDeviceId"]) == ("00000000:03:00.0", 0x744C1002)
    assert pci["pciSubSystemId"] == 0x471E1DA2
    assert nvml.get("UUID") == "GPU-00000000-0300-0000-0000-000000000000"
    assert nvml.get("UUID", gpu=0) == "GPU-00000000-1200-0000-0000-000000000000"
    assert nvml.get("DriverModel") == [0, 0]
    assert nvml.get("VbiosVersion") == "022.001.002.008.000001"
    assert nvml.get("MinorNumber") == NONE
    apu, xtx = (nvml.get("MemoryInfo", gpu=gpu) for gpu in (0, 1))
    assert [f"{pool['total'] / GIB:.2f}" for pool in (apu, xtx)] == ["12.20", "23.98"]
    assert (apu["used"], xtx["used"]) == (441 * MIB, 6 * GIB)
    host.scene.adapters[1].segments[0].resident += GIB
    host.scene.save()
    assert nvml.get("MemoryInfo")["used"] == 7 * GIB
    query = "--query-gpu=name,memory.total,driver_model.current"
    assert host.run("nvidia-smi", query, "--format=csv,noheader").splitlines() == [
        f"{APU}, 12494 MiB, WDDM",
        f"{XTX}, 24560 MiB, WDDM",
    ]


def test_sensors_and_engines(host):
    without_libraries(host)
    nvml = host.start()
    assert [nvml.get("Temperature", 0, gpu=gpu) for gpu in (0, 1)] == [NONE, 56]
    assert [nvml.get("TemperatureThreshold", which) for which in (0, 1)] == [105, 100]
    assert [nvml.get("FanSpeed", gpu=gpu) for gpu in (0, 1)] == [NONE, 24]
    assert [nvml.get("ClockInfo", clock) for clock in (0, 2, 3)] == [2304, 1249, NONE]
    assert [nvml.get("MaxClockInfo", clock) for clock in (0, 2)] == [2526, 1250]
    assert nvml.get("PowerUsage") == NONE
    # Neither the copy engine's 95% nor the timer's 100% is the GPU's load.
    nvml.settles("DeviceGetUtilizationRates(gpu(1)).gpu", 60)
    nvml.settles("DeviceGetEncoderUtilization(gpu(1))[0]", 30)
    nvml.settles("DeviceGetDecoderUtilization(gpu(1))[0]", 45)
    assert nvml.get("JpgUtilization") == NONE
    # A reset starts the counters again.
    host.scene.adapters[1].nodes[2].busy = 20
    host.change(1, fan_rpm=0)
    nvml.settles("DeviceGetUtilizationRates(gpu(1)).gpu", 20)
    assert nvml.get("FanSpeed") == 0


def test_a_card_without_an_encoder_has_no_such_load(host):
    del host.scene.adapters[1].nodes[8]
    host.scene.save()
    nvml = host.start()
    nvml.settles("DeviceGetDecoderUtilization(gpu(1))[0]", 45)
    assert nvml.get("EncoderUtilization") == NONE


def test_processes(host):
    nvml = host.start()

    def memory(kind, gpu):
        return {
            it["pid"]: it["usedGpuMemory"] for it in nvml.get(f"{kind}RunningProcesses", gpu=gpu)
        }

    assert memory("Compute", 1) == memory("Graphics", 1) == {1116: 144 * MIB, 12220: 5 * GIB}
    assert memory("Compute", 0) == {1116: 128 * MIB}
    samples = "DeviceGetProcessUtilization(gpu(1), 0)"
    shares = f"[[it.pid, it.smUtil, it.encUtil] for it in {samples}]"
    # Their 4% and 60% overlap, on a GPU at 60%, or at 62% by ADL.
    nvml.settles(shares, [[1116, 4, 30], [12220, 58 if host.is_windows else 56, 0]])
    host.change(1, processes=[wddm.Process(1116, 40 * GIB)])
    assert memory("Compute", 1) == {1116: 6 * GIB}
    host.change(0, processes=[])
    host.change(1, processes=[])
    assert memory("Compute", 1) == {}


def test_an_arc_follows_a_ryzens_gpu(host):
    arcs = [gpu for gpu in wddm.intel_pair() if "A750" in gpu.name]
    host.show([*arcs, wddm.integrated_radeon()])
    assert host.start().names() == [APU, "Intel(R) Arc(TM) A750 Graphics"]


def test_an_intel_pair(host):
    host.show(wddm.intel_pair())
    nvml = host.start()
    assert nvml.names() == ["Intel(R) UHD Graphics 770", "Intel(R) Arc(TM) A750 Graphics"]
    uhd, arc = (nvml.get("MemoryInfo", gpu=gpu) for gpu in (0, 1))
    assert (uhd["total"], uhd["used"]) == (16 * GIB + 128 * MIB, 700 * MIB)
    assert (arc["total"], arc["used"]) == (8096 * MIB, 2 * GIB)
    nvml.settles("DeviceGetUtilizationRates(gpu(1)).gpu", 70)
    nvml.settles("DeviceGetEncoderUtilization(gpu(1))[0]", 20)
    assert nvml.get("FanSpeed") == NONE


def test_only_real_gpus_of_these_vendors_are_listed(host):
    xtx = wddm.rx_7900_xtx()
    host.show(
        [
            replace(xtx, luid=1, bus=4, name="Remote display", flags={"indirect"}),
            replace(xtx, luid=2, bus=5, name="Software", flags={"software"}),
            replace(xtx, luid=3, bus=6, name="Display only", flags={"display-only"}),
            replace(xtx, luid=4, bus=7, name="Adreno", vendor=0x5143),
            replace(xtx, name="Radeon\xae, 1", flags={"hybrid-integrated"}),
            replace(xtx, luid=5, name="The same again"),
        ]
    )
    nvml = host.start(OMNIVML_DEVICES="all")
    (name,) = nvml.names()
    assert name.startswith("Radeon\xae") and "," not in name
    assert nvml.get("MemoryInfo", gpu=0)["total"] == (24_560 + 12_009) * MIB
    host.show([wddm.basic_render_driver()])
    assert nvml("(Shutdown(), Init())") == "Driver Not Loaded"


@pytest.mark.parametrize(
    ("variables", "on_windows", "in_wsl"),
    [
        ({"HIP_VISIBLE_DEVICES": "1"}, [XTX], [XTX]),
        ({"HIP_VISIBLE_DEVICES": "1,0"}, [APU, XTX], [XTX, APU]),
        ({"HIP_VISIBLE_DEVICES": "1,x,0"}, [XTX], [XTX]),
        ({"HIP_VISIBLE_DEVICES": "2,0"}, [], []),
        ({"ROCR_VISIBLE_DEVICES": "1"}, [APU, XTX], [XTX]),
        # Clients apply this one themselves, and must come to HIP's first device.
        ({"CUDA_VISIBLE_DEVICES": "1"}, [APU, XTX], [APU, XTX]),
        ({"CUDA_VISIBLE_DEVICES": "1,0"}, [XTX, APU], [APU, XTX]),
        ({"CUDA_VISIBLE_DEVICES": "0", "HIP_VISIBLE_DEVICES": "1"}, [XTX, APU], [XTX, APU]),
    ],
)
def test_visibility(host, variables, on_windows, in_wsl):
    assert host.start(**variables).names() == (on_windows if host.is_windows else in_wsl)


def test_the_zero_uuid_of_zludas_fork_names_a_gpu_that_is_listed_alone(host):
    look_up = "DeviceGetName(DeviceGetHandleByUUID('GPU-00000000-0000-0000-0000-000000000000'))"
    assert host.start(HIP_VISIBLE_DEVICES="1")(look_up) == XTX
    assert host.start()(look_up) == "Not Found"


def test_a_call_that_writes_nothing_is_no_reading(host):
    without_libraries(host)
    host.change(0, unwritten={3, 6, 8})
    host.change(1, unwritten={61, 62, 63, 64}, unwritten_statistics={3, 5})
    nvml = host.start()
    assert nvml.names() == ["AMD GPU 0x164e", XTX]
    assert nvml.get("MemoryInfo", gpu=0) == NONE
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
    nvml = host.start(init=False)
    host.change(0, resetting=True)
    assert nvml("Init()") is not None
    host.change(0, resetting=False)
    assert nvml("Init()") is None and nvml.names() == [APU, XTX]
    nvml("globals().update(card=gpu(1))")
    host.change(1, luid=0x20000)
    assert nvml("DeviceGetMemoryInfo(card)") == "GPU is lost"
    assert nvml.get("MemoryInfo", gpu=0)["used"] == 441 * MIB
    nvml("(Shutdown(), Init())")
    assert nvml.get("MemoryInfo")["used"] == 6 * GIB


@pytest.mark.parametrize("adapters", [wddm.radeons(), [wddm.rx_7900_xtx()]])
def test_call_budgets_and_that_every_handle_is_closed(host, adapters):
    host.show(adapters)
    nvml = host.start()
    log = host.scene.calls()
    calls = [line for line in log if not line.startswith("handle")]
    assert all(call.startswith(KERNEL_CALLS) for call in calls)
    assert len(calls) <= 12 * len(adapters)
    index = [adapter.name for adapter in adapters].index(XTX)
    for _ in range(2):
        assert nvml.get("MemoryInfo", gpu=index)["used"] == 6 * GIB
        assert host.scene.calls() == ["statistics 3"] * 5
    for name in ("Name", "UtilizationRates", "FanSpeed", "ComputeRunningProcesses", "Serial"):
        nvml.get(name, gpu=index)
    log += host.scene.calls()
    opened, closed = (
        sorted(line.split()[1] for line in log if line.startswith(word))
        for word in ("handle", "close")
    )
    assert opened == closed != []
