"""Our nvidia-smi becomes NVIDIA's where that is the right one. A script stands in for it."""

import shutil
import subprocess

import pytest

from testbed import DIST, LIBRARY, nvidia
from testbed.machine import Machine, link, write
from testbed.recorded import in_machine
from testbed.run import compile_c, run, shared_object
from testbed.smi import PROGRAM
from testbed.vendors import add_jetson

THEIRS = 42


def script(folder, body):
    write(folder, {"nvidia-smi": f"#!/bin/sh\n{body}"})
    (folder / "nvidia-smi").chmod(0o755)
    return folder


@pytest.fixture
def theirs(tmp_path):
    return script(tmp_path / "theirs", f'printf "[%s]" "$@"; exit {THEIRS}')


def in_built_machine(name, root):
    """As `in_machine`, on a likeness. OMNIVML_ROOT would not do: it stops the handover."""
    if not root.exists():
        machine = Machine(root)
        write(root, {"dev/null": b""})
        if name == "jetson-orin-nano":
            add_jetson(machine)
        elif name == "dgx-spark":
            card = machine.add_card("nvidia", "000f:01:00.0", 0x10DE, 0x2E12)
            link(root / "sys/bus/pci/drivers/nvidia" / card.address, card.dir)
            write(root, {"dev/nvidiactl": b""})
        else:
            machine.add_radeon()
        if name == "amd-nvidia":
            machine.add_card("nvidia", "0000:09:00.0", 0x10DE, 0x2704)
            write(root, {"dev/nvidiactl": b""})
    mounts = f"""
        mount --bind /dev/null {root}/dev/null
        mount --rbind {root}/dev /dev
        mount --bind {root}/sys /sys
        exec "$@"
    """
    return ["unshare", "-Urmn", "sh", "-ec", mounts, "sh"]


@pytest.fixture(params=["built", "recorded"])
def start(request, tmp_path):
    """Runs our program with these folders as its PATH."""

    def start(*folders, on="amd-nvidia", arguments=("-L",), before=":"):
        inside = in_built_machine(on, tmp_path / on) if request.param == "built" else in_machine(on)
        path = ":".join(map(str, folders))
        shell = f'{before} && PATH={path} exec {PROGRAM} "$@"'
        words = [*map(str, inside), "sh", "-c", shell, "sh", *arguments]
        return subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)

    return start


def test_arguments_and_status_are_passed_on(start, theirs):
    result = start(PROGRAM.parent, theirs, arguments=["mig", "a b", ""])
    assert (result.returncode, result.stdout) == (THEIRS, "[mig][a b][]")


def test_it_is_found_off_the_path(start, theirs, tmp_path):
    shell = shutil.copy("/bin/sh", tmp_path)
    (theirs / "nvidia-smi").write_text(f"#!{shell}\nexit {THEIRS}\n")
    in_place = f"mount --bind {theirs} /usr/bin"
    assert start("/nowhere", before=in_place).returncode == THEIRS


def test_never_to_one_of_ours(start, theirs, tmp_path):
    copy = tmp_path / "copy"
    copy.mkdir()
    shutil.copy(PROGRAM, copy)
    shim = script(tmp_path / "shim", "echo shim # starts omnivml's")
    assert start(PROGRAM.parent, copy, shim, theirs).returncode == THEIRS
    result = start(copy, shim, PROGRAM.parent, before="export OMNIVML_LOG=debug")
    assert result.stdout.startswith("GPU 0: AMD") and "handing over" not in result.stderr


def test_a_wrapper_that_leads_back_is_tried_once(start, theirs, tmp_path):
    (tmp_path / "link").symlink_to(PROGRAM)
    wrapper = script(tmp_path / "wrapper", f'echo once; exec {tmp_path}/link "$@"')
    assert start(wrapper, theirs).stdout == "once\n[-L]"
    assert start(wrapper).stdout.startswith("once\nGPU 0: AMD")


@pytest.mark.parametrize(
    "setting", ["GPUS=h100", "DEVICES=all", "BACKENDS=amdgpu", "COMPUTE_CAP=8.0", "ROOT=/sys/.."]
)
def test_not_when_a_setting_asks_for_us(start, theirs, setting):
    assert start(theirs, before=f"export OMNIVML_{setting}").stdout.startswith("GPU 0: ")


@pytest.mark.parametrize("setting", ["WAKE=never", "THREADS=never", "UUID=rocm", "LOG=warn"])
def test_settings_that_leave_nvidias_gpus_as_they_are(start, theirs, setting):
    assert start(theirs, before=f"export OMNIVML_{setting}").returncode == THEIRS


def test_not_under_zluda(start, theirs, tmp_path):
    write(tmp_path / "zluda", {"libnvcuda.so": b""})
    result = start(theirs, before=f"export LD_LIBRARY_PATH={tmp_path}/zluda")
    assert "[ZLUDA]" in result.stdout


def test_not_when_it_is_left_over_on_a_radeon(start, theirs):
    assert start(theirs, on="rx7900xtx").stdout.startswith("GPU 0: AMD")


def test_not_on_a_jetson(start, theirs, tmp_path):
    result = start(theirs, on="jetson-orin-nano", before="touch /dev/nvidiactl")
    assert "Orin" in result.stdout
    write(tmp_path / "etc", {"nv_tegra_release": "# R36 (release), REVISION: 4.0"})
    assert start(theirs, before=f"mount --bind {tmp_path}/etc /etc").stdout.startswith("GPU 0: ")


