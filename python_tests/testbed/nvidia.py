"""A stand-in for NVIDIA's own library, compiled from NVIDIA's header."""

from __future__ import annotations

import ctypes
import re
import shutil
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import pynvml

from testbed import DIST
from testbed.recorded import nvidia_header
from testbed.run import run

SONAME = "libnvidia-ml.so.1"
FILE_NAME = "libnvidia-ml.so.575.57.08"
# The names of its GPUs, and of the one that `Machine.add_radeon` adds.
CARDS = ["Stand-in 0", "Stand-in 1"]
RADEON = "AMD Radeon RX 7900 XTX"

_MODEL = Path(__file__).with_suffix(".c")
_NEED_NO_INIT = ("nvmlInit", "nvmlErrorString", "nvmlSystemGetNVMLVersion", "nvmlInternal")
# The library exports these, though the header does not declare them.
_UNDECLARED = {
    "nvmlGetBlacklistDeviceCount": ["unsigned *count"],
    "nvmlGetBlacklistDeviceInfoByIndex": ["unsigned index", "nvmlExcludedDeviceInfo_t *info"],
    "nvmlInternalGetExportTable": ["const void **table", "const void *id"],
}
# Driver 610 exports this. Nothing tells its arguments, so the stand-in records every register.
UNDOCUMENTED = {"nvmlDeviceGetHandles": [f"unsigned long long word{n}" for n in range(6)]}


@cache
def functions() -> dict[str, list[str]]:
    """Each function's parameters, as C declares them."""
    text = run("cc", "-E", "-P", "-DNVML_NO_UNVERSIONED_FUNC_DEFS", nvidia_header()).stdout
    found = re.findall(r"(?:nvmlReturn_t|char\s*\*)\s*(nvml\w+)\s*\(([^()]*)\)\s*;", text)
    declared = {
        name: [part.strip() for part in parameters.split(",") if part.strip() != "void"]
        for name, parameters in found
    }
    return declared | _UNDECLARED


def _is_reading(name: str, parameters: list[str]) -> bool:
    """Whether it is a GPU's getter that ends in an output, other than those of its identity."""
    is_identity = re.search("Handle|Count|Index|Name|UUID|Pci|Capability|Field|Process", name)
    is_getter = name.startswith("nvmlDeviceGet") and re.search(r"(int|_t|long) ?\*", parameters[-1])
    return bool(is_getter and not is_identity)


def _definition(name: str, parameters: list[str], model: str) -> str:
    names = [re.findall(r"\w+", parameter)[-1] for parameter in parameters]
    result = "const char *" if name == "nvmlErrorString" else "nvmlReturn_t"
    record = "".join(f"last_arguments[{i}] = (uintptr_t){each};" for i, each in enumerate(names))
    lines = [f'if (spying) {{ last_name = "{name}"; {record} return ({result})(long)spying; }}']
    if not name.startswith(_NEED_NO_INIT):
        lines.append("if (!inits) return NVML_ERROR_UNINITIALIZED;")
    if _is_reading(name, parameters):
        lines.append(f"if (orin_fault()) return faulty_reading({names[-1]}, sizeof *{names[-1]});")
    is_modelled = re.search(rf"model_{name}\(|^READING\w*\({name},", model, re.MULTILINE)
    answer = f"model_{name}({', '.join(names)})" if is_modelled else "NVML_ERROR_NOT_SUPPORTED"
    body = "\n".join([*lines, f"return {answer};"])
    return f"{result} {name}({', '.join(parameters) or 'void'}) {{\n{body}\n}}\n"


def build(folder: Path, without: Collection[str] = ()) -> Path:
    """Install it as the driver would, less the functions that an older driver lacks."""
    model = _MODEL.read_text()
    exported = functions() | UNDOCUMENTED
    kept = {name: parameters for name, parameters in exported.items() if name not in without}
    source = folder / "stand_in.c"
    source.write_text(model + "".join(_definition(*function, model) for function in kept.items()))
    flags = ["-shared", "-fPIC", "-w", f"-Wl,-soname,{SONAME}", f"-I{nvidia_header().parent}"]
    run("cc", *flags, source, "-o", folder / FILE_NAME)
    (folder / SONAME).symlink_to(FILE_NAME)
    return folder / FILE_NAME


def unversioned(library: Path, folder: Path) -> Path:
    """The library as WSL2 and JetPack install it."""
    folder.mkdir(parents=True)
    return Path(shutil.copy(library, folder / SONAME))


def gpu(index: int) -> Any:
    return pynvml.nvmlDeviceGetHandleByIndex(index)


def address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value


def names() -> list[str]:
    return [pynvml.nvmlDeviceGetName(gpu(index)) for index in range(pynvml.nvmlDeviceGetCount())]


def query(fields: str, *options: str) -> list[str]:
    """Our nvidia-smi's rows."""
    command = [DIST / "bin/nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits"]
    return run(*command, *options).stdout.splitlines()
