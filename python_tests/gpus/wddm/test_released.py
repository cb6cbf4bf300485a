"""The files `wddm.tsv` that release 0.2.0 wrote of the stand-ins' machines still replay."""

import lzma
from pathlib import Path

import pytest

from testbed.machine import write
from testbed.smi import query, smi

NONE = "[N/A]"
FIELDS = "name,memory.total,memory.used,temperature.gpu,temperature.memory,fan.speed,clocks.sm"
XTX, ARC = "AMD Radeon RX 7900 XTX", "Intel(R) Arc(TM) A750 Graphics"


@pytest.mark.parametrize(
    ("name", "readings", "load", "watts", "pid"),
    [
        ("wsl-radeons", [XTX, "24560", "6144", "56", "N/A", "24", "2304"], 60, None, 12220),
        ("windows-radeons", [XTX, "24560", "6144", "57", "64", "24", "2304"], 60, 238, 12220),
        ("windows-intel", [ARC, "8096", "2048", "66", "72", NONE, "2050"], 70, 150, 4400),
    ],
)
def test_replay(name, readings, load, watts, pid, tmp_path, monkeypatch):
    replies = lzma.decompress((Path(__file__).parent / f"released/{name}.tsv.xz").read_bytes())
    write(tmp_path, {"wddm.tsv": replies})
    monkeypatch.setenv("OMNIVML_ROOT", str(tmp_path))
    monkeypatch.setenv("OMNIVML_DEVICES", "all")
    assert len(query("name")) == 2
    card = ("-i", "0000:03:00.0")
    assert query(FIELDS, *card) == [readings]
    ((percent, power),) = query("utilization.gpu,power.draw", *card)
    assert int(percent) == pytest.approx(load, abs=3)
    assert (None if power == NONE else float(power)) == pytest.approx(watts, abs=3)
    assert str(pid) in smi("--query-compute-apps=pid", "--format=csv").split()
