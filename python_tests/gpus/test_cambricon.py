"""Cambricon MLUs, against a stand-in for CNDev. Expected values are those of testbed/cndev.c."""

import ctypes
from pathlib import Path

import pynvml as n
import pytest

from testbed import DIST
from testbed.child import in_child
from testbed.machine import write
from testbed.run import compile_c, python, run

SOURCE = Path(__file__).parents[1] / "testbed/cndev.c"
NAMES = """
n.nvmlInit()
print([n.nvmlDeviceGetName(n.nvmlDeviceGetHandleByIndex(i)) for i in range(n.nvmlDeviceGetCount())])
"""


@pytest.fixture
def install(machine, tmp_path, monkeypatch):
    def install_api(version=6):
        write(machine.root, {"dev/cambricon_ctl": b""})
        compile_c(SOURCE, tmp_path / "libcndev.so", "-shared", "-fPIC", f"-DAPI={version}")
        monkeypatch.setenv("LD_LIBRARY_PATH", f"{DIST}/lib:{tmp_path}")

    return install_api


@pytest.mark.parametrize("version", [5, 6])
def test_readings(install, version):
    install(version)
    fields = """name,pci.bus_id,pci.device_id,pci.sub_device_id,memory.total,memory.used,
        utilization.gpu,temperature.gpu,temperature.memory,power.draw,power.limit,fan.speed"""
    query = f"--query-gpu={''.join(fields.split())}"
    rows = run(DIST / "bin/nvidia-smi", query, "--format=csv,noheader,nounits", "--id=0,1").stdout
    fan = 45 if version == 5 else "N/A"  # Since 2024 the header calls the field "Reserved".
    ids = "0x0370CABC, 0x0057CABC, 24576, 1024"
    assert rows.replace("[N/A]", "N/A").splitlines() == [
        f"Cambricon MLU370-X8, 00000001:4F:00.0, {ids}, 64, 58, 47, 77.00, 250.00, {fan}",
        f"Cambricon MLU 0370, 00000001:50:00.0, {ids}, N/A, 41, N/A, N/A, 250.00, N/A",
    ]


def test_through_the_library(install):
    install()

    def program():
        n.nvmlInit()
        full, sparse, failed = map(n.nvmlDeviceGetHandleByIndex, range(3))
        assert n.nvmlDeviceGetUUID(full) == "GPU-20001012-1916-0000-0000-0000000000ab"
        assert n.nvmlDeviceGetUUID(sparse) != n.nvmlDeviceGetUUID(failed)
        assert [n.nvmlDeviceGetNumFans(full), n.nvmlDeviceGetNumFans(sparse)] == [0, 0]
        ours, memory = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.create_string_buffer(24)
        assert ours.nvmlDeviceGetMemoryInfo(failed, memory) == n.NVML_ERROR_GPU_IS_LOST
        ctypes.CDLL("libcndev.so").cndevRelease()
        assert n.nvmlDeviceGetMemoryInfo(full).free == 23 << 30

    in_child(program)


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        # mlu-exporter's total is globalMemory, and its free that less the used and the reserved.
        ({"GLOBAL": 23000, "RESERVED": 400}, "23000, 1024, 21576, 58, 77.00, 250.00"),
        ({"RESERVED": -1}, "24576, 1024, 23552, 58, 77.00, 250.00"),
        ({"USED": 30000}, "N/A, N/A, N/A, 58, 77.00, 250.00"),
        ({"CHIP": 191}, "24576, 1024, 23552, 41, 77.00, 250.00"),
        ({"POWER": 1023}, "24576, 1024, 23552, 58, N/A, 250.00"),
        ({"CAP": 2047}, "24576, 1024, 23552, 58, 77.00, N/A"),
        ({"CAP": 1}, "24576, 1024, 23552, 58, 77.00, N/A"),
    ],
)
def test_each_figure_is_judged_alone(install, monkeypatch, figures, expected):
    install()
    for name, value in figures.items():
        monkeypatch.setenv(f"MLU_{name}", str(value))
    fields = "memory.total,memory.used,memory.free,temperature.gpu,power.draw,power.limit"
    row = run(
        DIST / "bin/nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits", "--id=0"
    )
    assert row.stdout.replace("[N/A]", "N/A").strip() == expected


def test_mlus_follow_the_gpus_that_cuda_can_use(install, radeon, monkeypatch):
    install()
    assert python(NAMES).stdout.startswith("['AMD Radeon RX 7900 XTX', 'Cambricon MLU370-X8', ")
    monkeypatch.setenv("STAND_IN_NO_DRIVER", "1")
    assert python(NAMES).stdout == "['AMD Radeon RX 7900 XTX']\n"


def test_the_library_is_left_alone_without_its_device(install, machine, radeon):
    install()
    write(machine.root, {"dev/cambricon_ctl": None})

    def program():
        n.nvmlInit()
        assert "libcndev" not in Path("/proc/self/maps").read_text()

    in_child(program)
