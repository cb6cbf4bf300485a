"""Watches the processes that our programs start."""

from __future__ import annotations

import time
from pathlib import Path

# The words that start a command as some daemons do. The kernel then reaps its children for it.
IGNORING_SIGCHLD = ["env", "--ignore-signal=CHLD"]


def wait_for_pid(file: Path) -> int:
    """The pid that a process writes to `file`, as a line."""
    deadline = time.monotonic() + 60
    while not (file.exists() and file.read_text().endswith("\n")):
        assert time.monotonic() < deadline, "the process has not started"
        time.sleep(0.02)
    return int(file.read_text())


def is_running(pid: int) -> bool:
    try:
        return " Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def wait_until_ended(pid: int) -> None:
    deadline = time.monotonic() + 30
    while is_running(pid):
        assert time.monotonic() < deadline, "the process is left running"
        time.sleep(0.02)
