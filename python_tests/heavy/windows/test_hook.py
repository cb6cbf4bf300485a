"""When the wheel's hook answers a request for nvml.dll, when it steps aside, and whom it hides from."""

from pathlib import Path

import pytest

from testbed.machine import write
from testbed.windows_wheel import CLIENTS, Environment
from testbed.wine import OMNIVML, PYTHON, compile_c, windows_path

# Our library lists one declared GPU, and another's NVML gives its own count. With none, it has no driver.
OURS, NVIDIAS, ZLUDAS, NONE = "1", "5", "7", "LibraryNotFound"
OTHER_NVML = """
int nvmlInitWithFlags(int flags) { return COUNT ? 0 : 9; }
int nvmlInit_v2(void) { return COUNT ? 0 : 9; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(int *count) { *count = COUNT; return 0; }
"""
PRELUDE = """
import ctypes, os, sys

def monitor():
    import pynvml
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        return type(error).__name__.removeprefix("NVMLError_")
    return pynvml.nvmlDeviceGetCount()

def is_loaded(name="omnivml.dll"):
    return ctypes.windll.kernel32.GetModuleHandleW(name) != 0

def why():
    from _omnivml_hook.report import report
    return report()["reason"].replace(" ", "-")
"""
# PyTorch asks for Linux's name on Windows too, and then asks CUDA. A later one may ask for Windows's.
PROBE = """
def _raw_device_count_nvml(name):
    import ctypes
    try:
        library = ctypes.CDLL(name)
    except OSError:
        return "asks-cuda"
    count = ctypes.c_int()
    library.nvmlInit_v2()
    library.nvmlDeviceGetCount_v2(ctypes.byref(count))
    return count.value

print(*map(_raw_device_count_nvml, ["libnvidia-ml.so.1", "nvml.dll"]), monitor())
"""
NVIDIAS_FOLDERS = ["windows/system32", "Program Files/NVIDIA Corporation/NVSMI"]


@pytest.fixture
def ask(environment):
    """The words that a script prints, with one GPU declared unless it is told otherwise."""

    def words(script, *arguments, **variables):
        variables = {"OMNIVML_GPUS": "h100", **variables}
        return environment.words(PRELUDE + script, *arguments, **variables)

    return words


@pytest.fixture(scope="module")
def nvidia(tmp_path_factory):
    return compile_c(OTHER_NVML, tmp_path_factory.mktemp("nv") / "nvml.dll", f"-DCOUNT={NVIDIAS}")


