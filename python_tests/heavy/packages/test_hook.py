"""When the wheel's start-up hook loads the library, when it steps aside, and whom it hides from."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from installed import HOST, MACHINE, MEMORY, PYNVML_JOB, Environment, package

from testbed import wddm
from testbed.machine import write
from testbed.nvidia import build as build_nvidia
from testbed.recorded import MACHINES, in_machine
from testbed.run import compile_c, run
from testbed.tool import findings

# Which NVML a program gets. The stand-ins export nothing.
WHOSE = """
import ctypes
try:
    nvml = ctypes.CDLL("libnvidia-ml.so.1")
except OSError:
    print("none")
else:
    print("ours" if hasattr(nvml, "nvmlInit_v2") else "theirs")
"""
TORCH = {
    "rocm": "__version__ = '2.8.0+rocm6.4'\nhip: Optional[str] = '6.4.43482'\nxpu: Optional[str] = None",
    "old rocm": "__version__ = '1.13.1'\ncuda = None\nhip = '5.2.21151'",
    "xpu": "__version__ = '2.8.0'\nhip: Optional[str] = None\nxpu: Optional[str] = '20250101'",
    "old xpu": "__version__ = '2.5.1+xpu'\nhip: Optional[str] = None",
    "cuda": "__all__ = ['hip', 'xpu']\n__version__ = '2.8.0+cu128'\ncuda: Optional[str] = '12.8'\n"
    "hip: Optional[str] = None\nxpu: Optional[str] = None",
    "unreadable": b"\xff\x00",
}
# The calls with which torch.cuda counts GPUs, the same from 1.13 to 2.16. It asks CUDA if there is
# no library, and warns first if the library does not start. python_tests/heavy/pytorch runs the real one.
PROBE = """
def _raw_device_count_nvml():
    import ctypes
    library = ctypes.CDLL("libnvidia-ml.so.1")
    if library.nvmlInit() != 0:
        return "warns"
    count = ctypes.c_int()
    library.nvmlDeviceGetCount_v2(ctypes.byref(count))
    return count.value

def count():
    try:
        return _raw_device_count_nvml()
    except OSError:
        return "asks-cuda"
"""
MONITOR = """
import pynvml
def monitor():
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        return type(error).__name__.removeprefix("NVMLError_")
    return pynvml.nvmlDeviceGetCount()
"""
IS_MAPPED = "'omnivml.so' in open('/proc/self/maps').read()"


@pytest.fixture(autouse=True)
def _a_gpu(_outside_the_checkout, monkeypatch):
    """Without one the hook does nothing. The tests that run `on` a machine declare none."""
    monkeypatch.setenv("OMNIVML_GPUS", "h100")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return Environment.create(tmp_path_factory.mktemp("hook"), package(f"*_{HOST}.whl"))


@pytest.fixture
def whose(environment):
    def ask(*wrapper, first="", **variables):
        settings = [f"{name}={value}" for name, value in variables.items()]
        result = run(*wrapper, "env", *settings, environment.python, "-c", first + WHOSE)
        assert result.stderr == ""
        return result.stdout.strip()

    return ask


@pytest.fixture
def on(environment):
    """The words that a script prints on a machine, with `count` and `monitor` defined."""

    def ask(machine, script, wrapper=(), **variables):
        python = [*wrapper, environment.python, "-c", PROBE + MONITOR + script]
        result = run(*within(machine, **variables), *python)
        assert result.stderr == ""
        return result.stdout.split()

    return ask


@pytest.fixture
def bare(tmp_path):
    """A machine with no GPU."""
    (tmp_path / "bare/sys/class/devfreq").mkdir(parents=True)
    return tmp_path / "bare"


@pytest.fixture
def server(tmp_path):
    """A machine with a display adapter that is no GPU of ours."""
    write(tmp_path / "server", {"sys/class/drm/version": "drm 1.1.0", "dev/dri/card0": b""})
    return tmp_path / "server"


def within(machine, **variables):
    settings = [f"{name}={value}" for name, value in variables.items()]
    return [*in_machine(machine, "--host-proc"), "env", "--unset=OMNIVML_GPUS", *settings]


def library(path, *flags):
    """A library that exports nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source = path.with_name("empty.c")
    source.write_text("")
    return compile_c(source, path, "-shared", *flags)


@pytest.fixture
def nvidia(tmp_path):
    library(tmp_path / "nvidia/libcuda.so.1")
    return library(tmp_path / "nvidia/libnvidia-ml.so.1", "-Wl,-soname,libnvidia-ml.so.1").parent


