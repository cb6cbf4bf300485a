"""Loads the library before it is asked for, where every caller is to be answered.

Compiled code goes straight to the system's loader, which finds a library that is already loaded.
"""

import sys

from _omnivml_hook import settings, switch, wheel


def load_if_everyone_is_answered() -> None:
    # Windows's programs ask for NVML by its full path, so this would serve none of them.
    if sys.platform == "win32" or wheel.library is None:
        return
    from _omnivml_hook import linux

    if settings.is_forced():
        linux.load(wheel.library)
    elif linux.may_have_gpu() or settings.has_any():
        is_turned_on = settings.declares_gpus() or switch.enables_all()
        if (is_turned_on and not linux.has_nvml()) or linux.cuda_is_zluda():
            linux.load(wheel.library)
