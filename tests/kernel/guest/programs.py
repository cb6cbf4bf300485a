"""Other processes, run as root or as a user."""

import ctypes
import multiprocessing.connection
import os
import signal
import subprocess
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

RENDER_GROUP = 109
PR_SET_DUMPABLE = 4


@dataclass(frozen=True)
class User:
    name: str
    id: int
    groups: tuple[int, ...] = ()

    def become(self) -> None:
        os.setgroups(self.groups)
        os.setgid(self.id)
        os.setuid(self.id)
        # As after an exec, the process's files in /proc are to be its user's.
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 1, 0, 0, 0)

    def __str__(self) -> str:
        return self.name


ROOT = User("root", 0)
USER = User("user", 1000, (RENDER_GROUP,))
OTHER_USER = User("other_user", 1001, (RENDER_GROUP,))
# One who may not open the GPU's device nodes.
OUTSIDER = User("outsider", 1002)


def run(command: str, user: User = ROOT) -> subprocess.CompletedProcess[str]:
    """Runs a line of shell. `stdout` has its errors too."""
    return subprocess.run(
        ["sh", "-c", command],
        user=user.id,
        group=user.id,
        extra_groups=user.groups,
        cwd="/tmp",
        check=False,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def output(command: str, user: User = ROOT) -> str:
    """What a line of shell prints. It must succeed."""
    done = run(command, user)
    assert done.returncode == 0, f"`{command}` ended with {done.returncode}:\n{done.stdout}"
    return done.stdout.strip()


def query(fields: str, user: User = ROOT, gpu: int = 0) -> list[str]:
    command = f"nvidia-smi -i {gpu} --query-gpu={fields} --format=csv,noheader,nounits"
    return output(command, user).split(", ")


class Program:
    """A process that calls `work`, and then stays, with all that it holds, until it is ended.

    It is a fork, since starting Python is slow here. So it finds the library as the scene has left
    it: a scene that wants new processes does not start NVML in its own.
    """

    def __init__(self, work: Callable[[], object], user: User = ROOT) -> None:
        self.pipe, self.writing = multiprocessing.Pipe(duplex=False)
        self.pid = os.fork()
        if self.pid == 0:
            try:
                user.become()
                self.writing.send(work())
                while True:
                    signal.pause()
            except BaseException:  # noqa: BLE001 - a fork must not return into pytest
                traceback.print_exc()
            finally:
                os._exit(1)
        # The pipe may outlive the process, in its children.
        self.ended = os.pidfd_open(self.pid)

    def has_result(self) -> bool:
        """Waits until `work` returns or the process ends."""
        return self.pipe in multiprocessing.connection.wait([self.pipe, self.ended])

    def result(self) -> Any:
        """Waits for what `work` returns."""
        assert self.has_result(), f"the program ended with {self.exit_status()}"
        return self.pipe.recv()

    def is_alive(self) -> bool:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None

    def exit_status(self) -> int:
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def end(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        self.exit_status()


def start(work: Callable[[], object], user: User = ROOT) -> Program:
    """A program that has done `work`, and stays."""
    program = Program(work, user)
    program.result()
    return program


def in_new_process(work: Callable[[], object], user: User = ROOT) -> Any:
    """What `work` returns in a process of its own, which then ends."""
    program = Program(work, user)
    result = program.result()
    program.end()
    return result
