"""Runs `omnivml selftest` on tests/drivers' models. A run mostly waits, so many go at a time."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from testbed import GIB, nvidia, runtime
from testbed.drivers import LiveMachine, live_machine
from testbed.machine import write
from testbed.processes import wait_until
from testbed.run import compile_c
from testbed.tool import OMNIVML, zluda_folder

PATH = f"{Path(sys.executable).parent}:{os.defpath}"
# Each model's name and size in its runtime.
BOARDS = {
    "ArcB580": ("Intel Arc B580", 12 * GIB),
    "Mi210": ("AMD Instinct MI210", 64 * GIB),
    "OrinNano": ("Orin", 8 * GIB),
    "Phoenix": ("AMD Radeon 780M Graphics", 4 * GIB),
    "Rx6600": ("AMD Radeon RX 6600", 8 * GIB),
    "Rx6900Xt": ("AMD Radeon RX 6900 XT", 16 * GIB),
}

# The options and the answer of amd-smi 6.2, from its amdsmi_parser.py and amdsmi_commands.py.
AMD_SMI = """#!/usr/bin/env python3
import argparse, json
parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["metric"])
parser.add_argument("-g", "--gpu", choices=["0", "0000:03:00.0"])
for name in "--usage", "--power", "--clock", "--mem-usage", "--json":
    parser.add_argument(name, action="store_true", required=True)
parser.parse_args()
def figure(value, unit):
    return {"value": value, "unit": unit}
print(json.dumps([{
    "gpu": 0,
    "usage": {"gfx_activity": figure(97, "%"), "umc_activity": figure(41, "%")},
    "power": {"socket_power": figure(291, "W"), "gfx_voltage": "N/A"},
    "clock": {
        "gfx_0": {"clk": figure(1690, "MHz"), "max_clk": figure(1700, "MHz")},
        "mem_0": {"clk": figure(1600, "MHz")},
    },
    "mem_usage": {"total_vram": figure(65536, "MB"), "used_vram": figure(1201, "MB")},
}], indent=4))
"""


@dataclass
class Scenario:
    models: Sequence[str]
    # A folder of `build_stand_ins`, which goes on the loader's path.
    runtime: str = "hip"
    # In these two, `{built}` is the folder of the stand-ins.
    arguments: Sequence[str] = ("--json",)
    variables: Mapping[str, str] = field(default_factory=dict)
    # A fault of wrong_readings.c.
    wrong: str = ""
    kernel: str = "6.12"
    before: Callable[[LiveMachine], object] | None = None
    during: Callable[[LiveMachine, subprocess.Popen[bytes]], object] | None = None


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    folder: Path
    # The truth about each GPU when the program had ended.
    truths: list[Any]
    # The processes that were still there a while later.
    leftovers: list[str]

    @property
    def report(self) -> Any:
        return json.loads(self.stdout)

    def checks(self, gpu: int = 0) -> dict[str, Any]:
        return {check["name"]: check for check in self.report["gpus"][gpu]["checks"]}

    def named(self, verdict: str, gpu: int = 0) -> set[str]:
        return {name for name, check in self.checks(gpu).items() if check["verdict"] == verdict}


def build_stand_ins(folder: Path) -> None:
    sources = runtime.SOURCES
    hip = runtime.build(folder / "hip/libamdhip64.so.6")
    cuda = runtime.build(zluda_folder(folder / "zluda") / "libnvcuda.so")
    write(folder, {"cuda/libcuda.so.1": cuda.read_bytes()})
    torch = {"__init__.py": "raise ImportError", "lib/libamdhip64.so": hip.read_bytes()}
    write(folder / "site/torch", torch)
    compile_c(sources.parent / "wrong_readings.c", folder / "wrong.so", "-shared", "-fPIC")
    compile_c(sources / "job.c", folder / "job", sources / "modelled.c")
    write(folder, {"tools/amd-smi": AMD_SMI})
    (folder / "tools/amd-smi").chmod(0o755)
    (folder / "nvidia").mkdir()
    nvidia.build(folder / "nvidia")


def devices(models: Sequence[str], suffix: str = "") -> str:
    """FAKE_DEVICES, for tests/drivers' addresses and serial numbers."""
    lines = []
    for slot, model in enumerate(models):
        name, size = BOARDS[model]
        address = "0000:00:00.0" if model == "OrinNano" else f"0000:{3 + 4 * slot:02x}:00.0"
        serial = "XX" if model == "Phoenix" else f"5eed0000{slot:04x}0000"
        uuid = serial.encode().ljust(16, b"\0").hex()
        lines.append(f"{address} {uuid} {size} {name}{suffix}")
    return "\n".join(lines)


def processes_on(machine: LiveMachine) -> list[str]:
    """The command lines of all that has inherited the machine's variables."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if machine.card.socket_path.encode() in (folder / "environ").read_bytes():
                found.append((folder / "cmdline").read_text())
        except OSError:
            continue
    return found


def play(scenario: Scenario, built: Path, folder: Path) -> Run:
    folder.mkdir()
    with live_machine(scenario.kernel, *scenario.models) as machine:
        variables = {
            **machine.variables,
            "HOME": folder,
            "PATH": PATH,
            "LD_LIBRARY_PATH": built / scenario.runtime,
            "FAKE_DEVICES": devices(scenario.models, " [ZLUDA]" * (scenario.runtime == "zluda")),
            "FAKE_SLOTS": "01234567",
            **{
                key: value.replace("{built}", str(built))
                for key, value in scenario.variables.items()
            },
        }
        if scenario.wrong:
            variables |= {"LD_AUDIT": built / "wrong.so", "WRONG": scenario.wrong}
        if scenario.before:
            scenario.before(machine)
        arguments = [word.replace("{built}", str(built)) for word in scenario.arguments]
        # Not pipes, for which a process that is left behind would make us wait.
        with open(folder / "stdout", "w") as stdout, open(folder / "stderr", "w") as stderr:
            program = subprocess.Popen(
                # A shell's background job, as this may be, ignores Ctrl+C.
                ["env", "--default-signal", OMNIVML, "selftest", *arguments],
                env={key: str(value) for key, value in variables.items()},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            if scenario.during:
                scenario.during(machine, program)
            status = program.wait(timeout=300)
        finally:
            program.kill()
        truths = [card.truth() for card in machine.cards]
        wait_until(lambda: not processes_on(machine))
        printed = [(folder / name).read_text() for name in ("stdout", "stderr")]
        return Run(status, printed[0], printed[1], folder, truths, processes_on(machine))
