"""nvidia-smi.exe, and omnivml.exe's `run`, `selftest`, `env`, `gpus` and `doctor`."""

import json
import shutil

import pytest

from testbed.wine import BIN, OMNIVML, PYTHON, SMI, own_lines, windows_path

DECLARED = {"OMNIVML_GPUS": "rtx4090"}
SHOW = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"


def installed(folder):
    """A copy of the three files. Gives omnivml.exe."""
    return shutil.copytree(BIN, folder) / "omnivml.exe"


def test_the_table_has_the_driver_model_column(wine):
    """The lines are those of driver 595.79 for this GPU."""
    env = DECLARED | {"OMNIVML_CUDA_VERSION": "13.2", "OMNIVML_NAME": "NVIDIA GeForce RTX 2070"}
    lines = wine.run(SMI, env=env).stdout.split("\r\n")
    assert lines[2] == (
        "| NVIDIA-SMI 595.79                 Driver Version: 595.79         CUDA Version: 13.2     |"
    )
    assert lines[4].startswith(
        "| GPU  Name                  Driver-Model | Bus-Id          Disp.A |"
    )
    assert lines[8].startswith("|   0  NVIDIA GeForce RTX 2070      WDDM  |   00000000:")


@pytest.mark.parametrize(
    "arguments", ["", "-L", "-q", "-q -x", "-h", "--query-gpu=name --format=csv", "--nonsense"]
)
def test_every_line_of_nvidia_smi_ends_with_crlf(wine, arguments):
    output = wine.run(SMI, *arguments.split(), env=DECLARED, check=False).stdout
    assert output.endswith("\r\n")
    assert output.count("\n") == output.count("\r\n") == output.count("\r")


def test_nvidia_smi_writes_a_file_with_any_name(wine, tmp_path):
    file = tmp_path / "журнал 1.csv"
    wine.run(SMI, "--query-gpu=name", "--format=csv", "-f", file, env=DECLARED)
    assert file.read_bytes() == b"name\r\nNVIDIA GeForce RTX 4090\r\n"


def test_without_a_gpu_nvidia_smi_fails_as_nvidias_does(wine):
    result = wine.run(SMI, check=False)
    assert result.returncode == 9
    assert result.stdout.startswith("NVIDIA-SMI has failed")


@pytest.mark.parametrize("layout", ["omnivml 0.1/bin", "Загрузки 下载"])
def test_run_turns_the_programs_own_folder_on(wine, tmp_path, layout):
    omnivml = installed(tmp_path / layout)
    arguments = ["two words", 'a "quote"', "end\\", "", "%PATH%", "模型"]
    result = wine.run(omnivml, "run", "--gpus", "h100:2", "--", PYTHON, "-c", SHOW, *arguments)
    given, variables = json.loads(result.stdout)
    assert given == arguments
    assert variables["PATH"].split(";")[:2] == [
        windows_path(omnivml.parent),
        r"C:\windows\system32",
    ]
    assert (variables["ZLUDA_CC"], variables["OMNIVML_GPUS"]) == ("9.0", "h100:2")
    listed = wine.run(omnivml, "run", "--gpus", "h100:2", "--", "cmd", "/c", "nvidia-smi", "-L")
    assert listed.stdout.count("NVIDIA H100") == 2


def test_run_gives_a_bare_name_our_library(wine):
    script = "import ctypes; print(ctypes.CDLL('nvml.dll', winmode=0).nvmlInit_v2())"
    assert wine.run(PYTHON, "-c", script, check=False).returncode == 1
    assert wine.run(OMNIVML, "run", "--", PYTHON, "-c", script, env=DECLARED).stdout == "0\r\n"


def test_run_passes_on_the_whole_status(wine):
    script = """
        import subprocess, sys
        for command in [sys.executable, "-c", "exit(70000)"], ["no-such-program"]:
            print(subprocess.run([sys.argv[1], "run", "--", *command]).returncode)
    """
    assert wine.python(script, OMNIVML) == "70000\n127\n"


@pytest.mark.parametrize("verb", ["run", "selftest"])
def test_killing_omnivml_kills_its_command(wine, radeons, verb):
    script = """
        import subprocess, sys
        waits = "import time; time.sleep(1); print('waiting', flush=True); time.sleep(200)"
        command = [*sys.argv[1:], "--", sys.executable, "-c", waits]
        run = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        print(next(line for line in run.stdout if line.startswith(b"waiting")).decode().strip())
        run.kill()
        # The pipe ends only when the command does.
        run.communicate(timeout=100)
    """
    assert wine.python(script, OMNIVML, verb, env=radeons) == "waiting\n"


