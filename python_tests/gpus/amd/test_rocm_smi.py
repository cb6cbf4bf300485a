"""The rocm-smi back end, on a stand-in. A process loads ROCm SMI once, so each test has its own."""

import json
import textwrap

import pytest

from testbed import GIB, rocm_smi
from testbed.mi300 import add_mi300x, gpu_metrics
from testbed.run import python

BUSY = "n.nvmlDeviceGetUtilizationRates(gpus[0]).gpu"


@pytest.fixture
def rocm(tmp_path, monkeypatch):
    monkeypatch.setenv("OMNIVML_BACKENDS", "rocm-smi")
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "rocm"))
    return tmp_path / "rocm"


def ask(expression, before=""):
    """The expression's value. Anything else that is printed fails the test."""
    start = """
        import json, os
        n.nvmlInit()
        gpus = [n.nvmlDeviceGetHandleByIndex(i) for i in range(n.nvmlDeviceGetCount())]
    """
    parts = [textwrap.dedent(start), textwrap.dedent(before), f"print(json.dumps({expression}))"]
    result = python("\n".join(parts))
    assert result.stderr == ""
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("file", "major"),
    [
        ("lib/librocm_smi64.so.1", 1),
        ("lib/librocm_smi64.so.1", 7),
        ("lib/librocm_smi64.so.5", 5),
        ("lib/librocm_smi64.so.6", 6),
        ("lib64/librocm_smi64.so.7", 7),
        ("lib/librocm_smi64.so", 7),
    ],
)
def test_every_soname_loads_quietly_and_the_version_picks_the_layout(
    radeon, rocm, file, major, monkeypatch
):
    rocm_smi.install(rocm, file, major)
    monkeypatch.setenv("RSMI_DEBUG_INFINITE_LOOP", "1")
    clocks = "n.nvmlDeviceGetClockInfo(gpus[0], 0), n.nvmlDeviceGetMaxClockInfo(gpus[0], 0)"
    assert ask(f"[{BUSY}, {clocks}]") == [71, 900, 1200]


def test_a_file_that_is_no_library_is_passed_over(radeon, rocm):
    rocm_smi.install(rocm, "lib/librocm_smi64.so.5", 5)
    (rocm / "lib/librocm_smi64.so.1").write_text("not a library")
    assert ask(BUSY) == 71


def test_order_and_identity_are_hips(machine, rocm):
    rocm_smi.install(rocm)
    machine.add_radeon("0000:04:00.0", unique_id=0x1234ABCD5678EF90)
    machine.add_radeon("0000:03:00.0")
    assert ask("[n.nvmlDeviceGetUtilizationRates(gpu).gpu for gpu in gpus]") == [72, 71]
    assert ask("[n.nvmlDeviceGetName(gpus[0]), n.nvmlDeviceGetUUID(gpus[0])]") == [
        "AMD Radeon RX 7900 XTX",
        "GPU-31323334-6162-6364-3536-373865663930",
    ]


@pytest.mark.parametrize(("pool", "used"), [(24 * GIB, 5 * GIB), (32 * GIB, 7 * GIB)])
def test_memory_is_the_region_that_hip_allocates_from(machine, rocm, pool, used):
    rocm_smi.install(rocm)
    machine.add_radeon(pool=pool)
    memory = "memory = n.nvmlDeviceGetMemoryInfo(gpus[0])"
    assert ask("[memory.total, memory.used]", memory) == [pool, used]


def test_ecc_errors_leave_out_links_and_blocks_without_a_count(radeon, rocm):
    rocm_smi.install(rocm)
    assert ask("n.nvmlDeviceGetTotalEccErrors(gpus[0], 0, 0)") == 1 + 4


def test_a_function_that_the_release_lacks_is_not_supported(radeon, rocm):
    rocm_smi.install(rocm)
    script = """
        try:
            code = n.nvmlDeviceGetTemperature(gpus[0], 0)
        except n.NVMLError_NotSupported:
            code = "not supported"
    """
    assert ask("code", script) == "not supported"


def test_a_sleeping_gpu_is_not_asked(radeon, rocm):
    rocm_smi.install(rocm)
    radeon.set_power(control="auto", runtime_status="suspended")
    assert ask(f"[{BUSY}, n.nvmlDeviceGetClockInfo(gpus[0], 0)]") == [0, 0]
    assert (rocm / "calls").read_text() == "init 0\n"


@pytest.mark.parametrize("major", [5, 7])
def test_other_threads_and_forked_children_can_read(radeon, rocm, major):
    rocm_smi.install(rocm, major=major)
    script = f"""
        import concurrent.futures
        with concurrent.futures.ThreadPoolExecutor() as pool:
            in_thread = pool.submit(lambda: {BUSY}).result()
        if os.fork() == 0:
            os._exit({BUSY})
        in_child = os.waitstatus_to_exitcode(os.wait()[1])
    """
    assert ask(f"[in_thread, in_child, {BUSY}]", script) == [71, 71, 71]


@pytest.mark.parametrize("fault", ["absent", "broken"])
def test_without_it_the_next_back_end_reads_the_gpu(radeon, rocm, monkeypatch, fault):
    if fault == "broken":
        (rocm_smi.install(rocm) / "broken").touch()
    monkeypatch.setenv("OMNIVML_BACKENDS", "rocm-smi,amdgpu")
    assert ask(BUSY) == 37


def test_it_is_not_loaded_by_default(radeon, rocm, monkeypatch):
    rocm_smi.install(rocm)
    monkeypatch.delenv("OMNIVML_BACKENDS")
    assert ask(f"[{BUSY}, 'librocm_smi64' in open('/proc/self/maps').read()]") == [37, False]


def test_partitions_have_their_own_load(machine, rocm):
    rocm_smi.install(rocm)
    table = gpu_metrics(8, [{"gfx_busy_inst": [90]}, {"gfx_busy_inst": [10]}])
    add_mi300x(machine, mode="DPX").set(gpu_metrics=table)
    assert ask("[n.nvmlDeviceGetUtilizationRates(gpu).gpu for gpu in gpus]") == [90, 10]


def test_an_mi250s_dies_share_their_power(machine, rocm):
    rocm_smi.install(rocm)
    machine.add_radeon("0000:03:00.0", device=0x740C, gfx=90010)
    second = machine.add_radeon("0000:04:00.0", device=0x740C, gfx=90010)
    second.set_hwmon(power1_average=0, power1_cap=0)
    assert ask("[n.nvmlDeviceGetPowerUsage(gpu) for gpu in gpus]") == [75_000, 75_000]


def test_an_apus_pool_that_is_nearly_the_size_of_its_carve_out(machine, rocm):
    rocm_smi.install(rocm)
    machine.add_radeon(pool=int(23.5 * GIB), gfx=110501).set(mem_info_gtt_used=20 * GIB)
    assert ask("n.nvmlDeviceGetMemoryInfo(gpus[0]).used") == 20 * GIB