@pytest.fixture(scope="module")
def zluda(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zluda")
    compile_c(OTHER_NVML, folder / "nvml.dll", f"-DCOUNT={ZLUDAS}")
    compile_c("int cuInit(int flags) { return 0; }", folder / "nvcuda.dll")
    compile_c(Path(__file__).with_name("redirector.c"), folder / "zluda_redirect.dll")
    return folder


@pytest.fixture
def packages(tmp_path):
    """A folder with a package on no list and a PyTorch for ROCm, which both ask as the user does."""
    folder = tmp_path / "site-packages"
    write(folder, {"unlisted.py": PRELUDE, "torch/__init__.py": PRELUDE})
    write(folder, {"torch/version.py": "hip: Optional[str] = '7.1.52802'"})
    return folder


def test_a_program_that_never_asks_gets_only_small_modules_of_the_hook(environment, wine):
    script = """
        import ctypes, shutil, subprocess, sys
        print(ctypes.windll.kernel32.GetModuleHandleW("omnivml.dll"), *sys.modules)
    """
    handle, *modules = environment.words(script, OMNIVML_GPUS="h100")
    added = set(modules) - set(environment.words(script, OMNIVML_HOOK="off"))
    assert (handle, added) == ("0", {"_omnivml_hook.wrappers", "_omnivml_hook.early"})


def test_it_answers_nvidias_names_and_leaves_every_other_alone(ask, zluda):
    script = r"""
def whose(name):
    try:
        library = ctypes.WinDLL(name)
    except FileNotFoundError:
        return "none"
    return "ours" if hasattr(library, "nvmlErrorString") else "theirs"

print(*map(whose, ["nvml.dll", "NVML", r"C:\WINDOWS\System32\NVML.DLL"]), monitor())
print(is_loaded("nvml.dll"))
print(*map(whose, [sys.argv[1], r"C:\nowhere\nvml.dll", "mynvml.dll", "kernel32"]))
"""
    assert ask(script, zluda / "nvml.dll") == [
        *("ours", "ours", "ours", OURS),
        # Native code, which asks for the loaded module by name, finds none.
        "False",
        *("theirs", "none", "none", "theirs"),
    ]


def test_isolated_mode_in_a_child(ask):
    child = PRELUDE + "print(monitor())"
    script = "import subprocess; subprocess.run([sys.executable, '-I', '-c', sys.argv[1]])"
    assert ask(script, child) == [OURS]


def test_a_target_folder_needs_one_call_even_after_ctypes_is_imported(environment, wine):
    script = f"""{PRELUDE}
sys.path += [sys.argv[1], open(sys.argv[1] + "/clients.pth").read()]
print(monitor())
import omnivml
print(omnivml.activate(), monitor())
"""
    output = wine.run(PYTHON, "-c", script, environment.site, env={"OMNIVML_GPUS": "h100"})
    assert output.stdout.split() == [NONE, "True", OURS]


def test_the_switch(ask):
    assert ask("print(monitor(), why())", OMNIVML_HOOK="off") == [NONE, "OMNIVML_HOOK-is-off"]
    assert ask("print(monitor())", OMNIVML_HOOK="on", OMNIVML_GPUS="") == ["DriverNotLoaded"]


def test_with_no_gpu_programs_find_no_library_until_one_is_declared(ask):
    script = "print(monitor(), why()); os.environ['OMNIVML_GPUS'] = 'h100:3'; print(monitor())"
    assert ask(script, OMNIVML_GPUS="") == [NONE, "there-is-no-GPU,-and-none-is-declared", "3"]


@pytest.mark.parametrize("folder", NVIDIAS_FOLDERS)
def test_it_steps_aside_for_nvidias_library_unless_turned_on(ask, wine, nvidia, folder):
    wine.place(nvidia, wine.drive_c / folder / "nvml.dll")
    script = "print(monitor(), is_loaded(), why())"
    assert ask(script) == [NVIDIAS, "False", "the-loader-finds-another-NVML"]
    assert ask("print(monitor())", OMNIVML_HOOK="on") == [OURS]


@pytest.mark.parametrize("folder", NVIDIAS_FOLDERS)
def test_a_library_that_nvidias_driver_left_behind_does_not_count(ask, wine, tmp_path, folder):
    left = compile_c(OTHER_NVML, tmp_path / "nvml.dll", "-DCOUNT=0")
    wine.place(left, wine.drive_c / folder / "nvml.dll")
    assert ask("print(monitor())") == [OURS]
    assert ask("print(monitor())", OMNIVML_GPUS="") == ["DriverNotLoaded"]


def test_without_cuda_only_the_users_code_is_answered(ask, radeons, packages, zluda):
    script = (
        "import torch, unlisted\n" + "print(unlisted.monitor(), torch.monitor(), monitor())\n" * 2
    )
    variables = {**radeons, "OMNIVML_GPUS": "", "PYTHONPATH": packages}
    assert ask(script, **variables) == [NONE, NONE, "1"] * 2
    assert ask(script, **variables, WINEPATH=zluda) == ["1"] * 6


def test_py3nvml_and_cuda_pathfinder_which_search_by_themselves(ask):
    script = """
from py3nvml import py3nvml
from cuda import pathfinder
try:
    py3nvml.nvmlInit()
    print(py3nvml.nvmlDeviceGetCount())
except py3nvml.NVMLError:
    print("none")
try:
    print(ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("nvml").abs_path).nvmlInit_v2())
except pathfinder.DynamicLibNotFoundError:
    print("none")
"""
    assert ask(script) == [OURS, "0"]
    assert ask(script, OMNIVML_GPUS="") == ["none", "none"]


def test_omnivml_run_serves_a_python_without_the_wheel(wine, packages):
    script = "import torch, unlisted; print(unlisted.monitor(), torch.monitor())"
    variables = {"PYTHONPATH": f"{windows_path(packages)};{windows_path(CLIENTS)}"}
    result = wine.run(OMNIVML, "run", "--gpus", "h100", "--", PYTHON, "-c", script, env=variables)
    assert result.stdout.split() == [OURS, NONE]


def test_the_lasting_switch_ends_with_the_wheel(wine, radeons, packages):
    mine = Environment.create(wine, wine.drive_c / "switched")
    write(mine.site, {"more.pth": windows_path(packages)})
    script, smi = "import unlisted; print(unlisted.monitor())", mine.root / "Scripts/nvidia-smi.exe"

    wine.run(mine.root / "Scripts/omnivml.exe", "enable", "unlisted", "nvidia-smi")
    assert mine.words(script, **radeons) == ["1"]
    assert wine.run(smi, "-L", env=radeons).stdout.count("UUID") == 1
    mine.pip("uninstall", "--yes", "omnivml")
    assert mine.words(script, **radeons) == [NONE]
    assert not smi.exists()


def test_under_zludas_launcher_as_comfyui_zluda_runs(ask, wine, nvidia, zluda):
    script, redirector = "ctypes.CDLL(sys.argv[1]); print(monitor())", zluda / "zluda_redirect.dll"
    assert ask(script, redirector, OMNIVML_HOOK="off") == [ZLUDAS]
    assert ask(script, redirector, OMNIVML_GPUS="") == [ZLUDAS]
    # An NVIDIA card beside the Radeon, or a driver that was left behind, changes nothing.
    wine.stand_in(nvidia)
    wine.stand_in(nvidia, "nvcuda.dll")
    assert ask(script, redirector) == [OURS]


def test_zluda_loaded_by_path_as_sd_next_does(ask, wine, nvidia, zluda):
    wine.stand_in(nvidia)
    script = """
for name in ("nvcuda.dll", "nvml.dll"):
    library = ctypes.windll.LoadLibrary(os.path.join(sys.argv[1], name))
print(hasattr(library, "nvmlErrorString"), monitor())
"""
    assert ask(script, zluda) == ["False", OURS]


def test_pytorchs_probe_is_left_to_cuda_where_there_is_none(ask, zluda):
    assert ask(PROBE) == ["asks-cuda", "asks-cuda", OURS]
    assert ask(PROBE, WINEPATH=zluda) == ["asks-cuda", OURS, OURS]


def test_a_damaged_install_does_not_stop_python(environment, wine):
    wine.place("not a library", environment.site / "omnivml/omnivml.dll")
    result, why = environment.words(PRELUDE + "print(monitor(), why()[:28])", OMNIVML_GPUS="h100")
    assert (result, why) == (NONE, "its-library-cannot-be-loaded")
    wine.place("raise OSError", environment.site / "_omnivml_hook/windows.py")
    assert environment.words(PRELUDE + "print(monitor())", OMNIVML_GPUS="h100") == [NONE]
