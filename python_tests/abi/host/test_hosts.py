"""Hosts that are unusual, but real. The scenes are in c/hosts.c."""

import resource
import shutil
import socket
import time
from pathlib import Path

import pynvml as n
import pytest

from testbed import LIBRARY, needs, rocm_smi
from testbed.child import in_child
from testbed.run import code, compile_c, run, shared_object

PLUGIN = """
void in_constructor(void);
__attribute__((constructor)) static void start(void) { in_constructor(); }
"""


def test_address_sanitizer_finds_no_leak(radeon, tmp_path):
    source = Path(__file__).parent / "c/sanitized.c"
    host = compile_c(source, tmp_path / "host", "-fsanitize=address", "-lnvidia-ml")
    assert run(host).stderr == ""


@pytest.mark.parametrize("limit", [256, 1024])
def test_a_preloaded_library_keeps_track_of_the_hosts_descriptors(radeon, tmp_path, limit):
    """socket_wrapper shows a Unix socket as an IP one, for as long as it knows the number."""
    needs.require("socket_wrapper")

    def program():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
        sockets = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(20)]
        for port, each in enumerate(sockets, 5000):
            each.bind(("127.0.0.1", port))
        n.nvmlInit()
        gpu = n.nvmlDeviceGetHandleByIndex(0)
        n.nvmlDeviceGetTotalEnergyConsumption(gpu)
        while len(n.nvmlDeviceGetSamples(gpu, n.NVML_TOTAL_POWER_SAMPLES, 0)[1]) < 3:
            time.sleep(0.05)
        return [each.getsockname() for each in sockets]

    # A short name, since a Unix socket's path has 108 bytes.
    wrapper = ["env", "-C", tmp_path, "LD_PRELOAD=libsocket_wrapper.so", "SOCKET_WRAPPER_DIR=."]
    assert in_child(program, wrapper) == [("127.0.0.1", port) for port in range(5000, 5020)]


@pytest.mark.parametrize("scene", ["init_in_a_constructor", "energy_in_a_constructor"])
def test_a_plugins_constructor_calls_while_another_thread_does(radeon, play, tmp_path, scene):
    plugin = shared_object(tmp_path / "plugin.so", PLUGIN)
    assert play(scene, ["env", f"PLUGIN={plugin}"]) == ["done"]


def test_energy_rises_beside_a_real_time_caller(radeon, play):
    assert play("a_pinned_caller_spins", ["chrt", "--fifo", "1"]) == ["done"]


@pytest.mark.parametrize(
    "scene", ["close_range_kills_the_process", "close_range_kills_the_thread", "a_new_thread_kills"]
)
def test_no_thread_under_a_programs_own_seccomp_filter(radeon, play, scene):
    assert play(scene) == ["done"]


def test_a_containers_filter_is_no_reason_to_go_without(radeon, play):
    assert play("in_a_container", ["unshare", "-Urpf", "--mount-proc"]) == ["done"]


def test_a_thread_of_io_urings_does_not_keep_the_process_alive(radeon, play):
    lines = play("io_uring_polls")
    if lines == ["no io_uring"]:
        pytest.skip("needs io_uring")
    assert lines == ["main ends"]


def test_nor_do_the_threads_of_another_copy(radeon, play, tmp_path):
    copy = shutil.copy(LIBRARY, tmp_path / "copy.so")
    assert play("two_copies_run_threads", ["env", f"COPY={copy}"]) == ["main ends"]


def test_a_forked_child_of_a_host_that_uses_dlmopen(radeon, play):
    assert play("fork_under_dlmopen") == ["done"]


# Its entry points catch exceptions, as ROCm SMI's do, and the assertion is in a function below one.
# Had that function anything to clean up, the process would end, as the manual says.
FAILING_ROCM_SMI = """
#include <array>
#include <cassert>
#include <cstdint>
uint32_t read_load(uint32_t index) {
    assert(index != 0);
    return std::array<uint32_t, 2>{50, 60}.at(index);
}
extern "C" {
int rsmi_version_get(uint32_t *version) { return version[0] = 7, 0; }
int rsmi_init(uint64_t) { return 0; }
int rsmi_num_monitor_devices(uint32_t *count) { return *count = 1, 0; }
int rsmi_dev_pci_id_get(uint32_t, uint64_t *id) { return *id = 3 << 8, 0; }
int rsmi_dev_busy_percent_get(uint32_t index, uint32_t *percent) {
    try { return *percent = read_load(index), 0; } catch (...) { return 6; }
}
}
"""


def test_a_failed_assertion_that_rocm_smi_can_catch_is_an_error(radeon, tmp_path, monkeypatch):
    prefix = rocm_smi.install(tmp_path / "rocm")
    (tmp_path / "rocm.cc").write_text(FAILING_ROCM_SMI)
    library = prefix / "lib/librocm_smi64.so.1"
    run("c++", "-O2", "-shared", "-fPIC", tmp_path / "rocm.cc", "-o", library)
    monkeypatch.setenv("OMNIVML_BACKENDS", "rocm-smi")
    monkeypatch.setenv("ROCM_PATH", str(prefix))

    def program():
        n.nvmlInit()
        return code(n.nvmlDeviceGetUtilizationRates, n.nvmlDeviceGetHandleByIndex(0))

    assert in_child(program) == n.NVML_ERROR_NOT_SUPPORTED
