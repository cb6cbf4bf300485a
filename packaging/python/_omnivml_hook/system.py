"""The one module that chooses between `linux` and `windows`, which have the same public names."""

import sys

if sys.platform == "win32":
    from _omnivml_hook.windows import *
else:
    from _omnivml_hook.linux import *
