"""`omnivml enable` and `disable`, and what `doctor` is told."""

import base64
import hashlib
import os
import shutil

import pytest

from testbed.hook import ASKS, NONE
from testbed.machine import write

pytestmark = pytest.mark.usefixtures("radeon")

ALL = "import my_tool, other, watch, torch\n"
ALL += "print(my_tool.ask(), other.ask(), watch.ask(), torch.ask())"


@pytest.fixture(autouse=True)
def _packages(python):
    python.install("other", "watch", "torch")
    python.add_distribution("My-Tool-Kit", {"my_tool/__init__.py": ASKS}, "nvidia-ml-py>=12")


def switch(python, *arguments, **options):
    result = python.switch(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.partition(": ")[2].strip()


@pytest.mark.parametrize("name", ["my_tool", "my-tool-kit"])
def test_a_package_by_either_of_its_names(python, name):
    assert switch(python, "enable") == "nothing"
    assert switch(python, "enable", name) == switch(python, "enable") == "my_tool"
    assert (python.root / "omnivml-enabled.txt").read_text() == "version 1\nenable my_tool\n"
    assert python.words(ALL) == ["1", NONE, "1", NONE]
    assert switch(python, "disable", name) == "nothing"
    assert python.words(ALL) == [NONE, NONE, "1", NONE]
    assert not list(python.root.glob("omnivml*"))


def test_all_but_one(python):
    switch(python, "enable", "all", "other")
    assert python.words(ALL) == ["1", "1", "1", NONE]
    assert switch(python, "disable", "other", "watch") == "all\nDisabled: other, watch"
    assert python.words(ALL) == ["1", NONE, NONE, NONE]
    switch(python, "disable", "all")
    assert python.words(ALL) == [NONE] * 4
    assert switch(python, "enable", "all") == "all"


def test_a_disabled_package_is_refused_under_zluda_and_run(python, zluda):
    switch(python, "disable", "other")
    assert python.words(ALL, LD_LIBRARY_PATH=zluda) == ["1", NONE, "1", "1"]
    assert python.words(ALL, under=python.under_run()) == ["1", NONE, "1", NONE]


def test_a_namespace_is_not_enabled_with_one_of_its_packages(python):
    python.install("acme.one", "acme.two")
    assert switch(python, "enable", "acme.one") == "acme.one"
    assert python.words("from acme import one, two; print(one.ask(), two.ask())") == ["1", NONE]


@pytest.mark.parametrize(
    "name, cause",
    [("my-tol", "no package named 'my-tol'"), ("", "''"), ("a\nb", "a\\nb"), ("cffi", "passes")],
)
def test_a_wrong_name_changes_nothing(python, name, cause):
    result = python.switch("enable", "other", "nvidia-smi", name)
    assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr
    assert switch(python, "enable") == "nothing"


def test_a_file_that_an_editor_saved_is_read_and_a_newer_one_is_kept(python):
    file = python.root / "omnivml-enabled.txt"
    file.write_text("version 1\r\n\r\n enable  other \r\n", encoding="utf-16")
    assert python.words(ALL) == [NONE, "1", "1", NONE]
    file.write_text("version 2\nenable other\n")
    assert python.words(ALL) == [NONE, NONE, "1", NONE]
    result = python.switch("enable", "my_tool")
    assert result.returncode == 1 and "version 2" in result.stderr
    assert file.read_text() == "version 2\nenable other\n"


def test_nvidia_smi_is_on_path_only_when_asked(python):
    assert python.words("print(smi())") == ["absent"]
    assert switch(python, "enable", "nvidia-smi") == switch(python, "enable", "nvidia-smi")
    assert python.words("print(smi())") == ["1"]
    assert switch(python, "disable", "nvidia-smi") == "nothing"
    assert not os.path.lexists(python.root / "bin/nvidia-smi")


def test_anothers_nvidia_smi_is_left_alone(python):
    write(python.root, {"bin/nvidia-smi": "theirs"})
    assert "another program" in python.switch("enable", "nvidia-smi").stderr
    switch(python, "disable", "nvidia-smi")
    assert (python.root / "bin/nvidia-smi").read_text() == "theirs\n"


def test_it_does_nothing_without_the_wheel_and_outlasts_an_upgrade(python):
    switch(python, "enable", "all", "nvidia-smi")
    python.remove_wheel()
    assert python.words(ALL + "; print(smi())") == [NONE] * 4 + ["absent"]
    assert shutil.which("nvidia-smi", path=python.root / "bin") is None
    python.add_wheel()
    assert switch(python, "enable") == "all, nvidia-smi"


def test_doctor_is_told_each_package_and_a_command_that_turns_it_round(python):
    python.add_distribution("vendoring", {"vendoring/__init__.py": ASKS, "vendoring/nvml.py": ""})
    python.add_distribution("a-binding", {"middle.py": "", "example.py": "", "nvml.py": ""})
    report = python.report()
    assert (report["answers"], report["remedy"], report["spares_torch"]) == ("monitors", None, True)
    assert [(it["name"], it["answered"], it["command"]) for it in report["packages"]] == [
        ("my_tool", False, "omnivml enable my_tool"),
        ("torch", False, None),
        ("vendoring", False, "omnivml enable vendoring"),
        ("watch", True, "omnivml disable watch"),
    ]
    for package in report["packages"]:
        if package["command"]:
            switch(python, *package["command"].split()[1:])
    assert [it["answered"] for it in python.report()["packages"]] == [True, False, True, False]
    assert python.words(ALL) == ["1", NONE, NONE, NONE]


def test_doctor_is_told_why_nobody_is_answered(python, nvidia):
    for variables, why, how in [
        ({"LD_LIBRARY_PATH": nvidia}, "another NVML", "OMNIVML_HOOK=on"),
        ({"OMNIVML_HOOK": "off"}, "OMNIVML_HOOK is off", "Unset"),
        ({"OMNIVML_BACKENDS": "none"}, "no GPU", "OMNIVML_GPUS"),
    ]:
        report = python.report(**variables)
        assert report["answers"] == "nobody" and why in report["reason"] and how in report["remedy"]
        assert not any(package["answered"] for package in report["packages"])


def test_doctor_is_told_whose_pynvml_is_imported(python):
    assert python.report()["pynvml"]["loads_nvml"]
    source = b"import amdsmi  # In place of libnvidia-ml.so.1.\n"
    digest = base64.urlsafe_b64encode(hashlib.sha256(source).digest()).decode().rstrip("=")
    python.add_distribution("nvidia-ml-py", {"pynvml.py": ""})
    python.add_distribution("vendors-shim", {"pynvml.py": ""})
    record = f"pynvml.py,sha256={digest},{len(source)}"
    write(python.site, {"pynvml.py": source, "vendors_shim-1.0.dist-info/RECORD": record})
    path = str(python.site / "pynvml.py")
    expected = {"path": path, "distribution": "vendors-shim", "loads_nvml": False}
    assert python.report()["pynvml"] == expected
