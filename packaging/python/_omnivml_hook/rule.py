"""Whether a caller is answered."""

from __future__ import annotations

import importlib.util
import os
import sys
from typing import NamedTuple

from _omnivml_hook import callers, settings, situation, switch, system, table
from _omnivml_hook.callers import Caller
from _omnivml_hook.situation import Situation

# The packages that have called `omnivml.activate`.
activated: set[str] = set()


class Verdict(NamedTuple):
    is_answered: bool
    # It reads on from "as".
    reason: str
    situation: Situation
    # Whether it is to find no `nvidia-smi` either, even where that is on PATH.
    is_shut_out: bool = False


def decide(caller: Caller) -> Verdict:
    """If the caller is answered, the library is loaded."""
    verdict = judge(caller, situation.find())
    if verdict.is_answered:
        confirmed = situation.confirm(verdict.situation)
        if confirmed.answers == "nobody":
            verdict = judge(caller, confirmed)
    return log(caller, verdict)


def log(caller: Caller, verdict: Verdict) -> Verdict:
    if verdict.situation.answers == "nobody":
        remedy = verdict.situation.remedy or ""
        settings.debug(f"the Python hook steps aside, as {verdict.reason}. {remedy}")
    else:
        outcome = "answers" if verdict.is_answered else "does not answer"
        settings.debug(f"the Python hook {outcome} {caller.name or 'a call'}, as {verdict.reason}")
    return verdict


def judge(caller: Caller, now: Situation) -> Verdict:
    choice = None if now.answers == "nobody" else switch.choice(caller.module)
    if choice is True:
        return Verdict(True, "it is enabled", now)
    if choice is False:
        return Verdict(False, "it is disabled", now, is_shut_out=True)
    return judge_unchosen(caller, now)


def judge_unchosen(caller: Caller, now: Situation) -> Verdict:
    """For a caller that the user has neither enabled nor disabled by name."""
    if now.answers == "nobody":
        return Verdict(False, now.reason, now)
    if caller == callers.OWN_CODE:
        return Verdict(True, "it is your own code", now)

    # A build has to count the GPUs that it is for.
    if caller.role == "needs-cuda" and not (now.is_turned_on and settings.is_inside_build()):
        if now.answers == "everyone" and situation.cuda_has_all(now.library):
            return Verdict(True, "CUDA can use every GPU", now)
        return Verdict(False, "it would count GPUs that CUDA cannot use", now)
    if caller.entry and _would_count_twice(caller.entry, now):
        reason = "it reads the GPU itself, and would count it twice"
        return Verdict(False, reason, now, is_shut_out=True)
    if caller.entry and caller.entry.needs_no_mask and _is_masked(now):
        return Verdict(False, "it would fail on CUDA_VISIBLE_DEVICES, which names no GPU", now)

    if now.answers == "everyone":
        return Verdict(True, now.reason, now)
    if caller.role in ("monitor", "reader"):
        return Verdict(True, "it is a monitor", now)
    if caller.name in activated:
        return Verdict(True, "it has called omnivml.activate", now)
    if caller.role == "probe":
        return Verdict(False, "it would take NVML for a sign of CUDA", now)
    return Verdict(False, "it is no known monitor", now)


def _would_count_twice(entry: table.Entry, now: Situation) -> bool:
    if not entry.reads or settings.declares_gpus():
        return False
    if entry.reads_with and not any(map(_is_there, entry.reads_with)):
        return False
    read = {address for address, driver in system.drivers().items() if driver in entry.reads}
    return bool(read) and any(gpu.address in read for gpu in situation.list_gpus(now.library) or ())


def _is_masked(now: Situation) -> bool:
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "").partition(",")[0].strip()
    return first != "" and not situation.has_gpu(now.library, first)


def _is_there(module_or_path: str) -> bool:
    if module_or_path.startswith("/"):
        return os.path.exists(module_or_path)
    if module_or_path in sys.modules:
        return sys.modules[module_or_path] is not None
    return importlib.util.find_spec(module_or_path) is not None
