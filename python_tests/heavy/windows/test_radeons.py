"""A Radeon's sensors through ADL, and the life of the log that samples them."""

import struct
import time
from dataclasses import replace

from testbed import wddm
from testbed.wddm.hosts import eventually

NONE = "Not Supported"
HOT_SPOT = 1  # NVML_TEMPERATURE_GPU_MAX
POWER = "DeviceGetPowerUsage(gpu('XTX'))"


def xtx(**changes):
    return replace(wddm.rx_7900_xtx(), **changes)


def test_every_generation_gives_what_amds_overlay_shows(windows):
    cards = [xtx(), *wddm.generations(), wddm.strix_halo(), wddm.integrated_radeon()]
    windows.show(cards)
    fields = "pci.bus,power.draw,temperature.gpu,temperature.memory,clocks.sm,clocks.mem,fan.speed"
    arguments = (f"--query-gpu={fields}", "--format=csv,noheader,nounits")
    assert sorted(windows.run("nvidia-smi", *arguments, OMNIVML_DEVICES="all").splitlines()) == [
        "0x03, 238.00, 57, 64, 2304, 1249, 24",
        "0x04, 135.00, 64, N/A, 1304, 904, 34",
        "0x05, 165.00, 65, 76, 1305, 905, 35",
        "0x06, 180.00, 66, 76, 1306, 906, 36",
        "0x07, 255.00, 67, 76, 1307, 907, 37",
        "0x08, 304.00, 68, 76, 1308, 908, 38",
        "0x12, 21.00, 44, N/A, 600, 2000, [N/A]",
        "0xC5, 45.00, 71, N/A, 2900, [N/A], [N/A]",
    ]
    assert "made log 0" in windows.scene.history() and windows.scene.held() == []

    nvml = windows.start_with_all()
    names = ["XTX", "580", "Vega", "5700", "6900", "9070", "8060S"]
    hot_spots = [nvml.get("Temperature", HOT_SPOT, gpu=name) for name in names]
    assert hot_spots == [58, NONE, 88, 88, 88, 88, NONE]
    loads = f"[DeviceGetUtilizationRates(gpu(name)).gpu for name in {names}]"
    nvml.settles(loads, [60, 35, 35, 35, 35, 35, 80])


def test_an_rx_7000_is_steady_from_the_first_reading(windows):
    """The driver's log is empty for its first second, and the deprecated query jumps."""
    windows.show([xtx(log_milliseconds=1000)])
    nvml = windows.start()
    for name in ("Name", "MemoryInfo", "ComputeRunningProcesses"):
        nvml.get(name)
    assert not [call for call in windows.scene.calls() if call.startswith("adl")]
    for _ in range(6):
        assert [nvml(POWER), nvml.get("ClockInfo", 0)] == [238_000, 2304]
        load = nvml.get("UtilizationRates")
        assert 0 < load["gpu"] < 100 and load["memory"] == 2
        time.sleep(0.2)
    assert windows.scene.calls().count("adl create") == 1
    windows.scene.adapters[0].adl["BOARD_POWER"] = 310
    windows.scene.save()
    nvml.settles(POWER, 310_000)


def test_what_adl_cannot_tell_is_not_made_up(windows):
    no_log = xtx(adl_calls={"query"})
    # As on one Strix Halo and one RX 5700 XT.
    refusing = xtx(luid=1, bus=4, name="Refusing", refusing_rows=3)
    windows.show([no_log, refusing])
    nvml = windows.start()
    for _ in range(4):
        assert [nvml(POWER), nvml.get("ClockInfo", 0)] == [NONE, 2304]
    assert nvml.get("PowerUsage", gpu="Refusing") == NONE
    # The kernel's figure is the edge's.
    assert [nvml.get("Temperature", it, gpu="Refusing") for it in (0, HOT_SPOT)] == [56, NONE]
    assert windows.scene.held() == []


