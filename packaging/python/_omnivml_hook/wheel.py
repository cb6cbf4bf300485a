"""Where the wheel's files are. Under `omnivml run` this Python may have none."""

import os
import sys

# The hook's own copy of the library. ZLUDA redirects a request for any path that ends in NVML's
# file name to its own. On Windows, this name also keeps it from native code, such as ComfyUI's,
# which pages models by what NVML says.
_LIBRARY = "omnivml.dll" if sys.platform == "win32" else "libomnivml.so"
_BESIDE_THE_HOOK = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

SMI = "nvidia-smi.exe" if sys.platform == "win32" else "nvidia-smi"


def _find() -> "str | None":
    for parent in (_BESIDE_THE_HOOK, *sys.path):
        if isinstance(parent, str) and os.path.isfile(os.path.join(parent, "omnivml", _LIBRARY)):
            return os.path.abspath(os.path.join(parent, "omnivml"))
    return None


# The package `omnivml`, which holds `lib` and `bin` as an installed tree does.
folder = _find()
library = None if folder is None else os.path.join(folder, _LIBRARY)
