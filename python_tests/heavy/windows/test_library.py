"""nvml.dll as a file, and in a Windows process."""

import re

import pynvml
import pytest

from testbed import REPO
from testbed.run import run
from testbed.wine import NVML, compile_c, windows_path


def test_it_exports_the_functions_of_the_header_and_no_others(wine):
    header = (REPO / "include/nvml.h").read_text()
    declared = re.findall(
        r"^(?:extern\s+)?(?:nvmlReturn_t |const char \*)(\w+)\(", header, re.MULTILINE
    )
    table = run("x86_64-w64-mingw32-objdump", "-p", NVML).stdout
    exported = re.findall(r"\] (\w+)", table.split("Name Pointer] Table")[1].split("\n\n")[0])
    assert len(declared) >= 440
    # NVIDIA exports this one too, and declares it nowhere.
    assert sorted(exported) == sorted([*declared, "nvmlDeviceGetHandles"])
    script = """
        import ctypes, sys
        text = ctypes.CDLL(sys.argv[1]).nvmlErrorString
        text.restype = ctypes.c_char_p
        print(text(3).decode())
    """
    assert wine.python(script, NVML) == "Not Supported\n"


def test_it_imports_only_windows_itself_and_no_com():
    table = run("x86_64-w64-mingw32-objdump", "-p", NVML).stdout
    imports = {name.lower() for name in re.findall(r"DLL Name: (\S+)\.dll", table)}
    # Rust's standard library brings the last three.
    allowed = {"kernel32", "ntdll", "bcryptprimitives", "userenv", "ws2_32"}
    assert {name for name in imports if not name.startswith("api-ms-win-c")} <= allowed
    assert "kernel32" in imports


def test_it_does_nothing_when_loaded_and_stays_once_used(nvml):
    script = """
        def is_loaded_after(action):
            library = ctypes.CDLL(sys.argv[1], use_last_error=True)
            action(library)
            kernel.FreeLibrary(ctypes.c_void_p(library._handle))
            return bool(kernel.GetModuleHandleW("nvml.dll"))

        def use(library):
            ctypes.set_last_error(1234)
            print(library.nvmlInit_v2(), library.nvmlShutdown(), ctypes.get_last_error())

        print(is_loaded_after(lambda library: None))
        print(is_loaded_after(use))
    """
    assert nvml(script, init=False) == "False\n0 0 1234\nTrue\n"


@pytest.mark.parametrize(
    ("cuda", "driver"), [("", "580.88"), ("11.8", "520.06"), ("12.4", "551.61"), ("12.8", "570.65")]
)
def test_driver_numbers_are_those_of_windows(nvml, cuda, driver):
    assert nvml("print(n.nvmlSystemGetDriverVersion())", OMNIVML_CUDA_VERSION=cuda) == driver + "\n"


def test_the_config_file_is_in_appdata(wine, nvml):
    folder = wine.drive_c / "Мои настройки"
    wine.place('\ufeffname = "From Notepad"\r\n', folder / "omnivml/config.toml")
    script = """
        os.environ["APPDATA"] = "C:/Мои настройки"
        n.nvmlInit()
        print(n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(0)))
    """
    assert nvml(script, init=False) == "From Notepad\n"


def test_a_sys_folder_on_the_drive_is_not_believed(nvml):
    """Under Wine the current drive is this machine, with its own /proc."""
    script = "print(code(n.nvmlSystemGetProcessName, 1))"
    assert nvml(script) == f"{pynvml.NVML_ERROR_NOT_FOUND}\n"


def test_a_process_is_named_by_its_programs_path(wine, nvml, tmp_path):
    (folder := tmp_path / "模型 训练").mkdir()
    source = "#include <stdio.h>\nint main(void) { return getchar(); }"
    program = compile_c(source, folder / "train.exe")
    script = f"""
        child = subprocess.Popen([{windows_path(program)!r}], stdin=subprocess.PIPE)
        print(n.nvmlSystemGetProcessName(child.pid))
        child.communicate()
    """
    # NVIDIA's readers decode either UTF-8 or the ANSI code page, which here agree only on ASCII.
    assert nvml(script) == windows_path(tmp_path / "?? ??/train.exe") + "\n"


def test_affinity_is_that_of_the_process_and_binds_the_thread(nvml):
    script = """
        mask, process, thread = ctypes.c_size_t, ctypes.c_void_p(-1), ctypes.c_void_p(-2)
        own, everyones = mask(), mask()
        kernel.GetProcessAffinityMask(process, ctypes.byref(own), ctypes.byref(everyones))
        words = n.nvmlDeviceGetCpuAffinity(gpu, 2)
        print(words[0] | words[1] << 32 == own.value)

        kernel.SetThreadAffinityMask.restype = mask
        for call in n.nvmlDeviceSetCpuAffinity, n.nvmlDeviceClearCpuAffinity:
            kernel.SetThreadAffinityMask(thread, mask(1))
            call(gpu)
            print(kernel.SetThreadAffinityMask(thread, mask(1)) == own.value)

        kernel.SetProcessAffinityMask(process, mask(1))
        print(list(n.nvmlDeviceGetCpuAffinity(gpu, 2)))
    """
    assert nvml(script) == "True\nTrue\nTrue\n[1, 0]\n"
