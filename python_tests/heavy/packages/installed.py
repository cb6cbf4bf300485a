"""The built packages, and the job that each must do once it is installed."""

from __future__ import annotations

import json
import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from testbed import MIB, REPO
from testbed.recorded import SHARED, in_machine
from testbed.run import run

PACKAGES = REPO / "target/packages"
VERSION = (REPO / "Cargo.toml").read_text().split('\nversion = "')[1].split('"')[0]
TOOLS = Path(sys.executable).parent
HOST = platform.machine()
ARCHES = ["x86_64", "aarch64"]
NOTICES = {"LICENSE-APACHE", "LICENSE-MIT", "NOTICE.md"}
DOCUMENTS = NOTICES | {"CHANGELOG.md", "README.md"}

MACHINE = "rx7900xtx"
ON_MACHINE = in_machine(MACHINE)
# As AMD's own library reads it there.
_ROCM_SMI = json.loads((SHARED / "machines" / MACHINE / "rocm-smi.json").read_text())
MEMORY: int = _ROCM_SMI["devices"][0]["memory_total_bytes"]["vram"]

PYNVML_JOB = """
import pynvml
pynvml.nvmlInit()
print(pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0)).total)
"""
HOOK_JOB = """
from _omnivml_hook.report import report
print("{answers} {spares_torch}".format(**report()))
"""
CUDA_JOB = """
import ctypes
cuda, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
assert cuda.cuInit(0) == cuda.cuDeviceGetCount(ctypes.byref(count)) == 0
print(count.value)
"""
SMI_JOB = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]


def package(pattern: str) -> Path:
    found = list(PACKAGES.glob(pattern))
    assert len(found) == 1, f"`make package` must leave one {pattern}, not {found}"
    return found[0]


def names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def files(root: Path) -> set[str]:
    """The files and links below a folder."""
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def unpack(archive: Path, folder: Path) -> Path:
    """Unpack an archive, which must hold one folder, and give that."""
    folder.mkdir()
    run("tar", "-xf", archive, "-C", folder)
    (top,) = folder.iterdir()
    return top


def check_omnivml_run(omnivml: Path) -> None:
    """Both of the library's names, and nvidia-smi, serve a command that `omnivml` runs."""
    under = [*ON_MACHINE, omnivml, "run", "--"]
    job = "import ctypes; ctypes.CDLL('libnvidia-ml.so').nvmlInit_v2"
    run(*under, sys.executable, "-c", job)
    assert int(run(*under, sys.executable, "-c", PYNVML_JOB).stdout) == MEMORY
    assert int(run(*under, *SMI_JOB).stdout) == MEMORY // MIB
    assert run(*under, sys.executable, "-c", HOOK_JOB).stdout == "everyone True\n"
    search_path = run(*under, "printenv", "PATH").stdout
    assert names(Path(search_path.split(":")[0])) <= {"nvidia-smi", "omnivml"}
    count = run(omnivml, "run", "--gpus", "h100:3", "--build", sys.executable, "-c", CUDA_JOB)
    assert count.stdout == "3\n"


@dataclass
class Environment:
    """A Python virtual environment."""

    root: Path

    @classmethod
    def create(cls, root: Path, *requirements: object) -> Environment:
        run(sys.executable, "-m", "venv", "--without-pip", root)
        environment = cls(root)
        environment.pip("install", "nvidia-ml-py", *requirements)
        return environment

    @property
    def python(self) -> Path:
        return self.root / "bin/python"

    @property
    def site(self) -> Path:
        return next(self.root.glob("lib/python*/site-packages"))

    def pip(self, *arguments: object) -> None:
        run(TOOLS / "pip", "--python", self.python, *arguments, timeout=3600)

    def check(self) -> None:
        """pynvml works with no variable set, and only `omnivml` is on the environment's PATH."""
        assert int(run(*ON_MACHINE, "env", "-i", self.python, "-c", PYNVML_JOB).stdout) == MEMORY
        activated = ["env", f"PATH={self.root}/bin:{os.defpath}"]
        smi = run(*ON_MACHINE, *activated, "omnivml", "smi", *SMI_JOB[1:])
        assert int(smi.stdout) == MEMORY // MIB
        assert "nvidia-smi" not in names(self.root / "bin")
        check_omnivml_run(self.root / "bin/omnivml")
        assert names(next(self.site.glob("omnivml-*.dist-info/licenses"))) >= NOTICES
        assert f"\n## {VERSION}\n" in (self.site / "omnivml/CHANGELOG.md").read_text()
