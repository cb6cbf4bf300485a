"""Makes the calls of Crystools 1.27.4: the names as it loads, then readings from a thread.

Crystools turns a reading off for every GPU after one error, so here an error ends the program.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pynvml


def read(index: int) -> list[int]:
    gpu = pynvml.nvmlDeviceGetHandleByIndex(index)
    load = pynvml.nvmlDeviceGetUtilizationRates(gpu).gpu
    memory = pynvml.nvmlDeviceGetMemoryInfo(gpu)
    temperature = pynvml.nvmlDeviceGetTemperature(gpu, pynvml.NVML_TEMPERATURE_GPU)
    return [load, memory.used, memory.total, temperature]


def poll(names: list[str]) -> dict[str, list[int]]:
    for _ in range(2):
        readings = {name: read(index) for index, name in enumerate(names)}
        time.sleep(0.5)
    return readings


def watch() -> Any:
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        return str(error)
    gpus = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
    names = [pynvml.nvmlDeviceGetName(gpu) for gpu in gpus]
    pynvml.nvmlSystemGetDriverVersion()
    with ThreadPoolExecutor() as thread:
        return thread.submit(poll, names).result()
