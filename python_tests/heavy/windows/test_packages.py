"""The zip, the wheel, and building them on Windows."""

import shutil
import zipfile
import zlib
from pathlib import Path

import pytest

from testbed import REPO
from testbed.run import run
from testbed.windows_wheel import build_tools, package
from testbed.wine import BIN, PYTHON, compile_c

NOTICES = {"LICENSE-APACHE", "LICENSE-MIT", "NOTICE.md"}
TARGET = "x86_64-pc-windows-msvc"


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_the_zip_has_the_programs_the_hook_and_the_licences(tmp_path):
    shutil.unpack_archive(package("*.zip"), tmp_path)
    (tree,) = tmp_path.iterdir()
    assert names(tree / "bin") == {"nvml.dll", "nvidia-smi.exe", "omnivml.exe"}
    assert names(tree / "python") == {"sitecustomize.py", "_omnivml_hook"}
    assert names(tree / "share/doc/omnivml") >= NOTICES
    linked = (tree / "share/doc/omnivml/THIRD-PARTY.txt").read_text()
    assert "windows-sys v" in linked and "mingw-w64" in linked


def test_the_wheel_puts_no_nvidia_smi_on_path(environment):
    programs = {path.name for path in environment.root.glob("Scripts/*.exe")}
    assert programs == {"omnivml.exe", "python.exe", "pythonw.exe"}


def test_the_check_that_github_runs_on_real_windows(environment):
    activated = {"WINEPATH": environment.root / "Scripts"}
    smoke = Path(__file__).with_name("smoke.py")
    assert environment.output(smoke, package("*.zip"), env=activated) == "Passed\n"


@pytest.fixture
def source(tmp_path):
    for folder in ("packaging", "include"):
        shutil.copytree(REPO / folder, tmp_path / "source" / folder)
    for name in ("pyproject.toml", "Cargo.toml", "README.md", "CHANGELOG.md", *NOTICES):
        shutil.copy(REPO / name, tmp_path / "source")
    return tmp_path / "source"


@pytest.fixture
def cargo(tmp_path):
    """The stand-in's folder, with what it gives: the cross-built files, and the real Cargo's lists."""
    folder = shutil.copytree(BIN, tmp_path / "cargo")
    compile_c(Path(__file__).with_name("cargo.c"), folder / "cargo.exe")
    manifest = f"--manifest-path={REPO}/Cargo.toml"
    lists = {
        "tree": [f"--target={TARGET}", "--edges=normal,no-proc-macro", "--prefix=none"],
        "metadata": ["--format-version=1", f"--filter-platform={TARGET}"],
    }
    for name, options in lists.items():
        printed = run("cargo", name, *options, "--locked", "--all-features", manifest).stdout
        (folder / name).write_text(printed)
    return folder


@pytest.fixture
def build(wine, source, cargo):
    """Runs Windows's Python in the source, with its own code page."""

    def python(*arguments, path=cargo, check=True):
        env = {"PYTHONPATH": build_tools(), "PYTHONUTF8": 0, "CARGO_TARGET_DIR": "out"}
        env |= {"BUILT": cargo, "WINEPATH": path}
        return wine.run(PYTHON, "-B", *arguments, env=env, cwd=source, check=check)

    return python


def contents(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("RECORD")]
        # Only the cross build links MinGW's code in.
        mingw = b"\n" + Path("/usr/share/doc/mingw-w64-common/copyright").read_bytes()
        return {name: zlib.crc32(archive.read(name).removesuffix(mingw)) for name in names}


def test_pip_on_windows_needs_only_cargo(build, source):
    wheel = ["-m", "hatchling", "build", "--target", "wheel"]
    assert "needs cargo on PATH" in build(*wheel, path=source, check=False).stderr
    build(*wheel)
    released = contents(package("*.whl"))
    del released["omnivml/THIRD-PARTY.txt"]
    assert contents(source / "dist" / package("*.whl").name) == released


def test_the_release_on_windows_makes_the_packages_that_are_tested_here(build, source):
    build("packaging/package_windows.py", "packages")
    made = {path.name: contents(path) for path in (source / "packages").iterdir()}
    assert made == {path.name: contents(path) for path in map(package, ["*.whl", "*.zip"])}


def test_it_refuses_a_program_that_needs_the_visual_cpp_runtime(build, source, cargo):
    # Python's own does.
    shutil.copy(PYTHON, cargo / "nvidia-smi.exe")
    result = build("packaging/package_windows.py", "packages", check=False)
    assert result.returncode == 1 and "nvidia-smi.exe needs VCRUNTIME140.dll" in result.stderr
    assert not (source / "packages").exists()
