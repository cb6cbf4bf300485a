"""Builds save the query-only libcuda's folder. Where a driver is, programs must get that instead."""

import shutil
from pathlib import Path

import pytest

from testbed import DIST, hook
from testbed.builds import QUERY_CUDA, exports, require_no_driver
from testbed.run import python, run, shared_object
from testbed.tool import OMNIVML, doctor, findings, zluda_folder

pytestmark = pytest.mark.usefixtures("build_machine")

OURS = QUERY_CUDA.parent
SONAME = "-Wl,-soname,libcuda.so.1"
NO_DEVICE, NOT_SUPPORTED = 100, 801
RPATH, RUNPATH = "-Wl,--disable-new-dtags,-rpath,", "-Wl,--enable-new-dtags,-rpath,"
CLIENT = '#include <stdio.h>\nint cuInit(int); int main() { printf("%d", cuInit(0)); }'


@pytest.fixture(autouse=True)
def _no_driver():
    require_no_driver()


def driver(folder, code, *flags):
    """A driver that is known by what its `cuInit` gives."""
    source = f"int cuInit(int flags) {{ return {code}; }}"
    return shared_object(Path(folder, "libcuda.so.1").absolute(), source, SONAME, *flags).parent


def search_path(*folders):
    return ["env", "LD_LIBRARY_PATH=" + ":".join(map(str, folders))]


def cache(*folders):
    return ["unshare", "-Urmn", *hook.with_cache(Path("cache").absolute(), *folders)]


def linked(wrapper, *flags, source=CLIENT):
    """What a program prints that is linked to CUDA."""
    Path("client.c").write_text(source)
    run("cc", "client.c", QUERY_CUDA, *flags, "-o", "client")
    return run(*wrapper, "./client").stdout


def called(wrapper, *names):
    """What functions give that are had from `dlsym`."""
    calls = f"print(*(cuda[name](0) for name in {names}))"
    result = python(f"import ctypes; cuda = ctypes.CDLL('libcuda.so.1'); {calls}", wrapper)
    assert result.stderr == ""
    return [int(code) for code in result.stdout.split()]


def test_every_function_is_the_drivers():
    names = sorted(name for name in exports(QUERY_CUDA) if name.startswith("cu"))
    source = "".join(f"int {name}() {{ return {at}; }}" for at, name in enumerate(names))
    real = shared_object(Path("real/libcuda.so.1").absolute(), source, SONAME).parent
    assert len(names) > 700
    assert called(search_path(OURS, real), *names) == list(range(len(names)))


@pytest.mark.parametrize("binding", ["-Wl,-z,now", "-Wl,-z,lazy"])
def test_arguments_of_every_kind_arrive(binding):
    source = Path(__file__).with_name("cuda_arguments.c").read_text()
    real = shared_object(Path("real/libcuda.so.1").absolute(), source, SONAME, "-DDRIVER").parent
    printed = linked(search_path(OURS, real), binding, source=source)
    assert printed == "1 2 3 4 5 6 7 8 9 10 11\n0.5 1.5\na z 7\n"


def test_ours_on_the_search_path():
    real = driver("real", 7)
    assert linked(search_path(OURS)) == str(NO_DEVICE)
    assert linked(search_path(OURS, real)) == "7"
    assert linked(search_path(OURS), f"{RUNPATH}$ORIGIN/real") == "7"
    assert linked([*cache(real), *search_path(OURS)]) == "7"


def test_ours_in_a_run_path():
    real = driver("real", 7)
    assert linked(search_path(real), f"{RPATH}{OURS}") == "7"
    assert linked([], f"{RPATH}{OURS}:{real}") == "7"
    assert linked(cache(real), f"{RUNPATH}{OURS}") == "7"


def test_ours_in_the_loaders_cache_or_preloaded():
    real = driver("real", 7)
    assert linked(cache(OURS, real)) == "7"
    assert linked([*search_path(real), f"LD_PRELOAD={QUERY_CUDA}"]) == "7"


def test_a_driver_that_only_a_librarys_run_path_names():
    real = driver("real", 7)
    source = "int cuInit(int); int work(void) { return cuInit(0); }"
    work = shared_object(Path("libwork.so").absolute(), source, QUERY_CUDA, f"{RUNPATH}{real}")
    script = f"import ctypes; print(ctypes.CDLL('{work}').work())"
    assert python(script, search_path(OURS)).stdout == "7\n"


def test_of_two_drivers_it_is_the_one_that_the_loader_takes():
    one, two = driver("one", 1), driver("two", 2)
    for first, second, expected in [(one, two, "1"), (two, one, "2")]:
        for ours in ([], [OURS]):
            assert linked(search_path(*ours, first, second)) == expected
            assert linked([*cache(first, second), *search_path(*ours)]) == expected
            assert linked(search_path(*ours, first), f"{RUNPATH}{second}") == expected
            assert linked(cache(second), f"{RPATH}{':'.join(map(str, [*ours, first]))}") == expected


def test_what_cannot_run_code_is_passed_over():
    real, stub = driver("real", 7), driver("stubs", 34)
    needed = shared_object(Path("libgone.so").absolute(), "", "-Wl,-soname,libgone.so")
    broken = driver("broken", 8, "-Wl,--no-as-needed", needed)
    for name in ("copy", "garbled"):
        Path(name).mkdir()
    shutil.copy(QUERY_CUDA, "copy")
    Path("garbled/libcuda.so.1").write_bytes(b"\x7fELF\x02" + b"\xff" * 200)
    others = [OURS, "copy", stub, "garbled", broken]
    assert called(search_path(*others, real), "cuInit") == [7]
    assert called(search_path(*others), "cuInit") == [NO_DEVICE]


def test_it_leaves_no_error_for_the_host_to_find():
    source = "#include <dlfcn.h>\n" + CLIENT.replace("cuInit(0)", "dlerror() ? -1 : cuInit(0)")
    assert linked(search_path(OURS, driver("real", 7)), "-ldl", source=source) == "7"


@pytest.mark.parametrize("needs", [[], ["-Wl,--no-as-needed", QUERY_CUDA]])
def test_what_the_driver_lacks_is_refused_and_not_answered_by_us(needs):
    real = driver("real", 0, *needs)
    declared = [*search_path(OURS, DIST / "lib", real), "OMNIVML_GPUS=h100"]
    names = ["cuInit", "cuDeviceGetCount", "cuMemFree_v2"]
    assert called(declared, *names) == [0, NOT_SUPPORTED, NOT_SUPPORTED]


def test_zluda_behind_it_serves_cuda_and_nvml_agrees(radeon, tmp_path):
    saved = search_path(DIST / "lib", OURS, zluda_folder(tmp_path / "zluda"))
    assert called([*saved, "OMNIVML_BACKENDS=none"], "cuInit") == [0]
    name = "n.nvmlInit(); print(n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(0)))"
    assert "[ZLUDA]" in python(name, saved).stdout
    assert "[ZLUDA]" in python(f"import ctypes; ctypes.CDLL('libcuda.so.1'); {name}", saved).stdout


def test_doctor_does_not_warn_of_it_before_a_driver(radeon):
    wrapper = [*search_path(OURS, driver("real", 0)), OMNIVML, "run", "--"]
    assert "query-only" not in findings(doctor(wrapper), "warning")
