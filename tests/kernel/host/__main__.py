"""Runs scenes on the real amdgpu driver, in a virtual machine. See docs/testing.md."""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import machine, prepare
from .prepare import SUITE, TARGET


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/kernel/run", description=__doc__)
    parser.add_argument("files", nargs="*", help="files of scenes, such as test_readings.py")
    parser.add_argument("-k", default="", metavar="WORDS", help="choose scenes, as in pytest")
    parser.add_argument("-s", action="store_true", help="show what scenes print")
    parser.add_argument("--kernel", default="6.12", help="a series such as 6.1, or `newest`")
    parser.add_argument("--dist", type=Path, default=TARGET / "dist", help="the product's tree")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="guests at a time")
    parser.add_argument("--module", help="run this module of guest/ in place of scenes")
    parser.add_argument("--prepare", action="store_true", help="only download, build and boot")
    return parser.parse_args()


def run_files(options: argparse.Namespace) -> bool:
    """Each file has a guest of its own, so a kernel that crashes takes no other file with it."""
    names = [Path(file).name for file in options.files]
    names = names or sorted(path.name for path in SUITE.glob("scenes/test_*.py"))

    def run_file(name: str) -> bool:
        arguments = ["pytest", f"scenes/{name}", "-k", options.k, *(["-s"] if options.s else [])]
        if len(names) == 1:
            return machine.run(options.kernel, options.dist, [*arguments, "-v"], show)
        start = time.monotonic()
        lines: list[str] = []
        has_passed = machine.run(options.kernel, options.dist, [*arguments, "-q"], lines.append)
        report = "".join(lines[-1:] if has_passed and not options.s else lines)
        show(f"{name} ({time.monotonic() - start:.0f} s here): {report}")
        return has_passed

    with ThreadPoolExecutor(options.jobs) as pool:
        return all(list(pool.map(run_file, names)))


def show(text: str) -> None:
    print(text, end="", flush=True)


def main() -> bool:
    options = parse_arguments()
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda step: step(options.kernel), [machine.booted, prepare.chip]))
    show(f"Debian's Linux {prepare.release(options.kernel)}\n")
    if options.prepare:
        return True
    if options.module:
        return machine.run(options.kernel, options.dist, [f"guest.{options.module}"], show)
    return run_files(options)


sys.exit(0 if main() else 1)
