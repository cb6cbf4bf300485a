"""Energy, which a Radeon has no counter for."""

import time

import pynvml as n
import pytest

from guest.card import plug, wait_until
from guest.models import RX_6900_XT
from guest.monitor import answer, handle


def joules():
    """A reading between an init and a shutdown of its own, as vLLM and Ray take them."""
    millijoules = n.nvmlDeviceGetTotalEnergyConsumption(handle())
    n.nvmlShutdown()
    return millijoules / 1000


def work(card, seconds):
    """Gives the joules that the chip has drawn for it. It is idle before and after."""
    start = time.monotonic()
    card.steer(load=100)
    time.sleep(seconds)
    length = time.monotonic() - start
    card.steer(load=0)
    return card.model.shows(100, 40)["watts"] * length


def test_work_between_a_shutdown_and_the_next_init_is_counted():
    card = plug(RX_6900_XT, load=0)
    card.keep_awake()
    start = joules()
    used = work(card, 5)
    assert joules() - start == pytest.approx(used, rel=0.03)


def test_the_sampling_that_goes_on_lets_the_card_sleep():
    card = plug(RX_6900_XT, load=0)
    joules()
    assert wait_until(card.is_asleep)
    wakes, start = card.firmware()["wakes"], joules()
    time.sleep(20)
    assert (joules(), card.firmware()["wakes"]) == (start, wakes)


def test_it_holds_up_no_unbind_and_goes_on_when_the_card_is_back():
    card = plug(RX_6900_XT, load=80)
    card.keep_awake()
    joules()
    time.sleep(1)
    before, gpu = joules(), handle()
    card.unbind()
    assert answer(n.nvmlDeviceGetTotalEnergyConsumption, gpu) == "GpuIsLost"
    n.nvmlShutdown()
    card.steer(load=0)
    card.bind()
    card.keep_awake()
    start = joules()
    used = work(card, 5)
    assert start >= before > 0
    assert joules() - start == pytest.approx(used, rel=0.03)
