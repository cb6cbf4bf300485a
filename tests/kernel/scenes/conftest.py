"""Each scene runs in a process of its own, and starts with empty slots and an empty /run."""

import os
import signal
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from guest.card import CHIP, empty_slots, wait_until
from guest.programs import Program, output

SECONDS_FOR_A_SCENE = 600

if not CHIP.exists():
    pytest.exit("Scenes kill processes and remove devices, so only `make kernel-test` runs them.")


def leftovers():
    """The processes that a scene has left, which are all that are younger than pytest."""
    younger = (path for path in Path("/proc").glob("[0-9]*") if int(path.name) > os.getpid())
    return [int(path.name) for path in younger if os.path.exists(path / "exe")]


def clear_up():
    for pid in leftovers():
        os.kill(pid, signal.SIGKILL)
    # KFD lets go of a process some time after it has ended.
    kfd_processes = Path("/sys/class/kfd/kfd/proc")
    assert wait_until(lambda: not leftovers() and not any(kfd_processes.glob("*")))
    empty_slots()
    output("rm -rf /run/*")


def pytest_runtest_protocol(item):
    hook, config = item.ihook, item.config

    def play():
        signal.alarm(SECONDS_FOR_A_SCENE)
        reports = runtestprotocol(item, log=False)
        return [hook.pytest_report_to_serializable(config=config, report=each) for each in reports]

    def died():
        pytest.fail(f"the scene's process ended with {scene.exit_status()}", pytrace=False)

    hook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    scene = Program(play)
    if scene.has_result():
        for data in scene.result():
            report = hook.pytest_report_from_serializable(config=config, data=data)
            hook.pytest_runtest_logreport(report=report)
        scene.end()
    else:
        call = pytest.CallInfo.from_call(died, "call")
        hook.pytest_runtest_logreport(report=pytest.TestReport.from_item_and_call(item, call))
    hook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    # This also shows that the kernel has survived the scene.
    clear_up()
    return True
