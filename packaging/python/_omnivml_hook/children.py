"""Carries out the rule for monitors that work through a child process. Other children are untouched."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from _omnivml_hook import callers, rule, situation, switch, system, wheel, wrappers
from _omnivml_hook.callers import Caller

# With this, our library and our `nvidia-smi` fail as NVIDIA's do where there is no driver.
_NO_GPU = {"OMNIVML_BACKENDS": "none"}
# The programs that look on PATH for a name among their arguments.
_SEARCH_PATH = ("bash", "sh", "timeout", "where", "which")


def changes(words: list[str], keywords: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `subprocess.Popen` to replace, for the command `words`."""
    environment = os.environ if keywords.get("env") is None else keywords["env"]
    variables = {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}
    program = os.fsdecode(keywords.get("executable") or words[0])

    if keywords.get("shell") or os.path.basename(program) in _SEARCH_PATH:
        if re.search(r"(?<![\w/\\.-])nvidia-smi\b", " ".join(words)):
            return _for_smi(None, variables)
    elif _is_smi(program):
        return _for_smi(program, variables)
    elif module := wrappers.module_of_program(program):
        return _for_own_program(callers.named(module), variables)
    elif "-c" in words[:-1] and os.path.basename(program).lower().startswith("python"):
        return _for_python(words[words.index("-c") + 1], variables)
    return {}


def which_smi(is_on_path: bool) -> str | None:
    """Ours, or "" for a caller that must find none, or None to leave the answer to PATH."""
    verdict = _decide_smi(callers.find(), is_missing=not is_on_path)
    if verdict is not None and verdict.is_shut_out:
        return ""
    if verdict is not None and verdict.is_answered and wheel.folder:
        return os.path.join(wheel.folder, "bin", wheel.SMI)
    return None


def _is_smi(program: str) -> bool:
    # On Windows a whole command line may be one string.
    if sys.platform == "win32" and program.lower().startswith(("nvidia-smi ", "nvidia-smi.exe ")):
        return True
    return os.path.basename(program).lower() in ("nvidia-smi", "nvidia-smi.exe")


def _for_smi(program: str | None, variables: dict[str, str]) -> dict[str, Any]:
    """`program` is None where a shell or the like will search PATH."""
    name = program or wheel.SMI
    folders = [""] if os.sep in name else os.get_exec_path(variables)
    is_there = any(os.path.exists(os.path.join(folder, name)) for folder in folders)
    verdict = _decide_smi(callers.find(), is_missing=not is_there)
    if verdict is not None and verdict.is_shut_out:
        return {"env": variables | _NO_GPU}
    if verdict is None or not verdict.is_answered or wheel.folder is None:
        return {}
    folder = os.path.join(wheel.folder, "bin")
    if program is None:
        return {"env": _prepend(folder, "PATH", variables)}
    return {"executable": os.path.join(folder, wheel.SMI)}


def _for_own_program(package: Caller, variables: dict[str, str]) -> dict[str, Any]:
    """A program that the package has brought along, such as wandb's `wandb-core`."""
    verdict = _decide(package)
    if verdict is None or not (verdict.is_answered or verdict.is_shut_out):
        return {}
    if verdict.is_shut_out:
        variables |= _NO_GPU
    # Also for one that is shut out, which might otherwise find ZLUDA's NVML.
    if wheel.folder:
        folder = os.path.join(wheel.folder, system.LIBRARY_FOLDER)
        variables = _prepend(folder, system.LIBRARY_PATH, variables)
        variables = _prepend(os.path.join(wheel.folder, "bin"), "PATH", variables)
    if sys.platform == "win32":
        # wandb does not search PATH. It looks in NVIDIA's two folders, then here.
        variables.setdefault("NVML_DLL_PATH", verdict.situation.library)
    return {"env": variables}


def _for_python(code: str, variables: dict[str, str]) -> dict[str, Any]:
    """A package may probe in `python -c`, where its code would pass for the user's own."""
    if not re.search(r"nvidia-ml|nvml\.dll|nvmlinit", code, re.IGNORECASE):
        return {}
    now = situation.find()
    if now.answers != "monitors" or rule.judge(callers.find(), now).is_answered:
        return {}
    return {"env": variables | {"OMNIVML_HOOK": "off"}}


def _decide(caller: Caller) -> rule.Verdict | None:
    """None for code that is no monitor. Installers and launchers take `nvidia-smi` for CUDA."""
    is_monitor = caller.role in ("monitor", "reader") or caller.uses_reader
    if is_monitor or switch.choice(caller.module) is not None:
        return rule.decide(caller)
    return None


def _decide_smi(caller: Caller, is_missing: bool) -> rule.Verdict | None:
    """Where everyone is answered, ours also stands in for an `nvidia-smi` that is missing."""
    # Not on Windows, where SD.Next skips its set-up for ZLUDA if it finds one.
    if is_missing and sys.platform != "win32" and situation.find().answers == "everyone":
        return rule.decide(caller)
    return _decide(caller)


def _prepend(folder: str, name: str, variables: dict[str, str]) -> dict[str, str]:
    if sys.platform == "win32":
        name = next((key for key in variables if key.upper() == name), name)
    # An empty entry would stand for the working folder.
    rest = variables.get(name) or (os.defpath if name == "PATH" else "")
    return variables | {name: folder + os.pathsep + rest if rest else folder}
