"""`omnivml enable` and `disable`, and what `doctor` says of a Python environment."""

import json
import os
import shutil

import pytest

from testbed import hook
from testbed.machine import write
from testbed.run import run_unchecked
from testbed.tool import OMNIVML, findings, omnivml

ROCM_TORCH = {"torch/version.py": "hip = '6.4.43482'"}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return hook.lay_out_tree(tmp_path_factory.mktemp("wheel") / "omnivml")


@pytest.fixture
def plain(machine, radeon, tree, tmp_path, monkeypatch):
    """An environment without the wheel."""
    write(machine.root, {"dev/kfd": b""})
    monkeypatch.chdir(tmp_path)
    return hook.Environment(tmp_path / "an environment", machine, tree)


@pytest.fixture
def python(plain):
    plain.add_wheel()
    shutil.copy(OMNIVML, plain.root / "bin")
    return plain


def start(environment, *command, **variables):
    """Run a command on the machine, in the activated environment."""
    become = "import os, sys; os.execvp(sys.argv[1], sys.argv[1:])"
    return environment.start("-S", "-c", become, *command, **variables)


def examine(environment, *wrapper, program="omnivml", **variables):
    return json.loads(start(environment, *wrapper, program, "doctor", "--json", **variables).stdout)


def packages(report):
    return {it["name"]: (it["answered"], it["command"]) for it in report["python"]["packages"]}


def ids(report):
    return [finding["id"] for finding in report["findings"]]


def test_beside_rocms_pytorch_there_is_one_answer(python):
    python.install("watch", "chooser", "torch")
    write(python.site, ROCM_TORCH)
    report = examine(python)
    assert packages(report) == {
        "chooser": (False, "omnivml enable chooser"),
        "torch": (False, None),
        "watch": (True, "omnivml disable watch"),
    }
    assert (report["python"]["hook"], report["python"]["answers"]) == (True, "monitors")
    assert report["findings"] == []
    lines = [
        " ".join(line.split()) for line in start(python, "omnivml", "doctor").stdout.splitlines()
    ]
    (line,) = [line for line in lines if line.startswith("chooser ")]
    assert line.startswith("chooser not answered, as ") and line.endswith("omnivml enable chooser")
    assert lines[-1] == "No problems found."


@pytest.mark.parametrize("name, at_first", [("chooser", False), ("watch", True)])
def test_doctors_command_turns_a_package_round_and_back(python, name, at_first):
    python.install(name)
    for expected in (at_first, not at_first, at_first):
        is_answered, command = packages(examine(python))[name]
        got = python.words(f"import {name}; print({name}.ask())")
        assert (is_answered, got) == (expected, ["1" if expected else hook.NONE])
        assert start(python, "sh", "-c", command).returncode == 0


def test_enable_shows_what_is_on(python):
    python.install("chooser")
    assert start(python, "omnivml", "enable").stdout.endswith(": nothing\n")
    start(python, "omnivml", "enable", "chooser", "nvidia-smi")
    assert start(python, "omnivml", "enable").stdout.endswith(": chooser, nvidia-smi\n")
    assert start(python, "nvidia-smi", "-L").stdout.startswith("GPU 0: AMD")
    start(python, "omnivml", "disable", "all", "nvidia-smi")
    assert start(python, "omnivml", "enable").stdout.endswith(": nothing\n")


def test_a_wrong_or_missing_name(python):
    result = start(python, "omnivml", "enable", "no'such")
    assert result.returncode == 1 and "no'such" in result.stderr
    assert start(python, "omnivml", "disable").returncode == 2


def test_called_by_its_path_it_acts_on_its_own_environment(python):
    result = run_unchecked(
        "env", f"PATH={os.defpath}", python.root / "bin/omnivml", "enable", "all"
    )
    assert result.stdout == f"Enabled in {python.root}: all\n"


def test_the_working_folders_files_are_not_imported(python, tmp_path):
    write(tmp_path, {name: "raise SystemExit('imported')" for name in ("omnivml.py", "json.py")})
    assert start(python, "omnivml", "enable").returncode == 0
    assert examine(python)["python"]["hook"]


def test_without_the_wheel_or_python_enable_says_so(plain):
    result = start(plain, OMNIVML, "enable", "all")
    assert result.returncode == 1 and f"{plain.python}3 lacks the omnivml package" in result.stderr
    assert omnivml("enable", wrapper=["env", "PATH=/nowhere"]).returncode == 127


def test_without_the_wheel_the_command_is_run(plain):
    plain.install("gpustat")
    report = examine(plain, program=OMNIVML)
    assert packages(report) == {"gpustat": (False, "omnivml run -- COMMAND")}
    assert (report["python"]["hook"], ids(report)) == (False, ["off"])
    report = examine(plain, OMNIVML, "run")
    assert (packages(report), ids(report)) == ({"gpustat": (True, None)}, [])


def test_under_zluda_only_other_programs_get_its_nvml(python, tmp_path):
    report = examine(python, LD_LIBRARY_PATH=hook.zluda(tmp_path / "zluda"), ZLUDA_CC="8.6")
    assert (report["python"]["answers"], findings(report)) == ("everyone", {})
    assert "other than Python" in findings(report, "warning")["zluda-nvml"]


def test_a_hook_that_is_turned_off(python):
    assert "Unset" in findings(examine(python, OMNIVML_HOOK="off"), "warning")["hook-aside"]


def test_an_enabled_vllm_beside_rocms_pytorch(python):
    python.install("vllm")
    write(python.site, ROCM_TORCH)
    assert ids(examine(python)) == []
    start(python, "omnivml", "enable", "vllm")
    assert "`omnivml disable vllm`" in findings(examine(python))["native-build"]


def test_another_vendors_pynvml_is_named(python):
    """hip-python-interop's is a package, which Python prefers to NVIDIA's module."""
    assert examine(python)["python"]["pynvml"]["path"] == f"{python.site}/pynvml.py"
    write(python.site, {"pynvml/__init__.py": "from rocm.bindings import amdsmi"})
    assert f"{python.site}/pynvml/__init__.py" in findings(examine(python))["pynvml"]
    result = start(python, "omnivml", "doctor")
    assert result.returncode == 1 and "No problems" not in result.stdout
