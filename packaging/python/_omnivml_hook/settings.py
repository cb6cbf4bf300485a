"""The few of omnivml's settings that the hook has to know before it loads the library, and its log."""

import os
import sys

# What `omnivml.activate(force=True)` sets.
is_forced_by_call = False


def hook() -> str:
    return _variable("OMNIVML_HOOK") or "auto"


def is_forced() -> bool:
    return is_forced_by_call or hook() == "on"


def is_inside_build() -> bool:
    """Whether `omnivml run --build` started this process."""
    return _variable("OMNIVML_BUILD") != ""


def has_any() -> bool:
    """Settings can declare GPUs or name another root, and a bad one is the library's to report."""
    for name in list(os.environ):
        is_librarys = name.startswith("OMNIVML_") and name not in ("OMNIVML_HOOK", "OMNIVML_LOG")
        if is_librarys and _variable(name):
            return True
    return _config_file() is not None


def declares_gpus() -> bool:
    if _variable("OMNIVML_GPUS"):
        return True
    path = _config_file()
    if path is None:
        return False
    # Python 3.9 reads no TOML, and later ones take milliseconds to import it. The library judges
    # the file; this only looks for a top-level `gpus` that is not empty.
    lines = (line.partition("#")[0].strip() for line in read_text(path).splitlines())
    for line in lines:
        if line.startswith("["):
            break
        key, _, value = line.partition("=")
        if key.strip(" \t\"'").lower() == "gpus":
            if value.strip() == "[":
                value = next(filter(None, lines), "")
            return value.strip(" \t\"'[]") != ""
    return False


def read_text(path: str) -> str:
    """A small file as an editor or PowerShell may have saved it, or nothing if it cannot be read."""
    try:
        with open(path, "rb") as file:
            data = file.read(1 << 20)
    except OSError:
        return ""
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    return data.decode(encoding, "replace").lstrip("\ufeff")


def debug(message: str) -> None:
    if _variable("OMNIVML_LOG") in ("debug", "trace"):
        say(message)


def say(message: str) -> None:
    """Not through `sys.stderr`: where that is None, `print` writes to the program's output."""
    try:
        os.write(2, f"omnivml: {message}\n".encode(errors="replace"))
    except OSError:
        pass


def _config_file() -> "str | None":
    if named := os.environ.get("OMNIVML_CONFIG", "").strip(" \t\"'"):
        return named if os.path.isfile(named) else None
    if sys.platform == "win32":
        folders = [os.environ.get("APPDATA", "")]
    else:
        own = os.environ.get("XDG_CONFIG_HOME", "")
        folders = [own if os.path.isabs(own) else os.environ.get("HOME", "") + "/.config", "/etc"]
    paths = (os.path.join(folder, "omnivml", "config.toml") for folder in folders if folder)
    return next(filter(os.path.isfile, paths), None)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().strip("\"'").strip().lower()
