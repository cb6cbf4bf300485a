"""hwloc's NVML plugin, as Debian builds it against NVIDIA's library."""

import shutil
import sysconfig
from xml.etree import ElementTree

import pytest

from testbed.clients import INSTALLED, output

LIBRARIES = INSTALLED / "debian/usr/lib" / sysconfig.get_config_var("MULTIARCH")


@pytest.fixture
def topology(monkeypatch, tmp_path):
    """Gives what lstopo finds on a machine."""
    shutil.copy(LIBRARIES / "hwloc/hwloc_nvml.so", tmp_path)
    monkeypatch.setenv("HWLOC_PLUGINS_PATH", str(tmp_path))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(LIBRARIES))
    return lambda machine: ElementTree.fromstring(output(machine, "lstopo", "--of", "xml"))


def devices(found):
    """The PCI address and the facts of each NVML device, by name."""
    return {
        device.get("name"): {"address": parent.get("pci_busid")}
        | {info.get("name"): info.get("value") for info in device.iter("info")}
        for parent in found.iter("object")
        for device in parent.findall("object[@subtype='NVML']")
    }


def test_each_gpu_hangs_from_its_pci_device(topology):
    gpus = devices(topology("mi210x8"))
    buses = ["63", "43", "03", "26", "e3", "c3", "83", "a3"]
    assert {name: gpu["address"] for name, gpu in gpus.items()} == {
        f"nvml{index}": f"0000:{bus}:00.0" for index, bus in enumerate(buses)
    }
    assert {gpu["GPUModel"] for gpu in gpus.values()} == {"AMD Instinct MI210"}
    assert len({gpu["NVIDIAUUID"] for gpu in gpus.values()}) == 8


def test_it_draws_both_hives(topology):
    (matrix,) = topology("mi210x8").findall("*[@name='NVLinkBandwidth']")
    values = [int(value) for row in matrix.iter("u64values") for value in row.text.split()]
    # KFD gives each link 50,000 MB/s. hwloc puts 1,000,000 on the diagonal.
    assert values == [
        1_000_000 if row == column else 50_000 if row // 4 == column // 4 else 0
        for row in range(8)
        for column in range(8)
    ]
