"""How widely the hook answers, by what the user did and what the machine has."""

import pytest

from testbed import REPO, hook
from testbed.hook import IS_MAPPED, NONE
from testbed.machine import write
from testbed.run import compile_c, shared_object
from testbed.vendors import add_intel, add_jetson

# The answers to the user's own code, a package on no list, and PyTorch.
THREE = "import unlisted, torch; print(ask(), unlisted.ask(), torch.direct())"
NATIVE = """
import ctypes
dlopen = ctypes.CDLL(None).dlopen
dlopen.restype = ctypes.c_void_p
print(dlopen(b"libnvidia-ml.so.1", 1) is not None)
"""


@pytest.fixture(autouse=True)
def _packages(plain):
    plain.install("unlisted", "torch", "sysfs", "twofold")


def test_with_no_gpu_nothing_changes(python, machine):
    # A server's display adapter is a sign of a GPU, which the library then does not find.
    assert python.words(THREE + "; print(direct())") == [NONE] * 4
    (machine.root / "dev/dri").rmdir()
    assert python.words(f"{THREE}; print({IS_MAPPED})") == [NONE] * 3 + ["False"]


def test_turned_on_with_no_gpu_the_library_answers_for_itself(python):
    expected = ["DriverNotLoaded", "DriverNotLoaded", NONE]
    assert python.words(THREE, OMNIVML_HOOK="on") == expected
    assert python.words(THREE, under=python.under_run()) == expected


@pytest.mark.parametrize(
    "value, answers",
    [("", ["1", NONE]), ("auto", ["1", NONE]), (" ON", ["1", "1"]), ("off", [NONE, NONE])],
)
def test_the_variable(python, radeon, value, answers):
    assert python.words(THREE, OMNIVML_HOOK=value) == [*answers, NONE]


def test_an_unknown_value_is_named_and_acts_as_off(python, radeon):
    result = python.start("-c", hook.ASKS + "print(ask())", OMNIVML_HOOK="0")
    assert result.stdout.split() == [NONE]
    assert "OMNIVML_HOOK='0' is not auto, on or off" in result.stderr


def test_a_bad_setting_is_not_passed_over_for_want_of_a_gpu(python):
    result = python.start("-c", hook.ASKS + "print(ask())", OMNIVML_DEVICES="al")
    assert result.stdout == "Unknown\n"
    assert "OMNIVML_DEVICES" in result.stderr


@pytest.mark.parametrize(
    "text, declares",
    [
        (b'gpus = "h100:3"', True),
        (b"\xef\xbb\xbfversion = 1\r\n  'gpus'='h100:3' # three\r\n", True),
        (b'gpus = [\n  # Ours.\n  "h100:3",\n]', True),
        (b'# gpus = "h100:3"', False),
        (b'gpus = ""', False),
        (b"gpus = [\n]", False),
        (b'name = "gpus"\n[gpu."0"]\nname = "gpus = 3"', False),
    ],
)
def test_gpus_declared_in_the_config_file_are_as_the_variables(
    python, radeon, tmp_path, text, declares
):
    write(tmp_path, {"config/omnivml/config.toml": text})
    assert python.words(THREE) == (["3", "3", NONE] if declares else ["1", NONE, NONE])


def test_declared_gpus_are_no_cudas_to_pytorch_wherever_they_are_declared(python, tmp_path):
    cuda = shared_object(tmp_path / "cuda/libcuda.so.1", "").parent
    write(tmp_path, {"mine.toml": 'gpus = "h100:3"'})
    for declared in ({"OMNIVML_GPUS": "h100:3"}, {"OMNIVML_CONFIG": "mine.toml"}):
        assert python.words(THREE, LD_LIBRARY_PATH=cuda, **declared) == ["3", "3", NONE]


