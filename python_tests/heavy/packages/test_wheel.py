"""The binary wheel."""

import json
import os
import sys

import pytest
from installed import (
    ARCHES,
    HOST,
    MEMORY,
    ON_MACHINE,
    PYNVML_JOB,
    SMI_JOB,
    TOOLS,
    Environment,
    check_omnivml_run,
    files,
    names,
    package,
)

from testbed import MIB
from testbed.recorded import in_machine
from testbed.run import run, run_unchecked


def wheel(arch=HOST):
    return package(f"*_{arch}.whl")


def test_pip_installs_it_and_takes_it_all_out_again(tmp_path):
    environment = Environment.create(tmp_path / "an environment")
    before = files(environment.root)
    environment.pip("install", wheel())
    environment.check()
    assert "libc v" in (environment.site / "omnivml/THIRD-PARTY.txt").read_text()
    environment.pip("uninstall", "--yes", "omnivml")
    assert files(environment.root) == before


@pytest.mark.parametrize("mode", ["copy", "hardlink", "symlink"])
def test_uv_installs_it(tmp_path, mode):
    environment = Environment.create(tmp_path / "environment")
    options = ["--offline", f"--cache-dir={tmp_path}/cache", f"--link-mode={mode}"]
    run(TOOLS / "uv", "pip", "install", *options, "--python", environment.python, wheel())
    environment.check()


def test_as_a_tool_of_uv_it_puts_only_omnivml_on_path(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_TOOL_DIR", str(tmp_path / "tools"))
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tmp_path / "bin"))
    options = ["--offline", "--no-cache", "--python", sys.executable]
    run(TOOLS / "uv", "tool", "install", *options, wheel())
    assert names(tmp_path / "bin") == {"omnivml"}
    check_omnivml_run(tmp_path / "bin/omnivml")


def test_what_was_enabled_does_nothing_once_it_is_removed(tmp_path):
    environment = Environment.create(tmp_path / "environment", wheel())
    activated = [*ON_MACHINE, "env", f"PATH={environment.root}/bin:{os.defpath}"]
    run(*activated, "omnivml", "enable", "all", "nvidia-smi")
    assert int(run(*activated, *SMI_JOB).stdout) == MEMORY // MIB
    environment.pip("uninstall", "--yes", "omnivml")
    assert run_unchecked(*activated, *SMI_JOB).returncode == 127
    assert "LibraryNotFound" in run_unchecked(*activated, "python", "-c", PYNVML_JOB).stderr
    assert "No module" in run_unchecked(*activated, "python", "-c", "import omnivml").stderr


def test_a_target_folder_needs_one_call(tmp_path):
    run(TOOLS / "pip", "install", "--target", tmp_path / "vendor", wheel())
    job = "import omnivml; assert omnivml.activate()" + PYNVML_JOB
    output = run(*ON_MACHINE, "env", f"PYTHONPATH={tmp_path}/vendor", sys.executable, "-c", job)
    assert int(output.stdout) == MEMORY
    check_omnivml_run(tmp_path / "vendor/bin/omnivml")


def test_nvidia_smi_hands_over_to_nvidias_but_not_to_its_own_copy(tmp_path):
    environment = Environment.create(tmp_path / "environment", wheel())
    run(environment.root / "bin/omnivml", "enable", "nvidia-smi")
    ours = f"{environment.root}/bin:{environment.site}/omnivml/bin"
    alone = run(*ON_MACHINE, "env", f"PATH={ours}:{os.defpath}", *SMI_JOB)
    assert int(alone.stdout) == MEMORY // MIB

    theirs = tmp_path / "nvidia/nvidia-smi"
    theirs.parent.mkdir()
    theirs.write_text('#!/bin/sh\necho "NVIDIA: $*"\n')
    theirs.chmod(0o755)
    both = run(
        *in_machine("amd-nvidia"),
        "env",
        f"PATH={ours}:{theirs.parent}:{os.defpath}",
        "nvidia-smi",
        "-L",
    )
    assert both.stdout == "NVIDIA: -L\n"


@pytest.mark.parametrize("arch", ARCHES)
def test_auditwheel_agrees_with_the_tag(arch):
    report = json.loads(run(TOOLS / "auditwheel", "show", "--json", wheel(arch)).stdout)
    assert wheel(arch).name.endswith(f"-py3-none-{report['overall_tag']}.whl")
