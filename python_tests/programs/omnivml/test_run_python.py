"""`omnivml run` and `env` bring the hook to a Python that has no wheel."""

import shutil
import sys

import pytest

from testbed import DIST
from testbed.machine import write
from testbed.run import run
from testbed.tool import OMNIVML, zluda_folder

RUN = [OMNIVML, "run", "--"]
HOOK = DIST / "python"
# The calls by which PyTorch counts. Where it finds no library, it asks CUDA.
TORCH = """
import ctypes

def count():
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return "left to CUDA"
    found = ctypes.c_int()
    assert nvml.nvmlInit() == nvml.nvmlDeviceGetCount_v2(ctypes.byref(found)) == 0
    return found.value
"""
SCRIPT = """
import pynvml, torch
pynvml.nvmlInit()
print(pynvml.nvmlDeviceGetCount(), torch.count())
"""


@pytest.fixture(autouse=True)
def site(_clean_environment, radeon, monkeypatch, tmp_path):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    write(tmp_path / "site-packages", {"torch/__init__.py": TORCH})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    return tmp_path / "site-packages"


def counts(*wrapper):
    result = run(*wrapper, sys.executable, "-c", SCRIPT)
    assert result.stderr == ""
    return result.stdout.strip()


def python_path(*wrapper):
    return run(*wrapper, "sh", "-c", 'printf %s "${PYTHONPATH-unset}"').stdout


def test_pytorch_is_spared_and_the_script_is_answered():
    assert counts("env", f"LD_LIBRARY_PATH={DIST}/lib") == "1 1"
    assert counts(*RUN) == "1 left to CUDA"
    assert counts(*RUN, *RUN) == "1 left to CUDA"
    assert counts("sh", "-c", 'eval "$("$0" env)"; "$@"', OMNIVML) == "1 left to CUDA"
    assert counts(OMNIVML, "run", "--gpus", "h100:2") == "2 left to CUDA"


def test_under_zluda_pytorch_counts(tmp_path):
    assert counts(OMNIVML, "run", "--zluda", zluda_folder(tmp_path / "zluda")) == "1 1"


def test_a_build_counts_its_gpus():
    build = [OMNIVML, "run", "--gpus", "h100:3", "--build", "--"]
    assert counts(*build) == counts(*RUN, *build) == counts(*build, *RUN) == "3 3"


def test_the_users_path_is_kept_and_ours_is_there_once(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", "/a::b")
    assert python_path(*RUN) == python_path(*RUN, *RUN) == f"{HOOK}:/a::b"
    other = shutil.copytree(DIST, tmp_path / "other", symlinks=True)
    assert python_path(*RUN, other / "bin/omnivml", "run") == f"{other}/python:/a::b"
    assert python_path(*RUN, OMNIVML, "run", "--build") == "/a::b"


def test_the_working_folder_is_not_added(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "")
    assert python_path(*RUN) == str(HOOK)
    monkeypatch.delenv("PYTHONPATH")
    assert python_path(*RUN) == str(HOOK)
    assert python_path(OMNIVML, "run", "--build") == "unset"


def test_the_users_sitecustomize_runs_once(site):
    write(site, {"sitecustomize.py": "print('mine')"})
    assert counts(*RUN) == counts(*RUN, *RUN) == "mine\n1 left to CUDA"


def test_uvs_links_into_an_unpacked_wheel(tmp_path):
    """`--link-mode symlink` leaves the wheel in uv's cache, laid out as in the archive."""
    package = shutil.copytree(DIST, tmp_path / "cache/omnivml", symlinks=True)
    scripts = tmp_path / "cache/omnivml-1.0.data/scripts"
    scripts.mkdir(parents=True)
    (tmp_path / "omnivml").symlink_to(shutil.move(package / "bin/omnivml", scripts))
    assert counts(tmp_path / "omnivml", "run") == "1 left to CUDA"
