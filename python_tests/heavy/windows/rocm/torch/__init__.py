"""Stands in for AMD's PyTorch for Windows, which no registry has: how it starts, and counts GPUs."""

from importlib import import_module

import_module("rocm_sdk").initialize_process(preload_shortnames=["amdhip64"])
version = import_module("torch.version")
cuda = import_module("torch.cuda")
__version__ = version.__version__
