"""The machines on which packages are asked, and the ways in which omnivml is there."""

from __future__ import annotations

import json
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from testbed import MIB, REPO
from testbed.recorded import in_machine
from testbed.run import compile_c, run
from testbed.tool import OMNIVML, zluda_folder

HERE = Path(__file__).parent
WITHOUT_WHEEL = REPO / "target/clients/wheel"
WITH_WHEEL = REPO / "target/with-wheel"
ROCM = REPO / "target/rocm/7.0.2"
TABLE = REPO / "packaging/python/_omnivml_hook/packages.txt"


SETTINGS = {
    "LANG": "C.UTF-8",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_MODE": "offline",
    "YOLO_AUTOINSTALL": "false",
    "YOLO_OFFLINE": "true",
}

# ROCm's PyTorch has the same Python code as CUDA's, and goes by its version.py.
ROCM_TORCH = """
__version__, debug, git_version = "2.16.0+rocm7.0", False, ""
cuda, hip, rocm, xpu, xpu_ops_commit = None, "7.0.51831", "7.0.2", None, None
"""
ARC_TOTAL, ARC_USED = 12216 * MIB, 900 * MIB


def listed(*roles: str) -> list[str]:
    """The names that have one of these roles in the hook's table."""
    lines = [line.split() for line in TABLE.read_text().splitlines() if not line.startswith("#")]
    return [words[0] for words in lines if words and words[1] in roles]


def function_of(name: str) -> str:
    """What the function is called that asks a package of the table."""
    return name.removesuffix("()").replace(".", "_")


def installed(package: str) -> Path:
    (found,) = WITHOUT_WHEEL.glob(f"lib/*/site-packages/{package}")
    return found


def after(*command: object) -> list[object]:
    """The words that run this command, and then the one that follows them."""
    return ["sh", "-c", f'{shlex.join(map(str, command))} && exec "$@"', "sh"]


def on(machine: object) -> list[object]:
    """The words that run a command on a machine whose only network is its loopback."""
    *namespace, tool, name = in_machine(machine)
    return [*namespace, *after("ip", "link", "set", "lo", "up"), tool, "--host-proc", name]


class Scene:
    """A machine, with a folder of its own for whatever the packages write.

    `machine` is radeon, rocm (a Radeon beside ROCm's PyTorch and amdsmi), arc, zluda or no-gpu.
    `way` is without, wheel, or run (`omnivml run`, with no wheel).
    """

    def __init__(self, folder: Path, machine: str, way: str) -> None:
        self.folder = folder
        self.environment = WITH_WHEEL if way == "wheel" else WITHOUT_WHEEL
        self.launcher = [OMNIVML, "run", "--"] if way == "run" else []
        # Packages put here count as installed.
        self.site = folder / "site-packages"
        self.site.mkdir()
        self.variables = {
            **SETTINGS,
            "HOME": str(folder),
            "PATH": f"{self.environment}/bin:{os.defpath}",
            "PYTHONPATH": str(self.site),
        }
        self.wrapper = self._set_up(machine)

    def _set_up(self, machine: str) -> list[object]:
        if machine == "no-gpu":
            (self.folder / "root/sys").mkdir(parents=True)
            return on(self.folder / "root")
        if machine == "arc":
            return [*on("b580"), *self._answer_xes_memory_query()]
        radeon = on("rx7900xtx")
        if machine == "rocm":
            return [*radeon, *self._install_rocm()]
        if machine == "zluda":
            self.variables["LD_LIBRARY_PATH"] = str(zluda_folder(self.folder / "zluda"))
        return radeon

    def _answer_xes_memory_query(self) -> list[object]:
        source = REPO / "python_tests/testbed/intel_ioctl.c"
        driver = compile_c(source, self.folder / "ioctl.so", "-shared", "-fPIC")
        self.variables["LD_PRELOAD"] = str(driver)
        node = self.folder / "render-node"
        node.write_text(f"xe {ARC_TOTAL} {ARC_USED} {ARC_TOTAL} {ARC_USED}")
        return after("mount", "--bind", node, "/dev/dri/renderD128")

    def _install_rocm(self) -> list[object]:
        shutil.copy(HERE / "rocm/amdsmi.py", self.site)
        version = self.folder / "version.py"
        version.write_text(ROCM_TORCH)
        for folder in ("opt", "bin"):
            (self.folder / folder).mkdir()
        (self.folder / "opt/rocm").symlink_to(ROCM)
        # conda-forge's ROCm SMI needs a newer one than the system's, which numpy would load first.
        self.variables["LD_PRELOAD"] = str(ROCM / "lib/libstdc++.so.6")
        # CodeCarbon only asks whether it succeeds.
        (self.folder / "bin/rocm-smi").symlink_to("/bin/true")
        self.variables["PATH"] += f":{self.folder}/bin"
        return [
            *after("mount", "--bind", version, installed("torch/version.py")),
            *after("mount", "--bind", self.folder / "opt", "/opt"),
        ]

    def run(self, *command: object) -> str:
        variables = [f"{name}={value}" for name, value in self.variables.items()]
        clean = ["env", "--ignore-environment", f"--chdir={self.folder}", *variables]
        result = run(*self.wrapper, *clean, *self.launcher, *command, timeout=1800)
        (self.folder / "stderr.txt").write_text(result.stderr)
        return result.stdout

    def ask(self, module: str, names: Sequence[str] = ()) -> dict[str, Any]:
        """What the functions of a module in `scripts` give. Their tracebacks are in stderr.txt."""
        self.run("python", HERE / "scripts/ask.py", module, "results.json", *names)
        return dict(json.loads((self.folder / "results.json").read_text()))
