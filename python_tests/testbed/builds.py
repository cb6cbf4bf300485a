"""Runs commands under `omnivml run --build`."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from testbed import DIST, REPO
from testbed.run import run
from testbed.tool import OMNIVML

QUERY_CUDA = DIST / "lib/cuda-query/libcuda.so.1"
# What `make builds-install` downloads.
BUILDS = REPO / "target/builds"
TOOLKIT = BUILDS / "cuda"
STUB = TOOLKIT / "lib/stubs/libcuda.so"


def build(gpus: str | None = None, *options: object) -> list[object]:
    """The words that go before a command."""
    declared = [] if gpus is None else ["--gpus", gpus]
    return [OMNIVML, "run", *declared, *options, "--build", "--"]


def environment(wrapper: Sequence[object]) -> dict[str, str]:
    """The variables that a command has under `wrapper`."""
    script = "import json, os; print(json.dumps(dict(os.environ)))"
    return dict(json.loads(run(*wrapper, sys.executable, "-c", script).stdout))


def exports(library: Path) -> set[str]:
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", library]
    return set(run(*command).stdout.split())


def require_no_driver() -> None:
    probe = [sys.executable, "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')"]
    if subprocess.run(probe, env={}, capture_output=True, check=False).returncode == 0:
        pytest.skip("needs a machine without a CUDA driver")
