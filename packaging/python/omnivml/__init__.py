"""NVML for every GPU.

Installing this package is enough: a start-up hook answers requests for NVIDIA's library with
omnivml's. Call `activate` where Python runs no such hooks, as in a folder on `PYTHONPATH`.
"""

__all__ = ["activate"]


def activate(force: bool = False) -> bool:
    """Start the hook, load omnivml as this process's NVML, and say whether that was done.

    Nothing is loaded where another NVML works and CUDA is not ZLUDA. A package that calls this is
    answered from then on. `force` is like OMNIVML_HOOK=on: every package is, whatever other NVML
    there is. Raises OSError if the library cannot be loaded.
    """
    import _omnivml_hook
    from _omnivml_hook import callers, rule, settings, situation, system, wheel

    if wheel.library is None:
        raise OSError("omnivml's library is missing; install omnivml again")
    settings.is_forced_by_call |= force
    _omnivml_hook.watch()
    rule.activated.add(callers.find().name)
    now = situation.find()
    if now.answers == "nobody":
        settings.debug(f"the Python hook steps aside, as {now.reason}. {now.remedy}")
        return False
    system.load(now.library)
    return True
