"""Make the Windows wheel and zip: on Windows from the source, or anywhere from a cross build."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import third_party
import wheel_build
from hatchling.builders.utils import get_reproducible_timestamp
from hatchling.builders.wheel import WheelBuilder

SOURCE = Path(__file__).resolve().parents[1]
DOCUMENTS = ("README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT", "NOTICE.md")
NOTICES = "share/doc/omnivml/THIRD-PARTY.txt"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the folder to put them in")
    parser.add_argument("--products", type=Path, help="the folder that Cargo has already filled")
    parser.add_argument("--notice", type=Path, help="the licence of other code that was linked in")
    arguments = parser.parse_args()

    products = arguments.products or wheel_build.compile_on_windows(SOURCE)
    name = f"omnivml-{WheelBuilder(str(SOURCE)).metadata.version}-windows-x86_64"
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder, name)
        wheel_build.lay_out_for_windows(SOURCE, products, tree)
        refuse_visual_cpp_runtime(tree)
        wheel_build.copy_hook(SOURCE, tree / "python")
        write_documents(tree, arguments.notice)
        write_wheel(tree, arguments.packages.resolve())
        write_zip(tree, arguments.packages / f"{name}.zip")


def refuse_visual_cpp_runtime(tree: Path) -> None:
    """A machine that builds has it, so no trial there would show that users' machines need it."""
    for file in (tree / "bin").iterdir():
        if b"VCRUNTIME140.DLL" in file.read_bytes().upper():
            sys.exit(f"{file.name} needs VCRUNTIME140.dll; unset RUSTFLAGS, which replaces ours")


def write_documents(tree: Path, notice: Path | None) -> None:
    for name in DOCUMENTS:
        wheel_build.copy(SOURCE / name, (tree / NOTICES).with_name(name))
    licences = third_party.licences(wheel_build.WINDOWS).encode()
    (tree / NOTICES).write_bytes(licences + (b"\n" + notice.read_bytes() if notice else b""))


def write_wheel(tree: Path, folder: Path) -> None:
    variables = {
        "WHEEL_TREE": str(tree),
        "WHEEL_PLATFORM": "win_amd64",
        "WHEEL_NOTICES": str(tree / NOTICES),
    }
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=SOURCE, env=os.environ | variables, check=True)


def write_zip(tree: Path, path: Path) -> None:
    """Its files are dated as the wheel's are, by SOURCE_DATE_EPOCH."""
    date = time.gmtime(get_reproducible_timestamp())[:6]
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(filter(Path.is_file, tree.rglob("*"))):
            entry = zipfile.ZipInfo.from_file(file, file.relative_to(tree.parent))
            entry.date_time = date
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
