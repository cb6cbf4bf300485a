"""What earlier releases stored still opens whole. The figures are from released/README.md."""

import json
import os

import pynvml as n
import pytest

from testbed import MIB
from testbed.recorded import shared, unpack
from testbed.run import run
from testbed.tool import NAMES, OMNIVML, doctor, findings, omnivml, zluda_folder
from tools.interface import doctor_lines

RELEASES = ["d803abf", "d828aab"]


@pytest.fixture(params=RELEASES)
def release(request):
    return shared("released") / request.param


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    """The machine on which the files were made."""
    monkeypatch.setenv("OMNIVML_ROOT", str(unpack("framework16", tmp_path / "root")))


def extract(archive, folder):
    folder.mkdir()
    run("tar", "-xf", archive, "-C", folder)
    return folder


def test_every_stored_file_has_its_test_here():
    folder = shared("released")
    names = ["capture.tar.gz", "config.toml", "doctor.json", "zluda-folder.tar.gz"]
    assert sorted(folder.glob("*/*")) == [
        folder / release / name for release in RELEASES for name in names
    ]


@pytest.mark.parametrize("under_zluda", [False, True])
def test_the_config_file(release, laptop, tmp_path, monkeypatch, under_zluda):
    monkeypatch.setenv("OMNIVML_CONFIG", str(release / "config.toml"))
    if under_zluda:
        monkeypatch.setenv("LD_LIBRARY_PATH", str(zluda_folder(tmp_path / "zluda")))
    report = doctor()
    first, second = report["gpus"]
    # The release adds ZLUDA's mark to a name from a setting too.
    name = "By UUID [ZLUDA]" if under_zluda else "By UUID"
    assert (first["index"], first["name"], first["compute_cap"]) == (0, name, "8.9")
    assert (second["index"], second["compute_cap"]) == (1, "8.0")
    assert (report["cuda_version"], report["zluda"] is not None) == ("12.8", under_zluda)


def test_the_library_reads_the_config_file_too(release, laptop, monkeypatch, gpus):
    monkeypatch.setenv("OMNIVML_CONFIG", str(release / "config.toml"))
    handles = gpus()
    assert n.nvmlDeviceGetName(handles[0]) == "By UUID"
    assert [n.nvmlDeviceGetCudaComputeCapability(gpu) for gpu in handles] == [(8, 9), (8, 0)]


def test_the_capture(release, tmp_path, monkeypatch, gpus):
    monkeypatch.setenv(
        "OMNIVML_ROOT", str(extract(release / "capture.tar.gz", tmp_path / "replay"))
    )
    handles = gpus()
    assert [(n.nvmlDeviceGetName(gpu), n.nvmlDeviceGetTemperatureV(gpu, 0)) for gpu in handles] == [
        ("AMD Radeon RX 7700S", 34),
        ("AMD Radeon 780M Graphics", 25),
    ]
    assert n.nvmlDeviceGetMemoryInfo(handles[0]).used // MIB == 3100
    assert findings(doctor()) == {}


def test_a_new_capture_may_replace_the_stored_one(release, radeon, tmp_path):
    archive = tmp_path / "capture.tar.gz"
    archive.write_bytes((release / archive.name).read_bytes())
    run(OMNIVML, "capture", archive)
    assert archive.read_bytes() != (release / archive.name).read_bytes()


def test_the_zluda_folder(release, tmp_path):
    folder = extract(release / "zluda-folder.tar.gz", tmp_path / "stored") / "zluda"
    run(OMNIVML, "zluda", "uninstall", folder)
    assert [os.readlink(folder / name) for name in NAMES] == ["libnvml.so"] * 2
    assert not (folder / "omnivml-nvml").exists()


def test_doctors_report(release, laptop, monkeypatch):
    stored = json.loads((release / "doctor.json").read_text())
    # Which keys a report has depends on how it was made.
    if stored["library"] is None:
        monkeypatch.delenv("LD_LIBRARY_PATH")
    options = ["--cuda"] if stored.get("cuda") else []
    report = json.loads(omnivml("doctor", "--json", *options).stdout)
    assert report["version"] == stored["version"]
    assert set(doctor_lines(stored)) - set(doctor_lines(report)) == set()
    for then, now in zip(stored["gpus"], report["gpus"], strict=True):
        names = [{reading["name"] for reading in gpu["readings"]} for gpu in (then, now)]
        assert names[0] <= names[1]
