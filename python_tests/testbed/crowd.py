"""Machines with thousands of processes, as files or for real, and a monitor to run among them."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from testbed import DIST
from testbed.machine import Card, Machine, write
from testbed.run import compile_c

DESCRIPTORS = 25
HERE = Path(__file__).parent
AnyChild = TypeVar("AnyChild", bound="Child")


@dataclass
class Programs:
    monitor: Path
    crowd: Path

    @staticmethod
    def build(folder: Path) -> Programs:
        flags = ["-Wno-deprecated-declarations", "-lnvidia-ml", f"-Wl,-rpath,{DIST}/lib"]
        monitor = compile_c(HERE / "monitor.c", folder / "monitor", *flags)
        return Programs(monitor, compile_c(HERE / "crowd.c", folder / "crowd"))


class Child:
    """A program that answers each line with a line, and ends with its input."""

    def __init__(self, *command: object) -> None:
        words = [str(word) for word in command]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True, bufsize=1)

    def __enter__(self: AnyChild) -> AnyChild:  # noqa: PYI019 (`Self` needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate(timeout=60)

    def line(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        assert line, f"{self.process.args!r} has ended"
        return line.strip()

    def ask(self, line: str) -> str:
        print(line, file=self.process.stdin)
        return self.line()


class Program(Child):
    """A real process, which runs only to evaluate the Python that it is sent."""

    def __init__(self, wrapper: Sequence[object]) -> None:
        script = "import os, sys, threading\nfor line in sys.stdin: print(eval(line), flush=True)"
        super().__init__(*wrapper, sys.executable, "-S", "-c", script)
        self.pid = int(self.ask("os.getpid()"))

    def open(self, path: str) -> int:
        return int(self.ask(f"os.open({path!r}, os.O_RDONLY)"))

    def swap(self, descriptor: int, path: str) -> None:
        self.ask(f"os.dup2(new := os.open({path!r}, os.O_RDONLY), {descriptor}), os.close(new)")


@dataclass
class Answer:
    figures: list[int]
    nanoseconds: int
    calls: list[str]


class Monitor(Child):
    """monitor.c. With a log it runs under strace, and its times mean nothing."""

    def __init__(self, program: Path, wrapper: Sequence[object], log: Path | None = None) -> None:
        self.log, self.seen = log, 0
        super().__init__(*wrapper, *(["strace", "-o", log] if log else []), program)

    def do(self, work: str) -> Answer:
        nanoseconds, *figures = (int(word) for word in self.ask(work).split())
        return Answer(figures, nanoseconds, self._calls())

    def _calls(self) -> list[str]:
        if not self.log:
            return []
        with self.log.open("rb") as log:
            log.seek(self.seen)
            text = log.read()
        end = text.index(b'"@end"')
        self.seen += end + 1
        calls = text[text.index(b'"@begin"') : end].decode().splitlines()[1:-1]
        # Most machines tell the time of day without a system call. Processes' clocks do count.
        clocks = ("clock_gettime(CLOCK_MONOTONIC", "clock_gettime(CLOCK_REALTIME")
        # Only a debug build checks each descriptor before it closes it.
        return [call for call in calls if not call.startswith(clocks) and "F_GETFD" not in call]


def on(machine: Machine) -> list[object]:
    return ["env", f"OMNIVML_ROOT={machine.root}"]


def let_idle(card: Card, delay: int = 5000) -> None:
    """As in a laptop: it has no display, and may sleep after so many milliseconds."""
    card.set_power(control="auto", autosuspend_delay_ms=delay, runtime_suspended_time=0)
    card.set_power(runtime_usage=0)
    card.set_interrupts(0)
    write(card.dir, {f"drm/{card.card}/{card.card}-HDMI-A-1/status": "disconnected"})


def add_crowd(machine: Machine, pids: range) -> None:
    """Processes as plain files, none of which has a GPU open."""
    for pid in pids:
        folder = f"{machine.root}/proc/{pid}/fd"
        os.makedirs(folder)
        os.symlink("/dev/null", f"{folder}/0")
        # A second name is quicker to make than a second link.
        for descriptor in range(1, DESCRIPTORS):
            os.link(f"{folder}/0", f"{folder}/{descriptor}", follow_symlinks=False)


@contextmanager
def real_crowd(
    programs: Programs, machine: Machine, count: int, *namespaces: str
) -> Iterator[list[object]]:
    """Real processes, and the real /proc for the machine. It gives a wrapper that joins them.

    There /dev is the machine's, so that any program can open a node and be a client. `namespaces`
    are further options of `unshare`.
    """
    shutil.rmtree(machine.root / "proc")
    (machine.root / "proc").symlink_to("/proc")
    for name in ("null", "kfd"):
        (machine.root / "dev" / name).touch()
    script = 'mount --bind /dev/null "$0/dev/null"; mount --rbind "$0/dev" /dev; exec "$@"'
    unshare = ["unshare", "-Urmn", *namespaces, "sh", "-ec", script, machine.root]
    with Child(*unshare, programs.crowd, count, DESCRIPTORS) as crowd:
        crowd.line()
        pid = crowd.process.pid
        enter: list[object] = ["nsenter", "-t", pid, "-U", "-m", "-n", "--preserve-credentials"]
        if namespaces:
            enter.append(f"--pid=/proc/{pid}/ns/pid_for_children")
        yield [*enter, *on(machine)]
