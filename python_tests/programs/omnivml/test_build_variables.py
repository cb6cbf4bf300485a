"""What `--build` sets, and what `--gpus all` declares. The syntax is that of each tool's source."""

import os
import shlex
import subprocess
import sys

import pytest

from testbed.builds import build, environment
from testbed.machine import write
from testbed.processes import IGNORING_SIGCHLD, wait_for_pid, wait_until_ended
from testbed.run import run
from testbed.tool import OMNIVML, doctor, findings, omnivml, zluda_folder

pytestmark = pytest.mark.usefixtures("build_machine")

MIXED = "rtx5090,a100:2,8.7,b200,rtx4090,a100"
FOR_MIXED = {
    "TORCH_CUDA_ARCH_LIST": "8.0;8.7;8.9;10.0;12.0+PTX",
    "FORCE_CUDA": "1",
    "CUDAARCHS": "80;87;89;100;120",
    "CUDA_COMPUTE_CAP": "120",
    "CONDA_OVERRIDE_CUDA": "13.0",
    "CONDA_OVERRIDE_CUDA_ARCH": "8.0",
    "TF_CUDA_COMPUTE_CAPABILITIES": "sm_80,sm_87,sm_89,sm_100,compute_120",
    "FLASH_ATTN_CUDA_ARCHS": "80;100;120",
    "FLASHINFER_CUDA_ARCH_LIST": "8.0 8.7 8.9 10.0a 12.0a",
    "NVTE_CUDA_ARCHS": "80;87;89;100;120",
    "TCNN_CUDA_ARCHITECTURES": "80;87;89;100;120",
}


def test_each_tool_gets_each_capability_once_and_in_order():
    assert environment(build(MIXED)).items() >= FOR_MIXED.items()


def test_the_tools_that_take_nvccs_own_options():
    variables = environment(build("h100,t4"))
    codes = ["75,code=sm_75", "90,code=sm_90", "90,code=compute_90"]
    assert variables["CUPY_NVCC_GENERATE_CODE"].split(";") == [f"arch=compute_{it}" for it in codes]
    assert variables["NVCC_GENCODE"].split() == [f"-gencode=arch=compute_{it}" for it in codes]


def test_without_build_there_is_nothing_of_it():
    variables = environment([OMNIVML, "run", "--gpus", "h100", "--"])
    assert not variables.keys() & FOR_MIXED.keys()
    assert "cuda-query" not in variables["LD_LIBRARY_PATH"]


@pytest.mark.parametrize("value", ["mine", ""])
def test_the_users_values_stay(monkeypatch, value):
    monkeypatch.setenv("CONDA_OVERRIDE_CUDA", value)
    monkeypatch.setenv("CUDAARCHS", value)
    variables = environment(build("h100"))
    assert (variables["CONDA_OVERRIDE_CUDA"], variables["CUDAARCHS"]) == (value, value)
    assert variables["CUDA_COMPUTE_CAP"] == "90"
    assert "CUDAARCHS" not in omnivml("env", "--gpus", "h100", "--build").stdout


def test_settings_count_as_they_do_for_nvidia_smi(monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "a100")
    monkeypatch.setenv("OMNIVML_CUDA_VERSION", "12.4")
    monkeypatch.setenv("OMNIVML_LOG", "trace")
    variables = environment(build())
    assert (variables["CUDAARCHS"], variables["CONDA_OVERRIDE_CUDA"]) == ("80", "12.4")


def test_the_machines_own_gpu(radeon, monkeypatch):
    assert environment(build())["TORCH_CUDA_ARCH_LIST"] == "8.6+PTX"
    monkeypatch.setenv("ZLUDA_CC", "89")
    assert environment(build())["TORCH_CUDA_ARCH_LIST"] == "8.9+PTX"


def test_the_cuda_version_is_that_of_the_zluda_that_is_asked_for(radeon, tmp_path):
    zluda = zluda_folder(tmp_path / "zluda", "v4")
    assert environment(build(None, "--zluda", zluda))["CONDA_OVERRIDE_CUDA"] == "12.4"


@pytest.mark.parametrize(
    "command, status", [(["run", "--build", "true"], 125), (["env", "--build"], 1)]
)
def test_with_no_gpu_nothing_is_built_for_a_guess(command, status):
    result = omnivml(*command)
    assert (result.returncode, result.stdout) == (status, "")
    assert "no GPU is listed" in result.stderr
    assert "--gpus" in result.stderr


def test_the_most_gpus_that_can_be_declared():
    assert environment(build("h100:1000,t4:24"))["CUDAARCHS"] == "75;90"


@pytest.mark.parametrize("inner", [build("t4"), [OMNIVML, "run", "--gpus", "t4", "--"]])
def test_an_inner_run_replaces_an_outer_ones_values(inner):
    assert environment([*build("h100"), *inner]) == environment(build("t4"))


