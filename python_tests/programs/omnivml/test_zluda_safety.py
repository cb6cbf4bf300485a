"""`omnivml zluda` in a folder that others change: links, upgrades, stray files and other users."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from testbed import DIST, LIBRARY
from testbed.needs import require
from testbed.run import run
from testbed.tool import NAMES, OMNIVML, contents, omnivml, zluda_folder
from testbed.users import ALICE, BOB, as_user, give, owners, public_folder

STORE = "omnivml-nvml"
COMMANDS = ["install", "uninstall"]


@pytest.fixture
def folder(tmp_path):
    return zluda_folder(tmp_path / "zluda")


@pytest.fixture
def public():
    with public_folder() as path:
        shutil.copytree(DIST, path / "dist", symlinks=True)
        yield path


def as_(uid, public, command, folder):
    words = [*as_user(uid), public / "dist/bin/omnivml", "zluda", command, folder]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def bystander(path):
    """A folder that has every name which either command writes or removes."""
    (path / "original").mkdir(parents=True)
    for name in (*NAMES, "draft", *(f"original/{name}" for name in NAMES)):
        (path / name).write_text("someone else's")
    (path / "install.json").write_text('{"version": 1}')
    path.chmod(0o700)
    return path


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["", "original", "install.json"])
@pytest.mark.parametrize("is_dangling", [False, True])
def test_a_link_in_place_of_ours_is_refused(folder, tmp_path, command, name, is_dangling):
    run(OMNIVML, "zluda", "install", folder)
    other = tmp_path / "absent" if is_dangling else bystander(tmp_path / "other")
    link = folder / STORE / name
    link.rename(tmp_path / "moved")
    link.symlink_to(other / name)
    before = contents(tmp_path)
    result = omnivml("zluda", command, folder)
    assert result.returncode == 1 and f"{link} is a link" in result.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("commands", [["uninstall"], COMMANDS])
@pytest.mark.parametrize("name", ["draft", NAMES[0]])
def test_a_link_that_we_may_replace_is_not_followed(folder, tmp_path, commands, name):
    original = contents(folder)
    run(OMNIVML, "zluda", "install", folder)
    other = bystander(tmp_path / "other")
    before = contents(other)
    (folder / STORE / name).unlink(missing_ok=True)
    (folder / STORE / name).symlink_to(other / name)
    for command in commands:
        run(OMNIVML, "zluda", command, folder)
    assert (contents(folder), contents(other)) == (original, before)


def test_a_pipe_in_place_of_the_record_does_not_hang(folder):
    (folder / STORE).mkdir()
    os.mkfifo(folder / STORE / "install.json")
    result = omnivml("zluda", "install", folder)
    assert result.returncode == 1 and "install.json" in result.stderr


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("swapped", ["", STORE])
def test_a_folder_swapped_for_a_link_in_mid_command(folder, tmp_path, command, swapped):
    """strace stops the program at its first removal, when all its checks lie behind it."""
    require("strace")
    run(OMNIVML, "zluda", "install", folder)
    with open(folder / STORE / NAMES[0], "ab") as library:
        library.write(b"another build")
    other = tmp_path / "other"
    bystander(other / STORE)
    before = contents(other)
    log = tmp_path / "trace"
    log.touch()
    stop = ["strace", "-f", "-o", log, "-e", "inject=/^(unlink|rename):signal=STOP:when=1"]
    with subprocess.Popen([*stop, OMNIVML, "zluda", command, folder]) as child:
        while "stopped by SIGSTOP" not in log.read_text():
            assert child.poll() is None
            time.sleep(0.02)
        (folder / swapped).rename(tmp_path / "moved")
        (folder / swapped).symlink_to(other / swapped)
        # Each kind of call has its own first time.
        while child.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(int(log.read_text().split()[0]), signal.SIGCONT)
            time.sleep(0.02)
    assert contents(other) == before


def layout(path, kind):
    """A release whose NVML names are links to its file, copies of it, or one a link to the other."""
    folder = zluda_folder(path, "v4" if kind == "v4" else "v6")
    nvml = (folder / "libnvml.so").read_bytes()
    for name in {"copies": NAMES, "chain": NAMES[1:]}.get(kind, ()):
        (folder / name).unlink()
        (folder / name).write_bytes(nvml)
    if kind == "chain":
        (folder / NAMES[0]).unlink()
        (folder / NAMES[0]).symlink_to(NAMES[1])
    return folder


@pytest.mark.parametrize("commands", [["uninstall"], COMMANDS])
@pytest.mark.parametrize("kind", ["links", "copies", "chain", "v4"])
@pytest.mark.parametrize("copied", [NAMES, (*NAMES, "libnvml.so")], ids=["names", "all"])
def test_an_upgrade_by_copying_ends_as_it_would_without_us(tmp_path, commands, kind, copied):
    ours, control = (layout(tmp_path / name, kind) for name in ("ours", "control"))
    new = tmp_path / "new"
    new.mkdir()
    for name in copied:
        (new / name).write_bytes(b"\x7fELF the newest NVML")
    run(OMNIVML, "zluda", "install", ours)
    for target in (ours, control):
        run("cp", *new.iterdir(), target)
    for command in commands:
        run(OMNIVML, "zluda", command, ours)
        expected = LIBRARY if command == "install" else control / NAMES[0]
        assert [(ours / name).read_bytes() for name in NAMES] == [expected.read_bytes()] * 2
    assert set(contents(ours)) == set(contents(control))
    if "libnvml.so" in copied:
        links = [[(each / name).is_symlink() for name in NAMES] for each in (ours, control)]
        assert links[0] == links[1]


def test_run_says_when_an_upgrade_has_put_us_out(machine, folder, tmp_path):
    run(OMNIVML, "zluda", "install", folder)
    run("cp", folder / "libnvml.so", folder / NAMES[0])
    result = omnivml("run", "true", wrapper=["env", f"LD_AUDIT={folder}/zluda_ld"])
    assert f"omnivml zluda install {folder}" in result.stderr


@pytest.mark.parametrize("stray", [".DS_Store", "original/notes", "folder/file"])
def test_a_stray_file_stays_and_fails_nothing(folder, stray):
    original = contents(folder)
    run(OMNIVML, "zluda", "install", folder)
    path = folder / STORE / stray
    path.parent.mkdir(exist_ok=True)
    path.write_text("kept")
    for commands in (["uninstall"], ["uninstall"], COMMANDS):
        said = [run(OMNIVML, "zluda", command, folder).stdout for command in commands]
        assert f"{STORE} is left" in said[-1]
        now = contents(folder)
        assert {name: now[name] for name in now if not name.startswith(STORE)} == original
        assert [each for each in (folder / STORE).rglob("*") if each.is_file()] == [path]


@pytest.mark.parametrize("kind", ["links", "copies"])
def test_the_owner_can_undo_what_root_installed(public, kind):
    folder = give(layout(public / "zluda", kind), ALICE)
    original = contents(folder)
    subprocess.run([OMNIVML, "zluda", "install", folder], umask=0o077, check=True)
    assert (folder / NAMES[0]).read_bytes() == LIBRARY.read_bytes()
    assert owners(folder) == {ALICE}
    assert as_(ALICE, public, "uninstall", folder).returncode == 0
    assert contents(folder) == original

    assert as_(ALICE, public, "install", folder).returncode == 0
    run(OMNIVML, "zluda", "uninstall", folder)
    assert (contents(folder), owners(folder)) == (original, {ALICE})


@pytest.mark.parametrize("command", COMMANDS)
def test_roots_files_as_the_first_release_left_them(public, command):
    folder = zluda_folder(public / "zluda")
    original = contents(folder)
    run(OMNIVML, "zluda", "install", folder)
    give(give(folder, ALICE) / STORE, 0)
    refusal = as_(ALICE, public, command, folder)
    assert refusal.returncode == 1 and "belongs to another user (id 0)" in refusal.stderr
    run(OMNIVML, "zluda", command, folder)
    assert as_(ALICE, public, "uninstall", folder).returncode == 0
    assert contents(folder) == original


def test_root_lends_the_owner_no_rights(public):
    folder = give(zluda_folder(public / "zluda"), ALICE)
    assert as_(ALICE, public, "install", folder).returncode == 0
    secret = public / "secret"
    secret.write_text("only root may read this")
    secret.chmod(0o600)
    (folder / STORE / NAMES[0]).unlink()
    os.link(secret, folder / STORE / NAMES[0])
    assert "Permission denied" in omnivml("zluda", "uninstall", folder).stderr
    copies = [path for path in folder.rglob("*") if path.is_file() and not path.samefile(secret)]
    assert secret.read_bytes() not in [path.read_bytes() for path in copies]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "caller, folder_owner, store_owner",
    [(BOB, ALICE, ALICE), (ALICE, ALICE, BOB), (0, ALICE, BOB), (0, 0, BOB), (ALICE, 0, BOB)],
)
def test_no_one_elses_folder_is_trusted(public, command, caller, folder_owner, store_owner):
    folder = zluda_folder(public / "zluda")
    folder.chmod(0o777)
    run(OMNIVML, "zluda", "install", folder)
    give(give(folder, folder_owner) / STORE, store_owner)
    before = contents(folder)
    result = as_(caller, public, command, folder)
    assert result.returncode == 1 and "belongs to another user" in result.stderr
    assert contents(folder) == before


def test_a_user_whom_root_lets_write_in_its_folder(public):
    folder = layout(public / "zluda", "copies")
    os.chown(folder, 0, ALICE)
    folder.chmod(0o2775)
    original = contents(folder)
    assert as_(ALICE, public, "install", folder).returncode == 0
    run(*as_user(BOB), "cmp", folder / NAMES[0], public / "dist/lib" / NAMES[0])
    assert as_(ALICE, public, "uninstall", folder).returncode == 0
    assert contents(folder) == original
