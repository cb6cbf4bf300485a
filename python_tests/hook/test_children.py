"""Monitors that work through a child process get us there, and no other child does."""

import pytest

from testbed.hook import ASKS, NONE
from testbed.machine import write

WHICH = "def which(): import shutil; return shutil.which('nvidia-smi') is not None"
# A program of the package's own, which asks the system's loader as wandb's does.
OWN_PROGRAM = """
def core(**options):
    import os, subprocess
    program = os.path.join(os.path.dirname(__file__), "bin", "core")
    return subprocess.check_output([program], text=True, **options)
"""


def install_with_program(python, *names):
    python.install(*names, code=OWN_PROGRAM)
    for name in names:
        source = f'#!/bin/sh\nexec "{python.python}" -S -c "$(cat "$0.py")"'
        write(python.site / name, {"bin/core": source, "bin/core.py": ASKS + "print(direct())"})
        (python.site / name / "bin/core").chmod(0o755)


@pytest.mark.parametrize(
    "call",
    [
        "smi()",
        "smi(['/usr/bin/nvidia-smi', b'-L'])",
        "smi(env={})",
        "smi('true && nvidia-smi -L', shell=True)",
        "smi(['/bin/sh', '-c', 'nvidia-smi -L'])",
    ],
)
def test_only_monitors_find_nvidia_smi(python, radeon, call):
    python.install("watch", "meter", "unlisted", "chooser")
    script = f"import watch, meter, unlisted, chooser\nprint(watch.{call}, meter.{call})\n"
    script += f"print(unlisted.{call}, chooser.{call}, {call})"
    assert python.words(script) == ["1", "1"] + ["absent"] * 3


def test_only_monitors_find_it_by_a_search(python, radeon):
    python.install("watch", "unlisted", code=WHICH)
    script = f"{WHICH}\nimport watch, unlisted; print(watch.which(), unlisted.which(), which())"
    assert python.words(script) == ["True", "False", "False"]


def test_a_reader_finds_it_for_those_who_are_answered(python, radeon, zluda):
    python.install("meter", "unlisted")
    script = "import meter, unlisted; print(unlisted.call(meter.smi), unlisted.smi())"
    assert python.words(script) == ["absent", "absent"]
    assert python.words(script, LD_LIBRARY_PATH=zluda) == ["1", "1"]
    python.switch("enable", "unlisted")
    assert python.words(script) == ["1", "1"]


def test_where_everyone_is_answered_every_caller_finds_nvidia_smi(python, radeon, zluda):
    python.install("unlisted", code=WHICH)
    script = (
        "import unlisted; print(unlisted.which(), unlisted.smi(), smi('nvidia-smi -L', shell=True))"
    )
    assert python.words(script, LD_LIBRARY_PATH=zluda) == ["True", "1", "1"]
    assert python.words(script, OMNIVML_GPUS="h100:2") == ["True", "2", "2"]


def test_but_it_keeps_one_that_is_there(python, radeon, zluda, tmp_path):
    write(tmp_path, {"own/nvidia-smi": "#!/bin/sh\necho own"})
    (tmp_path / "own/nvidia-smi").chmod(0o755)
    script = "import subprocess; subprocess.run('nvidia-smi', env={'PATH': 'own'})\n"
    script += "subprocess.run('own/nvidia-smi')"
    assert python.words(script, LD_LIBRARY_PATH=zluda) == ["own", "own"]


def test_with_no_gpu_or_beside_nvidia_nothing_changes(python, machine, nvidia):
    python.install("watch", code=WHICH)
    script = "import watch; print(watch.smi(), watch.which())"
    assert python.words(script) == ["absent", "False"]
    machine.add_radeon()
    assert python.words(script, LD_LIBRARY_PATH=nvidia) == ["absent", "False"]


def test_a_monitors_own_program_gets_the_library(python, radeon, zluda):
    install_with_program(python, "watch", "unlisted")
    script = "import os, watch, unlisted; print(watch.core(), watch.core(env=os.environ), unlisted.core())"
    assert python.words(script) == ["1", "1", NONE]
    assert python.words(script, LD_LIBRARY_PATH=zluda) == ["1", "1", "7"]


def test_a_monitors_other_children_and_its_own_variables_are_untouched(python, radeon):
    install_with_program(python, "watch")
    script = """
        import os, subprocess, watch
        def variables():
            return dict(os.environ), watch.call(subprocess.check_output, ["env", "NOTE=nvidia-smi"])
        before = variables()
        print(watch.core(), watch.smi(), variables() == before, b"omnivml/" in before[1])
    """
    assert python.words(script) == ["1", "1", "True", "False"]


def test_a_child_counts_no_gpu_twice(python, radeon, zluda):
    install_with_program(python, "sysfs")
    script = "import sysfs; print(sysfs.core(), sysfs.smi())"
    assert python.words(script, LD_LIBRARY_PATH=zluda) == ["fails", "absent"]
    assert python.words(script, under=python.under_run()) == ["fails", "fails"]


def test_a_package_that_probes_in_a_new_python_is_still_refused(python, radeon):
    python.install("unlisted", "watch")
    script = f"""
import subprocess, sys, unlisted, watch
for caller in (unlisted.call, watch.call, call):
    caller(subprocess.run, [sys.executable, "-I", "-c", {ASKS!r} + "print(direct())"])
"""
    assert python.words(script) == [NONE, "1", "1"]