def test_an_inner_run_keeps_what_the_user_set_before_or_between(monkeypatch):
    # The very value that the outer run would have given it.
    monkeypatch.setenv("CUDA_COMPUTE_CAP", "90")
    variables = environment([*build("h100"), "env", "CUDAARCHS=86", *build("a100"), *build("t4")])
    names = ["CUDA_COMPUTE_CAP", "CUDAARCHS", "NVTE_CUDA_ARCHS"]
    assert [variables[name] for name in names] == ["90", "86", "75"]


def test_a_plain_inner_run_changes_nothing():
    assert environment([*build("h100"), OMNIVML, "run", "--"]) == environment(build("h100"))


def test_env_gives_a_shell_what_run_gives():
    evaluate = 'eval "$("$0" env --gpus t4 --build)"; eval "$("$0" env --gpus $1 --build)"; shift'
    shell = environment(["sh", "-c", f'{evaluate}; exec "$@"', OMNIVML, MIXED])
    assert shell == environment([*build(MIXED), "sh", "-c", 'exec "$@"', "sh"])


@pytest.mark.parametrize(
    "shell, line",
    [("powershell", "$env:CUDAARCHS = '75;90'"), ("cmd", 'set "CUDAARCHS=75;90"')],
)
def test_env_for_windowss_shells(shell, line):
    script = run(OMNIVML, "env", "--gpus", "h100,t4", "--build", "--shell", shell).stdout
    assert line in script.splitlines()


def test_doctor_takes_nothing_of_it_for_a_typo():
    report = doctor(build("h100"))
    assert "typo" not in findings(report) | findings(report, "warning")


@pytest.fixture
def nvcc(tmp_path, monkeypatch):
    def install(script):
        write(tmp_path / "toolkit", {"nvcc": f"#!/bin/sh\n{script}"})
        (tmp_path / "toolkit/nvcc").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "toolkit"), prepend=os.pathsep)

    return install


def listing(targets):
    lines = "".join(f"sm_{target}\n" for target in targets.split())
    return f'[ "$1" = --list-gpu-code ] && printf %s {shlex.quote(lines)}'


@pytest.mark.parametrize(
    "targets, gpus, expected",
    [
        # As nvcc 13.5 orders them.
        ("75 80 86 87 88 89 90 100 110 103 120 121 107", "all", "7.5 8.0 9.0 10.0 11.0 12.0"),
        ("35 37 50 52 53 60 61 62 70 72 75 80 86 87", "ALL", "3.5 5.0 6.0 7.0 8.0"),
        ("120a 120 90a 90 100f", "rtx4090, all", "8.9 9.0 10.0 12.0"),
    ],
)
def test_all_is_the_oldest_of_each_generation(nvcc, targets, gpus, expected):
    nvcc(listing(targets))
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    assert run(OMNIVML, "run", "--gpus", gpus, "--", *query).stdout.split() == expected.split()


@pytest.mark.parametrize(
    "script, message",
    [
        ("echo 'nvcc fatal : Unknown option' >&2; exit 1", "exit status: 1: nvcc fatal : Unknown"),
        (listing("90") + "; kill -SEGV $$", "SIGSEGV"),
        ("echo hello", "names no target"),
        ("exec yes sm_90", "SIGPIPE"),
        ("exec sleep 600", "no answer after 10 s"),
    ],
)
def test_all_with_a_broken_nvcc(nvcc, script, message):
    nvcc(script)
    result = omnivml("run", "--gpus", "all", "--", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert "--gpus all: `nvcc --list-gpu-code`" in result.stderr
    assert message in result.stderr


@pytest.mark.parametrize("wrapper, action", [([], "SIG_DFL"), (IGNORING_SIGCHLD, "SIG_IGN")])
def test_the_command_gets_the_action_for_sigchld_that_we_got(nvcc, wrapper, action):
    nvcc(listing("90"))
    script = "import signal; print(signal.getsignal(signal.SIGCHLD).name)"
    assert run(*wrapper, *build("all"), sys.executable, "-c", script).stdout == f"{action}\n"


def test_a_hung_nvcc_ends_when_we_are_killed(nvcc, tmp_path):
    nvcc(f"echo $$ >{tmp_path}/pid; exec sleep 120")
    with subprocess.Popen([OMNIVML, "env", "--gpus", "all"]) as parent:
        child = wait_for_pid(tmp_path / "pid")
        parent.kill()
    wait_until_ended(child)


def test_all_with_no_nvcc(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = omnivml("env", "--gpus", "all")
    assert (result.returncode, result.stdout) == (1, "")
    assert "no nvcc on PATH" in result.stderr
