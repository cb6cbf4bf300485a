"""A stand-in for exo, which no registry has and which users run from a checkout.

Its `_has_nvml_cuda` advertises CUDA if pynvml starts and counts a GPU.
"""

import pynvml


def has_cuda() -> bool:
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return False
    return bool(pynvml.nvmlDeviceGetCount())
