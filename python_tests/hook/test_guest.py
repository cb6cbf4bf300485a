"""A program that never asks for NVML must not notice the hook."""

import shutil

import pytest

from testbed.hook import IS_MAPPED, NONE, SOURCE
from testbed.machine import write


def as_without_us(python, script):
    words = python.words(script)
    assert words == python.words(script, OMNIVML_HOOK="off")
    return words


def test_it_imports_nothing_but_its_own_small_modules_and_loads_no_library(python, radeon):
    script = f"""
import sys
print(*sys.modules, "|")
import ctypes, shutil, subprocess
ctypes.CDLL("libc.so.6"), shutil.which("true"), subprocess.run(["true"])
print(*sys.modules, "|", {IS_MAPPED})
"""
    at_start, later, is_mapped = python.output("-c", script).split("|")
    python.remove_wheel()
    plain_start, plain_later, _ = python.output("-c", script).split("|")

    def added(hooked, plain):
        return {name.removeprefix("_omnivml_hook") for name in {*hooked.split()} - {*plain.split()}}

    first = {"", ".settings", ".switch", ".wheel"}
    assert added(at_start, plain_start) == first
    assert added(later, plain_later) == first | {".wrappers", ".early", ".linux"}
    assert is_mapped.strip() == "False"


def test_other_libraries_and_programs_work_and_fail_as_before(python, radeon):
    script = r"""
        import ctypes, pathlib, shutil, subprocess
        print(ctypes.CDLL(None).abs(-1), ctypes.CDLL(name=b"libc.so.6").abs(-2))
        print(subprocess.check_output(iter(["echo", "nvml"])), shutil.which(cmd="sh"))
        for function in (ctypes.CDLL, subprocess.Popen, shutil.which):
            for name in (pathlib.Path("/no/nvml.so"), 3, "nvml\0", [], ["nvidia-smi", 3]):
                try:
                    print(function(name))
                except Exception as error:
                    print(repr(error))
    """
    assert as_without_us(python, script)[:3] == ["1", "2", "b'nvml\\n'"]


def test_what_it_wraps_looks_and_pickles_as_before(python):
    script = """
        import ctypes, inspect, os, pickle, shutil, subprocess
        for it in (os.putenv, shutil.which, subprocess.Popen, ctypes.CDLL, ctypes.CDLL.__init__):
            print(pickle.loads(pickle.dumps(it)) is it, inspect.signature(it), it.__doc__)
        for module in (ctypes, shutil, subprocess):
            print(type(module.__loader__), type(module.__spec__.loader))
    """
    assert as_without_us(python, script)[0] == "True"


def test_it_imports_nothing_under_the_import_lock(python, radeon):
    """Another thread may hold that module's lock, and be waiting for this one."""
    python.install("compiled")
    script = """
        import _imp, sys
        class Spy:
            def find_spec(self, name, path, target=None):
                # Python holds the lock once for this call.
                _imp.release_lock()
                if _imp.lock_held():
                    print(name)
                _imp.acquire_lock()
        sys.meta_path.insert(0, Spy())
        import ctypes, subprocess, shutil, compiled
        print(ask())
    """
    assert python.words(script) == ["1"]


@pytest.mark.parametrize("other", ["omnivml", "_omnivml_hook.loading"])
def test_one_thread_imports_us_as_another_first_imports_ctypes(python, radeon, other):
    script = f"""
        import sys, threading
        sys.setswitchinterval(1e-6)
        names, start = ["ctypes", "subprocess", {other!r}], threading.Barrier(3)
        threads = [threading.Thread(target=lambda it=it: (start.wait(), __import__(it))) for it in names]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        print(ask())
    """
    assert python.words(script) == ["1"]


def test_an_earlier_hook_that_imports_ctypes(python, radeon):
    write(python.site, {"a.pth": "import ctypes"})
    assert python.words("print(ask())") == ["1"]


def test_another_finder_that_asks_the_rest(python, radeon):
    """As wrapt's does, for the tracers that are built on it."""
    script = """
        import importlib.util, sys
        class Finder:
            busy = False
            def find_spec(self, name, path, target=None):
                if name == "ctypes" and not self.busy:
                    self.busy = True
                    return importlib.util.find_spec(name)
        sys.meta_path.insert(1, Finder())
        print(ask())
    """
    assert python.words(script) == ["1"]


def test_a_damaged_install_does_not_stop_python(python, radeon):
    for file in ("omnivml/libomnivml.so", "_omnivml_hook/rule.py", "_omnivml_hook/wrappers.py"):
        write(python.site, {file: "not what it was"})
        assert python.words("print(ask(), smi())") == [NONE, "absent"]
    shutil.rmtree(python.site / "omnivml")
    assert python.words("print(ask())") == [NONE]


def test_the_real_table_has_only_what_the_hook_understands():
    lines = (SOURCE / "_omnivml_hook/packages.txt").read_text().splitlines()
    rows = [row for line in lines if (row := line.partition("#")[0].split())]
    assert len({row[0] for row in rows}) == len(rows) > 0
    for name, role, *options in rows:
        assert role in ("binding", "monitor", "reader", "probe", "needs-cuda"), name
        known = {"reads", "with", "unmasked"}
        assert {option.partition("=")[0] for option in options} <= known, name
