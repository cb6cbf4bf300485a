"""The probes, in a program whose monitor has loaded NVML and holds a session."""

from importlib import import_module

import probes

assert import_module("nvitop").Device.count() == 1

FUNCTIONS = probes.FUNCTIONS
