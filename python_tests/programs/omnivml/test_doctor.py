"""`omnivml doctor`."""

import os
import shutil

import pytest

from testbed import LIBRARY
from testbed.machine import write
from testbed.run import run, shared_object
from testbed.tool import NAMES, OMNIVML, doctor, findings, omnivml, zluda_folder


@pytest.fixture(autouse=True)
def _kfd_node(machine):
    write(machine.root, {"dev/kfd": b""})


def given(**variables):
    return doctor(["env", *(f"{name}={value}" for name, value in variables.items())])


def test_a_healthy_machine(radeon):
    report = doctor()
    assert (report["version"], report["findings"], report["zluda"]) == (1, [], None)
    assert report["library"] == {"path": str(LIBRARY), "provider": "omnivml"}
    readings = {reading.pop("name"): reading for reading in report["gpus"][0]["readings"]}
    power = {"value": "150.00 W", "error": None, "sources": [f"{radeon.hwmon}/power1_average"]}
    assert readings["power.draw"] == power
    assert readings["temperature.hotspot"]["sources"][-1] == f"{radeon.hwmon}/temp2_input"
    assert readings["serial"] == {"value": None, "error": "not supported", "sources": []}
    lines = [line.split() for line in omnivml("doctor").stdout.splitlines()]
    assert ["utilization.gpu", "37", "%", "gpu_busy_percent"] in lines
    assert lines[-1] == ["No", "problems", "found."]


def test_where_a_name_comes_from(machine):
    card = machine.add_radeon()
    table = machine.root / "usr/share/libdrm/amdgpu.ids"
    write(table.parent, {table.name: "1234,\tC8,\tAMD Other"})
    assert "built-in" in doctor()["gpus"][0]["name_source"]
    card.set(device="0x1234")
    assert doctor()["gpus"][0]["name_source"] == str(table)
    card.set(device="0x4321", product_name="Prototype")
    assert doctor()["gpus"][0]["name_source"] == f"{card.dir}/product_name"
    assert given(OMNIVML_NAME="Mine")["gpus"][0]["name_source"] == "a setting"


def test_why_each_gpu_is_or_is_not_listed(machine):
    for bus in "123":
        machine.add_radeon(f"0000:0{bus}:00.0")
    machine.add_radeon("0000:04:00.0", kfd=False)
    machine.add_card("nouveau", "0000:05:00.0", 0x10DE, 0x2684)
    (machine.root / "dev/dri/renderD130").unlink()
    (machine.add_card("none", "0000:06:00.0", 0x1002, 0x744C).dir / "driver").unlink()
    gpus = given(ROCR_VISIBLE_DEVICES=1)["gpus"]
    expected = [
        ("02", 0, "HIP"),
        ("01", None, "visibility variable"),
        ("03", None, "/dev/dri"),
        ("04", None, "no CUDA can use it"),
        ("05", None, "nouveau"),
        ("06", None, "no driver"),
    ]
    assert [(gpu["bus_id"][5:7], gpu["index"]) for gpu in gpus] == [row[:2] for row in expected]
    assert all(row[2] in gpu["reason"] for gpu, row in zip(gpus, expected))


def test_no_gpu(machine):
    assert "--gpus" in findings(doctor())["no-gpu"]
    assert findings(given(OMNIVML_GPUS="a100")) == {}
    machine.add_radeon()
    assert "`none`" in findings(given(OMNIVML_BACKENDS="none"))["no-gpu"]
    assert "VISIBLE_DEVICES" in findings(given(HIP_VISIBLE_DEVICES=""))["no-gpu"]
    (machine.root / "dev/dri/renderD128").unlink()
    assert "container" in findings(doctor())["no-gpu"]


def test_with_no_gpu_there_is_one_remedy(machine):
    assert [finding["id"] for finding in given(LD_LIBRARY_PATH="")["findings"]] == ["no-gpu"]


def test_a_warning_is_no_clean_bill(radeon):
    result = omnivml("doctor", wrapper=["env", "LD_LIBRARY_PATH="])
    assert result.returncode == 0
    assert "find no NVML" in result.stdout and "No problems" not in result.stdout


def test_a_card_that_failed_to_wake(radeon, machine):
    second = machine.add_radeon("0000:04:00.0")
    second.set_power(runtime_status="error")
    report = doctor()
    assert [finding["id"] for finding in report["findings"]] == ["wake-failed"]
    assert "0000:04:00.0" in findings(report)["wake-failed"]
    second.set_power(runtime_status="suspended")
    assert doctor()["findings"] == []


def test_a_container_without_kfd(radeon, machine):
    (machine.root / "dev/kfd").unlink()
    assert "container /dev/kfd" in findings(doctor())["permissions"]


def test_which_library_a_program_would_load(radeon, tmp_path):
    folder = zluda_folder(tmp_path / "zluda")
    audit = {"LD_AUDIT": folder / "zluda_ld", "ZLUDA_CC": "8.6"}
    report = given(**audit)
    assert report["library"] == {"path": str(folder / NAMES[0]), "provider": "zluda"}
    assert report["zluda"] == {"folder": str(folder), "release": "v6 or later"}
    assert f"omnivml zluda install {folder}" in findings(report)["zluda-nvml"]
    run(OMNIVML, "zluda", "install", folder)
    assert given(**audit)["findings"] == []

    shutil.copy(folder / "libnvml.so", tmp_path / NAMES[0])
    report = given(LD_LIBRARY_PATH=tmp_path)
    assert (report["library"]["provider"], findings(report)) == ("other", {})
    assert "omnivml run" in findings(report, "warning")["other-nvml"]
    renamed = shutil.copy(LIBRARY, tmp_path / "renamed.so")
    assert given(LD_LIBRARY_PATH=tmp_path, LD_PRELOAD=renamed)["library"]["path"] == str(renamed)


