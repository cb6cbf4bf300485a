"""Checks an installed wheel on a Windows machine with no GPU. GitHub runs it on the real system."""

import os
import shutil
import subprocess

import pynvml


def main() -> None:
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

    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    assert subprocess.check_output(["omnivml", "run", "--", *query]) == b"0\r\n1\r\n"
    print("Passed")


if __name__ == "__main__":
    main()
