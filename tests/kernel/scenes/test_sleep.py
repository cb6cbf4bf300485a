"""A card sleeps under monitors, wakes and is reset, and nobody's work is missed meanwhile."""

import ctypes
import json
import os
import threading
import time
from pathlib import Path

import pynvml
import pytest

from guest.card import plug, wait_until
from guest.models import CARDS
from guest.monitor import answer, handle, poll
from guest.programs import OTHER_USER, OUTSIDER, USER, Program, in_new_process, output, query, start
from guest.work import Compute, Graphics

every_card = pytest.mark.parametrize("model", CARDS, ids=str)


def asleep(model, celsius=41):
    return {**model.shows(0, celsius), "watts": 0, "gfx": 0, "mem": 0, "fan": 0}


def watch(gpu, seconds, period=0.5):
    rounds = []
    for _ in range(round(seconds / period)):
        rounds.append(poll(gpu))
        time.sleep(period)
    return rounds


def joules(gpu):
    return pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu) / 1000


def temperature(gpu):
    return answer(pynvml.nvmlDeviceGetTemperature, gpu, pynvml.NVML_TEMPERATURE_GPU)


def signs(card):
    """The driver's count of users, and the card's interrupts."""
    counts = Path("/sys/kernel/irq", card.path("msi_irqs/*").name, "per_cpu_count").read_text()
    return int(card.read("power/runtime_usage")), sum(map(int, counts.split(",")))


def test_the_two_signs_cover_all_work_between_them_and_wake_nothing():
    card = plug()
    game = Graphics(card)
    time.sleep(1)
    card.steer(job_ms=2000)
    usage, interrupts = signs(card)
    assert usage == 0
    card.read("hwmon/*/temp1_input")
    assert signs(card) == (0, interrupts)

    threading.Thread(target=game.draw).start()
    time.sleep(0.5)
    usage, interrupts = signs(card)
    time.sleep(1)
    assert usage > 0 and signs(card) == (usage, interrupts)
    time.sleep(1)
    assert signs(card)[0] == 0 and signs(card)[1] > interrupts

    assert wait_until(lambda: signs(card) and card.is_asleep(), 7)
    start(lambda: Compute(card), OTHER_USER)
    time.sleep(10)
    assert signs(card)[0] > 0


@every_card
def test_an_unused_card_falls_asleep_under_a_monitor_and_its_threads(model):
    card = plug(model)
    start(lambda: Graphics(card).draw(), USER)
    gpu, wakes = handle(), card.firmware()["wakes"]
    joules(gpu)
    pynvml.nvmlDeviceGetSamples(gpu, pynvml.NVML_TOTAL_POWER_SAMPLES, 0)
    rounds = watch(gpu, 10)
    assert (rounds[0], rounds[-1]) == (model.shows(0), asleep(model))
    assert watch(gpu, 36, period=6) == [asleep(model)] * 6
    assert card.is_asleep() and card.firmware()["wakes"] == wakes


@pytest.mark.parametrize("lag", [0.3, 3.5])
def test_it_falls_asleep_under_two_monitors_and_both_see_it_wake(lag):
    card = plug()
    first = Program(lambda: watch(handle(), 22, period=1), USER)
    time.sleep(lag)
    second = Program(lambda: watch(handle(), 22 - lag, period=1), OTHER_USER)
    assert wait_until(card.is_asleep, 10)
    time.sleep(5)
    assert card.is_asleep()
    card.steer(load=80, celsius=60, job_ms=10, wake_ms=300)
    start(lambda: Graphics(card).keep_drawing(), USER)
    for rounds in first.result(), second.result():
        assert asleep(card.model) in rounds and rounds[-1] == card.model.shows(80, 60)
        assert all("NotSupported" not in each.values() for each in rounds)


def in_a_container(work):
    """As a container's runtime does it: new processes and mounts, and a /proc of their own."""
    new_pids, new_mounts = 0x2000_0000, 0x2_0000
    assert ctypes.CDLL(None).unshare(new_pids | new_mounts) == 0
    reading, writing = os.pipe()
    if os.fork() == 0:
        output("mount --make-rprivate / && mount -t proc proc /proc")
        os.write(writing, json.dumps(work()).encode())
        os._exit(0)
    os.close(writing)
    return json.loads(os.read(reading, 1 << 16))


