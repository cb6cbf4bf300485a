"""Agreeing with the ZLUDA release that the process has, on stand-in folders."""

import os

import pynvml as n
import pytest

from testbed import LIBRARY
from testbed.run import python, run

SHOW = """
n.nvmlInit()
gpu = n.nvmlDeviceGetHandleByIndex(0)
print(n.nvmlDeviceGetName(gpu), n.nvmlSystemGetCudaDriverVersion(), n.nvmlSystemGetDriverVersion())
"""


def stand_in(folder, hip, export="cuInit", siblings=(), name="libnvcuda.so"):
    """A libcuda that needs HIP, and that says so if it is ever loaded."""
    folder.mkdir()
    source = folder / "cuda.c"
    source.write_text(
        f"#include <stdio.h>\nint {export}(void) {{ return 0; }}\n"
        '__attribute__((constructor)) static void loaded(void) { fputs("loaded ", stderr); }'
    )
    run("cc", "-shared", "-xc", "/dev/null", f"-Wl,-soname,{hip}", "-o", folder / hip)
    needs = ["-Wl,--no-as-needed", folder / hip, f"-Wl,-rpath,{folder}"]
    run("cc", "-shared", "-fPIC", source, *needs, "-o", folder / name)
    (folder / "libcuda.so.1").symlink_to(name)
    for sibling in siblings:
        (folder / sibling).touch()
    return folder


@pytest.mark.parametrize(
    "hip, export, siblings, versions",
    [
        ("libamdhip64.so.5", "zluda_get_hip_object", [], "12020 535.54.03"),
        ("libamdhip64.so.6", "zluda_get_hip_object", [], "12020 535.54.03"),
        ("libamdhip64.so.6", "cuInit", [], "12040 550.54.14"),
        ("libamdhip64.so.6", "cuCheckpointProcessLock", ["zluda_ld"], "12080 570.26"),
        ("libamdhip64.so.6", "cuInit", ["zluda_ld", "libcudnn.so.8"], "13000 580.65.06"),
        ("libamdhip64.so", "cuCheckpointProcessLock", ["zluda_precompile"], "13000 580.65.06"),
    ],
)
def test_each_release_without_loading_it(
    radeon, tmp_path, monkeypatch, hip, export, siblings, versions
):
    folder = stand_in(tmp_path / "zluda", hip, export, siblings)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{LIBRARY.parent}:{folder}")
    result = python(SHOW)
    assert (result.stdout, result.stderr) == (f"AMD Radeon RX 7900 XTX [ZLUDA] {versions}\n", "")


def test_zluda_beside_our_link_or_already_loaded(radeon, tmp_path):
    folder = stand_in(tmp_path / "zluda", "libamdhip64.so.6")
    (folder / LIBRARY.name).symlink_to(LIBRARY)
    for name, fork in [(LIBRARY.name, False), ("libcuda.so.1", False), ("libcuda.so.1", True)]:
        in_child = "n.nvmlInit(); n.nvmlShutdown()\nif os.fork(): os._exit(os.wait()[1])\n"
        script = f"import ctypes, os\n{in_child * fork}ctypes.CDLL('{folder / name}')\n{SHOW}"
        assert python(script).stdout == "AMD Radeon RX 7900 XTX [ZLUDA] 12040 550.54.14\n"


def test_zluda_that_a_forked_child_loads_between_its_own_inits(radeon, tmp_path):
    folder = stand_in(tmp_path / "zluda", "libamdhip64.so.6")
    cycle = f"{SHOW}n.nvmlShutdown()\n"
    script = f"import ctypes, os\nif os.fork(): os._exit(os.wait()[1])\n{cycle * 2}"
    lines = python(f"{script}ctypes.CDLL('{folder}/libcuda.so.1')\n{cycle}").stdout.splitlines()
    assert ["[ZLUDA]" in line for line in lines] == [False, False, True]


def test_a_cuda_that_comes_first_and_is_not_zluda(radeon, tmp_path, gpus, monkeypatch):
    other = stand_in(tmp_path / "other", "libother.so", name="libcuda.so.580.1")
    zluda = stand_in(tmp_path / "zluda", "libamdhip64.so.6")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{other}:{zluda}")
    assert n.nvmlDeviceGetName(gpus()[0]) == "AMD Radeon RX 7900 XTX"
    monkeypatch.setenv("LD_AUDIT", f"{zluda}/zluda_ld")
    monkeypatch.setenv("OMNIVML_NAME", "x" * 63)
    assert n.nvmlDeviceGetName(gpus()[0]) == "x" * 55 + " [ZLUDA]"


def test_a_garbled_library_is_zluda_of_no_known_release(radeon, tmp_path, gpus, monkeypatch):
    (tmp_path / "libnvcuda.so").write_bytes(b"\x7fELF\x02\x01\x01" + b"\xff" * 200)
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}{os.pathsep}")
    assert n.nvmlDeviceGetName(gpus()[0]).endswith(" [ZLUDA]")
    assert n.nvmlSystemGetCudaDriverVersion() == 13000


@pytest.mark.parametrize(
    "variables, capability, architecture",
    [
        ({}, (8, 6), n.NVML_DEVICE_ARCH_AMPERE),
        ({"ZLUDA_CC": "8.9.1"}, (8, 9), n.NVML_DEVICE_ARCH_ADA),
        ({"ZLUDA_SM": "9"}, (9, 0), n.NVML_DEVICE_ARCH_HOPPER),
        ({"ZLUDA_CC": "86"}, (86, 0), n.NVML_DEVICE_ARCH_UNKNOWN),
        ({"ZLUDA_CC": " 7.5", "ZLUDA_SM": "9"}, (8, 6), n.NVML_DEVICE_ARCH_AMPERE),
        ({"ZLUDA_CC": "9", "OMNIVML_COMPUTE_CAP": "75"}, (7, 5), n.NVML_DEVICE_ARCH_TURING),
    ],
)
def test_capability(radeon, gpus, monkeypatch, variables, capability, architecture):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    (gpu,) = gpus()
    assert n.nvmlDeviceGetCudaComputeCapability(gpu) == capability
    assert n.nvmlDeviceGetArchitecture(gpu) == architecture
