"""The files that the programs write where the user says: their modes, and what they replace."""

import gzip
import io
import json
import os
import subprocess
import tarfile

import pytest

from testbed import DIST
from testbed.run import run, run_unchecked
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


def archive_of(name):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name))
    return packed.getvalue()


# As `nvidia-ctk cdi generate` writes one.
NVIDIAS_SPEC = {
    "cdiVersion": "0.5.0",
    "kind": "nvidia.com/gpu",
    "containerEdits": {
        "mounts": [
            {"hostPath": path, "containerPath": path}
            for path in ("/usr/bin/nvidia-smi", "/usr/lib64/libnvidia-ml.so.1")
        ]
    },
}
OTHERS = {
    "script": b"#!/bin/sh\nexec train\n",
    "log": gzip.compress(b"epoch 1"),
    "backup": archive_of("replay/omnivml-capture.json"),
    "spec": json.dumps(NVIDIAS_SPEC).encode(),
}


@pytest.mark.parametrize("writer", ["capture", "cdi"])
@pytest.mark.parametrize("kind", OTHERS)
def test_a_file_that_is_not_ours_is_refused(radeon, tmp_path, writer, kind):
    (tmp_path / "file").write_bytes(OTHERS[kind])
    (tmp_path / "link").symlink_to("file")
    for path in (tmp_path / "file", tmp_path / "link"):
        result = run_unchecked(*WRITERS[writer], path)
        assert result.returncode == 1 and f"{path} exists" in result.stderr
        assert path.read_bytes() == OTHERS[kind]


@pytest.mark.parametrize("writer, other", [("capture", "cdi"), ("cdi", "capture")])
def test_each_replaces_its_own_file_and_not_the_others(machine, radeon, tmp_path, writer, other):
    path = tmp_path / "file"
    run(*WRITERS[writer], path)
    first = path.read_bytes()
    assert run_unchecked(*WRITERS[other], path).returncode == 1
    assert path.read_bytes() == first
    machine.add_radeon("0000:0a:00.0")
    run(*WRITERS[writer], path)
    assert len(path.read_bytes()) > len(first)


def test_a_pipe_is_written_through(radeon):
    assert json.loads(run(*WRITERS["cdi"], "/dev/stdout").stdout)["kind"] == "omnivml/gpu"
