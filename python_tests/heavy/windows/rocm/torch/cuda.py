"""A build for ROCm asks amdsmi where one for CUDA asks NVML. Windows has none, so it asks HIP."""

import ctypes
from importlib import import_module

_hip = import_module("rocm_sdk").loaded["amdhip64"]


def device_count() -> int:
    count = ctypes.c_int()
    _hip.hipGetDeviceCount(ctypes.byref(count))
    return count.value


def is_available() -> bool:
    return device_count() > 0


def get_device_name(device: int) -> str:
    name = ctypes.create_string_buffer(256)
    _hip.hipDeviceGetName(name, len(name), device)
    return name.value.decode()
