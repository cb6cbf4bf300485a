"""Reads what `omnivml enable` and `disable` have stored. `omnivml._switch` writes it.

The file's first line is `version 1`. Each other is `enable NAME` or `disable NAME`, where NAME is
an import name, which covers the modules below it, or `all`.
"""

import os
import sys

from _omnivml_hook import settings, wheel

HEADING = "version 1"
ALL = "all"


def path() -> "str | None":
    """Not inside the package, where it would outlive an uninstall as an empty `omnivml`."""
    if wheel.folder is None:
        return None
    # A virtual environment may get the wheel from a Python that others share.
    is_virtual = sys.prefix != sys.base_prefix
    folder = sys.prefix if is_virtual else os.path.dirname(wheel.folder)
    return os.path.join(folder, "omnivml-enabled.txt")


def read() -> "dict[str, bool]":
    """Whether each name is enabled. Raises ValueError, naming the line, if it is not understood."""
    file = path()
    lines = settings.read_text(file).splitlines() if file else []
    rows = [line.split() for line in lines if line.strip()]
    if rows and rows[0] != HEADING.split():
        raise ValueError(f"{file} starts with `{' '.join(rows[0])}`, not `{HEADING}`")
    for row in rows[1:]:
        if len(row) != 2 or row[0] not in ("enable", "disable"):
            raise ValueError(f"{file} has `{' '.join(row)}`, not `enable NAME` or `disable NAME`")
    return {name: verb == "enable" for verb, name in rows[1:]}


def enabled_names() -> "list[str]":
    return [name for name, is_enabled in _choices().items() if is_enabled and name != ALL]


def enables_all() -> bool:
    return _choices().get(ALL, False)


def choice(module: str) -> "bool | None":
    """Whether the user has enabled or disabled a module's package by name."""
    choices = _choices()
    while module and module not in choices:
        module = module.rpartition(".")[0]
    return choices.get(module)


def _choices() -> "dict[str, bool]":
    """Read afresh, so that `!omnivml enable` in a notebook needs no restart."""
    try:
        return read()
    except ValueError as error:
        settings.debug(str(error))
        return {}
