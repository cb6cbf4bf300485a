"""The tables of models and drivers, and the tools that refresh them."""

import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pynvml as n
import pytest

from testbed import REPO
from testbed.machine import write
from testbed.run import run
from testbed.smi import query, smi
from testbed.vendors import add_intel


@pytest.mark.parametrize(
    ("declared", "device", "mebibytes", "capability"),
    [
        ("p4", "1BB3", 7680, "6.1"),
        ("p40", "1B38", 23040, "6.1"),
        ("A100-PCIE-40GB", "20F1", 40960, "8.0"),
        ("V100-PCIE-32GB", "1DB6", 32768, "7.0"),
        ("H20-3e", "232C", 143771, "9.0"),
        ("RTX 4060 Ti", "2803", 8188, "8.9"),
        ("RTX 4060 Ti 16 GB", "2805", 16380, "8.9"),
        ("4090 D", "2685", 24564, "8.9"),
        ("RTX 4060 Laptop", "28A0", 8188, "8.9"),
        ("5050", "2D83", 8151, "12.0"),
        ("A4500", "2232", 20470, "8.6"),
        ("RTX 5000 Ada", "26B2", 32760, "8.9"),
        ("RTX 4000 SFF Ada", "27B0", 20475, "8.9"),
        ("RTX PRO 4000 Blackwell", "2C34", 24467, "12.0"),
        ("Quadro RTX 6000", "1E30", 23040, "7.5"),
    ],
)
def test_nvidias_models(monkeypatch, declared, device, mebibytes, capability):
    monkeypatch.setenv("OMNIVML_GPUS", declared)
    assert query("pci.device_id,memory.total,compute_cap") == [
        [f"0x{device}10DE", str(mebibytes), capability]
    ]


def test_rubin(gpus, monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "sm_107,sm_103")
    expected = [n.NVML_DEVICE_ARCH_RUBIN, n.NVML_DEVICE_ARCH_BLACKWELL]
    assert [n.nvmlDeviceGetArchitecture(gpu) for gpu in gpus()] == expected
    assert ": Rubin" in smi("-q", "-i", 0)


def test_the_newest_drivers(monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", "h100")
    for cuda, driver in ("13.4", "615.71.09"), ("13.5", "620.70.06"):
        monkeypatch.setenv("OMNIVML_CUDA_VERSION", cuda)
        assert query("driver_version") == [[driver]]
    # NVIDIA numbers its header's package after CUDA, and its bindings' after the driver.
    monkeypatch.setenv("OMNIVML_CUDA_VERSION", version("nvidia-nvml-dev").rsplit(".", 1)[0])
    assert query("driver_version")[0][0].split(".")[0] == version("nvidia-ml-py").split(".")[1]


@pytest.mark.parametrize(
    ("device", "name", "gibibytes"),
    [
        (0x7D51, "Arc Pro 130T/140T", 64),
        (0xB080, "Arc B390", 64),
        (0xFD80, "Graphics", 64),
        (0x7DD1, "Named Since", 64),
        (0x0BD7, "Data Center GPU Max 1350", 96),
        (0x56C2, "Data Center GPU Flex 170V", None),
    ],
)
def test_intels_models(machine, device, name, gibibytes):
    add_intel(machine, "xe", device)
    write(machine.root, {"usr/share/misc/pci.ids": "8086  Intel\n\t7dd1  Chip [Intel Named Since]"})
    total = str(gibibytes << 10) if gibibytes else "[N/A]"
    assert query("name,memory.total") == [[f"Intel {name}", total]]


def test_refreshing_intels_table(tmp_path):
    table = Path(shutil.copy(REPO / "src/backend/intel/models.txt", tmp_path))
    before = set(table.read_text().splitlines())
    macros = [("SKL", "0001"), ("TGL_GT1", "FFF0"), ("BMG", "FFF1")]
    header = "\n".join(
        f"#define INTEL_{name}_IDS(M) \\\n\tM(0x{device}, x)" for name, device in macros
    )
    ids = "8086  Intel\n\t56a5  DG2 [Renamed]\n\tfff0  A [Intel Arc Z1]\n\tfff1  B [Arc Z9]\n8087  Next"
    write(tmp_path, {"pciids.h": header, "pci.ids": ids})
    tool = ["env", "-C", REPO, sys.executable, "-m", "tools.refresh_intel_models"]
    said = run(*tool, tmp_path / "pciids.h", tmp_path / "pci.ids", table).stdout
    assert before ^ set(table.read_text().splitlines()) == {
        "fff0; Arc Z1; shared",
        "fff1; Arc Z9; unknown",
    }
    assert "56a5: Arc A380; pci.ids has DG2 [Renamed]" in said


def test_refreshing_nvidias_table(tmp_path):
    ids = "10de  NVIDIA\n\t2684  AD102 [GeForce RTX 4090]\n\t2fff  AD102GL [RTX Z9]"
    write(tmp_path, {"good": ids, "bad": ids.replace("4090", "4080")})
    tool = ["env", "-C", REPO, sys.executable, "-m", "tools.refresh_nvidia_models"]
    assert run(*tool, tmp_path / "good").stdout == "? | 8.9 | ? | 2fff | ? | NVIDIA RTX Z9\n"
    with pytest.raises(AssertionError, match="2684 is NVIDIA GeForce RTX 4090 here"):
        run(*tool, tmp_path / "bad")
