"""Who is answered on a Radeon that no CUDA can use."""

from pathlib import Path

import pynvml
import pytest

from testbed.hook import ASKS, IS_MAPPED, NONE
from testbed.machine import write

pytestmark = pytest.mark.usefixtures("radeon")


@pytest.mark.parametrize("way", ["ask", "direct"])
def test_each_caller_gets_its_own_answer_in_any_order(python, way):
    python.install("watch", "meter", "chooser", "chooser.dashboard", "unlisted", "torch")
    script = f"""
        import watch, meter, chooser.dashboard, unlisted, torch
        for _ in range(2):
            print(unlisted.{way}(), chooser.{way}(), torch.{way}())
            print({way}(), watch.{way}(), meter.{way}(), chooser.dashboard.{way}())
    """
    assert python.words(script) == ([NONE] * 3 + ["1"] * 4) * 2


def test_a_refused_package_sees_what_it_would_without_us_and_nothing_is_loaded(python):
    python.install("unlisted", code="def load(): import ctypes; ctypes.CDLL('libnvidia-ml.so.1')")
    script = f"""
        import unlisted
        try:
            unlisted.load()
        except OSError as error:
            print(repr(error), unlisted.ask(), {IS_MAPPED})
    """
    assert python.words(script) == python.words(script, OMNIVML_HOOK="off")
    assert python.words(script)[-2:] == [NONE, "False"]


def test_the_innermost_code_decides(python):
    python.install("watch", "unlisted")
    script = "import watch, unlisted as u; print(u.call(ask), u.call(watch.ask), watch.call(u.ask))"
    assert python.words(script) == ["1", "1", NONE]


def test_bindings_and_readers_are_looked_through(python):
    python.install("middle", "meter", "watch", "unlisted")
    script = """
        import middle, meter, watch, unlisted
        for function in (middle.ask, meter.ask):
            print(function(), watch.call(function), unlisted.call(function))
    """
    assert python.words(script) == ["1", "1", NONE] * 2


def test_a_copy_of_pynvml_is_a_binding_wherever_it_lies(python, tmp_path):
    python.install("watch", "unlisted")
    source = Path(pynvml.__file__).read_text()
    write(python.site, {"watch/copy.py": source, "unlisted/copy.py": source})
    write(tmp_path, {"own_copy.py": source})
    script = """
        import own_copy, unlisted.copy, watch.copy
        for copy in (own_copy, unlisted.copy, watch.copy):
            for caller in (call, watch.call, unlisted.call):
                try:
                    print(caller(copy.nvmlInit) or "ok")
                except copy.NVMLError as error:
                    print(error.value)
    """
    assert python.words(script) == ["ok", "ok", "12"] * 3


def test_a_package_that_imports_all_of_pynvml_is_no_binding(python):
    python.install(
        "unlisted", code="from pynvml import *\nfrom pynvml import _nvmlGetFunctionPointer"
    )
    assert python.words("import unlisted; print(unlisted.ask())") == [NONE]


def test_a_refused_package_that_cleans_up_does_not_end_a_monitors_session(python):
    code = """
        def probe():
            import contextlib, pynvml
            ask()
            with contextlib.suppress(pynvml.NVMLError_Uninitialized):
                pynvml.nvmlShutdown()
    """
    python.install("unlisted", code=code)
    script = "import pynvml, unlisted; ask(); unlisted.probe(); print(pynvml.nvmlDeviceGetCount())"
    assert python.words(script) == ["1"]


def test_a_package_is_known_at_import_in_a_thread_and_behind_exec(python):
    code = """
        import concurrent.futures, contextlib, pynvml
        at_import = ask()
        in_thread = lambda: concurrent.futures.ThreadPoolExecutor().submit(ask).result()
        def behind_exec():
            with contextlib.suppress(pynvml.NVMLError_LibraryNotFound):
                exec("import pynvml; pynvml.nvmlInit()", {})
                return 1
            return "LibraryNotFound"
    """
    python.install("unlisted", "meter", code=code)
    script = "import {} as it; print(it.at_import, it.in_thread(), it.behind_exec())"
    assert python.words(script.format("unlisted")) == [NONE] * 3
    assert python.words(script.format("meter")) == ["1"] * 3


@pytest.mark.parametrize("name, answer", [("watch", "1"), ("meter", "1"), ("unlisted", NONE)])
def test_a_package_that_is_run_as_a_program(python, name, answer):
    write(python.site, {f"{name}/__init__.py": "", f"{name}/__main__.py": ASKS + "print(ask())"})
    assert python.output("-m", name).split() == [answer]
    assert python.output(python.site / name / "__main__.py").split() == [answer]


