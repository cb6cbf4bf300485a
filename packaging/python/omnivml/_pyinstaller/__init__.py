"""PyInstaller runs no `.pth` file and copies no library unasked. These files tell it about ours."""

import os


def folders() -> list[str]:
    return [os.path.dirname(__file__)]