@pytest.mark.parametrize(
    "declare",
    [
        "os.environ['OMNIVML_GPUS'] = 'h100:3'",
        "open('config/omnivml/config.toml', 'w', buffering=1).write('gpus = \"h100:3\"\\n')",
    ],
    ids=["variable", "config file"],
)
def test_gpus_declared_just_before_init(python, tmp_path, declare):
    (tmp_path / "config/omnivml").mkdir(parents=True)
    script = f"import os; print(ask()); {declare}; {THREE}"
    assert python.words(script) == [NONE, "3", "3", NONE]


def test_compiled_code_finds_the_library_only_where_everyone_is_answered(python, radeon, zluda):
    (zluda / "libnvidia-ml.so.1").unlink()
    assert python.words(NATIVE) == ["False"]
    for variables in ({"OMNIVML_GPUS": "h100"}, {"OMNIVML_HOOK": "on"}, {"LD_LIBRARY_PATH": zluda}):
        assert python.words(NATIVE, **variables) == ["True"]


def test_nvidias_library_serves_unless_the_hook_is_on(python, radeon, nvidia, tmp_path):
    unloaded = "import ctypes; print('nvidia-ml' not in open('/proc/self/maps').read())\n"
    assert python.words(unloaded + THREE, LD_LIBRARY_PATH=nvidia) == ["True", "5", "5", "5"]
    assert python.words(THREE, LD_PRELOAD=nvidia / "libnvidia-ml.so.1") == ["5"] * 3
    assert python.words(THREE, under=hook.with_cache(tmp_path / "cache", nvidia)) == ["5"] * 3
    assert python.words(THREE, LD_LIBRARY_PATH=nvidia, OMNIVML_GPUS="h100") == ["5"] * 3
    assert python.words(THREE, LD_LIBRARY_PATH=nvidia, OMNIVML_HOOK="on") == ["1", "1", NONE]


def test_a_library_that_nvidias_driver_left_behind_does_not_count(python, machine, tmp_path):
    left = hook.other_nvml(tmp_path / "left/libnvidia-ml.so.1", 0, init=9)
    assert python.words("print(ask())", LD_LIBRARY_PATH=left) == ["DriverNotLoaded"]
    machine.add_radeon()
    assert python.words(
        f"import unlisted; print(unlisted.ask()); {THREE}", LD_LIBRARY_PATH=left
    ) == [NONE, "1", NONE, "fails"]
    script = "import unlisted; print(ask(), unlisted.direct(), direct())"
    assert python.words(script, LD_LIBRARY_PATH=left) == ["1", "fails", "1"]
    # With the driver loaded, its failure is NVIDIA's to report.
    (machine.root / "sys/module/nvidia").mkdir(parents=True)
    assert python.words("print(ask())", LD_LIBRARY_PATH=left) == ["DriverNotLoaded"]


def test_it_steps_aside_on_wsl_whose_folder_is_not_searched(python, radeon, tmp_path):
    hook.other_nvml(tmp_path / "layer/wsl/lib/libnvidia-ml.so.1", 5)
    mount = f'mount -t overlay -o lowerdir={tmp_path}/layer:/usr/lib none /usr/lib && exec "$@"'
    assert python.words(THREE, under=["sh", "-c", mount, "sh"]) == [NONE] * 3


def test_under_zluda_everyone_gets_ours(python, radeon, zluda, nvidia):
    assert python.words(THREE, LD_LIBRARY_PATH=f"{zluda}:{nvidia}") == ["1"] * 3
    assert python.words(THREE, LD_LIBRARY_PATH=zluda, OMNIVML_HOOK="off") == ["7"] * 3


def test_it_wins_over_zludas_redirector(python, radeon, zluda):
    source, target = REPO / "python_tests/hook/redirector.c", zluda / "libzluda_ml.so"
    audit = compile_c(source, zluda / "zluda_ld", "-shared", "-fPIC", f'-DTARGET="{target}"')
    assert python.words(THREE, LD_AUDIT=audit, OMNIVML_HOOK="off") == ["7"] * 3
    assert python.words(THREE, LD_AUDIT=audit) == ["1"] * 3


