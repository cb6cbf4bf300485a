"""Prints the table of docs/speed.md, or the parts of it that are named."""

from __future__ import annotations

import argparse
import os
import platform
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benches import crowd, firmware, library, programs
from benches.table import HEADER, Bench, Row

PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "start": library.start_up,
    "scale": library.many_gpus,
    "init": library.second_init,
    "readings": library.readings,
    "round": library.monitor,
    "firmware": firmware.rows,
    "crowd": crowd.rows,
    "sampling": library.sampling,
    "smi": programs.rows,
    "size": library.footprint,
}


def this_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next((line for line in lines if "model name" in line), platform.machine())
    return f"{cpu.split(': ')[-1]}, {os.cpu_count()} cores, Linux {platform.release()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rocm", type=Path, help="the folder where ROCm SMI is installed")
    parser.add_argument("parts", nargs="*", help=f"any of: {' '.join(PARTS)}")
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in PARTS:
            parser.error(f"no part is called {name}; they are: {' '.join(PARTS)}")
    print(f"{this_machine()}\n\n{HEADER}")
    # Machines of 100,000 files are built quickest in memory.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        bench = Bench(arguments.rocm.resolve(), Path(folder))
        for name in arguments.parts or PARTS:
            for row in PARTS[name](bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
