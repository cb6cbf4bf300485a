"""Reads packages.txt, whose header gives the format."""

from __future__ import annotations

import functools
import os

from _omnivml_hook import settings

_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "packages.txt")


class Entry:
    def __init__(self, name: str, role: str, *options: str) -> None:
        values = {key: value for key, _, value in (option.partition("=") for option in options)}
        self.name = name
        self.role = role
        self.reads = values["reads"].split(",") if "reads" in values else []
        self.reads_with = values["with"].split(",") if "with" in values else []
        self.needs_no_mask = "unmasked" in values


@functools.cache
def entries() -> dict[str, Entry]:
    rows = (line.partition("#")[0].split() for line in settings.read_text(_PATH).splitlines())
    return {row[0]: Entry(*row) for row in rows if len(row) >= 2}


def find(name: str) -> Entry | None:
    """The entry that covers a module, or a function if `name` ends in `()`."""
    while name and name not in entries():
        name = name.rpartition(".")[0]
    return entries().get(name)
