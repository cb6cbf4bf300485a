"""Stands in for the package through which AMD's PyTorch loads ROCm from its wheels."""

import ctypes
from pathlib import Path

loaded: dict[str, ctypes.CDLL] = {}


def initialize_process(preload_shortnames: list[str]) -> None:
    folder = Path(__file__).with_name("_rocm_sdk_core") / "bin"
    for name in preload_shortnames:
        (library,) = folder.glob(f"{name}*.dll")
        loaded[name] = ctypes.CDLL(str(library), mode=ctypes.RTLD_GLOBAL)