def test_a_zluda_that_lacks_hip(radeon, tmp_path):
    folder = zluda_folder(tmp_path / "zluda", "v3")
    (folder / "libamdhip64.so.5").unlink()
    report = doctor([OMNIVML, "run", "--zluda", folder])
    assert "libamdhip64.so.5" in findings(report)["zluda-needs"]


@pytest.mark.parametrize(
    "release, variables, severity, words",
    [
        ("v6", {"ZLUDA_CC": "8.9"}, None, ""),
        ("v6", {}, "problem", "ZLUDA_CC=8.6"),
        ("v6", {"ZLUDA_CC": "sm_86"}, "problem", "8.5 or 8.8"),
        ("v6", {"ZLUDA_CC": "89"}, "problem", "89.0. Set ZLUDA_CC=8.9"),
        ("v6", {"ZLUDA_CC": "8.6", "OMNIVML_COMPUTE_CAP": "9.0"}, "problem", "ZLUDA_CC=9.0"),
        ("v5", {"ZLUDA_CC": "8.6"}, "warning", "8.8, and NVML 8.6"),
        ("v5", {"OMNIVML_COMPUTE_CAP": "8.8"}, None, ""),
    ],
)
def test_capability(radeon, tmp_path, release, variables, severity, words):
    folder = zluda_folder(tmp_path / "zluda", release)
    report = given(LD_LIBRARY_PATH=f"{LIBRARY.parent}:{folder}", **variables)
    assert [finding["severity"] for finding in report["findings"]] == [severity] * bool(severity)
    assert not severity or words in findings(report, severity)["capability"]


@pytest.mark.parametrize(
    "variables, words",
    [
        ({"CUDA": "1,0", "HIP": "1,0"}, None),
        ({"ROCR": "1", "CUDA": "0"}, None),
        ({"CUDA": "GPU-00000000000000ab"}, None),
        ({"CUDA": ""}, None),
        ({"CUDA": "0", "HIP": "1"}, None),
        ({"CUDA": "0", "HIP": "1,0"}, "different GPUs"),
        ({"ROCR": "1", "CUDA": "1"}, "ROCR_VISIBLE_DEVICES leaves"),
        ({"ROCR": "0,2"}, "below 2"),
        ({"HIP": "0, 1"}, "no spaces"),
        ({"CUDA": "GPU-30303030-3030-3030-3030-303030306162"}, "OMNIVML_UUID=rocm"),
    ],
)
def test_visibility(machine, variables, words):
    machine.add_radeon("0000:03:00.0", unique_id=0xAB)
    machine.add_radeon("0000:04:00.0")
    found = findings(given(**{f"{key}_VISIBLE_DEVICES": value for key, value in variables.items()}))
    assert words in found["visibility"] if words else found == {}


@pytest.mark.parametrize(
    "name, meant",
    [
        ("OMNIVML_GPU", "OMNIVML_GPUS"),
        ("OMNIVML_COMPUTE_CAPABILITY", "OMNIVML_COMPUTE_CAP"),
        ("OMNINVML_LOG", "OMNIVML_LOG"),
        ("omnivml_name", "OMNIVML_NAME"),
        ("OMNIVML_HOKO", "OMNIVML_HOOK"),
    ],
)
def test_a_typo_in_a_name(radeon, name, meant):
    assert findings(given(**{name: "x"}))["typo"].endswith(f"Write {meant}.")


def test_other_variables_and_bad_values(radeon):
    assert given(OMNIVML_HOOK="off", OMP_NUM_THREADS=1)["findings"] == []
    assert given(OMNIVML_HOOK=" Off ")["findings"] == []
    report = given(OMNIVML_TARBALL="x")
    assert (findings(report), list(findings(report, "warning"))) == ({}, ["typo"])
    assert "auto, on or off" in findings(given(OMNIVML_HOOK="0"))["bad-setting"]
    report = given(OMNIVML_DEVICES="al")
    assert "cuda, all" in findings(report)["bad-setting"]
    assert report["gpus"][0]["index"] == 0


@pytest.mark.parametrize(
    "version, vllm, severity",
    [
        ("cuda = '12.8'\nhip: Optional[str] = None", True, None),
        ("hip: Optional[str] = '6.4.43482'", False, "warning"),
        ("hip = '6.4.43482'", True, "problem"),
        ("__version__ = '2.6.0+xpu'", True, "problem"),
    ],
)
def test_builds_that_nvml_would_upset(radeon, tmp_path, version, vllm, severity):
    write(
        tmp_path / "site", {"torch/version.py": version, "vllm/__init__.py": "" if vllm else None}
    )
    report = given(PYTHONPATH=tmp_path / "site")
    expected = [("native-build", severity)] * bool(severity)
    assert [(finding["id"], finding["severity"]) for finding in report["findings"]] == expected


def test_nvidias_library_fails_or_is_missing(radeon, machine, tmp_path):
    machine.add_card("nvidia", "0000:05:00.0", 0x10DE, 0x2684)
    assert "LD_LIBRARY_PATH" in findings(doctor(), "warning")["nvidia"]
    write(machine.root, {"dev/nvidiactl": b""})
    mismatch = "int nvmlInit_v2(void) { return 18; } int nvmlInitWithFlags(int f) { return 18; }"
    shared_object(tmp_path / NAMES[0], mismatch)
    report = given(LD_LIBRARY_PATH=f"{LIBRARY.parent}:{tmp_path}")
    assert "mismatch" in findings(report)["nvidia"]


def test_without_python(radeon):
    assert given(PATH=os.devnull)["python"] is None
