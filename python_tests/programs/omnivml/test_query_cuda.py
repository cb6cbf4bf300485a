"""The query-only libcuda: what it answers, and when it is offered. The numbers are cuda.h's."""

import json
import re
import shutil
import sys
import textwrap
from collections import Counter

import pytest

from testbed import DIST, GIB
from testbed.builds import QUERY_CUDA, build, environment, require_no_driver
from testbed.machine import write
from testbed.run import run, shared_object
from testbed.tool import OMNIVML, doctor, findings, omnivml, zluda_folder
from testbed.vendors import add_jetson

pytestmark = pytest.mark.usefixtures("build_machine")

INVALID_VALUE, NOT_INITIALIZED, NO_DEVICE, INVALID_DEVICE, NOT_SUPPORTED = 1, 3, 100, 101, 801
PRELUDE = """
import json
from ctypes import *
cuda = CDLL("libcuda.so.1")

def get(function, *arguments, kind=c_int):
    value = kind()
    code = function(byref(value), *arguments)
    return {"error": code} if code else value.value

def capabilities():
    if code := cuda.cuInit(0):
        return code
    devices = [get(cuda.cuDeviceGet, index) for index in range(get(cuda.cuDeviceGetCount))]
    return [[get(cuda.cuDeviceGetAttribute, key, it) for key in (75, 76)] for it in devices]
"""


@pytest.fixture(autouse=True)
def _no_driver():
    require_no_driver()


def evaluate(wrapper, script):
    """The value of `result` after a script."""
    script = f"{PRELUDE}{textwrap.dedent(script)}\nprint(json.dumps(result))"
    finished = run(*wrapper, sys.executable, "-c", script)
    assert finished.stderr == ""
    return json.loads(finished.stdout)


def capabilities(wrapper):
    return evaluate(wrapper, "result = capabilities()")


def is_offered(wrapper):
    return str(QUERY_CUDA.parent) in environment(wrapper)["LD_LIBRARY_PATH"].split(":")


def test_it_has_the_gpus_that_nvml_lists(radeon):
    assert capabilities(build("h100:2,rtx5090,8.7")) == [[9, 0], [9, 0], [12, 0], [8, 7]]
    assert capabilities(build()) == [[8, 6]]
    assert capabilities([*build("h100"), "env", "OMNIVML_GPUS=t4"]) == [[7, 5]]
    assert capabilities([*build("h100"), "env", "OMNIVML_BACKENDS=none"]) == NO_DEVICE


def test_without_nvml_it_has_no_device():
    assert capabilities(["env", f"LD_LIBRARY_PATH={QUERY_CUDA.parent}"]) == NO_DEVICE


