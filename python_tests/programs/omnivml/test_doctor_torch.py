"""What `omnivml doctor` says of a PyTorch that has no hook of ours beside it."""

import pytest

from testbed import LIBRARY
from testbed.machine import write
from testbed.run import shared_object
from testbed.tool import OMNIVML, doctor, findings, zluda_folder

CUDA_BUILD = "__all__ = ['cuda', 'hip']\ncuda: Optional[str] = '13.0'\nhip: Optional[str] = None"
CPU_BUILD = "__all__ = ['cuda', 'hip']\ncuda: Optional[str] = None\nhip: Optional[str] = None"
ASKS_NVML = 'library = CDLL("libnvidia-ml.so.1")'


@pytest.fixture
def install(tmp_path, monkeypatch):
    def torch(version=CUDA_BUILD, source=ASKS_NVML):
        write(tmp_path / "site/torch", {"version.py": version, "cuda/__init__.py": source})
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    return torch


def severity(*variables):
    report = doctor(["env", *variables])
    found = [level for level in ("problem", "warning") if "torch-count" in findings(report, level)]
    return found[0] if found else None


def test_with_no_cuda_it_is_a_problem_where_omnivml_is_on(radeon, install):
    install()
    assert severity() == "problem"
    assert severity("OMNIVML_GPUS=h100") == "problem"
    assert severity("LD_LIBRARY_PATH=") is None


def test_the_remedy_works(radeon, install):
    install()
    assert "omnivml run" in findings(doctor())["torch-count"]
    assert severity(OMNIVML, "run") is None
    unhooked = doctor([OMNIVML, "run", "env", "OMNIVML_HOOK=off"])
    assert "Unset OMNIVML_HOOK" in findings(unhooked)["torch-count"]


def test_a_libcuda_helps_only_if_it_can_use_the_gpus(radeon, install, tmp_path):
    install()
    shared_object(tmp_path / "libcuda.so.1", "")
    assert severity(f"LD_LIBRARY_PATH={LIBRARY.parent}:{tmp_path}") == "problem"
    assert severity(f"LD_LIBRARY_PATH={LIBRARY.parent}:{zluda_folder(tmp_path / 'zluda')}") is None


@pytest.mark.parametrize("mask", ["", "-1"])
def test_a_mask_that_leaves_no_gpu(radeon, install, mask):
    install()
    assert severity(f"CUDA_VISIBLE_DEVICES={mask}") is None


def test_builds_that_do_not_count_through_nvml(radeon, install):
    install(version=CPU_BUILD)
    assert severity() is None
    install(source="count = torch._C._cuda_getDeviceCount()")
    assert severity() is None


def test_no_gpu_to_count(machine, install):
    install()
    assert severity() is None
