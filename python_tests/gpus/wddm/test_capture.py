"""A capture's replies give the same answers again, on Linux and under Wine."""

import pytest

from testbed import wddm
from testbed.smi import query, smi

FIXED = "name,pci.bus_id,uuid,memory.total,memory.used,temperature.gpu,temperature.memory,fan.speed"
FIXED += ",clocks.sm,clocks.mem,clocks.max.sm,pcie.link.gen.current,vbios_version,power.limit"
MACHINES = {
    "amd": [*wddm.radeons(), *wddm.generations(), wddm.strix_halo()],
    "intel": wddm.intel_pair(),
}


@pytest.mark.parametrize("vendor", MACHINES)
def test_replay(host, vendor, monkeypatch):
    monkeypatch.setenv("OMNIVML_DEVICES", "all")
    host.show(MACHINES[vendor])
    # Intel's power is a rate, which is never quite the same twice.
    fields = FIXED + ",power.draw" * (vendor == "amd")
    arguments = (f"--query-gpu={fields}", "--format=csv,noheader")
    live = host.run("nvidia-smi", *arguments).splitlines()
    folder = host.capture()
    assert host.scene.held() == []
    host.show([])
    assert len(live) == len(MACHINES[vendor]) - 1
    assert host.run("nvidia-smi", *arguments, OMNIVML_ROOT=folder).splitlines() == live

    monkeypatch.setenv("OMNIVML_ROOT", str(folder))
    assert smi(*arguments).splitlines() == live
    rates = query("utilization.gpu,utilization.decoder,power.draw", "-i", "0000:03:00.0")[0]
    # The scheduler may have held up the capture between a reply and its time.
    expected = (60, 45, 238) if vendor == "amd" else (70, 20, 150)
    known = 3 if host.is_windows else 2
    assert list(map(float, rates[:known])) == pytest.approx(expected[:known], rel=0.3)
    apps = smi("--query-compute-apps=pid,name", "--format=csv")
    assert ("12220, process-12220" if vendor == "amd" else "4400, process-4400") in apps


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
