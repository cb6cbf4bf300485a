"""A capture's replies give the same answers again, on Linux and under Wine."""

import subprocess

import pytest

from testbed import DIST, wddm
from testbed.smi import query

FIXED = "name,pci.bus_id,uuid,memory.total,memory.used,temperature.gpu,fan.speed,clocks.max.sm"
FIXED += ",pcie.link.gen.current,driver_model.current,vbios_version"


@pytest.mark.parametrize("adapters", [wddm.radeons(), wddm.intel_pair()], ids=["amd", "intel"])
def test_replay(host, adapters, monkeypatch):
    host.show(adapters)
    arguments = (f"--query-gpu={FIXED}", "--format=csv,noheader")
    live = host.run("nvidia-smi", *arguments).splitlines()
    folder = host.capture()
    host.show([])
    assert len(live) == 2
    assert host.run("nvidia-smi", *arguments, OMNIVML_ROOT=folder).splitlines() == live

    monkeypatch.setenv("OMNIVML_ROOT", str(folder))
    smi = DIST / "bin/nvidia-smi"
    assert subprocess.check_output([smi, *arguments], text=True).splitlines() == live
    is_amd = adapters[0].vendor == 0x1002
    rates = query("utilization.gpu,utilization.decoder,power.draw", "-i", 1)[0]
    load, decoder, power = (text.split()[0] for text in rates)
    # The scheduler may have held up the capture between a reply and its time.
    expected = (60, 45, 238) if is_amd else (70, 20, 150)
    assert (int(load), int(decoder)) == pytest.approx(expected[:2], rel=0.3)
    if host.is_windows:
        assert float(power) == pytest.approx(expected[2], rel=0.3)
    apps = subprocess.check_output(
        [smi, "--query-compute-apps=pid,name", "--format=csv"], text=True
    )
    assert ("12220, process-12220" if is_amd else "4400, process-4400") in apps


def test_it_has_two_moments_and_no_ids(host):
    folder = host.capture()
    host_line, *lines = (folder / "wddm.tsv").read_text().splitlines()
    assert host_line == ("windows" if host.is_windows else "wsl")
    rows = [line.split("\t") for line in lines]
    first, second = (row for row in rows if row[0] == "statistics 2 5 0 2")
    assert int(second[1]) - int(first[1]) >= 500_000 and first[2] != second[2]
    assert len(first[2]) == 2 * 0x308

    everything = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    replies = b"".join(bytes.fromhex(row[2]) for row in rows if not row[2].isalpha())
    assert b"private" not in everything
    for adapter in host.scene.adapters:
        assert adapter.luid.to_bytes(8, "little") not in replies
        assert f"{adapter.luid & 0xFFFFFFFF:08x}".encode() not in replies.lower()
        assert all(f"{adapter.luid:x}" not in row[0] for row in rows)