def test_the_top_of_the_power_range_is_captured_but_is_no_limit(windows):
    windows.show([xtx()])
    assert windows.start().get("PowerManagementLimit") == NONE
    rows = (windows.capture() / "wddm.tsv").read_text().splitlines()
    reply = next(row for row in rows if row.startswith("pmlog 0000:03:00.0 ranges")).split("\t")[2]
    board_power = 73
    assert struct.unpack_from("<2i", bytes.fromhex(reply), 8 * board_power) == (0, 500)


def test_where_a_generations_own_source_fails_another_serves(windows):
    polaris, _, _, rdna2, _ = wddm.generations()
    # As is reported of an RX 480 under later drivers, and of logs that start but stay empty.
    polaris.adl_calls = {"query"}
    rdna2.log_milliseconds = 10**9
    windows.show([polaris, rdna2])
    nvml = windows.start_with_all()
    # Each new log would hold the caller up while it waits for the first sample.
    end = time.monotonic() + 15
    while time.monotonic() < end:
        assert [nvml.get("PowerUsage", gpu=it) for it in ("580", "6900")] == [135_000, 255_000]
        time.sleep(0.5)
    assert windows.scene.history().count("made log 1") == 1


def test_rows_that_refuse_a_busy_start_a_reset_and_a_new_driver(windows):
    polaris = replace(wddm.generations()[0], refusing_rows=1)
    windows.show([xtx(refusing_rows=2, library_busy=True), polaris])
    nvml = windows.start_with_all()
    assert nvml(POWER) == NONE
    windows.change(0, library_busy=False)
    assert nvml.init_again(OMNIVML_DEVICES="all")(POWER) == 238_000
    assert nvml.get("PowerUsage", gpu="580") == 135_000

    # After a hang the log stands still at 238 W.
    windows.scene.adapters[0].adl["BOARD_POWER"] = 90
    windows.change(0, resets=1)
    nvml.settles(POWER, 90_000)

    # Under a new driver it does so again, and the old context answers nothing.
    nvml("globals().update(card=gpu('XTX'))")
    windows.scene.adapters[0].adl["BOARD_POWER"] = 120
    windows.change(0, luid=0x20000)
    nvml.settles("DeviceGetPowerUsage(card)", "GPU is lost")
    nvml.init_again(OMNIVML_DEVICES="all").settles(POWER, 120_000)
    nvml.settles("DeviceGetPowerUsage(gpu('580'))", 135_000)
    nvml("Shutdown()")
    eventually(windows.scene.held, [])


# The host's own log of the graphics clock, in a context of its own.
OWN_LOG = """
adl, pointer = ctypes.CDLL("atiadlxx.dll"), ctypes.byref
context, device = ctypes.c_void_p(), ctypes.c_uint()
asked, started = (ctypes.c_ushort * 288)(1), (ctypes.c_void_p * 8)()
asked[256] = 100
adl.ADL2_Main_ControlX2_Create(ctypes.cdll.msvcrt.malloc, 1, pointer(context), 1)
adl.ADL2_Device_PMLog_Device_Create(context, 0, pointer(device))
adl.ADL2_Adapter_PMLog_Start(context, 0, asked, started, device)
own_log = (ctypes.c_uint * 6).from_address(started[0])
"""


def test_our_log_ends_with_the_questions_and_anothers_goes_on(windows):
    windows.show([xtx()])
    nvml = windows.start()
    nvml(f"exec({OWN_LOG!r}, globals())")
    theirs = ["device 0", "log 0"]
    assert windows.scene.held() == theirs

    assert nvml(POWER) == 238_000
    assert windows.scene.held() == sorted(theirs * 2)
    eventually(windows.scene.held, theirs)
    windows.scene.adapters[0].adl.update(BOARD_POWER=310, CLK_GFXCLK=2500)
    windows.scene.save()
    assert nvml(POWER) == 310_000
    nvml("Shutdown()")
    eventually(windows.scene.held, theirs)

    windows.scene.adapters[0].adl["CLK_GFXCLK"] = 1900
    windows.scene.save()
    nvml.settles("own_log[4:]", [1, 1900])
