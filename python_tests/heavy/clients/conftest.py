"""Every client is on PATH, writes only in temporary folders, and reports to nobody."""

from __future__ import annotations

import os
from pathlib import Path

import pytest

from testbed.clients import INSTALLED

PROGRAMS = ["main/bin", "uv/bin", "conda/bin", "debian/usr/bin", "cargo/debug"]
SETTINGS = {
    "LANG": "C.UTF-8",
    # Ray then listens on the loopback, and looks for no outside address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_MODE": "offline",
}


@pytest.fixture(scope="session")
def home(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Machines are unpacked here, away from the clients that search their working folder."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch: pytest.MonkeyPatch, tmp_path: Path, home: Path) -> None:
    folders = [str(INSTALLED / folder) for folder in PROGRAMS]
    monkeypatch.setenv("PATH", os.pathsep.join(folders), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(tmp_path)
    for name in ["CUDA_COMPUTE_CAP", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE"]:
        monkeypatch.delenv(name, raising=False)
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
