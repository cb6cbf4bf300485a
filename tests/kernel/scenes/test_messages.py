"""Messages to the firmware, which are what a reading costs on a card."""

import os
import time

import pytest

from guest.card import LINUX, plug
from guest.messages import messages
from guest.models import CARDS, RX_6900_XT
from guest.monitor import handle, poll
from guest.programs import output


def asks_for_the_limit(model):
    """Linux 7.3 takes four messages for any card's power limit. Only RDNA 2's is shared."""
    return LINUX >= (7, 3) and model is not RX_6900_XT


def at_work(model=RX_6900_XT):
    card = plug(model, load=80)
    card.keep_awake()
    return card


@pytest.mark.parametrize("model", CARDS, ids=str)
def test_a_monitors_round(model):
    card, gpu = at_work(model), handle()

    def sensors():
        assert poll(gpu) == model.shows(80)

    assert messages(card, sensors) <= (6 if asks_for_the_limit(model) else 2)


@pytest.mark.parametrize("model", CARDS, ids=str)
def test_nvidia_smi(model):
    most = 20 if asks_for_the_limit(model) else 6
    assert messages(at_work(model), lambda: output("nvidia-smi"), rounds=4) <= most


def test_a_limit_that_another_program_sets_shows_at_once_or_without_truncation_soon():
    card, gpu = at_work(), handle()
    for watts in 270, 280, 265:
        time.sleep(0.1)
        poll(gpu)
        output(f"echo {watts}000000 >{card.path('hwmon/*/power1_cap')}")
        assert poll(gpu)["limit"] == watts
    time.sleep(0.1)
    poll(gpu)
    os.write(os.open(card.path("hwmon/*/power1_cap"), os.O_WRONLY), b"275000000")
    time.sleep(5)
    assert poll(gpu)["limit"] == 275
