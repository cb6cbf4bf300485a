"""A monitor that asks for events comes to no harm, and is promised nothing that does not come."""

import os
import time
from pathlib import Path

import pynvml as n
import pytest

from guest.card import plug
from guest.models import RX_6900_XT
from guest.monitor import answer, handle
from guest.programs import ROOT, USER, start

KFD_PROCESSES = Path("/sys/class/kfd/kfd/proc")


def register():
    """As NVIDIA's device plug-in does, and then as a program that does not ask first."""
    gpu = handle()
    events = n.nvmlEventSetCreate()
    n.nvmlDeviceRegisterEvents(gpu, n.nvmlDeviceGetSupportedEventTypes(gpu), events)
    answer(n.nvmlDeviceRegisterEvents, gpu, n.nvmlEventTypeXidCriticalError, events)
    return events


def register_and_stay():
    register()


def register_and_shut_down():
    n.nvmlEventSetFree(register())
    n.nvmlShutdown()


@pytest.mark.parametrize("unbound", [0, 1], ids=["its own card", "another card"])
def test_a_monitor_that_has_registered_outlives_an_unbind(unbound):
    cards = [plug(RX_6900_XT, slot=slot) for slot in (0, 1)]
    monitors = [
        start(register_and_stay, ROOT),
        start(register_and_stay, USER),
        start(register_and_shut_down, ROOT),
    ]
    assert os.listdir(KFD_PROCESSES) == []
    cards[unbound].unbind()
    time.sleep(20)
    assert [monitor.is_alive() for monitor in monitors] == [True] * 3
    # Linux 6.12 oopsed here, which would end the guest.
    for monitor in monitors:
        monitor.end()
    time.sleep(5)


def test_no_fault_or_reset_is_promised():
    card = plug(RX_6900_XT)
    gpu, events = handle(), register()
    assert n.nvmlDeviceGetSupportedEventTypes(gpu) == 0
    refusal = answer(n.nvmlDeviceRegisterEvents, gpu, n.nvmlEventTypeXidCriticalError, events)
    assert refusal == "NotSupported"
    card.reset()
    assert answer(n.nvmlEventSetWait_v2, events, 3000) == "Timeout"
