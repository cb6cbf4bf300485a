"""Whose code is asking: the user's own, or which package's."""

from __future__ import annotations

import encodings
import functools
import os
import sys
from types import FrameType
from typing import NamedTuple

from _omnivml_hook import switch, table

_SITE_FOLDERS = ("site-packages", "dist-packages")
_MAIN = ("__main__", "__mp_main__")
# `os` may be frozen into the interpreter, and then has no file.
_STANDARD_LIBRARY = os.path.dirname(os.path.dirname(getattr(encodings, "__file__", "")))
# PyInstaller wraps `ctypes` as we do.
_WRAPPERS = ("omnivml", "_omnivml_hook", "pyimod03_ctypes")


class Caller(NamedTuple):
    # A module's import name, or "" for the user's own code.
    module: str
    entry: table.Entry | None = None
    # Whether it asks through a monitor of the role `reader`.
    uses_reader: bool = False

    @property
    def name(self) -> str:
        return self.entry.name if self.entry else self.module.partition(".")[0]

    @property
    def role(self) -> str | None:
        return self.entry.role if self.entry else None


OWN_CODE = Caller("")


def named(module: str) -> Caller:
    return Caller(module, table.find(module))


def find() -> Caller:
    """The innermost code on this thread's stack that asks for itself."""
    reader = None
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        caller = _owner(frame)
        if caller is OWN_CODE:
            break
        if caller is not None:
            is_program = frame.f_globals.get("__name__") in _MAIN
            if caller.role != "reader" or is_program or switch.choice(caller.module) is not None:
                return caller._replace(uses_reader=reader is not None)
            reader = reader or caller
        frame = frame.f_back
    return reader or OWN_CODE


def is_inside_pynvml() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None and not _is_pynvml(frame):
        frame = frame.f_back
    return frame is not None


def _owner(frame: FrameType) -> Caller | None:
    """None for code that only passes a request on."""
    names = frame.f_globals
    module = str(getattr(names.get("__spec__"), "name", None) or names.get("__name__") or "")
    file = names.get("__file__")
    if _is_pynvml(frame) or module.partition(".")[0] in _WRAPPERS:
        return None
    if function := table.find(frame.f_code.co_name + "()"):
        return None if function.role == "binding" else Caller(module or "__main__", function)

    below_site = _below_site(file) if isinstance(file, str) else []
    if below_site and module in _MAIN:
        module = ".".join(below_site).removesuffix(".py")
    caller = named(module)
    if caller.role == "binding":
        return None
    if caller.entry or below_site:
        return caller
    if module in _MAIN:
        return OWN_CODE
    # Code that was given to `exec` has no file, and is that of whoever ran it.
    if not isinstance(file, str) or _is_standard(module, file):
        return None
    return caller if _is_recorded(module, file) else OWN_CODE


def _is_pynvml(frame: FrameType) -> bool:
    """Whether it runs in a copy of pynvml, as opposed to a module that has imported its names."""
    names = frame.f_globals
    return getattr(names.get("_nvmlGetFunctionPointer"), "__globals__", None) is names


def _below_site(file: str) -> list[str]:
    """The parts of a path that follow the folder in which packages are installed."""
    parts = os.path.normpath(file).split(os.sep)
    sites = [index for index, part in enumerate(parts) if part in _SITE_FOLDERS]
    return parts[sites[-1] + 1 :] if sites else []


def _is_standard(module: str, file: str) -> bool:
    # The list of names is new in Python 3.10.
    if hasattr(sys, "stdlib_module_names"):
        return module.partition(".")[0] in sys.stdlib_module_names
    return file.startswith(_STANDARD_LIBRARY + os.sep)


@functools.cache
def _is_recorded(module: str, file: str) -> bool:
    """Whether an installer has put the file in a folder of another name, as `pip --target` does."""
    parts = os.path.normpath(file).split(os.sep)
    depth = module.count(".") + (2 if parts[-1].startswith("__init__.") else 1)
    root, line = os.sep.join(parts[:-depth]), os.fsencode("\n" + "/".join(parts[-depth:]) + ",")
    try:
        for name in os.listdir(root):
            record = os.path.join(root, name, "RECORD")
            if name.endswith(".dist-info") and os.path.isfile(record):
                with open(record, "rb") as listing:
                    if line in b"\n" + listing.read():
                        return True
    except OSError:
        pass
    return False
