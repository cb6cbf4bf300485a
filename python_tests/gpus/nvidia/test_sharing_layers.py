"""Layers that stand between a program and NVML, as those that share a GPU among containers do."""

import ctypes
from pathlib import Path

import pynvml as n
import pytest

from testbed import LIBRARY, nvidia
from testbed.nvidia import CARDS, RADEON, gpu, names
from testbed.run import code, compile_c, shared_object


@pytest.fixture(scope="module", params=["dlopen", "linked"])
def layer(request, tmp_path_factory):
    """HAMi's own build also links against NVML."""
    links = ["-Wl,--no-as-needed", "-lnvidia-ml"] if request.param == "linked" else []
    output = tmp_path_factory.mktemp("layer") / f"lib{request.param}.so"
    source = Path(__file__).with_name("sharing_layer.c")
    return compile_c(source, output, "-shared", "-fPIC", "-ldl", "-pthread", *links)


@pytest.mark.parametrize("devices", ["cuda", "all"])
@pytest.mark.parametrize("place", ["on the path", "loaded first", "preloaded"])
def test_each_call_passes_the_layer_once(
    check, radeon, layer, stand_in, monkeypatch, devices, place
):
    if place == "loaded first":  # As the wheel's hook has it.
        monkeypatch.setenv("LD_LIBRARY_PATH", str(stand_in.parent))
    # A layer that is linked against NVIDIA's library has that one behind it, and never ours.
    has_radeon = devices == "all" and not (place == "loaded first" and "linked" in layer.name)

    def program(ours, theirs):
        for _ in range(2):
            n.nvmlInit()
            assert names() == CARDS + [RADEON] * has_radeon
            assert n.nvmlDeviceGetMemoryInfo(gpu(1)).total == 3000 << 20
            assert n.nvmlDeviceGetTemperature(gpu(1), 0) == 62
            n.nvmlShutdown()
        assert ctypes.c_int.in_dll(ctypes.CDLL(str(layer)), "memory_calls").value == 2
        assert theirs("inits").value == 0

    preload = f"{layer} {LIBRARY}" if place == "preloaded" else layer
    check(program, LD_PRELOAD=preload, OMNIVML_DEVICES=devices)


@pytest.mark.parametrize("is_preloaded", [False, True])
def test_our_nvidia_smi_shows_the_layers_quota(check, layer, monkeypatch, is_preloaded):
    monkeypatch.setenv("LD_PRELOAD", f"{layer} {LIBRARY}" if is_preloaded else str(layer))
    assert nvidia.query("name,memory.total") == ["Stand-in 0, 3000", "Stand-in 1, 3000"]


WRAPPER = """
    #include <dlfcn.h>
    int nvmlInit_v2(void) {{
        int (*init)(void) = dlsym(dlopen("libnvidia-ml.so.1", RTLD_NOW), "nvmlInit_v2");
        return init();
    }}
    {}
"""


@pytest.mark.parametrize(
    "at_load", ["", "__attribute__((constructor)) static void start(void) { nvmlInit_v2(); }"]
)
def test_a_wrapper_that_only_leads_back_to_us_is_an_error(check, search, tmp_path, at_load):
    shared_object(tmp_path / "wrapper" / nvidia.SONAME, WRAPPER.format(at_load), "-ldl")
    search(tmp_path / "wrapper")

    def program(ours, theirs):
        assert code(n.nvmlInit) == code(n.nvmlInit) == n.NVML_ERROR_UNKNOWN

    check(program)
