"""`omnivml run` and `env`, and the program's help."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from testbed import DIST
from testbed.run import python, run, run_unchecked
from testbed.tool import OMNIVML, omnivml, zluda_folder

SHOW = """
n.nvmlInit()
gpu = n.nvmlDeviceGetHandleByIndex(0)
print(n.nvmlDeviceGetName(gpu), "%d.%d" % n.nvmlDeviceGetCudaComputeCapability(gpu), end=" ")
print(__import__("os").environ["ZLUDA_CC"])
"""


@pytest.fixture(autouse=True)
def _off(_clean_environment, monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")


def test_ours_comes_before_zludas_nvml(radeon, tmp_path):
    wrapper = [OMNIVML, "run", "--zluda", zluda_folder(tmp_path / "zluda"), "--"]
    assert python(SHOW, wrapper).stdout == "AMD Radeon RX 7900 XTX [ZLUDA] 8.6 8.6\n"


@pytest.mark.parametrize(
    "variables, options, capability",
    [
        ({}, [], "8.6"),
        ({"ZLUDA_CC": "8.0"}, [], "8.0"),
        ({"ZLUDA_CC": "89"}, [], "8.9"),
        ({"ZLUDA_CC": "ampere"}, [], "8.6"),
        ({"ZLUDA_SM": "sm_75"}, [], "7.5"),
        ({"ZLUDA_CC": "8.0", "OMNIVML_COMPUTE_CAP": "sm_89"}, [], "8.9"),
        ({"ZLUDA_CC": "8.0"}, ["--gpus", "h100:2"], "9.0"),
    ],
)
def test_cuda_and_nvml_agree(radeon, monkeypatch, variables, options, capability):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert python(SHOW, [OMNIVML, "run", *options]).stdout.split()[-2:] == [capability] * 2


def test_the_command_takes_the_programs_place(machine):
    assert omnivml("run", "sh", "-c", "exit 42").returncode == 42
    assert omnivml("run", "sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE
    ignoring = ["sh", "-c", 'trap "" PIPE HUP; exec "$@"', "-"]
    assert (
        omnivml("run", "sh", "-c", "kill -PIPE $$; kill -HUP $$", wrapper=ignoring).returncode == 0
    )
    assert omnivml("run", "--", "printf", "%s|", "--gpus", "", "--").stdout == "--gpus||--|"
    command = [OMNIVML, "run", "sh", "-c", "echo $$; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert int(child.stdout.readline()) == child.pid
        child.terminate()
        assert child.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["no-such-program"], 127, "no-such-program"),
        (["/dev/null"], 126, "Permission denied"),
        (["--gpus", "h1000", "true"], 125, "h100"),
        (["--zluda", "/", "true"], 125, "not a ZLUDA folder"),
        (["--zluda", "/no/such", "true"], 125, "/no/such"),
        ([], 2, "COMMAND"),
    ],
)
def test_a_command_that_cannot_start(machine, monkeypatch, arguments, status, words):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    result = omnivml("run", *arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr


def test_env_from_a_tree_moved_to_an_awkward_name(radeon, tmp_path):
    name = os.fsdecode(b'it\'s \\ a "$(touch x)" `y`\n*\xff')
    tree = shutil.copytree(DIST, tmp_path / name, symlinks=True)
    (tmp_path / "link").symlink_to(tree / "bin/omnivml")
    script = (
        """eval "$("$0" env)"; eval "$("$0" env)"; printf '%s|%s' "$LD_LIBRARY_PATH" "$PATH" """
    )
    shown = subprocess.check_output(["sh", "-c", script, tmp_path / "link"], cwd=tmp_path)
    assert os.fsdecode(shown) == f"{tree}/lib|{tree}/bin:{os.environ['PATH']}"


def test_the_users_library_path_is_kept(machine, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/a:/b")
    assert omnivml("run", "printenv", "LD_LIBRARY_PATH").stdout == f"{DIST}/lib:/a:/b\n"


def test_a_folder_that_no_search_path_can_hold(machine, tmp_path):
    result = omnivml("env", "--zluda", zluda_folder(tmp_path / "a:b"))
    assert (result.returncode, result.stdout) == (1, "")
    assert "`:`" in result.stderr


def test_smi_is_nvidia_smi_with_every_argument(radeon):
    query = ["--query-gpu=name", "--format=csv,noheader"]
    assert omnivml("smi", *query).stdout == "AMD Radeon RX 7900 XTX\n"
    for arguments in (["-L"], ["-h"], ["--help"], ["--version"], ["-i", "7"], ["help"], ["", "-L"]):
        ours, direct = (
            omnivml("smi", *arguments),
            run_unchecked(DIST / "bin/nvidia-smi", *arguments),
        )
        assert (ours.returncode, ours.stdout) == (direct.returncode, direct.stdout), arguments


def test_every_model_in_the_catalogue_can_be_declared(machine):
    rows = [line.split(None, 4) for line in omnivml("gpus").stdout.splitlines()[1:]]
    assert ["rtx4090", "8.9"] in [row[:2] for row in rows]
    script = """
        n.nvmlInit()
        for index in range(n.nvmlDeviceGetCount()):
            print(n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(index)))
    """
    names = python(script, [OMNIVML, "run", "--gpus", ",".join(row[0] for row in rows)]).stdout
    assert names.splitlines() == [row[4] for row in rows]


@pytest.mark.parametrize(
    "command",
    [
        "run",
        "env",
        "smi",
        "enable",
        "disable",
        "zluda install",
        "zluda uninstall",
        "doctor",
        "capture",
        "cdi",
        "gpus",
        "man",
    ],
)
def test_each_command_has_an_example_and_a_place_in_the_manual(command):
    assert f"omnivml {command}" in omnivml("help", *command.split()).stdout.split("Examples:")[1]
    assert f".SS omnivml {command}\n" in omnivml("man").stdout


def test_completion_in_bash():
    script = """eval "$("$0" completions bash)"; COMP_WORDS=(omnivml zluda un) COMP_CWORD=2
        _omnivml omnivml un zluda; echo "${COMPREPLY[@]}" """
    assert run("bash", "-c", script, OMNIVML).stdout == "uninstall\n"


def test_output_that_cannot_be_delivered():
    def gpus_to(stdout):
        streams = {"stdout": stdout, "stderr": subprocess.PIPE}
        return subprocess.run([OMNIVML, "gpus"], **streams, text=True, check=False)

    with open("/dev/full", "wb") as full:
        result = gpus_to(full)
    assert result.returncode == 1 and "No space left" in result.stderr
    reader, writer = os.pipe()
    os.close(reader)
    result = gpus_to(writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


def test_colour_only_on_a_terminal(radeon, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    spawn = "import pty, sys; pty.spawn(sys.argv[1:])"
    on_terminal = ["sh", "-c", '"$@" </dev/null', "-", sys.executable, "-c", spawn]
    assert "\x1b[" in omnivml("doctor", wrapper=on_terminal).stdout
    assert "\x1b" not in omnivml("doctor").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    plain = omnivml("doctor", wrapper=on_terminal).stdout
    assert "7900" in plain and "\x1b" not in plain
