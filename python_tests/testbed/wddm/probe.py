"""Runs on either system: loads the library, and prints as JSON each expression that it is given."""

from __future__ import annotations

import ctypes
import json
import os
import sys
from typing import Any

import pynvml

pynvml.nvmlLib = ctypes.CDLL(sys.argv[1])


def plain(value: Any) -> object:
    if isinstance(value, (ctypes.Structure, pynvml.nvmlFriendlyObject)):
        names = [name for name, _ in getattr(value, "_fields_", [])] or vars(value)
        return {name: getattr(value, name) for name in names}
    return value.decode()


def gpu(which: int | str) -> Any:
    """The GPU with this index, or the first with this word in its name."""
    if isinstance(which, int):
        return pynvml.nvmlDeviceGetHandleByIndex(which)
    handles = map(gpu, range(pynvml.nvmlDeviceGetCount()))
    return next(handle for handle in handles if which in pynvml.nvmlDeviceGetName(handle))


names = {name.removeprefix("nvml"): value for name, value in vars(pynvml).items()}
names.update(gpu=gpu, ctypes=ctypes, os=os)
for line in sys.stdin:
    try:
        result = eval(line, names)
    except pynvml.NVMLError as error:
        result = str(error)
    print(json.dumps(result, default=plain), flush=True)
