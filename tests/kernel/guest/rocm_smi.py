"""AMD's ROCm SMI library, as Debian ships it. The numbers and layouts are those of rocm_smi.h."""

import ctypes
from typing import Any

VRAM = 0
EDGE, CURRENT = 0, 0
SYSTEM_CLOCK, MEMORY_CLOCK = 0, 4


class Frequencies(ctypes.Structure):
    _fields_ = (
        ("has_deep_sleep", ctypes.c_bool),
        ("count", ctypes.c_uint32),
        ("current", ctypes.c_uint32),
        ("hertz", ctypes.c_uint64 * 33),
    )


class RocmSmi:
    """Reads the first GPU."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL("librocm_smi64.so.1")
        assert self.library.rsmi_init(ctypes.c_uint64(0)) == 0

    def fill(self, result: Any, name: str, *arguments: object) -> Any:
        status = self.library[f"rsmi_dev_{name}_get"](0, *arguments, ctypes.byref(result))
        assert status == 0, f"rsmi_dev_{name}_get gave {status}"
        return result

    def number(self, name: str, *arguments: int) -> int:
        return int(self.fill(ctypes.c_uint64(), name, *arguments).value)

    def megahertz(self, clock: int) -> int:
        table = self.fill(Frequencies(), "gpu_clk_freq", clock)
        return int(table.hertz[table.current]) // 10**6

    def monitor_round(self) -> dict[str, float]:
        """The same as `monitor.monitor_round`."""
        return {
            "total": self.number("memory_total", VRAM),
            "used": self.number("memory_usage", VRAM),
            "load": self.number("busy_percent"),
            "memory_load": self.number("memory_busy_percent"),
            "celsius": self.number("temp_metric", EDGE, CURRENT) / 1000,
            "watts": self.number("power_ave", 0) / 10**6,
            "limit": self.number("power_cap", 0) / 10**6,
            "gfx": self.megahertz(SYSTEM_CLOCK),
            "mem": self.megahertz(MEMORY_CLOCK),
        }
