"""A Python environment with the wheel's files, and small packages that ask for NVML in it.

The files are laid out from the checkout, which takes no build. python_tests/heavy/packages
installs the real wheel, and python_tests/heavy/wheel runs real packages beside it.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import textwrap
import venv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pynvml

from testbed import DIST, LIBRARY, REPO
from testbed.machine import Machine, write
from testbed.run import run, run_unchecked, shared_object

SOURCE = REPO / "packaging/python"
# What `ask` gives where it finds no NVML.
NONE = "LibraryNotFound"
IS_MAPPED = "('omnivml.so' in open('/proc/self/maps').read())"

# A module with the usual ways to ask. `direct` makes the calls with which PyTorch counts GPUs.
ASKS = """
def ask():
    import pynvml
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        return type(error).__name__.removeprefix("NVMLError_")
    return pynvml.nvmlDeviceGetCount()

def direct(name="libnvidia-ml.so.1"):
    import ctypes
    try:
        library = ctypes.CDLL(name)
    except OSError:
        return "LibraryNotFound"
    if library.nvmlInit_v2() != 0:
        return "fails"
    count = ctypes.c_int()
    library.nvmlDeviceGetCount_v2(ctypes.byref(count))
    return count.value

def smi(command=("nvidia-smi", "-L"), **options):
    import subprocess
    try:
        result = subprocess.run(command, capture_output=True, text=True, **options)
    except FileNotFoundError:
        return "absent"
    return {0: result.stdout.count("UUID"), 127: "absent"}.get(result.returncode, "fails")

def call(function, *arguments, **keywords):
    return function(*arguments, **keywords)
