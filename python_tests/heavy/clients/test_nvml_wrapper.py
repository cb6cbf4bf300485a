"""The nvml-wrapper crate."""

import json

from testbed import GIB, MIB
from testbed.clients import output


def test_it_reads_the_same_after_unloading_and_loading_again():
    first, second = map(json.loads, output("mi210x8", "with-nvml-wrapper").splitlines())
    assert first == second
    assert [gpu["celsius"] for gpu in first] == [58, 59, 35, 36, 37, 38, 64, 40]
    assert first[6] == {
        "name": "AMD Instinct MI210",
        "index_by_uuid": 6,
        "index_by_bus_id": 6,
        "bus_id": "00000000:83:00.0",
        "used": 12305 * MIB,
        "total": 65520 * MIB,
        "busy": 96,
        "celsius": 64,
        "milliwatts": 246_000,
        "milliwatts_field": 246_000,
        "megahertz": 1700,
        "processes": [[90377, 12 * GIB]],
    }
