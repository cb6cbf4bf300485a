"""Every reading of a card that is awake, against what the chip was told to show."""

import pynvml
import pytest

from guest.card import plug
from guest.models import CARDS, MODELS, RADEON_680M
from guest.monitor import answer, handle, poll
from guest.programs import OUTSIDER, ROOT, USER, in_new_process, query

every_model = pytest.mark.parametrize("model", MODELS, ids=str)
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


def test_two_cards_are_told_apart():
    first, second = busy(CARDS[0]), busy(CARDS[-1], slot=1)
    second.steer(load=30, celsius=50)
    gpus = handle(0), handle(1)
    assert [poll(gpu) for gpu in gpus] == [first.model.shows(80, 66), second.model.shows(30, 50)]
    assert len({pynvml.nvmlDeviceGetUUID(gpu) for gpu in gpus}) == 2
    assert answer(pynvml.nvmlDeviceGetHandleByIndex, 2) == "InvalidArgument"
