"""`doctor --cuda` and `capture --cuda`, on a runtime that says what it is told."""

import json
import re
import subprocess

import pytest

from testbed import DIST, GIB, runtime
from testbed.processes import IGNORING_SIGCHLD, wait_for_pid, wait_until_ended
from testbed.run import run, shared_object
from testbed.tool import OMNIVML, doctor, findings, omnivml

FIRST = f"0000:03:00.0 {b'00000000000000ab'.hex()} {24 * GIB} AMD Radeon RX 7900 XTX [ZLUDA]"
SECOND = f"0000:04:00.0 {'5858':0<32} {24 * GIB} AMD Radeon RX 7900 XTX [ZLUDA]"


@pytest.fixture(scope="module")
def runtimes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    runtime.build(folder / "zluda/libnvcuda.so")
    (folder / "zluda/libcuda.so.1").symlink_to("libnvcuda.so")
    runtime.build(folder / "hip/libamdhip64.so.7")
    return folder


@pytest.fixture(autouse=True)
def two_radeons_under_zluda(machine, runtimes, monkeypatch):
    machine.add_radeon("0000:03:00.0", unique_id=0xAB)
    machine.add_radeon("0000:04:00.0")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{DIST}/lib:{runtimes}/zluda")
    monkeypatch.setenv("FAKE_DEVICES", f"{FIRST}\n{SECOND}")
    monkeypatch.setenv("ZLUDA_CC", "8.6")
    monkeypatch.setenv("OMNIVML_CUDA_VERSION", "12.8")


def ask(*options, **variables):
    wrapper = ["env", *map("=".join, variables.items())]
    result = omnivml("doctor", "--cuda", "--json", *options, wrapper=wrapper)
    report = json.loads(result.stdout)
    assert (result.returncode, result.stderr) == (bool(findings(report)), "")
    return report


def differences(report):
    found = {**findings(report), **findings(report, "warning")}
    return {name: text for name, text in found.items() if name.startswith("cuda-")}


@pytest.mark.parametrize("fault", ["none", "linger"])
def test_agreement(fault):
    report = ask(FAKE_FAULT=fault)
    assert (report["cuda"]["api"], report["cuda"]["status"]) == ("CUDA", "answered")
    assert report["cuda"]["devices"][0] == {
        "name": "AMD Radeon RX 7900 XTX [ZLUDA]",
        "uuid": "GPU-30303030-3030-3030-3030-303030306162",
        "bus_id": "0000:03:00.0",
        "total": 24 * GIB,
        "compute_cap": "8.6",
    }
    assert differences(report) == {}


def test_the_text_shows_cudas_devices():
    assert (
        "1: AMD Radeon RX 7900 XTX [ZLUDA] at 0000:04:00.0"
        in (omnivml("doctor", "--cuda").stdout.split("CUDA says")[1])
    )


def test_no_runtime_is_started_unasked():
    report = doctor(["env", "FAKE_FAULT=crash"])
    assert (report["cuda"], differences(report)) == (None, {})


@pytest.mark.parametrize(
    "variables, name, words",
    [
        ({"FAKE_DEVICES": f"{SECOND}\n{FIRST}"}, "list", "has 0000:04:00.0, 0000:03:00.0, and"),
        ({"FAKE_DEVICES": SECOND}, "list", "capture --cuda"),
        ({"FAKE_DEVICES": ""}, "list", "CUDA has no GPU"),
        ({"FAKE_DEVICES": f"{FIRST}\n{SECOND.replace('XTX', 'XT')}"}, "name", "OMNIVML_NAME"),
        ({"FAKE_DEVICES": f"{FIRST}\n{SECOND.replace('5858', '0000')}"}, "uuid", "ZLUDA v3"),
        ({"FAKE_DEVICES": f"{FIRST}\n{SECOND.replace(' 257', ' 157')}"}, "size", "GPU 1 is 157"),
        ({"ZLUDA_CC": "8.9"}, "capability", "8.6 in CUDA, and 8.9 in NVML"),
        ({"OMNIVML_CUDA_VERSION": "13.0"}, "version", "Set OMNIVML_CUDA_VERSION=12.8"),
    ],
)
def test_each_difference_has_its_remedy(variables, name, words):
    found = differences(ask(**variables))
    assert list(found) == [f"cuda-{name}"] and words in found[f"cuda-{name}"]


def test_the_comparison_is_with_what_clients_make_of_the_list():
    assert differences(ask(CUDA_VISIBLE_DEVICES="1", FAKE_DEVICES=SECOND)) == {}
    assert "cuda-list" in differences(ask(CUDA_VISIBLE_DEVICES="1", FAKE_DEVICES=FIRST))
    assert differences(ask(CUDA_VISIBLE_DEVICES="GPU-00000000000000ab", FAKE_DEVICES=FIRST)) == {}


def test_a_cuda_without_bus_ids_is_compared_by_position():
    devices = [re.sub(r"^\S+", "none", device) for device in (FIRST, SECOND)]
    assert differences(ask(FAKE_DEVICES="\n".join(devices))) == {}
    assert "cuda-uuid" in differences(ask(FAKE_DEVICES="\n".join(reversed(devices))))


def test_hip_is_asked_where_there_is_no_cuda(runtimes):
    report = ask(LD_LIBRARY_PATH=f"{DIST}/lib:{runtimes}/hip")
    assert (report["cuda"]["api"], len(report["cuda"]["devices"])) == ("HIP", 2)
    assert differences(report) == {}


