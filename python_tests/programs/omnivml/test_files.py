"""The modes of the files that the programs write where the user says."""

import os
import subprocess

import pytest

from testbed import DIST
from testbed.tool import OMNIVML
from testbed.users import ALICE, public_folder

WRITERS = {
    "capture": [OMNIVML, "capture"],
    "cdi": [OMNIVML, "cdi", "--output"],
    "nvidia-smi": [DIST / "bin/nvidia-smi", "-f"],
    "dmon": [DIST / "bin/nvidia-smi", "dmon", "-c", "1", "-f"],
}


def write(writer, path, umask, **options):
    subprocess.run([*WRITERS[writer], path], umask=umask, check=True, **options)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("umask, mode", [(0o077, 0o600), (0o027, 0o640), (0o002, 0o664)])
def test_the_umask_holds(radeon, tmp_path, writer, umask, mode):
    (tmp_path / "link").symlink_to("behind the link")
    for name in ("file", "link"):
        write(writer, name, umask, cwd=tmp_path)
        assert (tmp_path / name).stat().st_mode & 0o7777 == mode
    assert (tmp_path / "link").is_symlink()


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("umask, mode", [(0o022, 0o600), (0o077, 0o644)])
def test_a_file_that_is_there_keeps_its_mode(radeon, tmp_path, writer, umask, mode):
    path = tmp_path / "file"
    path.touch()
    path.chmod(mode)
    write(writer, path, umask)
    assert path.stat().st_mode & 0o7777 == mode and path.stat().st_size > 0


@pytest.mark.parametrize("writer", ["capture", "cdi"])
def test_another_users_file_does_not_choose_the_mode(radeon, writer):
    with public_folder() as folder:
        path = folder / "file"
        path.touch()
        path.chmod(0o4777)
        os.chown(path, ALICE, ALICE)
        write(writer, path, 0o077)
        assert (path.stat().st_uid, path.stat().st_mode & 0o7777) == (0, 0o600)
