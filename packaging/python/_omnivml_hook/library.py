"""Questions that the hook puts to an NVML library, ours or another's. Each leaves it as it was."""

from __future__ import annotations

import ctypes
import functools
import os
from typing import NamedTuple

SUCCESS = 0
UNINITIALIZED = 1
DRIVER_NOT_LOADED = 9
LIBRARY_NOT_FOUND = 12

AMD = 0x1002
NVIDIA = 0x10DE


class Gpu(NamedTuple):
    vendor: int
    # As `0000:03:00`. The function's digit is left out, as a partition has its index there.
    address: str


class _Library(ctypes.CDLL):
    bypasses_omnivml = True


class _PciInfo(ctypes.Structure):
    """nvmlPciInfo_t."""

    _fields_ = (
        ("legacy_bus_id", ctypes.c_char * 16),
        ("domain", ctypes.c_uint),
        ("bus", ctypes.c_uint),
        ("device", ctypes.c_uint),
        ("device_and_vendor", ctypes.c_uint),
        ("subsystem", ctypes.c_uint),
        ("bus_id", ctypes.c_char * 32),
    )


@functools.cache
def is_ours(path: str) -> bool:
    """The test of src/util/own_files.rs."""
    try:
        with open(path, "rb") as file:
            return b"OMNIVML_BACKENDS" in file.read()
    except OSError:
        return False


@functools.cache
def is_left_behind(path: str) -> bool:
    """Whether another's library cannot start, as NVIDIA's cannot once its card or driver is gone."""
    try:
        return try_init(path) != SUCCESS
    except OSError:
        return True
    except AttributeError:
        # It is no driver's library, so somebody has put it there on purpose.
        return False


def try_init(path: str) -> int:
    nvml = _open(path)
    init, shutdown = nvml.nvmlInit_v2, nvml.nvmlShutdown
    code = int(init())
    if code == SUCCESS:
        shutdown()
    return code


def list_gpus(path: str) -> list[Gpu] | None:
    """None if the library does not start."""
    nvml = _open(path)
    if nvml.nvmlInit_v2() != SUCCESS:
        return None
    try:
        gpus = []
        count, handle, pci = ctypes.c_uint(), ctypes.c_void_p(), _PciInfo()
        nvml.nvmlDeviceGetCount_v2(ctypes.byref(count))
        for index in range(count.value):
            # Only NVIDIA's own library fails these calls, as it does on a Jetson.
            if (
                nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(handle)) != SUCCESS
                or nvml.nvmlDeviceGetPciInfo_v3(handle, ctypes.byref(pci)) != SUCCESS
            ):
                gpus.append(Gpu(NVIDIA, ""))
            else:
                address = f"{pci.domain:04x}:{pci.bus:02x}:{pci.device:02x}"
                gpus.append(Gpu(pci.device_and_vendor & 0xFFFF, address))
        return gpus
    finally:
        nvml.nvmlShutdown()


def knows_uuid(path: str, uuid: str) -> bool:
    nvml = _open(path)
    if nvml.nvmlInit_v2() != SUCCESS:
        return False
    code = nvml.nvmlDeviceGetHandleByUUID(os.fsencode(uuid), ctypes.byref(ctypes.c_void_p()))
    nvml.nvmlShutdown()
    return bool(code == SUCCESS)


@functools.cache
def _open(path: str) -> ctypes.CDLL:
    return _Library(path)
