"""Builds stand-ins for CUDA's driver library and for HIP. The C files list their variables."""

from __future__ import annotations

from pathlib import Path

from testbed import wine
from testbed.run import compile_c

SOURCES = Path(__file__).parent


def build(library: Path, driver: str = "modelled.c") -> Path:
    """A HIP or a CUDA, as the file's name says, that works through one of the drivers here."""
    library.parent.mkdir(parents=True, exist_ok=True)
    rest: list[Path | str] = [SOURCES / "work.c", SOURCES / driver, "-pthread"]
    if "hip" in library.name:
        rest.append("-DHIP")
    if library.suffix == ".dll":
        return wine.compile_c(SOURCES / "devices.c", library, *rest, "-static")
    return compile_c(SOURCES / "devices.c", library, *rest, "-shared", "-fPIC")