def test_pytorch_counts_only_gpus_that_zluda_can_use(python, machine, zluda):
    add_intel(machine, "xe")
    assert python.words(THREE, LD_LIBRARY_PATH=zluda) == ["1", "1", NONE]
    machine.add_radeon("0000:0a:00.0")
    assert python.words(THREE, LD_LIBRARY_PATH=zluda) == ["1", "1", "1"]
    assert python.words(THREE, LD_LIBRARY_PATH=zluda, OMNIVML_DEVICES="all") == ["2", "2", NONE]


def test_a_jetsons_cuda_counts_but_no_stray_one_beside_a_radeon(python, machine, tmp_path):
    cuda = shared_object(tmp_path / "cuda/libcuda.so.1", "").parent
    query_only = python.tree / "lib/cuda-query"
    add_jetson(machine)
    assert python.words(THREE, LD_LIBRARY_PATH=cuda) == ["1"] * 3
    assert python.words(THREE, LD_LIBRARY_PATH=query_only) == ["1", NONE, NONE]
    machine.add_radeon()
    assert python.words(THREE, LD_LIBRARY_PATH=cuda, OMNIVML_BACKENDS="amdgpu") == ["1", NONE, NONE]


def test_a_build_has_its_gpus_counted(python):
    build = [python.tree / "bin/omnivml", "run", "--gpus", "h100:3", "--build", "--"]
    assert python.words(THREE, under=build) == ["3"] * 3


@pytest.mark.parametrize("how", ["wheel", "zluda", "on", "run"])
def test_no_monitor_counts_a_gpu_twice(python, radeon, zluda, how):
    options = {
        "wheel": {},
        "zluda": {"LD_LIBRARY_PATH": zluda},
        "on": {"OMNIVML_HOOK": "on"},
        "run": {"under": python.under_run()},
    }[how]
    script = "import sysfs, twofold; print(sysfs.ask(), twofold.ask(), ask(), sysfs.ask())"
    assert python.words(script, **options) == [NONE, "1", "1", NONE]
    python.install("amdsmi", code="raise SystemExit('imported')")
    assert python.words(script, **options) == [NONE, NONE, "1", NONE]


def test_a_monitor_gets_the_gpus_that_it_cannot_read_itself(python, machine):
    script = "import sysfs; print(sysfs.ask())"
    add_intel(machine, "xe")
    # A GPU that we do not list is not counted twice.
    machine.add_radeon("0000:0a:00.0")
    assert python.words(script, OMNIVML_BACKENDS="intel") == ["1"]
    assert python.words(script, OMNIVML_GPUS="h100:3") == ["3"]
    assert python.words(script, OMNIVML_DEVICES="all") == [NONE]


def test_a_target_folder_needs_one_call(plain, radeon, tmp_path):
    plain.add_wheel(tmp_path / "vendor")
    plain.install("needy", code="import omnivml; omnivml.activate()")
    script = f"print(ask()); import omnivml; print(omnivml.activate()); {THREE}\n"
    script += f"import needy; print(needy.ask()); omnivml.activate(force=True); {THREE}"
    assert plain.words(script, PYTHONPATH=tmp_path / "vendor") == [
        *(NONE, "True", "1", NONE, NONE),
        *("1", "1", "1", NONE),
    ]


def test_activate_overrides_the_variable_but_not_nvidia(python, radeon, nvidia):
    script = "import omnivml; print(omnivml.activate(), omnivml.activate(), ask())"
    assert python.words(script, OMNIVML_HOOK="off") == ["True", "True", "1"]
    assert python.words(script, LD_LIBRARY_PATH=nvidia) == ["False", "False", "5"]


def test_the_log_gives_each_decision_and_never_reaches_the_programs_output(python, radeon):
    script = hook.ASKS + THREE
    log = python.start("-c", script, OMNIVML_LOG="debug").stderr
    assert "does not answer unlisted, as it is no known monitor" in log
    closed = ["sh", "-c", 'exec "$@" 2>&-', "sh"]
    assert python.words(THREE, under=closed, OMNIVML_LOG="debug") == ["1", NONE, NONE]
