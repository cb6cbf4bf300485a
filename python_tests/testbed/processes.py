"""Watches the processes that our programs start."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

# The words that start a command as some daemons do. The kernel then reaps its children for it.
IGNORING_SIGCHLD = ["env", "--ignore-signal=CHLD"]


def wait_until(condition: Callable[[], object], seconds: float = 60) -> bool:
    """Whether the condition came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def wait_for_pid(file: Path) -> int:
    """The pid that a process writes to `file`, as a line."""
    has_started = wait_until(lambda: file.exists() and file.read_text().endswith("\n"))
    assert has_started, "the process has not started"
    return int(file.read_text())


def is_running(pid: int) -> bool:
    try:
        return " Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def wait_until_ended(pid: int) -> None:
    assert wait_until(lambda: not is_running(pid), 30), "the process is left running"