def test_scripts_modules_plug_ins_and_cells_are_the_users_own(python, tmp_path):
    code = """
        def plug_in(path):
            import importlib.util
            spec = importlib.util.spec_from_file_location("a plug-in", path)
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module.ask()
        def cell(code):
            exec(compile(code, "<cell 1>", "exec"), {"__name__": "__main__"})
    """
    python.install("unlisted", code=code)
    main = f"""
import unlisted, project.gpu
print(ask(), project.gpu.ask(), unlisted.plug_in("nodes/monitor.py"))
unlisted.cell({ASKS!r} + "print(ask())")
"""
    write(tmp_path, {"main.py": ASKS + main, "project/gpu.py": ASKS, "nodes/monitor.py": ASKS})
    assert python.output("main.py").split() == ["1"] * 4


def test_a_probe_is_known_in_a_checkout_and_a_package_in_a_target_folder(python, tmp_path):
    write(tmp_path, {"chooser/__init__.py": ASKS, "own.py": ASKS})
    python.install("vendored", "vendored.gpu", folder=tmp_path)
    script = "import chooser, own, vendored.gpu as gpu, vendored\n"
    script += "print(chooser.ask(), vendored.ask(), gpu.ask(), own.ask())"
    assert python.words(script) == [NONE, NONE, NONE, "1"]


def test_a_copy_of_pytorchs_function_is_known_by_its_name(python):
    script = ASKS.replace("def direct", "def _raw_device_count_nvml")
    assert python.words(script + "print(_raw_device_count_nvml(), direct())") == [NONE, "1"]


def test_the_name_without_a_version_and_the_librarys_functions_work_as_usual(python):
    script = """
        import ctypes
        nvml = ctypes.cdll.LoadLibrary("libnvidia-ml.so")
        print(nvml.nvmlShutdown())
        nvml.nvmlInitWithFlags.argtypes, nvml.nvmlInitWithFlags.restype = [ctypes.c_uint], bool
        print(nvml.nvmlInitWithFlags(0), ctypes.cast(nvml.nvmlInit, ctypes.c_void_p).value > 0)
        print(nvml.nvmlShutdown(), nvml.nvmlShutdown())
    """
    assert python.words(script) == ["1", "False", "True", "0", "1"]


def test_cffi_follows_the_rule(python):
    # In cffi's `api.py`, `FFI.dlopen` comes down to this call. python_tests/heavy has the real one.
    backend = "import _ctypes\ndef load_library(name, flags): return _ctypes.dlopen(name, flags)"
    opens = "def dlopen(name): import _cffi_backend; return _cffi_backend.load_library(name, 0)"
    write(python.site, {"_cffi_backend.py": backend, "cffi.py": opens})
    python.install("unlisted")
    script = """
        import cffi, unlisted
        for caller in (unlisted.call, call, unlisted.call):
            try:
                print(caller(cffi.dlopen, "libnvidia-ml.so.1") != 0)
            except OSError:
                print(False)
    """
    assert python.words(script) == ["False", "True", "False"]


def test_an_enabled_native_package_finds_the_library_as_it_is_imported(python):
    code = """
        import _ctypes
        try:
            found = _ctypes.dlopen("libnvidia-ml.so.1") != 0
        except OSError:
            found = False
    """
    python.install("compiled", "unlisted", code=code)
    script = "import unlisted, compiled; print(unlisted.found, compiled.found)"
    assert python.words(script) == ["False", "False"]
    python.switch("enable", "compiled")
    assert python.words(script) == ["False", "True"]


def test_a_monitor_that_fails_on_a_mask_without_a_gpu(python):
    python.install("worker")

    def answer(mask):
        (word,) = python.words("import worker; print(worker.ask())", CUDA_VISIBLE_DEVICES=mask)
        return word

    script = """
        import pynvml
        pynvml.nvmlInit()
        print(pynvml.nvmlDeviceGetUUID(pynvml.nvmlDeviceGetHandleByIndex(0)))
    """
    (uuid,) = python.words(script)
    assert [answer(mask) for mask in ("", "0", uuid)] == ["1"] * 3
    others = "GPU-9baca7f5-0000-01ac-6b05-8da14d6e9005"
    assert [answer(mask) for mask in ("-1", "1", "no", "GPU-", others)] == [NONE] * 5


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_rule_holds_in_a_child(python, tmp_path, method):
    python.install("unlisted")
    main = f"""
def both():
    import unlisted
    print(unlisted.ask(), ask(), flush=True)

if __name__ == "__main__":
    import multiprocessing
    both()
    child = multiprocessing.get_context({method!r}).Process(target=both)
    child.start()
    child.join()
"""
    write(tmp_path, {"main.py": ASKS + main})
    assert python.output("-I", "main.py").split() == [NONE, "1"] * 2
