"""NVML's list against what four releases of the real HIP listed on the recorded machines."""

import json
from collections import Counter
from pathlib import Path

import pytest

from testbed import DIST
from testbed.hip import CUDA, HIP, PLACEHOLDER, as_a_client, gpu_nodes, lists, zluda_on
from testbed.recorded import shared, unpack
from testbed.run import compile_c
from testbed.tool import doctor, findings

RECORDS = {path.stem: json.loads(path.read_text()) for path in shared("hip/recorded").iterdir()}
RELEASES = ["5.7.1", "6.3.3", "6.4.3", "7.2.4"]

# Every intended difference, with its reason. `judge` says what must hold in its place.
DIFFERENCES = {
    "died": "The runtime dies on an empty entry in ROCR_VISIBLE_DEVICES. We list no GPU, as "
    "6.3.3 does, which survives it.",
    "closed": "HIP lists nothing if it cannot open /dev/kfd or any one render node. Readings need "
    "neither, so monitors keep the GPUs, and doctor reports the rights.",
    "monitors": "With no GPU for any CUDA in reach, the others that we can read are listed.",
    "function": "HIP 5 gives every partition function 0. Ours are distinct, as in later releases.",
    "both": "HIP's and CUDA's variables name so different lists that no order of ours joins them. "
    "The client's first GPU is HIP's where both have one, and doctor reports it.",
}
# How many records each one excuses, for any release, so that none can quietly excuse more.
TOUCHED = {"died": 33, "closed": 47, "monitors": 8, "function": 56, "both": 16}


def buses(gpus):
    return [gpu["bus_id"] for gpu in gpus]


def cannot_be_joined(variables, hips, count):
    """Whether no list of `count` GPUs or fewer gives a client as many devices as HIP has."""
    if HIP not in variables or CUDA not in variables:
        return False
    lengths = (len(as_a_client(range(length), variables)) for length in range(count + 1))
    return len(hips) not in lengths


def judge(case, release, recorded, ours, everything):
    """Check one list of ours. Gives the name of the intended difference, if there is one."""
    seen = buses(as_a_client(ours, case))
    if recorded is None:
        assert seen == []
        return "died"
    hips = recorded.split()
    if seen == hips:
        return None
    if "eacces" in case or case.get("missing") == ["kfd"]:
        assert (hips, seen) == ([], everything)
        return "closed"
    if release == "5.7.1":
        seen = [bus[:-1] + "0" for bus in seen]
        if seen == hips:
            return "function"
    if cannot_be_joined(case, hips, len(everything)):
        assert not seen or seen[0] == hips[0]
        return "both"
    assert not hips and not set(seen) & set(everything)
    return "monitors"


def check_identities(ours, case, hips, everything, is_zluda):
    """Names, sizes and UUIDs are HIP's, but a UUID only where it tells the GPU from the others."""
    by_bus = {gpu["bus_id"]: gpu for gpu in everything}
    # Without ZLUDA a GPU has the host's UUID, even where a cgroup denies the others.
    among = [by_bus[bus] for bus in hips] if is_zluda else everything
    owners = Counter(gpu["uuid"] for gpu in among)
    assert len({gpu["uuid"] for gpu in ours}) == len(ours), case
    for gpu in (gpu for gpu in ours if gpu["bus_id"] in hips):
        theirs = by_bus[gpu["bus_id"]]
        assert gpu["name"] == theirs["name"] + " [ZLUDA]" * is_zluda, case
        assert gpu["total"] == theirs["total"], case
        is_own = owners[theirs["uuid"]] == 1 and (is_zluda or theirs["uuid"] != PLACEHOLDER)
        assert (gpu["uuid"] == theirs["uuid"]) == is_own, case


def staged(case, root, library_path):
    """A recorded case in the terms of `list_gpus` and closed_nodes.c."""
    variables = {name: value for name, value in case.items() if name.isupper()}
    variables["LD_LIBRARY_PATH"] = library_path
    if minors := variables.pop("STANDIN_EPERM", None):
        nodes = gpu_nodes(root)
        paths = (f"{root}/dev/dri/renderD{it}:{nodes[int(it)]}" for it in minors.split(","))
        variables["DENIED"] = f":{':'.join(paths)}:"
    variables["FORBIDDEN"] = "".join(f":{root}/dev/{node}:" for node in case.get("eacces", []))
    missing = [f"{root}/dev/{node}" for node in case.get("missing", [])]
    return {"variables": variables, "missing": missing}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hip")
    source = Path(__file__).with_name("closed_nodes.c")
    compile_c(source, folder / "closed_nodes.so", "-shared", "-fPIC")
    for release in RELEASES:
        zluda_on(release, folder / release)
    return folder


def test_every_record(built, tmp_path, monkeypatch):
    """Under a ZLUDA on each release, and with no HIP in sight against the newest."""
    touched = {name: set() for name in DIFFERENCES}
    for name, record in RECORDS.items():
        root = unpack(name, tmp_path / name)
        monkeypatch.setenv("OMNIVML_ROOT", str(root))
        everything = record["devices"]["hip-7.2.4"]
        for release, is_zluda in [*((each, True) for each in RELEASES), ("7.2.4", False)]:
            path = f"{DIST}/lib" + f":{built / release}" * is_zluda
            cases = [staged(row["case"], root, path) for row in record["cases"]]
            answers = lists(cases, ["env", f"LD_PRELOAD={built}/closed_nodes.so"])
            for number, (row, ours) in enumerate(zip(record["cases"], answers, strict=True)):
                case, recorded = row["case"], row[f"hip-{release}"]
                try:
                    difference = judge(case, release, recorded, ours, buses(everything))
                except AssertionError as error:
                    raise AssertionError(f"{name}, {release}, {row}: {buses(ours)}") from error
                if difference:
                    touched[difference].add((name, number))
                if difference in (None, "both") and (name, release) != ("mi308x-cpx", "5.7.1"):
                    check_identities(ours, case, recorded.split(), everything, is_zluda)
    assert sum(len(record["cases"]) for record in RECORDS.values()) == 1739
    assert {name: len(cases) for name, cases in touched.items()} == TOUCHED


@pytest.mark.parametrize("name", ["framework16", "mi210x8", "phoenix"])
def test_doctor_reports_the_two_variables_that_cannot_be_joined(name, tmp_path, monkeypatch):
    monkeypatch.setenv("OMNIVML_ROOT", str(unpack(name, tmp_path / name)))
    count = len(RECORDS[name]["devices"]["hip-7.2.4"])
    rows = [row for row in RECORDS[name]["cases"] if row["case"].keys() == {HIP, CUDA}]
    assert rows
    for row in rows:
        found = findings(doctor(["env", *map("=".join, row["case"].items())]))
        if cannot_be_joined(row["case"], row["hip-7.2.4"].split(), count):
            assert "visibility" in found, row
        else:
            assert "different GPUs" not in found.get("visibility", ""), row
