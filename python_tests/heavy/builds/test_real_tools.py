"""Real build tools under `--build`, each judged by what it made. `make builds` installs them."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from testbed import REPO
from testbed.builds import BUILDS, QUERY_CUDA, STUB, TOOLKIT, build, require_no_driver
from testbed.machine import write
from testbed.run import run, shared_object
from testbed.tool import OMNIVML

TORCH_PYTHON = REPO / "target/pytorch/venv/bin/python"
OFFLINE = ["unshare", "-Urn"]

KERNEL = "__global__ void fill(int *x) { x[threadIdx.x] = 1; }\n"
RUNTIME_PROGRAM = """
#include <stdio.h>
int main() {
    int count, *memory = 0;
    puts(cudaGetErrorName(cudaGetDeviceCount(&count)));
    puts(cudaGetErrorName(cudaMalloc(&memory, 4)));
    fill<<<1, 1>>>(memory);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
"""
DRIVER_LIBRARY = """
#include <cuda.h>
#include <stdio.h>
void work(void) {
    CUcontext context;
    const char *name;
    cuGetErrorName(cuInit(0), &name);
    puts(name);
    cuGetErrorName(cuCtxCreate(&context, 0, 0, 0), &name);
    puts(name);
    cuGetErrorName(cuLaunchKernel(0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0), &name);
    puts(name);
}
"""


@pytest.fixture(autouse=True)
def _project(build_machine, monkeypatch, tmp_path):
    require_no_driver()
    folders = [TOOLKIT / "bin", BUILDS / "venv/bin", REPO / "target/clients/cargo/debug"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_HOME", str(TOOLKIT))
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path, {"src/fill.cu": KERNEL})


def under_build(gpus, *command):
    return run(*OFFLINE, *build(gpus), *command, timeout=600)


def targets(file, kind="elf"):
    """The GPUs for which a file has machine code, or with `ptx` portable code."""
    listing = run("cuobjdump", f"--list-{kind}", file).stdout
    return sorted({int(number) for number in re.findall(r"\.sm_(\d+)", listing)})


@pytest.mark.parametrize(
    "gpus, expected", [("h100", [90]), ("rtx5090,8.7,b200:2", [87, 100, 120]), (None, [86])]
)
def test_nvcc_native(radeon, gpus, expected):
    result = under_build(gpus, "nvcc", "-arch=native", "-c", "src/fill.cu")
    assert (targets("fill.o"), result.stderr) == (expected, "")


def test_without_build_nvcc_takes_its_default():
    run(*OFFLINE, OMNIVML, "run", "--gpus", "h100", "nvcc", "-arch=native", "-c", "src/fill.cu")
    assert targets("fill.o") == [75]


def test_all_is_what_nvcc_calls_all_major():
    under_build("all", "nvcc", "-arch=native", "-c", "src/fill.cu")
    run(*OFFLINE, "nvcc", "-arch=all-major", "-c", "src/fill.cu", "-o", "theirs.o")
    assert targets("fill.o") == targets("theirs.o") == [75, 80, 90, 100, 110, 120]


def test_nvcc_takes_the_options_for_nccl_and_cupy():
    cupy = (
        "$(printf %s \"--generate-code=$CUPY_NVCC_GENERATE_CODE\" | sed 's/;/ --generate-code=/g')"
    )
    for options in ("$NVCC_GENCODE", cupy):
        under_build("b200,a100", "sh", "-c", f"nvcc {options} -c src/fill.cu")
        assert (targets("fill.o"), targets("fill.o", "ptx")) == ([80, 100], [100])
        os.remove("fill.o")


@pytest.mark.parametrize("options", [["-DCMAKE_CUDA_ARCHITECTURES=native"], []])
def test_cmake(options):
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(fill CUDA)\nadd_library(fill src/fill.cu)\n"
        'file(WRITE native "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")\n'
    )
    under_build("b200:2,rtx4090", "cmake", "-G", "Ninja", "-B", "out", *options)
    assert Path("native").read_text() == "100-real;89-real"
    under_build("b200,rtx4090", "cmake", "--build", "out")
    assert targets("out/libfill.a") == [89, 100]


def test_ggml_for_blackwell_by_the_manuals_recipe(monkeypatch):
    manual = (REPO / "docs/gpu-less-builds.md").read_text()
    (recipe,) = re.findall(r'eval "\$\(omnivml env .*\n.*cmake --build out', manual)
    recipe = re.sub(r"--gpus \S+", "--gpus rtx5090", recipe)
    # As llama.cpp takes it in, but with no code for the CPU, whose checks take long.
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(llama C CXX)\n"
        f"set(GGML_CUDA ON)\nset(GGML_CPU OFF)\nadd_subdirectory({BUILDS}/ggml ggml)\n"
    )
    monkeypatch.setenv("PATH", str(OMNIVML.parent), prepend=os.pathsep)
    monkeypatch.setenv("CMAKE_GENERATOR", "Ninja")
    # Of the two files whose instructions need 120a, this is the quicker, and more so unoptimised.
    monkeypatch.setenv("CUDAFLAGS", "--Ofast-compile=max")
    file = "ggml/src/ggml-cuda/CMakeFiles/ggml-cuda.dir/template-instances/mmq-instance-mxfp4.cu.o"
    run(*OFFLINE, "sh", "-ec", f"{recipe} --target {file}", timeout=1800)
    assert re.findall(r"\.(sm_\w+)", run("cuobjdump", "--list-elf", f"out/{file}").stdout) == [
        "sm_120a"
    ]


def test_a_pytorch_extension():
    Path("setup.py").write_text(
        "from setuptools import setup\n"
        "from torch.utils.cpp_extension import BuildExtension, CUDAExtension\n"
        "setup(name='fill', packages=[], ext_modules=[CUDAExtension('fill', ['src/fill.cu'])],\n"
        "      cmdclass={'build_ext': BuildExtension})\n"
    )
    under_build("rtx5090,a100:2,b200", TORCH_PYTHON, "setup.py", "build_ext", "--inplace")
    (extension,) = Path().glob("fill.*.so")
    assert (targets(extension), targets(extension, "ptx")) == ([80, 100, 120], [120])


def test_pytorch_finds_no_device_and_does_not_warn():
    script = (
        "import torch\n"
        "print(torch.cuda.is_available(), torch.ones(2).sum().item())\n"
        "try: torch.ones(1).cuda()\n"
        "except RuntimeError as error: print(error)\n"
    )
    result = under_build("h100", TORCH_PYTHON, "-c", script)
    assert (result.stdout, result.stderr) == ("False 2.0\nNo CUDA GPUs are available\n", "")


def test_nvidias_python_bindings():
    script = (
        "from cuda.bindings import driver as d\n"
        "d.cuInit(0)\n"
        "major = d.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR\n"
        "print(d.cuDeviceGetCount()[1], d.cuDeviceGetAttribute(major, 0)[1], d.cuMemAlloc(4)[0].name)"
    )
    result = under_build("h100:2", TORCH_PYTHON, "-c", script)
    assert result.stdout == "2 9 CUDA_ERROR_NOT_SUPPORTED\n"


@pytest.mark.parametrize("helper", ["with-bindgen-cuda", "with-cudaforge"])
def test_candles_helpers(helper, monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_ROOT", str(TOOLKIT))
    monkeypatch.setenv("OUT_DIR", str(tmp_path))
    # With nvidia-smi turned off, only the variable can tell them.
    under_build("rtx4090,h100", "env", "OMNIVML_BACKENDS=none", helper)
    assert re.findall(r"\.target (\w+)", Path("fill.ptx").read_text()) == ["sm_89"]


@pytest.mark.parametrize("tool", [BUILDS / "conda/bin/conda", "micromamba"])
def test_conda_chooses_the_build_for_the_cuda_version(tool, monkeypatch, tmp_path):
    packages = {}
    for number, needs in enumerate([[], ["__cuda >=12"], ["__cuda >=13"], ["__cuda >=14"]]):
        package = {"name": "fill", "version": "1", "build": f"b{number}", "build_number": number}
        packages[f"fill-1-b{number}.tar.bz2"] = package | {"depends": needs, "subdir": "noarch"}
    write(tmp_path, {"channel/noarch/repodata.json": json.dumps({"packages": packages})})
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(tmp_path / "mamba"))
    channel = ["--override-channels", "--channel", (tmp_path / "channel").as_uri()]
    solve = [tool, "create", "--dry-run", "--json", "--prefix", tmp_path / "env", *channel, "fill"]

    def chosen(*wrapper):
        (package,) = json.loads(run(*OFFLINE, *wrapper, *solve).stdout)["actions"]["LINK"]
        return package["build_string"]

    assert chosen() == "b0"
    assert chosen(*build("h100")) == "b2"
    assert chosen("env", "OMNIVML_CUDA_VERSION=12.8", *build("h100")) == "b1"


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_the_runtime_gets_an_error_or_the_machines_driver(runtime, monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(TOOLKIT / "lib"))
    Path("main.cu").write_text(KERNEL + RUNTIME_PROGRAM)
    under_build("h100", "nvcc", "-arch=native", f"--cudart={runtime}", "main.cu")
    assert under_build("h100", "./a.out").stdout.split() == ["cudaErrorNoDevice"] * 3

    # Later, with the folder that the build saved, on a machine that has a driver.
    source = Path(__file__).with_name("logging_driver.c").read_text()
    driver = shared_object(tmp_path / "driver/libcuda.so.1", source, "-Wl,-soname,libcuda.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver.parent), prepend=os.pathsep)
    without_us = run("./a.out").stdout
    assert "\ncuGetExportTable " in without_us
    assert without_us.split()[-3:] == ["cudaErrorSystemNotReady"] * 3
    monkeypatch.setenv("LD_LIBRARY_PATH", str(QUERY_CUDA.parent), prepend=os.pathsep)
    assert run("./a.out").stdout == without_us


@pytest.mark.parametrize("folder", ["stubs", "lib"])
def test_linking_against_the_stub_as_dockerfiles_do(folder, monkeypatch, tmp_path):
    stubs = tmp_path / folder
    stubs.mkdir()
    shutil.copy(STUB, stubs)
    (stubs / "libcuda.so.1").symlink_to("libcuda.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{stubs}:{tmp_path}")
    write(tmp_path, {"work.c": DRIVER_LIBRARY, "main.c": "void work(void); int main() { work(); }"})
    flags = ["-shared", "-fPIC", "-Wl,-z,now,-z,defs", f"-I{TOOLKIT}/include", f"-L{stubs}"]
    under_build("h100", "cc", *flags, "work.c", "-lcuda", "-o", "libwork.so")
    # The linker looks for libwork's need of CUDA on the search path, where ours is first.
    under_build("h100", "cc", "main.c", "-L.", "-lwork")
    assert "cuda-query" not in run("readelf", "--dynamic", "libwork.so", "a.out").stdout
    refused = ["CUDA_ERROR_NOT_SUPPORTED"] * 2
    assert under_build("h100", "./a.out").stdout.split() == ["CUDA_SUCCESS", *refused]
