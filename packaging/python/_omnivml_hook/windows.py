"""How programs find NVML and CUDA on Windows."""

import _ctypes
import ctypes
import os
import sys

from _omnivml_hook import library

assert sys.platform == "win32"

NVML = "nvml.dll"
# The variable that gives a child the library, and the folder of the wheel that goes on it.
LIBRARY_PATH, LIBRARY_FOLDER = "PATH", "bin"

_LOAD_LIBRARY_SEARCH_SYSTEM32 = 0x800
# Each release of ZLUDA has this beside its `nvcuda.dll`, and its launcher puts it in the process.
_REDIRECTOR = "zluda_redirect.dll"

_holds_the_name = False


def is_nvml(name: str) -> bool:
    """Whether it names NVIDIA's library. A copy elsewhere, such as ZLUDA's, is meant as it is."""
    folder, file = os.path.split(os.path.normcase(name))
    nvidias_folders = ("\\system32", "\\nvidia corporation\\nvsmi")
    return file in (NVML, "nvml") and (folder == "" or folder.endswith(nvidias_folders))


def load(path: str) -> None:
    global _holds_the_name
    _ctypes.LoadLibrary(path, _LOAD_LIBRARY_SEARCH_SYSTEM32)
    _holds_the_name = _holds_the_name or os.path.basename(path) == NVML


def not_found(name: str) -> OSError:
    return FileNotFoundError(f"Could not find module '{name}' (or one of its dependencies).")


def hook_holds_the_name() -> bool:
    """Whether a request that is left to the loader could get a library that the hook loaded."""
    return _holds_the_name


def find_nvml() -> "list[str]":
    """The first library on PATH if it is ours, as under `omnivml run`, then those of NVIDIA's driver.

    Python does not search PATH for libraries, so any other there is out of its programs' reach.
    """
    programs = os.environ.get("PROGRAMFILES", "C:\\Program Files")
    folders = [_system32(), os.path.join(programs, "NVIDIA Corporation", "NVSMI")]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.exists(os.path.join(folder, NVML)):
            if library.is_ours(os.path.join(folder, NVML)):
                folders.insert(0, folder)
            break
    return list(filter(os.path.exists, (os.path.join(folder, NVML) for folder in folders)))


def has_nvidias_driver() -> bool:
    """No file tells: its library stays in System32 after the card has gone."""
    return False


def may_have_gpu() -> bool:
    """No file tells, so the library is asked."""
    return True


def drivers() -> "dict[str, str]":
    """The table's `reads` names drivers of Linux."""
    return {}


def has_cuda() -> bool:
    return _find_cuda() is not None


def cuda_is_zluda() -> bool:
    cuda = _find_cuda()
    return cuda is not None and os.path.exists(os.path.join(os.path.dirname(cuda), _REDIRECTOR))


def _find_cuda() -> "str | None":
    """The CUDA library that is loaded, or else the one that CUDA's runtime would get."""
    if loaded := _loaded_path("nvcuda.dll"):
        return loaded
    folders = [os.path.dirname(sys.executable), _system32(), *os.get_exec_path()]
    if redirector := _loaded_path(_REDIRECTOR):
        folders.insert(0, os.path.dirname(redirector))
    paths = (os.path.join(folder, "nvcuda.dll") for folder in folders if folder)
    return next(filter(os.path.exists, paths), None)


def _loaded_path(name: str) -> "str | None":
    # An object of our own, as the program may have given `ctypes.windll`'s functions other types.
    kernel32 = ctypes.WinDLL("kernel32")
    kernel32.GetModuleHandleW.restype = ctypes.c_void_p
    module = kernel32.GetModuleHandleW(name)
    if module is None:
        return None
    path = ctypes.create_unicode_buffer(32768)
    kernel32.GetModuleFileNameW(ctypes.c_void_p(module), path, len(path))
    return path.value


def _system32() -> str:
    return os.path.join(os.environ.get("WINDIR", "C:\\Windows"), "System32")