@pytest.fixture
def zluda(tmp_path):
    folder = tmp_path / "zluda"
    folder.mkdir()
    (folder / "libcuda.so.1").symlink_to(library(folder / "libnvcuda.so").name)
    (folder / "libnvidia-ml.so.1").symlink_to(library(folder / "libzluda_ml.so").name)
    return folder


def torch(tmp_path, build):
    files = {"__init__.py": "raise SystemExit('imported')", "version.py": TORCH[build]}
    write(tmp_path / "packages/torch", files)
    return tmp_path / "packages"


def test_a_start_imports_one_small_module_and_loads_nothing(environment, tmp_path):
    script = (
        "import sys; print(*sys.modules); assert 'omnivml.so' not in open('/proc/self/maps').read()"
    )
    plain = Environment.create(tmp_path / "plain")
    hooked, bare = (
        set(run(one.python, "-c", script).stdout.split()) for one in (environment, plain)
    )
    assert hooked - bare == {"_omnivml_hook"}


def test_isolated_mode_and_child_interpreters(environment):
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-I', '-c', {PYNVML_JOB!r}])"
    assert int(run(*within(MACHINE), environment.python, "-c", parent).stdout) == MEMORY


def test_an_earlier_hook_that_imports_ctypes(tmp_path):
    environment = Environment.create(tmp_path / "early", package(f"*_{HOST}.whl"))
    (environment.site / "a.pth").write_text("import ctypes\n")
    assert run(environment.python, "-c", WHOSE).stdout == "ours\n"


@pytest.mark.parametrize("value, result", [("", "ours"), ("auto", "ours"), ("off", "none")])
def test_the_switch(whose, value, result):
    assert whose(OMNIVML_HOOK=value) == result


def test_an_unknown_value_is_named_and_loads_nothing(environment):
    result = run("env", "OMNIVML_HOOK=0", environment.python, "-c", WHOSE)
    assert result.stdout == "none\n"
    assert "OMNIVML_HOOK='0' is not auto, on or off" in result.stderr


def test_it_steps_aside_for_nvidias_library_without_loading_it(whose, nvidia):
    unloaded = "import ctypes; assert 'nvidia-ml' not in open('/proc/self/maps').read()"
    assert whose(first=unloaded, LD_LIBRARY_PATH=nvidia) == "theirs"
    assert whose(LD_PRELOAD=nvidia / "libnvidia-ml.so.1") == "theirs"
    assert whose(LD_LIBRARY_PATH=nvidia, OMNIVML_HOOK="on") == "ours"


def test_it_steps_aside_for_a_library_in_the_loaders_cache(whose, nvidia, tmp_path):
    run("/sbin/ldconfig", "-X", "-C", tmp_path / "cache", nvidia)
    mount = f'mount --bind {tmp_path}/cache /etc/ld.so.cache && exec "$@"'
    assert whose("unshare", "-Urm", "sh", "-c", mount, "sh") == "theirs"


def test_it_steps_aside_on_wsl_whose_folder_is_not_searched(whose, nvidia, tmp_path):
    shutil.copytree(nvidia, tmp_path / "layer/wsl/lib")
    mount = f'mount -t overlay -o lowerdir={tmp_path}/layer:/usr/lib none /usr/lib && exec "$@"'
    assert whose("unshare", "-Urm", "sh", "-c", mount, "sh") == "none"


@pytest.mark.parametrize(
    "adapters, monitored",
    [
        (wddm.radeons(), "2"),
        (wddm.intel_pair(), "2"),
        ([wddm.basic_render_driver()], "LibraryNotFound"),
    ],
    ids=["amd", "intel", "no gpu"],
)
def test_on_wsl_without_nvidias_library(on, tmp_path, adapters, monitored):
    write(tmp_path / "wsl", {"sys/class/drm/version": "drm 1.1.0", "dev/dxg": b""})
    scene, dxg = wddm.Scene(tmp_path / "scene", adapters), wddm.build_dxg(tmp_path)
    printed = on(
        tmp_path / "wsl", "print(monitor(), count())", LD_PRELOAD=dxg, WDDM_SCENE=scene.path
    )
    assert printed == [monitored, "asks-cuda"]


@pytest.mark.parametrize("build", TORCH)
def test_it_steps_aside_for_rocm_and_xpu_builds_of_pytorch(whose, tmp_path, build):
    expected = "ours" if build in ("cuda", "unreadable") else "none"
    assert whose(PYTHONPATH=torch(tmp_path, build)) == expected


