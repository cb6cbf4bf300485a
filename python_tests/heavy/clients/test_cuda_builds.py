"""candle's build helpers ask nvidia-smi what to build for, then run NVIDIA's real compiler."""

import importlib.metadata
import os
from pathlib import Path

import pytest

from testbed.clients import output

pytestmark = pytest.mark.parametrize("helper", ["with-bindgen-cuda", "with-cudaforge"])


@pytest.fixture(autouse=True)
def _project(monkeypatch, tmp_path):
    files = importlib.metadata.files("nvidia-cuda-nvcc")
    nvcc = next(Path(file.locate()) for file in files if file.name == "nvcc")
    monkeypatch.setenv("PATH", str(nvcc.parent), prepend=os.pathsep)
    monkeypatch.setenv("CUDA_ROOT", str(nvcc.parents[1]))
    monkeypatch.setenv("OUT_DIR", str(tmp_path))
    (tmp_path / "src").mkdir()
    (tmp_path / "src/fill.cu").write_text("__global__ void fill(int *x) { x[threadIdx.x] = 1; }\n")


@pytest.fixture
def no_gpu(tmp_path):
    (tmp_path / "machine/sys").mkdir(parents=True)
    return tmp_path / "machine"


def target(machine, helper):
    output(machine, helper)
    words = Path("fill.ptx").read_text().split()
    return words[words.index(".target") + 1]


def test_on_a_radeon(helper):
    assert target("rx7900xtx", helper) == "sm_86"


def test_with_declared_gpus_the_first_is_built_for(helper, no_gpu, monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "rtx4090,a100")
    assert target(no_gpu, helper) == "sm_89"


def test_with_no_gpu_and_none_declared_nothing_is_built(helper, no_gpu):
    with pytest.raises(AssertionError, match="compute_cap|ComputeCap"):
        output(no_gpu, helper)
    assert not Path("fill.ptx").exists()
