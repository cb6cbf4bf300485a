"""Who holds the card's memory and time, as the driver's fdinfo and KFD tell it."""

import os
import time

import pynvml
import pytest

from guest.card import plug, wait_until
from guest.models import MODELS, RX_7900_XTX
from guest.monitor import answer, handle
from guest.programs import OTHER_USER, ROOT, USER, in_new_process, output, start
from guest.work import MIB, Compute, Graphics

every_model = pytest.mark.parametrize("model", MODELS, ids=str)


def about(mib):
    """The driver adds a few MiB of page tables to what a process asks for."""
    return pytest.approx(mib + 2, abs=2)


def listed(index=0):
    """The graphics and the compute processes, each with its MiB."""
    gpu = handle(index)
    lists = (
        pynvml.nvmlDeviceGetGraphicsRunningProcesses,
        pynvml.nvmlDeviceGetComputeRunningProcesses,
    )
    return [{process.pid: process.usedGpuMemory / MIB for process in ask(gpu)} for ask in lists]


@every_model
def test_processes_come_and_go_with_their_memory(model):
    card = plug(model)
    gpu = handle()
    before = pynvml.nvmlDeviceGetMemoryInfo(gpu).used
    assert listed() == [{}, {}]
    game = start(lambda: Graphics(card, 100).draw(), USER)
    hip = start(lambda: Compute(card, 200), USER)
    time.sleep(1)
    assert listed() == [{game.pid: about(100)}, {hip.pid: about(200)}]
    if not model.is_apu:
        assert (pynvml.nvmlDeviceGetMemoryInfo(gpu).used - before) / MIB == pytest.approx(
            304, abs=4
        )
    game.end()
    hip.end()
    assert wait_until(lambda: listed() == [{}, {}])


def test_a_user_sees_others_compute_but_not_their_graphics():
    card = plug()
    game = start(lambda: Graphics(card, 100).draw(), USER)
    hip = start(lambda: Compute(card, 1024), USER)
    for user in ROOT, USER:
        assert in_new_process(listed, user) == [{game.pid: about(100)}, {hip.pid: about(1024)}]
    assert in_new_process(listed, OTHER_USER) == [{}, {hip.pid: about(1024)}]


def test_a_process_that_computes_and_draws_is_both():
    card = plug(job_ms=10)
    both = start(lambda: (Compute(card, 200), Graphics(card, 50).draw()), USER)
    assert [list(kind) for kind in listed()] == [[both.pid], [both.pid]]
    (row,) = (line for line in output("nvidia-smi").splitlines() if f" {both.pid} " in line)
    assert " C+G " in row


@every_model
def test_a_process_s_share_of_time(model):
    card = plug(model, job_ms=100, load=50)
    game = start(lambda: Graphics(card).keep_drawing(pause=0.1), USER)
    gpu = handle()
    answer(pynvml.nvmlDeviceGetProcessUtilization, gpu, 0)
    time.sleep(4)
    samples = pynvml.nvmlDeviceGetProcessUtilization(gpu, 0)
    assert {sample.pid: sample.smUtil for sample in samples} == {game.pid: pytest.approx(50, abs=5)}


def test_each_card_lists_only_its_own_processes():
    first, second = plug(), plug(RX_7900_XTX, slot=1)
    game = start(lambda: Graphics(first, 100).draw(), USER)
    hip = start(lambda: Compute(second, 200), USER)
    assert listed(0) == [{game.pid: about(100)}, {}]
    assert listed(1) == [{}, {hip.pid: about(200)}]


def test_a_duplicated_descriptor_is_counted_once():
    card = plug()
    game = start(lambda: os.dup(Graphics(card, 100).fd), USER)
    assert listed() == [{game.pid: about(100)}, {}]


def test_a_container_sees_only_its_own_processes_by_its_own_pids():
    card = plug()
    start(lambda: Compute(card, 1024), USER)

    def as_its_process_1():
        output("mount -t proc proc /proc")
        game = start(lambda: Graphics(card, 64).draw())
        hip = start(lambda: Compute(card, 512))
        return game.pid, hip.pid, listed()

    def container():
        os.unshare(os.CLONE_NEWPID | os.CLONE_NEWNS)
        return in_new_process(as_its_process_1)

    game, hip, lists = in_new_process(container)
    assert lists == [{game: about(64)}, {hip: about(512)}]


def test_hip_has_the_load_that_drawing_does_not_explain():
    card = plug(job_ms=100, load=97)
    game = start(lambda: Graphics(card).keep_drawing(pause=0.3), USER)
    hip = start(lambda: Compute(card, 200), USER)
    gpu = handle()
    answer(pynvml.nvmlDeviceGetProcessUtilization, gpu, 0)
    time.sleep(4)
    shares = {it.pid: it.smUtil for it in pynvml.nvmlDeviceGetProcessUtilization(gpu, 0)}
    assert shares == {game.pid: pytest.approx(25, abs=5), hip.pid: 97 - shares[game.pid]}
