"""Runs programs on tests/drivers' models in real time: their GPU sleeps, wakes and works."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testbed import DIST, REPO
from testbed.processes import wait_until
from testbed.run import compile_c, run, run_unchecked

SERVER = REPO / "target/debug/serve"


@dataclass
class Card:
    """One of the machine's GPUs. Scripts that `evaluate` runs have the first as `card`."""

    socket_path: str
    slot: int = 0

    def _ask(self, request: str) -> str:
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(self.socket_path)
            server.sendall(request.encode())
            server.shutdown(socket.SHUT_WR)
            status, _, content = server.makefile().read().partition("\n")
        assert status == "0", f"{request}: {status}"
        return content

    def truth(self) -> Any:
        return json.loads(self._ask(f"truth {self.slot}"))

    def start_job(self, load: int) -> None:
        self._ask(f"start {self.slot} {load}")

    def hold(self, size: int) -> None:
        """Adds an idle process that holds so many bytes."""
        self._ask(f"use {self.slot} 6000000 {size} 0")

    def end_job(self) -> None:
        self._ask(f"end {self.slot}")

    def wait_until_asleep(self) -> None:
        assert wait_until(lambda: self.truth()["asleep"]), "the GPU is kept awake"


@dataclass
class LiveMachine:
    root: Path
    cards: list[Card]
    # What puts a program on it.
    variables: dict[str, object]

    @property
    def card(self) -> Card:
        return self.cards[0]

    @property
    def wrapper(self) -> list[object]:
        """The words that run a command through `omnivml run` on it."""
        words = [f"{key}={value}" for key, value in self.variables.items()]
        return ["env", *words, DIST / "bin/omnivml", "run", "--"]

    def smi(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        return run_unchecked(*self.wrapper, "nvidia-smi", *arguments)

    def evaluate(self, script: str, python: object = sys.executable) -> Any:
        """Run a script where there is only a loopback, and give its variable `result`."""
        lines = [
            "import json, time",
            "from testbed.drivers import Card",
            f"card = Card({self.card.socket_path!r})",
            textwrap.dedent(script),
            "print('\\nresult', json.dumps(result))",
        ]
        offline = ["unshare", "-Urn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        printed = run(*offline, *self.wrapper, python, "-c", "\n".join(lines), timeout=300).stdout
        return json.loads(printed.rpartition("\nresult ")[2].splitlines()[0])


@contextmanager
def live_machine(kernel: str, *models: str) -> Iterator[LiveMachine]:
    """A machine with GPUs named as in `drivers::Model`. Each starts asleep if it can sleep."""
    assert SERVER.exists(), "run `make drivers-server` first"
    # Not pytest's folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(os.path.realpath(name))
        source = Path(__file__).with_name("drivers_preload.c")
        preload = compile_c(source, folder / "preload.so", "-shared", "-fPIC")
        root, socket_path = folder / "root", folder / "socket"
        variables: dict[str, object] = {
            "OMNIVML_ROOT": root,
            "DRIVERS_SOCKET": socket_path,
            "LD_PRELOAD": preload,
            "PYTHONPATH": REPO / "python_tests",
        }
        cards = [Card(str(socket_path), slot) for slot in range(len(models))]
        command = [str(word) for word in (SERVER, root, socket_path, kernel, *models)]
        # Leaving this block closes the server's input, which ends it.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdout and server.stdout.readline() == b"ready\n"
            yield LiveMachine(root, cards, variables)
