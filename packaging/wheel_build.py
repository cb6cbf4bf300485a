"""Hatchling's build hook, which puts the native files in the wheel."""

from __future__ import annotations

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The package's files, each with its source in a built tree. A wheel cannot hold links, so each of
# the library's names is a copy. The first is the one that the hook loads.
LINUX_FILES = {
    "libomnivml.so": "lib/libnvidia-ml.so.1",
    "lib/libnvidia-ml.so.1": "lib/libnvidia-ml.so.1",
    "lib/libnvidia-ml.so": "lib/libnvidia-ml.so.1",
    "lib/cuda-query/libcuda.so.1": "lib/cuda-query/libcuda.so.1",
    "bin/nvidia-smi": "bin/nvidia-smi",
    "include/nvml.h": "include/nvml.h",
}
WINDOWS_FILES = {
    "omnivml.dll": "bin/nvml.dll",
    "bin/nvml.dll": "bin/nvml.dll",
    "bin/nvidia-smi.exe": "bin/nvidia-smi.exe",
    "include/nvml.h": "include/nvml.h",
}

TREE = "target/wheel/dist"
WINDOWS = "x86_64-pc-windows-msvc"


class NativeFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # `make package` names the portable tree that it has built, and the platforms that it suits.
        here = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        platform = os.environ.get("WHEEL_PLATFORM", here)
        tree = Path(os.environ.get("WHEEL_TREE") or compile_tree(Path(self.root), here)).resolve()
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False

        is_windows = platform == "win_amd64"
        package = Path(self.root, "target/wheel", build_data["tag"])
        shutil.rmtree(package, ignore_errors=True)
        for name, source in (WINDOWS_FILES if is_windows else LINUX_FILES).items():
            copy(tree / source, package / name)
        copy_hook(Path(self.root), package / "python")
        build_data["force_include"][str(package)] = "omnivml"
        # Not nvidia-smi: installers such as uv and SD.Next take it on PATH for a sign of CUDA.
        program = "omnivml.exe" if is_windows else "omnivml"
        build_data["shared_scripts"][str(tree / "bin" / program)] = program
        if "WHEEL_NOTICES" in os.environ:
            build_data["force_include"][os.environ["WHEEL_NOTICES"]] = "omnivml/THIRD-PARTY.txt"


def compile_tree(source: Path, platform: str) -> Path:
    if platform.startswith("linux"):
        require("cargo", "cc", "make")
        subprocess.run(["make", "all", "PROFILE=release", f"DIST={TREE}"], cwd=source, check=True)
    elif platform == "win_amd64":
        lay_out_for_windows(source, compile_on_windows(source), source / TREE)
    else:
        raise RuntimeError(
            f"omnivml is for Linux and x86-64 Windows, not {platform}: require it as "
            "`omnivml; sys_platform == 'linux' or platform_machine == 'AMD64'`"
        )
    return source / TREE


def compile_on_windows(source: Path) -> Path:
    """Give the folder in which Cargo has left its products."""
    require("cargo")
    target = source / os.environ.get("CARGO_TARGET_DIR", "target")
    flags = "--locked --release --no-default-features --features omnivml/smi,omnivml/cli"
    # On an Arm machine, Python may be for x86-64 where Rust is not.
    command = ["cargo", "build", *flags.split(), "--target", WINDOWS, "--target-dir", str(target)]
    # Otherwise the files need VCRUNTIME140.dll, which is no part of Windows.
    command += ["--config", f"target.{WINDOWS}.rustflags=['-Ctarget-feature=+crt-static']"]
    subprocess.run(command, cwd=source, check=True)
    return target / WINDOWS / "release"


def lay_out_for_windows(source: Path, products: Path, tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    copy(products / "nvidia_ml.dll", tree / "bin/nvml.dll")
    for program in ("nvidia-smi.exe", "omnivml.exe"):
        copy(products / program, tree / "bin" / program)
    copy(source / "include/nvml.h", tree / "include/nvml.h")


def copy_hook(source: Path, folder: Path) -> None:
    """The copy that `omnivml run` brings to other Pythons."""
    copy(source / "packaging/sitecustomize.py", folder / "sitecustomize.py")
    for file in (source / "packaging/python/_omnivml_hook").iterdir():
        if file.is_file():
            copy(file, folder / "_omnivml_hook" / file.name)


def require(*tools: str) -> None:
    missing = [tool for tool in tools if shutil.which(tool) is None]
    if missing:
        raise RuntimeError(f"building omnivml from source needs {' and '.join(missing)} on PATH")


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