def test_pytorch_that_is_itself_importing_ctypes(whose, tmp_path):
    packages = torch(tmp_path, "rocm")
    write(packages / "torch", {"__init__.py": "import ctypes"})
    assert whose(first="import torch", PYTHONPATH=packages) == "none"


def test_with_zluda_it_does_not_step_aside(whose, zluda, nvidia, tmp_path):
    rocm = torch(tmp_path, "rocm")
    assert whose(LD_LIBRARY_PATH=f"{zluda}:{nvidia}", PYTHONPATH=rocm) == "ours"
    assert whose(LD_LIBRARY_PATH=nvidia, LD_PRELOAD=zluda / "libcuda.so.1") == "ours"
    assert whose(LD_LIBRARY_PATH=f"{nvidia}:{zluda}") == "theirs"
    assert whose(LD_LIBRARY_PATH=zluda, OMNIVML_HOOK="off") == "theirs"


def test_zluda_whose_links_were_copied_is_known_by_needing_hip(whose, nvidia, tmp_path):
    hip = library(tmp_path / "hip/libamdhip64.so.6", "-Wl,-soname,libamdhip64.so.6")
    cuda = library(tmp_path / "copied/libcuda.so.1", "-Wl,--no-as-needed", hip)
    assert whose(LD_LIBRARY_PATH=f"{cuda.parent}:{nvidia}") == "ours"


def test_it_wins_over_zludas_redirector(whose, zluda):
    source, target = Path(__file__).with_name("redirector.c"), zluda / "libzluda_ml.so"
    audit = compile_c(source, zluda / "zluda_ld", "-shared", "-fPIC", f'-DTARGET="{target}"')
    assert whose(LD_AUDIT=audit, OMNIVML_HOOK="off") == "theirs"
    assert whose(LD_AUDIT=audit) == "ours"


def test_a_damaged_install_does_not_stop_python(tmp_path):
    environment = Environment.create(tmp_path / "damaged", package(f"*_{HOST}.whl"))
    package_folder = environment.site / "omnivml"
    for damage in [
        lambda: (package_folder / "libomnivml.so").write_text("not a library"),
        lambda: shutil.rmtree(package_folder),
    ]:
        damage()
        result = run(environment.python, "-c", WHOSE)
        assert (result.stdout, result.stderr) == ("none\n", "")


def test_importing_ctypes_costs_two_modules_and_reads_no_file_of_the_machine(environment, tmp_path):
    script = """
import sys
before, opened = set(sys.modules), []
sys.addaudithook(lambda event, details: event == "open" and opened.append(details[0]))
import ctypes
print(*set(sys.modules) - before, *(path for path in opened if not path.endswith((".py", ".pyc"))))
"""
    plain = Environment.create(tmp_path / "plain")
    hooked, bare = (
        set(run(*within("b580"), one.python, "-c", script).stdout.split())
        for one in (environment, plain)
    )
    assert hooked - bare == {"omnivml", "omnivml._linux"}


def test_other_libraries_load_and_fail_as_before(on, bare):
    script = """
import ctypes, pathlib
print(ctypes.CDLL(None).abs(-1), ctypes.CDLL(b"libc.so.6").abs(-2))
for name in (pathlib.Path("/no/such.so"), 3, "a\\0b", "libnvidia-ml.so.1", "libnvidia-ml.so"):
    try:
        ctypes.CDLL(name)
    except Exception as error:
        print(repr(error))
"""
    without = on(bare, script, OMNIVML_HOOK="off")
    assert without[:2] == ["1", "2"]
    assert on(bare, script) == without
    assert on(bare, script, OMNIVML_BACKENDS="none") == without


def test_with_no_gpu_nothing_is_loaded(on, bare):
    script = f"print(monitor(), count(), {IS_MAPPED})"
    assert on(bare, script) == ["LibraryNotFound", "asks-cuda", "False"]


def test_signs_of_a_gpu_that_the_library_does_not_find(on, bare, server, tmp_path):
    script, without_us = "print(monitor(), count())", ["LibraryNotFound", "asks-cuda"]
    assert on(server, script) == without_us
    assert on("rx7900xtx", script, OMNIVML_BACKENDS="none") == without_us
    assert on("rx7900xtx", script, OMNIVML_ROOT=bare) == without_us
    write(tmp_path / "config", {"omnivml/config.toml": 'compute_cap = "8.9"'})
    assert on(bare, script) == without_us


def test_turned_on_with_no_gpu_the_library_answers_for_itself(on, bare):
    script = "print(monitor(), count())"
    assert on(bare, script, OMNIVML_HOOK="on") == ["DriverNotLoaded", "asks-cuda"]


