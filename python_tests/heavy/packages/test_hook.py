"""The real wheel's hook, on recorded machines and with real tools. python_tests/hook has the rule."""

import os
import shutil

import pytest
from installed import HOST, MACHINE, MEMORY, PYNVML_JOB, Environment, package

from testbed import wddm
from testbed.hook import ASKS, NONE
from testbed.machine import write
from testbed.recorded import MACHINES, in_machine
from testbed.run import run


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    wheel = package(f"*_{HOST}.whl")
    made = Environment.create(tmp_path_factory.mktemp("hook"), wheel, "cffi")
    write(made.site, {"unlisted.py": ASKS, "torch/__init__.py": ASKS})
    return made


@pytest.fixture
def on(environment):
    """The words that the user's own script prints on a machine."""

    def words(machine, script, *variables):
        within = [*in_machine(machine, "--host-proc"), "env", *variables]
        result = run(*within, environment.python, "-c", ASKS + script)
        assert result.stderr == ""
        return result.stdout.split()

    return words


@pytest.mark.parametrize("machine", MACHINES)
def test_no_gpu_that_the_library_finds_is_missed(on, machine):
    script = "import torch, unlisted; print(ask(), torch.direct(), unlisted.ask())"
    count = on(machine, script, "OMNIVML_HOOK=on")[0]
    assert int(count) > 0
    assert on(machine, script) == [count, NONE, NONE]


@pytest.mark.parametrize(
    "adapters, monitored",
    # ROCm in WSL2 does not take the Ryzen's GPU beside the card.
    [(wddm.radeons(), "1"), (wddm.intel_pair(), "2"), ([wddm.basic_render_driver()], NONE)],
    ids=["amd", "intel", "no gpu"],
)
def test_on_wsl_without_nvidias_library(on, tmp_path, adapters, monitored):
    write(tmp_path / "wsl", {"sys/class/drm/version": "drm 1.1.0", "dev/dxg": b""})
    scene, dxg = wddm.Scene(tmp_path / "scene", adapters), wddm.build_dxg(tmp_path)
    script = "import torch; print(ask(), torch.direct())"
    printed = on(tmp_path / "wsl", script, f"LD_PRELOAD={dxg}", f"WDDM_SCENE={scene.path}")
    assert printed == [monitored, NONE]


def test_cffi(on):
    script = """
import cffi, unlisted
ffi = cffi.FFI()
ffi.cdef("int nvmlInit_v2(void);")
for caller in (unlisted.call, call, unlisted.call):
    try:
        print(caller(ffi.dlopen, "libnvidia-ml.so.1").nvmlInit_v2())
    except OSError:
        print("none")
"""
    assert on(MACHINE, script) == ["none", "0", "none"]


@pytest.mark.parametrize("first", ["", "import omnivml; assert omnivml.activate()"])
def test_a_program_frozen_with_pyinstaller(tmp_path, first):
    environment = Environment.create(tmp_path / "env", package(f"*_{HOST}.whl"), "pyinstaller")
    write(environment.site, {"torch/__init__.py": ASKS, "torch/version.py": ""})
    write(tmp_path, {"app.py": f"{first}\n{PYNVML_JOB}import torch; print(torch.direct())"})
    # The hook that PyInstaller has for the real PyTorch would fail on this one.
    write(tmp_path, {"hooks/hook-torch.py": ""})
    freeze = [environment.python, "-m", "PyInstaller", "--additional-hooks-dir=hooks", "app.py"]
    run(*freeze, timeout=1200)
    shutil.rmtree(environment.root)
    printed = run(*in_machine(MACHINE, "--host-proc"), tmp_path / "dist/app/app").stdout
    assert printed.split() == [str(MEMORY), NONE]


@pytest.mark.parametrize("version", ["2.7", "3.6", "3.9", "3.14"])
def test_omnivml_run_harms_no_python_and_spares_pytorch_where_it_can(
    environment, tmp_path, version
):
    channel = ["--override-channels", "--channel", "conda-forge"]
    create = [os.environ.get("MICROMAMBA", "micromamba"), "create", "--yes", "--quiet", *channel]
    run(*create, "--prefix", tmp_path / "python", f"python={version}", timeout=1200)
    probe = "import ctypes\ntry:\n ctypes.CDLL('libnvidia-ml.so.1'); print('found')\n"
    write(tmp_path / "mine", {"torch.py": probe + "except OSError:\n print('none')"})
    under = [*in_machine(MACHINE, "--host-proc"), "env", f"PYTHONPATH={tmp_path}/mine"]
    command = [*under, environment.root / "bin/omnivml", "run", tmp_path / "python/bin/python"]
    answer = "found\n" if version in ("2.7", "3.6") else "none\n"

    result = run(*command, "-c", "import torch")
    assert (result.stdout, result.stderr) == (answer, "")
    write(tmp_path / "mine", {"sitecustomize.py": "word = 'mine'"})
    result = run(*command, "-c", "import sys, torch; print(sys.modules['sitecustomize'].word)")
    assert (result.stdout, result.stderr) == (answer + "mine\n", "")
