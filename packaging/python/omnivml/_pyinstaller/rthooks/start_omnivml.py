"""What omnivml.pth does, in a frozen program."""

import _omnivml_hook

_omnivml_hook.start()
