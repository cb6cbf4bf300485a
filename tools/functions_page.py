"""Print docs/functions.md, by calling each of NVML's functions on each kind of machine."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from testbed import REPO, every_function, kinds

INTRODUCTION = """\
# NVML's functions

`make docs` writes this page. It calls each function on a machine of each kind, built from files and stand-in
drivers, whose GPUs have every sensor that their driver can offer. A card that lacks a sensor answers less:
`omnivml doctor` shows what yours gives. [Readings](readings.md#derived-readings) says which figures are derived.

For NVIDIA's GPUs, every call goes to [NVIDIA's library](hardware.md#nvidia). "Old Radeon" is the `radeon` driver.
Windows answers what WSL2 does, except for the persistence and addressing modes. It adds the PCIe link, and also
power and energy where AMD's or Intel's own library is installed.
"""


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


def kinds_by_function() -> dict[str, list[str]]:
    """For each function, the kinds of machine on which it answers."""
    with tempfile.TemporaryDirectory() as scratch:
        prototypes = every_function.write_prototypes(Path(scratch))
        answers = {}
        for kind in kinds.KINDS:
            machine = kinds.build(kind, Path(tempfile.mkdtemp(dir=scratch)))
            answers[kind] = every_function.answered(prototypes, machine)
    return {
        name: [kind for kind in kinds.KINDS if name in answers[kind]]
        for name in every_function.parameter_types()
    }


def unsupported() -> dict[str, list[str]]:
    """The functions of the table of unsupported calls, under the reasons that it gives."""
    reasons = {}
    for path in sorted((REPO / "src/abi/unsupported").glob("*.rs")):
        for block in path.read_text().split("\n\n"):
            if names := re.findall(r"pub fn (\w+)", block):
                reasons[" ".join(re.findall(r"^// (.*)", block, re.MULTILINE))] = names
    return reasons


def sections() -> Iterator[str]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, where in kinds_by_function().items():
        groups.setdefault(tuple(where), []).append(name)
    everywhere, nowhere = groups.pop(tuple(kinds.KINDS)), groups.pop(())

    yield INTRODUCTION
    yield f"## Answered on every GPU\n\n{listed(['nvmlErrorString', *everywhere])}\n"
    yield "## Answered on some\n\n| GPUs | Functions |\n|---|---|"
    for group in sorted(groups, key=lambda group: (-len(group), group)):
        others = [kind for kind in kinds.KINDS if kind not in group]
        label = f"All but {', '.join(others)}" if len(others) < 4 else ", ".join(group)
        yield f"| {label} | {listed(groups[group])} |"

    yield "\n## Never answered"
    reasons = unsupported()
    for reason, names in reasons.items():
        yield f"\n**{reason}**\n{listed(names)}"
    rest = set(nowhere).difference(*reasons.values())
    yield "\n**These fail as they do on a GeForce, and `include/nvml.h` says how.**"
    yield listed(rest)


if __name__ == "__main__":
    print(*sections(), sep="\n")
