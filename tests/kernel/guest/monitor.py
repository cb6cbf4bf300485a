"""NVML as a monitor uses it."""

from collections.abc import Callable
from typing import Any

import pynvml


def handle(index: int = 0) -> Any:
    """Starts NVML, and gives a GPU."""
    pynvml.nvmlInit()
    return pynvml.nvmlDeviceGetHandleByIndex(index)


def answer(function: Callable[..., Any], *arguments: object) -> Any:
    """A call's result, or the name of its error, such as "NotSupported"."""
    try:
        return function(*arguments)
    except pynvml.NVMLError as error:
        return type(error).__name__.removeprefix("NVMLError_")


def poll(gpu: Any) -> dict[str, Any]:
    """One round of a monitor's sensors, in degrees, watts, megahertz and percent."""
    return {
        "load": answer(lambda: pynvml.nvmlDeviceGetUtilizationRates(gpu).gpu),
        "celsius": answer(pynvml.nvmlDeviceGetTemperature, gpu, pynvml.NVML_TEMPERATURE_GPU),
        "watts": answer(lambda: pynvml.nvmlDeviceGetPowerUsage(gpu) / 1000),
        "limit": answer(lambda: pynvml.nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000),
        "gfx": answer(pynvml.nvmlDeviceGetClockInfo, gpu, pynvml.NVML_CLOCK_GRAPHICS),
        "mem": answer(pynvml.nvmlDeviceGetClockInfo, gpu, pynvml.NVML_CLOCK_MEM),
        "fan": answer(pynvml.nvmlDeviceGetFanSpeed, gpu),
    }


def monitor_round(gpu: Any) -> dict[str, float]:
    """The round that the benchmarks compare with ROCm SMI's."""
    memory = pynvml.nvmlDeviceGetMemoryInfo(gpu)
    loads = pynvml.nvmlDeviceGetUtilizationRates(gpu)
    return {
        "total": memory.total,
        "used": memory.used,
        "load": loads.gpu,
        "memory_load": loads.memory,
        "celsius": pynvml.nvmlDeviceGetTemperature(gpu, pynvml.NVML_TEMPERATURE_GPU),
        "watts": pynvml.nvmlDeviceGetPowerUsage(gpu) / 1000,
        "limit": pynvml.nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000,
        "gfx": pynvml.nvmlDeviceGetClockInfo(gpu, pynvml.NVML_CLOCK_GRAPHICS),
        "mem": pynvml.nvmlDeviceGetClockInfo(gpu, pynvml.NVML_CLOCK_MEM),
    }
