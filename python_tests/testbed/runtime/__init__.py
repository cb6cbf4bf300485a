"""Builds stand-ins for CUDA's driver library and for HIP. The C files list their variables."""

from __future__ import annotations

from pathlib import Path

from testbed.run import compile_c

SOURCES = Path(__file__).parent


def build(library: Path) -> Path:
    """A HIP or a CUDA, as the file's name says. It can work only on tests/drivers' models."""
    library.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-shared", "-fPIC", "-pthread", *(["-DHIP"] if "hip" in library.name else [])]
    others = SOURCES / "work.c", SOURCES / "modelled.c"
    return compile_c(SOURCES / "devices.c", library, *others, *flags)
