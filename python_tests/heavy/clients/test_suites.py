"""Other projects' own tests, unmodified. Exactly those in failures.toml must fail."""

import json
import re
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
import tomllib

from testbed import DIST, REPO
from testbed.machine import Machine, write
from testbed.recorded import in_machine, unpack
from testbed.run import run

INSTALLED = REPO / "target/suites"
GROUPS = tomllib.loads(Path(__file__).with_name("failures.toml").read_text())["group"]


@pytest.fixture(autouse=True)
def _surroundings():
    """In place of the clients': cargo needs the real HOME, and each suite names its own programs."""


def radeon(root):
    """An RX 6900 XT, the fullest recording of a Radeon, with a desktop running on it."""
    unpack("rx6900xt", root)
    client = (
        "drm-driver:\tamdgpu\ndrm-client-id:\t1\ndrm-pdev:\t0000:0c:00.0\ndrm-engine-gfx:\t5 ns"
    )
    write(root / "proc/90001", {"cmdline": b"Xorg\0", "comm": "Xorg", "fdinfo/3": client})
    (root / "proc/90001/fd").mkdir()
    (root / "proc/90001/fd/3").symlink_to("/dev/dri/renderD128")
    return []


def instinct(root):
    """Eight MI210 under load, with the files that a real one has and the recording lacks."""
    unpack("mi210x8", root)
    # Version 1.3, with every figure marked as missing except the throttling bits at its end.
    metrics = struct.pack("<HBB", 120, 1, 3).ljust(112, b"\xff") + bytes(8)
    for card in root.glob("sys/class/drm/renderD*/device"):
        write(card, {"gpu_metrics": metrics, "irq": 90, "product_number": "102-D67301-00"})
        write(card, {"pp_dpm_vclk": "0: 545Mhz *\n1: 1028Mhz"})
        ras = {"features": "feature mask: 0x0000e1ff", "gpu_vram_bad_pages": b""}
        write(card / "ras", {**ras, "umc_err_count": "ue: 0\nce: 0"})
    return []


def declared(root):
    """Two H100, on a machine with no GPU."""
    Machine(root)
    return ["--gpus", "h100:2"]


# Each makes its machine in a folder, and gives the options of `omnivml run`.
MACHINES = {"radeon": radeon, "instinct": instinct, "declared": declared}


def run_on(machine, folder, *command):
    """Run a suite with no network, on a copy of the machine that its setters may change."""
    options = MACHINES[machine](folder / "root")
    inside = in_machine(folder / "root", "--writable")
    words = [*inside, DIST / "bin/omnivml", "run", *options, "--", *command]
    return subprocess.run(
        words, cwd=folder, capture_output=True, text=True, timeout=200, check=False
    )


def pynvml(machine, folder):
    """Each test's outcome and what it said, by name."""
    (source,) = INSTALLED.glob("python/lib/*/site-packages/pynvml_utils/tests")
    # Inside our tree, pytest would take our settings and fixtures.
    shutil.copytree(source, folder / "tests")
    program = INSTALLED / "python/bin/pytest"
    result = run_on(machine, folder, program, "--junit-xml=report.xml", "tests")
    assert result.returncode in (0, 1), result.stdout + result.stderr
    tests = {}
    for case in ElementTree.parse(folder / "report.xml").iter("testcase"):
        notes = {note.tag: note.text for note in case}
        if "failure" in notes or "error" in notes:
            tests[case.get("name")] = ("failed", notes.get("failure") or notes.get("error"))
        else:
            tests[case.get("name")] = ("skipped" if "skipped" in notes else "passed", "")
    return tests


def nvml_wrapper(machine, folder):
    """The same for the crate. It ignores the tests that its author's GPU fails; we run them too."""
    build = run(
        *["cargo", "test", "--locked", "--offline", "--lib", "--no-run", "--message-format=json"],
        *["--manifest-path", INSTALLED / "crates/nvml-wrapper/Cargo.toml"],
        *["--target-dir", INSTALLED / "cargo"],
    )
    messages = map(json.loads, build.stdout.splitlines())
    (program,) = [message["executable"] for message in messages if message.get("executable")]
    printed = run_on(machine, folder, program, "--include-ignored", "--test-threads=1").stdout
    results = re.findall(
        r"^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED)$", printed, re.MULTILINE
    )
    assert f"running {len(results)} tests" in printed, printed
    said = dict(
        re.findall(
            r"^---- (\S+) stdout ----\n(.*?)(?=^----|^failures:)", printed, re.MULTILINE | re.DOTALL
        )
    )
    return {
        name: ("passed" if word == "ok" else "failed", said.get(name, "")) for name, word in results
    }


SUITES = {"pynvml": pynvml, "nvml-wrapper": nvml_wrapper}


def listed(suite, machine):
    return [name for group in GROUPS if machine in group["on"] for name in group.get(suite, [])]


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("suite", SUITES)
def test_only_the_listed_tests_fail(suite, machine, tmp_path, monkeypatch):
    # Our own options mean nothing to their pytest.
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    tests = SUITES[suite](machine, tmp_path)
    counts = Counter(outcome for outcome, _ in tests.values())
    print(f"{suite} on {machine}: {dict(sorted(counts.items()))}")
    assert counts["passed"] > 0

    expected = listed(suite, machine)
    problems = [f"{name} is listed, but does not exist" for name in expected if name not in tests]
    for name, (outcome, said) in tests.items():
        if outcome == "failed" and name not in expected:
            problems.append(f"{name} failed:\n{said}")
        if outcome != "failed" and name in expected:
            problems.append(f"{name} is listed, but {outcome}")
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


def test_every_entry_has_one_reason_and_is_checked():
    for group in GROUPS:
        assert group["reason"] and group["on"]
        assert set(group["on"]) <= set(MACHINES)
        assert set(group) <= {"reason", "on", *SUITES}
    for suite in SUITES:
        for machine in MACHINES:
            assert [name for name, n in Counter(listed(suite, machine)).items() if n > 1] == []
