"""The files that go into the guest."""

import lzma
import re
import shutil
import subprocess
from pathlib import Path

from .debian import output, run_in
from .prepare import SUITE, tools, userland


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
    for file in userland() / "usr/bin/busybox", SUITE / "guest/init", SUITE / "guest/boot.py":
        shutil.copy(file, root)
    pack = "find . | cpio --quiet -o -H newc -O ../initramfs.cpio"
    subprocess.run(run_in(tools(), "sh", "-c", pack), cwd=root, check=True)
    return folder / "initramfs.cpio"


def write_tar(folder: Path, root: Path, *names: str) -> None:
    """Makes the archive that the guest unpacks from `folder`."""
    output("tar", "--owner=0", "--group=0", "-cf", folder / "files.tar", "-C", root, *names)
