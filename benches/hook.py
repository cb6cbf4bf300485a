"""What the wheel's hook adds to a Python program that never asks for NVML, on a simulated Radeon.

    PYTHONPATH=python_tests target/venv/bin/python -m benches.hook

Each figure is the median of the differences in CPU time between alternating runs of two
environments, one with the wheel and one without.
"""

from __future__ import annotations

import compileall
import shutil
import statistics
import tempfile
from pathlib import Path

from testbed import hook
from testbed.machine import Machine

PAIRS = 25
IMPORTS = "import ctypes, shutil, subprocess"


def milliseconds(environment: hook.Environment, code: str, **variables: object) -> float:
    # The wrappers that enter the machine have run in the same process, so time is taken in a child.
    child = f"{code}; import time; print(time.process_time())"
    under = ["sh", "-c", '"$@"; true', "sh"]
    return 1000 * float(environment.output("-c", child, under=under, **variables))


def main(folder: Path) -> None:
    machine = Machine(folder / "root")
    machine.add_radeon()
    tree = hook.lay_out_tree(folder / "omnivml")
    hooked, plain = (hook.Environment(folder / name, machine, tree) for name in ("with", "without"))
    hooked.add_wheel()
    shutil.copy(hook.SOURCE / "_omnivml_hook/packages.txt", hooked.site / "_omnivml_hook")
    # As pip does.
    compileall.compile_dir(hooked.site, quiet=1)

    programs: list[tuple[str, str, dict[str, object]]] = [
        ("an empty program", "pass", {}),
        (IMPORTS, IMPORTS, {}),
        ("the same under ZLUDA", IMPORTS, {"LD_LIBRARY_PATH": hook.zluda(folder / "zluda")}),
    ]
    for label, code, variables in programs:
        pairs = [
            (milliseconds(hooked, code, **variables), milliseconds(plain, code, **variables))
            for _ in range(PAIRS)
        ]
        added = statistics.median(with_us - without for with_us, without in pairs)
        base = statistics.median(without for _, without in pairs)
        print(f"{label}: {added:+.1f} ms on {base:.1f} ms", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
