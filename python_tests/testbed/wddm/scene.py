"""The description of a machine, which the stand-ins read from a file at every call."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from testbed import GIB


@dataclass
class Segment:
    limit: int
    resident: int
    # "local", "aperture" or "system". An aperture maps pages that the system segment counts too.
    kind: str = "local"


@dataclass
class Node:
    name: str
    type: str = "other"
    busy: int = 0
    megahertz: int = 0
    max_megahertz: int = 0


@dataclass
class Process:
    pid: int
    dedicated: int = 0
    shared: int = 0
    # Percent, by node.
    busy: dict[int, int] = field(default_factory=dict)
    # The thread that opened /dev/dxg.
    thread: int = 0

    def __post_init__(self) -> None:
        self.thread = self.thread or self.pid


@dataclass
class PciDevice:
    id: str
    link: tuple[int, int] = (0, 0)
    max_link: tuple[int, int] = (0, 0)


@dataclass
class Adapter:
    luid: int
    name: str
    vendor: int
    device: int
    subsystem: int = 0
    bus: int = 0
    slot: int = 0
    function: int = 0
    flags: set[str] = field(default_factory=set)
    outputs: int = 4
    displays: int = 0
    dedicated: int = 0
    shared: int = 0
    segments: list[Segment] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    processes: list[Process] = field(default_factory=list)
    memory_megahertz: int = 0
    max_memory_megahertz: int = 0
    decidegrees: int = 0
    throttle_decidegrees: int = 0
    damage_decidegrees: int = 0
    fan_rpm: int = 0
    max_fan_rpm: int = 0
    bios: str = ""
    # The GPU, then each bridge above it.
    tree: list[PciDevice] = field(default_factory=list)
    # The true readings, by ADL's names for its sensors.
    adl: dict[str, int] = field(default_factory=dict)
    # The calls that give them: "log", "query" (the deprecated one) and "overdrive" (5, 6 and N).
    adl_calls: set[str] = field(default_factory=lambda: {"log", "query"})
    query_jumps: bool = False
    # The driver may sample less often than it is asked to.
    log_milliseconds: int = 0
    # For a caller in DllMain, during which the stand-in's thread cannot start, unlike a driver.
    log_starts_full: bool = False
    # How many of its three rows in ADL's list refuse every call, from the first on.
    refusing_rows: int = 0
    sysman: dict[str, int] = field(default_factory=dict)
    # Its vendor's library will not start just now.
    library_busy: bool = False
    # A sensor's query wakes it, unless it is deaf: then that fails, and only making a device does.
    asleep: bool = False
    deaf: bool = False
    removed: bool = False
    resetting: bool = False
    # How often it has been reset after a hang. That ends every log, but the LUID stays.
    resets: int = 0
    # A WSL2 kernel that cannot list processes.
    old_kernel: bool = False
    # It does not say which segment is system memory, nor what a group of segments holds.
    windows_10: bool = False
    # Types of query that fail, and those that succeed without writing anything.
    refused: set[int] = field(default_factory=set)
    refused_statistics: set[int] = field(default_factory=set)
    unwritten: set[int] = field(default_factory=set)
    unwritten_statistics: set[int] = field(default_factory=set)
    # How they fail: with WSL2's "EPERM", "EINVAL" or "ENOENT", or Windows's status for that.
    refusal: str = "EPERM"


def _lines(key: str, value: object) -> Iterator[str]:
    if isinstance(value, set):
        value = dict.fromkeys(value, 1)
    if isinstance(value, (list, tuple)):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _lines(f"{key}.{name}", inner)
    else:
        yield f"\n{key} {int(value) if isinstance(value, bool) else value}"


class Scene:
    """The machine that the stand-ins show, in a process whose WDDM_SCENE is `path`."""

    def __init__(self, path: Path, adapters: list[Adapter]) -> None:
        self.path, self.adapters = path, adapters
        # How much of Windows's 128 GiB is available.
        self.available = 120 * GIB
        self._lines_given = 0
        self.save()

    def save(self) -> None:
        """Make changes take effect, in running processes too. A card that was woken sleeps again."""
        text = f"\n-1.available {self.available}"
        for number, adapter in enumerate(self.adapters):
            text += "".join(_lines(str(number), asdict(adapter)))
        draft = self.path.with_name("draft")
        draft.write_text(text + "\n", encoding="latin-1")
        draft.replace(self.path)
        for mark in self.path.parent.glob(f"{self.path.name}.awake.*"):
            mark.unlink()

    def history(self) -> list[str]:
        """Every call, and effects such as `handle N`, `woke N` and `dmesg ERRNO`."""
        log = Path(f"{self.path}.calls")
        return log.read_text().split("\n")[:-1] if log.exists() else []

    def calls(self) -> list[str]:
        """The history since the last time."""
        lines = self.history()[self._lines_given :]
        self._lines_given += len(lines)
        return lines

    def held(self) -> list[str]:
        """What keeps cards awake: each `log N` that was not stopped and `device N` not destroyed."""
        held = []
        for line in self.history():
            if line.startswith("made "):
                held.append(line.removeprefix("made "))
            elif line.startswith("ended "):
                held.remove(line.removeprefix("ended "))
        return sorted(held)