def test_env_for_powershell_is_ascii_and_literal(wine, tmp_path):
    omnivml = installed(tmp_path / "it's $(x) ’Ж")
    lines = wine.run(omnivml, "env", "--gpus", "h100").stdout.split("\r\n")
    folder = rf"'{windows_path(tmp_path)}\it''s $(x) ' + [char]0x2019 + '' + [char]0x0416 + ';C:"
    assert lines[0].startswith(f"$env:PATH = {folder}")
    assert lines[1:] == ["$env:ZLUDA_CC = '9.0'", "$env:OMNIVML_GPUS = 'h100'", ""]


def test_env_for_cmd_sets_the_variables(wine, tmp_path):
    omnivml = installed(tmp_path / "a & b (x86) é")
    lines = wine.start(omnivml, "env", "--shell", "cmd", "--gpus", "h100").communicate()[0]
    assert "é;".encode("cp437") in lines
    # Wine's `for /f` cannot take this, so the lines are run as a file.
    (tmp_path / "on.bat").write_bytes(b"@echo off\r\n" + lines + b"nvidia-smi -L\r\n")
    assert wine.run("cmd", "/c", tmp_path / "on.bat").stdout.startswith("GPU 0: NVIDIA H100")


def test_build_sets_the_variables_that_the_user_has_not(wine):
    outer = [OMNIVML, "run", "--gpus", "t4", "--build", "--"]
    inner = [OMNIVML, "run", "--gpus", "h100,a100", "--build", "--"]
    shown = wine.run(*outer, *inner, PYTHON, "-c", SHOW, env={"CUDA_COMPUTE_CAP": "86"}).stdout
    variables = json.loads(shown)[1]
    assert (variables["CUDAARCHS"], variables["CUDA_COMPUTE_CAP"]) == ("80;90", "86")
    assert "cuda-query" not in variables["PATH"]


def test_cmd_takes_the_lines_of_build(wine, tmp_path):
    options = ["--shell", "cmd", "--gpus", "h100,a100", "--build"]
    lines = wine.start(OMNIVML, "env", *options).communicate()[0]
    (tmp_path / "on.bat").write_bytes(b"@echo off\r\n" + lines + b"set TORCH_CUDA\r\n")
    shown = wine.run("cmd", "/c", tmp_path / "on.bat").stdout
    assert shown == "TORCH_CUDA_ARCH_LIST=8.0;9.0+PTX\r\n"


@pytest.mark.parametrize(
    ("folder", "shell", "why"), [("下载", "cmd", "chcp 65001"), ("a;b", "powershell", "has `;`")]
)
def test_env_refuses_what_the_shell_would_misread(wine, tmp_path, folder, shell, why):
    result = wine.run(installed(tmp_path / folder), "env", "--shell", shell, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert why in own_lines(result.stderr)[0]


def test_gpus_lists_the_models(wine):
    assert "NVIDIA GeForce RTX 4090" in wine.run(OMNIVML, "gpus").stdout


def test_doctor_tells_off_from_on(wine):
    off = json.loads(wine.run(OMNIVML, "doctor", "--json", env=DECLARED).stdout)
    assert off["library"] is None
    assert [finding["id"] for finding in off["findings"]] == ["off"]
    assert "Invoke-Expression" in off["findings"][0]["remedy"]

    env = DECLARED | {"WINEPATH": PYTHON.parent}
    on = json.loads(wine.run(OMNIVML, "run", "--", OMNIVML, "doctor", "--json", env=env).stdout)
    assert on["library"] == {"path": windows_path(BIN / "nvml.dll"), "provider": "omnivml"}
    assert (on["python"]["executable"], on["python"]["hook"]) == (windows_path(PYTHON), True)
    assert on["findings"] == []
    assert [gpu["name"] for gpu in on["gpus"]] == ["NVIDIA GeForce RTX 4090"]

    # Python does not look on PATH by itself.
    env = DECLARED | {"WINEPATH": f"{windows_path(BIN)};{windows_path(PYTHON.parent)}"}
    unhooked = json.loads(wine.run(OMNIVML, "doctor", "--json", env=env).stdout)
    assert [finding["id"] for finding in unhooked["findings"]] == ["python-off"]
