"""`omnivml zluda`, on stand-ins for ZLUDA's folders and its LD_AUDIT redirector."""

import json
import shutil
import subprocess

import pytest

from testbed import DIST, LIBRARY
from testbed.run import python, run
from testbed.tool import NAMES, OMNIVML, RELEASES, contents, omnivml, zluda_folder

NAME = """
n.nvmlInit()
try:
    print(n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(0)))
except n.NVMLError as error:
    print(type(error).__name__)
"""
OURS, ZLUDAS = "AMD Radeon RX 7900 XTX [ZLUDA]\n", "NVMLError_NotSupported\n"


@pytest.fixture
def folder(tmp_path):
    return zluda_folder(tmp_path / "zluda")


def test_under_the_redirector(radeon, folder):
    audited = ["env", f"LD_AUDIT={folder}/zluda_ld"]
    before = python(NAME, [*audited, OMNIVML, "run"])
    assert before.stdout == ZLUDAS
    assert f"omnivml zluda install {folder}" in before.stderr

    run(OMNIVML, "zluda", "install", folder)
    assert python(NAME, [*audited, "env", "-u", "LD_LIBRARY_PATH"]).stdout == OURS
    after = python(NAME, [*audited, OMNIVML, "run"])
    assert (after.stdout, after.stderr) == (OURS, "")

    run(OMNIVML, "zluda", "uninstall", folder)
    assert python(NAME, audited).stdout == ZLUDAS


@pytest.mark.parametrize("layout", [*RELEASES, "copies", "chain"])
def test_twice_is_once_and_uninstall_restores(radeon, tmp_path, layout):
    folder = zluda_folder(tmp_path / "zluda", layout if layout in RELEASES else "v6")
    if layout == "copies":
        folder = shutil.copytree(folder, tmp_path / "without links")
    if layout == "chain":
        (folder / "libnvml.so").rename(folder / NAMES[1])
        (folder / NAMES[0]).unlink()
        (folder / NAMES[0]).symlink_to(NAMES[1])
    original = contents(folder)
    times = {path: path.lstat().st_mtime_ns for path in folder.iterdir()}

    run(OMNIVML, "zluda", "install", folder)
    once = contents(folder)
    run(OMNIVML, "zluda", "install", folder)
    assert contents(folder) == once
    assert {name for name in original if once[name] != original[name]} <= set(NAMES)
    assert python(NAME, ["env", f"LD_LIBRARY_PATH={folder}"]).stdout == OURS

    for _ in range(2):
        run(OMNIVML, "zluda", "uninstall", folder)
        assert contents(folder) == original
    assert {path: path.lstat().st_mtime_ns for path in folder.iterdir()} == times


def test_the_copy_outlives_our_tree_and_is_refreshed(radeon, folder, tmp_path):
    original = contents(folder)
    older = shutil.copytree(DIST, tmp_path / "older", symlinks=True)
    with open(older / "lib" / NAMES[0], "ab") as library:
        library.write(b"another build")
    run(older / "bin/omnivml", "zluda", "install", folder)
    shutil.rmtree(older)
    moved = folder.rename(tmp_path / "moved")
    assert python(NAME, ["env", f"LD_LIBRARY_PATH={moved}"]).stdout == OURS

    assert "another build" in omnivml("doctor", wrapper=["env", f"LD_LIBRARY_PATH={moved}"]).stdout
    run(OMNIVML, "zluda", "install", moved)
    assert (moved / NAMES[0]).read_bytes() == LIBRARY.read_bytes()
    run(OMNIVML, "zluda", "uninstall", moved)
    assert contents(moved) == original


@pytest.mark.parametrize("commands", [["uninstall"], ["install", "uninstall"]])
def test_a_newer_zluda_unpacked_over_the_install(folder, commands):
    expected = contents(folder)
    run(OMNIVML, "zluda", "install", folder)
    (folder / NAMES[0]).unlink()
    (folder / NAMES[0]).symlink_to("newer.so")
    for command in commands:
        run(OMNIVML, "zluda", command, folder)
    assert contents(folder) == {**expected, NAMES[0]: (expected[NAMES[0]][0], b"newer.so")}


def test_our_subfolder_was_deleted(folder):
    original = contents(folder)
    run(OMNIVML, "zluda", "install", folder)
    shutil.rmtree(folder / "omnivml-nvml")
    run(OMNIVML, "zluda", "uninstall", folder)
    assert contents(folder) == original


def test_several_at_once_under_a_strict_umask(folder):
    folder.chmod(0o755)
    original = contents(folder)
    command = [OMNIVML, "zluda", "install", folder]
    children = [subprocess.Popen(command, umask=0o077) for _ in range(4)]
    assert [child.wait() for child in children] == [0] * 4
    library = (folder / NAMES[0]).resolve()
    assert [path.stat().st_mode & 0o777 for path in (library, library.parent)] == [0o755] * 2
    run(OMNIVML, "zluda", "uninstall", folder)
    assert contents(folder) == original


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_refusals_change_nothing(folder, tmp_path, command):
    nvidia = tmp_path / "nvidia"
    nvidia.mkdir()
    for name in ("libcuda.so.1", *NAMES):
        shutil.copy(folder / "libnvml.so", nvidia / name)
    run(OMNIVML, "zluda", "install", folder)
    record = folder / "omnivml-nvml/install.json"
    assert json.loads(record.read_text())["version"] == 1

    for target, text, words in [
        (nvidia, "", "not a ZLUDA folder"),
        (tmp_path, "", f"did you mean {folder}?"),
        (tmp_path / "absent", "", "No such file"),
        (folder, '{"version": 2}', "needs a newer omnivml"),
        (folder, '{"vers', "install.json is damaged"),
    ]:
        record.write_text(text)
        before = contents(tmp_path)
        result = omnivml("zluda", command, target)
        assert result.returncode == 1 and words in result.stderr
        assert contents(tmp_path) == before