@pytest.mark.parametrize("machine", MACHINES)
def test_no_gpu_that_the_library_finds_is_missed(on, machine):
    script = f"print({IS_MAPPED}, monitor(), count())"
    forced = on(machine, script, OMNIVML_HOOK="on")
    assert int(forced[1]) > 0
    assert on(machine, script) == ["True", forced[1], "asks-cuda"]


@pytest.mark.parametrize(
    "declare",
    [
        "os.environ['OMNIVML_GPUS'] = 'h100:3'",
        "pathlib.Path('config/omnivml/config.toml').write_text('gpus = \"h100:3\"')",
    ],
    ids=["variable", "config file"],
)
@pytest.mark.parametrize("machine", ["bare", "server"])
def test_gpus_declared_just_before_init(on, request, tmp_path, machine, declare):
    (tmp_path / "config/omnivml").mkdir(parents=True)
    script = f"import os, pathlib; print(monitor()); {declare}; print(monitor(), count())"
    assert on(request.getfixturevalue(machine), script) == ["LibraryNotFound", "3", "asks-cuda"]


def test_a_bad_setting_is_not_passed_over_for_want_of_a_gpu(environment, bare):
    python = [environment.python, "-c", MONITOR + "print(monitor())"]
    result = run(*within(bare, OMNIVML_DEVICES="al"), *python)
    assert result.stdout == "Unknown\n"
    assert "OMNIVML_DEVICES" in result.stderr


def test_asking_leaves_the_library_uninitialised(on):
    script = "import ctypes; print(ctypes.CDLL('libnvidia-ml.so.1').nvmlShutdown())"
    assert on("b580", script) == ["1"]


def test_c_code_in_the_process_finds_the_library_once_there_is_a_gpu(on, bare):
    script = """
import ctypes, os
dlopen = ctypes.CDLL(None).dlopen
dlopen.restype = ctypes.c_void_p
for name, value in [("OTHER", "h100"), ("OMNIVML_GPUS", ""), ("OMNIVML_GPUS", "h100")]:
    os.environ[name] = value
    print(dlopen(b"libnvidia-ml.so.1", os.RTLD_LAZY) is not None)
"""
    assert on("b580", script) == ["True", "True", "True"]
    assert on(bare, script) == ["False", "False", "True"]


def test_without_cuda_the_probe_finds_nothing_before_or_after_a_monitor(on, bare):
    script, expected = "print(count(), monitor(), count())", ["asks-cuda", "1", "asks-cuda"]
    assert on("rx7900xtx", script) == expected
    assert on(bare, script, OMNIVML_GPUS="h100") == expected


def test_the_probe_is_known_by_its_package_too(on, tmp_path):
    renamed = PROBE.replace("_raw_device_count_nvml", "renamed").replace("CDLL", "cdll.LoadLibrary")
    write(tmp_path / "packages", {"torch/cuda.py": renamed, "torchmonitor.py": renamed})
    script = "import torch.cuda, torchmonitor; print(torch.cuda.count(), torchmonitor.count())"
    assert on("b580", script, PYTHONPATH=tmp_path / "packages") == ["asks-cuda", "1"]


@pytest.mark.parametrize(
    "machine, cuda, variables, counted",
    [
        ("mi210x8", "zluda", {}, "8"),
        ("intel-amd", "zluda", {}, "1"),
        ("intel-amd", "zluda", {"OMNIVML_DEVICES": "all"}, "asks-cuda"),
        ("b580", "zluda", {}, "asks-cuda"),
        ("jetson-orin-nano", "nvidia", {}, "1"),
        ("jetson-orin-nano", "nvidia", {"OMNIVML_GPUS": "h100:8"}, "asks-cuda"),
        ("rx7900xtx", "nvidia", {}, "asks-cuda"),
    ],
)
def test_the_probe_counts_only_gpus_that_its_cuda_can_use(
    on, zluda, tmp_path, machine, cuda, variables, counted
):
    folder = zluda if cuda == "zluda" else library(tmp_path / "cuda/libcuda.so.1").parent
    assert on(machine, "print(count())", LD_LIBRARY_PATH=folder, **variables) == [counted]


def test_the_probe_keeps_nvidias_own_library(on, bare, tmp_path):
    source = tmp_path / "nvml.c"
    source.write_text(
        "int nvmlInit(void) { return 0; } int nvmlDeviceGetCount_v2(int *n) { *n = 5; return 0; }"
    )
    compile_c(source, tmp_path / "libnvidia-ml.so.1", "-shared", "-fPIC")
    assert on(bare, "print(count())", LD_LIBRARY_PATH=tmp_path) == ["5"]


