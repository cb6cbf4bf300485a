"""A monitor goes on while its card is reset, unbound, pulled out, or fails to answer."""

import subprocess
import time

import pynvml
import pytest

from guest.card import plug
from guest.models import ANY_MESSAGE, CARDS, MODELS, RX_6900_XT, RX_7900_XTX
from guest.monitor import answer, handle, poll
from guest.programs import OUTSIDER, run

LOST = dict.fromkeys(RX_6900_XT.shows(0), "GpuIsLost")


def busy(model=RX_6900_XT, slot=0):
    card = plug(model, slot, load=30)
    card.keep_awake()
    return card


def distinct_rounds(gpu, seconds):
    rounds = []
    for _ in range(int(seconds * 10)):
        if (this := poll(gpu)) not in rounds:
            rounds.append(this)
        time.sleep(0.1)
    return rounds


@pytest.mark.parametrize("model", CARDS, ids=str)
def test_readings_follow_the_chip_after_a_reset(model):
    card, gpu = busy(model), handle()
    poll(gpu)
    card.reset()
    card.steer(load=60, celsius=50)
    assert card.firmware()["resets"] == 1
    assert poll(gpu) == model.shows(60, 50)


def test_a_handle_outlives_an_unbind():
    card, gpu = busy(), handle()
    assert poll(gpu) == card.model.shows(30)
    card.unbind()
    time.sleep(0.1)
    assert poll(gpu) == LOST
    assert answer(pynvml.nvmlDeviceGetMemoryInfo, gpu) == "GpuIsLost"
    card.bind()
    card.steer(load=70)
    assert poll(gpu) == card.model.shows(70)


def test_a_handle_keeps_its_card_when_the_kernel_s_numbers_swap():
    first, second = busy(), busy(RX_7900_XTX, slot=1)
    gpus = handle(0), handle(1)
    wanted = [first.model.shows(30), second.model.shows(30)]
    assert [poll(gpu) for gpu in gpus] == wanted
    first.unbind()
    time.sleep(0.1)
    assert [poll(gpu) for gpu in gpus] == [LOST, wanted[1]]
    second.unbind()
    second.bind()
    first.bind()
    assert [poll(gpu) for gpu in gpus] == wanted


def test_a_card_that_has_fallen_off_the_bus_is_lost():
    card, gpu = busy(), handle()
    poll(gpu)
    card.steer(pulled_out=1)
    time.sleep(1)
    assert poll(gpu)["celsius"] == "GpuIsLost"
    assert run("nvidia-smi", OUTSIDER).returncode == 15


def test_a_card_is_pulled_out_and_put_back():
    card, gpu = busy(), handle()
    uuid = pynvml.nvmlDeviceGetUUID(gpu)
    card.steer(pulled_out=1)
    card.remove()
    assert poll(gpu) == LOST
    pynvml.nvmlShutdown()
    assert answer(pynvml.nvmlInit) == "DriverNotLoaded"
    card.steer(pulled_out=0)
    card.rescan()
    assert pynvml.nvmlDeviceGetUUID(handle()) == uuid
    assert poll(gpu) == card.model.shows(30)


def test_another_model_in_the_slot_is_another_gpu():
    card, old = busy(), handle()
    poll(old)
    card.remove()
    new = busy(RX_7900_XTX)
    pynvml.nvmlShutdown()
    assert poll(handle()) == new.model.shows(30)
    assert poll(old) == LOST


def test_nvidia_smi_loops_through_an_unbind():
    busy()
    other = busy(slot=1)
    command = [
        "nvidia-smi",
        "--query-gpu=index,temperature.gpu",
        "--format=csv,noheader",
        "-l",
        "2",
    ]
    loop = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    time.sleep(1)
    other.unbind()
    time.sleep(2)
    other.bind()
    time.sleep(2)
    loop.terminate()
    lines = loop.communicate()[0].splitlines()
    assert lines == ["0, 41", "1, 41", "0, 41", "1, [GPU is lost]", "0, 41", "1, 41"]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_firmware_that_fails_gives_no_wrong_reading(model):
    card, gpu = busy(model), handle()
    poll(gpu)
    card.steer(load=90, celsius=80, refuse=ANY_MESSAGE, refusals=10_000)
    time.sleep(1)
    truth = model.shows(90, 80)
    for readings in distinct_rounds(gpu, 0.5):
        numbers = {name: value for name, value in readings.items() if not isinstance(value, str)}
        assert numbers.items() <= truth.items()
    card.steer(refusals=0)
    assert poll(gpu) == truth


@pytest.mark.parametrize("model", CARDS, ids=str)
def test_a_monitor_that_starts_while_the_firmware_fails_gets_every_reading_later(model):
    card = busy(model)
    card.steer(refuse=ANY_MESSAGE, refusals=10_000)
    gpu = handle()
    assert poll(gpu)["celsius"] == "NotSupported"
    card.steer(refusals=0)
    assert poll(gpu) == model.shows(30)
