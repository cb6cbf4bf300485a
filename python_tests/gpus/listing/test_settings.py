"""Settings from the environment and the config file."""

import pynvml as n
import pytest

from testbed.machine import write
from testbed.run import code

# Format 1. Files like this one must open in every later release.
FORMAT_1 = """\
version = 1
name = "All of them"
compute_cap = 8.9
cuda_version = 12.8
driver_version = 570.10
devices = "all"
backends = ["amdgpu"]
uuid = "rocm"

[gpu.1]
name = "Second"

[gpu."0000:05:00.0"]
compute_cap = "sm_75"

[gpu.GPU-000000000000000c]
name = "Third"
"""


@pytest.fixture
def config(machine, tmp_path):
    for bus, unique_id in [(3, 10), (4, 11), (5, 12)]:
        machine.add_radeon(f"0000:0{bus}:00.0", unique_id=unique_id)
    return lambda text: write(tmp_path / "config/omnivml", {"config.toml": text})


def identities(handles):
    return [
        (n.nvmlDeviceGetName(gpu), n.nvmlDeviceGetCudaComputeCapability(gpu)) for gpu in handles
    ]


@pytest.mark.parametrize(
    "retype",
    [
        str,
        lambda text: text.replace('name = "Second"', 'name = " Second "\ncompute_cap = ""'),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        # As PowerShell 5 writes with `>`, and with `-Encoding BigEndianUnicode`.
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.replace("compute_cap", "  Compute-Cap").replace('"all"', '" ALL "'),
        lambda text: text.replace("version = 1\n", "").replace("8.9", "89"),
    ],
)
def test_the_file_as_people_save_it(config, gpus, retype):
    config(retype(FORMAT_1))
    handles = gpus()
    assert identities(handles) == [("All of them", (8, 9)), ("Second", (8, 9)), ("Third", (7, 5))]
    assert (n.nvmlSystemGetCudaDriverVersion(), n.nvmlSystemGetDriverVersion()) == (12080, "570.10")
    assert n.nvmlDeviceGetUUID(handles[0]) == "GPU-000000000000000a"


def test_the_environment_comes_first_then_the_named_file(config, gpus, monkeypatch, tmp_path):
    config(FORMAT_1)
    monkeypatch.setenv("OMNIVML_COMPUTE_CAP", " SM_90\r")
    monkeypatch.setenv("OMNIVML_NAME", "")
    assert identities(gpus()) == [("All of them", (9, 0)), ("Second", (9, 0)), ("Third", (9, 0))]
    write(tmp_path, {"other.toml": 'name = "Other"'})
    monkeypatch.setenv("OMNIVML_CONFIG", str(tmp_path / "other.toml"))
    assert identities(gpus()) == [("Other", (9, 0))] * 3


@pytest.mark.parametrize(
    "cuda, number, driver",
    [("12.4", 12040, "550.54.14"), ("11080", 11080, "520.61.05"), ("14", 14000, "620.70.06")],
)
def test_the_driver_follows_from_cuda(radeon, gpus, monkeypatch, cuda, number, driver):
    monkeypatch.setenv("OMNIVML_CUDA_VERSION", cuda)
    gpus()
    assert n.nvmlSystemGetCudaDriverVersion_v2() == number
    assert n.nvmlSystemGetDriverVersion() == driver
    assert n.nvmlSystemGetNVMLVersion() == f"{number // 1000}.{driver}"


@pytest.mark.parametrize(
    "variable, value, allowed",
    [
        ("OMNIVML_DEVICES", "al", "cuda, all"),
        ("OMNIVML_BACKENDS", "amdgpu,rocm", "rocm-smi"),
        ("OMNIVML_COMPUTE_CAP", "8,6", "sm_86"),
        ("OMNIVML_CUDA_VERSION", "128", "12.8"),
        ("OMNIVML_DRIVER_VERSION", "6.8.0-45-generic", "580.65.06"),
        ("OMNIVML_UUID", "hip", "cuda, rocm"),
        ("OMNIVML_LOG", "loud", "trace"),
        ("OMNIVML_ROOT", "/no/such", "folder"),
        ("OMNIVML_CONFIG", "/no/such.toml", "readable file"),
        ("OMNIVML_CONFIG", "/dev/zero", "1 MiB"),
    ],
)
def test_a_bad_variable_gets_one_line(radeon, gpus, monkeypatch, capfd, variable, value, allowed):
    monkeypatch.setenv(variable, value)
    assert code(gpus) == n.NVML_ERROR_UNKNOWN
    output, errors = capfd.readouterr()
    (line,) = errors.splitlines()
    assert (output, variable in line, value in line, allowed in line) == ("", True, True, True)


@pytest.mark.parametrize(
    "text, words",
    [
        ("version = 1\ncompute_capp = 8.6", ["line 2", "compute_capp", "compute_cap,"]),
        ("future = 1\nversion = 2", ["version = 2", "newer omnivml"]),
        ("name = Radeon", ["line 1", "name = Radeon"]),
        ("version =\u00a01", ["line 1, column 10", r"version =\u{a0}1"]),
        ("name = 'é'\n\u200bversion = 1", ["line 2, column 1:", r"\u{200b}version"]),
        ("version = 1\rlog = 0\r", [r"version = 1\rlog"]),
        (r'root = "C:\Users\me"', ["line 1", "single quotes"]),
        (r'root = "C:\temp\new"', ["folder", "single quotes"]),
        (r"root = C:\Users\me", ["line 1", "single quotes"]),
        ("devices = true", ["devices = true", "expected"]),
        ('[gpu.first]\nname = "x"', ["[gpu.first]", "bus id"]),
        ("[gpu.0]\nmemory = 5", ["line 2", "name or compute_cap"]),
        ("name = 'é'".encode("cp1252"), ["UTF-8"]),
        ("a = " + "[" * 100_000, ["line 1"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_one_line(config, gpus, capfd, text, words):
    config(text)
    assert code(gpus) == n.NVML_ERROR_UNKNOWN
    (line,) = capfd.readouterr().err.splitlines()
    assert [word for word in [*words, "config.toml"] if word not in line] == []


def test_single_quotes_are_not_advised_where_they_stand(config, gpus, capfd):
    config(r"root = 'C:\Users\me'")
    assert code(gpus) == n.NVML_ERROR_UNKNOWN
    assert capfd.readouterr().err.endswith("expected a folder that exists\n")


def test_none_turns_the_library_off(radeon, gpus, monkeypatch, capfd):
    monkeypatch.setenv("OMNIVML_BACKENDS", "None")
    assert code(gpus) == n.NVML_ERROR_DRIVER_NOT_LOADED
    assert capfd.readouterr() == ("", "")


def test_tracing_names_each_call_and_its_result(radeon, gpus, monkeypatch, capfd):
    monkeypatch.setenv("OMNIVML_LOG", "Trace")
    code(n.nvmlDeviceGetMigMode, gpus()[0])
    lines = capfd.readouterr().err.splitlines()
    assert any("nvmlDeviceGetCount_v2" in line and "Success" in line for line in lines)
    assert "nvmlDeviceGetMigMode" in lines[-1] and "Not Supported" in lines[-1]

    monkeypatch.delenv("OMNIVML_LOG")
    (gpu,) = gpus()
    capfd.readouterr()
    code(n.nvmlDeviceGetMigMode, gpu)
    assert capfd.readouterr() == ("", "")
