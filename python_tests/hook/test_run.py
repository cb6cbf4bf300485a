"""The copy of the hook that `omnivml run` and `env` bring to a Python without the wheel."""

import os

import pytest

from testbed.hook import NONE
from testbed.machine import write
from testbed.nvidia import build as build_nvidia
from testbed.run import shared_object

THREE = "import unlisted, torch, sysfs; print(unlisted.ask(), torch.direct(), sysfs.ask())"


@pytest.fixture(autouse=True)
def _packages(plain):
    plain.install("unlisted", "torch", "sysfs")


def under_run(plain, *folders):
    path = os.pathsep.join(map(str, [plain.tree / "python", *folders]))
    return [*plain.under_run(), f"PYTHONPATH={path}"]


def test_everyone_is_answered_but_those_whom_it_would_harm(plain, radeon, zluda):
    assert plain.words(THREE, under=plain.under_run()) == ["1", NONE, NONE]
    assert plain.words(THREE, under=plain.under_run(), OMNIVML_HOOK="off") == ["1"] * 3
    with_zluda = [*plain.under_run(), f"LD_LIBRARY_PATH={plain.tree}/lib:{zluda}"]
    assert plain.words(THREE, under=with_zluda) == ["1", "1", NONE]


def test_pytorch_keeps_its_count_on_nvidias_driver(plain, machine, tmp_path):
    """Sent to CUDA for its count, it could no longer fork."""
    driver = shared_object(tmp_path / "driver/libcuda.so.1", "").parent
    build_nvidia(driver)
    machine.add_card("nvidia", "0000:01:00.0", 0x10DE, 0x2684)
    write(machine.root, {"dev/nvidiactl": "", "sys/module/nvidia/version": "580.65.06"})
    machine.add_radeon("0000:63:00.0")
    under = [*plain.under_run(), f"LD_LIBRARY_PATH={plain.tree}/lib:{driver}"]
    # The stand-in has two GPUs.
    assert plain.words(THREE, under=under) == ["2", "2", "2"]
    assert plain.words(THREE, under=under, OMNIVML_DEVICES="all") == ["3", NONE, NONE]


def test_without_the_library_on_the_search_path_it_does_nothing(plain, radeon, nvidia):
    assert plain.words(THREE, PYTHONPATH=plain.tree / "python") == [NONE] * 3
    assert plain.words(THREE, PYTHONPATH=plain.tree / "python", LD_LIBRARY_PATH=nvidia) == ["5"] * 3


@pytest.mark.parametrize("file", ["sitecustomize.py", "sitecustomize/__init__.py"])
def test_the_users_own_sitecustomize_runs_once_and_is_the_one_imported(plain, tmp_path, file):
    write(tmp_path / "mine", {file: "import sys; print(__name__); sys.path.append('added')"})
    script = "import sys, sitecustomize; print(sitecustomize.__file__, sys.path[2], sys.path[-1])"
    printed = plain.words(script, under=under_run(plain, tmp_path / "mine"))
    assert printed == ["sitecustomize", f"{tmp_path}/mine/{file}", f"{tmp_path}/mine", "added"]


def test_an_error_in_the_users_own_is_reported_as_ever(plain, radeon, tmp_path):
    write(tmp_path / "mine", {"sitecustomize.py": "import no_such_module"})
    with_us = plain.start("-c", "pass", under=under_run(plain, tmp_path / "mine"))
    without = plain.start("-c", "pass", PYTHONPATH=tmp_path / "mine")
    assert with_us.stderr == without.stderr and "no_such_module" in without.stderr


def test_with_none_of_the_users_own_python_is_silent(plain):
    # Debian's Python has one in its standard library, which this finder hides.
    hide = (
        "import sys; F = sys.meta_path[-1]; find = F.find_spec; F.find_spec = lambda name, *rest, "
    )
    hide += "find=find: (spec := find(name, *rest)) and (spec if name != 'sitecustomize' "
    hide += "or 'omnivml' in spec.origin else None)"
    write(plain.site, {"hide.pth": hide})
    script = "import sys; print('sitecustomize' in sys.modules, '_omnivml_hook' in sys.modules)"
    assert plain.words(script, under=plain.under_run()) == ["False", "True"]
