"""Add the built product's flags, query fields, settings and JSON keys to tests/interface.txt.

python_tests/programs/test_interface.py holds every later build to that record. A line is taken out
only by hand, together with an upgrade step in the changelog.
"""

from __future__ import annotations

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from testbed import DIST, REPO, tool
from testbed.machine import Machine, write
from testbed.run import run, run_unchecked

RECORD = REPO / "tests/interface.txt"


def settings() -> Iterator[str]:
    table = (REPO / "src/system/settings/keys.rs").read_text()
    for key, variable in re.findall(r'name: "(\w+)",\s+variable: "(\w+)"', table):
        yield f"setting {variable} {key}"


def flags(*command: str) -> Iterator[str]:
    text = run(DIST / "bin" / command[0], *command[1:], "--help").stdout
    for flag in re.findall(r"(?:^ +|, +)(--?[a-zA-Z][\w-]*)", text, re.MULTILINE):
        yield f"flag {' '.join(command)} {flag}"
    commands = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    # The flags of `smi` are those of nvidia-smi.
    for name in re.findall(r"^  (?!help|smi)([a-z]+)", commands, re.MULTILINE):
        yield from flags(*command, name)


def query_fields() -> Iterator[str]:
    for query in ("gpu", "compute-apps", "supported-clocks"):
        text = run(DIST / "bin/nvidia-smi", f"--help-query-{query}").stdout
        for line in re.findall(r'^".*', text, re.MULTILINE):
            yield from (f"field {query} {name}" for name in re.findall(r'"([\w.]+)"', line))


def json_keys(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from json_keys(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from json_keys(member, f"{path}[]")


def doctor_lines(report: Any) -> Iterator[str]:
    yield from (f"doctor key {key}" for key in json_keys(report))
    for gpu in report["gpus"]:
        yield from (f"doctor reading {reading['name']}" for reading in gpu["readings"])


def doctor_interface() -> Iterator[str]:
    """From a report in which nothing is null or empty: with a GPU, Python and ZLUDA's own NVML."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        Machine(root).add_radeon()
        # The report names the installed packages that use NVML.
        write(Path(scratch), {"packages/nvitop/__init__.py": ""})
        variables = [
            f"PYTHONPATH={scratch}/packages",
            f"OMNIVML_ROOT={root}",
            f"LD_LIBRARY_PATH={tool.zluda_folder(Path(scratch, 'zluda'))}",
            f"PATH={Path(sys.executable).parent}",
        ]
        return doctor_lines(tool.doctor(["env", "-i", *variables]))


def selftest_interface() -> Iterator[str]:
    """From a run whose job makes a card's load rise, so that the report has every part."""
    job = 'trap \'echo 0 >"$0"\' TERM; echo 99 >"$0"; sleep 60'
    with tempfile.TemporaryDirectory() as root:
        card = Machine(Path(root)).add_radeon()
        # Without these there is nothing else to wait for.
        card.set_hwmon(power1_average=None, freq1_input=None)
        card.set(gpu_busy_percent=0, pp_dpm_sclk=None)
        selftest = [DIST / "bin/omnivml", "selftest", "--json", "--", "sh", "-c", job]
        busy = card.dir / "gpu_busy_percent"
        done = run_unchecked("env", f"OMNIVML_ROOT={root}", *selftest, busy)
    report = json.loads(done.stdout)
    yield from (f"selftest key {key}" for key in json_keys(report))
    yield from (f"selftest check {check['name']}" for check in report["gpus"][0]["checks"])


def offered() -> set[str]:
    programs = [*flags("nvidia-smi"), *flags("omnivml"), *query_fields(), *doctor_interface()]
    return {*settings(), *programs, *selftest_interface()}


def recorded() -> set[str]:
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | offered())))
