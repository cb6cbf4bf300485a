"""Imports one module of a package whose `__init__` needs dependencies that are not installed."""

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock


def alone(name: str, *unused: str) -> Any:
    """The real module, under its real name. The packages above it are left empty.

    `unused` are modules that it imports for other work than finding GPUs. Write `module:Class`
    if it derives a class from one of theirs.
    """
    for entry in unused:
        module, _, base = entry.partition(":")
        sys.modules[module] = MagicMock(**({base: object} if base else {}))
    if "." in name:
        empty_package(name.rpartition(".")[0])
    return importlib.import_module(name)


def empty_package(name: str) -> Any:
    """A package in which its real modules are found, without running its `__init__`."""
    if name not in sys.modules:
        above, _, last = name.rpartition(".")
        parent = empty_package(above) if above else None
        spec = importlib.util.find_spec(name)
        assert spec, name
        sys.modules[name] = importlib.util.module_from_spec(spec)
        if parent:
            setattr(parent, last, sys.modules[name])
    return sys.modules[name]


def prefer_old_pynvml() -> None:
    """Put wheel.mk's OLD_PYNVML before nvidia-ml-py."""
    spec = importlib.util.find_spec("pynvml")
    assert spec and spec.origin
    sys.path.insert(0, str(Path(spec.origin).parents[3] / "old/site-packages"))
