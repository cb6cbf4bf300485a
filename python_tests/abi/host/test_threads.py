"""The library's own threads, as the host meets them. The scenes are in c/threads.c."""

import pytest

from testbed import GIB, MIB, needs
from testbed.machine import amdgpu_client
from testbed.run import run


def add_radeons(machine, count):
    return [machine.add_radeon(f"0000:{bus:02x}:00.0") for bus in range(3, 3 + count)]


def refusing(*faults):
    injections = [f"-einject={fault}" for fault in faults]
    return ["strace", "-f", "-qq", "-o/dev/null", "-etrace=close_range,unshare", *injections]


@pytest.mark.parametrize(
    "scene",
    [
        "host_closes_everything",
        "no_copy_of_the_hosts_files",
        "one_gpu_is_stuck",
        "no_lock_over_a_read",
        "signals_are_the_hosts",
        "a_call_panics",
        "the_sampler_panics",
    ],
)
def test_scene(machine, play, scene):
    add_radeons(machine, 2)
    assert play(scene) == ["done"]


def test_the_process_ends_with_the_hosts_last_thread_and_flushes_its_output(radeon, play):
    assert play("main_ends_first") == ["last thread", "exit handler 0"]


def test_energys_thread_outlives_a_shutdown_but_not_the_host(radeon, play):
    assert play("main_ends_after_shutdown") == ["main ends"]


@pytest.mark.parametrize("scene", ["a_call_panics", "the_sampler_panics"])
def test_a_panic_shows_in_the_log(machine, program, monkeypatch, scene):
    add_radeons(machine, 2)
    monkeypatch.setenv("OMNIVML_LOG", "warn")
    lines = run(program, scene).stderr.splitlines()
    assert lines and all(line.startswith("omnivml: panicked at ") for line in lines)


@pytest.mark.parametrize("state", ["busy", "idle and allowed to sleep"])
def test_the_address_space_that_sampling_eight_gpus_takes(machine, play, state):
    """Each of nine threads has a stack of 8 MiB, and glibc reserves 64 MiB for its heap."""
    for pid, card in enumerate(add_radeons(machine, 8), 30):
        machine.add_process(pid, "player", {5: amdgpu_client(card, pid, vram=GIB, enc=5)})
        if state != "busy":
            card.set(gpu_busy_percent=0)
            card.set_power(control="auto", autosuspend_delay_ms=5000)
    kilobytes, _ = play("address_space", ["prlimit", f"--stack={8 * MIB}"])
    assert int(kilobytes) * 1024 < 9 * 72 * MIB * 1.25


@pytest.mark.parametrize("partitions", [1, 4])
def test_the_cost_is_that_of_the_sensors(machine, play, partitions):
    """A sensor is read for energy and for samples on the same wake-ups of its one thread."""
    for card in add_radeons(machine, 8):
        for partition in range(1, partitions):
            machine.add_kfd_node(card, 6 * GIB, partition=partition)
    threads, reads, wake_ups = map(int, play("cost")[0].split())
    assert threads == 8 + 1
    assert reads <= 8 * 25 * 1.2
    # Eight threads that wake every 95 ms make 84, and the watcher 2.
    assert wake_ups < 100


def test_no_thread_for_what_cannot_change(play, monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "h100:1024")
    assert play("nothing_changes") == ["done"]


def test_a_host_can_enter_a_user_namespace_after_shutdown(radeon, play):
    needs.require("unshare")
    assert play("alone_after_shutdown") == ["done"]


def test_threads_can_be_turned_off(radeon, play, monkeypatch):
    monkeypatch.setenv("OMNIVML_THREADS", "never")
    assert play("no_thread") == ["done"]


@pytest.mark.parametrize("scene", ["host_closes_everything", "no_copy_of_the_hosts_files"])
def test_a_kernel_without_close_range(radeon, play, scene):
    assert play(scene, refusing("close_range:error=ENOSYS")) == ["done"]


def test_no_thread_where_it_cannot_have_its_own_descriptors(radeon, play):
    sandbox = refusing("close_range:error=ENOSYS", "unshare:error=EPERM")
    assert play("no_thread", sandbox) == ["done"]