"""
# The tests have a table of their own, so that they hold whatever the real one says of a package.
TABLE = """
cffi      binding
middle    binding
meter     reader
watch     monitor
chooser   probe
chooser.dashboard monitor
sysfs     monitor reads=amdgpu,i915
twofold   monitor reads=amdgpu with=amdsmi,/no/such/file
worker    monitor unmasked
torch     needs-cuda
_raw_device_count_nvml() needs-cuda
"""
_OTHER_NVML = """
int nvmlInit_v2(void) { return INIT; }
int nvmlInitWithFlags(int flags) { return INIT; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(int *count) { *count = COUNT; return 0; }
"""
# The machine's /sys and /dev take the place of ours.
_ENTER = """
touch "$0/dev/null" && mount --bind /dev/null "$0/dev/null" &&
mount --bind "$0/sys" /sys && mount --rbind "$0/dev" /dev && exec "$@"
"""


def other_nvml(path: Path, count: int, init: int = 0) -> Path:
    """Another's library, which is known by its count. Gives its folder."""
    flags = [f"-DCOUNT={count}", f"-DINIT={init}", "-Wl,-soname,libnvidia-ml.so.1"]
    return shared_object(path, _OTHER_NVML, *flags).parent


def zluda(folder: Path) -> Path:
    """A release's files. Its NVML counts 7 GPUs."""
    other_nvml(folder / "libzluda_ml.so", 7)
    shared_object(folder / "libnvcuda.so", "", "-Wl,-soname,libcuda.so.1")
    (folder / "libcuda.so.1").symlink_to("libnvcuda.so")
    (folder / "libnvidia-ml.so.1").symlink_to("libzluda_ml.so")
    return folder


def with_cache(cache: Path, *folders: Path) -> list[object]:
    """The words that run a command as if `ldconfig` had registered the folders."""
    run("/sbin/ldconfig", "-X", "-C", cache, *folders)
    return ["sh", "-c", 'mount --bind "$0" /etc/ld.so.cache && exec "$@"', cache]


def lay_out_tree(folder: Path) -> Path:
    """The wheel's own folder. Each library is a copy, as the loader tells files by their inodes."""
    shutil.copytree(SOURCE / "omnivml", folder)
    for name in ("bin", "lib"):
        shutil.copytree(DIST / name, folder / name, symlinks=True)
    shutil.copy(LIBRARY, folder / "libomnivml.so")
    _copy_hook(folder / "python")
    shutil.copy(REPO / "packaging/sitecustomize.py", folder / "python")
    return folder


def _copy_hook(parent: Path) -> None:
    shutil.copytree(SOURCE / "_omnivml_hook", parent / "_omnivml_hook")
    write(parent, {"_omnivml_hook/packages.txt": TABLE})


class Environment:
    """A virtual environment with pynvml, whose programs run on `machine`."""

    def __init__(self, root: Path, machine: Machine, tree: Path) -> None:
        venv.create(root, symlinks=True)
        self.root, self.machine, self.tree = root, machine, tree
        self.python = root / "bin/python"
        self.site = next(root.glob("lib/python*/site-packages"))
        shutil.copy(pynvml.__file__, self.site)

    def add_wheel(self, folder: Path | None = None) -> None:
        folder = folder or self.site
        shutil.copytree(self.tree, folder / "omnivml", symlinks=True, copy_function=os.link)
        shutil.copy(SOURCE / "omnivml.pth", folder)
        _copy_hook(folder)

    def remove_wheel(self) -> None:
        shutil.rmtree(self.site / "omnivml")
        shutil.rmtree(self.site / "_omnivml_hook")
        (self.site / "omnivml.pth").unlink()

    def install(self, *names: str, code: str = "", folder: Path | None = None) -> None:
        """Packages that have the functions of ASKS, and `code`."""
        for name in names:
            file = name.replace(".", "/") + "/__init__.py"
            self.add_distribution(name, {file: ASKS + textwrap.dedent(code)}, folder=folder)

    def add_distribution(
        self, name: str, files: dict[str, str], needs: str = "", folder: Path | None = None
    ) -> None:
        info = f"{name.replace('-', '_')}-1.0.dist-info"
        metadata = f"Name: {name}\nVersion: 1.0" + (f"\nRequires-Dist: {needs}" if needs else "")
        record = "\n".join(f"{file},," for file in files)
        write(folder or self.site, files | {f"{info}/METADATA": metadata, f"{info}/RECORD": record})

    def under_run(self) -> list[object]:
        """What `omnivml run` sets. python_tests/programs/omnivml tests that it does."""
        paths = [f"LD_LIBRARY_PATH={self.tree}/lib", f"PYTHONPATH={self.tree}/python"]
        return ["env", *paths, f"PATH={self.tree}/bin:{os.defpath}"]

    def start(
        self, *arguments: object, under: Sequence[object] = (), **variables: object
    ) -> subprocess.CompletedProcess[str]:
        """Run Python with these arguments, whatever its status."""
        (self.machine.root / "sys").mkdir(exist_ok=True)
        enter = ["unshare", "-Urmn", "sh", "-c", _ENTER, self.machine.root]
        variables = {"PATH": f"{self.root}/bin:{os.defpath}", **variables}
        settings = [f"{name}={value}" for name, value in variables.items()]
        clean = ["env", "--unset=LD_LIBRARY_PATH", "--unset=OMNIVML_ROOT", "--unset=PYTHONPATH"]
        return run_unchecked(*enter, *clean, *settings, *under, self.python, *arguments)

    def output(self, *arguments: object, **options: Any) -> str:
        """What Python prints. It must succeed, and print no error."""
        result = self.start(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        return result.stdout

    def words(self, script: str, **options: Any) -> list[str]:
        """What the user's own script prints, which has the functions of ASKS."""
        return self.output("-c", ASKS + textwrap.dedent(script), **options).split()

    def switch(self, *arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
        """What `omnivml enable` and `disable` run."""
        return self.start("-c", "from omnivml._switch import main; main()", *arguments, **options)

    def report(self, **options: Any) -> Any:
        """What `omnivml doctor` is told."""
        script = "import json, _omnivml_hook.report as r; print(json.dumps(r.report()))"
        return json.loads(self.output("-c", script, **options))
