"""Builds the program that calls every export with bad arguments."""

from __future__ import annotations

import re
from pathlib import Path

from testbed import GIB, REPO
from testbed.every_function import parameter_types
from testbed.machine import Machine
from testbed.run import compile_c

SOURCE = REPO / "python_tests/abi/host/c/abuse.c"
# They set the scene; nvmlErrorString returns no code and so is not matched either.
LIFE_CYCLE = {"nvmlInit", "nvmlInit_v2", "nvmlInitWithFlags", "nvmlShutdown"}
CALLS = 440 - len(LIFE_CYCLE) - 1


def argument(kind: str, header: str) -> tuple[str, str]:
    """The C expression to pass for a parameter's type, and what the parameter is."""
    if kind == "nvmlDevice_t":
        return "device()", "DEVICE"
    if kind.endswith("*"):
        target = re.sub(r"\bconst\b", "", kind[:-1]).strip()
        target = "char" if target == "void" else target
        is_struct = int(bool(re.search(rf"struct \w+ {target};|\}} {target};", header)))
        alignment = "" if target.endswith("char") else " | ALIGNED"
        return f"buffer(sizeof({target}), {is_struct})", f"POINTER{alignment}"
    if re.search(rf"typedef struct \w+ \*{kind};", header):
        return "wild()", "0"
    return ("enumerator()" if kind.startswith("nvml") else "number()"), "0"


def write_calls(folder: Path) -> None:
    """Write the file that SOURCE includes."""
    header = (REPO / "include/nvml.h").read_text()
    lines = []
    for name, kinds in parameter_types().items():
        if name not in LIFE_CYCLE:
            values, takes = zip(*(argument(kind, header) for kind in kinds))
            lines.append(f'judge("{name}", {" | ".join(takes)}, {name}({", ".join(values)}));')
    (folder / "calls.inc").write_text("\n".join(lines))


def build(machine: Machine, folder: Path) -> Path:
    """The program, for a machine that this fills. It prints how many functions it called."""
    for bus in (3, 4):
        card = machine.add_radeon(f"0000:0{bus}:00.0")
        for pid in (bus * 10, bus * 10 + 1):
            machine.add_compute_process(pid, "train", card, GIB)
    write_calls(folder)
    return compile_c(SOURCE, folder / "abuse", "-O0", f"-I{folder}", "-lnvidia-ml")
