"""Runs a test's function in a new interpreter, for what needs a fresh or a preloaded process."""

from __future__ import annotations

import pickle
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import cloudpickle  # type: ignore[import-untyped]
import pynvml

from testbed.run import run

T = TypeVar("T")


def in_child(function: Callable[[], T], wrapper: Sequence[object] = ()) -> T:
    """What `function` returns there, under `wrapper`. Nothing may be printed.

    The function gets copies of the variables that it uses.
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "function").write_bytes(cloudpickle.dumps(function))
        start = f"import sys; sys.path[:] = {sys.path!r}; import testbed.child as c; c.main()"
        # pynvml warns of each function that is deprecated.
        finished = run(*wrapper, sys.executable, "-W", "ignore", "-c", start, folder, timeout=300)
        if finished.stdout or finished.stderr:
            raise AssertionError(f"the child printed:\n{finished.stdout}{finished.stderr}")
        result: T = pickle.loads(Path(folder, "result").read_bytes())
    return result


def first_gpu() -> object:
    """Starts NVML in the child, which has no fixtures."""
    pynvml.nvmlInit()
    return pynvml.nvmlDeviceGetHandleByIndex(0)


def main() -> None:
    folder = Path(sys.argv[1])
    function = pickle.loads((folder / "function").read_bytes())
    (folder / "result").write_bytes(pickle.dumps(function()))
