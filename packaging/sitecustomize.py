"""Starts the hook in any Python that `omnivml run` or `env` has given this folder on PYTHONPATH.

Python 2 reads this file too, so its syntax stays that old.
"""

import os
import sys

# Older ones are left as they are.
_OLDEST_PYTHON = (3, 9)

if sys.version_info >= _OLDEST_PYTHON:
    try:
        import _omnivml_hook

        _omnivml_hook.start()
    except Exception:  # noqa: BLE001, S110
        # The program may want nothing of NVML.
        pass

# This file hides the user's or the distribution's own. So the import is done again without this
# folder, and Python keeps the module that it gives. If there is none, `site` expects that error.
_folder = os.path.dirname(os.path.abspath(__file__))
_hidden = [(i, entry) for i, entry in enumerate(sys.path) if os.path.abspath(entry) == _folder]
# Python 2 empties a module once nothing refers to it.
_this = sys.modules.pop(__name__)
if _hidden:
    for _index, _entry in reversed(_hidden):
        del sys.path[_index]
    try:
        __import__(__name__)
    finally:
        for _index, _entry in _hidden:
            sys.path.insert(_index, _entry)
else:
    sys.modules[__name__] = _this
