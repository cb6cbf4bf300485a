"""Every reading of a card that is awake, against what the chip was told to show."""

import time
from pathlib import Path

import pynvml
import pytest

from guest.card import plug
from guest.models import CARDS, MI210, MODELS, RADEON_680M, RX_7900_XTX
from guest.monitor import answer, handle, poll
from guest.programs import OUTSIDER, ROOT, USER, in_new_process, query
from guest.work import MIB, Compute

every_model = pytest.mark.parametrize("model", [*MODELS, MI210], ids=str)
every_card = pytest.mark.parametrize("model", CARDS, ids=str)


def busy(model, **controls):
    card = plug(model, load=80, celsius=66, **controls)
    card.keep_awake()
    return card


def as_everyone(work):
    """What `work` gives, which must be the same for root and for users in no special group."""
    roots, *others = (in_new_process(work, user) for user in (ROOT, USER, OUTSIDER))
    assert others == [roots, roots]
    return roots


@every_model
def test_sensors_follow_the_chip(model):
    card = busy(model)
    gpu = handle()
    for load, celsius in (80, 66), (0, 35), (100, 91), (5, 40):
        card.steer(load=load, celsius=celsius)
        assert poll(gpu) == model.shows(load, celsius)


@every_model
def test_everyone_reads_the_same_sensors(model):
    busy(model)
    assert as_everyone(lambda: poll(handle())) == model.shows(80, 66)


@every_card
def test_nvidia_smi(model):
    busy(model)
    wanted = {
        "name": model.name,
        "pci.bus_id": "00000001:03:00.0",
        "pci.device_id": f"0x{model.device:04X}1002",
        "vbios_version": "113-MODEL-001",
        "memory.total": str(model.vram_mib),
        "utilization.gpu": "80",
        "utilization.memory": "40",
        "temperature.gpu": "66",
        "temperature.memory": "70",
        "power.draw": f"{model.watts_at(80)}.00",
        "power.limit": f"{model.watts}.00",
        "power.default_limit": f"{model.watts}.00",
        "clocks.gr": str(model.gfx[1]),
        "clocks.mem": str(model.mem[1]),
        "clocks.max.mem": str(model.mem[1]),
        "fan.speed": "25",
        "pcie.link.gen.current": "4",
        "pcie.link.gen.max": "4",
        "pcie.link.width.current": "16",
        "pcie.link.width.max": "16",
        "display_active": "Disabled",
        "ecc.errors.corrected.volatile.total": "[N/A]",
    }
    for user in ROOT, OUTSIDER:
        assert dict(zip(wanted, query(",".join(wanted), user), strict=True)) == wanted


def test_an_apu_has_no_fan_or_limit():
    busy(RADEON_680M)
    fields = "name,temperature.gpu,power.draw,clocks.gr,clocks.max.gr,fan.speed,power.limit"
    assert query(fields) == ["AMD Radeon 680M", "66", "21.00", "2200", "2200", "[N/A]", "[N/A]"]


def test_an_apus_socket_is_its_module():
    busy(RADEON_680M)
    assert query("module.power.draw.average") == ["21.00"]


@pytest.mark.parametrize("model", [*CARDS, RADEON_680M], ids=str)
def test_the_drivers_stub_is_no_replay_count(model):
    busy(model)
    assert answer(pynvml.nvmlDeviceGetPcieReplayCounter, handle()) == "NotSupported"


def test_the_margin_is_to_the_nearest_limit():
    """The memory is at 70 of 100 degrees, and the edge at 66 of 100."""
    busy(CARDS[0])
    assert pynvml.nvmlDeviceGetMarginTemperature(handle()) == 30


def test_two_cards_are_told_apart():
    first, second = busy(CARDS[0]), busy(CARDS[-1], slot=1)
    second.steer(load=30, celsius=50)
    gpus = handle(0), handle(1)
    assert [poll(gpu) for gpu in gpus] == [first.model.shows(80, 66), second.model.shows(30, 50)]
    assert len({pynvml.nvmlDeviceGetUUID(gpu) for gpu in gpus}) == 2
    assert answer(pynvml.nvmlDeviceGetHandleByIndex, 2) == "InvalidArgument"


def facts():
    gpu = handle()
    slowdown = pynvml.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN
    return {
        "cores": pynvml.nvmlDeviceGetNumGpuCores(gpu),
        "bus_bits": pynvml.nvmlDeviceGetMemoryBusWidth(gpu),
        "bar1_mib": pynvml.nvmlDeviceGetBAR1MemoryInfo(gpu).bar1Total >> 20,
        "memory_clocks": pynvml.nvmlDeviceGetSupportedMemoryClocks(gpu),
        "limits": pynvml.nvmlDeviceGetPowerManagementLimitConstraints(gpu),
        "slowdown": pynvml.nvmlDeviceGetTemperatureThreshold(gpu, slowdown),
        "margin": pynvml.nvmlDeviceGetMarginTemperature(gpu),
        "rpm": pynvml.nvmlDeviceGetFanSpeedRPM(gpu),
        "video": pynvml.nvmlDeviceGetClockInfo(gpu, pynvml.NVML_CLOCK_VIDEO),
        "state": pynvml.nvmlDeviceGetPerformanceState(gpu),
        "irq": pynvml.nvmlDeviceGetIrqNum(gpu),
    }


def test_the_other_readings():
    card = busy(RX_7900_XTX, overdrive=1)
    assert as_everyone(facts) == {
        "cores": 6144,
        "bus_bits": 384,
        "bar1_mib": 256,
        "memory_clocks": [1249, 772, 456, 96],
        # 10% below the default and 15% above, which the driver cuts to whole watts.
        "limits": [261_000, 333_000],
        "slowdown": 100,
        "margin": 100 - 66,
        "rpm": 3200 * 25 // 100,
        "video": 2934,
        "state": 0,
        "irq": int(card.path("msi_irqs/*").name),
    }


@pytest.mark.parametrize("model", [*CARDS, MI210], ids=str)
def test_reasons_for_a_low_clock(model):
    card, gpu = busy(model), handle()
    reasons = []
    for load, throttled in (80, 0), (100, 40), (0, 0):
        card.steer(load=load, throttled=throttled)
        reasons.append(pynvml.nvmlDeviceGetCurrentClocksEventReasons(gpu))
    assert reasons == [
        0,
        pynvml.nvmlClocksEventReasonSwPowerCap,
        pynvml.nvmlClocksEventReasonGpuIdle,
    ]


def test_an_apu_s_memory_is_the_pool_that_hip_allocates_from():
    card, gpu = busy(RADEON_680M), handle()
    bank = Path("/sys/class/kfd/kfd/topology/nodes/1/mem_banks/0/properties").read_text()
    before = pynvml.nvmlDeviceGetMemoryInfo(gpu)
    assert f"size_in_bytes {before.total}\n" in bank
    Compute(card, 100)
    rise = pynvml.nvmlDeviceGetMemoryInfo(gpu).used - before.used
    assert rise / MIB == pytest.approx(102, abs=2)


def test_an_instinct_s_energy_counter_is_exact_and_never_falls():
    card, gpu = busy(MI210), handle()
    start = pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu)
    time.sleep(5)
    card.steer(load=0)
    time.sleep(5)
    middle = pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu)
    assert (middle - start) / 1000 == pytest.approx(5 * 248 + 5 * 42, rel=0.01)
    card.reset()
    after_reset = pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu)
    assert after_reset >= middle
    time.sleep(5)
    rise = pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu) - after_reset
    assert rise / 1000 == pytest.approx(5 * 42, rel=0.02)
