"""nvidia-smi against real output of NVIDIA's."""

import csv
import json
import re

import pytest

from testbed import REPO
from testbed.recorded import shared
from testbed.run import run
from testbed.smi import attempt, query, smi

CAPTURES = shared("nvidia-smi")
ERRORS = {error["case"]: error for error in json.loads((CAPTURES / "errors.json").read_text())}
FIELDS = list(
    csv.DictReader((CAPTURES / "query-gpu-fields.tsv").read_text().splitlines(), delimiter="\t")
)


def test_the_renderers_give_each_capture_back(monkeypatch):
    monkeypatch.setenv("SMI_CAPTURES", str(CAPTURES))
    monkeypatch.chdir(REPO)
    tests = ["--test", "smi", "--", "--ignored"]
    result = run("cargo", "test", "--locked", "--workspace", *tests, timeout=1200)
    assert re.search(r"ok\. [1-9]\d* passed", result.stdout)


def test_every_field_and_alias_has_nvidias_header(radeon):
    assert len(FIELDS) == 241
    spellings = [
        (name, field["csv_header"])
        for field in FIELDS
        for name in [field["name"], *re.findall(r"[\w.]+", field["aliases"])]
    ]
    names, headers = zip(*spellings)
    header, row = smi(f"--query-gpu={','.join(names)}", "--format=csv,nounits").splitlines()
    assert tuple(header.split(", ")) == headers
    assert len(row.split(", ")) == len(names)


def test_the_help_lists_those_fields_and_no_others():
    listed = re.findall(r'\n\n"([^"]+)"', smi("--help-query-gpu"))
    assert sorted(listed) == sorted(field["name"] for field in FIELDS)


@pytest.mark.parametrize(
    ("case", "arguments"),
    [
        ("unknown field", None),
        ("unknown option", None),
        ("format without a query", None),
        ("driver not loaded", None),
        ("option lacks its value", ["-i"]),
    ],
)
def test_errors(case, arguments, machine):
    error = ERRORS[case]
    result = attempt(*(arguments or error["args"]))
    text = error["text"].replace("-m ", "-i ")
    # Only some of the reports show whether a blank line follows.
    assert result.stdout == text.rstrip("\n") + "\n\n"
    assert result.returncode == (error["exit"] or 2)


@pytest.mark.parametrize(
    ("model", "capture"),
    [("h100", "query-gpu.h100-590.csv"), ("rtx4080super", "query-gpu.rtx4080s-595.csv")],
)
def test_a_declared_gpu_has_the_real_ones_identity(model, capture, monkeypatch):
    monkeypatch.setenv("OMNIVML_GPUS", model)
    titles, cells = (line.split(", ") for line in (CAPTURES / capture).read_text().splitlines())
    real = {title.split()[0]: cell.removesuffix(" MiB") for title, cell in zip(titles, cells)}
    fields = ["name", "compute_cap", "memory.total", "pci.device_id"]
    assert query(",".join(fields)) == [[real[field] for field in fields]]
