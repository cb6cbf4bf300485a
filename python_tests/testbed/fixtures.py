"""Pytest fixtures, loaded for every test folder by pyproject.toml."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pynvml
import pytest

from testbed import DIST, LIBRARY
from testbed.machine import Card, Machine


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    """No setting of the developer's reaches a test, and child processes find our build."""
    for name in os.environ:
        if name.startswith(("OMNIVML_", "ZLUDA_")) or name.endswith("_VISIBLE_DEVICES"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(DIST / "lib"))


@pytest.fixture
def machine(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Machine:
    """A machine with no GPU yet, which this process and its children read in place of the real one."""
    monkeypatch.setenv("OMNIVML_ROOT", str(tmp_path / "root"))
    return Machine(tmp_path / "root")


@pytest.fixture
def build_machine(machine: Machine, monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    """No build setting of the developer's reaches a test, and no GPU of theirs."""
    monkeypatch.delenv("LD_LIBRARY_PATH")
    for name in list(os.environ):
        if "CUDA" in name or "NVCC" in name:
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def radeon(machine: Machine) -> Card:
    return machine.add_radeon()


@pytest.fixture
def lib() -> Iterator[ctypes.CDLL]:
    """Our library in this process, where pynvml then finds it by its SONAME. It is shut down after."""
    library = ctypes.CDLL(str(LIBRARY))
    yield library
    while library.nvmlShutdown() == 0:
        pass


@pytest.fixture
def gpus(lib: ctypes.CDLL) -> Callable[[], list[Any]]:
    """Call it to initialise afresh, on the machine as it is by then. It gives the handles."""

    def start() -> list[Any]:
        while lib.nvmlShutdown() == 0:
            pass
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
        return [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(count)]

    return start
