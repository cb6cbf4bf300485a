"""Two hosts for one scene: WSL2 on /dev/dxg's stand-in, and Windows on stand-in DLLs under Wine."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pynvml

from testbed import DIST, LIBRARY, wddm, wine
from testbed.machine import write
from testbed.run import run

PROBE = Path(__file__).with_name("probe.py")


def eventually(read: Callable[[], object], expected: object) -> None:
    """For a rate that the scheduler may have held up, a log's next sample, or a timer."""
    deadline = time.monotonic() + 90
    while (value := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.3)
    assert value == expected, value


class Client:
    """A program with pynvml. An error's value is its text."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process

    def __call__(self, expression: str) -> Any:
        assert self.process.stdin and self.process.stdout and self.process.stderr
        self.process.stdin.write(expression.encode() + b"\n")
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read().decode()
        return json.loads(line)

    def get(self, name: str, *arguments: object, gpu: int | str = "XTX") -> Any:
        """Calls nvmlDeviceGetNAME on the GPU with this index, or with this word in its name."""
        return self(f"DeviceGet{name}(gpu({gpu!r}), *{arguments})")

    def init_again(self, **variables: str) -> Client:
        """Under Wine this costs far less than a new process. No other `*_DEVICES` stays set."""
        self("Shutdown()")
        self("[os.environ.pop(name) for name in list(os.environ) if name.endswith('_DEVICES')]")
        assert self(f"os.environ.update({variables}) or Init()") is None
        return self

    def names(self) -> Any:
        return self("[DeviceGetName(gpu(index)) for index in range(DeviceGetCount())]")

    def settles(self, expression: str, expected: object) -> None:
        eventually(lambda: self(expression), expected)

    def end(self) -> None:
        """The library has printed nothing, and the program ends well."""
        out, err = self.process.communicate(timeout=120)
        noise = [line for line in err.splitlines() if b"32" not in line and b"i386" not in line]
        assert (out, noise, self.process.returncode) == (b"", [], 0)


class Host(ABC):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.clients: list[Client] = []
        self.scene = wddm.Scene(folder / "scene", wddm.radeons())

    @abstractmethod
    def spawn(self, variables: dict[str, object]) -> subprocess.Popen[bytes]:
        """Starts probe.py."""

    @abstractmethod
    def run(self, program: str, *arguments: Path | str, **variables: object) -> str:
        """Runs one of our programs, and gives its output."""

    def end(self) -> None:
        for client in self.clients:
            client.end()

    def show(self, adapters: list[wddm.Adapter]) -> None:
        self.scene.adapters = adapters
        self.scene.save()

    def change(self, adapter: int, **values: object) -> None:
        vars(self.scene.adapters[adapter]).update(values)
        self.scene.save()

    def start_with_all(self, **variables: object) -> Client:
        """A program that lists a Ryzen's small GPU too."""
        return self.start(True, OMNIVML_DEVICES="all", **variables)

    def start(self, init: bool = True, **variables: object) -> Client:
        self.clients.append(client := Client(self.spawn(variables)))
        if init:
            assert client("Init()") is None
        return client

    def capture(self) -> Path:
        """Captures the machine, and gives the folder in which that is unpacked."""
        archive, folder = self.folder / "capture.tar.gz", self.folder / "capture"
        self.run("omnivml", "capture", archive)
        folder.mkdir()
        run("tar", "-xf", archive, "-C", folder)
        return folder


class Wsl(Host):
    is_windows = False

    def __init__(self, folder: Path, stand_in: Path) -> None:
        super().__init__(folder)
        self.root = folder / "root"
        write(self.root, {"dev/dxg": b""})
        for process in (p for gpu in wddm.radeons() + wddm.intel_pair() for p in gpu.processes):
            status = f"Name:\tprivate\nTgid:\t{process.pid}\nPid:\t{process.thread}\n"
            write(self.root / f"proc/{process.thread}", {"status": status})
            write(self.root / f"proc/{process.pid}", {"cmdline": b"/home/private/train\0"})
        self.variables: dict[str, object] = {
            "OMNIVML_ROOT": self.root,
            "LD_PRELOAD": stand_in,
            "WDDM_SCENE": self.scene.path,
        }

    def environment(self, variables: dict[str, object]) -> dict[str, str]:
        return os.environ | {key: str(value) for key, value in (self.variables | variables).items()}

    def spawn(self, variables: dict[str, object]) -> subprocess.Popen[bytes]:
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, str(PROBE), str(LIBRARY)]
        return subprocess.Popen(command, env=self.environment(variables), **pipes)

    def run(self, program: str, *arguments: Path | str, **variables: object) -> str:
        command, env = [DIST / "bin" / program, *arguments], self.environment(variables)
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout


class Windows(Host):
    is_windows = True

    def __init__(self, folder: Path, running: wine.Wine, dlls: list[Path]) -> None:
        super().__init__(folder)
        self.wine = running
        shutil.copy(pynvml.__file__, folder)
        self.variables = wddm.install(running, dlls, self.scene) | {"PYTHONPATH": folder}

    def spawn(self, variables: dict[str, object]) -> subprocess.Popen[bytes]:
        return self.wine.start(wine.PYTHON, PROBE, wine.NVML, env=self.variables | variables)

    def run(self, program: str, *arguments: Path | str, **variables: object) -> str:
        env = self.variables | variables
        return self.wine.run(wine.BIN / f"{program}.exe", *arguments, env=env).stdout