@pytest.mark.parametrize("monitor", ["another user", "a container"])
@pytest.mark.parametrize("work", ["short jobs", "one long job", "compute"])
def test_work_that_the_monitor_cannot_see_is_measured(monitor, work):
    """The work begins at 3 s on a card that has been idle, and lasts 5 s."""
    card = plug()
    game = Graphics(card)
    if work == "compute":
        start(lambda: Compute(card), USER)

    def measure():
        gpu = handle()
        before = joules(gpu)
        return watch(gpu, 10), joules(gpu) - before

    if monitor == "another user":
        program = Program(measure, OTHER_USER)
    else:
        program = Program(lambda: in_a_container(measure))
    time.sleep(3)
    card.steer(load=100, job_ms=5000 if work == "one long job" else 2)
    began = time.monotonic()
    while time.monotonic() < began + 5:
        if work != "compute":
            game.draw()
        time.sleep(0.03)
    card.steer(load=0)
    length = time.monotonic() - began
    rounds, used = program.result()
    assert rounds[7:14] == [card.model.shows(100)] * 7
    expected = length * card.model.watts + (10 - length) * card.model.idle_watts
    assert used == pytest.approx(expected, rel=0.03)


def test_two_programs_that_start_together_on_a_sleeping_card_are_both_answered():
    card = plug(wake_ms=300)
    card.fall_asleep()
    wakes = card.firmware()["wakes"]
    first = Program(lambda: temperature(handle()), USER)
    time.sleep(0.1)
    second = Program(lambda: temperature(handle()), OUTSIDER)
    assert [first.result(), second.result(), card.firmware()["wakes"]] == [41, 41, wakes + 1]


def test_a_card_that_is_waking_keeps_its_readings_and_setters():
    card = plug(wake_ms=1000)
    gpu = handle()
    poll(gpu)

    def begin_to_wake():
        card.fall_asleep()
        Program(card.wake)
        time.sleep(0.1)
        assert card.read("power/runtime_status") == "resuming"

    begin_to_wake()
    assert poll(gpu) == asleep(card.model)
    time.sleep(2)
    begin_to_wake()
    assert query("temperature.gpu,power.limit") == ["41", "289.00"]
    begin_to_wake()
    assert output("nvidia-smi -pl 270").endswith("All done.")
    assert card.firmware()["watts"] == 270


def test_a_card_that_is_being_reset_keeps_its_readings_and_setters():
    card = plug(load=50)
    card.keep_awake()
    monitor = Program(lambda: watch(handle(), 4, period=0.1))
    time.sleep(1)
    Program(card.reset)

    def refuses():
        try:
            return not card.read("gpu_busy_percent")
        except OSError:
            return True

    assert wait_until(refuses, 1)
    setter = Program(lambda: output("nvidia-smi -lgc 500,2660"))
    assert in_new_process(lambda: poll(handle())) == card.model.shows(50)
    assert setter.result().endswith("All done.")
    assert monitor.result() == [card.model.shows(50)] * 40
    assert card.firmware()["resets"] == 1


@pytest.mark.parametrize(
    ("wake", "cooled", "wakes"), [("auto", 38, 1), ("never", "NotSupported", 0)]
)
def test_a_warm_temperature_stands_for_thirty_seconds(monkeypatch, wake, cooled, wakes):
    monkeypatch.setenv("OMNIVML_WAKE", wake)
    card = plug(celsius=78)
    gpu, before = handle(), card.firmware()["wakes"]
    assert temperature(gpu) == 78
    card.fall_asleep()
    card.steer(celsius=38)
    assert temperature(gpu) == 78
    time.sleep(26)
    assert temperature(gpu) == cooled
    time.sleep(120)
    assert (temperature(gpu), card.firmware()["wakes"]) == (cooled, before + wakes)
