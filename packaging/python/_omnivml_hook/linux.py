"""How programs find NVML and CUDA on Linux."""

import _ctypes
import os
import sys

assert sys.platform != "win32"

NVML = "libnvidia-ml.so.1"
# The variable that gives a child the library, and the folder of the wheel that goes on it.
LIBRARY_PATH, LIBRARY_FOLDER = "LD_LIBRARY_PATH", "lib"

_CUDA_NAMES = ("libcuda.so.1", "libcuda.so", "libnvcuda.so")
# WSL2 has this only where Windows has NVIDIA's driver.
_WSL_NVML = "/usr/lib/wsl/lib/libnvidia-ml.so.1"
_NVIDIA_SIGNS = ("/dev/nvidiactl", "/sys/module/nvidia")
# Every GPU that a back end can find leaves one of these. They need not prove that there is one.
_GPU_SIGNS = (
    "/dev/dri",
    "/dev/cambricon_ctl",
    # All that WSL2 shows of any vendor's GPU.
    "/dev/dxg",
    "/sys/module/nvgpu",
    "/sys/bus/platform/drivers/gk20a",
    *_NVIDIA_SIGNS,
)
# A Jetson's GPU has an entry here. On most other machines the folder is empty.
_DEVFREQ = "/sys/class/devfreq"
_RTLD_DI_LINKMAP = 2
_SHT_DYNSYM = 11

# What the loader gave for NVML's name by itself, and whether the hook has loaded a library.
_found: "str | None" = None
_has_loaded = False


def is_nvml(name: str) -> bool:
    return name in (NVML, "libnvidia-ml.so")


def load(path: str) -> None:
    """Ours then answers to NVML's name, and never unloads."""
    global _has_loaded
    _ctypes.dlopen(path, os.RTLD_LOCAL)
    _has_loaded = True


def not_found(name: str) -> OSError:
    return OSError(f"{name}: cannot open shared object file: No such file or directory")


def hook_holds_the_name() -> bool:
    """Whether a request that is left to the loader would get the library that the hook loaded."""
    return _has_loaded and _found is None


def has_nvml() -> bool:
    try:
        # The loader makes its usual search, and stops short of loading what it finds.
        _ctypes.dlopen(NVML, os.RTLD_NOLOAD)
    except OSError as error:
        # It reports a file that it did not find by name, and has no message for one that it did.
        return NVML not in str(error) or os.path.exists(_WSL_NVML)
    return True


def find_nvml() -> "list[str]":
    """The libraries that programs reach without the hook. This loads the first."""
    global _found
    if _found is None and not _has_loaded:
        try:
            _found = _path_of(_ctypes.dlopen(NVML, os.RTLD_LOCAL))
        except OSError:
            pass
    return [] if _found is None else [_found]


def has_nvidias_driver() -> bool:
    """Whether it is plain, without starting it, that NVIDIA's library has a driver."""
    is_loaded = _found is not None and any(map(os.path.exists, _NVIDIA_SIGNS))
    return is_loaded or os.path.exists(_WSL_NVML)


def may_have_gpu() -> bool:
    if any(os.access(path, os.F_OK) for path in _GPU_SIGNS):
        return True
    try:
        return len(os.listdir(_DEVFREQ)) > 0
    except OSError:
        return False


def drivers() -> "dict[str, str]":
    """The kernel driver of each PCI device with a DRM node, by its address without the function."""
    found = {}
    for node in os.listdir("/sys/class/drm") if os.path.isdir("/sys/class/drm") else ():
        device = os.path.realpath(f"/sys/class/drm/{node}/device")
        if os.path.islink(f"{device}/driver"):
            address = os.path.basename(device).rpartition(".")[0]
            found[address] = os.path.basename(os.readlink(f"{device}/driver"))
    return found


def has_cuda() -> bool:
    return _first_cuda() is not None


def cuda_is_zluda() -> bool:
    """The test of src/system/zluda.rs. To ask the library would show it to every caller for good."""
    cuda = _first_cuda()
    if cuda is None:
        return False
    has_zludas_name = os.path.realpath(cuda).endswith("/libnvcuda.so")
    return has_zludas_name or b"\0libamdhip64.so" in _linked_names(cuda)


def _first_cuda() -> "str | None":
    """The CUDA library that is loaded, or else the one that the loader would find."""
    for find in (_loaded_cudas, _cudas_on_the_path, _cached_cudas):
        for path in find():
            # The library of `omnivml run --build` gives way to the next one.
            if b"omnivml_query_only" not in _linked_names(path):
                return path
    return None


def _loaded_cudas() -> "list[str]":
    # The loader maps each library below the ones before it.
    lines = reversed(_read("/proc/self/maps").splitlines())
    lines_of_cuda = (line for line in lines if b"/libcuda.so" in line or b"/libnvcuda.so" in line)
    return [os.fsdecode(line[line.index(b"/") :]) for line in lines_of_cuda]


def _cudas_on_the_path() -> "list[str]":
    folders = [os.path.dirname(path) for path in os.environ.get("LD_AUDIT", "").split(":")]
    folders += os.environ.get(LIBRARY_PATH, "").replace(";", ":").split(":")
    paths = (os.path.join(folder, name) for folder in folders if folder for name in _CUDA_NAMES)
    return list(filter(os.path.exists, paths))


def _cached_cudas() -> "list[str]":
    """In the order of the cache's entries, which is the loader's."""
    whole = _read("/etc/ld.so.cache")
    # Before glibc 2.32, a table in an older format comes first.
    start = whole.find(b"glibc-ld.so.cache1.1")
    if start < 0 or b"/libcuda.so.1\0" not in whole:
        return []
    cache, paths = whole[start:], []
    # The header has 48 bytes. An entry has 24, and its third number is the offset of its path.
    for entry in range(48, min(48 + 24 * _number(cache, 20, 4), len(cache)), 24):
        offset = _number(cache, entry + 8, 4)
        path = cache[offset : cache.find(b"\0", offset)]
        if path.endswith(b"/libcuda.so.1") and os.path.exists(path):
            paths.append(os.fsdecode(path))
    return paths


def _linked_names(path: str) -> bytes:
    """The C strings that name a 64-bit library's exports and the libraries that it needs."""
    header = _read(path, 0, 64)
    if not header.startswith(b"\x7fELF\x02"):
        return b""
    sections = _read(path, _number(header, 40, 8), 64 * _number(header, 60, 2))
    for start in range(0, len(sections), 64):
        if _number(sections, start + 4, 4) == _SHT_DYNSYM:
            strings = 64 * _number(sections, start + 40, 4)
            offset, size = _number(sections, strings + 24, 8), _number(sections, strings + 32, 8)
            return _read(path, offset, min(size, 16 << 20))
    return b""


def _number(data: bytes, offset: int, size: int) -> int:
    return int.from_bytes(data[offset : offset + size], sys.byteorder)


def _path_of(handle: int) -> str:
    import ctypes

    # A link map starts with the library's address, then its path.
    link_map = ctypes.POINTER(ctypes.c_char_p)()
    ctypes.CDLL(None).dlinfo(ctypes.c_void_p(handle), _RTLD_DI_LINKMAP, ctypes.byref(link_map))
    return os.fsdecode(link_map[1])


def _read(path: str, offset: int = 0, size: int = -1) -> bytes:
    """Nothing if the file cannot be read."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read(size)
    except (OSError, ValueError):
        return b""