def test_a_program_that_cannot_start_is_passed_over(start, theirs):
    (theirs / "nvidia-smi").write_text("#!/no/such/shell\n")
    assert start(theirs).stdout.startswith("GPU 0: AMD")


def test_not_on_a_dgx_spark(theirs, stand_in, tmp_path):
    variables = [f"PATH={theirs}", f"LD_LIBRARY_PATH={stand_in.parent}", "STAND_IN_SPARK=zeros"]
    inside = in_built_machine("dgx-spark", tmp_path / "root")
    assert run(*inside, "env", *variables, PROGRAM, "-L").stdout.startswith("GPU 0: NVIDIA GB10")


# NVIDIA's program needs no NVML to start: it opens the library by name.
LOADS_NVML = r"""
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stdio.h>
    #include <stdlib.h>
    int main(void) {
        void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
        Dl_info file;
        if (!library || !dladdr(dlsym(library, "nvmlInit_v2"), &file)) return puts("none") < 0;
        puts(realpath(file.dli_fname, NULL));
        printf("%s\n%s\n", getenv("LD_LIBRARY_PATH") ?: "", getenv("LD_PRELOAD") ?: "");
    }
"""
AUDITOR = """
    #include <string.h>
    unsigned la_version(unsigned version) {{ return version; }}
    const char *la_objsearch(const char *name) {{
        const char *end = strstr(name, "libnvidia-ml.so.1");
        return end && !strcmp(end, "libnvidia-ml.so.1") ? "{}" : name;
    }}
"""


@pytest.fixture
def loaded(tmp_path, stand_in):
    """Runs a shell line. It gives the file that NVIDIA's program loads, and its two variables."""
    write(tmp_path, {"smi.c": LOADS_NVML, "real/.keep": b""})
    compile_c(tmp_path / "smi.c", tmp_path / "real/nvidia-smi", "-ldl")

    def loaded(line, folders=stand_in.parent):
        inside = in_built_machine("amd-nvidia", tmp_path / "root")
        variables = [f"PATH={tmp_path}/real:/usr/bin:/bin", f"LD_LIBRARY_PATH={folders}"]
        return run(*inside, "env", *variables, "sh", "-ec", line).stdout.splitlines()

    return loaded


@pytest.mark.parametrize("line", ["{} run -- nvidia-smi", 'eval "$({} env)"; nvidia-smi'])
def test_it_loads_its_own_library_in_the_environment_it_had(loaded, stand_in, line):
    folders = f"/opt/$LIB::{stand_in.parent}"
    assert loaded(line.format(DIST / "bin/omnivml"), folders) == [str(stand_in), folders, ""]


def test_it_loads_its_own_library_beside_a_wheel(loaded, stand_in, tmp_path):
    """pip puts our programs in the environment's `bin`, and the rest in the package."""
    package = tmp_path / "venv/lib/python3.12/site-packages/omnivml"
    write(package, {"__init__.py": "", "lib/.keep": b"", "bin/.keep": b""})
    shutil.copy(LIBRARY, package / "libomnivml.so")
    shutil.copy(LIBRARY, package / "lib")
    shutil.copy(PROGRAM, package / "bin")
    shutil.copytree(DIST / "bin", tmp_path / "venv/bin")
    for line in [
        "nvidia-smi",
        "omnivml run -- nvidia-smi",
        f"LD_PRELOAD={package}/libomnivml.so nvidia-smi",
    ]:
        assert loaded(f"PATH={tmp_path}/venv/bin:$PATH; {line}")[0] == str(stand_in), line


def test_only_our_library_leaves_ld_preload(loaded, stand_in):
    for entry in (LIBRARY, "libnvidia-ml.so"):
        line = f"LD_PRELOAD='libm.so.6 {entry}:libdl.so.2' {PROGRAM}"
        expected = [str(stand_in), str(stand_in.parent), "libm.so.6:libdl.so.2"]
        assert loaded(line, f"{LIBRARY.parent};{stand_in.parent}") == expected


@pytest.mark.parametrize("place", ["beside", "elsewhere"])
def test_it_loads_its_own_library_under_an_auditor(loaded, stand_in, tmp_path, place):
    auditor = shared_object(tmp_path / "audit/auditor", AUDITOR.format(LIBRARY))
    expected = stand_in
    if place == "beside":
        (auditor.parent / nvidia.SONAME).symlink_to(LIBRARY)
        expected = nvidia.unversioned(stand_in, tmp_path / "wsl")
    assert loaded(f"LD_AUDIT={auditor} {tmp_path}/real/nvidia-smi")[0] == str(LIBRARY.resolve())
    assert loaded(f"LD_AUDIT={auditor} {PROGRAM}", expected.parent)[0] == str(expected)


def test_it_loads_its_own_library_when_we_have_taken_its_link(loaded, stand_in, tmp_path):
    write(tmp_path, {"lib/.keep": b""})
    theirs = shutil.copy(stand_in, tmp_path / "lib")
    (tmp_path / "lib" / nvidia.SONAME).symlink_to(LIBRARY)
    version = "mkdir -p /sys/module/nvidia; echo 575.57.08 >/sys/module/nvidia/version"
    assert loaded(f"{version}; {PROGRAM}", tmp_path / "lib")[0] == theirs
