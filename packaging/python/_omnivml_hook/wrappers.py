"""Thin wrappers around the functions through which programs reach NVML or `nvidia-smi`.

Most programs that call these want neither, so each passes all else straight on. None of them lets
a fault of ours become the program's. An audit hook could see the same calls, but not change them.

This module is imported while Python holds the lock of the one that it wraps. So neither it nor
what it imports at the top may import one of those.
"""

import os
import sys

from _omnivml_hook import settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def wrap_ctypes(ctypes: "Any") -> None:
    from _omnivml_hook import early

    original = ctypes.CDLL.__init__

    def wrapper(self: "Any", name: "Any", *arguments: "Any", **keywords: "Any") -> None:
        ours = None if hasattr(type(self), "bypasses_omnivml") else _library_for(name)
        original(self, ours or name, *arguments, **keywords)
        if ours:
            from _omnivml_hook import loading

            loading.guard(self)

    _replace(ctypes.CDLL, "__init__", wrapper)
    early.load_if_everyone_is_answered()


def wrap_cffi(backend: "Any") -> None:
    from _omnivml_hook import early

    original = backend.load_library

    def wrapper(name: "Any", *arguments: "Any") -> "Any":
        return original(_library_for(name) or name, *arguments)

    _replace(backend, "load_library", wrapper)
    early.load_if_everyone_is_answered()


def wrap_py3nvml(py3nvml: "Any") -> None:
    """On Windows it asks for no library unless NVIDIA's file is there."""
    original = py3nvml._LoadNvmlLibrary

    def wrapper() -> None:
        import ctypes

        if py3nvml.nvmlLib is None and _is_answered():
            py3nvml.nvmlLib = ctypes.CDLL("nvml.dll")
        original()

    _replace(py3nvml, "_LoadNvmlLibrary", wrapper)


def wrap_pathfinder(pathfinder: "Any") -> None:
    """On Windows it calls the system's loader itself, but first looks for a loaded `nvml.dll`."""
    original = pathfinder.load_nvidia_dynamic_lib

    def wrapper(libname: str) -> "Any":
        if libname == "nvml" and _is_answered():
            _attempt("loading", "load_under_nvidias_name")
        return original(libname)

    _replace(pathfinder, "load_nvidia_dynamic_lib", wrapper)


def wrap_subprocess(subprocess: "Any") -> None:
    original = subprocess.Popen.__init__

    def wrapper(self: "Any", args: "Any", *arguments: "Any", **keywords: "Any") -> None:
        # Past `bufsize`, a positional argument could be one of those that we would give by name.
        if len(arguments) <= 1 and (words := _words(args)) and _may_want_us(words):
            keywords |= _attempt("children", "changes", words, keywords) or {}
        original(self, args, *arguments, **keywords)

    _replace(subprocess.Popen, "__init__", wrapper)


def wrap_shutil(shutil: "Any") -> None:
    original = shutil.which

    def wrapper(cmd: "Any", *arguments: "Any", **keywords: "Any") -> "Any":
        found = original(cmd, *arguments, **keywords)
        if isinstance(cmd, str) and cmd in ("nvidia-smi", "nvidia-smi.exe"):
            ours = _attempt("children", "which_smi", found is not None)
            if ours is not None:
                return ours or None
        return found

    _replace(shutil, "which", wrapper)


def module_of_program(program: str) -> "str | None":
    """The dotted name of a program that lies in the folder of a package that is imported."""
    for folder in sys.path:
        if isinstance(folder, str) and folder and program.startswith(folder + os.sep):
            parts = program[len(folder) + 1 :].split(os.sep)
            if len(parts) > 1 and parts[0] in sys.modules:
                return ".".join(parts)
    return None


def _may_want_us(words: "list[str]") -> bool:
    line = " ".join(words).lower()
    names_us = "nvidia-smi" in line or "nvidia-ml" in line or "nvml" in line
    return names_us or module_of_program(words[0]) is not None


def _words(command: "Any") -> "list[str]":
    """Nothing for an iterator, which a look would use up, or for what `Popen` will refuse."""
    words = command if isinstance(command, (list, tuple)) else [command]
    try:
        return [os.fsdecode(word) for word in words]
    except (TypeError, ValueError):
        return []


def _library_for(name: "Any") -> "str | None":
    """Ours, or None to go on as without us. Raises OSError for a caller that must find no NVML."""
    words = _words([name])
    if not words or not ("nvidia-ml" in words[0] or "nvml" in words[0].lower()):
        return None
    answer: str | OSError | None = _attempt("loading", "answer", words[0])
    if isinstance(answer, OSError):
        raise answer
    return answer


def _is_answered() -> bool:
    return isinstance(_attempt("loading", "answer", "nvml.dll"), str)


def _attempt(module: str, function: str, *arguments: object) -> "Any":
    """Call one of the hook's functions that decide. If it fails, all is as without us."""
    try:
        return getattr(__import__(f"_omnivml_hook.{module}", fromlist=["_"]), function)(*arguments)
    except Exception as error:  # noqa: BLE001
        settings.debug(f"the Python hook failed: {error!r}")
        return None


def _replace(owner: object, name: str, wrapper: "Any") -> None:
    """As `functools.wraps`, which costs a millisecond to import. `pickle` goes by these names."""
    original = getattr(owner, name)
    for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(wrapper, attribute, getattr(original, attribute))
    wrapper.__dict__.update(getattr(original, "__dict__", {}), __wrapped__=original)
    setattr(owner, name, wrapper)
