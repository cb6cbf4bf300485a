"""`omnivml enable` and `omnivml disable`. `_omnivml_hook.switch` reads what they store."""

from __future__ import annotations

import os
import sys
from importlib import metadata
from pathlib import Path

from _omnivml_hook import callers, installed, rule, situation, switch, table
from omnivml import _smi_on_path

_SMI = "nvidia-smi"


def main() -> None:
    """The command line is the verb, then the names."""
    verb, *names = sys.argv[1:]
    try:
        if names:
            _change(verb == "enable", names)
        print(_describe())
    except (OSError, ValueError) as error:
        sys.exit(f"omnivml: {error}")


def _change(enables: bool, names: list[str]) -> None:
    """A name that is not understood changes nothing."""
    before = switch.read()
    choices = dict(before)
    for name in names:
        if name == switch.ALL:
            # What was chosen the other way is taken back.
            choices = {module: on for module, on in choices.items() if on == enables}
            if enables:
                choices[switch.ALL] = True
        elif name != _SMI:
            for module in _modules(name, choices):
                _choose(choices, module, enables)

    if _SMI in names:
        if enables:
            _smi_on_path.add()
        else:
            _smi_on_path.remove()
    if choices != before:
        _write(choices)


def _choose(choices: dict[str, bool], module: str, enables: bool) -> None:
    was_enabled = choices.get(module, False)
    for below in [name for name in choices if f"{name}.".startswith(f"{module}.")]:
        del choices[below]
    if enables or not was_enabled or _is_answered_anyway(module, choices):
        choices[module] = enables


def _is_answered_anyway(module: str, choices: dict[str, bool]) -> bool:
    """Whether to take back `enable` would not be enough."""
    is_covered = any(on and module.startswith(f"{name}.") for name, on in choices.items())
    return is_covered or rule.judge_unchosen(callers.named(module), situation.find()).is_answered


def _modules(name: str, choices: dict[str, bool]) -> list[str]:
    """The import names that the user means by `name`."""
    if name in choices:
        return [name]
    # A package in the table may be named before it is installed.
    listed = [known for known in table.entries() if known.lower() == name.lower()]
    modules = _modules_of_distribution(name) or listed
    if not modules and installed.has_module(name):
        modules = [name]
    if not modules:
        raise ValueError(f"no package named {name!r} is installed for {sys.executable}")
    if any(callers.named(module).role == "binding" for module in modules):
        raise ValueError(f"{name} only passes requests on; name the package that uses it, or `all`")
    return modules


def _modules_of_distribution(name: str) -> list[str]:
    try:
        return sorted(installed.import_names(metadata.distribution(name)))
    except (metadata.PackageNotFoundError, ValueError):
        return []


def _write(choices: dict[str, bool]) -> None:
    path = switch.path()
    if path is None:
        raise OSError("omnivml's library is missing; install omnivml again")
    if not choices:
        os.remove(path)
        return
    lines = [f"{'enable' if on else 'disable'} {name}" for name, on in sorted(choices.items())]
    # A program that starts meanwhile must not read half of it.
    draft = Path(f"{path}.{os.getpid()}")
    draft.write_text("\n".join([switch.HEADING, *lines, ""]), encoding="utf-8")
    draft.replace(path)


def _describe() -> str:
    choices = switch.read()
    enabled = sorted(name for name, on in choices.items() if on)
    disabled = sorted(name for name, on in choices.items() if not on)
    if _smi_on_path.is_there():
        enabled.append(_SMI)
    lines = [f"Enabled in {sys.prefix}: {', '.join(enabled) or 'nothing'}"]
    if disabled:
        lines.append(f"Disabled: {', '.join(disabled)}")
    return "\n".join(lines)