@pytest.mark.parametrize(
    "visible, expected",
    [
        ("2,0", [[9, 0], [7, 5]]),
        ("1,7,0", [[8, 0]]),
        ("+1, 2ampere", [[8, 0], [9, 0]]),
        ("0,1,0", NO_DEVICE),
        ("", NO_DEVICE),
        ("-1", NO_DEVICE),
        ("99999999999999999999", NO_DEVICE),
    ],
)
def test_cuda_visible_devices(monkeypatch, visible, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert capabilities(build("t4,a100,h100")) == expected


def test_uuids_in_cuda_visible_devices():
    def visible(value, gpus="t4,a100:16"):
        return capabilities([*build(gpus), "env", f"CUDA_VISIBLE_DEVICES={value}"])

    uuids = re.findall(r"GPU-[\w-]+", run(*build("t4,a100:16"), "nvidia-smi", "-L").stdout)
    t4, a100 = uuids[:2]
    # Of 17 UUIDs, two have the same first digit.
    ((shared, _),) = Counter(uuid[:5] for uuid in uuids).most_common(1)
    assert visible(f"{a100[:-1]},{t4}") == [[8, 0], [7, 5]]
    assert visible(f"{t4},{shared},{a100}") == visible(f"{t4},1") == [[7, 5]]
    assert visible(f"0,{a100}") == [[7, 5]]
    assert visible(shared) == visible(f"{t4},{t4[:-1]}") == visible("GPU-", "t4") == NO_DEVICE


def test_the_other_queries():
    script = """
    version = get(cuda.cuDriverGetVersion)
    cuda.cuInit(0)
    name, short, major, minor = create_string_buffer(99), create_string_buffer(b"x" * 9), c_int(), c_int()
    cuda.cuDeviceGetName(name, 99, 0)
    cuda.cuDeviceGetName(short, 7, 0)
    cuda.cuDeviceComputeCapability(byref(major), byref(minor), 0)
    memory = get(cuda.cuDeviceTotalMem_v2, 0, kind=c_size_t)
    result = [version, name.value.decode(), short.raw.decode(), major.value, minor.value, memory]
    """
    expected = [13000, "NVIDIA A100-SXM4-40GB", "NVIDIA\0xx\0", 8, 0, 40 * GIB]
    assert evaluate(build("a100"), script) == expected


def test_bad_calls_get_cudas_codes():
    script = """
    out = byref(c_int())
    result = [
        cuda.cuDeviceGetCount(out), cuda.cuInit(1), cuda.cuInit(0),
        cuda.cuDeviceGet(out, 1), cuda.cuDeviceGet(out, -1), cuda.cuDeviceGetAttribute(out, 75, 1),
        cuda.cuDeviceGetCount(None), cuda.cuDeviceGetName(None, 9, 0), cuda.cuDeviceGetName(out, 0, 0),
        cuda.cuGetErrorName(0, None), cuda.cuGetProcAddress(None, out, 13000, 0),
        # The number of multiprocessors, which is not known.
        cuda.cuDeviceGetAttribute(out, 16, 0),
    ]
    """
    start = [NOT_INITIALIZED, INVALID_VALUE, 0]
    expected = [*start, *[INVALID_DEVICE] * 3, *[INVALID_VALUE] * 5, NOT_SUPPORTED]
    assert evaluate(build("a100"), script) == expected


def test_work_is_refused_with_the_reason():
    script = """
    cuda.cuInit(0)
    code = cuda.cuDevicePrimaryCtxRetain(byref(c_void_p()), 0)
    name, text, unknown = c_char_p(), c_char_p(), c_char_p(b"old")
    cuda.cuGetErrorName(code, byref(name))
    cuda.cuGetErrorString(code, byref(text))
    result = [name.value.decode(), text.value.decode(), cuda.cuGetErrorName(-5, byref(unknown)), unknown.value]
    """
    name, text, *unknown = evaluate(build("a100"), script)
    assert (name, unknown) == ("CUDA_ERROR_NOT_SUPPORTED", [INVALID_VALUE, None])
    assert "omnivml run --build" in text


def test_functions_can_be_had_by_name():
    script = """
    def function(name):
        address = c_void_p()
        assert cuda.cuGetProcAddress_v2(name, byref(address), 13000, 0, None) == 0
        return CFUNCTYPE(c_int, c_void_p)(address.value)
    result = [function(b"cuInit")(0), get(function(b"cuDeviceGetCount")), function(b"cuMemAlloc")(0)]
    """
    assert evaluate(build("a100:3"), script) == [0, 3, NOT_SUPPORTED]


def test_its_folder_gives_a_linker_nothing():
    assert [file.name for file in QUERY_CUDA.parent.iterdir()] == ["libcuda.so.1"]
    assert not list((DIST / "lib").glob("libcuda*"))


def library(path, *flags):
    """A stand-in for a driver, or with `-nostdlib` for the toolkit's stub, which imports nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source = "int cuInit(unsigned flags) { return 34; } int cuLaunchKernel(void) { return 34; }"
    shared_object(path, source, "-Wl,-soname,libcuda.so.1", *flags)
    return path


@pytest.mark.parametrize("name", ["libcuda.so.1", "libcuda.so"])
def test_a_driver_is_not_hidden(monkeypatch, tmp_path, name):
    driver = library(tmp_path / "driver" / name)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver.parent))
    assert not is_offered(build("h100"))
    assert environment(build("h100"))["CUDAARCHS"] == "90"
    assert f"will build for the GPUs of {driver}" in run(*build("h100"), "true").stderr


def test_nor_is_one_that_is_preloaded_or_behind_a_stub(monkeypatch, tmp_path):
    driver, stub = library(tmp_path / "a/libcuda.so.1"), library(tmp_path / "stubs/libcuda.so.1")
    assert not is_offered(["env", f"LD_PRELOAD={driver}", *build("h100")])
    assert not is_offered(["env", f"LD_LIBRARY_PATH={stub.parent}:{driver.parent}", *build("h100")])


def test_nor_is_zluda(radeon, tmp_path):
    zluda = zluda_folder(tmp_path / "zluda")
    assert not is_offered(build(None, "--zluda", zluda))
    assert not is_offered(["env", f"LD_LIBRARY_PATH={zluda}", *build()])
    assert not is_offered([*build(), OMNIVML, "run", "--zluda", zluda, "--"])
    later = ["sh", "-c", 'LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$0 exec "$@"', zluda]
    assert not is_offered([*build(), *later, *build()])


@pytest.mark.parametrize("kind", ["linked stub", "copied stub", "empty file", "older copy"])
def test_what_is_no_driver_gives_way(monkeypatch, tmp_path, kind):
    file = tmp_path / "lib/libcuda.so.1"
    file.parent.mkdir()
    if kind == "linked stub":
        file.symlink_to(library(tmp_path / "stubs/libcuda.so"))
    elif kind == "copied stub":
        library(file, "-nostdlib")
    elif kind == "empty file":
        file.touch()
    else:
        shutil.copy(QUERY_CUDA, file)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(file.parent))
    assert is_offered(build("h100"))
    assert capabilities(build("h100")) == [[9, 0]]


def test_a_tree_without_it_is_named(tmp_path):
    write(tmp_path / "tree", {"lib/libnvidia-ml.so.1": "", "bin/nvidia-smi": ""})
    shutil.copy(OMNIVML, tmp_path / "tree/bin")
    command = [tmp_path / "tree/bin/omnivml", *build("h100")[1:], "true"]
    with pytest.raises(AssertionError, match="gave 125:\n.*cuda-query/libcuda.so.1 is missing"):
        run(*command)


def test_it_is_not_taken_for_zluda(radeon):
    assert "ZLUDA" not in run(*build(), "nvidia-smi", "-L").stdout
    assert omnivml("run", "--zluda", QUERY_CUDA.parent, "--", "true").returncode == 125


def test_doctor_names_it_and_does_not_ask_it():
    report = json.loads(omnivml("doctor", "--cuda", "--json", wrapper=build("h100")).stdout)
    assert "query-only" in findings(report, "warning")
    assert report["zluda"] is None
    assert report["cuda"]["api"] != "CUDA"
    assert "query-only" not in findings(doctor([OMNIVML, "run", "--gpus", "h100"]), "warning")


def test_doctor_does_not_count_on_it_for_pytorch(machine, monkeypatch, tmp_path):
    add_jetson(machine)
    files = {"version.py": "cuda = '13.0'", "cuda/__init__.py": 'CDLL("libnvidia-ml.so.1")'}
    write(tmp_path / "site/torch", files)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    # A build is meant to count its GPUs. What it starts with another environment is not.
    assert "torch-count" not in findings(doctor(build()))
    outside = ["env", "-u", "OMNIVML_BUILD"]
    assert "torch-count" in findings(doctor([*build(), *outside]))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library(tmp_path / "driver/libcuda.so.1").parent))
    assert "torch-count" not in findings(doctor([*build(), *outside]))
