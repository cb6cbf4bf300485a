"""What is installed in this environment, told without importing it."""

from __future__ import annotations

import importlib.util
import os
from importlib import metadata


def has_module(name: str) -> bool:
    top, *below = name.split(".")
    try:
        spec = importlib.util.find_spec(top) if top.isidentifier() else None
    except (ImportError, ValueError):
        return False
    if spec is None or not below:
        return spec is not None
    paths = [os.path.join(folder, *below) for folder in spec.submodule_search_locations or ()]
    return any(os.path.isdir(path) or os.path.isfile(path + ".py") for path in paths)


def import_names(distribution: metadata.Distribution) -> set[str]:
    """Its outermost modules and packages. A namespace package is shared, so it does not count."""
    files = {file.parts for file in distribution.files or ()}
    names = set()
    for *folders, file in files:
        if not file.endswith((".py", ".so", ".pyd")):
            continue
        parts = [*folders, file.partition(".")[0]]
        for depth in range(1, len(parts)):
            if (*parts[:depth], "__init__.py") in files:
                parts = parts[:depth]
                break
        if all(part.isidentifier() for part in parts) and not parts[0].startswith("__editable__"):
            names.add(".".join(parts))
    # An editable install and Debian's packages list no files of their own.
    return names or set((distribution.read_text("top_level.txt") or "").split())
