"""Reads packages.txt, whose header gives the format."""

import os

from _omnivml_hook import settings

_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "packages.txt")
_lines = settings.read_text(_PATH).splitlines()
_entries: "dict[str, Entry] | None" = None


class Entry:
    def __init__(self, name: str, role: str, *options: str) -> None:
        values = {key: value for key, _, value in (option.partition("=") for option in options)}
        self.name = name
        self.role = role
        self.reads = values["reads"].split(",") if "reads" in values else []
        self.reads_with = values["with"].split(",") if "with" in values else []
        self.needs_no_mask = "unmasked" in values


def entries() -> "list[Entry]":
    return list(_all().values())


def native_names() -> "list[str]":
    """Every start of Python asks this, so it takes apart only the lines that matter."""
    rows = (_words(line) for line in _lines if "native" in line)
    return [row[0] for row in rows if "native" in row[2:]]


def find(name: str) -> "Entry | None":
    """The entry that covers a module, or a function if `name` ends in `()`."""
    known = _all()
    while name and name not in known:
        name = name.rpartition(".")[0]
    return known.get(name)


def _all() -> "dict[str, Entry]":
    global _entries
    if _entries is None:
        _entries = {row[0]: Entry(*row) for row in map(_words, _lines) if len(row) >= 2}
    return _entries


def _words(line: str) -> "list[str]":
    return line.partition("#")[0].split()
