"""The files that go into the guest."""

import json
import lzma
import re
import shutil
import subprocess
from pathlib import Path

from .debian import output, run_in
from .prepare import SUITE, chip, hip, tools, userland


def unpack_modules(kernel: Path, *names: str) -> dict[str, bytes]:
    """These modules and those that they need, in an order in which they load."""
    files = {path.name.split(".")[0].replace("-", "_"): path for path in kernel.rglob("*.ko*")}
    modules: dict[str, bytes] = {}

    def add(name: str) -> None:
        # A module that has no file is built into the kernel.
        if name in modules or name not in files:
            return
        data = files[name].read_bytes()
        if files[name].suffix == ".xz":
            data = lzma.decompress(data)
        for needed in re.findall(rb"\0depends=([^\0]*)", data)[0].decode().split(","):
            add(needed.replace("-", "_"))
        modules[name] = data

    for name in names:
        add(name)
    return modules


def write_initramfs(kernel: Path, folder: Path) -> Path:
    root = folder / "initramfs"
    (root / "modules").mkdir(parents=True)
    modules = unpack_modules(kernel, "virtio_pci", "9p", "9pnet_virtio", "amdgpu")
    (root / "amdgpu.ko").write_bytes(modules.pop("amdgpu"))
    for number, (name, data) in enumerate(modules.items()):
        (root / f"modules/{number:02}-{name}.ko").write_bytes(data)
    for file in SUITE / "guest/init", SUITE / "guest/boot.py":
        shutil.copy(file, root)
    # The kernel unpacks archives that follow one another.
    with open(folder / "initramfs.cpio", "wb") as archive:
        for tree, names in (root, "."), (userland(), "usr etc"):
            pack = run_in(tools(), "sh", "-c", f"find {names} | cpio --quiet -o -H newc -R 0:0")
            subprocess.run(pack, cwd=tree, stdout=archive, check=True)
    return folder / "initramfs.cpio"


def write_job(folder: Path, series: str, dist: Path, arguments: list[str]) -> None:
    """Makes the archive that a restored guest unpacks: the suite, the product, and what to run."""
    root = folder / "job"
    for name in "guest", "scenes":
        shutil.copytree(SUITE / name, root / "suite" / name)
    shutil.copy(chip(series), root)
    (root / "hip").mkdir()
    shutil.copy(hip(series), root / "hip")
    (root / "job").write_text(json.dumps(arguments))
    for name in "lib/libnvidia-ml.so.1", "bin/nvidia-smi", "bin/omnivml":
        (root / "dist" / name).parent.mkdir(parents=True, exist_ok=True)
        output("strip", "--strip-debug", "-o", root / "dist" / name, dist / name)
    names = [path.name for path in root.iterdir()]
    output("tar", "--owner=0", "--group=0", "--mode=a+rX", "-cf", "../job.tar", *names, cwd=root)
