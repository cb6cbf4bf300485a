"""What the user has done and what the machine has, which together say how widely we answer."""

from __future__ import annotations

from typing import Literal, NamedTuple

from _omnivml_hook import is_watching, library, settings, switch, system, wheel


class Situation(NamedTuple):
    answers: Literal["everyone", "monitors", "nobody"]
    # It reads on from "as".
    reason: str
    # The path of our library, unless nobody is answered.
    library: str = ""
    # Whether the user has asked for the library even where it finds no GPU.
    is_turned_on: bool = False
    remedy: str | None = None


_NO_GPU = Situation(
    "nobody",
    "there is no GPU, and none is declared",
    remedy="Declare one with OMNIVML_GPUS, or set OMNIVML_HOOK=on.",
)


def find() -> Situation:
    """It loads the wheel's library only where there is a CUDA. `confirm` asks it for GPUs."""
    if not is_watching():
        return Situation("nobody", "OMNIVML_HOOK is off", remedy="Unset it.")
    if wheel.library and settings.is_forced():
        return Situation("everyone", "OMNIVML_HOOK is on", wheel.library, is_turned_on=True)
    if wheel.library and system.cuda_is_zluda():
        return Situation("everyone", "CUDA is ZLUDA", wheel.library)

    others = system.find_nvml()
    if others and library.is_ours(others[0]):
        return Situation("everyone", "omnivml is on the search path", others[0], is_turned_on=True)
    if wheel.library is None:
        return Situation("nobody", "omnivml is not installed there")
    if system.has_nvidias_driver() or not all(map(library.is_left_behind, others)):
        remedy = "Set OMNIVML_HOOK=on to use omnivml's instead."
        return Situation("nobody", "the loader finds another NVML", remedy=remedy)

    if settings.declares_gpus():
        return Situation("everyone", "GPUs are declared", wheel.library, is_turned_on=True)
    if switch.enables_all():
        return Situation("everyone", "`all` is enabled", wheel.library)
    if system.has_cuda() and _may_have_gpu() and cuda_has_all(wheel.library):
        return Situation("everyone", "CUDA can use the GPU", wheel.library)
    return Situation("monitors", "no CUDA can use the GPU", wheel.library)


def confirm(situation: Situation) -> Situation:
    """Load the library, and step aside if it finds no GPU: programs expect one that loads to start."""
    if situation.answers == "nobody":
        return situation
    if not situation.is_turned_on and not _may_have_gpu():
        return _NO_GPU
    try:
        system.load(situation.library)
    except OSError as error:
        reason = f"its library cannot be loaded: {error}"
        return Situation("nobody", reason, remedy="Install omnivml again.")
    if situation.is_turned_on or library.try_init(situation.library) != library.DRIVER_NOT_LOADED:
        return situation
    return _NO_GPU


def cuda_has_all(path: str) -> bool:
    """Whether the process's CUDA can use every GPU listed. To ask it would break a later `fork`."""
    if system.cuda_is_zluda():
        return settings.declares_gpus() or _lists_only(library.AMD, path)
    # A libcuda may also be the toolkit's stub, or have been left behind by a driver.
    return system.has_cuda() and not settings.declares_gpus() and _lists_only(library.NVIDIA, path)


def list_gpus(path: str) -> list[library.Gpu] | None:
    """None if our library does not load or does not start."""
    try:
        system.load(path)
    except OSError:
        return None
    return library.list_gpus(path)


def has_gpu(path: str, index_or_uuid: str) -> bool:
    gpus = list_gpus(path)
    if index_or_uuid.isdecimal():
        return int(index_or_uuid) < len(gpus or ())
    return bool(gpus) and library.knows_uuid(path, index_or_uuid)


def _lists_only(vendor: int, path: str) -> bool:
    gpus = list_gpus(path)
    return gpus is not None and all(gpu.vendor == vendor for gpu in gpus)


def _may_have_gpu() -> bool:
    """False only if the library would surely find none."""
    return system.may_have_gpu() or settings.has_any()
