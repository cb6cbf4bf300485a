"""What `omnivml doctor` says of this Python. It may be of another release, so keep the keys."""

from __future__ import annotations

import base64
import hashlib
import importlib.util
import os
import re
import sys
from importlib import metadata
from pathlib import Path

from _omnivml_hook import callers, installed, is_watching, rule, situation, switch, table, wheel
from _omnivml_hook.situation import Situation

# The distributions through which a package on no list may reach NVML.
_BINDINGS = re.compile(
    r"(nvidia[-_]ml[-_]py3?|py3?nvml|gputil|gpustat|nvitop)(?![\w.-])", re.IGNORECASE
)


def report() -> dict[str, object]:
    now = situation.confirm(situation.find())
    return {
        "answers": now.answers,
        "reason": now.reason,
        "remedy": now.remedy,
        "spares_torch": is_watching() and not switch.choice("torch"),
        "pynvml": _describe_pynvml(),
        "packages": [_describe(name, now) for name in sorted(_users_of_nvml(), key=str.lower)],
    }


def _describe(name: str, now: Situation) -> dict[str, object]:
    caller = callers.named(name)
    verdict = rule.judge(caller, now)
    if now.answers == "nobody" or wheel.folder is None:
        command = None
    elif verdict.is_answered:
        command = f"omnivml disable {name}"
    else:
        # PyTorch has nothing to gain.
        command = None if caller.role == "needs-cuda" else f"omnivml enable {name}"
    return {
        "name": name,
        "answered": verdict.is_answered,
        "reason": verdict.reason,
        "command": command,
    }


def _users_of_nvml() -> set[str]:
    """Those in the table or the switch, and those whose metadata shows it. Nothing is imported."""
    names = {*table.entries(), *switch.enabled_names()}
    for distribution in metadata.distributions():
        needs_binding = any(map(_BINDINGS.match, distribution.requires or ()))
        has_copy = re.search(
            r"nvml[^/\n]*(\.py|\.so|\.pyd),", distribution.read_text("RECORD") or ""
        )
        modules = installed.import_names(distribution) if needs_binding or has_copy else set()
        # A binding may bring an example along.
        if not any(callers.named(module).role == "binding" for module in modules):
            names.update(modules)
    return {
        name
        for name in names - {"omnivml", "_omnivml_hook"}
        if callers.named(name).role != "binding"
        and not name.startswith("_")
        and installed.has_module(name)
    }


def _describe_pynvml() -> dict[str, object] | None:
    spec = importlib.util.find_spec("pynvml")
    if spec is None or spec.origin is None or not os.path.isfile(spec.origin):
        return None
    path = Path(spec.origin)
    sources = list(path.parent.glob("*.py")) if spec.submodule_search_locations else [path]
    name = rb"nvml\.dll" if sys.platform == "win32" else rb"libnvidia-ml\.so"
    loads_nvml = any(re.search(rb"CDLL\(.*" + name, file.read_bytes()) for file in sources)
    return {"path": str(path), "distribution": _writer_of(path), "loads_nvml": loads_nvml}


def _writer_of(path: Path) -> str | None:
    """Several distributions may list one file. Its digest tells which wrote it last."""
    digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).rstrip(b"=")
    for distribution in metadata.distributions():
        for line in (distribution.read_text("RECORD") or "").splitlines():
            file, has_digest, _ = line.partition(f",sha256={digest.decode()},")
            if has_digest and Path(str(distribution.locate_file(file))) == path:
                return str(distribution.metadata["Name"])
    return None
