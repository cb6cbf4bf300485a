"""The hook has a copy of the library's test for ZLUDA. One table of layouts holds both to the truth."""

import shutil

import pytest

from testbed import DIST, LIBRARY, hook
from testbed.run import shared_object

BOTH = f"""
import ctypes
from _omnivml_hook import system

hooks = system.cuda_is_zluda()
nvml, handle, name = ctypes.CDLL({str(LIBRARY)!r}), ctypes.c_void_p(), ctypes.create_string_buffer(96)
assert nvml.nvmlInit_v2() == nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(handle)) == 0
assert nvml.nvmlDeviceGetName(handle, name, len(name)) == 0
print(hooks, name.value.endswith(b" [ZLUDA]"))
"""
# Whether CUDA is ZLUDA, with the folders that `folders` makes on each of the loader's lists.
LAYOUTS = [
    (False, {}),
    (True, {"LD_LIBRARY_PATH": "{zluda}"}),
    (True, {"LD_LIBRARY_PATH": "/no/such;{zluda}:{nvidia}"}),
    (False, {"LD_LIBRARY_PATH": "{nvidia}:{zluda}"}),
    (True, {"LD_LIBRARY_PATH": "{copied}"}),
    (True, {"LD_LIBRARY_PATH": "{linked}"}),
    (True, {"LD_LIBRARY_PATH": "{unlinked}"}),
    (False, {"LD_LIBRARY_PATH": "{mentions_hip}"}),
    (False, {"LD_LIBRARY_PATH": "{garbled}"}),
    (True, {"LD_LIBRARY_PATH": "{nvidia}", "LD_PRELOAD": "{zluda}/libcuda.so.1"}),
    (False, {"LD_LIBRARY_PATH": "{zluda}", "LD_PRELOAD": "{nvidia}/libcuda.so.1"}),
    (True, {"LD_LIBRARY_PATH": "{nvidia}", "LD_AUDIT": "{zluda}/zluda_ld"}),
    (True, {"ldconfig": "{zluda}"}),
    (True, {"ldconfig": "{copied}"}),
    (False, {"ldconfig": "{nvidia}"}),
    (False, {"ldconfig": "{zluda}", "LD_LIBRARY_PATH": "{nvidia}"}),
    (True, {"ldconfig": "{nvidia}", "LD_LIBRARY_PATH": "{zluda}"}),
    (True, {"ldconfig": "{nvidia}", "loaded": "{zluda}/libcuda.so.1"}),
    (True, {"ldconfig": "{zluda}:{nvidia}"}),
    (False, {"ldconfig": "{nvidia}:{zluda}"}),
    (False, {"LD_LIBRARY_PATH": "{query}"}),
    (True, {"LD_LIBRARY_PATH": "{query}:{zluda}"}),
    (False, {"LD_LIBRARY_PATH": "{query}:{nvidia}:{zluda}"}),
    (True, {"LD_LIBRARY_PATH": "{query}:{zluda}", "loaded": "libcuda.so.1"}),
]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root, soname = tmp_path_factory.mktemp("cudas"), "-Wl,-soname,libcuda.so.1"
    zluda = hook.zluda(root / "zluda")
    shared_object(zluda / "zluda_ld", "unsigned la_version(unsigned it) { return it; }")
    shared_object(root / "nvidia/libcuda.so.1", "", soname)
    hip = shared_object(root / "hip/libamdhip64.so.6", "", "-Wl,-soname,libamdhip64.so.6")
    shared_object(root / "copied/libcuda.so.1", "", soname, "-Wl,--no-as-needed", hip)
    shared_object(root / "mentions_hip/libcuda.so.1", 'char text[] = "\\0libamdhip64.so";')
    for name in ("linked", "unlinked", "garbled"):
        (root / name).mkdir()
    (root / "linked/libcuda.so.1").symlink_to(zluda / "libcuda.so.1")
    shutil.copy(zluda / "libnvcuda.so", root / "unlinked")
    (root / "garbled/libcuda.so.1").write_bytes(b"\x7fELF\x02" + b"\xff" * 200)
    (root / "query").symlink_to(DIST / "lib/cuda-query")
    return {folder.name: folder for folder in root.iterdir()}


@pytest.mark.parametrize("is_zluda, layout", LAYOUTS, ids=str)
def test_hook_and_library_agree(python, radeon, folders, tmp_path, is_zluda, layout):
    options = {name: value.format(**folders) for name, value in layout.items()}
    if "ldconfig" in options:
        options["under"] = hook.with_cache(tmp_path / "cache", *options.pop("ldconfig").split(":"))
    first = f"import ctypes; ctypes.CDLL({options.pop('loaded', None)!r})"
    assert python.words(first + BOTH, **options) == [str(is_zluda)] * 2


def test_pynvml_gets_ours_where_ldconfig_knows_zludas(python, radeon, zluda, tmp_path):
    under = hook.with_cache(tmp_path / "cache", zluda)
    assert python.words("print(ask())", under=under, OMNIVML_HOOK="off") == ["7"]
    assert python.words("print(ask())", under=under) == ["1"]
