"""The zip, the wheel, and building the wheel on Windows."""

import shutil
import zipfile
from pathlib import Path

from testbed import REPO
from testbed.windows_wheel import Environment, build_tools, package
from testbed.wine import BIN, PYTHON, compile_c

NOTICES = {"LICENSE-APACHE", "LICENSE-MIT", "NOTICE.md"}


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_the_zip_works_where_it_is_unpacked(wine, tmp_path):
    shutil.unpack_archive(package("*.zip"), tmp_path / "my tools")
    (tree,) = (tmp_path / "my tools").iterdir()
    assert names(tree / "bin") == {"nvml.dll", "nvidia-smi.exe", "omnivml.exe"}
    assert names(tree / "python") == {"sitecustomize.py", "_omnivml_hook"}
    assert names(tree / "share/doc/omnivml") >= NOTICES
    linked = (tree / "share/doc/omnivml/THIRD-PARTY.txt").read_text()
    assert "windows-sys v" in linked and "mingw-w64" in linked
    listed = wine.run(tree / "bin/omnivml.exe", "run", "--gpus", "h100", "--", "nvidia-smi", "-L")
    assert listed.stdout.startswith("GPU 0: NVIDIA H100")


def test_the_wheel_puts_no_nvidia_smi_on_path(wine):
    programs = {path.name for path in Environment.shared(wine).root.glob("Scripts/*.exe")}
    assert programs == {"omnivml.exe", "python.exe", "pythonw.exe"}


def test_the_check_that_github_runs_on_real_windows(wine):
    environment = Environment.shared(wine)
    activated = {"WINEPATH": environment.root / "Scripts"}
    assert environment.output(Path(__file__).with_name("smoke.py"), env=activated) == "Passed\n"


def test_building_on_windows_needs_only_cargo(wine, tmp_path):
    source = tmp_path / "source"
    for folder in ("packaging", "include"):
        shutil.copytree(REPO / folder, source / folder)
    for name in ("pyproject.toml", "Cargo.toml", "README.md", "CHANGELOG.md", *NOTICES):
        shutil.copy(REPO / name, source)
    build = [PYTHON, "-B", "-m", "hatchling", "build", "--target", "wheel"]
    env = {
        "PYTHONPATH": build_tools(),
        "BUILT": BIN,
        "WINEPATH": tmp_path,
        "CARGO_TARGET_DIR": "out",
    }
    assert "needs cargo on PATH" in wine.run(*build, env=env, cwd=source, check=False).stderr

    compile_c(Path(__file__).with_name("cargo.c"), tmp_path / "cargo.exe")
    wine.run(*build, env=env, cwd=source)

    def contents(wheel):
        with zipfile.ZipFile(wheel) as archive:
            entries = [entry for entry in archive.infolist() if ".dist-info/" not in entry.filename]
        return {entry.filename: entry.CRC for entry in entries}

    released = contents(package("*.whl"))
    del released["omnivml/THIRD-PARTY.txt"]
    assert contents(source / "dist" / package("*.whl").name) == released
