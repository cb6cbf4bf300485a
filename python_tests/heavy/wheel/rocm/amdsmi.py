"""A stand-in for AMD's amdsmi 7.0.2. PyPI has its Python half, but no registry has its library.

Names, keys and units are those of its amdsmi_interface.py. The figures come from sysfs.
"""

from enum import IntEnum
from pathlib import Path

MIB = 1 << 20

AmdSmiInitFlags = IntEnum("AmdSmiInitFlags", {"INIT_AMD_GPUS": 2})
AmdSmiMemoryType = IntEnum("AmdSmiMemoryType", {"VRAM": 0})
AmdSmiTemperatureMetric = IntEnum("AmdSmiTemperatureMetric", {"CURRENT": 0})
AmdSmiTemperatureType = IntEnum("AmdSmiTemperatureType", {"EDGE": 0, "HOTSPOT": 1})


class AmdSmiException(Exception):
    pass


class AmdSmiLibraryException(AmdSmiException):
    pass


def _number(gpu: Path, pattern: str) -> int:
    return int(next(gpu.glob(pattern)).read_text())


def amdsmi_init(flag: int = AmdSmiInitFlags.INIT_AMD_GPUS) -> None:
    pass


def amdsmi_shut_down() -> None:
    pass


def amdsmi_get_lib_version() -> dict[str, object]:
    return {"major": 26, "minor": 0, "release": 2, "build": "26.0.2"}


def amdsmi_get_processor_handles() -> list[Path]:
    return [file.parent for file in Path("/sys/bus/pci/devices").glob("*/mem_info_vram_total")]


def amdsmi_get_gpu_device_bdf(gpu: Path) -> str:
    return gpu.name


def amdsmi_get_gpu_device_uuid(gpu: Path) -> str:
    return "00ff744c-0000-1000-8000-000000000000"


def amdsmi_get_gpu_asic_info(gpu: Path) -> dict[str, str]:
    return {"market_name": "Radeon RX 7900 XTX"}


def amdsmi_get_gpu_board_info(gpu: Path) -> dict[str, str]:
    return {"product_name": "Radeon RX 7900 XTX"}


def amdsmi_get_gpu_memory_total(gpu: Path, mem_type: int) -> int:
    return _number(gpu, "mem_info_vram_total")


def amdsmi_get_gpu_memory_usage(gpu: Path, mem_type: int) -> int:
    return _number(gpu, "mem_info_vram_used")


def amdsmi_get_gpu_vram_usage(gpu: Path) -> dict[str, int]:
    return {f"vram_{key}": _number(gpu, f"mem_info_vram_{key}") // MIB for key in ("total", "used")}


def amdsmi_get_gpu_activity(gpu: Path) -> dict[str, int]:
    return {"gfx_activity": _number(gpu, "gpu_busy_percent")}


def amdsmi_get_temp_metric(gpu: Path, sensor_type: int, metric: int) -> int:
    return _number(gpu, f"hwmon/*/temp{sensor_type + 1}_input") // 1000


def amdsmi_get_power_info(gpu: Path) -> dict[str, int]:
    return {"average_socket_power": _number(gpu, "hwmon/*/power1_average") // 10**6}


def amdsmi_get_power_cap_info(gpu: Path) -> dict[str, int]:
    return {"power_cap": _number(gpu, "hwmon/*/power1_cap")}


def amdsmi_get_energy_count(gpu: Path) -> dict[str, float]:
    """The recording has no energy counter."""
    return {"energy_accumulator": 0, "counter_resolution": 15.3}


def amdsmi_get_gpu_metrics_info(gpu: Path) -> dict[str, int]:
    return {"energy_accumulator": 0, "temperature_hotspot": amdsmi_get_temp_metric(gpu, 1, 0)}


def amdsmi_get_gpu_process_list(gpu: Path) -> list[object]:
    return []