def test_the_probe_under_omnivml_run(on, environment, bare, zluda):
    omnivml, script = environment.root / "bin/omnivml", "print(count(), monitor(), count())"
    under = [omnivml, "run", "--"]
    assert on("rx7900xtx", script, under) == ["asks-cuda", "1", "asks-cuda"]
    assert on(bare, script, under) == ["asks-cuda", "DriverNotLoaded", "asks-cuda"]
    assert on("rx7900xtx", script, [omnivml, "run", "--zluda", zluda, "--"]) == ["1", "1", "1"]


def test_the_probe_under_omnivml_run_on_nvidias_driver(on, environment, tmp_path):
    """Sent to CUDA for its count, PyTorch could no longer fork."""
    folder = library(tmp_path / "driver/libcuda.so.1").parent
    build_nvidia(folder)
    under = [environment.root / "bin/omnivml", "run", "--"]
    script = "print(count(), monitor())"
    # The stand-in has two GPUs, and the machine a Radeon too.
    assert on("amd-nvidia", script, under, LD_LIBRARY_PATH=folder) == ["2", "2"]
    mixed = on("amd-nvidia", script, under, LD_LIBRARY_PATH=folder, OMNIVML_DEVICES="all")
    assert mixed == ["asks-cuda", "3"]


def test_the_probe_after_a_call_to_activate(on):
    script = "import omnivml; print(omnivml.activate(), omnivml.activate(), count(), monitor())"
    assert on("b580", script, OMNIVML_HOOK="off") == ["True", "True", "asks-cuda", "1"]


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_probe_in_a_child(environment, tmp_path, method):
    main = f"""
def both():
    print(count(), monitor(), flush=True)

if __name__ == "__main__":
    import multiprocessing
    both()
    child = multiprocessing.get_context({method!r}).Process(target=both)
    child.start()
    child.join()
"""
    (tmp_path / "main.py").write_text(PROBE + MONITOR + main)
    result = run(*within("b580"), environment.python, tmp_path / "main.py")
    assert (result.stdout, result.stderr) == ("asks-cuda 1\n" * 2, "")


def examine(environment, machine, *wrapper, **variables):
    """Doctor's report in the activated environment."""
    activated = within(machine, PATH=f"{environment.root}/bin:{os.defpath}", **variables)
    words = [str(word) for word in (*activated, *wrapper, "omnivml", "doctor", "--json")]
    return json.loads(subprocess.run(words, capture_output=True, check=False).stdout)


@pytest.mark.parametrize("case", ["rocm", "nvidia", "off", "bare", "server"])
def test_doctor_and_the_log_say_why_it_steps_aside(
    environment, tmp_path, nvidia, bare, server, case
):
    machine, variables, why, how = {
        "rocm": ("rx7900xtx", {"PYTHONPATH": torch(tmp_path, "rocm")}, "ROCm", "OMNIVML_HOOK=on"),
        "nvidia": ("b580", {"LD_LIBRARY_PATH": nvidia}, "another NVML", "OMNIVML_HOOK=on"),
        "off": ("b580", {"OMNIVML_HOOK": "off"}, "OMNIVML_HOOK is off", "Unset"),
        "bare": (bare, {}, "no GPU", "OMNIVML_GPUS"),
        "server": (server, {}, "no GPU", "OMNIVML_GPUS"),
    }[case]
    log = run(*within(machine, OMNIVML_LOG="debug", **variables), environment.python, "-c", WHOSE)
    finding = findings(examine(environment, machine, **variables), "warning")["hook-aside"]
    for text in (log.stderr, finding):
        assert why in text and how in text


@pytest.mark.parametrize("wrapper", [(), ("omnivml", "run", "--")], ids=["alone", "omnivml run"])
def test_doctor_has_no_finding_where_the_hook_does_its_job(environment, tmp_path, wrapper):
    packages = torch(tmp_path, "cuda")
    write(packages, {"torch/cuda/__init__.py": PROBE})
    report = examine(environment, "b580", *wrapper, PYTHONPATH=packages)
    assert not {"hook-aside", "torch-count"} & {finding["id"] for finding in report["findings"]}


def test_the_log_never_reaches_the_programs_output(environment, bare):
    closed = ["sh", "-c", 'exec "$@" 2>&-', "sh", environment.python, "-c", WHOSE]
    assert run(*within(bare, OMNIVML_LOG="debug"), *closed).stdout == "none\n"