def test_no_runtime_is_only_a_warning():
    report = ask(LD_LIBRARY_PATH=f"{DIST}/lib")
    # A developer's machine may have a runtime of its own.
    assert ("cuda-absent" in findings(report, "warning")) == (report["cuda"]["library"] is None)


@pytest.mark.parametrize(
    "fault, name, words",
    [
        ("fail", "failed", "cuInit gives error 999"),
        ("crash", "crashed", "SIGKILL"),
        ("exit", "crashed", "in cuInit"),
    ],
)
def test_a_broken_runtime_is_a_finding(fault, name, words):
    report = ask(FAKE_FAULT=fault)
    assert words in findings(report)[f"cuda-{name}"]
    assert "with no end of line" in findings(report)[f"cuda-{name}"]
    assert (report["cuda"]["status"], len(report["gpus"])) == (name, 2)


def test_a_crash_is_told_though_sigchld_is_ignored(monkeypatch):
    monkeypatch.setenv("FAKE_FAULT", "crash")
    result = omnivml("doctor", "--cuda", "--json", wrapper=IGNORING_SIGCHLD)
    assert "SIGKILL" in findings(json.loads(result.stdout))["cuda-crashed"]


def test_a_runtime_that_hangs_is_a_finding_and_is_ended():
    report = ask("--timeout", "4", FAKE_FAULT="hang")
    assert "no answer after 4 s, in cuInit" in findings(report)["cuda-hung"]
    wait_until_ended(int(re.match(r"pid (\d+)", report["cuda"]["output"])[1]))


# The loader's lock is held meanwhile, so the process cannot end by `exit`.
HANGS_AT_LOAD = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    __attribute__((constructor)) static void start(void) {
        FILE *file = fopen(getenv("PID_FILE"), "w");
        fprintf(file, "%d\\n", getpid());
        fclose(file);
        sleep(120);
    }
"""


@pytest.mark.parametrize("command", [["doctor"], ["capture", "gpus.tar.gz"]], ids=" ".join)
def test_no_child_is_left_when_we_are_killed(tmp_path, monkeypatch, command):
    shared_object(tmp_path / "hangs/libcuda.so.1", HANGS_AT_LOAD)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{DIST}/lib:{tmp_path}/hangs")
    monkeypatch.setenv("PID_FILE", str(tmp_path / "pid"))
    with subprocess.Popen([OMNIVML, *command, "--cuda"], cwd=tmp_path) as parent:
        child = wait_for_pid(tmp_path / "pid")
        parent.kill()
    wait_until_ended(child)


def captured(folder, monkeypatch, *options):
    """Capture the machine, and make the capture the root. Gives the manifest's text."""
    run(OMNIVML, "capture", *options, f"{folder}.tar.gz")
    folder.mkdir()
    run("tar", "-xf", f"{folder}.tar.gz", "-C", folder)
    monkeypatch.setenv("OMNIVML_ROOT", str(folder))
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{DIST}/lib")
    return (folder / "omnivml-capture.json").read_text()


def test_a_capture_holds_the_answer_with_the_ids_of_its_files(tmp_path, monkeypatch):
    manifest = captured(tmp_path / "replay", monkeypatch, "--cuda")
    assert json.loads(manifest)["version"] == 1
    assert "303030306162" not in manifest and "private" not in manifest
    report = ask()
    assert report["cuda"]["devices"][0]["uuid"] == report["gpus"][0]["uuid"]
    assert differences(report) == {}
    assert list(differences(ask(HIP_VISIBLE_DEVICES="1"))) == ["cuda-variables"]


def test_a_capture_keeps_differences_and_no_foreign_uuid(tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_DEVICES", f"{FIRST}\n{SECOND.replace('58580000', 'feedbeef')}")
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert "feedbeef" not in captured(tmp_path / "replay", monkeypatch, "--cuda")
    assert list(differences(ask())) == ["cuda-uuid"]


def test_uuids_in_variables_are_replaced_alike(tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_DEVICES", FIRST)
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "GPU-00000000000000ab")
    manifest = captured(tmp_path / "replay", monkeypatch, "--cuda")
    assert "00000000000000ab" not in manifest
    assert differences(ask(**json.loads(manifest)["cuda"]["variables"])) == {}


def test_a_loaders_error_is_captured_without_folders(tmp_path, monkeypatch):
    folder = tmp_path / "Ada secret/my secret work"
    needed = shared_object(folder / "libneeded.so", "")
    shared_object(tmp_path / "cuda/libcuda.so.1", "", "-Wl,--no-as-needed", needed)
    needed.unlink()
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{DIST}/lib:{tmp_path}/cuda")
    manifest = captured(tmp_path / "replay", monkeypatch, "--cuda")
    assert "libneeded.so: cannot open" in json.loads(manifest)["cuda"]["error"]
    assert "secret" not in manifest and "Ada" not in manifest


def test_a_capture_outlives_a_crash(tmp_path, monkeypatch):
    monkeypatch.setenv("FAKE_FAULT", "crash")
    assert "no end of line" not in captured(tmp_path / "replay", monkeypatch, "--cuda")
    report = ask()
    assert "cuda-crashed" in findings(report) and len(report["gpus"]) == 2


def test_a_capture_without_the_answer_is_not_compared_with_this_machine(
    tmp_path, monkeypatch, runtimes
):
    assert "cuda" not in json.loads(captured(tmp_path / "replay", monkeypatch))
    assert list(differences(ask(LD_LIBRARY_PATH=f"{DIST}/lib:{runtimes}/zluda"))) == ["cuda-absent"]
