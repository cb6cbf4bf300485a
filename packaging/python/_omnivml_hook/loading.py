"""Carries out the rule for a request to load NVML, and again at each `nvmlInit`."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable
from typing import Any

from _omnivml_hook import callers, library, rule, settings, situation, system, wheel

_INITS = ("nvmlInit", "nvmlInit_v2", "nvmlInitWithFlags")

# The callers whose last `nvmlInit` was refused.
_refused: set[str] = set()


def answer(name: str) -> str | OSError | None:
    """Our library's path, or the error to raise, or None to leave the request to the loader."""
    if not system.is_nvml(name):
        return None
    verdict = rule.decide(callers.find())
    if verdict.is_answered:
        return verdict.situation.library
    # Where everyone else is answered, the loader would give ours or ZLUDA's.
    if verdict.situation.answers == "everyone" or system.hook_holds_the_name():
        return system.not_found(name)
    # pynvml would keep a library that a driver left behind, for every later caller.
    if verdict.situation.answers == "monitors" and callers.is_inside_pynvml():
        return system.not_found(name)
    return None


def guard(nvml: ctypes.CDLL) -> None:
    """One pynvml serves a whole process, so having loaded the library does not settle who may use it."""
    for name in _INITS:
        _guard_function(nvml, name, _refuses_init, library.LIBRARY_NOT_FOUND)
    _guard_function(nvml, "nvmlShutdown", _refuses_shutdown, library.UNINITIALIZED)


def load_for_native(module: str) -> None:
    """Before the import of a package whose compiled code goes straight to the system's loader."""
    if rule.decide(callers.named(module)).is_answered:
        load_under_nvidias_name()


def load_under_nvidias_name() -> None:
    """On Linux every copy has that name inside it. Windows goes by the file's."""
    if sys.platform == "win32":
        path = situation.find().library
        if wheel.folder and path == wheel.library:
            path = os.path.join(wheel.folder, "bin", system.NVML)
        system.load(path)


def _refuses_init() -> bool:
    caller = callers.find()
    # Not `decide`: this very call will tell whether there is a GPU.
    if rule.log(caller, rule.judge(caller, situation.find())).is_answered:
        _refused.discard(caller.name)
        return False
    _refused.add(caller.name)
    return True


def _refuses_shutdown() -> bool:
    """A refused caller that cleans up all the same would end another's session."""
    return bool(_refused) and callers.find().name in _refused


def _guard_function(nvml: Any, name: str, refuses: Callable[[], bool], code: int) -> None:
    # Still a function of ctypes, which takes `argtypes` and can be cast.
    class Guarded(nvml._FuncPtr):  # type: ignore[misc]
        _flags_ = nvml._FuncPtr._flags_
        _restype_ = nvml._FuncPtr._restype_

        def __call__(self, *arguments: object) -> object:
            try:
                if refuses():
                    return code
            except Exception as error:  # noqa: BLE001
                settings.debug(f"the Python hook failed: {error!r}")
            return super().__call__(*arguments)

    function = Guarded((name, nvml))
    function.__name__ = name
    setattr(nvml, name, function)
