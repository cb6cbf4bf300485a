"""Stand-ins for Windows's graphics kernel and vendors' libraries, and how they are built."""

from __future__ import annotations

import os
import re
from pathlib import Path

from testbed import wine
from testbed.run import compile_c, run
from testbed.wddm.machines import (
    basic_render_driver,
    generations,
    integrated_radeon,
    intel_pair,
    radeon_card,
    radeons,
    rx_7900_xtx,
    strix_halo,
)
from testbed.wddm.scene import Adapter, Node, Process, Scene

__all__ = [
    "Adapter",
    "Node",
    "Process",
    "Scene",
    "basic_render_driver",
    "build_dlls",
    "build_dxg",
    "generations",
    "install",
    "integrated_radeon",
    "intel_pair",
    "radeon_card",
    "radeons",
    "rx_7900_xtx",
    "strix_halo",
]

SOURCES = Path(__file__).parent
# Where Debian's libze-dev has Level Zero's headers.
LEVEL_ZERO_HEADERS = Path("/usr/include/level_zero")
# Wine needs its own DLLs of these names, so the stand-ins pass all other calls on to them.
IN_WINE_TOO = ("gdi32", "cfgmgr32", "pdh")


def _flags(name: str) -> list[str]:
    """With a file NAME.h in $VENDOR_HEADERS, which includes the vendor's, that declares the types."""
    folder = os.environ.get("VENDOR_HEADERS")
    if folder and Path(folder, f"{name}.h").exists():
        return ["-w", f"-I{folder}", f"-DVENDOR_HEADERS=<{name}.h>"]
    return []


def build_dxg(folder: Path) -> Path:
    """The library for LD_PRELOAD. The machine also needs a file `dev/dxg`."""
    return compile_c(SOURCES / "dxg.c", folder / "dxg.so", "-shared", "-fPIC")


def _forwards(folder: Path, name: str, source: str) -> list[str]:
    """Copy Wine's DLL of this name to wine-NAME.dll, and give the exports that stay its own."""
    original = folder / f"wine-{name}.dll"
    content = (wine.Wine(wine.TOOLS / "prefix").system32 / f"{name}.dll").read_bytes()
    # Wine would look for a DLL with this mark among its own files, by name.
    original.write_bytes(content.replace(b"Wine builtin DLL", b"Copy of Wine DLL", 1))
    table = run("x86_64-w64-mingw32-objdump", "-p", original).stdout.split("Name Pointer] Table")[1]
    exports = re.findall(r"\] (\w+)", table.split("\n\n")[0])
    theirs = (export for export in exports if not re.search(rf"(WINAPI |T\(){export}[(,]", source))
    return [f'{export} = "wine-{name}.{export}"' for export in theirs]


def build_dlls(folder: Path, level_zero: bool = False) -> list[Path]:
    """The stand-ins for Wine, in an empty folder. Level Zero's needs Debian's libze-dev."""
    for name in [*IN_WINE_TOO, "atiadlxx", *["ze_loader"] * level_zero]:
        source, definition = SOURCES / f"{name}.c", folder / f"{name}.def"
        exports = _forwards(folder, name, source.read_text()) if name in IN_WINE_TOO else []
        definition.write_text("\n".join(["EXPORTS", *exports, ""]))
        flags = ["-static", "-Wl,--export-all-symbols", f"-I{LEVEL_ZERO_HEADERS}", *_flags(name)]
        wine.compile_c(source, folder / f"{name}.dll", definition, *flags, "-lole32")
    return sorted(folder.glob("*.dll"))


def install(windows: wine.Wine, dlls: list[Path], scene: Scene) -> dict[str, object]:
    """Put stand-ins into System32, and give the variables with which a program sees `scene`."""
    for dll in dlls:
        windows.stand_in(dll)
    unwanted = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
    return {"WDDM_SCENE": scene.path, "WINEDLLOVERRIDES": f"{unwanted};{','.join(IN_WINE_TOO)}=n,b"}
