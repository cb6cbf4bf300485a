"""Puts `nvidia-smi` among the environment's programs, in a way that ends with the wheel.

On Linux it is a link, which then leads nowhere. Windows lets few users make links, so there it is
a copy that the wheel's RECORD lists, which makes installers remove it.
"""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from _omnivml_hook import library, wheel

_PACKAGE = Path(__file__).absolute().parent
_OURS = _PACKAGE / "bin" / wheel.SMI


def is_there() -> bool:
    return library.is_ours.__wrapped__(str(_place()))


def add() -> None:
    place = _place()
    if place.exists() and not is_there():
        raise FileExistsError(f"{place} is another program; it was left as it is")
    place.unlink(missing_ok=True)
    if sys.platform == "win32":
        _record(place)
        shutil.copy(_OURS, place)
    else:
        # Relative, so that the environment can be moved.
        place.symlink_to(
            os.path.relpath(_OURS.parent.resolve() / _OURS.name, place.parent.resolve())
        )


def remove() -> None:
    if is_there():
        _place().unlink()


def _place() -> Path:
    """Beside `omnivml`, whose folder `pip install --user` chooses. A virtual environment has its own."""
    if sys.prefix == sys.base_prefix:
        for file in metadata.files("omnivml") or ():
            if file.name in ("omnivml", "omnivml.exe"):
                return Path(os.path.normpath(file.locate())).with_name(wheel.SMI)
    return Path(sysconfig.get_path("scripts"), wheel.SMI)


def _record(place: Path) -> None:
    line = f'"{os.path.relpath(place, _PACKAGE.parent)}",,\n'
    for record in _PACKAGE.parent.glob("omnivml-*.dist-info/RECORD"):
        text = record.read_text(encoding="utf-8")
        if line not in text:
            # Replaced, not appended to: uv's files are hard links into its cache.
            draft = record.with_suffix(".new")
            draft.write_text(text.rstrip("\n") + "\n" + line, encoding="utf-8")
            draft.replace(record)
