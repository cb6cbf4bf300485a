"""Checks the installed wheel, and any zip that is named, on a Windows machine with no GPU.

GitHub runs it on the real system.
"""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pynvml

HEADER = Path(__file__).parents[3] / "include/nvml.h"


def check_wheel() -> None:
    assert shutil.which("nvidia-smi") is None, "the wheel must put no nvidia-smi on PATH"

    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        assert error.value == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, error
    else:
        raise AssertionError("a software adapter must not count as a GPU")

    os.environ["OMNIVML_GPUS"] = "h100:2"
    pynvml.nvmlInit()
    assert pynvml.nvmlDeviceGetCount() == 2
    assert "H100" in pynvml.nvmlDeviceGetName(pynvml.nvmlDeviceGetHandleByIndex(1))
    pynvml.nvmlShutdown()

    library = ctypes.CDLL("nvml.dll")
    functions = re.findall(r"\bnvmlReturn_t (nvml\w+)\(", HEADER.read_text(encoding="utf-8"))
    missing = [name for name in functions if not hasattr(library, name)]
    assert functions and not missing, missing

    check_program("omnivml")


def check_zip(archive: str) -> None:
    with tempfile.TemporaryDirectory(prefix="my tools") as folder:
        shutil.unpack_archive(archive, folder)
        (program,) = Path(folder).glob("*/bin/omnivml.exe")
        check_program(str(program))


def check_program(omnivml: str) -> None:
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    listed = subprocess.check_output([omnivml, "run", "--gpus", "h100:3", "--", *query])
    assert listed == b"0\r\n1\r\n2\r\n", listed


if __name__ == "__main__":
    check_wheel()
    for archive in sys.argv[1:]:
        check_zip(archive)
    print("Passed")
